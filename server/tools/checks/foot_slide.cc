#include <algorithm>
#include <cmath>

#include "server/tools/checks/checks.h"
#include "server/tools/motion/anatomy.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;
using Steps = std::vector<Vector3d>;

// In centimetres, over one contact.
constexpr double kSeen = 3;

// A foot's joints and tips, over the floor.
Steps PointsOf(const Motion& motion, int foot, int sample) {
  const solve::Hierarchy& hierarchy = motion.hierarchy();
  Steps points;
  for (const int joint : hierarchy.Subtree(foot)) {
    const Eigen::Affine3d world = hierarchy.WorldOf(motion.poses[sample], joint);
    points.emplace_back(world.translation());
    if (const auto& tip = hierarchy.tips[joint]) points.emplace_back(world * *tip);
  }
  for (Vector3d& point : points) point -= motion.body->up * point.dot(motion.body->up);
  return points;
}

// On each frame, how the foot moves over ground that has a velocity. That is as the point of it
// that moves least, since it may roll or pivot on any.
Steps SlipsOf(const Motion& motion, const Contact& contact, const Vector3d& ground) {
  Steps slips;
  Steps before = PointsOf(motion, contact.joint, contact.first);
  for (int i = contact.first + 1; i <= contact.last; ++i) {
    const Steps now = PointsOf(motion, contact.joint, i);
    for (size_t p = 0; p < now.size(); ++p)
      before[p] = now[p] - before[p] - ground * (motion.frames[i] - motion.frames[i - 1]);
    slips.push_back(std::ranges::min(before, {}, [](const Vector3d& step) { return step.norm(); }));
    before = now;
  }
  return slips;
}

// Under a figure that walks on the spot, the ground moves as its planted feet mostly do.
Vector3d GroundOf(const Motion& motion, const Contacts& contacts) {
  Steps slips;
  for (const Contact& contact : contacts.list)
    std::ranges::copy(SlipsOf(motion, contact, Vector3d::Zero()), std::back_inserter(slips));
  if (slips.empty()) return Vector3d::Zero();
  Vector3d ground;
  for (int c = 0; c < 3; ++c) {
    const auto middle = slips.begin() + std::ssize(slips) / 2;
    std::ranges::nth_element(slips, middle, {}, [&](const Vector3d& slip) { return slip[c]; });
    ground[c] = (*middle)[c];
  }
  const int carrier = CarrierOf(motion);
  const Vector3d travel = motion.hierarchy().WorldOf(motion.poses.back(), carrier).translation() -
                          motion.hierarchy().WorldOf(motion.poses.front(), carrier).translation();
  const double passed = ground.norm() * (motion.frames.back() - motion.frames.front());
  constexpr double kSlowestWalk = 0.15;  // In heights a second.
  const bool on_the_spot = travel.norm() < passed / 4 && ground.norm() * motion.frames_per_second >
                                                             kSlowestWalk * HeightOf(motion);
  return on_the_spot ? ground : Vector3d::Zero();
}

}  // namespace

void CheckFootSlide(const Inspection& inspection, const Contacts& contacts, Faults& faults) {
  const Motion& motion = inspection.motion;
  const Vector3d ground = GroundOf(motion, contacts);
  for (const Contact& contact : contacts.list) {
    if (!inspection.Covers(contact.joint)) continue;
    Vector3d slid = Vector3d::Zero();
    double furthest = 0;
    int worst = contact.first;
    int sample = contact.first;
    for (const Vector3d& slip : SlipsOf(motion, contact, ground)) {
      slid += slip;
      ++sample;
      if (slid.norm() <= furthest) continue;
      furthest = slid.norm();
      worst = sample;
    }
    if (furthest <= kSeen * inspection.centimeter) continue;
    faults.push_back(inspection.FaultAt(v1::FAULT_KIND_FOOT_SLIDE, contact.joint, contact.first,
                                        worst, contact.last, furthest, "units",
                                        "slides while it is planted; lock the feet."));
  }
}

}  // namespace pegbar::tools
