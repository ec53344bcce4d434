#include "server/tools/motion/seam.h"

#include <algorithm>
#include <vector>

#include "server/tools/motion/floor_frame.h"

namespace pegbar::tools {
namespace {

using Eigen::Matrix3Xd;

// Shares of the body's span.
constexpr double kLever = 0.05;
constexpr double kUnseen = 2e-4;

// The largest, but for one at either end that stands out, as a capture's T-pose does.
double LargestOwn(const std::vector<double>& sizes) {
  constexpr double kStandsOut = 4;
  if (sizes.size() < 5) return sizes.empty() ? 0 : std::ranges::max(sizes);
  const double inner = *std::max_element(sizes.begin() + 1, sizes.end() - 1);
  double largest = inner;
  for (const double end : {sizes.front(), sizes.back()}) {
    if (end <= kStandsOut * inner) largest = std::max(largest, end);
  }
  return largest;
}

class SeamMeter {
 public:
  SeamMeter(const Motion& motion, int carrier)
      : motion_(motion),
        body_(*motion.body),
        span_(body_.Span(motion.poses[0])),
        carrier_(carrier) {
    for (int joint = 0; joint < body_.size(); ++joint) {
      if (carrier < 0 || body_.hierarchy.IsWithin(joint, carrier)) {
        carried_.push_back(joint);
      } else if (!body_.hierarchy.IsWithin(carrier, joint)) {
        others_.push_back(joint);
      }
    }
  }

  Seam Run() const {
    const Sample first = At(0);
    Sample last = first;
    Matrix3Xd first_step;
    Matrix3Xd last_step;
    std::vector<double> steps;
    std::vector<double> changes;
    for (int i = 1; i < motion_.size(); ++i) {
      Sample now = At(i);
      const double frames = motion_.frames[i] - motion_.frames[i - 1];
      Matrix3Xd step = (now.points - last.points) / frames;
      steps.push_back(Gap(last, now).size / frames);
      if (i == 1) {
        first_step = step;
      } else {
        changes.push_back(Worst(step - last_step, step - last_step).size);
      }
      last = std::move(now);
      last_step = std::move(step);
    }
    const Eigen::Matrix3d turn = last.floor.linear() * first.floor.linear().transpose();
    Seam seam{Gap(first, last),
              Worst(turn.lazyProduct(first_step) - last_step, first_step - last_step)};
    seam.position.own = std::max(LargestOwn(steps), kUnseen * span_);
    seam.speed.own = std::max(LargestOwn(changes), kUnseen * span_);
    return seam;
  }

 private:
  struct Sample {
    Matrix3Xd points;
    Eigen::Isometry3d floor = Eigen::Isometry3d::Identity();
  };

  Sample At(int sample) const {
    const solve::Pose& pose = motion_.poses[sample];
    Sample made{PointsOf(body_, pose, kLever * span_)};
    if (carrier_ >= 0) made.floor = FloorFrameOf(body_, pose, carrier_).Matrix(body_.up);
    return made;
  }

  Seam::Measure Gap(const Sample& from, const Sample& to) const {
    const Eigen::Isometry3d travel = to.floor * from.floor.inverse();
    Matrix3Xd moved = travel.linear().lazyProduct(from.points);
    moved.colwise() += travel.translation();
    return Worst(moved - to.points, from.points - to.points);
  }

  // A joint that does not hang from the carrier may travel along, or stay behind.
  Seam::Measure Worst(const Matrix3Xd& travelling, const Matrix3Xd& staying) const {
    const auto size_of = [](const Matrix3Xd& differences, int joint) {
      return differences.middleCols<kPointsOfJoint>(kPointsOfJoint * joint)
          .colwise()
          .norm()
          .maxCoeff();
    };
    Seam::Measure worst{.joint = carried_.front()};
    const auto take = [&](double size, int joint) {
      if (size > worst.size) worst = {.size = size, .joint = joint};
    };
    for (const int joint : carried_) take(size_of(travelling, joint), joint);
    for (const int joint : others_)
      take(std::min(size_of(travelling, joint), size_of(staying, joint)), joint);
    return worst;
  }

  const Motion& motion_;
  const Body& body_;
  const double span_;
  const int carrier_;
  std::vector<int> carried_;
  std::vector<int> others_;  // Without the carrier's ancestors.
};

}  // namespace

double Seam::Quality() const {
  double quality = 1;
  for (const Measure& each : {position, speed}) {
    if (each.size > each.own) quality = std::min(quality, each.own / each.size);
  }
  return quality;
}

Seam SeamOf(const Motion& motion, int carrier) {
  return motion.size() < 2 ? Seam() : SeamMeter(motion, carrier).Run();
}

}  // namespace pegbar::tools
