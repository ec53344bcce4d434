#include "pegbar/client/streams.h"

#include <utility>

#include "absl/time/clock.h"
#include "clients/cpp/src/connection.h"
#include "clients/cpp/src/join.h"
#include "clients/cpp/src/resuming_stream.h"
#include "clients/cpp/src/status.h"
#include "pegbar/v1/evaluation_service.pb.h"

namespace pegbar::client {
namespace {

// False at the end of the stream.
absl::StatusOr<bool> ReadWithin(Stream& stream, absl::Duration timeout,
                                v1::StreamPosesResponse& reply) {
  const auto event = stream.Read(reply, absl::Now() + timeout);
  RETURN_IF_ERROR(event.status());
  if (*event == Stream::Event::kTimeout) {
    return absl::DeadlineExceededError("No poses came within the client's timeout.");
  }
  return *event == Stream::Event::kMessage;
}

}  // namespace

PoseStream::PoseStream(std::unique_ptr<Stream> stream, absl::Duration timeout)
    : stream_(std::move(stream)), timeout_(timeout) {}
PoseStream::PoseStream(PoseStream&&) noexcept = default;
PoseStream& PoseStream::operator=(PoseStream&&) noexcept = default;
PoseStream::~PoseStream() = default;

absl::Status PoseStream::ReadHeader() {
  v1::StreamPosesResponse reply;
  const auto more = ReadWithin(*stream_, timeout_, reply);
  RETURN_IF_ERROR(more.status());
  if (!reply.has_layout()) return absl::InternalError("The server sent no layout for the poses.");
  auto layout = Layout::Create(std::move(*reply.mutable_layout()));
  RETURN_IF_ERROR(layout.status());
  layout_ = *std::move(layout);
  revision_ = reply.revision();
  total_count_ = reply.total_count();
  return absl::OkStatus();
}

absl::StatusOr<bool> PoseStream::ReadBatch(v1::Poses& batch) {
  v1::StreamPosesResponse reply;
  auto more = ReadWithin(*stream_, timeout_, reply);
  Append(std::move(*reply.mutable_poses()), batch);
  return more;
}

absl::StatusOr<std::optional<Poses>> PoseStream::Next() {
  v1::Poses batch;
  const auto more = ReadBatch(batch);
  RETURN_IF_ERROR(more.status());
  if (!*more) return std::nullopt;
  return Poses::Create(revision_, layout_, std::move(batch));
}

absl::StatusOr<Poses> PoseStream::Rest() {
  v1::Poses all;
  while (true) {
    const auto more = ReadBatch(all);
    RETURN_IF_ERROR(more.status());
    if (!*more) return Poses::Create(revision_, layout_, std::move(all));
  }
}

GhostStream::GhostStream(std::unique_ptr<Call> call) : call_(std::move(call)) {}
GhostStream::GhostStream(GhostStream&&) noexcept = default;
GhostStream& GhostStream::operator=(GhostStream&&) noexcept = default;
GhostStream::~GhostStream() = default;

void GhostStream::MovePlayhead(double frame) {
  v1::StreamGhostsRequest request;
  request.set_playhead(frame);
  call_->Write(request, [&](auto& opening) { opening.mutable_query()->set_playhead(frame); });
}

void GhostStream::SetQuery(const v1::GhostQuery& query) {
  v1::StreamGhostsRequest request;
  *request.mutable_query() = query;
  call_->Write(request, [&](auto& opening) { *opening.mutable_query() = query; });
}

void GhostStream::SetDraft(const Edits& draft, const std::string& request_id) {
  v1::StreamGhostsRequest request;
  *request.mutable_draft()->mutable_edits() = draft.list();
  request.mutable_draft()->set_request_id(request_id);
  call_->Write(request, [&](auto& opening) { *opening.mutable_draft() = request.draft(); });
}

void GhostStream::Cancel() { call_->Cancel(); }

absl::StatusOr<std::optional<GhostSet>> GhostStream::Next(absl::Duration timeout) {
  const absl::Time deadline = absl::Now() + timeout;
  // Acknowledging any earlier would let the next set grow stale while the caller is busy.
  if (const auto set = std::exchange(unacknowledged_, std::nullopt)) {
    v1::StreamGhostsRequest request;
    request.set_acknowledged_set(*set);
    call_->Write(request, [](auto& /*opening*/) {});
  }
  v1::StreamGhostsResponse reply;
  while (true) {
    const auto arrival = call_->Read(reply, deadline);
    RETURN_IF_ERROR(arrival.status());
    if (*arrival == Arrival::kTimeout) return std::nullopt;
    if (*arrival == Arrival::kBroken) {
      parts_.Clear();
      continue;
    }
    if (reply.has_layout()) {
      auto layout = Layout::Create(std::move(*reply.mutable_layout()));
      RETURN_IF_ERROR(layout.status());
      layout_ = *std::move(layout);
    }
    Append(std::move(*reply.mutable_ghosts()), parts_);
    if (!reply.continued()) break;
  }
  unacknowledged_ = reply.set_number();
  auto ghosts = Poses::Create(reply.revision(), layout_, std::exchange(parts_, {}));
  RETURN_IF_ERROR(ghosts.status());
  return GhostSet{reply.playhead(), *std::move(ghosts)};
}

}  // namespace pegbar::client
