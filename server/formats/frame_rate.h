#ifndef PEGBAR_SERVER_FORMATS_FRAME_RATE_H_
#define PEGBAR_SERVER_FORMATS_FRAME_RATE_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "pegbar/v1/time.pb.h"

namespace pegbar::formats {

inline constexpr double kShortestFrameTime = 1e-6;
inline constexpr double kLongestFrameTime = 1e6;

// The member of a glTF animation's `extras` in which an export notes its rate, as [numerator,
// denominator].
inline constexpr std::string_view kRateExtra = "pegbar_rate";

// 30 frames a second, for a file that tells nothing better.
v1::FrameRate DefaultRate();

// The rate meant by a frame time of `seconds`, which lies within the bounds above and was spelled
// `written`: a standard rate whose period was cut or rounded to those digits, or else 1/seconds.
v1::FrameRate RateOfFrameTime(double seconds, std::string_view written);

// A set of standard rates, a bit for each.
using RateSet = uint64_t;
inline constexpr RateSet kAllRates = ~RateSet{0};

// The standard rates that have a whole frame at each of the times.
RateSet RatesThatFit(std::span<const float> seconds);

// A rate for each clip of a file, given those that fit it. They all get the same one where that
// of one clip fits the rest.
std::vector<v1::FrameRate> ChooseRates(std::span<const RateSet> clips);

// seconds · rate, or the whole frame from which it differs only by rounding.
double FrameAt(float seconds, const v1::FrameRate& rate);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_FRAME_RATE_H_
