#ifndef PEGBAR_SERVER_MODEL_TIMING_H_
#define PEGBAR_SERVER_MODEL_TIMING_H_

#include <cmath>
#include <optional>

#include "absl/status/statusor.h"
#include "server/model/snapshot.h"

namespace pegbar::model {

// Takes out the rounding of a mapping, which could put a frame on the wrong side of a strip's end.
inline double Snap(double frame) {
  const double tidy = std::nearbyint(frame * 1024) / 1024;
  return std::abs(frame - tidy) <= 1e-9 ? tidy : frame;
}

// Turns frames at one rate into those at another, by an exact fraction.
class RateChange {
 public:
  RateChange() = default;
  RateChange(const v1::FrameRate& from, const v1::FrameRate& to);

  bool none() const { return numerator_ == denominator_; }
  double Forward(double frames) const { return frames * numerator_ / denominator_; }
  double Back(double frames) const { return frames * denominator_ / numerator_; }

 private:
  double numerator_ = 1;
  double denominator_ = 1;
};

// Where a strip lies, and which of its source's frames it plays when.
struct Timing {
  Timing() = default;
  Timing(const v1::Strip& strip, const RateChange& to_source);

  struct Moment {
    double frame;
    double cycle = 0;  // Whole repeats before it. Negative before a loop's offset.
  };
  // At a frame of the layer, which need not be within the strip.
  Moment At(double frame) const { return plain ? Moment{frame} : Map(frame); }
  // Where a time curve has that value.
  Moment AtCurveValue(double value) const;

  // The layer's frame at which the strip has got through so many of the source's frames.
  double FrameAfter(double progress) const { return Snap(offset + rate.Back(progress) / speed); }

  double start = -HUGE_VAL;
  double end = HUGE_VAL;
  double offset = 0;
  double speed = 1;
  RateChange rate;
  // The source range.
  bool ranged = false;
  double first = 0;
  double length = 0;
  double repeat = 1;
  bool loop = false;
  bool reverse = false;
  bool plain = true;  // It maps each frame to itself.

 private:
  Moment Map(double frame) const;
  Moment Wrap(double progress) const;
};

// Of a strip of `animation`, with the rate of its source.
absl::StatusOr<Timing> TimingOf(const Snapshot& snapshot, const DataBlock& animation,
                                const v1::Strip& strip);

// The strip whose channels or layers a strip plays: itself, unless it is a Reference. Null if gone.
RecordPtr HolderOfContent(const DataBlock& animation, const RecordPtr& strip);

// As Animation.key_range. Nothing without keys.
absl::StatusOr<std::optional<v1::FrameRange>> KeyRangeOf(const Snapshot& snapshot,
                                                         const DataBlock& animation);
// Likewise for what a strip plays, in its source's frames.
absl::StatusOr<std::optional<v1::FrameRange>> SourceKeyRange(const Snapshot& snapshot,
                                                             const DataBlock& animation,
                                                             const v1::Strip& strip);

// The data-block as the API shows it, output-only fields included.
absl::StatusOr<v1::DataBlock> ToMessage(const Snapshot& snapshot, const DataBlock& block);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_TIMING_H_
