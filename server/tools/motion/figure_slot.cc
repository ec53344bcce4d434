#include "server/tools/motion/figure_slot.h"

#include <algorithm>

#include "server/model/address.h"
#include "server/model/error.h"
#include "server/model/lookup.h"

namespace pegbar::tools {

absl::StatusOr<MotionSource> OpenFigure(const model::Snapshot& snapshot, v1::ToolScope scope,
                                        SourceOptions options) {
  ASSIGN_OR_RETURN(const model::BlockPtr animation,
                   FindAnimation(snapshot, scope.channels().animation()));
  std::vector<model::RecordPtr> figures = animation->Slots();
  std::erase_if(figures, [](const model::RecordPtr& slot) { return !slot->slot().has_skeleton(); });
  if (scope.channels().slot().empty() && figures.size() == 1)
    scope.mutable_channels()->set_slot(figures[0]->slot().id());
  options.one_slot = true;
  return MotionSource::Open(snapshot, scope, options);
}

absl::Status PlaceInStage(const MotionSource& source, Motion& motion) {
  ASSIGN_OR_RETURN(model::RecordPtr slot, FindSlot(*source.animation(), motion.slot));
  while (!slot->slot().parent().empty()) {
    ASSIGN_OR_RETURN(slot, FindSlot(*source.animation(), slot->slot().parent()));
    ASSIGN_OR_RETURN(const Motion above, source.Read(*slot, motion.frames));
    for (int i = 0; i < motion.size(); ++i) {
      solve::Transform& own = motion.poses[i][0];
      const Eigen::Affine3d placed = above.poses[i][0].Matrix() * own.Matrix();
      const Eigen::Quaterniond rotation = solve::RotationOf(placed);
      own = {placed.translation(), rotation, (rotation.conjugate() * placed.linear()).diagonal()};
    }
  }
  return absl::OkStatus();
}

}  // namespace pegbar::tools
