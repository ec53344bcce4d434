#include "server/tools/physics/flights.h"

#include <algorithm>
#include <limits>

#include "server/model/check.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/settings.h"

namespace pegbar::tools {
namespace {

std::vector<bool> Unplanted(const Motion& motion, const Contacts& contacts) {
  std::vector<bool> flies(motion.size(), true);
  for (const Contact& contact : contacts.list)
    std::fill(flies.begin() + contact.first, flies.begin() + contact.last + 1, false);
  return flies;
}

// The height of a foot's lowest joint or tip.
double SoleOf(const Motion& motion, int foot, int sample) {
  const solve::Hierarchy& hierarchy = motion.hierarchy();
  double lowest = std::numeric_limits<double>::infinity();
  for (const int joint : hierarchy.Subtree(foot)) {
    const Eigen::Affine3d world = hierarchy.WorldOf(motion.poses[sample], joint);
    const Eigen::Vector3d tip = world * hierarchy.tips[joint].value_or(Eigen::Vector3d::Zero());
    lowest = std::min({lowest, world.translation().dot(motion.body->up), tip.dot(motion.body->up)});
  }
  return lowest;
}

}  // namespace

void WidenContacts(const Motion& motion, Contacts& contacts) {
  // Of the figure's height.
  constexpr double kMostRise = 0.015;
  constexpr double kMostSeconds = 0.07;
  const double rise = kMostRise * HeightOf(motion);
  std::vector<bool> flies = Unplanted(motion, contacts);
  const auto reach =
      static_cast<int>(std::min<double>(kMostSeconds * motion.frames_per_second, motion.size()));
  // How many samples in a row, from one on, are in flight or are not.
  const auto run = [&](int from, int way, bool flying) {
    int count = 0;
    for (int i = from; i >= 0 && i < motion.size() && flies[i] == flying; i += way) ++count;
    return count;
  };
  for (Contact& contact : contacts.list) {
    for (const int way : {-1, 1}) {
      int& end = way < 0 ? contact.first : contact.last;
      // Another foot may be planted a little longer.
      const int gap = run(end + way, way, false);
      if (gap > reach) continue;
      // A flight may become shorter, but not vanish.
      const int most = gap + std::min(reach, run(end + way * (gap + 1), way, true) / 3);
      const double highest = SoleOf(motion, contact.joint, end) + rise;
      for (int i = 0; i < most && SoleOf(motion, contact.joint, end + way) <= highest; ++i)
        end += way;
    }
  }
  // Feet that leave or land almost together do so together, or one would be free to kick.
  flies = Unplanted(motion, contacts);
  for (Contact& contact : contacts.list) {
    for (const int way : {-1, 1}) {
      int& end = way < 0 ? contact.first : contact.last;
      const int gap = run(end + way, way, false);
      if (gap <= reach && run(end + way * (gap + 1), way, true) > 0) end += way * gap;
    }
  }
}

absl::StatusOr<std::vector<Flight>> FindFlights(
    const Motion& motion, const google::protobuf::RepeatedPtrField<v1::FrameRange>& given,
    const Contacts& contacts) {
  const std::vector<double>& frames = motion.frames;
  std::vector<bool> flies =
      given.empty() ? Unplanted(motion, contacts) : std::vector<bool>(motion.size());
  for (const v1::FrameRange& range : given) {
    RETURN_IF_ERROR(model::CheckRange(range));
    RETURN_IF_ERROR(CheckFrameWithin(range.start(), motion, "the start of a flight"));
    RETURN_IF_ERROR(CheckFrameWithin(range.end(), motion, "the end of a flight"));
    std::fill(flies.begin() + motion.NearestSample(range.start()),
              flies.begin() + motion.NearestSample(range.end()) + 1, true);
  }
  std::vector<Flight> flights;
  for (int i = 0; i < motion.size(); ++i) {
    if (!flies[i]) continue;
    const int first = i;
    while (i < motion.size() && flies[i]) ++i;
    flights.push_back({.take_off = first > 0 ? frames[first - 1] : frames.front() - 1,
                       .landing = i < motion.size() ? frames[i] : frames.back() + 1,
                       .whole = first > 0 && i < motion.size()});
  }
  return flights;
}

double NewFrameOf(double frame, std::span<const Flight> flights) {
  double moved = frame;
  for (const Flight& flight : flights)
    moved +=
        flight.added_frames * std::clamp((frame - flight.take_off) / flight.length(), 0.0, 1.0);
  return moved;
}

FlightTiming FlightTiming::Of(std::span<const double> frames, std::span<const Flight> flights) {
  FlightTiming timing;
  const auto add = [&](double frame, double old) {
    timing.frames.push_back(frame);
    timing.old_frames.push_back(old);
  };
  auto next = frames.begin();
  double added = 0;
  for (const Flight& flight : flights) {
    if (flight.added_frames == 0) continue;
    for (; *next <= flight.take_off; ++next) add(*next + added, *next);
    const double start = flight.take_off + added;
    const double length = flight.length() + flight.added_frames;
    const std::vector<double> within = FramesWithin(start, start + length);
    for (size_t i = 1; i + 1 < within.size(); ++i)
      add(within[i], flight.take_off + (within[i] - start) / length * flight.length());
    next = std::ranges::lower_bound(frames, flight.landing);
    added += flight.added_frames;
  }
  for (; next != frames.end(); ++next) add(*next + added, *next);
  return timing;
}

}  // namespace pegbar::tools
