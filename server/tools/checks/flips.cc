#include <algorithm>
#include <numbers>

#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/tools/checks/checks.h"
#include "server/tools/clean/rotation_keys.h"

namespace pegbar::tools {
namespace {

using std::numbers::pi;

// A jump turns so far in one frame, and so many times as far as in the frames beside it.
constexpr double kJump = pi / 3;
constexpr double kSudden = 4;
// The long way is longer by so much.
constexpr double kDetour = pi / 4;
constexpr int kStepsInSegment = 8;
constexpr size_t kMostDetours = 10'000;

double Turn(const Motion& motion, int joint, int from, int to) {
  if (from < 0 || to >= motion.size()) return 0;
  return motion.poses[from][joint].rotation.angularDistance(motion.poses[to][joint].rotation);
}

void FindJumps(const Inspection& inspection, int joint, Faults& found) {
  const Motion& motion = inspection.motion;
  for (int i = 1; i < motion.size(); ++i) {
    const double angle = Turn(motion, joint, i - 1, i);
    if (angle <= kJump * inspection.leniency ||
        angle <=
            kSudden * std::max(Turn(motion, joint, i - 2, i - 1), Turn(motion, joint, i, i + 1))) {
      continue;
    }
    const auto explains = [&](const JointSpike& each) {
      return each.role == model::Role::kQuaternion &&
             (i == each.spike.first || i == each.spike.last + 1);
    };
    if (std::ranges::any_of(inspection.spikes[joint], explains)) continue;
    found.push_back(
        inspection.FaultAt(v1::FAULT_KIND_FLIP, joint, i - 1, i, i, angle, "radians",
                           "jumps to another rotation in one frame; correct its keys."));
    found.back().set_path(motion.body->PathOf(joint, motion.forms[joint].role));
  }
}

// Whether the segment up to a key looks like a slip of notation. A spin that is meant takes some
// frames, and goes to a full turn or beyond, or stops well short of one.
bool LooksWrapped(const RotationKeys& rotation, size_t key) {
  const Eigen::VectorXd from = rotation.ValueOf(key - 1);
  const Eigen::VectorXd to = rotation.ValueOf(key);
  const Respelling nearest = Respelling::Nearest(rotation, to, from);
  if (!nearest.changes()) return false;
  if (rotation.role() == model::Role::kQuaternion) return true;
  return rotation.keys.frame(key) - rotation.keys.frame(key - 1) <= 2 ||
         (std::max(from.cwiseAbs().maxCoeff(), to.cwiseAbs().maxCoeff()) < 2 * pi - 1e-3 &&
          (nearest.Of(to) - from).norm() < pi / 2);
}

// The keys only suggest it. What counts is the way that the joint is seen to take.
absl::Status MeasureDetour(const Inspection& inspection, int joint, const model::Path& path,
                           double start, double end, Faults& found) {
  std::vector<double> frames(kStepsInSegment + 1);
  for (int i = 0; i <= kStepsInSegment; ++i)
    frames[i] = std::lerp(start, end, 1.0 * i / kStepsInSegment);
  ASSIGN_OR_RETURN(const Motion way, inspection.source.Read(inspection.slot, std::move(frames)));
  double detour = -Turn(way, joint, 0, kStepsInSegment);
  for (int i = 1; i <= kStepsInSegment; ++i) detour += Turn(way, joint, i - 1, i);
  if (detour <= kDetour * inspection.leniency) return absl::OkStatus();
  v1::Fault& fault = found.emplace_back(
      inspection.FaultAt(v1::FAULT_KIND_FLIP, joint, 0, 0, 0, detour, "radians",
                         "takes the long way between two keys; filter its rotations."));
  fault.set_frame((start + end) / 2);
  fault.mutable_range()->set_start(start);
  fault.mutable_range()->set_end(end);
  fault.set_path(path.property);
  return absl::OkStatus();
}

absl::Status FindDetours(const Inspection& inspection, Faults& found) {
  const Motion& motion = inspection.motion;
  ASSIGN_OR_RETURN(const std::vector<RotationKeys> rotations,
                   ReadRotationKeys(inspection.source, inspection.slot, *motion.body));
  for (const RotationKeys& rotation : rotations) {
    RETURN_IF_ERROR(model::CheckCancelled());
    const auto joint = motion.body->Find(rotation.first().path.joint);
    if (!joint.ok() || rotation.first().channel().kind() == v1::CHANNEL_KIND_ROTATION) continue;
    for (size_t key = 1; key < rotation.keys.size() && found.size() < kMostDetours; ++key) {
      const double start = rotation.keys.frame(key - 1);
      const double end = rotation.keys.frame(key);
      if (end <= motion.frames.front() || start >= motion.frames.back() ||
          !LooksWrapped(rotation, key))
        continue;
      RETURN_IF_ERROR(MeasureDetour(inspection, *joint, rotation.first().path, start, end, found));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckFlips(const Inspection& inspection, Faults& faults) {
  Faults detours;
  RETURN_IF_ERROR(FindDetours(inspection, detours));
  Faults found;
  for (int joint = 0; joint < inspection.motion.body->size(); ++joint) {
    if (inspection.motion.chosen[joint].rotation) FindJumps(inspection, joint, found);
  }
  // The long way may be quick enough to be a jump too.
  std::erase_if(found, [&](const v1::Fault& jump) {
    return std::ranges::any_of(detours, [&](const v1::Fault& detour) {
      return jump.frame() > detour.range().start() && jump.frame() <= detour.range().end() &&
             jump.joint() == detour.joint();
    });
  });
  AddLargest(detours, faults);
  AddLargest(std::move(found), faults);
  return absl::OkStatus();
}

}  // namespace pegbar::tools
