#include "pegbar/client/tools.h"

#include <utility>

#include "clients/cpp/src/calls.h"
#include "clients/cpp/src/download.h"

namespace pegbar::client {

v1::ToolScope ScopeOf(std::string animation, const std::optional<v1::FrameRange>& range) {
  return ScopeOf(ChannelsOf(std::move(animation)), range);
}

v1::ToolScope ScopeOf(v1::ChannelSelector channels, const std::optional<v1::FrameRange>& range) {
  v1::ToolScope scope;
  *scope.mutable_channels() = std::move(channels);
  if (range) *scope.mutable_range() = *range;
  return scope;
}

v1::ToolScope ToLayer(v1::ToolScope scope, std::string name) {
  scope.set_to_layer(std::move(name));
  return scope;
}

v1::ToolScope ToAnimation(v1::ToolScope scope, std::string name) {
  scope.set_to_animation(std::move(name));
  return scope;
}

v1::ToolScope Overwriting(v1::ToolScope scope, std::string layer) {
  scope.set_overwrite(true);
  if (!layer.empty()) scope.mutable_channels()->set_layer(std::move(layer));
  return scope;
}

absl::StatusOr<v1::TryEditsResponse> Client::TryEdits(const Edits& edits,
                                                      const ToolProgress& progress,
                                                      const v1::ReadOptions& read) const {
  v1::TryEditsRequest request;
  *request.mutable_edits() = edits.list();
  *request.mutable_read() = connection_->Reading(read);
  v1::TryEditsResponse outcome;
  const auto take = [&](v1::TryEditsResponse& reply) {
    if (!reply.has_progress()) {
      outcome = std::move(reply);
    } else if (progress && !progress(reply.progress())) {
      return absl::CancelledError("The tool was cancelled.");
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(connection_->Retry([&](absl::Time /*deadline*/) {
    return Download<v1::TryEditsResponse>(*connection_, request, take);
  }));
  return outcome;
}

absl::StatusOr<v1::CheckMotionResponse> Client::CheckMotion(v1::CheckMotionRequest request) const {
  return Read<v1::CheckMotionResponse>(*connection_, std::move(request));
}

absl::StatusOr<v1::FindTransitionsResponse> Client::FindTransitions(
    v1::FindTransitionsRequest request) const {
  return Read<v1::FindTransitionsResponse>(*connection_, std::move(request));
}

absl::StatusOr<v1::MapJointsResponse> Client::MapJoints(v1::MapJointsRequest request) const {
  return Read<v1::MapJointsResponse>(*connection_, std::move(request));
}

absl::StatusOr<v1::SearchMotionResponse> Client::SearchMotion(
    v1::SearchMotionRequest request) const {
  return Read<v1::SearchMotionResponse>(*connection_, std::move(request));
}

}  // namespace pegbar::client
