#include <algorithm>
#include <cmath>
#include <utility>

#include "server/tools/checks/checks.h"
#include "server/tools/motion/anatomy.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;
using Steps = std::vector<Vector3d>;

// In centimetres, over one contact. The feet of a good capture creep by 3 to 5.
constexpr double kSeen = 5;

// A point that is fixed to a joint.
using Place = std::pair<int, Vector3d>;

// A foot's joints and tips, and its heel, which half way through a contact is on the floor beneath
// the ankle.
std::vector<Place> PlacesOf(const Motion& motion, const Contact& contact, double floor) {
  const solve::Hierarchy& hierarchy = motion.hierarchy();
  std::vector<Place> places;
  for (const int joint : hierarchy.Subtree(contact.joint)) {
    places.emplace_back(joint, Vector3d::Zero());
    if (const auto& tip = hierarchy.tips[joint]) places.emplace_back(joint, *tip);
  }
  const Eigen::Affine3d foot =
      hierarchy.WorldOf(motion.poses[(contact.first + contact.last) / 2], contact.joint);
  const Vector3d& up = motion.body->up;
  const Vector3d heel = foot.linear().inverse() * (up * (floor - foot.translation().dot(up)));
  if (heel.allFinite()) places.emplace_back(contact.joint, heel);
  return places;
}

// On each frame, how the foot moves over ground that has a velocity. That is as the point of it
// that moves least, since it may roll or pivot on any.
Steps SlipsOf(const Motion& motion, const Contact& contact, double floor, const Vector3d& ground) {
  const std::vector<Place> places = PlacesOf(motion, contact, floor);
  const Vector3d& up = motion.body->up;
  Steps slips;
  Steps last(places.size(), Vector3d::Zero());
  Steps steps = last;
  for (int i = contact.first; i <= contact.last; ++i) {
    for (size_t p = 0; p < places.size(); ++p) {
      Vector3d at = motion.hierarchy().WorldOf(motion.poses[i], places[p].first) * places[p].second;
      at -= up * at.dot(up) + ground * motion.frames[i];
      steps[p] = at - std::exchange(last[p], at);
    }
    if (i == contact.first) continue;
    // The point may lie between two of them.
    Vector3d least = std::ranges::min(steps, {}, [](const Vector3d& step) { return step.norm(); });
    for (const Vector3d& step : steps) {
      const Vector3d way = step - least;
      if (way.dot(least) < 0) least -= way * std::max(way.dot(least) / way.squaredNorm(), -1.0);
    }
    slips.push_back(least);
  }
  return slips;
}

Vector3d MedianOf(Steps steps) {
  Vector3d median = Vector3d::Zero();
  for (int c = 0; c < 3 && !steps.empty(); ++c) {
    const auto middle = steps.begin() + std::ssize(steps) / 2;
    std::ranges::nth_element(steps, middle, {}, [&](const Vector3d& step) { return step[c]; });
    median[c] = (*middle)[c];
  }
  return median;
}

// Under a figure that walks on the spot, the ground moves as its planted feet mostly do.
Vector3d GroundOf(const Motion& motion, const Contacts& contacts) {
  Vector3d ground = Vector3d::Zero();
  // Which point moves least depends on the ground.
  for (int round = 0; round < 4; ++round) {
    Steps slips;
    for (const Contact& contact : contacts.list)
      std::ranges::copy(SlipsOf(motion, contact, contacts.floor, ground),
                        std::back_inserter(slips));
    ground += MedianOf(std::move(slips));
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
    for (const Vector3d& slip : SlipsOf(motion, contact, contacts.floor, ground)) {
      slid += slip;
      ++sample;
      if (slid.norm() <= furthest) continue;
      furthest = slid.norm();
      worst = sample;
    }
    if (furthest <= kSeen * inspection.centimeter) continue;
    faults.push_back(inspection.FaultAt(v1::FAULT_KIND_FOOT_SLIDE, contact.joint, contact.first,
                                        worst, contact.last, furthest, "units",
                                        "slides while it is planted; pin the feet."));
  }
}

}  // namespace pegbar::tools
