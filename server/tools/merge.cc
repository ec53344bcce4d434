#include <algorithm>

#include "server/model/layer_rules.h"
#include "server/tools/apply.h"
#include "server/tools/events.h"
#include "server/tools/flattening.h"

namespace pegbar::tools {
namespace {

using model::DataBlock;
using model::RecordPtr;

// From the bottom up.
absl::StatusOr<std::vector<RecordPtr>> ChooseLayers(const DataBlock& animation,
                                                    const v1::MergeLayers& edit) {
  std::vector<RecordPtr> named;
  for (const std::string& name : edit.layers()) {
    ASSIGN_OR_RETURN(const RecordPtr layer, FindLayer(animation, name));
    const std::string described = Describe(animation, layer->key);
    if (!layer->Holder().empty())
      return model::InvalidValue(described,
                                 " lies in another; merge that one, or move it to the top level");
    if (layer->layer().mute())
      return model::InvalidValue(described, " is muted; unmute it or leave it out");
    named.push_back(layer);
  }
  std::vector<RecordPtr> chosen;
  RecordPtr between;
  for (const RecordPtr& layer : animation.ChildrenOf({})) {
    if (layer->layer().mute()) continue;
    if (!named.empty() && std::ranges::count(named, layer) == 0) {
      if (!chosen.empty()) between = layer;
      continue;
    }
    if (between)
      return model::InvalidValue(Describe(animation, between->key),
                                 " lies between the layers to merge; take it in, or move it");
    RETURN_IF_ERROR(model::CheckUnprotected(animation, layer->layer().id()));
    chosen.push_back(layer);
  }
  if (chosen.empty()) return model::InvalidValue(Describe(animation), " has no layers to merge");
  return chosen;
}

// Whether anything in the layer does not play, and so is lost.
bool HoldsSilentParts(const DataBlock& animation, const RecordPtr& top) {
  std::vector<RecordPtr> layers = animation.Layers(top->layer().id());
  layers.push_back(top);
  return std::ranges::any_of(layers, [&](const RecordPtr& layer) {
    return layer->layer().mute() || layer->layer().child_mode() == v1::CHILD_MODE_CHOICE ||
           std::ranges::any_of(animation.StripsOf(layer->layer().id()),
                               [](const RecordPtr& s) { return s->strip().mute(); });
  });
}

// The events that the layers' strips play become the Animation's own.
absl::Status KeepEvents(const model::Snapshot& snapshot, const v1::MergeLayers& edit,
                        const std::vector<RecordPtr>& layers, Flattening& job) {
  const DataBlock& animation = *job.animation;
  ASSIGN_OR_RETURN(const v1::FrameRange range, RangeOf(snapshot, animation, edit.sampling()));
  ASSIGN_OR_RETURN(std::vector<Occurrence> events,
                   FindEventsWithin({snapshot, job.animation}, range));
  std::erase_if(events, [&](const Occurrence& each) {
    RecordPtr top = each.strip;
    while (top && !top->Holder().empty()) top = animation.LayerOrStrip(top->Holder());
    return std::ranges::count(layers, top) == 0;
  });
  for (const Occurrence& each : events) *job.preparation.Add() = each.CreateIn(animation.id());
  return absl::OkStatus();
}

absl::StatusOr<Plan> Merge(const model::Snapshot& snapshot, const v1::MergeLayers& edit) {
  Flattening job{.everywhere = !edit.sampling().has_range()};
  ASSIGN_OR_RETURN(job.animation, FindAnimation(snapshot, edit.animation()));
  const DataBlock& animation = *job.animation;
  ASSIGN_OR_RETURN(const std::vector<RecordPtr> layers, ChooseLayers(animation, edit));
  job.destination = animation.id();
  RETURN_IF_ERROR(KeepEvents(snapshot, edit, layers, job));
  for (const RecordPtr& layer : layers) {
    job.channels_of.add_solo_layers(layer->layer().id());
    v1::DeleteLayer& deletion = *job.preparation.Add()->mutable_delete_layer();
    deletion.set_animation(animation.id());
    deletion.set_layer(layer->layer().id());
  }
  const std::vector<RecordPtr> all = animation.ChildrenOf({});
  v1::CreateLayer& create = *job.preparation.Add()->mutable_create_layer();
  create.set_animation(animation.id());
  create.set_position(static_cast<int>(std::ranges::find(all, layers.front()) - all.begin()));
  create.mutable_layer()->set_name(edit.name().empty() ? layers.front()->layer().name()
                                                       : edit.name());
  if (const auto taken = FindLayer(animation, create.layer().name());
      taken.ok() && std::ranges::count(layers, *taken) == 0) {
    return model::Error(v1::ERROR_REASON_ALREADY_EXISTS, Describe(animation, (*taken)->key),
                        " already exists; choose another name");
  }

  absl::StatusOr<Plan> plan = Unsolvable("");
  if (std::ranges::all_of(layers, [](const RecordPtr& r) {
        return r->layer().mix_mode() == v1::MIX_MODE_COMBINE;
      })) {
    Flattening combined = job;
    combined.values_of = job.channels_of;
    combined.from_identity = true;
    combined.preparation.rbegin()->mutable_create_layer()->mutable_layer()->set_mix_mode(
        v1::MIX_MODE_COMBINE);
    plan = Flatten(snapshot, combined, edit.sampling());
  }
  if (model::ReasonOf(plan.status()) == v1::ERROR_REASON_UNSOLVABLE) {
    for (auto above = std::ranges::find(all, layers.back()) + 1; above != all.end(); ++above) {
      job.values_of.add_muted_layers((*above)->layer().id());
    }
    job.from_identity = animation.settings().animation().additive();
    plan = Flatten(snapshot, job, edit.sampling());
  }
  for (const RecordPtr& layer : layers) {
    if (!plan.ok() || !HoldsSilentParts(animation, layer)) continue;
    plan->warnings.push_back(model::Text("what was muted or not chosen in ",
                                         Describe(animation, layer->key), " is gone with it"));
  }
  return plan;
}

}  // namespace

edit::Result Apply(edit::Transaction& transaction, const v1::MergeLayers& edit) {
  ASSIGN_OR_RETURN(const model::BlockPtr animation,
                   FindAnimation(transaction.snapshot(), edit.animation()));
  RETURN_IF_ERROR(CheckComplete(transaction.snapshot(), animation));
  RETURN_IF_ERROR(WarnOfOtherPlayers(transaction, *animation));
  return CarryOut(transaction, edit, {animation},
                  [&](const model::Snapshot& snapshot) { return Merge(snapshot, edit); });
}

}  // namespace pegbar::tools
