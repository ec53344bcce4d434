#ifndef PEGBAR_SERVER_TOOLS_PHYSICS_FLIGHTS_H_
#define PEGBAR_SERVER_TOOLS_PHYSICS_FLIGHTS_H_

#include <span>
#include <vector>

#include "pegbar/v1/time.pb.h"
#include "server/tools/motion/contacts.h"
#include "server/tools/motion/motion.h"

namespace pegbar::tools {

// A figure is in the air between these frames, and on the ground on them.
struct Flight {
  double take_off;
  double landing;
  // False if the range begins or ends in it. The frame at that end then lies outside the range.
  bool whole;
  int added_frames = 0;  // It lasts so much longer than it did.

  double length() const { return landing - take_off; }
};

// A foot pushes for some frames after it has begun to roll, and before it is still again. This
// lengthens the contacts into the flights, for as long as their feet stay as low.
void WidenContacts(const Motion& motion, Contacts& contacts);

// Those that are given, or without any the frames on which no foot is planted. In order.
absl::StatusOr<std::vector<Flight>> FindFlights(
    const Motion& motion, const google::protobuf::RepeatedPtrField<v1::FrameRange>& given,
    const Contacts& contacts);

// Where a frame comes to lie as the flights' lengths change.
double NewFrameOf(double frame, std::span<const Flight> flights);

// The frames of a motion whose flights' lengths change, and the old frame that each shows.
struct FlightTiming {
  static FlightTiming Of(std::span<const double> frames, std::span<const Flight> flights);

  std::vector<double> frames;
  std::vector<double> old_frames;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PHYSICS_FLIGHTS_H_
