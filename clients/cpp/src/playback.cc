#include "pegbar/client/playback.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/time/clock.h"
#include "clients/cpp/src/connection.h"
#include "clients/cpp/src/join.h"
#include "clients/cpp/src/sent_layout.h"
#include "clients/cpp/src/status.h"
#include "pegbar/client/client.h"

namespace pegbar::client {
namespace {

// Of the 4 MiB in a reply, this leaves room for its framing.
constexpr size_t kReplyBytes = (size_t{4} << 20) - 8192;

// For more times than one reply holds. The first pose shows how many do, and fixes the revision.
absl::Status EvaluateInParts(const Connection& connection, v1::EvaluatePlaybackRequest& request,
                             std::span<const double> times, v1::EvaluatePlaybackResponse& all) {
  for (size_t count = 1; !times.empty();) {
    const std::span<const double> part = times.first(std::min(count, times.size()));
    times = times.subspan(part.size());
    request.mutable_times()->Assign(part.begin(), part.end());
    v1::EvaluatePlaybackResponse reply;
    RETURN_IF_ERROR(connection.Call(request, reply));
    request.mutable_read()->set_revision(reply.revision());
    all.set_revision(reply.revision());
    *all.mutable_layout() = std::move(*reply.mutable_layout());
    Append(std::move(*reply.mutable_poses()), *all.mutable_poses());
    const size_t room = kReplyBytes - std::min(all.layout().ByteSizeLong(), kReplyBytes);
    count = std::max<size_t>(room / (sizeof(float) * all.layout().pose_size() + sizeof(double)), 1);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Poses> Client::EvaluatePlayback(const v1::PoseQuery& query,
                                               const std::vector<v1::Cue>& cues,
                                               const std::vector<double>& seconds,
                                               const v1::ReadOptions& read) const {
  v1::EvaluatePlaybackRequest request;
  *request.mutable_query() = query;
  request.mutable_cues()->Assign(cues.begin(), cues.end());
  request.mutable_times()->Assign(seconds.begin(), seconds.end());
  *request.mutable_read() = connection_->Reading(read);
  v1::EvaluatePlaybackResponse reply;
  absl::Status status = connection_->Call(request, reply);
  if (ReasonOf(status) == v1::ERROR_REASON_REPLY_TOO_LARGE) {
    status = EvaluateInParts(*connection_, request, seconds, reply);
  }
  RETURN_IF_ERROR(status);
  auto layout = Layout::Create(std::move(*reply.mutable_layout()));
  RETURN_IF_ERROR(layout.status());
  return Poses::Create(reply.revision(), *std::move(layout), std::move(*reply.mutable_poses()));
}

PlaybackStream Client::StreamPlayback(const v1::PoseQuery& query,
                                      const PlaybackOptions& options) const {
  return {connection_->Open(*v1::StreamPlaybackRequest::descriptor(),
                            v1::StreamPlaybackResponse::default_instance()),
          query, options, connection_->options()};
}

PlaybackStream::PlaybackStream(std::unique_ptr<Stream> stream, const v1::PoseQuery& query,
                               const PlaybackOptions& options, const ClientOptions& client)
    : stream_(std::move(stream)),
      real_time_(options.poses_per_second > 0),
      timeout_(client.timeout) {
  v1::StreamPlaybackRequest request;
  *request.mutable_query() = query;
  request.set_library(client.library);
  request.set_poses_per_second(options.poses_per_second);
  if (options.first_cue) *request.mutable_cue() = *options.first_cue;
  if (!options.draft.list().empty()) {
    *request.mutable_draft()->mutable_edits() = options.draft.list();
  }
  stream_->Write(request, /*last=*/false);
}
PlaybackStream::PlaybackStream(PlaybackStream&&) noexcept = default;
PlaybackStream& PlaybackStream::operator=(PlaybackStream&&) noexcept = default;
PlaybackStream::~PlaybackStream() = default;

void PlaybackStream::Play(const v1::Cue& cue) {
  v1::StreamPlaybackRequest request;
  *request.mutable_cue() = cue;
  stream_->Write(request, /*last=*/false);
}

void PlaybackStream::SetDraft(const Edits& draft, const std::string& request_id) {
  v1::StreamPlaybackRequest request;
  *request.mutable_draft()->mutable_edits() = draft.list();
  request.mutable_draft()->set_request_id(request_id);
  stream_->Write(request, /*last=*/false);
}

void PlaybackStream::RequestPose(double seconds) {
  v1::StreamPlaybackRequest request;
  request.set_time(seconds);
  stream_->Write(request, /*last=*/false);
}

void PlaybackStream::Cancel() { stream_->Cancel(); }

absl::StatusOr<std::optional<PlaybackPose>> PlaybackStream::ReadOne(absl::Time deadline) {
  v1::StreamPlaybackResponse reply;
  const auto event = stream_->Read(reply, deadline);
  RETURN_IF_ERROR(event.status());
  if (*event == Stream::Event::kTimeout) return std::nullopt;
  if (*event == Stream::Event::kEnd) {
    return absl::UnavailableError("The server ended the playback. Open another.");
  }
  if (reply.has_layout()) RETURN_IF_ERROR(AdoptLayout(*reply.mutable_layout(), layout_));
  auto pose = Poses::Create(reply.revision(), layout_, std::move(*reply.mutable_pose()));
  RETURN_IF_ERROR(pose.status());
  return PlaybackPose{reply.time(), *std::move(pose)};
}

absl::StatusOr<std::optional<PlaybackPose>> PlaybackStream::Next(absl::Duration timeout) {
  auto newest = ReadOne(absl::Now() + timeout);
  while (real_time_ && newest.ok() && newest->has_value()) {
    // Not the infinite past, which gRPC takes for no deadline at all.
    auto newer = ReadOne(absl::UnixEpoch());
    if (newer.ok() && !newer->has_value()) break;
    newest = std::move(newer);
  }
  return newest;
}

absl::StatusOr<Poses> PlaybackStream::PoseAt(double seconds) {
  if (real_time_) {
    return absl::FailedPreconditionError("The server keeps this playback's clock. Use Next.");
  }
  RequestPose(seconds);
  const absl::Time deadline = absl::Now() + timeout_;
  while (true) {
    auto next = ReadOne(deadline);
    RETURN_IF_ERROR(next.status());
    std::optional<PlaybackPose>& read = *next;
    if (!read) return absl::DeadlineExceededError("No pose came within the client's timeout.");
    if (read->time == seconds) return std::move(read->pose);
  }
}

}  // namespace pegbar::client
