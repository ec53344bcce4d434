#ifndef PEGBAR_SERVER_EVAL_TIMES_H_
#define PEGBAR_SERVER_EVAL_TIMES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/pose.pb.h"

namespace pegbar::eval {

// The frames that a request asks for. A range takes no space, however long.
class FrameSequence {
 public:
  static absl::StatusOr<FrameSequence> From(const v1::Times& times, const v1::FrameRate& rate);
  // As a TimeRange in frames.
  static absl::StatusOr<FrameSequence> From(const v1::FrameRange& range, double step);

  int64_t size() const { return size_; }
  std::vector<double> Slice(int64_t first, int64_t count) const;

 private:
  std::vector<double> list_;
  double start_ = 0;
  double end_ = 0;
  double step_ = 0;
  int64_t size_ = 0;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_TIMES_H_
