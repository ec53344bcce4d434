#include <algorithm>

#include "server/tools/ik/chain_solver.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/local_change.h"
#include "server/tools/motion/settings.h"
#include "server/tools/planners.h"
#include "server/tools/rig/overrule.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;

// The body's carrier turns only for a joint that hangs straight from it.
int UsualChain(const Motion& motion, int joint) {
  const Body& body = *motion.body;
  const int carrier = CarrierOf(motion);
  if (body.hierarchy.IsWithin(carrier, joint)) return 0;
  const int above = CountAncestors(body, joint);
  if (!body.hierarchy.IsWithin(joint, carrier)) return std::min(above, 2);
  return std::clamp(above - CountAncestors(body, carrier) - 1, 1, 2);
}

void Move(const Effector& effector, int first, int last, double size, Motion& motion, Plan& plan) {
  Misses misses;
  for (int i = first; i <= last; ++i) {
    MoveChosen(motion, effector.joint, effector.targets[i], motion.poses[i]);
    const Vector3d place =
        motion.hierarchy().WorldOf(motion.poses[i], effector.joint).translation();
    misses.Note(effector.joint, motion.frames[i], {(place - effector.targets[i]).norm()}, size);
  }
  misses.Report(*motion.body, "the chosen channels, or a scale of 0, hold it back", plan);
}

absl::Status Drag(const model::Snapshot& snapshot, const v1::DragTrail& tool,
                  std::span<const double> weights, Motion& motion, Plan& plan) {
  Effector effector;
  ASSIGN_OR_RETURN(effector.joint, motion.body->Find(tool.joint()));
  ASSIGN_OR_RETURN(const Vector3d target, VectorFrom(tool.target(), "the target"));
  ASSIGN_OR_RETURN(const Limits limits, ReadLimits(tool.limits(), motion));
  const int count = tool.has_chain() ? tool.chain() : UsualChain(motion, effector.joint);
  ASSIGN_OR_RETURN(effector.chain, ChainOf(motion, effector.joint, count, false));

  const int sample = motion.NearestSample(tool.frame());
  effector.targets = motion.TrailOf(effector.joint);
  const Vector3d offset = target - effector.targets[sample];
  int first = sample;
  int last = sample;
  for (int i = 0; i < motion.size(); ++i) {
    if (weights[i] == 0) continue;
    effector.targets[i] += weights[i] * offset;
    first = std::min(first, i);
    last = std::max(last, i);
  }
  if (count > 0) {
    RETURN_IF_ERROR(SolveChains({&effector, 1}, limits, first, last, motion, plan));
  } else {
    Move(effector, first, last, motion.body->Span(motion.poses[sample]), motion, plan);
  }
  const Placed placed{effector.joint};
  return NoteIfRigOverrules(snapshot, tool.scope(), motion, {&placed, 1}, first, last, plan);
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::DragTrail& tool) {
  return ChangeAround(snapshot, tool.scope(), "Drag", tool.frame(), tool.falloff(),
                      [&](Motion& motion, std::span<const double> weights, Plan& plan) {
                        return Drag(snapshot, tool, weights, motion, plan);
                      });
}

}  // namespace pegbar::tools
