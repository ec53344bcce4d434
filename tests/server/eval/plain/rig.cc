#include "tests/server/eval/plain/rig.h"

#include <algorithm>
#include <numbers>

namespace pegbar::plain {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;
using enum v1::RigNodeKind;
using Nodes = google::protobuf::RepeatedPtrField<v1::RigNode>;

// A node, with its inputs and targets as they are when it runs.
struct Call {
  const v1::RigNode& node;
  std::map<std::string, Datum> inputs;
  std::vector<std::string> targets;

  bool Has(const std::string& name) const { return inputs.contains(name); }
  const Datum& operator[](const std::string& name) const { return inputs.at(name); }
  Datum Or(const std::string& name, const Datum& usual) const {
    return Has(name) ? inputs.at(name) : usual;
  }
  double Weight() const { return std::clamp(Or("weight", Datum(1)).number, 0.0, 1.0); }
  Datum InWorld(const std::string& name) const {
    const Datum& value = inputs.at(name);
    return Or("space", {}) * (name == "rotation" ? Datum(value.turn) : Datum(value.vector()));
  }
  int Choose(int count) const {
    return static_cast<int>(
        std::clamp(std::floor(inputs.at("index").number + 0.5), 0.0, count - 1.0));
  }
  const Datum& Case(int others) const {
    return inputs.at(std::to_string(Choose(static_cast<int>(inputs.size()) - others)));
  }
};

class Interpreter {
 public:
  Interpreter(const v1::Rig& rig, const ReadProperty& read, Rounding& rounding, RigPose& pose)
      : read_(read), rounding_(rounding), pose_(pose) {
    for (const v1::RigControl& each : rig.controls())
      rests_[model::CustomPath(each.name())].assign(each.rest().begin(), each.rest().end());
    List(rig.nodes());
    RunAll(rig.nodes());
  }

 private:
  void List(const Nodes& nodes) {
    for (const v1::RigNode& node : nodes) {
      listed_.push_back(&node);
      List(node.nodes());
    }
  }

  static bool Holds(const v1::RigNode& holder, const v1::RigNode& node) {
    return &holder == &node ||
           std::ranges::any_of(holder.nodes(), [&](const auto& each) { return Holds(each, node); });
  }

  void RunAll(const Nodes& nodes) {
    for (const v1::RigNode& node : nodes) values_.erase(node.name());
    for (const v1::RigNode& node : nodes) Run(node);
  }

  // Runs those outside `outer` that a node within it takes values from.
  void RunSources(const v1::RigNode& node, const v1::RigNode& outer) {
    for (const v1::RigNode* source : listed_) {
      const auto takes = [&](const auto& input) { return input.second.node() == source->name(); };
      if (std::ranges::none_of(node.inputs(), takes) || source->kind() == RIG_NODE_KIND_LOOP)
        continue;
      Holds(outer, *source) ? RunSources(*source, outer) : Run(*source);
    }
    for (const v1::RigNode& within : node.nodes()) RunSources(within, outer);
  }

  void Run(const v1::RigNode& node) {
    if (values_.contains(node.name())) return;
    RunSources(node, node);
    const Call call = CallOf(node);
    Datum value = Do(call);
    if (value.count == 1) value.number = rounding_.Number(value.number);
    values_[node.name()] = value;
  }

  std::string JointOf(const v1::RigTarget& target) const {
    return loops_.contains(target.joint()) ? loops_.at(target.joint()) : target.joint();
  }

  Datum Property(const std::string& path, size_t count) {
    if (written_.contains(path)) return written_[path];
    std::vector<double> numbers =
        read_(path, rests_.contains(path) ? rests_[path] : std::vector<double>(count));
    if (numbers == std::vector<double>(4)) numbers[0] = 1;
    return Datum::Of(numbers);
  }

  Call CallOf(const v1::RigNode& node) {
    Call call{node};
    for (const auto& [name, input] : node.inputs()) {
      Datum& value = call.inputs[name];
      if (!input.numbers().empty())
        value = Datum::Of({input.numbers().begin(), input.numbers().end()});
      if (!input.node().empty()) value = values_.at(input.node());
      if (!input.control().empty()) value = Property(model::CustomPath(input.control()), 0);
      if (input.has_transform()) value = pose_.World(JointOf(input.transform()));
    }
    for (const v1::RigTarget& target : node.targets()) call.targets.push_back(JointOf(target));
    return call;
  }

