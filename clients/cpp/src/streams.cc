#include "pegbar/client/streams.h"

#include <utility>

#include "absl/time/clock.h"
#include "clients/cpp/src/connection.h"
#include "clients/cpp/src/join.h"
#include "clients/cpp/src/sent_layout.h"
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
  RETURN_IF_ERROR(AdoptLayout(*reply.mutable_layout(), layout_));
  revision_ = reply.revision();
  total_count_ = reply.total_count();
  return absl::OkStatus();
}

absl::StatusOr<bool> PoseStream::ReadBatch(v1::Poses& batch) {
  RETURN_IF_ERROR(failure_);
  v1::StreamPosesResponse reply;
  auto more = ReadWithin(*stream_, timeout_, reply);
  if (more.ok()) {
    Append(std::move(*reply.mutable_poses()), batch);
  } else {
    // The call would outlast a timeout, and go on without the poses that Rest had gathered.
    failure_ = more.status();
    stream_->Cancel();
  }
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

}  // namespace pegbar::client
