#include <utility>

#include "clients/cpp/src/calls.h"

namespace pegbar::client {

absl::StatusOr<v1::GetCallerResponse> Client::GetCaller() const {
  return Call<v1::GetCallerResponse>(*connection_, v1::GetCallerRequest());
}

absl::StatusOr<v1::GetTeamResponse> Client::GetTeam(const std::string& data_block) const {
  v1::GetTeamRequest request;
  request.set_data_block(data_block);
  request.set_library(library());
  return Call<v1::GetTeamResponse>(*connection_, request);
}

absl::StatusOr<v1::AcquireLockResponse> Client::AcquireLock(const std::string& data_block,
                                                            const LockOptions& options) const {
  v1::AcquireLockRequest request;
  request.set_data_block(data_block);
  request.set_layer(options.layer);
  request.set_slot(options.slot);
  request.set_note(options.note);
  request.set_seconds(absl::ToDoubleSeconds(options.lease));
  request.set_library(library());
  return Call<v1::AcquireLockResponse>(*connection_, request);
}

absl::StatusOr<v1::AcquireLockResponse> Client::RenewLock(const std::string& lock,
                                                          absl::Duration lease) const {
  v1::AcquireLockRequest request;
  request.set_renew(lock);
  request.set_seconds(absl::ToDoubleSeconds(lease));
  request.set_library(library());
  return Call<v1::AcquireLockResponse>(*connection_, request);
}

absl::StatusOr<v1::ReleaseLockResponse> Client::ReleaseLock(const std::string& lock,
                                                            bool force) const {
  v1::ReleaseLockRequest request;
  request.set_lock(lock);
  request.set_force(force);
  return Call<v1::ReleaseLockResponse>(*connection_, request);
}

absl::Status Client::SetPresence(v1::Presence presence, absl::Duration lease) const {
  if (presence.library().empty()) presence.set_library(library());
  v1::SetPresenceRequest request;
  *request.mutable_presence() = std::move(presence);
  request.set_seconds(absl::ToDoubleSeconds(lease));
  return Call<v1::SetPresenceResponse>(*connection_, request).status();
}

absl::Status Client::ClearPresence(const std::string& presence) const {
  v1::ClearPresenceRequest request;
  request.set_presence(presence);
  return Call<v1::ClearPresenceResponse>(*connection_, request).status();
}

}  // namespace pegbar::client
