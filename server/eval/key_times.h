#ifndef PEGBAR_SERVER_EVAL_KEY_TIMES_H_
#define PEGBAR_SERVER_EVAL_KEY_TIMES_H_

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/eval/program.h"

// On which of a program's frames keys play, through strips, repeats and time curves.

namespace pegbar::eval {

// Of two types on one frame, the one to show.
curve::KeyType MoreProminent(curve::KeyType a, curve::KeyType b);

// Which keys count. Those of channels that bind to nothing, or are masked out, never do.
struct KeyFilter {
  // Null takes all.
  std::function<bool(size_t performer, const BoundChannel&)> channels;
  // Bits by type. 0 takes all.
  uint32_t types = 0;
};

struct KeyTime {
  double frame;
  curve::KeyType type;
};

// Gives the keys from `start` to `end`, some of one channel at a call, in no order. Fails with
// LIMIT_EXCEEDED if they, or the repeats, are too many.
absl::Status VisitKeys(
    const model::Snapshot& snapshot, const Program& program, double start, double end,
    const KeyFilter& filter,
    absl::FunctionRef<absl::Status(size_t performer, const BoundChannel&, std::span<const KeyTime>)>
        visit);

struct NearestKeys {
  std::vector<double> frames;  // The nearest first.
  bool gave_up = false;        // There may be more.
};
// Up to `count` frames with keys on one side of `frame`, where `direction` is 1 or -1.
absl::StatusOr<NearestKeys> FindNearestKeys(const model::Snapshot& snapshot, const Program& program,
                                            double frame, double direction, size_t count,
                                            const KeyFilter& filter);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_KEY_TIMES_H_
