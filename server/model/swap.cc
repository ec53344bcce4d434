#include "server/model/swap.h"

#include <algorithm>

#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/follow.h"
#include "server/model/references.h"

namespace pegbar::model {
namespace {

using References = absl::flat_hash_map<Id, v1::Reference>;

// Those of an Animation's slots, and their rigs, as `outer` must refer to them.
absl::StatusOr<References> SkeletonsOf(const Snapshot& outer, const Referent& animation) {
  References skeletons;
  for (const RecordPtr& record : animation.block->Scan(kSlotPrefix)) {
    for (const HeldReference& held : ReferencesOf(record->value)) {
      const v1::Reference& used = *held.reference;
      ASSIGN_OR_RETURN(skeletons[used.data_block()], Rebase(outer, animation.snapshot, used));
    }
  }
  return skeletons;
}

// Changes the references to the data-blocks of `targets`, and returns what they were.
absl::StatusOr<std::vector<v1::Reference>> Rewrite(DataBlock& user, std::string_view prefix,
                                                   const References& targets, SwapScope scope) {
  const auto changes = [&](const HeldReference& held) {
    const auto target = targets.find(held.reference->data_block());
    return target != targets.end() && held.is_played() &&
           (scope == SwapScope::kAll || !FollowsHead(*held.reference));
  };
  std::vector<RecordPtr> holders;
  std::ranges::copy_if(user.Scan(prefix), std::back_inserter(holders), [&](const RecordPtr& r) {
    return std::ranges::any_of(ReferencesOf(r->value), changes);
  });
  std::vector<v1::Reference> replaced;
  for (const RecordPtr& holder : holders) {
    records::Record value = holder->value;
    for (const MutableReference& each : MutableReferencesOf(value)) {
      if (!changes(each.held)) continue;
      replaced.push_back(*each.reference);
      *each.reference = targets.at(replaced.back().data_block());
    }
    ASSIGN_OR_RETURN(RecordPtr record, MakeRecord(std::move(value)));
    user.Put(std::move(record));
  }
  return replaced;
}

}  // namespace

absl::StatusOr<Swapped> SwapIn(const Snapshot& snapshot, std::span<const Id> users,
                               const v1::Reference& to, SwapScope scope) {
  ASSIGN_OR_RETURN(const Referent target, FollowToStored(snapshot, to));
  ASSIGN_OR_RETURN(const References skeletons, SkeletonsOf(snapshot, target));
  const auto overlay = std::make_shared<Overlay>(Overlay{.beneath = snapshot.overlay()});
  Swapped swapped{snapshot.With(overlay)};
  for (const Id& id : users) {
    RETURN_IF_ERROR(CheckCancelled());
    ASSIGN_OR_RETURN(const BlockPtr stored, snapshot.Block(id));
    if (!stored || id == to.data_block()) continue;
    auto user = std::make_shared<DataBlock>(*stored);
    ASSIGN_OR_RETURN(auto replaced, Rewrite(*user, "", {{to.data_block(), to}}, scope));
    if (replaced.empty()) continue;
    RETURN_IF_ERROR(Rewrite(*user, kSlotPrefix, skeletons, SwapScope::kNotFollowingHead).status());
    swapped.replaced[id] = std::move(replaced);
    overlay->blocks[id] = std::move(user);
  }
  return swapped;
}

}  // namespace pegbar::model
