#ifndef PEGBAR_SERVER_EVAL_TIMELINE_H_
#define PEGBAR_SERVER_EVAL_TIMELINE_H_

#include <cmath>
#include <functional>
#include <optional>

#include "server/eval/control.h"
#include "server/eval/stack.h"

// Follows a window of an Animation's frames down through its layers, strips and repeats, and maps
// the frames of what it finds back up.

namespace pegbar::eval {

// A stretch of a layer or of a strip's source, which plays once and in one direction.
struct Passage {
  // The frames within it that the window takes in.
  double start = 0;
  double end = 0;
  const Passage* outer = nullptr;     // Null at the top.
  const ScoreLayer* layer = nullptr;  // One of the two is set, but at the top.
  const ScoreStrip* strip = nullptr;

  double cycle = 0;
  // With a time curve, the layer's frames over which that only rises or only falls.
  const Control* curve = nullptr;
  double curve_start = 0;
  double curve_end = 0;
  // A frame of its own, and one of the passage around, that belong to the next passage.
  double skipped = NAN;
  double skipped_outside = NAN;

  // The top Animation's frame at which it reaches one of its own.
  double ToTop(double frame) const;
  // Likewise, but nothing if the frame does not play in this passage.
  std::optional<double> Plays(double frame) const;

 private:
  double ToOuter(double frame) const;
};

struct TimelineWalk {
  // Null takes in what is muted or not chosen too.
  const Stack* stack = nullptr;
  // Called for each passage of a source, the top one included.
  std::function<absl::Status(const Source&, const Passage&)> on_source;
  // If set, called for each passage of a layer.
  std::function<absl::Status(const Passage&)> on_layer;
  // About the count of passages after which it gives up.
  double max_steps = 2'000'000;
};

// Fails with LIMIT_EXCEEDED if the window holds too many repeats.
absl::Status WalkTimeline(const model::Snapshot& snapshot, const Score& score, double start,
                          double end, const TimelineWalk& walk);

// The keys of a channel within a passage.
absl::StatusOr<model::KeySpan> KeysWithin(const model::KeyTree& tree, const Passage& passage);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_TIMELINE_H_
