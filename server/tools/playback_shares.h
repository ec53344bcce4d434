#ifndef PEGBAR_SERVER_TOOLS_PLAYBACK_SHARES_H_
#define PEGBAR_SERVER_TOOLS_PLAYBACK_SHARES_H_

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "pegbar/v1/channel.pb.h"
#include "pegbar/v1/playback_service.pb.h"

// How much of a playback's mix each cue has. Times are seconds, and voices are in time order.

namespace pegbar::tools {

// A share below this is lost in the rounding of the others.
inline constexpr double kSpentShare = 1e-7;

// A cue that has been taken in.
struct Voice {
  v1::Cue cue;         // With its time, and with ids for its Animation and named range.
  std::string name;    // For messages: `cue 2 (animation "walk")`.
  int64_t number = 0;  // From 1, in the order given.
  // When the next cue starts, and so its own fade stops.
  double until = HUGE_VAL;
};

inline double ToFrames(double seconds, const v1::FrameRate& rate) {
  return seconds * rate.numerator() / rate.denominator();
}

// One for each voice. What they leave of 1 is the share of rest.
std::vector<double> SharesAt(std::span<const Voice> voices, double time);

// For each voice, the keys of a curve that gives its share from `earliest` on.
std::vector<v1::Keys> KeyShares(std::span<const Voice> voices, double earliest,
                                const v1::FrameRate& rate);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PLAYBACK_SHARES_H_
