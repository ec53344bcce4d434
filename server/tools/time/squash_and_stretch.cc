#include <algorithm>
#include <cmath>

#include "server/model/check.h"
#include "server/model/main_root.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;

constexpr double kMostAmount = 10;
constexpr double kSquashSeconds = 0.1;

// From each sample to the next, in units a frame along the joint's own axes.
std::vector<Vector3d> StepsOf(const Motion& motion, int joint) {
  std::vector<Vector3d> steps;
  steps.reserve(motion.poses.size());
  Eigen::Affine3d last = motion.hierarchy().WorldOf(motion.poses[0], joint);
  for (int i = 1; i < motion.size(); ++i) {
    const Eigen::Affine3d now = motion.hierarchy().WorldOf(motion.poses[i], joint);
    steps.emplace_back(solve::AxesOf(last).transpose() * (now.translation() - last.translation()) /
                       (motion.frames[i] - motion.frames[i - 1]));
    last = now;
  }
  return steps;
}

int BusiestAxis(const std::vector<Vector3d>& steps) {
  Vector3d sum = Vector3d::Zero();
  for (const Vector3d& step : steps) sum += step.cwiseAbs2();
  int axis = 0;
  sum.maxCoeff(&axis);
  return axis;
}

// How a transform moves along one axis. Samples beyond the ends wrap in a loop.
class Pace {
 public:
  Pace(const Motion& motion, const std::vector<Vector3d>& steps, int axis)
      : closed_(motion.closed),
        reach_(std::clamp(kSquashSeconds * motion.frames_per_second, 1.0, 1000.0)) {
    steps_.reserve(steps.size());
    for (const Vector3d& step : steps) steps_.push_back(step[axis]);
    for (int i = 0; i < motion.size(); ++i) top_ = std::max(top_, SpeedAt(i));
    std::vector<double> changes;
    for (int i = 1; i < std::ssize(steps_); ++i) {
      if (SpeedAt(i) > 0.01 * top_) changes.push_back(std::abs(steps_[i] - steps_[i - 1]));
    }
    std::ranges::sort(changes);
    if (!changes.empty()) usual_change_ = changes[changes.size() / 2];
  }

  double top() const { return top_; }
  double reach() const { return reach_; }

  // From 1 at top speed to -1 where that has just been lost, or is about to be gained. Slowing as
  // usual, as at the top of an arc, squashes nothing.
  double StretchAt(int sample) const {
    const double speed = SpeedAt(sample);
    const int most = static_cast<int>(std::ceil(reach_));
    double lost = 0;
    for (int away = 1; away <= most; ++away) {
      const double nearby = std::max(SpeedAt(sample - away), SpeedAt(sample + away));
      const double unusual = nearby - speed - usual_change_ * (away + 1);
      lost = std::max(lost, unusual * (1 - (away - 1) / reach_));
    }
    return (speed - lost) / top_;
  }

 private:
  double Step(int i) const {
    const int count = static_cast<int>(steps_.size());
    return steps_[closed_ ? (i % count + count) % count : std::clamp(i, 0, count - 1)];
  }

  // It arrives and leaves at speed, and stands still where it turns back.
  double SpeedAt(int sample) const {
    const double in = Step(sample - 1);
    const double out = Step(sample);
    return in * out < 0 ? std::abs(in + out) * Lopsided(in, out)
                        : std::max(std::abs(in), std::abs(out));
  }

  // 1 if one of two steps is next to nothing, falling to 0 as it grows to a quarter of the other.
  static double Lopsided(double a, double b) {
    return std::max(0.0, 1 - 4 * std::min(std::abs(a / b), std::abs(b / a)));
  }

  const bool closed_;
  const double reach_;  // In frames.
  std::vector<double> steps_;
  double top_ = 0;
  double usual_change_ = 0;
};

absl::Status Squash(const v1::SquashAndStretch& tool, Motion& motion, Plan& plan) {
  const Body& body = *motion.body;
  const double amount = tool.has_amount() ? tool.amount() : 0.3;
  RETURN_IF_ERROR(CheckWithin(amount, 0, kMostAmount, "the amount"));
  RETURN_IF_ERROR(model::CheckEnum(tool.axis(), v1::Axis_MAX, "the axis"));
  ASSIGN_OR_RETURN(int joint, body.Find(tool.joint()));
  if (tool.joint().empty() && body.size() > 1) joint = 1 + model::MainRootOf(*body.skeleton.joints);
  const std::array<bool, 3>& chosen = motion.chosen[joint].scale;
  if (!chosen[0] || !chosen[1] || !chosen[2]) {
    return model::InvalidValue(
        "to keep its volume, the chosen channels must take in all the scale of ",
        body.Describe(joint));
  }
  const std::vector<Vector3d> steps = StepsOf(motion, joint);
  const int axis = tool.axis() ? tool.axis() - v1::AXIS_X : BusiestAxis(steps);
  const Pace pace(motion, steps, axis);
  if (pace.top() < 1e-6 * body.Span(motion.poses[0]))
    return Unsolvable(body.Describe(joint), " does not move along its ",
                      std::string(1, "XYZ"[axis]), " axis");
  const v1::ToolScope& scope = tool.scope();
  const bool rejoins =
      (scope.has_range() || !scope.named_range().empty()) && !scope.has_to_animation();
  std::vector<double> lengths;
  lengths.reserve(motion.poses.size());
  for (int i = 0; i < motion.size(); ++i) {
    const double from_edge =
        std::min(motion.frames[i] - motion.frames.front(), motion.frames.back() - motion.frames[i]);
    const double fade = rejoins ? std::min(from_edge / pace.reach(), 1.0) : 1;
    const double length = lengths.emplace_back(std::pow(1 + amount, fade * pace.StretchAt(i)));
    Vector3d factors = Vector3d::Constant(1 / std::sqrt(length));
    factors[axis] = length;
    motion.poses[i][joint].scale.array() *= factors.array();
  }
  const auto [least, most] = std::ranges::minmax_element(lengths);
  Measure(plan, "longest", *most).set_frame(motion.frames[most - lengths.begin()]);
  Measure(plan, "shortest", *least).set_frame(motion.frames[least - lengths.begin()]);
  return absl::OkStatus();
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::SquashAndStretch& tool) {
  return ChangeMotion(snapshot, tool.scope(), "Squash and stretch", {.one_slot = true},
                      [&](Motion& motion, Plan& plan) { return Squash(tool, motion, plan); });
}

}  // namespace pegbar::tools
