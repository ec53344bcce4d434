#include <algorithm>
#include <random>

#include "server/eval/evaluator.h"
#include "server/model/address.h"
#include "server/model/error.h"
#include "server/model/rig_kinds.h"
#include "tests/server/eval/plain/errors.h"
#include "tests/server/eval/plain/evaluator.h"
#include "tests/support/dice.h"
#include "tests/support/sandbox.h"

namespace pegbar::eval {
namespace {

using enum v1::RigNodeKind;
using model::RigType;
using model::Text;
using testing::Dice;
using testing::Must;
using Nodes = google::protobuf::RepeatedPtrField<v1::RigNode>;

constexpr double kTolerance = 1e-5;
constexpr unsigned kRigs = 200;

// A trunk of two joints, and two limbs of four.
constexpr std::array kParents = {-1, 0, 1, 2, 3, 4, 1, 6, 7, 8};
constexpr std::array<const char*, 5> kControls = {"", "number", "vector", "rotation", ""};

std::string JointName(int joint) { return Text("j", joint); }

// Makes a skeleton, and rigs that are valid and have all their targets.
class RandomRigs {
 public:
  explicit RandomRigs(unsigned seed) : dice_(seed), shuffler_(seed) {}

  std::vector<double> Numbers(RigType type) {
    const auto some = [&](size_t count, double low, double high) {
      std::vector<double> numbers(count);
      for (double& each : numbers) each = static_cast<float>(dice_.Between(low, high));
      return numbers;
    };
    if (type == RigType::kNumber) return some(1, -0.3, 1.8);
    if (type != RigType::kTransform) return some(type == RigType::kVector ? 3 : 4, -1.5, 1.5);
    std::vector<double> numbers = some(7, -1.5, 1.5);
    std::ranges::copy(Scale(), std::back_inserter(numbers));
    return numbers;
  }

  v1::Skeleton Skeleton() {
    v1::Skeleton skeleton;
    for (const int parent : kParents) {
      v1::Joint& joint = *skeleton.add_joints();
      joint.set_name(JointName(skeleton.joints_size() - 1));
      if (parent >= 0) joint.set_parent(parent);
      const std::vector<double> rest = Numbers(RigType::kTransform);
      joint.mutable_location()->Add(rest.begin(), rest.begin() + 3);
      joint.mutable_rotation()->Add(rest.begin() + 3, rest.begin() + 7);
      joint.mutable_scale()->Add(rest.begin() + 7, rest.end());
      if (!dice_.OneIn(4)) continue;
      for (const float number :
           {0.F, -1.2F, 0.F, 0.3F, 1.2F, 0.F, 0.F, -0.2F, 0.F, 0.F, 1.2F, 0.1F})
        joint.add_offset(number);
    }
    return skeleton;
  }

  v1::Rig Rig() {
    v1::Rig rig;
    for (const RigType type : {RigType::kNumber, RigType::kVector, RigType::kRotation}) {
      v1::RigControl& control = *rig.add_controls();
      control.set_name(kControls[static_cast<int>(type)]);
      for (const double number : Numbers(type)) control.add_rest(number);
    }
    Fill(*rig.mutable_nodes(), 2 + dice_.Below(3));
    return rig;
  }

  // Each kind and mode that has been used.
  static inline std::set<std::pair<v1::RigNodeKind, std::string>> used;

 private:
  std::vector<double> Scale() {
    const auto one = [&] { return static_cast<float>(dice_.Between(0.9, 1.1)); };
    return dice_.OneIn(3) ? std::vector<double>{one(), one(), one()}
                          : std::vector<double>(3, one());
  }

  std::string AnyJoint() {
    if (!loops_.empty() && dice_.OneIn(2)) return "$" + loops_.back();
    return dice_.OneIn(10) ? "" : JointName(dice_.Below(kParents.size()));
  }

  v1::RigNode Begin(v1::RigNodeKind kind) {
    v1::RigNode node;
    node.set_name(Text("n", count_++));
    node.set_kind(kind);
    if (const auto modes = model::ModesOf(kind); !modes.empty())
      node.set_mode(std::string(dice_.From(modes)));
    return node;
  }

  v1::RigInput Finish(v1::RigNode node, RigType type, Nodes& body) {
    used.emplace(node.kind(), node.mode());
    v1::RigInput input;
    input.set_node(node.name());
    if (type != RigType::kNone) visible_.emplace_back(node.name(), type);
    body.Add(std::move(node));
    return input;
  }

