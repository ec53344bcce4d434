#include "server/model/rig_types.h"

#include <algorithm>
#include <array>
#include <vector>

#include "server/model/error.h"
#include "server/model/path.h"
#include "server/model/rig_kinds.h"

namespace pegbar::model {
namespace {

using enum v1::RigNodeKind;
using Node = RigGraph::Node;

bool Has(const v1::RigNode& node, const char* input) { return node.inputs().count(input) > 0; }

// An absent input passes. With kNone wanted, any input that has a value does.
absl::Status CheckType(const RigGraph& graph, const v1::RigNode& node, const std::string& name,
                       RigType wanted) {
  const auto found = node.inputs().find(name);
  if (found == node.inputs().end()) return absl::OkStatus();
  const RigType type = graph.TypeOf(found->second);
  if (type == RigType::kNone) {
    return InvalidValue("input ", Quoted(name), " takes node ", Quoted(found->second.node()),
                        ", which has no value");
  }
  if (wanted == RigType::kNone || Serves(type, wanted)) return absl::OkStatus();
  return InvalidValue("input ", Quoted(name), " must be ", Describe(wanted), ", not ",
                      Describe(type));
}

RigType TypeAt(const RigGraph& graph, const v1::RigNode& node, std::string_view name) {
  const auto found = node.inputs().find(std::string(name));
  return found == node.inputs().end() ? RigType::kNone : graph.TypeOf(found->second);
}

absl::Status CheckProperty(const v1::RigNode& node, RigType type) {
  if (type == RigType::kTransform)
    return InvalidValue("a property is a number, a vector or a rotation, not a transform");
  if (type == RigType::kNumber || !ParsePath(node.path())->index) return absl::OkStatus();
  return InvalidValue(Quoted(node.path()), " is a number, not ", Describe(type));
}

absl::Status CheckCases(const RigGraph& graph, Node& node) {
  const v1::RigNode& settings = *node.settings;
  std::vector<std::string> names(node.cases);
  for (int i = 0; i < node.cases; ++i) names[i] = Text(i);
  if (settings.kind() == RIG_NODE_KIND_SPACE_SWITCH) {
    node.type = TypeAt(graph, settings, "value");
    if (node.type == RigType::kNumber) return InvalidValue("a number has no space");
    if (names.empty()) return InvalidValue("it needs spaces, as the inputs 0, 1 and so on");
    for (const std::string& name : names)
      RETURN_IF_ERROR(CheckType(graph, settings, name, RigType::kTransform));
    return absl::OkStatus();
  }
  if (Has(settings, "then") != Has(settings, "else"))
    return InvalidValue(R"(it needs both the inputs "then" and "else", or neither)");
  if (Has(settings, "then")) names = {"then", "else"};
  for (const std::string& name : names) {
    RETURN_IF_ERROR(CheckType(graph, settings, name, RigType::kNone));
    if (node.type == RigType::kNone || node.type == RigType::kTransform)
      node.type = TypeAt(graph, settings, name);
  }
  for (const std::string& name : names)
    RETURN_IF_ERROR(CheckType(graph, settings, name, node.type));
  return absl::OkStatus();
}

absl::Status ChooseOperation(const RigGraph& graph, Node& node) {
  std::array<RigType, kMathInputs.size()> given{};
  for (size_t i = 0; i < given.size(); ++i)
    given[i] = TypeAt(graph, *node.settings, kMathInputs[i]);
  const auto text = [](const auto& types) {
    std::vector<std::string> each;
    for (size_t i = 0; i < types.size(); ++i) {
      if (types[i] != RigType::kNone)
        each.push_back(Text(kMathInputs[i], ": ", Describe(types[i])));
    }
    return Text("(", ListInOrder(each), ")");
  };
  std::vector<std::string> offered;
  for (const bool exact : {true, false}) {
    for (const MathSignature& signature : MathSignatures()) {
      if (signature.mode != node.mode) continue;
      // A transform may serve as its location or rotation, but not in a product, whose meaning
      // that would change.
      if (given == signature.inputs || (!exact && node.mode != "multiply" &&
                                        std::ranges::equal(given, signature.inputs, Serves))) {
        node.operation = signature.operation;
        node.type = signature.result;
        return absl::OkStatus();
      }
      if (!exact) offered.push_back(text(signature.inputs));
    }
  }
  return InvalidValue(node.mode, " cannot take ", text(given), "; it takes ", ListInOrder(offered));
}

}  // namespace

absl::Status InferRigType(const RigGraph& graph, RigGraph::Node& node) {
  const v1::RigNode& settings = *node.settings;
  for (const RigSocket& socket : RuleOf(settings.kind(), node.mode).inputs)
    RETURN_IF_ERROR(CheckType(graph, settings, std::string(socket.name), socket.type));
  switch (settings.kind()) {
    case RIG_NODE_KIND_READ_TRANSFORM:
      node.type = RigType::kTransform;
      return absl::OkStatus();
    case RIG_NODE_KIND_READ_PROPERTY:
      node.type = node.mode == "number" ? RigType::kNumber : RigType::kVector;
      if (node.mode == "rotation") node.type = RigType::kRotation;
      return CheckProperty(settings, node.type);
    case RIG_NODE_KIND_WRITE_PROPERTY:
      return CheckProperty(settings, TypeAt(graph, settings, "value"));
    case RIG_NODE_KIND_MATH:
      return ChooseOperation(graph, node);
    case RIG_NODE_KIND_WRITE_TRANSFORM:
    case RIG_NODE_KIND_OFFSET:
      if (settings.inputs_size() > (Has(settings, "weight") ? 1 : 0)) return absl::OkStatus();
      return InvalidValue("it needs a location, a rotation or a scale");
    case RIG_NODE_KIND_SPACE_SWITCH:
    case RIG_NODE_KIND_SWITCH:
    case RIG_NODE_KIND_CONDITIONAL:
      return CheckCases(graph, node);
    case RIG_NODE_KIND_TWO_BONE_IK:
    case RIG_NODE_KIND_CHAIN_IK:
    case RIG_NODE_KIND_SOLVE:
    case RIG_NODE_KIND_LOOP:
      node.type = RigType::kNumber;
      return absl::OkStatus();
    default:
      return absl::OkStatus();
  }
}

}  // namespace pegbar::model
