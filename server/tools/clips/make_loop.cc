#include <algorithm>
#include <cmath>
#include <numbers>

#include "server/model/cancellation.h"
#include "server/model/limits.h"
#include "server/solve/rotation.h"
#include "server/tools/clips/loop_search.h"
#include "server/tools/clips/upright.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/floor_frame.h"
#include "server/tools/motion/seam.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/track_rotations.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;
using Eigen::VectorXd;

// Less of a turn in one cycle is the hips' sway, and would bend a straight walk into a circle.
constexpr double kSway = 10 * std::numbers::pi / 180;
// Speed is matched within this time of the seam. Over longer, a small difference would swing wide.
constexpr double kSpeedSeconds = 0.2;
constexpr double kFewestSpeedFrames = 4;
constexpr double kWideGap = 0.2;  // Of the body's span.
constexpr double kRounding = 1e-6;

// One cycle's way over the floor, as an arc at a steady speed.
class Travel {
 public:
  Travel(const Motion& motion, int joint) : up_(motion.body->up) {
    const FloorFrame first = FloorFrameOf(*motion.body, motion.poses.front(), joint);
    const FloorFrame last = FloorFrameOf(*motion.body, motion.poses.back(), joint);
    start_ = first.position;
    stride_ = last.position - first.position;
    turn_ = std::remainder(last.heading - first.heading, 2 * std::numbers::pi);
    if (std::abs(turn_) < kSway) turn_ = 0;
  }

  double distance() const { return stride_.norm(); }
  double turn() const { return turn_; }

  // Carries each pose as far as the cycle has got by then, or back by as much.
  void Apply(int joint, bool back, Motion& motion) const {
    for (int i = 0; i < motion.size(); ++i) {
      const double share = motion.SecondsAt(i) / motion.SecondsAt(motion.size() - 1);
      const double chord = turn_ == 0 ? share : std::sin(share * turn_ / 2) / std::sin(turn_ / 2);
      const Vector3d way = Eigen::AngleAxisd((share - 1) * turn_ / 2, up_) * (chord * stride_);
      const Eigen::Isometry3d move =
          FloorFrame{start_ + way, share * turn_}.Matrix(up_) * Eigen::Translation3d(-start_);
      Carry(*motion.body, back ? move.inverse() : move, joint, motion.poses[i]);
    }
  }

 private:
  Vector3d up_;
  Vector3d start_;
  Vector3d stride_;
  double turn_;
};

// Something that has a value on each sample: how far it is from one to another, and how to move
// one.
struct Series {
  absl::FunctionRef<VectorXd(int from, int to)> between;
  absl::FunctionRef<void(int sample, const VectorXd& by)> move;
};

// Spreads what differs at a seam over the frames on both sides of it.
class Closer {
 public:
  Closer(const Motion& motion, double blend) : frames_(motion.frames), last_(motion.size() - 1) {
    const double brief =
        std::min(blend, std::max(kSpeedSeconds * motion.frames_per_second, kFewestSpeedFrames));
    const auto fade = [](double away, double length) {
      return std::pow(std::max(1 - away / length, 0.0), 2);
    };
    for (const double frame : frames_) {
      const double since = frame - frames_.front();
      const double until = frames_.back() - frame;
      shares_.push_back((fade(until, blend) - fade(since, blend)) / 2);
      bends_.push_back(since * fade(since, brief) + until * fade(until, brief));
    }
    kink_ =
        Kink([&](int from, int to) { return VectorXd::Constant(1, bends_[to] - bends_[from]); })[0];
  }

  void Close(const Series& series) const {
    const auto spread = [&](const std::vector<double>& shares, const VectorXd& whole) {
      for (int i = 0; i <= last_; ++i) series.move(i, shares[i] * whole);
    };
    spread(shares_, series.between(last_, 0));
    if (kink_ > 0.1) spread(bends_, -Kink(series.between) / kink_);
  }

