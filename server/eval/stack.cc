#include "server/eval/stack.h"

#include <algorithm>

#include "server/model/error.h"

namespace pegbar::eval {
namespace {

using Ids = absl::flat_hash_set<model::Id>;

absl::StatusOr<Ids> FindLayers(std::span<const model::BlockPtr> animations,
                               const google::protobuf::RepeatedPtrField<std::string>& names,
                               bool lenient) {
  Ids ids;
  for (const std::string& name : names) {
    absl::Status status =
        model::NotFound("no animation is played that has a layer ", model::Quoted(name));
    for (const model::BlockPtr& animation : animations) {
      const absl::StatusOr<model::RecordPtr> layer = model::FindLayer(*animation, name);
      if (layer.ok()) ids.insert((*layer)->layer().id());
      if (layer.ok() || animations.size() == 1) status = layer.status();
    }
    if (!lenient) RETURN_IF_ERROR(status);
  }
  return ids;
}

bool IsAmong(const Ids& ids, const ScoreLayer& layer) {
  return layer.scope->is_subject && ids.contains(layer.settings().id());
}

}  // namespace

absl::StatusOr<Stack> Stack::Make(std::span<const model::BlockPtr> animations, const v1::View& view,
                                  bool lenient) {
  Stack stack;
  ASSIGN_OR_RETURN(stack.muted_, FindLayers(animations, view.muted_layers(), lenient));
  ASSIGN_OR_RETURN(stack.soloed_, FindLayers(animations, view.solo_layers(), false));
  return stack;
}

bool Stack::AnyLeadsToSolo(std::span<const ScoreLayer> layers) const {
  return std::ranges::any_of(layers, [&](const ScoreLayer& layer) { return LeadsToSolo(layer); });
}

bool Stack::LeadsToSolo(const Source& source) const {
  return source.scope->is_subject && AnyLeadsToSolo(source.layers);
}

bool Stack::LeadsToSolo(const ScoreLayer& layer) const {
  if (soloed_.empty()) return false;
  return IsAmong(soloed_, layer) || AnyLeadsToSolo(layer.children) ||
         std::ranges::any_of(layer.strips,
                             [&](const ScoreStrip& s) { return LeadsToSolo(*s.source); });
}

bool Stack::Plays(const ScoreStrip& strip, bool audible) const {
  return (audible && !strip.settings().mute()) || LeadsToSolo(*strip.source);
}

model::RecordPtr Stack::KeyedChoice(const ScoreLayer& parent) const {
  if (parent.settings().child_mode() != v1::CHILD_MODE_CHOICE || AnyLeadsToSolo(parent.children)) {
    return nullptr;
  }
  return parent.animation().OwnChannel(parent.settings().id(), model::kChoicePath);
}

std::vector<Playing> Stack::Choose(std::span<const ScoreLayer> layers, const ScoreLayer* parent,
                                   bool audible) const {
  const bool one_plays =
      parent && parent->settings().child_mode() == v1::CHILD_MODE_CHOICE && !KeyedChoice(*parent);
  model::Id chosen;
  if (one_plays && !AnyLeadsToSolo(layers)) {
    const auto lowest =
        std::ranges::find_if(layers, [](const ScoreLayer& l) { return !l.settings().mute(); });
    chosen = parent->settings().chosen_child();
    if (chosen.empty() && lowest != layers.end()) chosen = lowest->settings().id();
  }
  std::vector<Playing> playing;
  for (const ScoreLayer& layer : layers) {
    const bool passed_over = one_plays && layer.settings().id() != chosen;
    const bool plays = LeadsToSolo(layer) || (audible && !layer.settings().mute() && !passed_over);
    if (plays && !IsAmong(muted_, layer)) {
      playing.push_back({&layer, audible || IsAmong(soloed_, layer)});
    }
  }
  return playing;
}

std::vector<Playing> Stack::LayersOf(const Source& source, bool audible) const {
  return Choose(source.layers, nullptr, audible);
}

std::vector<Playing> Stack::ChildrenOf(const Playing& parent) const {
  return Choose(parent.layer->children, parent.layer, parent.audible);
}

}  // namespace pegbar::eval
