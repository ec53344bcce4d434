#include "server/eval/rig/compiler.h"

#include <algorithm>
#include <map>
#include <set>

#include "server/eval/rig/goals.h"
#include "server/model/error.h"

namespace pegbar::eval {
namespace {

using enum v1::RigNodeKind;
using model::Quoted;
using model::RigMath;
using model::RigType;
using model::Role;
using model::Text;
using Code = RigOp::Code;
using Node = model::RigGraph::Node;
using Operands = std::array<Operand, 4>;

constexpr std::array kParts = {Role::kLocation, Role::kQuaternion, Role::kScale};

int WidthOf(RigType type) {
  if (type == RigType::kNumber) return 1;
  return type == RigType::kVector ? 3 : 4;
}

// A node with its inputs and targets found.
struct Bound {
  const Node* node;
  std::map<std::string, Operand, std::less<>> inputs;
  std::vector<int> bones;

  v1::RigNodeKind kind() const { return node->settings->kind(); }
  Operand operator[](std::string_view name) const {
    const auto found = inputs.find(name);
    return found == inputs.end() ? kAbsent : found->second;
  }
};

// Turns a rig's graph into operations. NOT_FOUND from any of its functions means that a node names
// something that the cast lacks: the node is left out with a warning, and the rest still runs.
class RigCompiler {
 public:
  RigCompiler(const LoadedRig& rig, RigLinker& linker)
      : rig_(rig),
        graph_(rig.graph),
        linker_(linker),
        out_(linker.rigging()),
        owner_(out_.instances.back().performer),
        values_(graph_.nodes.size(), kAbsent) {}

  absl::Status Run() {
    const int begin = NextOp();
    RETURN_IF_ERROR(CompileAll(graph_.top));
    out_.instances.back().ops = {begin, NextOp()};
    std::ranges::fill(values_, kAbsent);
    matching_ = true;
    for (const v1::RigControl& control : graph_.rig->controls()) {
      if (control.has_match())
        RETURN_IF_ERROR(
            WarnIfLeftOut(Text("control ", Quoted(control.name())), CompileMatch(control)));
    }
    out_.registers = std::max(out_.registers, registers_);
    return linker_.CheckSize();
  }

 private:
  int NextOp() const { return static_cast<int>(out_.ops.size()); }
  Operand Constant(double x, double y, double z) { return linker_.AddConstant({{x, y, z}}); }
  Operand Constant(const google::protobuf::RepeatedField<double>& numbers) {
    return linker_.AddConstant(RigValue::Of(std::span(numbers.data(), numbers.size())));
  }
  Operand Number(double x) { return Constant(x, x, x); }
  Operand OrConstant(Operand given, double x, double y, double z) {
    return given == kAbsent ? Constant(x, y, z) : given;
  }

  void Emit(const RigOp& op) {
    linker_.Spend(1 + (op.bones[0] < 0 ? 0 : linker_.DepthOf(std::ranges::max(op.bones))));
    out_.ops.push_back(op);
  }
  // Gives the new register that the operation writes to.
  Operand EmitValue(RigOp op) {
    op.out = registers_++;
    Emit(op);
    return op.out;
  }
  Operand Math(RigMath operation, Operand a, Operand b = kAbsent) {
    return EmitValue({.code = Code::kMath, .math = operation, .in = {a, b, kAbsent, kAbsent}});
  }
  Operand Read(Code code, int bone) { return EmitValue({.code = code, .bones = {bone, -1, -1}}); }

  Operand RestOf(int position) {
    const Bone& bone = out_.bones[position];
    std::array<double, 10> rest = {0, 0, 0, 1, 0, 0, 0, 1, 1, 1};
    if (bone.joint >= 0) {
      const v1::Joint& joint = linker_.member(bone.performer).skeleton.joints->list[bone.joint];
      std::ranges::copy(joint.location(), &rest[kLocationRow]);
      if (std::ranges::count(joint.rotation(), 0.0F) < 4)
        std::ranges::copy(joint.rotation(), &rest[kRotationRow]);
      std::ranges::copy(joint.scale(), &rest[kScaleRow]);
    }
    return linker_.AddConstant(RigValue::Of(rest));
  }

