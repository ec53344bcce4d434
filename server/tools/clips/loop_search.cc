#include "server/tools/clips/loop_search.h"

#include <algorithm>
#include <cmath>

#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/tools/motion/floor_frame.h"

namespace pegbar::tools {
namespace {

constexpr double kMostWork = 2e10;
constexpr double kLever = 0.05;  // Of the body's span.
// A speed counts as much as the distance that it covers in this time.
constexpr double kSpeedSeconds = 0.1;

// [number, sample]: the points on the spot, and then their speeds.
Eigen::MatrixXf FeaturesOf(const Motion& motion, int carrier, const std::vector<int>& joints) {
  const Body& body = *motion.body;
  const double lever = kLever * body.Span(motion.poses[0]);
  const Eigen::Index count = std::ssize(joints) * 3 * kPointsOfJoint;
  Eigen::MatrixXf features(2 * count, motion.size());
  for (int i = 0; i < motion.size(); ++i) {
    const Eigen::Isometry3d to_spot =
        FloorFrameOf(body, motion.poses[i], carrier).Matrix(body.up).inverse();
    const Eigen::Matrix3Xd points = PointsOf(body, motion.poses[i], lever);
    Eigen::Index row = 0;
    for (const int joint : joints) {
      for (int point = 0; point < kPointsOfJoint; ++point, row += 3) {
        const Eigen::Vector3d at = points.col(kPointsOfJoint * joint + point);
        features.col(i).segment<3>(row) = (to_spot * at).cast<float>();
      }
    }
  }
  // Over a few frames of a capture, for its noise.
  const int reach = static_cast<int>(std::clamp(motion.frames_per_second / 30, 1.0, 100.0));
  for (int i = 0; i < motion.size(); ++i) {
    const int before = std::max(i - reach, 0);
    const int after = std::min(i + reach, motion.size() - 1);
    const double share = kSpeedSeconds / (motion.SecondsAt(after) - motion.SecondsAt(before));
    features.col(i).tail(count) = static_cast<float>(share) * (features.col(after).head(count) -
                                                               features.col(before).head(count));
  }
  return features;
}

}  // namespace

absl::StatusOr<v1::FrameRange> FindLoop(const Motion& motion, int carrier, double min_length) {
  const std::vector<double>& frames = motion.frames;
  if (frames.back() - frames.front() < min_length) {
    return model::InvalidValue("the range ", frames.front(), " to ", frames.back(),
                               " is shorter than the shortest loop, of ", min_length, " frames");
  }
  const std::vector<int> joints = motion.hierarchy().Subtree(carrier);
  const double numbers = static_cast<double>(joints.size()) * 3 * kPointsOfJoint;
  if (numbers * motion.size() * motion.size() > kMostWork) {
    return model::LimitExceeded("a search for a loop of these joints takes in at most ",
                                std::floor(std::sqrt(kMostWork / numbers)),
                                " frames; give a shorter range");
  }
  const Eigen::MatrixXf features = FeaturesOf(motion, carrier, joints);
  v1::FrameRange best;
  best.set_start(frames.front());
  best.set_end(frames.back());
  const double unseen = numbers * std::pow(1e-5 * motion.body->Span(motion.poses[0]), 2);
  // Of loops that are as good but for this, it takes the first and shortest.
  constexpr double kRounding = 1e-6;
  double least = HUGE_VAL;
  for (int first = 0; first < motion.size(); ++first) {
    RETURN_IF_ERROR(model::ReportProgress("looking for a loop", first, motion.size()));
    double farthest = 0;
    for (int last = first + 1; last < motion.size(); ++last) {
      const double distance = unseen + (features.col(first) - features.col(last)).squaredNorm();
      farthest = std::max(farthest, distance);
      if (frames[last] - frames[first] < min_length || !(distance / farthest < least - kRounding))
        continue;
      least = distance / farthest;
      best.set_start(frames[first]);
      best.set_end(frames[last]);
    }
  }
  return best;
}

}  // namespace pegbar::tools