  // It may add nodes to the body.
  v1::RigInput Input(RigType type, Nodes& body, int depth = 0) {
    v1::RigInput input;
    if (depth < 3 && dice_.OneIn(2)) return Finish(ValueNode(type, body, depth + 1), type, body);
    if (const auto& known = visible_.empty() ? Known() : dice_.From(visible_);
        known.second == type) {
      input.set_node(known.first);
    } else if (dice_.OneIn(2)) {
      for (const double number : Numbers(type)) input.add_numbers(number);
    } else if (type == RigType::kTransform) {
      input.mutable_transform()->set_joint(AnyJoint());
    } else {
      input.set_control(kControls[static_cast<int>(type)]);
    }
    return input;
  }

  v1::RigNode ValueNode(RigType type, Nodes& body, int depth) {
    const bool placed = type == RigType::kTransform;
    v1::RigNode node = Begin(
        dice_.OneIn(3)
            ? dice_.OneOf(
                  {placed ? RIG_NODE_KIND_READ_TRANSFORM : RIG_NODE_KIND_READ_PROPERTY,
                   RIG_NODE_KIND_SWITCH,
                   type == RigType::kNumber ? RIG_NODE_KIND_SWITCH : RIG_NODE_KIND_SPACE_SWITCH,
                   RIG_NODE_KIND_CONDITIONAL})
            : RIG_NODE_KIND_MATH);
    const auto give = [&](std::string_view name, RigType wanted) {
      (*node.mutable_inputs())[std::string(name)] = Input(wanted, body, depth);
    };
    if (node.kind() == RIG_NODE_KIND_READ_TRANSFORM) node.add_targets()->set_joint(AnyJoint());
    if (node.kind() == RIG_NODE_KIND_READ_PROPERTY) {
      node.set_mode(kControls[static_cast<int>(type)]);
      node.set_path(model::CustomPath(node.mode()));
    }
    if (node.kind() == RIG_NODE_KIND_CONDITIONAL) {
      give("condition", RigType::kNumber);
      for (const char* name : {"then", "else"}) give(name, type);
    }
    const bool in_space = node.kind() == RIG_NODE_KIND_SPACE_SWITCH;
    if (in_space) give("value", type);
    if (in_space || node.kind() == RIG_NODE_KIND_SWITCH) {
      give("index", RigType::kNumber);
      for (const char* name : {"0", "1"}) give(name, in_space ? RigType::kTransform : type);
    }
    if (node.kind() != RIG_NODE_KIND_MATH) return node;
    const model::MathSignature* signature = nullptr;
    while (!signature || signature->result != type)
      signature = &dice_.From(model::MathSignatures());
    node.set_mode(std::string(signature->mode));
    for (size_t i = 0; i < signature->inputs.size() && signature->inputs[i] != RigType::kNone;
         ++i) {
      // Directions and limbs need values that are not alike.
      const bool apart =
          node.mode() == "pole" || node.mode() == "cross" || node.mode() == "subtract";
      if (node.mode() == "transform" && i == 2) {
        Set(node, "c", Scale());
      } else if (apart && i > 0) {
        Set(node, std::string(model::kMathInputs[i]), Numbers(signature->inputs[i]));
      } else {
        give(model::kMathInputs[i], signature->inputs[i]);
      }
    }
    return node;
  }

  static void Set(v1::RigNode& node, const std::string& name, const std::vector<double>& numbers) {
    (*node.mutable_inputs())[name].mutable_numbers()->Add(numbers.begin(), numbers.end());
  }

  void AddInputs(v1::RigNode& node, Nodes& body) {
    for (const model::RigSocket& socket : model::RuleOf(node.kind(), node.mode()).inputs) {
      const std::string name(socket.name);
      const bool needed = socket.required || name == "location";
      if (socket.type == RigType::kNone || name == "hinge" || (!needed && dice_.OneIn(2))) continue;
      if (name == "scale" || (node.mode() == "scale" && socket.required)) {
        Set(node, name, Scale());
      } else if (name.ends_with("axis") || name == "up" || name == "pole") {
        Set(node, name, Numbers(socket.type));
      } else {
        (*node.mutable_inputs())[name] = Input(socket.type, body);
      }
    }
  }