  absl::Status WarnIfLeftOut(const std::string& what, const absl::Status& status) {
    if (!absl::IsNotFound(status)) return status;
    if (!status.message().empty())
      linker_.Warn(Text(what, " of ", Describe(*rig_.block), " does nothing: ", status.message()));
    return absl::OkStatus();
  }
  absl::Status WarnIfLeftOut(const Node& node, const absl::Status& status) {
    return status.ok() ? status
                       : WarnIfLeftOut(Text("node ", Quoted(node.settings->name())), status);
  }

  absl::StatusOr<int> BoneOf(const v1::RigTarget& target) {
    const auto loop = loops_.find(target.joint());
    return loop == loops_.end() ? linker_.FindBone(target) : loop->second;
  }

  int FieldOf(const v1::RigControl& control) {
    const auto [known, is_new] = fields_.try_emplace(&control);
    if (is_new) {
      known->second =
          linker_.AddField(owner_, {model::CustomPath(control.name())}, control.rest_size(), false);
    }
    return known->second;
  }

  absl::StatusOr<Operand> OperandOf(const v1::RigInput& input) {
    if (!input.numbers().empty()) return Constant(input.numbers());
    if (input.has_transform()) {
      ASSIGN_OR_RETURN(const int bone, BoneOf(input.transform()));
      return Read(Code::kReadWorld, bone);
    }
    if (input.control().empty()) {
      const Operand value = values_[graph_.node_by_name.at(input.node())];
      // Its source was left out, with a warning. The empty message avoids a second one.
      if (value == kAbsent) return absl::NotFoundError("");
      return value;
    }
    const v1::RigControl& control = *graph_.control_by_name.at(input.control());
    RigOp op{.code = Code::kReadProperty, .first = FieldOf(control)};
    op.in[0] = Constant(control.rest());
    return EmitValue(op);
  }

  // Inputs that are given in the node's "space" are converted to world space.
  absl::StatusOr<Bound> Bind(const Node& node) {
    const v1::RigNode& settings = *node.settings;
    Bound bound{&node};
    for (const auto& [name, input] : settings.inputs()) bound.inputs[name];
    for (auto& [name, operand] : bound.inputs) {
      ASSIGN_OR_RETURN(operand, OperandOf(settings.inputs().at(name)));
    }
    for (const v1::RigTarget& target : settings.targets()) {
      if (!settings.path().empty()) break;
      ASSIGN_OR_RETURN(bound.bones.emplace_back(), BoneOf(target));
    }
    const Operand space = bound["space"];
    for (auto& [name, operand] : bound.inputs) {
      if (space == kAbsent) break;
      if (name == "target" || name == "pole")
        operand = Math(RigMath::kTransformPoint, space, operand);
      if (name == "rotation") operand = Math(RigMath::kMultiplyRotations, space, operand);
      if (name == "up") operand = Math(RigMath::kTransformDirection, space, operand);
    }
    return bound;
  }

  absl::Status CompileAll(std::span<const int> nodes) {
    for (const int position : nodes) {
      const Node& node = graph_.nodes[position];
      if (!matching_ && !node.changes && !node.value_used) continue;
      linker_.Spend(16 + node.settings->targets_size());
      RETURN_IF_ERROR(linker_.CheckSize());
      const int before = NextOp();
      const absl::StatusOr<Bound> bound = Bind(node);
      const absl::StatusOr<Operand> value = bound.ok() ? Compile(*bound) : bound.status();
      if (!value.ok()) out_.ops.resize(before);
      values_[position] = value.value_or(kAbsent);
      RETURN_IF_ERROR(WarnIfLeftOut(node, value.status()));
    }
    return absl::OkStatus();
  }

  absl::Status CompileMatch(const v1::RigControl& control) {
    const int begin = NextOp();
    std::vector<int> sources = graph_.SourcesOf(control.match());
    linker_.Spend(std::ssize(graph_.nodes) / 16);
    std::erase_if(sources, [&](int source) { return values_[source] != kAbsent; });
    RETURN_IF_ERROR(CompileAll(sources));
    const absl::StatusOr<Operand> value = OperandOf(control.match());
    RigOp op{.code = Code::kWriteProperty, .first = FieldOf(control)};
    op.in[0] = value.value_or(kAbsent);
    if (value.ok()) Emit(op);
    out_.instances.back().matches.push_back({model::CustomPath(control.name()), {begin, NextOp()}});
    return value.status();
  }

