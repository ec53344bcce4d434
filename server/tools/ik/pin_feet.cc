#include <algorithm>
#include <cmath>
#include <map>

#include "server/model/address.h"
#include "server/model/cancellation.h"
#include "server/model/limits.h"
#include "server/model/timing.h"
#include "server/solve/two_bone.h"
#include "server/tools/events.h"
#include "server/tools/ik/foot_path.h"
#include "server/tools/ik/misses.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/contacts.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"
#include "server/tools/rig/overrule.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;
using GivenContacts = google::protobuf::RepeatedPtrField<v1::Contact>;
using model::InvalidValue;

// A knee snaps as it straightens. So a leg takes up only a share of its slack, and gets no longer
// than a share of its length unless it was. The hips sink instead, by at most a share of that.
constexpr double kUsableSlack = 0.35;
constexpr double kLongestLeg = 0.99;
constexpr double kDeepestDrop = 0.15;
constexpr double kDropSeconds = 0.12;

struct Leg {
  solve::TwoBoneChain chain;
  double length;
  FootPath path;
};

// From foot_down to foot_up, for joints of this body that the settings take in.
absl::StatusOr<GivenContacts> ContactsOfEvents(const model::Snapshot& snapshot,
                                               const v1::PinFeet& tool, const Motion& motion) {
  ASSIGN_OR_RETURN(const auto animation,
                   model::FindAnimation(snapshot, tool.scope().channels().animation()));
  ASSIGN_OR_RETURN(const auto keys, model::KeyRangeOf(snapshot, *animation));
  v1::FrameRange range;
  range.set_start(std::min(motion.frames.front(), keys ? keys->start() : model::kMaxFrame));
  range.set_end(std::max(motion.frames.back(), keys ? keys->end() : -model::kMaxFrame));
  ASSIGN_OR_RETURN(const auto events, FindEventsWithin({snapshot, animation}, range));
  GivenContacts contacts;
  std::map<std::string, v1::Contact*> latest;
  const auto& wanted = tool.settings().joints();
  for (const Occurrence& each : events) {
    const v1::Event& event = each.event->event();
    const bool down = event.name() == kFootDown;
    if ((!down && event.name() != kFootUp) || !motion.body->skeleton.Find(event.payload()) ||
        (!wanted.empty() && std::ranges::count(wanted, event.payload()) == 0)) {
      continue;
    }
    v1::Contact*& contact = latest[event.payload()];
    const bool is_open = contact && contact->range().end() == range.end();
    if (!contact || (down && !is_open)) {
      contact = contacts.Add();
      contact->set_joint(event.payload());
      *contact->mutable_range() = range;
      if (down) contact->mutable_range()->set_start(each.frame);
    }
    if (!down && contact->range().end() == range.end())
      contact->mutable_range()->set_end(each.frame);
  }
  return contacts;
}

// The limb that a joint is in the foot of, or else the two bones above it that have a length.
absl::StatusOr<solve::TwoBoneChain> LegOf(const Motion& motion, const Anatomy& anatomy, int joint) {
  const solve::Hierarchy& hierarchy = motion.hierarchy();
  for (const Limbs& side : anatomy.sides) {
    if (std::min({side.thigh, side.shin, side.foot}) > 0 && hierarchy.IsWithin(joint, side.foot))
      return solve::TwoBoneChain{side.thigh, side.shin, side.foot};
  }
  const std::vector<Eigen::Affine3d> world = hierarchy.World(motion.poses[0]);
  const double least = 1e-6 * motion.body->Span(motion.poses[0]);
  std::vector<int> joints = {joint};
  for (int i = hierarchy.parents[joint]; i > 0 && joints.size() < 3; i = hierarchy.parents[i]) {
    if ((world[i].translation() - world[joints.back()].translation()).norm() > least)
      joints.push_back(i);
  }
  if (joints.size() == 3) return solve::TwoBoneChain{joints[2], joints[1], joint};
  return InvalidValue(motion.body->Describe(joint), " has no leg of two bones above it to bend");
}

bool MayTurn(const Motion& motion, const solve::TwoBoneChain& chain) {
  return motion.chosen[chain.upper].rotation && motion.chosen[chain.lower].rotation &&
         motion.chosen[chain.end].rotation;
}

