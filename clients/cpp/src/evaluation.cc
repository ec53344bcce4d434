#include <utility>

#include "clients/cpp/src/calls.h"
#include "clients/cpp/src/join.h"
#include "clients/cpp/src/layout_cache.h"
#include "pegbar/v1/evaluation_service.pb.h"

namespace pegbar::client {
namespace {

// The poses of a reply, with the layout that it brings or else the one that the caller knew.
template <typename Reply>
absl::StatusOr<Poses> ToPoses(LayoutCache& layouts, const v1::PoseQuery& query,
                              std::shared_ptr<const Layout> layout, Reply& reply,
                              v1::Poses& poses) {
  if (reply.has_layout()) {
    auto sent = layouts.Remember(query, std::move(*reply.mutable_layout()));
    RETURN_IF_ERROR(sent.status());
    layout = *std::move(sent);
  }
  return Poses::Create(reply.revision(), std::move(layout), std::move(poses));
}

}  // namespace

absl::StatusOr<Poses> Client::Evaluate(const v1::PoseQuery& query, const v1::Times& times,
                                       const v1::ReadOptions& read) const {
  v1::EvaluateRequest request;
  *request.mutable_query() = query;
  *request.mutable_times() = times;
  *request.mutable_read() = connection_->Reading(read);
  auto known = layouts_->Find(query);
  if (known) request.set_known_layout(known->message().fingerprint());
  v1::EvaluateResponse reply;
  const absl::Status status = connection_->Call(request, reply);
  if (ReasonOf(status) == v1::ERROR_REASON_REPLY_TOO_LARGE) {
    return Retrying(*connection_, [&]() -> absl::StatusOr<Poses> {
      auto stream = OpenPoses(query, times, read);
      RETURN_IF_ERROR(stream.status());
      // Without its names, a crowd's pose may fit in one reply.
      RETURN_IF_ERROR(layouts_->Remember(query, stream->layout().message()).status());
      return stream->Rest();
    });
  }
  RETURN_IF_ERROR(status);
  return ToPoses(*layouts_, query, std::move(known), reply, *reply.mutable_poses());
}

absl::StatusOr<Poses> Client::Evaluate(const v1::PoseQuery& query, double frame,
                                       const v1::ReadOptions& read) const {
  return Evaluate(query, AtFrames({frame}), read);
}

absl::StatusOr<PoseStream> Client::StreamPoses(const v1::PoseQuery& query, const v1::Times& times,
                                               const v1::ReadOptions& read) const {
  return Retrying(*connection_, [&] { return OpenPoses(query, times, read); });
}

absl::StatusOr<PoseStream> Client::OpenPoses(const v1::PoseQuery& query, const v1::Times& times,
                                             const v1::ReadOptions& read) const {
  v1::StreamPosesRequest request;
  *request.mutable_query() = query;
  *request.mutable_times() = times;
  *request.mutable_read() = connection_->Reading(read);
  auto stream = connection_->Open(*v1::StreamPosesRequest::descriptor(),
                                  v1::StreamPosesResponse::default_instance());
  stream->Write(request, /*last=*/true);
  PoseStream poses(std::move(stream), connection_->options().timeout);
  RETURN_IF_ERROR(poses.ReadHeader());
  return poses;
}

absl::StatusOr<ShutterSamples> Client::SampleShutter(const v1::PoseQuery& query,
                                                     const v1::Times& times,
                                                     const v1::Shutter& shutter,
                                                     const v1::ReadOptions& read) const {
  v1::SampleShutterRequest request;
  *request.mutable_query() = query;
  *request.mutable_times() = times;
  *request.mutable_shutter() = shutter;
  auto known = layouts_->Find(query);
  if (known) request.set_known_layout(known->message().fingerprint());
  const auto join = [](v1::SampleShutterResponse& page, v1::SampleShutterResponse& all) {
    Append(std::move(*page.mutable_poses()), *all.mutable_poses());
  };
  auto all = JoinPages<v1::SampleShutterResponse>(*connection_, request, read, join);
  RETURN_IF_ERROR(all.status());
  auto poses = ToPoses(*layouts_, query, std::move(known), *all, *all->mutable_poses());
  RETURN_IF_ERROR(poses.status());
  return ShutterSamples{{all->offsets().begin(), all->offsets().end()},
                        {all->weights().begin(), all->weights().end()},
                        *std::move(poses)};
}

}  // namespace pegbar::client
