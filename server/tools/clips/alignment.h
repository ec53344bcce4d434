#ifndef PEGBAR_SERVER_TOOLS_CLIPS_ALIGNMENT_H_
#define PEGBAR_SERVER_TOOLS_CLIPS_ALIGNMENT_H_

#include <optional>
#include <vector>

#include "server/tools/clips/stance.h"

namespace pegbar::tools {

// A bone of a limb, from one joint to the next, in both figures.
struct LimbBone {
  int source, source_end;
  int target, target_end;
};

// Upper arms, forearms, thighs and shins.
std::vector<LimbBone> LimbBonesOf(const Stance& source, const Stance& target);

// For each joint of the target, the turn in the world that makes it stand as the source does. That
// is `stage` outside the figure, and `trunk` from `hips` on, which may be -1. Limbs point as the
// source's do, and feet stay flat. All else keeps its own build.
std::vector<Eigen::Quaterniond> Align(const Stance& source, const Stance& target, int hips,
                                      const Eigen::Quaterniond& stage,
                                      const Eigen::Quaterniond& trunk);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLIPS_ALIGNMENT_H_
