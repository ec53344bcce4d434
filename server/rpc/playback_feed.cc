#include "server/rpc/playback_feed.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/model/error.h"
#include "server/rpc/paging.h"

namespace pegbar::rpc {
namespace {

using model::InvalidValue;

constexpr double kMaxPosesPerSecond = 1'000;

absl::Status CheckReplySize(const v1::PoseLayout& layout, size_t poses) {
  const size_t pose_bytes = sizeof(float) * layout.pose_size() + sizeof(double);
  const size_t room =
      (kMaxReplyBytes - std::min(layout.ByteSizeLong(), kMaxReplyBytes)) / pose_bytes;
  if (room == 0) {
    return model::LimitExceeded("a pose of ", layout.targets_size(),
                                " targets, with their names, would pass 4 MiB; ask for fewer");
  }
  if (poses <= room) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_REPLY_TOO_LARGE, poses, " poses are asked for and ", room,
                      " fit in one reply; ask for fewer times at once");
}

absl::Status WritePoses(const tools::Performance& performance, eval::Evaluator& evaluator,
                        std::span<const double> times, v1::Poses& poses) {
  poses.clear_frames();
  for (const double time : times) {
    ASSIGN_OR_RETURN(const double frame, performance.FrameAt(time));
    poses.add_frames(frame);
  }
  std::string& values = *poses.mutable_values();
  values.resize(sizeof(float) * performance.layout.pose_size() * times.size());
  return evaluator.Evaluate({poses.frames().data(), times.size()},
                            reinterpret_cast<float*>(values.data()));
}

}  // namespace

absl::StatusOr<v1::EvaluatePlaybackResponse> Answer(const library::Reader& reader,
                                                    const v1::EvaluatePlaybackRequest& request) {
  const std::span<const double> times(request.times().data(), request.times_size());
  if (times.empty()) return InvalidValue("no times are given");
  ASSIGN_OR_RETURN(const model::Snapshot snapshot, reader.Read(request.read()));
  ASSIGN_OR_RETURN(tools::Playback playback, tools::Playback::Create(snapshot, request.query()));
  for (const v1::Cue& cue : request.cues()) RETURN_IF_ERROR(playback.Add(snapshot, cue, 0));
  ASSIGN_OR_RETURN(const tools::Performance performance, playback.Compile(snapshot));
  RETURN_IF_ERROR(CheckReplySize(performance.layout, times.size()));
  v1::EvaluatePlaybackResponse response;
  response.set_revision(snapshot.revision());
  *response.mutable_layout() = performance.layout;
  eval::Evaluator evaluator(performance.snapshot, performance.program);
  RETURN_IF_ERROR(WritePoses(performance, evaluator, times, *response.mutable_poses()));
  return response;
}

absl::StatusOr<bool> PlaybackFeed::Take(const model::Snapshot& head,
                                        v1::StreamPlaybackRequest request, double clock) {
  if (!playback_) {
    poses_per_second_ = request.poses_per_second();
    if (const bool fits = poses_per_second_ >= 0 && poses_per_second_ <= kMaxPosesPerSecond;
        !fits) {
      return InvalidValue("poses_per_second is ", poses_per_second_,
                          "; it must be at most 1000, and 0 for the client's own clock");
    }
    ASSIGN_OR_RETURN(playback_, tools::Playback::Create(head, request.query()));
  } else if (request.has_query() || request.poses_per_second() != 0) {
    return InvalidValue("only the first message may have a query or poses_per_second");
  }
  if (request.has_cue()) RETURN_IF_ERROR(AddCue(head, std::move(*request.mutable_cue()), clock));
  if (!request.has_time()) return false;

  const double time = request.time();
  if (poses_per_second_ > 0) {
    return InvalidValue("a time is given, but the server keeps this playback's clock");
  }
  if (!std::isfinite(time)) return InvalidValue("a time is ", time, "; it must be a finite number");
  if (time < playback_->earliest()) {
    return InvalidValue("the time ", time,
                        " s is before a cue that has started; the stream goes back to ",
                        playback_->earliest(), " s, and EvaluatePlayback to any time");
  }
  RETURN_IF_ERROR(MakePose(head, time));
  return true;
}

absl::Status PlaybackFeed::AddCue(const model::Snapshot& head, v1::Cue cue, double clock) {
  const bool real_time = poses_per_second_ > 0;
  RETURN_IF_ERROR(playback_->Add(head, std::move(cue), real_time ? clock : message_.time()));
  // Cues are forgotten even while no pose is made, as for a client that is not reading.
  if (real_time || message_.has_pose()) {
    playback_->Reach(real_time ? TickAt(clock) / poses_per_second_ : message_.time());
  }
  performance_.reset();
  return absl::OkStatus();
}

double PlaybackFeed::TickAt(double clock) const {
  return std::max(next_tick_, std::floor(clock * poses_per_second_));
}

std::optional<double> PlaybackFeed::NextTick() const {
  if (!playback_ || !playback_->has_subject() || poses_per_second_ == 0) return std::nullopt;
  return next_tick_ / poses_per_second_;
}

absl::StatusOr<bool> PlaybackFeed::Tick(const model::Snapshot& head, double clock) {
  if (clock < NextTick().value_or(HUGE_VAL)) return false;
  const double tick = TickAt(clock);
  next_tick_ = tick + 1;
  RETURN_IF_ERROR(MakePose(head, tick / poses_per_second_));
  return true;
}

absl::Status PlaybackFeed::Compile(const model::Snapshot& head, double time) {
  absl::StatusOr<tools::Performance> compiled = playback_->Compile(head);
  if (absl::IsNotFound(compiled.status())) {
    // What has been deleted may have faded out by now, and need not end the stream.
    playback_->ForgetBefore(time);
    compiled = playback_->Compile(head);
  }
  ASSIGN_OR_RETURN(performance_, std::move(compiled));
  evaluator_.emplace(performance_->snapshot, performance_->program);
  return CheckReplySize(performance_->layout, 1);
}

absl::Status PlaybackFeed::MakePose(const model::Snapshot& head, double time) {
  playback_->Reach(time);
  if (!performance_ || performance_->snapshot.revision() != head.revision()) {
    RETURN_IF_ERROR(Compile(head, time));
  }
  const v1::PoseLayout& layout = performance_->layout;
  message_.clear_layout();
  if (std::exchange(layout_sent_, layout.fingerprint()) != layout.fingerprint()) {
    *message_.mutable_layout() = layout;
  }
  message_.set_revision(head.revision());
  message_.set_time(time);
  return WritePoses(*performance_, *evaluator_, {&time, 1}, *message_.mutable_pose());
}

}  // namespace pegbar::rpc
