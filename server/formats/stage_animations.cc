#include "server/formats/stage_animations.h"

#include <set>

#include "server/model/address.h"
#include "server/model/lookup.h"
#include "server/model/references.h"

namespace pegbar::formats {
namespace {

using model::BlockPtr;
using model::Id;
using model::RecordPtr;
using Part = PlannedStage::Part;
using Place = StageGroup::Place;

constexpr const char* kSamplesLayer = "Samples";

// The slots of one Animation, by label.
class SlotTable {
 public:
  explicit SlotTable(const model::DataBlock& animation) : animation_(animation.id()) {
    for (const RecordPtr& slot : animation.Slots()) slots_[slot->slot().label()] = slot->slot();
  }

  // Empty if there is none.
  Id Find(const std::string& label) const {
    const auto found = slots_.find(label);
    return found == slots_.end() ? Id() : found->second.id();
  }

  // Takes a slot that has been renamed for the one with this label.
  void Alias(const std::string& label, const v1::Slot& slot) { slots_[label] = slot; }

  // Makes the part's slot, or changes what differs.
  absl::StatusOr<Id> Write(edit::Transaction& transaction, const Part& part, const Id& skeleton) {
    v1::Slot wanted;
    wanted.set_label(part.label);
    wanted.set_type(part.is_camera ? v1::DATA_BLOCK_TYPE_CAMERA : v1::DATA_BLOCK_TYPE_OBJECT);
    wanted.set_parent(Find(part.parent));
    if (!skeleton.empty()) wanted.mutable_skeleton()->set_data_block(skeleton);
    const auto [at, is_new] = slots_.try_emplace(part.label, wanted);
    v1::Slot& slot = at->second;
    if (is_new) {
      slot.set_id(model::NewId());
      v1::CreateSlot create;
      create.set_animation(animation_);
      *create.mutable_slot() = slot;
      RETURN_IF_ERROR(edit::Apply(transaction, create).status());
    } else if (slot.parent() != wanted.parent() || slot.skeleton().data_block() != skeleton) {
      v1::UpdateSlot update;
      update.set_animation(animation_);
      update.set_slot(slot.id());
      *update.mutable_values() = wanted;
      for (const char* field : {"parent", "skeleton"})
        update.mutable_update_mask()->add_paths(field);
      RETURN_IF_ERROR(edit::Apply(transaction, update).status());
    }
    return slot.id();
  }

