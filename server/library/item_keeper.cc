#include "server/library/item_keeper.h"

#include <set>

#include "server/library/search_items.h"
#include "server/model/error.h"
#include "server/model/usage.h"

namespace pegbar::library {
namespace {

using model::Id;
using model::Snapshot;
using MaybeItem = std::optional<storage::Item>;

// The data-blocks of a change, by what it did to them.
struct Effects {
  std::set<Id> beyond_keys;  // More than a change to keys between a channel's first and last.
  std::set<Id> to_versions;
};

absl::StatusOr<Effects> EffectsOf(const Snapshot& before, const edit::Change& change) {
  Effects effects;
  for (const auto& [id, key, record] : change.records) {
    if (key.starts_with(model::kVersionPrefix)) effects.to_versions.insert(id);
    if (effects.beyond_keys.contains(id)) continue;
    ASSIGN_OR_RETURN(const model::BlockPtr block, before.Block(id));
    const model::RecordPtr old = block ? block->Find(key) : nullptr;
    const bool same_span = old && record && record->value.has_channel() &&
                           old->keys().first_frame() == record->keys().first_frame() &&
                           old->keys().last_frame() == record->keys().last_frame();
    if (!same_span) effects.beyond_keys.insert(id);
  }
  return effects;
}

// The part of an item on which those of its strips' owners and of its overrides depend.
absl::StatusOr<std::string> PassedOn(const MaybeItem& item) {
  if (!item) return "none";
  ASSIGN_OR_RETURN(const v1::SearchResult all, ResultOf(item->summary, item->numbers));
  v1::SearchResult part;
  *part.mutable_rate() = all.rate();
  if (all.has_range()) *part.mutable_range() = all.range();
  if (all.data_block().type() == v1::DATA_BLOCK_TYPE_OBJECT) {
    *part.mutable_skeletons() = all.skeletons();
  }
  return model::Serialize(part);
}

// Those that play it in a strip, or override it.
absl::StatusOr<std::vector<Id>> DependentsOf(const Snapshot& snapshot, const Id& id) {
  std::vector<Id> dependents;
  ASSIGN_OR_RETURN(const model::BlockPtr block, snapshot.Block(id));
  if (block && (block->is_entry() || block->settings().has_skeleton())) return dependents;
  ASSIGN_OR_RETURN(const std::vector<model::Use> uses, model::UsesOf(snapshot, id));
  for (const model::Use& use : uses) {
    bool depends = use.record.starts_with(model::kStripPrefix);
    if (use.record == model::kHeaderKey && !(block && block->settings().has_animation())) {
      ASSIGN_OR_RETURN(const model::BlockPtr user, snapshot.Block(use.user));
      depends = user && user->settings().has_overrides();
    }
    if (depends) dependents.push_back(use.user);
  }
  return dependents;
}

}  // namespace

absl::StatusOr<MaybeItem> ItemKeeper::Current(const Id& id) const {
  if (const auto found = pending_.find(id); found != pending_.end()) return found->second;
  absl::StatusOr<MaybeItem> stored = store_.ReadItem(id);
  // A damaged item is made anew, and does not stand in the way of an edit.
  if (absl::IsDataLoss(stored.status())) return std::nullopt;
  return stored;
}

absl::StatusOr<std::vector<storage::ItemWrite>> ItemKeeper::Add(const Snapshot& before,
                                                                const edit::Change& change,
                                                                int64_t unix_micros) {
  const Snapshot after = before.With(change.overlay);
  ASSIGN_OR_RETURN(const Effects effects, EffectsOf(before, change));
  std::set<Id> seen;
  for (const auto& [id, block] : change.overlay->blocks) seen.insert(id);
  std::vector<Id> due(seen.begin(), seen.end());
  std::set<Id> depending;
  std::map<Id, MaybeItem> items;
  while (!due.empty()) {
    const Id id = std::move(due.back());
    due.pop_back();
    ASSIGN_OR_RETURN(const MaybeItem old, Current(id));
    const double time = old && !change.overlay->blocks.contains(id)
                            ? old->numbers[kUpdateTimeNumber]
                            : static_cast<double>(unix_micros);
    if (old && !effects.beyond_keys.contains(id) && !depending.contains(id)) {
      storage::Item touched = *old;
      touched.numbers[kUpdateTimeNumber] = time;
      items[id] = std::move(touched);
      seen.erase(id);
      continue;
    }
    ASSIGN_OR_RETURN(const model::BlockPtr block, after.Block(id));
    ASSIGN_OR_RETURN(const MaybeItem item, ItemOf(after, block, time));
    if (item != old) items[id] = item;
    ASSIGN_OR_RETURN(const std::string passed_before, PassedOn(old));
    ASSIGN_OR_RETURN(const std::string passed_now, PassedOn(item));
    if (passed_before == passed_now && !effects.to_versions.contains(id)) continue;
    ASSIGN_OR_RETURN(const std::vector<Id> dependents, DependentsOf(after, id));
    for (const Id& dependent : dependents) {
      depending.insert(dependent);
      if (seen.insert(dependent).second) due.push_back(dependent);
    }
  }
  std::vector<storage::ItemWrite> writes;
  for (auto& [id, item] : items) {
    writes.push_back({id, item});
    pending_[id] = std::move(item);
  }
  return writes;
}

}  // namespace pegbar::library
