#include "server/tools/motion/contacts.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "server/model/cancellation.h"
#include "server/model/check.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/apparent_up.h"
#include "server/tools/motion/settings.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;
using Trail = std::vector<Vector3d>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kLargest = 1e12;
constexpr int kMostFeet = 64;
constexpr double kShortestSeconds = 0.05;
// Speed is measured over this long, which evens out the noise of a capture.
constexpr double kStepSeconds = 1.0 / 30;

// As shares of the figure's height, and of that a second.
constexpr double kNearFloor = 0.03;
constexpr double kHighestAnkle = 0.07;
constexpr double kStill = 0.15;
constexpr double kSliding = 0.3;
// A foot that slides may also have this share of the body's speed. One that
// swings has twice it.
constexpr double kSlidingWithBody = 0.35;

double Quantile(std::vector<double> values, double share) {
  const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

// A joint of a foot, or the tip of one.
struct Point {
  Trail trail;
  std::vector<double> heights;
  std::vector<double> speeds;  // Over the ground.
};
using Foot = std::vector<Point>;

absl::StatusOr<std::vector<int>> FeetOf(const Body& body, const v1::ContactSettings& settings) {
  if (settings.joints_size() > kMostFeet)
    return model::LimitExceeded("contacts are found for at most ", kMostFeet, " joints");
  std::vector<int> feet;
  for (const std::string& name : settings.joints()) {
    ASSIGN_OR_RETURN(const int joint, body.Find(name));
    if (std::ranges::count(feet, joint) == 0) feet.push_back(joint);
  }
  if (!feet.empty()) return feet;
  RETURN_IF_ERROR(body.NeedSkeleton("finding feet"));
  for (const Limbs& limbs : Anatomy::Of(body).sides) {
    if (limbs.foot >= 0) feet.push_back(limbs.foot);
  }
  if (!feet.empty()) return feet;
  return model::InvalidValue(
      "no joint is known to be a foot; name the joints, or set the "
      "skeleton's body parts \"left_foot\" and \"right_foot\"");
}

absl::Status Check(const v1::ContactSettings& settings) {
  RETURN_IF_ERROR(CheckWithin(settings.floor(), -kLargest, kLargest, "the floor"));
  RETURN_IF_ERROR(CheckWithin(settings.max_height(), 0, kLargest, "a contact's greatest height"));
  RETURN_IF_ERROR(CheckWithin(settings.max_speed(), 0, kLargest, "a contact's greatest speed"));
  return CheckWithin(settings.min_seconds(), 0, kLargest, "a contact's least time");
}

class Detector {
 public:
  Detector(const Motion& motion, const v1::ContactSettings& settings)
      : motion_(motion),
        settings_(settings),
        up_(motion.body->up),
        height_(HeightOf(motion)),
        near_(settings.max_height() > 0 ? settings.max_height() : kNearFloor * height_),
        step_(static_cast<int>(std::clamp(std::round(motion.frames_per_second * kStepSeconds), 1.0,
                                          1.0 * motion.size()))),
        carrier_(motion.TrailOf(CarrierOf(motion))) {}

  absl::StatusOr<Contacts> Run(std::vector<int> joints) {
    RETURN_IF_ERROR(Trace(joints));
    ground_ = GroundVelocity();
    for (Foot& foot : feet_) {
      for (Point& point : foot) point.speeds = SpeedsOf(point.trail);
    }
    Contacts contacts{std::move(joints), settings_.has_floor() ? settings_.floor() : Floor()};
    const std::vector<double> body_speeds = SpeedsOf(carrier_);
    for (size_t i = 0; i < feet_.size(); ++i) {
      const std::vector<double> speeds = SpeedsOnFloor(feet_[i], contacts.floor);
      const size_t earlier = contacts.list.size();
      for (Contact contact : Spans(speeds, body_speeds)) {
        contact.joint = contacts.feet[i];
        if (settings_.max_speed() == 0) Trim(speeds, contact);
        const bool is_all = contact.last - contact.first + 1 == motion_.size();
        if (is_all || !IsBrief(contact.first, contact.last)) contacts.list.push_back(contact);
      }
      if (motion_.closed) JoinAtSeam(std::span(contacts.list).subspan(earlier));
    }
    std::ranges::stable_sort(contacts.list, {}, &Contact::first);
    return contacts;
  }

 private:
  absl::Status Trace(std::span<const int> joints) {
    const solve::Hierarchy& hierarchy = motion_.hierarchy();
    std::vector<std::vector<std::pair<int, Vector3d>>> places;
    double count = 0;
    for (const int foot : joints) {
      auto& of_foot = places.emplace_back();
      for (const int joint : hierarchy.Subtree(foot)) {
        of_foot.emplace_back(joint, Vector3d::Zero());
        if (const auto& tip = hierarchy.tips[joint]) of_foot.emplace_back(joint, *tip);
      }
      feet_.emplace_back(of_foot.size());
      count += static_cast<double>(of_foot.size());
    }
    if (count > 2.0 * hierarchy.size())
      return model::InvalidValue(
          "the joints for contacts hang from each other; name each foot once");
    for (int i = 0; i < motion_.size(); ++i) {
      RETURN_IF_ERROR(model::ReportProgress("finding contacts", i, motion_.size()));
      const std::vector<Eigen::Affine3d> world = hierarchy.World(motion_.poses[i]);
      for (size_t foot = 0; foot < places.size(); ++foot) {
        for (size_t p = 0; p < places[foot].size(); ++p) {
          const Vector3d at = world[places[foot][p].first] * places[foot][p].second;
          if (!at.allFinite()) return model::InvalidValue("the feet are too far away to measure");
          feet_[foot][p].trail.push_back(at);
          feet_[foot][p].heights.push_back(at.dot(up_));
        }
      }
    }
    return absl::OkStatus();
  }

  Vector3d Velocity(const Trail& trail, int from, int to) const {
    return (trail[to] - trail[from]) / (motion_.SecondsAt(to) - motion_.SecondsAt(from));
  }

  // The slower of the steps before and after each sample, so that a landing
  // counts from its frame.
  std::vector<double> SpeedsOf(const Trail& trail) const {
    const int last = motion_.size() - 1;
    std::vector<double> speeds(trail.size(), last == 0 ? 0 : kInfinity);
    for (int i = 0; i <= last; ++i) {
      for (const int other : {std::max(i - step_, 0), std::min(i + step_, last)}) {
        if (other != i)
          speeds[i] = std::min(speeds[i], (Velocity(trail, i, other) - ground_).norm());
      }
    }
    return speeds;
  }

  const Point& LowestAt(int sample) const {
    const Point* lowest = &feet_[0][0];
    for (const Foot& foot : feet_) {
      for (const Point& point : foot) {
        if (point.heights[sample] < lowest->heights[sample]) lowest = &point;
      }
    }
    return *lowest;
  }

  // Under a figure that walks on the spot, the ground moves as its lowest foot
  // does.
  Vector3d GroundVelocity() const {
    const int count = motion_.size() - step_;
    if (count < 2) return Vector3d::Zero();
    std::vector<double> heights(count);
    for (int i = 0; i < count; ++i) heights[i] = LowestAt(i).heights[i];
    const double low = Quantile(heights, 0.25) + kNearFloor * height_ / 2;
    Vector3d ground;
    Vector3d body;
    for (int axis = 0; axis < 3; ++axis) {
      std::vector<double> of_feet;
      std::vector<double> of_body;
      for (int i = 0; i < count; ++i) {
        of_body.push_back(Velocity(carrier_, i, i + step_)[axis]);
        if (heights[i] <= low) of_feet.push_back(Velocity(LowestAt(i).trail, i, i + step_)[axis]);
      }
      ground[axis] = Quantile(std::move(of_feet), 0.5);
      body[axis] = Quantile(std::move(of_body), 0.5);
    }
    ground -= up_ * ground.dot(up_);
    body -= up_ * body.dot(up_);
    const bool on_the_spot = ground.norm() > kStill * height_ && body.norm() < ground.norm() / 4;
    return on_the_spot ? ground : Vector3d::Zero();
  }

  // Not the very lowest, which may be a fault.
  double Floor() const {
    std::vector<double> all;
    std::vector<double> standing;
    for (int i = 0; i < motion_.size(); ++i) {
      const Point& lowest = LowestAt(i);
      all.push_back(lowest.heights[i]);
      if (lowest.speeds[i] < kSliding * height_) standing.push_back(lowest.heights[i]);
    }
    return standing.size() * 10 < all.size() ? Quantile(all, 0.1) : Quantile(standing, 0.25);
  }

  // On each sample, that of the slowest point that is down. Infinite if none
  // is.
  std::vector<double> SpeedsOnFloor(const Foot& foot, double floor) const {
    std::vector<double> speeds(motion_.size(), kInfinity);
    for (const Point& point : foot) {
      // The ankle stands well above the floor, and toes hardly at all.
      const double most = (&point == foot.data() ? kHighestAnkle : kNearFloor) * height_;
      const double low = Quantile(point.heights, 0.1);
      const double stands = low > floor + most ? floor : std::max(low, floor);
      for (int i = 0; i < motion_.size(); ++i) {
        if (point.heights[i] <= stands + near_) speeds[i] = std::min(speeds[i], point.speeds[i]);
      }
    }
    return speeds;
  }

  bool IsBrief(int first, int last) const {
    return motion_.SecondsAt(last) - motion_.SecondsAt(first) <
           (settings_.has_min_seconds() ? settings_.min_seconds() : kShortestSeconds);
  }

  std::vector<Contact> Spans(std::span<const double> speeds,
                             std::span<const double> body_speeds) const {
    std::vector<Contact> spans;
    for (int i = 0; i < motion_.size(); ++i) {
      const double usual = kSliding * height_ + kSlidingWithBody * body_speeds[i];
      if (speeds[i] > (settings_.max_speed() > 0 ? settings_.max_speed() : usual)) continue;
      if (spans.empty() || (spans.back().last < i - 1 && !IsBrief(spans.back().last + 1, i)))
        spans.push_back({0, i, i});
      spans.back().last = i;
    }
    return spans;
  }

  // A brief gap between one foot's last contact and its first is ignored, as it is between others.
  void JoinAtSeam(std::span<Contact> contacts) const {
    if (contacts.size() < 2) return;
    const int end = motion_.size() - 1;
    const int steps = end - contacts.back().last + contacts.front().first;
    if (steps > 1 && !IsBrief(1, steps)) return;
    contacts.front().first = 0;
    contacts.back().last = end;
  }

  // Leaves out landing and lifting, which are faster than the contact's own
  // sliding.
  void Trim(std::span<const double> speeds, Contact& contact) const {
    const double middle =
        Quantile({speeds.begin() + contact.first, speeds.begin() + contact.last + 1}, 0.5);
    const double most = kStill * height_ + 1.5 * middle;
    while (speeds[contact.first] > most) ++contact.first;
    while (speeds[contact.last] > most) --contact.last;
  }

  const Motion& motion_;
  const v1::ContactSettings& settings_;
  const Vector3d up_;
  const double height_;
  const double near_;
  const int step_;  // In samples.
  const Trail carrier_;
  std::vector<Foot> feet_;
  Vector3d ground_ = Vector3d::Zero();
};

}  // namespace

