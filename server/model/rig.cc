#include "server/model/rig.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>

#include "server/model/address.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/path.h"
#include "server/model/rig_types.h"

namespace pegbar::model {
namespace {

using enum v1::RigNodeKind;
using Node = RigGraph::Node;
using Nodes = google::protobuf::RepeatedPtrField<v1::RigNode>;
using Numbers = google::protobuf::RepeatedField<double>;

constexpr double kLargest = 1e30;
// Bounds the recursion that puts a node before those that take its value.
constexpr size_t kMaxBroughtForward = 256;

template <typename Map>
std::string NamesIn(const Map& map, std::string_view like) {
  std::vector<std::string> names;
  names.reserve(map.size());
  for (const auto& [name, value] : map) names.emplace_back(name);
  std::ranges::sort(names);
  return names.empty() ? "" : Text("; there are ", ListNames(std::move(names), like));
}

absl::Status CheckNumbers(const Numbers& numbers, std::string_view what) {
  const RigType type = RigTypeOf(numbers.size());
  if (type == RigType::kNone) {
    return InvalidValue(what, " has ", numbers.size(),
                        " numbers; a number has 1, a vector 3, a rotation 4 and a transform 10");
  }
  if (!std::ranges::all_of(numbers, [](double x) { return std::abs(x) <= kLargest; }))
    return InvalidValue(what, " must have finite numbers within ±1e30");
  if (type < RigType::kRotation) return absl::OkStatus();
  const auto rotation = numbers.begin() + (type == RigType::kTransform ? 3 : 0);
  if (std::count(rotation, rotation + 4, 0.0) < 4) return absl::OkStatus();
  return InvalidValue(what, " has a rotation of all zeros; no rotation is (1, 0, 0, 0)");
}

// Checks how a rig's nodes are nested and wired, and puts them in the order in which they run.
class RigReader {
 public:
  absl::StatusOr<RigGraph> Read(const v1::Rig& rig) && {
    graph_.rig = &rig;
    if (rig.controls_size() > kMaxRigControls)
      return LimitExceeded("a rig has at most ", kMaxRigControls, " controls");
    for (const v1::RigControl& control : rig.controls()) RETURN_IF_ERROR(AddControl(control));
    RETURN_IF_ERROR(AddNodes(rig.nodes(), -1, 0));
    done_.resize(graph_.nodes.size());
    RETURN_IF_ERROR(VisitAll(rig.nodes()));
    for (const v1::RigControl& control : rig.controls()) {
      if (control.has_match())
        RETURN_IF_ERROR(WithContext(CheckMatch(control), Text("control ", Quoted(control.name()))));
    }
    MarkUsedValues();
    return std::move(graph_);
  }

 private:
  absl::Status AddControl(const v1::RigControl& control) {
    RETURN_IF_ERROR(CheckName(control.name(), "a control's name"));
    if (!graph_.control_by_name.emplace(control.name(), &control).second)
      return InvalidValue("two controls are called ", Quoted(control.name()));
    const std::string what = Text("the rest value of control ", Quoted(control.name()));
    RETURN_IF_ERROR(CheckNumbers(control.rest(), what));
    if (RigTypeOf(control.rest_size()) != RigType::kTransform) return absl::OkStatus();
    return InvalidValue(what, " is a transform; give its location and rotation a control each");
  }

  absl::Status AddNodes(const Nodes& nodes, int holder, int depth) {
    for (const v1::RigNode& node : nodes) {
      const int position = static_cast<int>(graph_.nodes.size());
      if (position == kMaxRigNodes) return LimitExceeded("a rig has at most ", position, " nodes");
      RETURN_IF_ERROR(CheckName(node.name(), "a node's name"));
      if (depth == kMaxRigNesting)
        return LimitExceeded("node ", Quoted(node.name()), " lies more than ", depth, " deep");
      if (!graph_.node_by_name.emplace(node.name(), position).second)
        return InvalidValue("two nodes are called ", Quoted(node.name()));
      graph_.nodes.push_back({&node, holder});
      RETURN_IF_ERROR(AddNodes(node.nodes(), position, depth + 1));
    }
    return absl::OkStatus();
  }

  const std::string& NameOf(int node) const { return graph_.nodes[node].settings->name(); }
  v1::RigNodeKind KindOf(int node) const {
    return node < 0 ? RIG_NODE_KIND_UNSPECIFIED : graph_.nodes[node].settings->kind();
  }
  absl::Status Blame(int node, const absl::Status& status) const {
    return status.ok() ? status : WithContext(status, Text("node ", Quoted(NameOf(node))));
  }

