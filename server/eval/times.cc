#include "server/eval/times.h"

#include <algorithm>
#include <cmath>

#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::eval {
namespace {

// A last step this small a part of a whole one is rounding, and gives no extra pose.
constexpr double kNegligibleStep = 1e-6;

}  // namespace

absl::StatusOr<FrameSequence> FrameSequence::From(const v1::Times& times,
                                                  const v1::FrameRate& rate) {
  const auto to_frames = [&](double time) {
    return times.in_seconds() ? time * rate.numerator() / rate.denominator() : time;
  };
  FrameSequence frames;
  if (!times.has_range()) {
    for (const double time : times.list().values()) {
      RETURN_IF_ERROR(model::CheckFrame(frames.list_.emplace_back(to_frames(time)), "a frame"));
    }
    frames.size_ = std::ssize(frames.list_);
    if (frames.size_ == 0) return model::InvalidValue("no times are given; set a list or a range");
    return frames;
  }
  v1::FrameRange range;
  range.set_start(frames.start_ = to_frames(times.range().start()));
  range.set_end(frames.end_ = to_frames(times.range().end()));
  RETURN_IF_ERROR(model::CheckRange(range));
  frames.step_ = times.range().step() == 0 ? 1 : to_frames(times.range().step());
  if (!std::isfinite(frames.step_) || frames.step_ <= 0) {
    return model::InvalidValue("the step is ", times.range().step(), "; it must be above 0");
  }
  const double length = frames.end_ - frames.start_;
  const double count =
      1 + std::max(length > 0 ? 1.0 : 0.0, std::ceil(length / frames.step_ - kNegligibleStep));
  if (count > model::kMaxTimes) {
    return model::LimitExceeded("the range has ", count, " times; the limit is ", model::kMaxTimes);
  }
  frames.size_ = static_cast<int64_t>(count);
  return frames;
}

absl::StatusOr<FrameSequence> FrameSequence::From(const v1::FrameRange& range, double step) {
  v1::Times times;
  times.mutable_range()->set_start(range.start());
  times.mutable_range()->set_end(range.end());
  times.mutable_range()->set_step(step);
  return From(times, v1::FrameRate::default_instance());
}

std::vector<double> FrameSequence::Slice(int64_t first, int64_t count) const {
  const int64_t end = std::min(first + count, size_);
  if (!list_.empty()) return {list_.begin() + first, list_.begin() + end};
  std::vector<double> frames;
  frames.reserve(end - first);
  for (int64_t i = first; i < end; ++i) {
    frames.push_back(i == size_ - 1 ? end_ : start_ + static_cast<double>(i) * step_);
  }
  return frames;
}

}  // namespace pegbar::eval