  v1::RigNode PosingNode(v1::RigNodeKind kind, Nodes& body, int limb) {
    v1::RigNode node = Begin(kind);
    AddInputs(node, body);
    const auto add = [&](std::initializer_list<int> joints) {
      for (const int joint : joints) node.add_targets()->set_joint(JointName(joint));
    };
    const auto hold = [&](v1::RigNodeKind within) {
      used.emplace(within, (*node.add_nodes() = PosingNode(within, body, limb)).mode());
    };
    if (kind == RIG_NODE_KIND_WRITE_PROPERTY) {
      const RigType type = dice_.OneOf({RigType::kNumber, RigType::kVector, RigType::kRotation});
      node.set_path(model::CustomPath(kControls[static_cast<int>(type)]));
      (*node.mutable_inputs())["value"] = Input(type, body);
    } else if (kind == RIG_NODE_KIND_TWO_BONE_IK) {
      add({limb, limb + 1 + dice_.Below(2), limb + 3});
    } else if (kind == RIG_NODE_KIND_CHAIN_IK || kind == RIG_NODE_KIND_LOOP) {
      add({dice_.OneOf({1, limb}), limb + 3});
      if (kind == RIG_NODE_KIND_CHAIN_IK && dice_.OneIn(3)) hold(RIG_NODE_KIND_LIMIT);
    } else if (kind == RIG_NODE_KIND_SOLVE) {
      dice_.OneIn(2) ? add({1}) : add({2, 6});
      for (int i = dice_.Below(2); i < 2; ++i) hold(RIG_NODE_KIND_GOAL);
    } else if (kind == RIG_NODE_KIND_GOAL) {
      add({limb + 3});
      if (model::RuleOf(kind, node.mode()).least_targets == 2) add({11 - limb});
    } else {
      const model::RigRule rule = model::RuleOf(kind, node.mode());
      const int count = rule.least_targets + (rule.most_targets > 2 && dice_.OneIn(4) ? 1 : 0);
      for (int i = 0; i < count; ++i) node.add_targets()->set_joint(AnyJoint());
    }
    return node;
  }

  void AddPosingNode(Nodes& body, Nodes& for_inputs) {
    v1::RigNodeKind kind = dice_.OneOf({RIG_NODE_KIND_WRITE_TRANSFORM, RIG_NODE_KIND_WRITE_PROPERTY,
                                        RIG_NODE_KIND_OFFSET, RIG_NODE_KIND_COPY,
                                        RIG_NODE_KIND_COPY, RIG_NODE_KIND_AIM, RIG_NODE_KIND_LIMIT,
                                        RIG_NODE_KIND_PARENT, RIG_NODE_KIND_TWO_BONE_IK});
    if (depth_ < 2 && dice_.OneIn(5))
      kind = dice_.OneOf({RIG_NODE_KIND_CONDITIONAL, RIG_NODE_KIND_SWITCH, RIG_NODE_KIND_LOOP});
    if (loops_.empty() && dice_.OneIn(12))
      kind = dice_.OneOf({RIG_NODE_KIND_CHAIN_IK, RIG_NODE_KIND_SOLVE});
    v1::RigNode node = PosingNode(kind, for_inputs, dice_.OneOf({2, 6}));
    ++depth_;
    if (kind == RIG_NODE_KIND_SWITCH) {
      for (int i = 0; i < 2; ++i) AddPosingNode(*node.mutable_nodes(), for_inputs);
    } else if (kind == RIG_NODE_KIND_CONDITIONAL) {
      Fill(*node.mutable_nodes(), 2);
    } else if (kind == RIG_NODE_KIND_LOOP) {
      loops_.push_back(node.name());
      visible_.emplace_back(node.name(), RigType::kNumber);
      Fill(*node.mutable_nodes(), 1);
      visible_.pop_back();
      loops_.pop_back();
    }
    --depth_;
    const bool solves = kind == RIG_NODE_KIND_TWO_BONE_IK || kind == RIG_NODE_KIND_CHAIN_IK;
    Finish(std::move(node), solves && &body == &for_inputs ? RigType::kNumber : RigType::kNone,
           body);
  }

  void Fill(Nodes& body, int count) {
    const size_t outer = visible_.size();
    for (int i = 0; i < count; ++i) AddPosingNode(body, body);
    visible_.resize(outer);
    if (dice_.OneIn(2)) std::shuffle(body.pointer_begin(), body.pointer_end(), shuffler_);
  }

  using Known = std::pair<std::string, RigType>;