  bool LiesWithin(int node, int holder) const {
    while (node >= 0) {
      node = graph_.nodes[node].holder;
      if (node == holder) return true;
    }
    return holder < 0;
  }

  absl::Status VisitAll(const Nodes& nodes) {
    for (const v1::RigNode& node : nodes) RETURN_IF_ERROR(Visit(graph_.node_by_name[node.name()]));
    return absl::OkStatus();
  }

  absl::Status Cycle(int position) const {
    std::string chain;
    for (auto at = std::ranges::find(open_, position); at != open_.end(); ++at)
      chain += Text(Quoted(NameOf(*at)), " needs ");
    return Blame(position, InvalidValue("it lies on a cycle: ", chain, Quoted(NameOf(position))));
  }

  // Checks a node and appends it to its holder's body, after the nodes that it takes values from.
  absl::Status Visit(int position) {
    if (done_[position]) return absl::OkStatus();
    if (std::ranges::find(open_, position) != open_.end()) return Cycle(position);
    if (open_.size() == kMaxBroughtForward) {
      return Blame(position, LimitExceeded("over ", kMaxBroughtForward,
                                           " nodes in a row wait for it; list it before them"));
    }
    open_.push_back(position);
    Node& node = graph_.nodes[position];
    RETURN_IF_ERROR(Blame(position, CheckShape(position)));
    // Sorted by position, since the map of inputs has no fixed order.
    std::vector<int> sources;
    for (const auto& [name, input] : node.settings->inputs()) {
      if (!input.node().empty()) sources.push_back(graph_.node_by_name[input.node()]);
    }
    std::ranges::sort(sources);
    for (const int source : sources) {
      if (KindOf(source) != RIG_NODE_KIND_LOOP) RETURN_IF_ERROR(Visit(source));
    }
    RETURN_IF_ERROR(Blame(position, InferRigType(graph_, node)));
    RETURN_IF_ERROR(VisitAll(node.settings->nodes()));
    for (const int within : node.body) node.changes |= graph_.nodes[within].changes;
    (node.holder < 0 ? graph_.top : graph_.nodes[node.holder].body).push_back(position);
    finished_.push_back(position);
    done_[position] = true;
    open_.pop_back();
    return absl::OkStatus();
  }

  // Checks all that does not depend on the types of other nodes.
  absl::Status CheckShape(int position) {
    Node& node = graph_.nodes[position];
    const v1::RigNode& settings = *node.settings;
    RETURN_IF_ERROR(CheckEnum(settings.kind(), v1::RigNodeKind_MAX, "its kind"));
    if (settings.kind() == RIG_NODE_KIND_UNSPECIFIED) return InvalidValue("it has no kind");
    const std::string kind = KindName(settings.kind());
    const std::vector<std::string_view> modes = ModesOf(settings.kind());
    node.mode = settings.mode().empty() && !modes.empty() ? modes[0] : settings.mode();
    if (!node.mode.empty() && std::ranges::find(modes, node.mode) == modes.end()) {
      return InvalidValue(kind, " has no mode ", Quoted(node.mode),
                          modes.empty() ? "" : "; there are ", ListInOrder(modes));
    }
    const RigRule rule = RuleOf(settings.kind(), node.mode);
    node.changes = rule.changes;
    const int targets = settings.targets_size();
    if (targets < rule.least_targets || targets > rule.most_targets) {
      const bool exact = rule.least_targets == rule.most_targets;
      return InvalidValue("it has ", targets, targets == 1 ? " target" : " targets", ", and ", kind,
                          " takes ", rule.least_targets,
                          exact ? "" : Text(" to ", rule.most_targets));
    }
    for (const v1::RigTarget& target : settings.targets())
      RETURN_IF_ERROR(CheckTarget(position, target));
    if (!rule.has_path && !settings.path().empty()) return InvalidValue(kind, " takes no path");
    if (rule.has_path) RETURN_IF_ERROR(CheckPath(settings));
    if (!rule.holds_nodes && !settings.nodes().empty())
      return InvalidValue(kind, " holds no nodes");
    RETURN_IF_ERROR(CheckPlace(node));
    return CheckInputs(position, rule);
  }

