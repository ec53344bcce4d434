#include "server/eval/stack.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/model/error.h"
#include "server/model/lookup.h"

namespace pegbar::eval {
namespace {

using model::Id;
using model::RecordPtr;

struct Switches {
  absl::flat_hash_set<Id> muted;
  absl::flat_hash_set<Id> soloed;
  absl::flat_hash_set<Id> on_the_way;  // The soloed layers and their ancestors.
};

// `audible` is false until a soloed layer has been entered, if there are any.
std::vector<Playing> Children(const model::DataBlock& animation, const v1::Layer& parent,
                              const Switches& switches, bool audible) {
  const std::vector<RecordPtr> children = animation.ChildrenOf(parent.id());
  const auto is_wanted = [&](const RecordPtr& c) {
    return switches.on_the_way.contains(c->layer().id());
  };
  const bool auditioning = std::ranges::any_of(children, is_wanted);
  const auto lowest =
      std::ranges::find_if(children, [](const RecordPtr& c) { return !c->layer().mute(); });
  std::vector<Playing> playing;
  for (const RecordPtr& child : children) {
    const v1::Layer& layer = child->layer();
    const bool chosen = parent.chosen_child().empty() ? lowest != children.end() && child == *lowest
                                                      : parent.chosen_child() == layer.id();
    const bool passed_over =
        parent.child_mode() == v1::CHILD_MODE_CHOICE && (auditioning || !chosen);
    const bool plays = is_wanted(child) || (audible && !layer.mute() && !passed_over);
    if (!plays || switches.muted.contains(layer.id())) continue;
    const bool whole = audible || switches.soloed.contains(layer.id());
    playing.push_back({child, whole ? animation.StripsOf(layer.id()).front() : nullptr,
                       !animation.ChildrenOf(layer.id()).empty(),
                       Children(animation, layer, switches, whole)});
  }
  return playing;
}

}  // namespace

absl::StatusOr<std::vector<Playing>> PlayingLayers(const model::DataBlock& animation,
                                                   const v1::View& view) {
  Switches switches;
  for (const std::string& name : view.muted_layers()) {
    ASSIGN_OR_RETURN(const RecordPtr layer, model::FindLayer(animation, name));
    switches.muted.insert(layer->layer().id());
  }
  for (const std::string& name : view.solo_layers()) {
    ASSIGN_OR_RETURN(RecordPtr layer, model::FindLayer(animation, name));
    switches.soloed.insert(layer->layer().id());
    for (; layer; layer = animation.Find(model::LayerKey(layer->layer().parent()))) {
      switches.on_the_way.insert(layer->layer().id());
    }
  }
  return Children(animation, v1::Layer(), switches, switches.soloed.empty());
}

}  // namespace pegbar::eval
