#include <algorithm>

#include "server/model/cancellation.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/local_change.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/physics/environment.h"
#include "server/tools/physics/masses.h"
#include "server/tools/planners.h"
#include "server/tools/rig/overrule.h"
#include "server/tools/rounded.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;

// What follows the arc, and the joint that is moved to that end.
struct Flier {
  const Motion& motion;
  int joint;
  std::optional<Masses> masses;

  Vector3d JointIn(const solve::Pose& pose) const {
    return motion.hierarchy().WorldOf(pose, joint).translation();
  }
  Vector3d In(const solve::Pose& pose) const {
    return masses ? masses->CenterOf(motion.hierarchy(), pose) : JointIn(pose);
  }

  // How much of the joint's move it makes, which is all if the joint carries the whole mass.
  double Share(solve::Pose pose) const {
    const Vector3d before = In(pose);
    motion.hierarchy().MoveTo(pose, joint, JointIn(pose) + motion.body->up);
    return (In(pose) - before).dot(motion.body->up);
  }
};

void MeasureArc(const Vector3d& start, const Vector3d& velocity, const Environment& environment,
                const Motion& motion, Plan& plan) {
  const double seconds = motion.SecondsAt(motion.size() - 1);
  const double gravity = environment.gravity.norm();
  const double rise = velocity.dot(environment.up);
  const double top = rise <= 0 ? 0 : rise >= gravity * seconds ? seconds : rise / gravity;
  Measure(plan, "apex", start.dot(environment.up) + top * (rise - gravity * top / 2), "units")
      .set_frame(motion.frames.front() + top * motion.frames_per_second);
  Measure(plan, "launch_speed", velocity.norm(), "units a second");
}

absl::Status Throw(const model::Snapshot& snapshot, const v1::BallisticArc& tool, Motion& motion,
                   Plan& plan) {
  const Body& body = *motion.body;
  ASSIGN_OR_RETURN(const Environment environment, ReadEnvironment(tool.environment(), body, plan));
  Flier flier{motion, CarrierOf(motion)};
  if (!tool.joint().empty()) {
    ASSIGN_OR_RETURN(flier.joint, body.Find(tool.joint()));
  }
  if (tool.center_of_mass()) flier.masses = Masses::Of(motion);

  const Vector3d start = flier.In(motion.poses.front());
  const Vector3d end = flier.In(motion.poses.back());
  // The arc is lowest at an end.
  const double lowest = std::min(start.dot(body.up), end.dot(body.up));
  if (environment.floor && lowest < *environment.floor - 1e-6 * (1 + std::abs(lowest)))
    return Unsolvable("an end of the arc, at height ", lowest, ", lies beneath the floor");
  const double seconds = motion.SecondsAt(motion.size() - 1);
  const Vector3d velocity = (end - start) / seconds - environment.gravity * seconds / 2;
  double held_back = 0;
  for (int i = 1; i + 1 < motion.size(); ++i) {
    RETURN_IF_ERROR(model::ReportProgress("following the arc", i, motion.size()));
    solve::Pose& pose = motion.poses[i];
    const double share = flier.Share(pose);
    if (!(share > 1e-3)) {
      return Unsolvable("moving ", body.Describe(flier.joint), " at frame ", motion.frames[i],
                        " moves nothing, as it has no mass or lies beneath a scale of 0");
    }
    const double time = motion.SecondsAt(i);
    const Vector3d wanted = start + time * (velocity + environment.gravity * time / 2);
    MoveChosen(motion, flier.joint, flier.JointIn(pose) + (wanted - flier.In(pose)) / share, pose);
    held_back = std::max(held_back, (wanted - flier.In(pose)).norm());
  }
  if (held_back > 1e-5 * (1 + velocity.norm() * seconds))
    plan.warnings.push_back(model::Text("the chosen channels keep it up to ", Rounded(held_back),
                                        " units from the arc"));
  MeasureArc(start, velocity, environment, motion, plan);
  const Placed placed{flier.joint};
  return NoteIfRigOverrules(snapshot, tool.scope(), motion, {&placed, 1}, 0, motion.size() - 1,
                            plan);
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::BallisticArc& tool) {
  return ChangeMotion(
      snapshot, tool.scope(), "Ballistic arc", {.one_slot = true},
      [&](Motion& motion, Plan& plan) { return Throw(snapshot, tool, motion, plan); });
}

}  // namespace pegbar::tools
