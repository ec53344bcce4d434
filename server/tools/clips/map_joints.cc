#include "server/edit/fields.h"
#include "server/model/address.h"
#include "server/model/error.h"
#include "server/model/follow.h"
#include "server/tools/clips/joint_pairs.h"
#include "server/tools/reports.h"

namespace pegbar::tools {
namespace {

absl::StatusOr<Body> BodyOf(const model::Snapshot& snapshot, v1::Reference reference) {
  if (!reference.has_state()) {
    ASSIGN_OR_RETURN(
        const model::BlockPtr block,
        model::FindPreferring(snapshot, reference.data_block(),
                              {v1::DATA_BLOCK_TYPE_SKELETON, v1::DATA_BLOCK_TYPE_OBJECT,
                               v1::DATA_BLOCK_TYPE_ANIMATION}));
    reference.set_data_block(block->id());
  }
  RETURN_IF_ERROR(edit::ResolveSource(snapshot, reference).status());
  ASSIGN_OR_RETURN(const model::Referent found, model::Follow(snapshot, reference));
  v1::Reference own = found.block->settings().object().skeleton();
  if (found.block->settings().has_skeleton()) own.set_data_block(found.block->id());
  for (const model::RecordPtr& slot : found.block->Scan(model::kSlotPrefix)) {
    const v1::Reference& of_slot = slot->slot().skeleton();
    if (of_slot.data_block().empty()) continue;
    if (!own.data_block().empty() && own.data_block() != of_slot.data_block())
      return model::InvalidValue(Describe(*found.block), " has several skeletons; name one");
    own = of_slot;
  }
  ASSIGN_OR_RETURN(const eval::Skeleton skeleton, eval::Skeleton::Load(found.snapshot, own));
  if (!skeleton) return model::InvalidValue(Describe(*found.block), " has no skeleton");
  return Body::Of(skeleton);
}

}  // namespace

absl::StatusOr<v1::MapJointsResponse> MapJoints(const model::Snapshot& snapshot,
                                                const v1::MapJointsRequest& request) {
  ASSIGN_OR_RETURN(const Body source, BodyOf(snapshot, request.source()));
  ASSIGN_OR_RETURN(const Body target,
                   BodyOf(snapshot, request.has_target() ? request.target() : request.source()));
  ASSIGN_OR_RETURN(const JointPairs pairs,
                   JointPairs::Of(source, target, request.pairs(), request.only_pairs()));
  v1::MapJointsResponse response;
  *response.mutable_joint_map() = pairs.ToMessage(source, target);
  return response;
}

}  // namespace pegbar::tools