 private:
  // By how much the speed out of the start exceeds that into the end. Each is carried on to the
  // seam from two steps, so that a smooth curve has none.
  VectorXd Kink(absl::FunctionRef<VectorXd(int, int)> between) const {
    const auto length = [&](int step) { return frames_[step + 1] - frames_[step]; };
    const auto speed = [&](int outer, int inner) -> VectorXd {
      const VectorXd near = between(outer, outer + 1) / length(outer);
      const VectorXd far = between(inner, inner + 1) / length(inner);
      return near + (near - far) * length(outer) / (length(outer) + length(inner));
    };
    return speed(0, 1) - speed(last_ - 1, last_ - 2);
  }

  const std::vector<double>& frames_;
  const int last_;
  std::vector<double> shares_;  // Of the gap in position.
  std::vector<double> bends_;   // These change the speeds at the ends, and not the ends.
  double kink_ = 0;             // Of the bends.
};

void CloseJoint(const Closer& closer, int joint, Motion& motion) {
  const auto between = [&](int from, int to) {
    const solve::Transform& a = motion.poses[from][joint];
    const solve::Transform& b = motion.poses[to][joint];
    VectorXd way(9);
    way << b.location - a.location, solve::ToRotationVector(a.rotation.conjugate() * b.rotation),
        b.scale - a.scale;
    return way;
  };
  const auto move = [&](int sample, const VectorXd& by) {
    solve::Transform& each = motion.poses[sample][joint];
    each = {each.location + by.head<3>(),
            each.rotation * solve::FromRotationVector(by.segment<3>(3)), each.scale + by.tail<3>()};
  };
  closer.Close({between, move});
}

void CloseRotations(const Closer& closer, PropertyTrack& track) {
  std::vector<Eigen::Quaterniond> rotations = RotationsOf(track);
  const auto between = [&](int from, int to) -> VectorXd {
    return solve::ToRotationVector(rotations[from].conjugate() * rotations[to]);
  };
  const auto move = [&](int sample, const VectorXd& by) {
    rotations[sample] *= solve::FromRotationVector(by.head<3>());
  };
  closer.Close({between, move});
  SetRotations(rotations, track);
}

void CloseTrack(const Closer& closer, PropertyTrack& track) {
  Eigen::MatrixXd& values = track.values;
  if (track.is_discrete()) {
    values.bottomRows(1) = values.row(0);
    return;
  }
  if (IsRotation(track)) {
    CloseRotations(closer, track);
    return;
  }
  const auto between = [&](int from, int to) -> VectorXd {
    return values.row(to) - values.row(from);
  };
  const auto move = [&](int sample, const VectorXd& by) { values.row(sample) += by.transpose(); };
  closer.Close({between, move});
}

// The carrier, or if root motion has been taken out of that the transform that has it.
absl::StatusOr<int> TravellerOf(const v1::MakeLoop& tool, const Motion& motion) {
  if (!tool.joint().empty()) return motion.body->Find(tool.joint());
  const int carrier = CarrierOf(motion);
  int traveller = carrier;
  for (int joint = carrier; joint >= 0; joint = motion.hierarchy().parents[joint]) {
    const solve::Transform way =
        solve::Difference(motion.poses.front()[joint], motion.poses.back()[joint]);
    if (!way.location.isZero(1e-4)) traveller = joint;
  }
  return traveller;
}

Seam Report(const Motion& motion, int carrier, const std::string& suffix, Plan& plan) {
  const Seam seam = SeamOf(motion, carrier);
  const auto add = [&](const std::string& name, const Seam::Measure& measure) {
    const bool seen = measure.size > kRounding * measure.own;
    Measure(plan, "seam_" + name + suffix, seen ? measure.size : 0, "units")
        .set_joint(seen ? motion.body->names[measure.joint] : "");
    if (suffix.empty()) Measure(plan, "own_" + name, measure.own, "units");
  };
  add("position", seam.position);
  add("speed", seam.speed);
  Measure(plan, "loop_quality" + suffix, seam.Quality());
  return seam;
}