 private:
  Id animation_;
  std::map<std::string, v1::Slot> slots_;
};

absl::Status CreateCacheStrip(StageJob& job, v1::AnimationStrip instance) {
  v1::Layer layer;
  layer.set_id(model::NewId());
  layer.set_name("Cache");
  ASSIGN_OR_RETURN(const Id empty, CreateBottomLayer(job.transaction, job.group.shot, layer));
  v1::CreateStrip create;
  create.set_animation(job.group.shot);
  create.mutable_strip()->set_layer(layer.id());
  instance.mutable_source()->set_data_block(job.group.cache);
  *create.mutable_strip()->mutable_animation() = std::move(instance);
  RETURN_IF_ERROR(job.Apply(create));
  v1::DeleteStrip remove;
  remove.set_animation(job.group.shot);
  remove.set_strip(empty);
  return job.Apply(remove);
}

// In the strips that follow the cache's head, adds the pairs and drops those of what has
// vanished.
absl::Status PairSlots(StageJob& job, const model::DataBlock& shot,
                       const v1::AnimationStrip& added) {
  std::set<Id> dropped;
  for (const auto& [label, place] : job.Vanished()) dropped.insert(place.cache_slot);
  for (const v1::SlotMapping& pair : added.slots()) dropped.insert(pair.slot());
  for (const RecordPtr& strip : job.group.CacheStrips(shot)) {
    if (!model::FollowsHead(strip->strip().animation().source())) continue;
    v1::UpdateStrip update;
    update.set_animation(job.group.shot);
    update.set_strip(strip->strip().id());
    update.mutable_update_mask()->add_paths("animation.slots");
    v1::AnimationStrip& instance = *update.mutable_values()->mutable_animation() = added;
    for (const v1::SlotMapping& pair : strip->strip().animation().slots()) {
      if (!dropped.contains(pair.source_slot()) && !dropped.contains(pair.slot()))
        *instance.add_slots() = pair;
    }
    if (added.slots().empty() && instance.slots_size() == strip->strip().animation().slots_size())
      continue;
    RETURN_IF_ERROR(job.Apply(update));
  }
  return absl::OkStatus();
}

}  // namespace

// The samples are protected, so they go with their layer and come in a new one.
absl::Status WriteCache(StageJob& job) {
  const bool is_new = job.group.cache.empty();
  v1::DataBlock block;
  block.set_id(model::NewId());
  block.mutable_info()->set_kind(v1::MOTION_KIND_CACHE);
  *block.mutable_animation()->mutable_rate() = job.stage.rate;
  RETURN_IF_ERROR(job.WriteHeader(job.group.cache, block, job.plan.file_name));
  v1::UpdateDataBlock set_rate;
  set_rate.set_data_block(job.group.cache);
  *set_rate.mutable_values() = block;
  set_rate.mutable_update_mask()->add_paths("animation.rate");
  RETURN_IF_ERROR(job.Apply(set_rate));
  ASSIGN_OR_RETURN(const BlockPtr cache, job.snapshot().Block(job.group.cache));
  if (model::FindLayer(*cache, kSamplesLayer).ok()) {
    v1::UpdateLayer unprotect;
    unprotect.set_animation(job.group.cache);
    unprotect.set_layer(kSamplesLayer);
    unprotect.mutable_update_mask()->add_paths("protect");
    RETURN_IF_ERROR(job.Apply(unprotect));
    v1::DeleteLayer remove;
    remove.set_animation(job.group.cache);
    remove.set_layer(kSamplesLayer);
    RETURN_IF_ERROR(job.Apply(remove));
  }
  v1::Layer layer;
  layer.set_name(kSamplesLayer);
  layer.set_protect(true);
  ASSIGN_OR_RETURN(const Id strip, CreateBottomLayer(job.transaction, job.group.cache, layer));
  SlotTable slots(*cache);
  for (const Part& part : job.stage.parts) {
    Place& place = job.group.places[part.label];
    ASSIGN_OR_RETURN(place.cache_slot, slots.Write(job.transaction, part, place.skeleton));
    RETURN_IF_ERROR(
        PutChannels(job.transaction, job.group.cache, strip, place.cache_slot, part.channels));
  }
  // The footprint of a new data-block covers its channels.
  if (is_new) return absl::OkStatus();
  ASSIGN_OR_RETURN(const BlockPtr written, job.snapshot().Block(job.group.cache));
  for (const RecordPtr& channel : written->Scan(model::ChannelPrefix(strip)))
    job.transaction.footprint().AddWhole(job.group.cache, channel->key);
  return absl::OkStatus();
}

absl::Status WriteShot(StageJob& job) {
  const bool is_new = job.group.shot.empty();
  v1::DataBlock block;
  block.mutable_info()->set_kind(job.info.kind());
  *block.mutable_animation()->mutable_rate() = job.stage.rate;
  RETURN_IF_ERROR(job.WriteHeader(job.group.shot, block, job.plan.name));
  ASSIGN_OR_RETURN(const BlockPtr shot, job.snapshot().Block(job.group.shot));
  SlotTable slots(*shot);
  v1::AnimationStrip added;
  for (const Part& part : job.stage.parts) {
    Place& place = job.group.places[part.label];
    if (const RecordPtr slot = shot->Find(model::SlotKey(place.shot_slot)))
      slots.Alias(part.label, slot->slot());
    ASSIGN_OR_RETURN(place.shot_slot, slots.Write(job.transaction, part, place.skeleton));
    if (place.paired) continue;
    v1::SlotMapping& pair = *added.add_slots();
    pair.set_slot(place.shot_slot);
    pair.set_source_slot(place.cache_slot);
  }
  return is_new ? CreateCacheStrip(job, std::move(added)) : PairSlots(job, *shot, added);
}

}  // namespace pegbar::formats