  // Gives the node's value, or kAbsent if it has none.
  absl::StatusOr<Operand> Compile(const Bound& node) {
    switch (node.kind()) {
      case RIG_NODE_KIND_READ_TRANSFORM:
        if (node.node->mode == "rest") return RestOf(node.bones[0]);
        return Read(node.node->mode == "world" ? Code::kReadWorld : Code::kReadLocal,
                    node.bones[0]);
      case RIG_NODE_KIND_READ_PROPERTY:
      case RIG_NODE_KIND_WRITE_PROPERTY:
        return Property(node);
      case RIG_NODE_KIND_MATH:
        return EmitValue({.code = Code::kMath,
                          .math = node.node->operation,
                          .in = {node["a"], node["b"], node["c"], node["d"]}});
      case RIG_NODE_KIND_SPACE_SWITCH:
        return SwitchSpace(node);
      case RIG_NODE_KIND_CONDITIONAL:
      case RIG_NODE_KIND_SWITCH:
        return Branch(node);
      case RIG_NODE_KIND_LOOP:
        return Loop(node);
      case RIG_NODE_KIND_TWO_BONE_IK:
        return TwoBone(node);
      case RIG_NODE_KIND_CHAIN_IK:
      case RIG_NODE_KIND_SOLVE:
        return Solve(node);
      default:
        Pose(node);
        return kAbsent;
    }
  }

  absl::StatusOr<Operand> Property(const Bound& node) {
    const v1::RigNode& settings = *node.node->settings;
    const std::string object = settings.targets().empty() ? "" : settings.targets(0).object();
    ASSIGN_OR_RETURN(const int member, linker_.FindMember(object));
    const model::Path path = *model::ParsePath(settings.path());
    if (node.kind() == RIG_NODE_KIND_READ_PROPERTY) {
      return EmitValue({.code = Code::kReadProperty,
                        .in = {Number(0), kAbsent, kAbsent, kAbsent},
                        .first = linker_.AddField(member, path, WidthOf(node.node->type), false)});
    }
    const int width = WidthOf(graph_.TypeOf(settings.inputs().at("value")));
    Emit({.code = Code::kWriteProperty,
          .in = {node["value"], kAbsent, kAbsent, kAbsent},
          .weight = node["weight"],
          .first = linker_.AddField(member, path, width, true)});
    return kAbsent;
  }

  Operand Pick(Operand index, const std::vector<Operand>& cases) {
    const int first = static_cast<int>(out_.picks.size());
    out_.picks.insert(out_.picks.end(), cases.begin(), cases.end());
    linker_.Spend(std::ssize(cases));
    return EmitValue({.code = Code::kPick,
                      .in = {index, kAbsent, kAbsent, kAbsent},
                      .first = first,
                      .count = static_cast<int>(cases.size())});
  }

  static std::vector<Operand> CasesOf(const Bound& node) {
    std::vector<Operand> cases(node.node->cases);
    for (size_t i = 0; i < cases.size(); ++i) cases[i] = node[Text(i)];
    return cases;
  }

  Operand SwitchSpace(const Bound& node) {
    // For a vector, a rotation and a transform.
    constexpr std::array kOutward = {RigMath::kTransformPoint, RigMath::kMultiplyRotations,
                                     RigMath::kMultiplyTransforms};
    constexpr std::array kInward = {RigMath::kRelativePoint, RigMath::kRelativeRotation,
                                    RigMath::kRelativeTransform};
    const int type = static_cast<int>(node.node->type) - static_cast<int>(RigType::kVector);
    const Operand space = Pick(node["index"], CasesOf(node));
    return node.node->mode == "to_world" ? Math(kOutward[type], space, node["value"])
                                         : Math(kInward[type], node["value"], space);
  }

  absl::Status CompileCase(Operand index, int chosen, int cases, std::span<const int> nodes) {
    const int skip = NextOp();
    Emit({.code = Code::kSkipUnless,
          .in = {index, kAbsent, kAbsent, kAbsent},
          .first = chosen,
          .cases = cases});
    RETURN_IF_ERROR(CompileAll(nodes));
    out_.ops[skip].count = NextOp() - skip - 1;
    return absl::OkStatus();
  }

