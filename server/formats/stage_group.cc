#include "server/formats/stage_group.h"

#include <algorithm>
#include <utility>

#include "server/edit/fields.h"
#include "server/formats/import_blocks.h"
#include "server/model/address.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/lookup.h"

namespace pegbar::formats {
namespace {

using model::BlockPtr;
using model::Id;
using model::RecordPtr;
using Place = StageGroup::Place;

absl::StatusOr<BlockPtr> NamedCache(const model::Snapshot& snapshot, const std::string& address) {
  ASSIGN_OR_RETURN(const BlockPtr named, edit::FindSubject(snapshot, address));
  const Id& id = named->settings().info().origin().cache();
  if (id.empty()) {
    return model::InvalidValue(Describe(*named),
                               " did not come from a stage, so it has no cache to refresh");
  }
  ASSIGN_OR_RETURN(BlockPtr cache, snapshot.Block(id));
  if (cache && !cache->is_placeholder() && cache->settings().has_animation()) return cache;
  return model::NotFound("the cache that ", Describe(*named), " came with is gone");
}

// The Animations and Collections that may have come with a cache, the likeliest last. A revert or a
// move parts them from it, and then only their references lead to them.
absl::StatusOr<std::vector<BlockPtr>> CompanionsOf(const model::Snapshot& snapshot,
                                                   const model::DataBlock& cache) {
  ASSIGN_OR_RETURN(std::vector<BlockPtr> found,
                   model::UsersOf(snapshot, cache.id(), model::kAllEntries));
  std::ranges::stable_partition(found, [&](const BlockPtr& block) {
    return block->settings().library() != snapshot.library();
  });
  ASSIGN_OR_RETURN(
      const auto alike,
      ImportedFrom(snapshot, cache.settings().info().origin().digest(), model::kAllEntries));
  found.insert(found.end(), alike.begin(), alike.end());
  return found;
}

// Slots and Objects may have been renamed, but the strips say which is which.
void FindShotSlots(const model::DataBlock& cache, const model::DataBlock& shot, StageGroup& group) {
  for (const RecordPtr& strip : group.CacheStrips(shot)) {
    for (const v1::SlotMapping& pair : strip->strip().animation().slots()) {
      const RecordPtr slot = cache.Find(model::SlotKey(pair.source_slot()));
      if (!slot) continue;
      Place& place = group.places[slot->slot().label()];
      if (!std::exchange(place.paired, true)) place.shot_slot = pair.slot();
    }
  }
  for (const RecordPtr& slot : shot.Slots()) {
    const auto place = group.places.find(slot->slot().label());
    if (place != group.places.end() && place->second.shot_slot.empty())
      place->second.shot_slot = slot->slot().id();
  }
}

absl::Status FindCollection(const model::Snapshot& snapshot, const Id& object, StageGroup& group) {
  ASSIGN_OR_RETURN(const auto users, model::UsersOf(snapshot, object, model::kAllEntries));
  for (const BlockPtr& user : users) {
    if (group.Has(user) && user->settings().library() == snapshot.library() &&
        user->settings().has_collection())
      group.collection = user->id();
  }
  return absl::OkStatus();
}

absl::Status FindPlayers(const model::Snapshot& snapshot, StageGroup& group) {
  std::map<Id, Place*> by_shot_slot;
  for (auto& [label, place] : group.places) by_shot_slot[place.shot_slot] = &place;
  ASSIGN_OR_RETURN(const auto players, model::PlayersOf(snapshot, group.shot));
  for (const BlockPtr& player : players) {
    const auto place = by_shot_slot.find(player->settings().assignment().slot());
    if (!group.Has(player) || place == by_shot_slot.end()) continue;
    place->second->block = player->id();
    if (group.collection.empty()) RETURN_IF_ERROR(FindCollection(snapshot, player->id(), group));
  }
  return absl::OkStatus();
}

}  // namespace

bool StageGroup::Has(const BlockPtr& block) const {
  return block && block->id() != cache && block->settings().info().origin().cache() == cache;
}

std::vector<RecordPtr> StageGroup::CacheStrips(const model::DataBlock& animation) const {
  std::vector<RecordPtr> strips;
  for (const RecordPtr& strip : animation.Scan(model::kStripPrefix)) {
    if (strip->strip().animation().source().data_block() == cache) strips.push_back(strip);
  }
  return strips;
}

absl::StatusOr<BlockPtr> EarlierCache(const model::Snapshot& snapshot, const ImportPlan& plan) {
  if (!plan.refresh.empty()) return NamedCache(snapshot, plan.refresh);
  ASSIGN_OR_RETURN(
      const std::vector<std::string> entries,
      snapshot.ScanIndex(model::CachePathPrefix(snapshot.library(), plan.origin.path()), "", 1));
  return entries.empty() ? BlockPtr() : snapshot.Block(model::BlockOfIndexEntry(entries.front()));
}

absl::StatusOr<StageGroup> FindGroup(const model::Snapshot& snapshot,
                                     const model::DataBlock& cache) {
  StageGroup group{.cache = cache.id()};
  ASSIGN_OR_RETURN(const auto companions, CompanionsOf(snapshot, cache));
  BlockPtr shot;
  for (const BlockPtr& block : companions) {
    if (group.Has(block) && block->settings().has_animation()) shot = block;
    if (group.Has(block) && block->settings().has_collection()) group.collection = block->id();
  }
  for (const RecordPtr& slot : cache.Slots())
    group.places[slot->slot().label()] = {.cache_slot = slot->slot().id()};
  if (!shot) return group;
  group.shot = shot->id();
  FindShotSlots(cache, *shot, group);
  RETURN_IF_ERROR(FindPlayers(snapshot, group));
  return group;
}

}  // namespace pegbar::formats