// So that the seam is measured as it will be.
void KeepUnchosen(const Motion& before, Motion& motion) {
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    const Parts& chosen = motion.chosen[joint];
    for (int i = 0; i < motion.size(); ++i) {
      const solve::Transform& old = before.poses[i][joint];
      solve::Transform& now = motion.poses[i][joint];
      for (int c = 0; c < 3; ++c) {
        if (!chosen.location[c]) now.location[c] = old.location[c];
        if (!chosen.scale[c]) now.scale[c] = old.scale[c];
      }
      if (!chosen.rotation) now.rotation = old.rotation;
    }
  }
}

absl::Status Loop(const v1::MakeLoop& tool, Motion& motion, Plan& plan) {
  const double length = motion.frames.back() - motion.frames.front();
  if (length < 3) return model::InvalidValue("a loop needs at least four frames");
  if (tool.has_blend()) RETURN_IF_ERROR(CheckWithin(tool.blend(), 1, length / 2, "the blend"));
  RETURN_IF_ERROR(CheckUpright(motion));
  ASSIGN_OR_RETURN(const int joint, TravellerOf(tool, motion));
  Measure(plan, "start", motion.frames.front());
  Measure(plan, "end", motion.frames.back());
  const Seam seam = Report(motion, joint, "_before", plan);
  if (motion.body->size() > 1 &&
      seam.position.size > kWideGap * motion.body->Span(motion.poses[0])) {
    plan.warnings.emplace_back(
        "the ends are far apart, so the motion changes a lot; search for better ones, or leave "
        "out a T-pose");
  }
  const Motion before = motion;
  const Travel travel(motion, joint);
  travel.Apply(joint, true, motion);
  const Closer closer(motion, tool.has_blend() ? tool.blend() : length / 2);
  for (int each = 0; each < motion.body->size(); ++each) {
    RETURN_IF_ERROR(model::ReportProgress("closing the seam", each, motion.body->size()));
    CloseJoint(closer, each, motion);
  }
  for (PropertyTrack& track : motion.properties) CloseTrack(closer, track);
  if (!tool.on_the_spot()) travel.Apply(joint, false, motion);
  KeepUnchosen(before, motion);
  Report(motion, joint, "", plan);
  Measure(plan, "travel", travel.distance(), "units");
  Measure(plan, "turn", travel.turn(), "radians");
  motion.loops = true;
  return absl::OkStatus();
}

absl::StatusOr<v1::ToolScope> ScopeOfLoop(const model::Snapshot& snapshot,
                                          const v1::MakeLoop& tool) {
  v1::ToolScope scope = tool.scope();
  RETURN_IF_ERROR(CheckWithin(tool.min_length(), 0, model::kMaxFrame, "the shortest length"));
  if (!tool.search()) {
    if (tool.min_length() == 0) return scope;
    return model::InvalidValue("the shortest length is for a search; ask for one");
  }
  ASSIGN_OR_RETURN(const MotionSource source,
                   MotionSource::Open(snapshot, scope, {.one_slot = true}));
  ASSIGN_OR_RETURN(const Motion motion, source.Read(*source.slots().front()));
  ASSIGN_OR_RETURN(const int joint, tool.joint().empty() ? CarrierOf(motion) : motion.body->Find(tool.joint()));
  const double shortest = tool.min_length() == 0 ? motion.frames_per_second / 2 : tool.min_length();
  scope.clear_named_range();
  ASSIGN_OR_RETURN(*scope.mutable_range(),
                   FindLoop(motion, joint, std::max({shortest, 2 * tool.blend(), 3.0})));
  return scope;
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::MakeLoop& tool) {
  ASSIGN_OR_RETURN(const v1::ToolScope scope, ScopeOfLoop(snapshot, tool));
  return ChangeMotion(snapshot, scope, "Loop", {.one_slot = true},
                      [&](Motion& motion, Plan& plan) { return Loop(tool, motion, plan); });
}

}  // namespace pegbar::tools