  absl::StatusOr<Operand> Branch(const Bound& node) {
    const bool is_switch = node.kind() == RIG_NODE_KIND_SWITCH;
    const Operand index = is_switch ? node["index"] : OrConstant(node["condition"], 1, 1, 1);
    const std::vector<int>& body = node.node->body;
    const int holds = node.node->mode == "unless" ? 0 : 1;
    if (!matching_ && !is_switch && !body.empty())
      RETURN_IF_ERROR(CompileCase(index, holds, 2, body));
    for (int i = 0; !matching_ && is_switch && i < std::ssize(body); ++i)
      RETURN_IF_ERROR(CompileCase(index, i, static_cast<int>(body.size()), {&body[i], 1}));
    if (node.node->type == RigType::kNone) return kAbsent;
    if (is_switch) return Pick(index, CasesOf(node));
    std::vector<Operand> cases(2, node["else"]);
    cases[holds] = node["then"];
    return Pick(index, cases);
  }

  // The bones from target `first` down to target `last`. NOT_FOUND unless they form a chain of at
  // least `least`.
  absl::StatusOr<std::vector<int>> Chain(const Bound& node, int first, int last, int least) {
    std::vector<int> chain = {node.bones[last]};
    while (chain.back() >= 0 && chain.back() != node.bones[first])
      chain.push_back(out_.bones[chain.back()].parent);
    linker_.Spend(std::ssize(chain));
    std::ranges::reverse(chain);
    if (chain.front() >= 0 && std::ssize(chain) >= least) return chain;
    const auto name = [&](int i) {
      const v1::RigTarget& target = node.node->settings->targets(i);
      return Quoted(target.joint().empty() ? target.object() : target.joint());
    };
    return model::NotFound(name(last), " does not hang from ", name(first));
  }

  absl::StatusOr<Operand> Loop(const Bound& node) {
    ASSIGN_OR_RETURN(const std::vector<int> chain, Chain(node, 0, 1, 1));
    const std::string& name = node.node->settings->name();
    const std::string joint = model::kLoopMark + name;
    const auto count = static_cast<double>(chain.size());
    for (int i = 0; i < std::ssize(chain); ++i) {
      double value = node.node->mode == "index" ? i : i / std::max(count - 1, 1.0);
      if (node.node->mode == "share") value = 1 / count;
      values_[graph_.node_by_name.at(name)] = Number(value);
      loops_[joint] = chain[i];
      linker_.Spend(std::ssize(node.node->body) / 4);
      RETURN_IF_ERROR(CompileAll(node.node->body));
    }
    loops_.erase(joint);
    return kAbsent;
  }

  // For the operations that take a location, a rotation and a scale.
  void Write(Code code, int bone, const Operands& parts, Operand weight) {
    for (size_t i = 0; i < kParts.size(); ++i) {
      if (parts[i] != kAbsent) linker_.NoteChange(bone, kParts[i]);
    }
    Emit({.code = code, .in = parts, .weight = weight, .bones = {bone, -1, -1}});
  }

  // The location, rotation and scale of a transform. `which` is a mode, such as "local_rotation",
  // whose ending picks one part or all; the others are kAbsent.
  Operands PartsOf(Operand transform, std::string_view which = "transform") {
    const auto has = [&](std::string_view part) {
      return transform != kAbsent && (which.ends_with(part) || which.ends_with("transform"));
    };
    return {has("location") ? transform : kAbsent, has("rotation") ? transform : kAbsent,
            has("scale") ? Math(RigMath::kScale, transform) : kAbsent, kAbsent};
  }

