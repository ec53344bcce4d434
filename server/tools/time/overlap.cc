#include <algorithm>
#include <cmath>

#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

constexpr double kLongestDelay = 1e4;

// The frame to show `delay` frames late. A loop wraps. Otherwise the delay fades out towards an end
// that other motion follows.
double Delayed(const Motion& motion, double frame, double delay, bool rejoins) {
  const double start = motion.frames.front();
  const double length = motion.frames.back() - start;
  if (motion.closed) {
    const double into = frame - delay - start;
    return start + into - length * std::floor(into / length);
  }
  if (!rejoins) return frame - delay;
  const double from_edge = std::min(frame - start, start + length - frame);
  const double x = std::min(from_edge / (3 * std::abs(delay)), 1.0);
  return frame - delay * x * x * (3 - 2 * x);
}

absl::Status Delay(const v1::Overlap& tool, Motion& motion) {
  const Body& body = *motion.body;
  RETURN_IF_ERROR(body.NeedSkeleton("overlap"));
  if (tool.joint().empty()) return model::InvalidValue("name the first joint of the chain");
  const double step = tool.has_delay() ? tool.delay() : 1;
  RETURN_IF_ERROR(CheckWithin(step, -kLongestDelay, kLongestDelay, "the delay"));
  ASSIGN_OR_RETURN(const int first, body.Find(tool.joint()));
  ASSIGN_OR_RETURN(const int last, body.Find(tool.end_joint()));
  if (last != 0 && !body.hierarchy.IsWithin(last, first))
    return model::InvalidValue(body.Describe(last), " does not hang from ", body.Describe(first));
  const Motion old = motion;
  const bool rejoins = tool.scope().has_range() || !tool.scope().named_range().empty();
  std::vector<double> delays(body.size());
  for (const int joint : body.hierarchy.Subtree(first)) {
    if (joint == first || step == 0 || (last != 0 && !body.hierarchy.IsWithin(last, joint)))
      continue;
    delays[joint] = delays[body.hierarchy.parents[joint]] + step;
    for (int i = 0; i < motion.size(); ++i)
      motion.poses[i][joint] = old.At(joint, Delayed(old, old.frames[i], delays[joint], rejoins));
  }
  return absl::OkStatus();
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::Overlap& tool) {
  return ChangeMotion(snapshot, tool.scope(), "Overlap", {.one_slot = true},
                      [&](Motion& motion, Plan&) { return Delay(tool, motion); });
}

}  // namespace pegbar::tools