  Datum Do(const Call& call) {
    const v1::RigNode& node = call.node;
    const std::string& mode = node.mode();
    switch (node.kind()) {
      case RIG_NODE_KIND_READ_TRANSFORM:
        if (mode == "rest") return pose_.joints[call.targets[0]].rest;
        return mode == "local" ? pose_.joints[call.targets[0]].local : pose_.World(call.targets[0]);
      case RIG_NODE_KIND_READ_PROPERTY:
        return Property(node.path(), mode == "vector" ? 3 : mode == "rotation" ? 4 : 1);
      case RIG_NODE_KIND_WRITE_PROPERTY: {
        const Datum old = Property(node.path(), call["value"].count);
        return written_[node.path()] = Mix(old, call["value"], call.Weight());
      }
      case RIG_NODE_KIND_MATH: {
        std::vector<Datum> inputs;
        inputs.reserve(call.inputs.size());
        for (const auto& [name, value] : call.inputs) inputs.push_back(value);
        return Calculate(mode.empty() ? "add" : mode, inputs);
      }
      case RIG_NODE_KIND_SPACE_SWITCH:
        return (mode == "from_world" ? call.Case(2).Inverse() : call.Case(2)) * call["value"];
      case RIG_NODE_KIND_CONDITIONAL: {
        const bool holds = (call.Or("condition", Datum(1)).number >= 0.5) != (mode == "unless");
        if (holds) RunAll(node.nodes());
        return call.Or(holds ? "then" : "else", {});
      }
      case RIG_NODE_KIND_SWITCH:
        for (const v1::RigNode& within : node.nodes()) values_.erase(within.name());
        if (!node.nodes().empty()) Run(node.nodes(call.Choose(node.nodes_size())));
        return call.Has("0") ? call.Case(1) : Datum();
      case RIG_NODE_KIND_LOOP:
        Loop(call);
        return {};
      case RIG_NODE_KIND_TWO_BONE_IK:
        Weigh(call, [&] { BendLimb(call); });
        return Datum(
            (pose_.World(call.targets[2]).vector() - call.InWorld("target").vector()).norm());
      case RIG_NODE_KIND_CHAIN_IK:
      case RIG_NODE_KIND_SOLVE:
        return Solve(call);
      default:
        PoseEach(call);
        return {};
    }
  }

  void Loop(const Call& call) {
    const std::vector<std::string> chain = pose_.Chain(call.targets[0], call.targets[1]);
    const auto count = static_cast<double>(chain.size());
    for (double index = 0; const std::string& joint : chain) {
      loops_["$" + call.node.name()] = joint;
      Datum& value = values_[call.node.name()] = Datum(count > 1 ? index / (count - 1) : 0);
      if (call.node.mode() == "index") value = Datum(index);
      if (call.node.mode() == "share") value = Datum(1 / count);
      RunAll(call.node.nodes());
      ++index;
    }
  }

  void Weigh(const Call& call, const std::function<void()>& change) {
    const RigPose before = pose_;
    if (call.Weight() > 0) change();
    for (auto& [name, joint] : pose_.joints) {
      const Datum& old = before.joints.at(name).local;
      if (old.matrix.matrix() == joint.local.matrix.matrix()) continue;
      const Datum mixed = Mix(old, joint.local, call.Weight());
      joint.local = {Rounded(mixed.vector()), Quaterniond(Rounded(mixed.turn.coeffs())),
                     Rounded(mixed.scale)};
    }
  }

  template <int kSize>
  Eigen::Vector<double, kSize> Rounded(const Eigen::Vector<double, kSize>& numbers) {
    return numbers.unaryExpr([&](double x) { return rounding_.Number(x); });
  }

  void BendLimb(const Call& call) {
    std::optional<Vector3d> pole;
    if (call.Has("pole")) pole = call.InWorld("pole").vector();
    pose_.BendLimb(call.targets, call.InWorld("target").vector(), pole);
    const std::string& end = call.targets[2];
    if (call.Has("rotation"))
      pose_.Turn(end, pose_.Space(end).turn.inverse() * call.InWorld("rotation").turn);
  }

  Datum Solve(const Call& call) {
    std::vector<std::string> tops = call.targets;
    std::vector<RigPose::Goal> goals;
    std::vector<Call> limits;
    if (call.node.kind() == RIG_NODE_KIND_CHAIN_IK) {
      tops.pop_back();
      goals.push_back({"position", {call.targets[1]}, call.InWorld("target")});
      if (call.Has("rotation"))
        goals.push_back({"rotation", {call.targets[1]}, call.InWorld("rotation")});
    }
    for (const v1::RigNode& node : call.node.nodes()) {
      const Call within = CallOf(node);
      if (node.kind() == RIG_NODE_KIND_LIMIT) {
        limits.push_back(within);
        continue;
      }
      const std::string mode = node.mode().empty() ? "position" : node.mode();
      Datum value = within.Or("distance", within.Or("offset", {}));
      if (within.targets.size() == 1) value = within.InWorld(mode == "position" ? "target" : mode);
      goals.push_back({mode, within.targets, value, within.Weight()});
    }
    Weigh(call, [&] {
      pose_.Solve(tops, goals, [&] {
        // The server stores the pose after each step.
        for (const auto& [name, joint] : pose_.joints)
          pose_.Turn(name, Quaterniond(Rounded(joint.local.turn.coeffs())));
        for (const Call& limit : limits) PoseEach(limit);
      });
    });
    double left = 0;
    for (const RigPose::Goal& goal : goals) {
      if (goal.mode != "rotation" && goal.weight > 0)
        left = std::max(left, pose_.Miss(goal).norm());
    }
    return Datum(left);
  }