  void Pose(const Bound& node) {
    const std::string_view mode = node.node->mode;
    const bool local = mode.starts_with("local");
    Code code = local ? Code::kWriteLocal : Code::kWriteWorld;
    if (node.kind() == RIG_NODE_KIND_COPY) {
      const Operand source = Read(local ? Code::kReadLocal : Code::kReadWorld, node.bones[1]);
      return Write(code, node.bones[0], PartsOf(source, mode), node["weight"]);
    }
    if (node.kind() == RIG_NODE_KIND_PARENT) {
      Operand offset = node["offset"];
      if (offset == kAbsent) {
        offset = Read(Code::kReadLocal, node.bones[0]);
        const Operand own = out_.bones[node.bones[0]].offset;
        if (own != kAbsent) offset = Math(RigMath::kMultiplyTransforms, own, offset);
      }
      const Operand world = Math(RigMath::kMultiplyTransforms, node["parent"], offset);
      return Write(code, node.bones[0], PartsOf(world), node["weight"]);
    }
    if (node.kind() == RIG_NODE_KIND_AIM) return Aim(node);
    if (node.kind() == RIG_NODE_KIND_LIMIT) return Limit(node);
    if (node.kind() == RIG_NODE_KIND_OFFSET) code = local ? Code::kOffsetLocal : Code::kOffsetWorld;
    Operands parts = PartsOf(node["transform"]);
    for (size_t i = 0; const char* name : {"location", "rotation", "scale"}) {
      if (node[name] != kAbsent) parts[i] = node[name];
      ++i;
    }
    for (const int bone : node.bones) Write(code, bone, parts, node["weight"]);
  }

  void Aim(const Bound& node) {
    const Operands inputs = {node["target"], OrConstant(node["axis"], 0, 0, 1), node["up"],
                             OrConstant(node["up_axis"], 0, 1, 0)};
    for (const int bone : node.bones) {
      linker_.NoteChange(bone, Role::kQuaternion);
      Emit({.code = Code::kAim, .in = inputs, .weight = node["weight"], .bones = {bone, -1, -1}});
    }
  }

  // It adds no operations but the limits themselves, and so can lie within a solve.
  void Limit(const Bound& node) {
    const std::string_view mode = node.node->mode;
    RigOp op{.code = Code::kLimitRotation,
             .in = {node["minimum"], node["maximum"], kAbsent, kAbsent},
             .weight = node["weight"]};
    Role role = Role::kQuaternion;
    if (mode == "location")
      std::tie(op.code, role) = std::pair(Code::kLimitLocation, Role::kLocation);
    if (mode == "scale") std::tie(op.code, role) = std::pair(Code::kLimitScale, Role::kScale);
    if (mode == "cone") {
      op.code = Code::kLimitCone;
      op.in = {node["swing"], node["twist"], kAbsent, OrConstant(node["axis"], 0, 1, 0)};
    }
    for (const int bone : node.bones) {
      linker_.NoteChange(bone, role);
      op.bones[0] = bone;
      op.in[2] = RestOf(bone);
      Emit(op);
    }
  }

  // A solver gets a register only if another node uses its value.
  Operand EmitSolver(const Bound& node, const RigOp& op) {
    if (node.node->value_used) return EmitValue(op);
    Emit(op);
    return kAbsent;
  }

  absl::StatusOr<Operand> TwoBone(const Bound& node) {
    RETURN_IF_ERROR(Chain(node, 0, 1, 2).status());
    RETURN_IF_ERROR(Chain(node, 1, 2, 2).status());
    for (int i = 0; i < (node["rotation"] == kAbsent ? 2 : 3); ++i)
      linker_.NoteChange(node.bones[i], Role::kQuaternion);
    return EmitSolver(node, {.code = Code::kTwoBone,
                             .in = {node["target"], node["pole"], node["rotation"], node["hinge"]},
                             .weight = node["weight"],
                             .bones = {node.bones[0], node.bones[1], node.bones[2]}});
  }

  RigOp GoalOf(const Bound& goal) {
    const std::string_view mode = goal.node->mode;
    RigOp op{.code = Code::kGoalPosition, .weight = goal["weight"]};
    op.in[0] = goal["target"];
    std::ranges::copy(goal.bones, op.bones.begin());
    const auto set = [&](Code code, Operand value) {
      op.code = code;
      op.in[0] = value;
    };
    if (mode == "rotation") set(Code::kGoalRotation, goal["rotation"]);
    if (mode == "together") set(Code::kGoalTogether, OrConstant(goal["offset"], 0, 0, 0));
    if (mode == "distance") set(Code::kGoalDistance, goal["distance"]);
    return op;
  }