absl::StatusOr<Contacts> FindContacts(const Motion& motion, const v1::ContactSettings& settings) {
  RETURN_IF_ERROR(Check(settings));
  ASSIGN_OR_RETURN(std::vector<int> feet, FeetOf(*motion.body, settings));
  if (const Vector3d up = ApparentUp(motion); up != motion.body->up) {
    return model::InvalidValue("the skeleton has no up axis, and seems to stand along ",
                               NameOfAxis(up), " and not Y; set its up axis");
  }
  return Detector(motion, settings).Run(std::move(feet));
}

absl::StatusOr<Contacts> ContactsFrom(const Motion& motion,
                                      const google::protobuf::RepeatedPtrField<v1::Contact>& given,
                                      const v1::ContactSettings& settings) {
  if (given.empty()) return FindContacts(motion, settings);
  v1::ContactSettings of_given = settings;
  of_given.clear_joints();
  std::vector<Contact> list;
  for (const v1::Contact& contact : given) {
    ASSIGN_OR_RETURN(const int joint, motion.body->Find(contact.joint()));
    if (!contact.has_range())
      return model::InvalidValue("the contact of ", motion.body->Describe(joint), " has no range");
    RETURN_IF_ERROR(model::CheckRange(contact.range()));
    if (std::ranges::count(of_given.joints(), contact.joint()) == 0)
      of_given.add_joints(contact.joint());
    const auto first = std::ranges::lower_bound(motion.frames, contact.range().start());
    const auto end = std::ranges::upper_bound(motion.frames, contact.range().end());
    if (first >= end) continue;
    list.push_back({joint, static_cast<int>(first - motion.frames.begin()),
                    static_cast<int>(end - motion.frames.begin()) - 1});
  }
  ASSIGN_OR_RETURN(Contacts contacts, FindContacts(motion, of_given));
  contacts.list = std::move(list);
  std::ranges::stable_sort(contacts.list, {}, &Contact::first);
  return contacts;
}

}  // namespace pegbar::tools
