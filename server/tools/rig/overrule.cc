#include "server/tools/rig/overrule.h"

#include <algorithm>
#include <numbers>

#include "server/model/address.h"
#include "server/model/cancellation.h"
#include "server/model/rig.h"
#include "server/solve/rotation.h"
#include "server/tools/rig/stage.h"
#include "server/tools/rounded.h"

namespace pegbar::tools {
namespace {

// As a share of the body's span, and in radians.
constexpr double kUnmoved = 1e-5;

struct Largest {
  double size = 0;
  int joint = 0;
  double frame = 0;
};

struct Changes {
  Largest distance;
  Largest angle;
};

bool MayBeRigged(const model::DataBlock& animation, const Motion& motion) {
  const auto has_rig = [](const model::RecordPtr& record) { return record->slot().has_rig(); };
  return motion.Track(model::kRigPath) != nullptr ||
         std::ranges::any_of(animation.Scan(model::kSlotPrefix), has_rig);
}

absl::StatusOr<Changes> RunRigs(RigStage& stage, int performer, const Motion& result,
                                std::span<const Placed> placed, int first, int last) {
  Changes changes;
  for (int i = first; i <= last; ++i) {
    RETURN_IF_ERROR(model::CheckCancelled());
    const double frame = result.frames[i];
    RETURN_IF_ERROR(stage.Play(stage.performers()[performer].QueryFrame(frame), {&performer, 1}));
    stage.SetPose(performer, result.poses[i]);
    // Read back, so that both have the same rounding.
    const auto layered = result.hierarchy().World(stage.PoseOf(performer));
    stage.Pose();
    const auto shown = result.hierarchy().World(stage.PoseOf(performer));
    for (const auto& [joint, point, rotation] : placed) {
      const double distance = point ? (layered[joint] * *point - shown[joint] * *point).norm() : 0;
      if (distance > changes.distance.size) changes.distance = {distance, joint, frame};
      if (!rotation) continue;
      const double angle =
          solve::RotationOf(layered[joint]).angularDistance(solve::RotationOf(shown[joint]));
      if (angle > changes.angle.size) changes.angle = {angle, joint, frame};
    }
  }
  return changes;
}

// Null if they are within rounding.
const Largest* WorstOf(const Changes& changes, const Motion& result) {
  if (changes.distance.size > kUnmoved * result.body->Span(result.poses.front()))
    return &changes.distance;
  return changes.angle.size > kUnmoved ? &changes.angle : nullptr;
}

void Report(const Changes& changes, const Motion& result, Plan& plan) {
  const Largest* largest = WorstOf(changes, result);
  if (!largest) return;
  const Largest& worst = *largest;
  const bool moved = largest == &changes.distance;
  plan.warnings.push_back(model::Text(
      "the result does not show, as a rig then ", moved ? "moves " : "turns ",
      result.body->Describe(worst.joint),
      moved ? model::Text(" by ", Rounded(worst.size), " units")
            : model::Text(" by ", Rounded(worst.size * 180 / std::numbers::pi), " degrees"),
      " at frame ", worst.frame, "; key the rig's controls instead, or bake it first"));
  if (!plan.result.has_solver()) return;
  v1::SolverReport& report = *plan.result.mutable_solver();
  if (report.converged() || changes.distance.size > report.residual()) {
    report.set_residual(std::max(report.residual(), changes.distance.size));
    report.set_frame(worst.frame);
    report.set_constraint(result.body->names[worst.joint]);
  }
  report.set_converged(false);
}

absl::StatusOr<Changes> ChangesByRigs(const model::Snapshot& snapshot, const v1::ToolScope& scope,
                                      const Motion& result, std::span<const Placed> placed,
                                      int first, int last) {
  ASSIGN_OR_RETURN(const auto animation,
                   model::FindAnimation(snapshot, scope.channels().animation()));
  if (placed.empty() || animation->settings().animation().additive() ||
      !MayBeRigged(*animation, result)) {
    return Changes();
  }
  v1::PoseQuery query;
  query.set_subject(animation->id());
  query.set_format(v1::POSE_FORMAT_PROPERTY_VALUES);
  ASSIGN_OR_RETURN(const std::unique_ptr<RigStage> stage, RigStage::Open(snapshot, query));
  const auto own = std::ranges::find_if(stage->members(), [&](const eval::Member& member) {
    return member.spatial && member.casting && member.casting->slot == result.slot;
  });
  if (own == stage->members().end()) return Changes();
  const auto performer = static_cast<int>(own - stage->members().begin());
  return RunRigs(*stage, performer, result, placed, first, last);
}

}  // namespace

absl::Status NoteIfRigOverrules(const model::Snapshot& snapshot, const v1::ToolScope& scope,
                                const Motion& result, std::span<const Placed> placed, int first,
                                int last, Plan& plan) {
  ASSIGN_OR_RETURN(const Changes changes,
                   ChangesByRigs(snapshot, scope, result, placed, first, last));
  Report(changes, result, plan);
  return absl::OkStatus();
}

absl::Status WarnIfRigIsLeftBehind(const model::Snapshot& snapshot, const v1::ToolScope& scope,
                                   const Motion& result, Plan& plan) {
  std::vector<Placed> all(result.body->size());
  for (int joint = 0; joint < std::ssize(all); ++joint)
    all[joint] = {.joint = joint, .rotation = true};
  ASSIGN_OR_RETURN(const Changes changes,
                   ChangesByRigs(snapshot, scope, result, all, 0, result.size() - 1));
  if (const Largest* worst = WorstOf(changes, result)) {
    plan.warnings.push_back(model::Text("a rig poses ", result.body->Describe(worst->joint),
                                        ", and the places and turns among its controls were left "
                                        "as they were, so the result may be "
                                        "wrong; bake the rig first, and match it afterwards"));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::tools
