#ifndef PEGBAR_SERVER_TOOLS_MOTION_FIGURE_SLOT_H_
#define PEGBAR_SERVER_TOOLS_MOTION_FIGURE_SLOT_H_

#include "server/tools/motion/source.h"

// For Animations in which a figure is one slot among others, as in a stage from USD.

namespace pegbar::tools {

// Of one slot. If the scope names none, that is the only one with a skeleton.
absl::StatusOr<MotionSource> OpenFigure(const model::Snapshot& snapshot, v1::ToolScope scope,
                                        SourceOptions options);

// Takes the transforms of the slots from which the motion's slot hangs into its own.
absl::Status PlaceInStage(const MotionSource& source, Motion& motion);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_FIGURE_SLOT_H_
