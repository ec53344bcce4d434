#ifndef PEGBAR_SERVER_TOOLS_RESAMPLE_H_
#define PEGBAR_SERVER_TOOLS_RESAMPLE_H_

#include <vector>

#include "pegbar/v1/time.pb.h"
#include "server/tools/property_reader.h"

// Turns evaluated motion into linear keys, as close together as a tolerance needs.

namespace pegbar::tools {

// A jump is placed to within so many frames.
inline constexpr double kJumpWidth = 0.0009;

// The keys of one property.
struct Samples {
  PropertyReader::Column column;
  std::vector<double> frames;
  std::vector<float> values;  // [key, component]
  std::vector<bool> holds;    // The key holds until the next.

  // Drops the key at either end that lies outside the range and changes nothing.
  void TrimTo(const v1::FrameRange& range);
  // Repeats the last key on that frame, if it lies before.
  void HoldUntil(double frame);
};

struct Resampled {
  std::vector<Samples> properties;
  // Where the keys were held against the motion, in order. None is within a jump.
  std::vector<double> tested;
};

// The frames within a range on which a program has keys or its strips begin or end, in order.
absl::StatusOr<std::vector<double>> FramesOfInterest(const model::Snapshot& snapshot,
                                                     const PropertyReader& reader,
                                                     const v1::FrameRange& range);

// Each property gets keys on all the `grid`. Both lists of frames are in order.
absl::StatusOr<Resampled> Resample(PropertyReader& reader,
                                   std::span<const PropertyReader::Column> columns,
                                   std::span<const double> grid,
                                   std::span<const double> of_interest, double tolerance);

// How far apart two values of a property are, beyond float rounding. Rotations give an angle, or if
// they are separate numbers that or more.
double Distance(const PropertyReader::Column& a, std::span<const float> in_a,
                const PropertyReader::Column& b, std::span<const float> in_b);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_RESAMPLE_H_