// Those that are never planted too, as they must stay where they are while the hips sink.
absl::StatusOr<std::vector<Leg>> LegsOf(const Motion& motion, const Contacts& contacts,
                                        double height) {
  const Anatomy anatomy = Anatomy::Of(*motion.body);
  const solve::Hierarchy& hierarchy = motion.hierarchy();
  std::vector<int> feet = contacts.feet;
  for (const Limbs& side : anatomy.sides) {
    if (std::min({side.thigh, side.shin, side.foot}) > 0) feet.push_back(side.foot);
  }
  std::map<int, solve::TwoBoneChain> chains;  // By foot.
  std::map<int, int> foot_of;
  for (const int joint : feet) {
    ASSIGN_OR_RETURN(const solve::TwoBoneChain chain, LegOf(motion, anatomy, joint));
    foot_of[joint] = chain.end;
    if (MayTurn(motion, chain)) chains.emplace(chain.end, chain);
  }
  if (chains.empty()) return InvalidValue("the chosen channels take in no whole leg with its foot");
  std::vector<Leg> legs;
  for (auto& [foot, chain] : chains) {
    RETURN_IF_ERROR(model::CheckCancelled());
    std::vector<bool> planted(motion.size());
    for (const Contact& contact : contacts.list) {
      if (foot_of[contact.joint] == foot)
        std::fill(planted.begin() + contact.first, planted.begin() + contact.last + 1, true);
    }
    Vector3d bend = Vector3d::Zero();
    for (const solve::Pose& pose : motion.poses) bend += solve::BendOf(hierarchy, chain, pose);
    if (bend.norm() > 1e-3 * motion.size()) chain.hinge = bend.normalized();
    const auto at = [&](int joint) -> Vector3d {
      return hierarchy.WorldOf(motion.poses[0], joint).translation();
    };
    const double length =
        (at(chain.lower) - at(chain.upper)).norm() + (at(chain.end) - at(chain.lower)).norm();
    legs.push_back({chain, length, FootPath(motion, foot, planted, height)});
  }
  return legs;
}

// Under a figure that walks on the spot the ground moves, as its planted feet do on average.
Vector3d GroundVelocity(const Motion& motion, std::span<const Leg> legs, double height) {
  constexpr double kSlowestWalk = 0.15;  // In heights a second.
  Vector3d travel = Vector3d::Zero();
  double seconds = 0;
  for (const Leg& leg : legs) {
    const FootPath::Travel each = leg.path.TravelIn(motion, Vector3d::Zero());
    travel += each.sum;
    seconds += each.seconds;
  }
  if (travel.norm() <= kSlowestWalk * height * seconds) return Vector3d::Zero();
  const std::vector<Vector3d> body = motion.TrailOf(CarrierOf(motion));
  const double speed = (body.back() - body.front()).norm() / motion.SecondsAt(motion.size() - 1);
  return speed < travel.norm() / seconds / 4 ? Vector3d(travel / seconds) : Vector3d::Zero();
}

double DropFor(const Motion& motion, const Leg& leg, int sample) {
  const solve::Pose& pose = motion.poses[sample];
  const Vector3d hip = motion.hierarchy().WorldOf(pose, leg.chain.upper).translation();
  const double old = (motion.hierarchy().WorldOf(pose, leg.chain.end).translation() - hip).norm();
  const double longest =
      std::max(old, std::min(std::lerp(old, leg.length, kUsableSlack), kLongestLeg * leg.length));
  const Vector3d way = hip - leg.path.PositionAt(sample);
  const double above = way.dot(motion.body->up);
  const double aside = way.squaredNorm() - above * above;
  return std::clamp(above - std::sqrt(std::max(longest * longest - aside, 0.0)), 0.0,
                    kDeepestDrop * leg.length);
}

// A smooth curve that is nowhere beneath the values: their greatest nearby, averaged as widely.
std::vector<double> Envelope(const std::vector<double>& values, int radius, bool wraps) {
  const auto count = static_cast<int>(values.size());
  const auto at = [&](int i) {
    return wraps ? (i % (count - 1) + count - 1) % (count - 1) : std::clamp(i, 0, count - 1);
  };
  std::vector<double> greatest(count);
  std::vector<double> envelope(count);
  for (int i = 0; i < count; ++i) {
    for (int d = -radius; d <= radius; ++d) greatest[i] = std::max(greatest[i], values[at(i + d)]);
  }
  for (int i = 0; i < count; ++i) {
    for (int d = -radius; d <= radius; ++d)
      envelope[i] +=
          SmoothStep(1 - std::abs(d) / (radius + 1.0)) * greatest[at(i + d)] / (radius + 1);
  }
  return envelope;
}

// How far the hips sink on each sample.
std::vector<double> DropsOf(const Motion& motion, std::span<const Leg> legs, int hips,
                            Joins joins) {
  std::vector<double> drops(motion.size());
  for (const Leg& leg : legs) {
    if (!motion.hierarchy().IsWithin(leg.chain.upper, hips)) continue;
    for (int i = 0; i < motion.size(); ++i) {
      if (leg.path.IsChanged(i)) drops[i] = std::max(drops[i], DropFor(motion, leg, i));
    }
  }
  const int radius =
      static_cast<int>(std::clamp(std::round(kDropSeconds * motion.frames_per_second), 1.0, 256.0));
  std::vector<double> smooth = Envelope(drops, radius, motion.closed);
  for (int i = 0; i < motion.size(); ++i) {
    const double share = (joins.start ? SmoothStep(0.5 * i / radius) : 1) *
                         (joins.end ? SmoothStep(0.5 * (motion.size() - 1 - i) / radius) : 1);
    smooth[i] = std::lerp(drops[i], smooth[i], share);
  }
  return smooth;
}

