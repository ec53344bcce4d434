#ifndef PEGBAR_SERVER_TOOLS_PLANNERS_H_
#define PEGBAR_SERVER_TOOLS_PLANNERS_H_

#include "server/tools/plan.h"

// The tools that are nothing but a function from a snapshot to a plan. Each is in the file of its
// name, and reads only the data-blocks that its request names.

namespace pegbar::tools {

using Planned = absl::StatusOr<Plan>;

// clean/
Planned MakePlan(const model::Snapshot& snapshot, const v1::FilterRotations& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::SmoothMotion& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::RemoveSpikes& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::ReduceKeys& tool);

// time/
Planned MakePlan(const model::Snapshot& snapshot, const v1::EditProportionally& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::Retime& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::Resample& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::SplitBands& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::Breakdown& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::EaseMotion& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::Overlap& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::SquashAndStretch& tool);

// clips/
Planned MakePlan(const model::Snapshot& snapshot, const v1::MakeAdditive& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::MakeLoop& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::ExtractRootMotion& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::RestoreRootMotion& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::MatchStrip& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::Mirror& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::DetectContacts& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::Retarget& tool);

// ik/
Planned MakePlan(const model::Snapshot& snapshot, const v1::Reach& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::PinFeet& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::DragTrail& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::GenerateSkeleton& tool);

// rig/
Planned MakePlan(const model::Snapshot& snapshot, const v1::BakeRig& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::MatchRig& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::SwitchRig& tool);

// physics/
Planned MakePlan(const model::Snapshot& snapshot, const v1::Simulate& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::BallisticArc& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::FollowThrough& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::SolveTrajectory& tool);
Planned MakePlan(const model::Snapshot& snapshot, const v1::AdaptMotion& tool);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PLANNERS_H_
