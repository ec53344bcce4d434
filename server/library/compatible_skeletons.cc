#include "server/library/compatible_skeletons.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/model/address.h"
#include "server/model/error.h"
#include "server/model/follow.h"
#include "server/model/index.h"
#include "server/model/skeleton.h"
#include "server/model/text.h"

namespace pegbar::library {
namespace {

using model::Snapshot;
using Names = absl::flat_hash_set<std::string>;

std::string BareNameOf(const v1::Joint& joint) {
  return std::string(model::BareName(joint.name()));
}

// Those of each of its skeletons.
absl::StatusOr<std::vector<Names>> JointNamesOf(const Snapshot& snapshot,
                                                std::string_view address) {
  ASSIGN_OR_RETURN(const model::BlockPtr found,
                   model::FindPreferring(snapshot, address,
                                         {v1::DATA_BLOCK_TYPE_SKELETON, v1::DATA_BLOCK_TYPE_OBJECT,
                                          v1::DATA_BLOCK_TYPE_ANIMATION}));
  if (found->is_placeholder()) {
    return model::Error(v1::ERROR_REASON_LIBRARY_ABSENT, model::DescribeAbsence(*found));
  }
  ASSIGN_OR_RETURN(const model::Referent played, model::ResolveOverride({snapshot, found}));
  std::vector<v1::Reference> skeletons = {played.block->settings().object().skeleton()};
  if (found->settings().has_skeleton()) skeletons[0].set_data_block(found->id());
  for (const model::RecordPtr& slot : found->Scan(model::kSlotPrefix)) {
    skeletons.push_back(slot->slot().skeleton());
  }
  std::vector<Names> names;
  for (const v1::Reference& skeleton : skeletons) {
    ASSIGN_OR_RETURN(const auto joints, model::LoadJoints(played.snapshot, skeleton));
    if (!joints) continue;
    names.emplace_back();
    for (const v1::Joint& joint : joints->list) names.back().insert(BareNameOf(joint));
  }
  if (!names.empty()) return names;
  return model::InvalidValue(model::Describe(*found), " has no skeleton to be compatible with");
}

bool Covers(const Names& names, const model::Joints& joints, double share) {
  const auto had = std::ranges::count_if(
      joints.list, [&](const v1::Joint& joint) { return names.contains(BareNameOf(joint)); });
  return had > 0 && static_cast<double>(had) / joints.list.size() >= share;
}

}  // namespace

absl::StatusOr<std::vector<model::Id>> CompatibleSkeletons(const Snapshot& snapshot,
                                                           std::string_view address, double share) {
  ASSIGN_OR_RETURN(const std::vector<Names> wanted, JointNamesOf(snapshot, address));
  std::vector<model::Id> compatible;
  for (std::string after;;) {
    ASSIGN_OR_RETURN(const auto next, snapshot.ScanIndex(model::JointNamesPrefix(""), after, 1));
    if (next.empty()) return compatible;
    const std::string same_names = next[0].substr(0, next[0].size() - model::kIdSize);
    after = same_names + '\xff';
    v1::Reference example;
    example.set_data_block(model::BlockOfIndexEntry(next[0]));
    ASSIGN_OR_RETURN(const auto joints, model::LoadJoints(snapshot, example));
    const auto covers = [&](const Names& names) { return Covers(names, *joints, share); };
    if (!joints || std::ranges::none_of(wanted, covers)) continue;
    ASSIGN_OR_RETURN(const auto entries, snapshot.ScanIndex(same_names, "", model::kAllEntries));
    for (const std::string& entry : entries) compatible.push_back(model::BlockOfIndexEntry(entry));
  }
}

}  // namespace pegbar::library