  Dice dice_;
  std::mt19937 shuffler_;
  std::vector<Known> visible_;
  std::vector<std::string> loops_;
  int count_ = 0;
  int depth_ = 0;
};

// "shot", with keys on joints and controls. Its rig is "first", and from frame 5 on "second".
void MakeShot(unsigned seed, testing::Sandbox& sandbox) {
  RandomRigs random(seed);
  edit::Edits edits = testing::Edits(testing::NewShot());
  const auto create = [&](const char* name) {
    v1::DataBlock* block = edits.Add()->mutable_create_data_block()->mutable_data_block();
    block->set_name(name);
    return block;
  };
  *create("body")->mutable_skeleton() = random.Skeleton();
  const v1::Rig first = *create("first")->mutable_rig() = random.Rig();
  v1::Rig& second = *create("second")->mutable_rig() = random.Rig();
  *second.mutable_controls() = first.controls();
  std::vector<std::string> texts = {
      R"(update_slot { animation: "shot" values { skeleton { data_block: "body" }
         rig { data_block: "first" } } update_mask { paths: ["skeleton", "rig"] } })",
      testing::SetKeys("base", "rig", R"(frames: [0, 5] names: ["first", "second"])")};
  const auto key = [&](const std::string& path, RigType type) {
    std::string keys = "frames: [0, 10]";
    for (int end = 0; end < 2; ++end) {
      for (const double number : random.Numbers(type)) keys += Text(" values: ", number);
    }
    texts.push_back(testing::SetKeys("base", path, keys));
  };
  key(model::CustomPath("vector"), RigType::kVector);
  if (seed % 2 == 0) key(model::CustomPath("number"), RigType::kNumber);
  if (seed % 3 == 0) key("location", RigType::kVector);
  if (seed % 5 == 0)
    texts.push_back(testing::SetKeys("base", "scale", "frames: 0 values: [-2, 2, 2]"));
  for (const int joint : {0, 3, 6})
    key(model::JointPath(JointName(joint)) + ".rotation_euler", RigType::kVector);
  edits.MergeFrom(testing::Edits(texts));
  Must(sandbox.Try(edits));
}

double WorstOf(const v1::PoseLayout& layout, std::span<const double> expected,
               std::span<const double> pose) {
  double worst = 0;
  for (const double error : plain::Errors(layout, expected, pose))
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  return worst;
}

// A pose that misses is left out if rounding alone moves the oracle's own result a quarter as far.
TEST(RigOracle, RandomRigsMatchThePlainEvaluator) {
  int left_out = 0;
  for (unsigned seed = 0; seed < kRigs; ++seed) {
    testing::Sandbox sandbox;
    MakeShot(seed, sandbox);
    const auto query = testing::Parse<v1::PoseQuery>(R"(subject: "shot")");
    const ProgramPtr program = Must(Compile(sandbox.snapshot(), query));
    const v1::PoseLayout& layout = program->layout;
    ASSERT_EQ(layout.warnings_size(), 0) << layout.warnings(0);
    const plain::Evaluator oracle(sandbox.snapshot(), query);
    Evaluator evaluator(sandbox.snapshot(), program);
    for (const double frame : {2.3, 7.6}) {
      const std::vector<float> fast = Must(evaluator.Evaluate({&frame, 1}));
      const std::vector<double> expected = oracle.Evaluate(layout, frame);
      const double error = WorstOf(layout, expected, std::vector<double>(fast.begin(), fast.end()));
      double spread = 0;
      for (unsigned other = 1; other <= 16 && error > kTolerance + 4 * spread; ++other)
        spread = std::max(spread, WorstOf(layout, expected, oracle.Evaluate(layout, frame, other)));
      left_out += error > kTolerance ? 1 : 0;
      EXPECT_LE(error, kTolerance + 4 * spread)
          << "seed " << seed << ": "
          << Must(model::FindBlock(sandbox.snapshot(), frame < 5 ? "first" : "second"))
                 ->settings()
                 .rig()
                 .ShortDebugString();
    }
  }
  RecordProperty("left_out", left_out);
  EXPECT_LT(left_out, 2 * kRigs / 20);
  for (int number = 1; number <= v1::RigNodeKind_MAX; ++number) {
    const auto kind = static_cast<v1::RigNodeKind>(number);
    for (const std::string_view mode : model::ModesOf(kind))
      EXPECT_TRUE(RandomRigs::used.contains({kind, std::string(mode)})) << mode;
  }
}

}  // namespace
}  // namespace pegbar::eval