  // The joints on the way from any of `tops` to a goal's target, parents first. Goal g has two
  // targets at most, for which bits 2g and 2g + 1 say that a joint moves them.
  std::vector<SolvedJoint> JointsOf(std::span<const int> tops, std::span<const RigOp> goals) {
    std::map<int, uint32_t> moves;
    for (size_t i = 0; i < 2 * goals.size(); ++i) {
      std::vector<int> way;
      size_t turned = 0;
      for (int bone = goals[i / 2].bones[i % 2]; bone >= 0; bone = out_.bones[bone].parent) {
        way.push_back(bone);
        if (std::ranges::find(tops, bone) != tops.end()) turned = way.size();
      }
      linker_.Spend(std::ssize(way));
      for (const int bone : std::span(way).first(turned)) moves[bone] |= 1U << i;
    }
    std::vector<SolvedJoint> joints;
    joints.reserve(moves.size());
    for (const auto& [bone, bits] : moves)
      joints.push_back({bone, bits, moves.contains(out_.bones[bone].parent)});
    return joints;
  }

  // Adds the limited joints that move no goal, since the solve's weight must mix them too.
  static void AddLimited(std::span<const Bound> limits, std::vector<SolvedJoint>& joints) {
    std::set<int> listed;
    for (const SolvedJoint& joint : joints) listed.insert(joint.bone);
    for (const Bound& limit : limits) {
      for (const int bone : limit.bones) {
        if (listed.insert(bone).second) joints.push_back({bone});
      }
    }
  }

  absl::StatusOr<Operand> Solve(const Bound& node) {
    std::vector<RigOp> goals;
    std::vector<Bound> limits;
    std::span<const int> tops = node.bones;
    if (node.kind() == RIG_NODE_KIND_CHAIN_IK) {
      RETURN_IF_ERROR(Chain(node, 0, 1, 2).status());
      tops = tops.first(1);
      for (const auto& [code, name] :
           {std::pair(Code::kGoalPosition, "target"), std::pair(Code::kGoalRotation, "rotation")}) {
        if (node[name] == kAbsent) continue;
        goals.push_back({.code = code, .bones = {node.bones[1], -1, -1}});
        goals.back().in[0] = node[name];
      }
    }
    for (const int position : node.node->body) {
      absl::StatusOr<Bound> within = Bind(graph_.nodes[position]);
      RETURN_IF_ERROR(WarnIfLeftOut(graph_.nodes[position], within.status()));
      if (within.ok() && within->kind() == RIG_NODE_KIND_GOAL) goals.push_back(GoalOf(*within));
      if (within.ok() && within->kind() == RIG_NODE_KIND_LIMIT)
        limits.push_back(*std::move(within));
    }
    std::vector<SolvedJoint> joints = JointsOf(tops, goals);
    if (joints.empty()) return model::NotFound("no goal's target hangs from any of its own");
    for (const SolvedJoint& joint : joints) linker_.NoteChange(joint.bone, Role::kQuaternion);
    AddLimited(limits, joints);
    const int at = NextOp();
    const Operand value = EmitSolver(node, {.code = Code::kSolve,
                                            .weight = node["weight"],
                                            .first = static_cast<int>(out_.solved.size()),
                                            .cases = static_cast<int>(joints.size())});
    out_.solved.insert(out_.solved.end(), joints.begin(), joints.end());
    out_.most_solved = std::max(out_.most_solved, static_cast<int>(joints.size()));
    for (const RigOp& goal : goals) Emit(goal);
    for (const Bound& limit : limits) Limit(limit);
    const int count = out_.ops[at].count = NextOp() - at - 1;
    linker_.Spend(int64_t{kMaxSolveSteps} * (std::ssize(joints) * (2 + std::ssize(goals)) + count));
    return value;
  }

  const LoadedRig& rig_;
  const model::RigGraph& graph_;
  RigLinker& linker_;
  Rigging& out_;
  const int owner_;
  // For each node. Absent until it is compiled, or if it is left out.
  std::vector<Operand> values_;
  absl::flat_hash_map<std::string, int> loops_;  // The bone that each open loop is at.
  absl::flat_hash_map<const v1::RigControl*, int> fields_;
  int registers_ = 0;
  bool matching_ = false;  // Compiling controls' matches, which need values and no posing.
};

}  // namespace

absl::Status CompileRig(const LoadedRig& rig, RigLinker& linker) {
  return RigCompiler(rig, linker).Run();
}

}  // namespace pegbar::eval