absl::Status Bend(std::span<const Leg> legs, int hips, std::span<const double> drops,
                  Motion& motion, Misses& misses) {
  const solve::Hierarchy& hierarchy = motion.hierarchy();
  for (int i = 0; i < motion.size(); ++i) {
    RETURN_IF_ERROR(model::ReportProgress("pinning feet", i, motion.size()));
    solve::Pose& pose = motion.poses[i];
    const Vector3d place = hierarchy.WorldOf(pose, hips).translation();
    if (drops[i] > 0) MoveChosen(motion, hips, place - drops[i] * motion.body->up, pose);
    for (const Leg& leg : legs) {
      if (drops[i] == 0 && !leg.path.IsChanged(i)) continue;
      solve::SolveTwoBone(hierarchy, leg.chain, leg.path.PositionAt(i), std::nullopt, pose);
      hierarchy.TurnTo(pose, leg.chain.end, leg.path.RotationAt(i));
    }
    for (const Leg& leg : legs) {
      if (!leg.path.IsPlanted(i)) continue;
      const Vector3d foot = hierarchy.WorldOf(pose, leg.chain.end).translation();
      misses.Note(leg.chain.end, motion.frames[i], {(foot - leg.path.PositionAt(i)).norm()},
                  leg.length);
    }
  }
  return absl::OkStatus();
}

double SlideOf(const Motion& motion, std::span<const Leg> legs, const Vector3d& ground) {
  double slide = 0;
  for (const Leg& leg : legs) slide += leg.path.TravelIn(motion, ground).length;
  return slide;
}

absl::Status Pin(const model::Snapshot& snapshot, const v1::PinFeet& tool, Motion& motion,
                 Plan& plan) {
  RETURN_IF_ERROR(motion.body->NeedSkeleton("pinning feet"));
  const double blend = tool.has_blend() ? tool.blend() : motion.frames_per_second / 10;
  RETURN_IF_ERROR(CheckWithin(blend, 0, model::kMaxFrame, "the blend"));
  GivenContacts given = tool.contacts();
  if (given.empty()) {
    ASSIGN_OR_RETURN(given, ContactsOfEvents(snapshot, tool, motion));
  }
  ASSIGN_OR_RETURN(const Contacts contacts, ContactsFrom(motion, given, tool.settings()));
  if (contacts.list.empty())
    return Unsolvable("no foot is planted in the range; give the contacts, or looser settings");
  const double height = HeightOf(motion);
  const Motion old = motion;
  ASSIGN_OR_RETURN(std::vector<Leg> legs, LegsOf(old, contacts, height));
  ASSIGN_OR_RETURN(const Joins joins, JoinsOf(snapshot, tool.scope(), motion));
  const Vector3d ground = GroundVelocity(old, legs, height);
  for (Leg& leg : legs)
    leg.path.Pin(ground, blend, {joins.start || old.closed, joins.end || old.closed});
  const int last = old.size() - 1;
  for (const Leg& leg : legs) {
    const Vector3d foot = old.hierarchy().WorldOf(old.poses[last], leg.chain.end).translation();
    if (joins.end && (leg.path.PositionAt(last) - foot).norm() > 1e-3 * leg.length) {
      plan.warnings.push_back(
          model::Text(old.body->Describe(leg.chain.end),
                      " is planted throughout, and jumps back after the range"));
    }
  }

  const int hips = CarrierOf(old);
  const std::vector<double> drops =
      tool.keep_hips() ? std::vector<double>(old.size()) : DropsOf(old, legs, hips, joins);
  Misses misses;
  RETURN_IF_ERROR(Bend(legs, hips, drops, motion, misses));
  misses.Report(
      *motion.body,
      tool.keep_hips() ? "let the hips sink, or shorten the contact" : "shorten the contact", plan);
  Measure(plan, "slide_before", SlideOf(old, legs, ground), "units");
  Measure(plan, "slide_after", SlideOf(motion, legs, ground), "units");
  const auto deepest = static_cast<int>(std::ranges::max_element(drops) - drops.begin());
  const Vector3d drop = old.hierarchy().WorldOf(old.poses[deepest], hips).translation() -
                        old.hierarchy().WorldOf(motion.poses[deepest], hips).translation();
  Measure(plan, "hips_drop", drop.norm(), "units").set_frame(old.frames[deepest]);
  if (!ground.isZero(0)) Measure(plan, "ground_speed", ground.norm(), "units a second");
  std::vector<Placed> feet(legs.size());
  std::ranges::transform(legs, feet.begin(), [](const Leg& leg) { return Placed{leg.chain.end}; });
  return NoteIfRigOverrules(snapshot, tool.scope(), motion, feet, 0, last, plan);
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::PinFeet& tool) {
  return ChangeMotion(
      snapshot, tool.scope(), "Pin feet", {.one_slot = true},
      [&](Motion& motion, Plan& plan) { return Pin(snapshot, tool, motion, plan); });
}

}  // namespace pegbar::tools