  void PoseEach(const Call& call) {
    for (const std::string& joint : call.targets) {
      Weigh(call, [&] { pose_.joints[joint].local = Posed(call, joint); });
      if (call.node.kind() == RIG_NODE_KIND_COPY) return;
    }
  }

  // The local transform that a node gives one of its targets.
  Datum Posed(const Call& call, const std::string& name) {
    const RigPose::Joint& joint = pose_.joints[name];
    const std::string& mode = call.node.mode();
    const Datum space = mode.starts_with("local") ? Datum() : pose_.Space(name);
    std::map<std::string, Datum> parts = call.inputs;
    switch (call.node.kind()) {
      case RIG_NODE_KIND_AIM:
        return Aimed(call, space, joint.local);
      case RIG_NODE_KIND_LIMIT:
        return Limited(call, joint);
      case RIG_NODE_KIND_OFFSET:
        return Offset(call, mode == "world" ? space : Datum(), joint.local);
      case RIG_NODE_KIND_PARENT:
        parts["transform"] = call["parent"] * call.Or("offset", joint.offset * joint.local);
        break;
      case RIG_NODE_KIND_COPY: {
        const std::string& from = call.targets[1];
        const Datum source =
            mode.starts_with("local") ? pose_.joints[from].local : pose_.World(from);
        const std::string part = mode.empty() ? "transform" : mode.substr(mode.find('_') + 1);
        parts[part] = part == "scale" ? Datum(source.scale) : source;
        break;
      }
      default:
        break;
    }
    const Datum inward = space.Inverse();
    const Datum whole = parts.contains("transform") ? inward * parts["transform"] : joint.local;
    return {
        parts.contains("location") ? inward.matrix * parts["location"].vector() : whole.vector(),
        parts.contains("rotation") ? inward.turn * parts["rotation"].turn : whole.turn,
        parts.contains("scale") ? inward.scale.cwiseProduct(parts["scale"].vector()) : whole.scale};
  }

  static Datum Offset(const Call& call, const Datum& space, const Datum& local) {
    const Datum inward = space.Inverse();
    const Quaterniond turn = call.Or("rotation", {}).turn;
    return {local.vector() + inward.matrix.linear() * call.Or("location", {}).vector(),
            call.node.mode() == "world" ? inward.turn * turn * space.turn * local.turn
                                        : local.turn * turn,
            local.scale.cwiseProduct(call.Or("scale", Datum(1)).vector())};
  }

  static Datum Aimed(const Call& call, const Datum& space, const Datum& local) {
    const Eigen::Affine3d inward = space.matrix.inverse();
    const auto own = [&](const std::string& name, const Vector3d& usual) -> Vector3d {
      return local.matrix.linear() * call.Or(name, Datum(usual)).vector();
    };
    const Vector3d to = inward * call.InWorld("target").vector() - local.vector();
    Quaterniond turn = Arc(own("axis", {0, 0, 1}), to);
    if (call.Has("up")) {
      const Vector3d up =
          inward.linear() * call.Or("space", {}).matrix.linear() * call["up"].vector();
      turn = Arc(to.cross(turn * own("up_axis", {0, 1, 0})), to.cross(up)) * turn;
    }
    return {local.vector(), turn * local.turn, local.scale};
  }

  static Datum Limited(const Call& call, const RigPose::Joint& joint) {
    const Datum& local = joint.local;
    const std::string& mode = call.node.mode();
    const auto clamp = [&](const Vector3d& value) {
      return Calculate("clamp", {Datum(value), call["minimum"], call["maximum"]}).vector();
    };
    if (mode == "scale") return {local.vector(), local.turn, clamp(local.scale)};
    const Vector3d home = joint.rest.vector();
    if (mode == "location") return {home + clamp(local.vector() - home), local.turn, local.scale};
    Quaterniond turn = joint.rest.turn.inverse() * local.turn;
    if (mode == "cone") {
      const auto most = [&](const char* name) {
        return std::max(0.0, call.Or(name, Datum(std::numbers::pi)).number);
      };
      const Vector3d axis = call.Or("axis", Datum(Vector3d(0, 1, 0))).vector();
      const Eigen::AngleAxisd swing(Arc(axis, turn * axis));
      turn = About(swing.axis(), std::min(swing.angle(), most("swing"))) *
             About(axis, std::clamp(TwistOf(turn, axis), -most("twist"), most("twist")));
    } else {
      turn = FromAngles(
          clamp(AnglesOf(turn, (call["minimum"].vector() + call["maximum"].vector()) / 2)));
    }
    return {local.vector(), joint.rest.turn * turn, local.scale};
  }

  const ReadProperty& read_;
  Rounding& rounding_;
  RigPose& pose_;
  std::vector<const v1::RigNode*> listed_;
  std::map<std::string, std::vector<double>> rests_;
  std::map<std::string, Datum> values_;
  std::map<std::string, Datum> written_;
  std::map<std::string, std::string> loops_;
};

}  // namespace

void RunRig(const v1::Rig& rig, const ReadProperty& read, Rounding& rounding, RigPose& pose) {
  const Interpreter run(rig, read, rounding, pose);
}

}  // namespace pegbar::plain
