#ifndef PEGBAR_SERVER_EVAL_PART_PAGE_H_
#define PEGBAR_SERVER_EVAL_PART_PAGE_H_

#include <span>

#include "absl/status/statusor.h"
#include "server/eval/kernels/lanes.h"
#include "server/model/snapshot.h"

namespace pegbar::eval {

inline constexpr double kLongestDensePage = 256;

// Which of a channel's curves feeds which component and lane of a part.
struct LaneSource {
  model::RecordPtr channel;
  int curve;
  int component;
  int lane;
  std::vector<float> codes;  // For keys with names: the number to play for each stored value.
};

// Where the editable form becomes the playable one. `start` and `length` are whole frames, and the
// sources of one channel are next to each other.
absl::StatusOr<PartPage> CompilePartPage(const model::Snapshot& snapshot, Form form,
                                         std::span<const LaneSource> sources, double start,
                                         double length);

size_t BytesOf(const PartPage& page);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_PART_PAGE_H_