  absl::Status CheckTarget(int user, const v1::RigTarget& target) {
    graph_.names_objects |= !target.object().empty();
    if (!target.object().empty()) RETURN_IF_ERROR(CheckName(target.object(), "a target's object"));
    if (target.joint().empty()) return absl::OkStatus();
    RETURN_IF_ERROR(CheckName(target.joint(), "a target's joint"));
    if (target.joint()[0] != kLoopMark) return absl::OkStatus();
    const auto loop = graph_.node_by_name.find(std::string_view(target.joint()).substr(1));
    if (loop == graph_.node_by_name.end() || KindOf(loop->second) != RIG_NODE_KIND_LOOP ||
        LiesWithin(user, loop->second)) {
      return absl::OkStatus();
    }
    return InvalidValue("only nodes within loop ", Quoted(NameOf(loop->second)), " can name ",
                        Quoted(target.joint()));
  }

  static absl::Status CheckPath(const v1::RigNode& node) {
    ASSIGN_OR_RETURN(const Path path, ParsePath(node.path()));
    if (path.role != Role::kOther)
      return InvalidValue(Quoted(node.path()), " is part of a transform; read or write that");
    if (path.property == kRigPath) return InvalidValue("a rig cannot read or choose the rig");
    if (path.index.value_or(0) >= kMaxComponents)
      return LimitExceeded("a property has at most ", kMaxComponents, " components");
    if (node.targets().empty() || node.targets(0).joint().empty()) return absl::OkStatus();
    return InvalidValue("a property's target is an object; name the joint in the path");
  }

  absl::Status CheckPlace(const Node& node) const {
    const v1::RigNodeKind kind = node.settings->kind();
    const v1::RigNodeKind holder = KindOf(node.holder);
    if (kind == RIG_NODE_KIND_GOAL && holder != RIG_NODE_KIND_SOLVE)
      return InvalidValue("a goal must lie within a solve");
    if ((holder == RIG_NODE_KIND_SOLVE || holder == RIG_NODE_KIND_CHAIN_IK) &&
        kind != RIG_NODE_KIND_GOAL && kind != RIG_NODE_KIND_LIMIT) {
      return InvalidValue("it cannot lie within ", KindName(holder), ", which holds only ",
                          holder == RIG_NODE_KIND_SOLVE ? "goals and limits" : "limits");
    }
    const auto goals =
        std::ranges::count(node.settings->nodes(), RIG_NODE_KIND_GOAL, &v1::RigNode::kind);
    if (kind != RIG_NODE_KIND_SOLVE || (goals > 0 && goals <= kMaxRigGoals))
      return absl::OkStatus();
    return InvalidValue("it holds ", goals, " goals, and a solve takes 1 to ", kMaxRigGoals);
  }

  absl::Status CheckInputs(int position, const RigRule& rule) {
    Node& node = graph_.nodes[position];
    const auto& inputs = node.settings->inputs();
    std::map<std::string, const v1::RigInput*> unknown;
    for (const auto& [name, input] : inputs) unknown[name] = &input;
    for (const auto& [name, input] : unknown)
      RETURN_IF_ERROR(CheckSource(position, *input, Text("input ", Quoted(name))));
    while (rule.has_cases && unknown.erase(Text(node.cases)) > 0) ++node.cases;
    std::vector<std::string_view> names;
    names.reserve(rule.inputs.size() + 1);
    for (const RigSocket& socket : rule.inputs) {
      unknown.erase(std::string(socket.name));
      names.push_back(socket.name);
    }
    if (rule.has_cases) names.emplace_back("and 0, 1 and so on without gaps");
    if (!unknown.empty()) {
      return InvalidValue(KindName(node.settings->kind()), " has no input ",
                          Quoted(unknown.begin()->first), names.empty() ? "" : "; there are ",
                          ListInOrder(names));
    }
    for (const RigSocket& socket : rule.inputs) {
      if (socket.required && inputs.count(std::string(socket.name)) == 0)
        return InvalidValue("it needs the input ", Quoted(socket.name));
    }
    return absl::OkStatus();
  }

  // `user` is -1 for a control's match.
  absl::Status CheckSource(int user, const v1::RigInput& input, const std::string& what) {
    const std::array given = {!input.numbers().empty(), !input.node().empty(),
                              !input.control().empty(), input.has_transform()};
    if (std::ranges::count(given, true) != 1)
      return InvalidValue(what, " must have one of numbers, a node, a control or a transform");
    if (!input.numbers().empty()) return CheckNumbers(input.numbers(), what);
    if (input.has_transform()) return CheckTarget(user, input.transform());
    if (!input.control().empty()) {
      if (graph_.control_by_name.contains(input.control())) return absl::OkStatus();
      return InvalidValue(what, " takes the unknown control ", Quoted(input.control()),
                          NamesIn(graph_.control_by_name, input.control()));
    }
    const auto found = graph_.node_by_name.find(input.node());
    if (found == graph_.node_by_name.end()) {
      return InvalidValue(what, " takes the unknown node ", Quoted(input.node()),
                          NamesIn(graph_.node_by_name, input.node()));
    }
    const int source = found->second;
    const int scope = KindOf(source) == RIG_NODE_KIND_LOOP ? source : graph_.nodes[source].holder;
    if (KindOf(scope) != RIG_NODE_KIND_SWITCH && LiesWithin(user, scope)) return absl::OkStatus();
    return InvalidValue(what, " takes node ", Quoted(input.node()), ", whose value does not leave ",
                        scope == source ? "it" : Quoted(NameOf(scope)));
  }

  absl::Status CheckMatch(const v1::RigControl& control) {
    RETURN_IF_ERROR(CheckSource(-1, control.match(), "its match"));
    const RigType type = graph_.TypeOf(control.match());
    const RigType wanted = RigTypeOf(control.rest_size());
    if (!Serves(type, wanted))
      return InvalidValue("its match must be ", Describe(wanted), ", not ", Describe(type));
    for (const int source : graph_.SourcesOf(control.match())) {
      if (RuleOf(KindOf(source), graph_.nodes[source].mode).changes)
        return InvalidValue("its match needs node ", Quoted(NameOf(source)), ", which poses");
    }
    return absl::OkStatus();
  }

  void MarkUsedValues() {
    for (const int position : std::views::reverse(finished_)) {
      const Node& node = graph_.nodes[position];
      if (!node.changes && !node.value_used) continue;
      for (const auto& [name, input] : node.settings->inputs()) {
        if (!input.node().empty())
          graph_.nodes[graph_.node_by_name[input.node()]].value_used = true;
      }
    }
  }

  RigGraph graph_;
  std::vector<int> open_;  // The nodes being visited, each of which waits for the next.
  std::vector<int> finished_;
  std::vector<bool> done_;
};

}  // namespace

const v1::Reference& RigOf(const v1::DataBlock& block) {
  if (block.has_collection()) return block.collection().rig();
  return block.has_scene() ? block.scene().rig() : block.object().rig();
}

v1::Reference* MutableRigOf(v1::DataBlock& block) {
  if (block.collection().has_rig()) return block.mutable_collection()->mutable_rig();
  if (block.scene().has_rig()) return block.mutable_scene()->mutable_rig();
  return block.object().has_rig() ? block.mutable_object()->mutable_rig() : nullptr;
}

bool TakesRig(v1::DataBlockType type) {
  return type == v1::DATA_BLOCK_TYPE_OBJECT || type == v1::DATA_BLOCK_TYPE_COLLECTION ||
         type == v1::DATA_BLOCK_TYPE_SCENE;
}

absl::Status CheckRig(const v1::DataBlock& block) {
  return WithContext(RigGraph::Read(block.rig()).status(), Text("rig ", Quoted(block.name())));
}

absl::StatusOr<RigGraph> RigGraph::Read(const v1::Rig& rig) { return RigReader().Read(rig); }

RigType RigGraph::TypeOf(const v1::RigInput& input) const {
  if (input.has_transform()) return RigType::kTransform;
  if (!input.control().empty()) return RigTypeOf(control_by_name.at(input.control())->rest_size());
  return input.node().empty() ? RigTypeOf(input.numbers_size())
                              : nodes[node_by_name.at(input.node())].type;
}

std::vector<int> RigGraph::SourcesOf(const v1::RigInput& input) const {
  std::vector<int> sources;
  if (input.node().empty()) return sources;
  std::vector<bool> needed(nodes.size());
  needed[node_by_name.at(input.node())] = true;
  for (const int position : std::views::reverse(top)) {
    if (!needed[position]) continue;
    sources.push_back(position);
    for (const auto& [name, each] : nodes[position].settings->inputs()) {
      if (!each.node().empty()) needed[node_by_name.at(each.node())] = true;
    }
  }
  std::ranges::reverse(sources);
  return sources;
}

}  // namespace pegbar::model
