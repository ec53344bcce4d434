#include "pegbar/client/sharing.h"

#include <functional>
#include <map>
#include <utility>

#include "clients/cpp/src/calls.h"

// The unary calls of HistoryService, TeamService and AdminService.
namespace pegbar::client {

absl::StatusOr<HistoryListing> Client::ListHistory(const HistoryOptions& options,
                                                   const v1::ReadOptions& read) const {
  v1::ListHistoryRequest request;
  request.set_data_block(options.data_block);
  request.set_all_libraries(options.libraries == Libraries::kAll);
  request.set_author(options.author);
  *request.mutable_read() = connection_->Reading(read);
  const int page_size = connection_->options().page_size;
  request.set_page_size(page_size > 0 ? page_size : options.limit);
  HistoryListing all;
  const auto full = [&] { return options.limit > 0 && std::ssize(all.items) >= options.limit; };
  do {
    v1::ListHistoryResponse page;
    RETURN_IF_ERROR(connection_->Call(request, page));
    all.revision = page.revision();
    all.oldest_revision = page.oldest_revision();
    for (v1::HistoryEntry& entry : *page.mutable_entries()) {
      if (!full()) all.items.push_back(std::move(entry));
    }
    request.set_page_token(page.next_page_token());
  } while (!full() && !request.page_token().empty());
  return all;
}

absl::StatusOr<v1::BlameKeysResponse> Client::BlameKeys(const v1::ChannelAddress& channel,
                                                        const std::optional<v1::FrameRange>& range,
                                                        const v1::ReadOptions& read) const {
  v1::BlameKeysRequest request;
  *request.mutable_channel() = channel;
  if (range) *request.mutable_range() = *range;
  v1::BlameKeysResponse all;
  std::map<int64_t, v1::HistoryEntry, std::greater<>> entries;
  const auto take = [&](const v1::BlameKeysResponse& page) {
    all.set_revision(page.revision());
    all.mutable_frames()->MergeFrom(page.frames());
    all.mutable_revisions()->MergeFrom(page.revisions());
    for (const v1::HistoryEntry& entry : page.entries())
      entries.try_emplace(entry.revision(), entry);
  };
  RETURN_IF_ERROR(ForEachPage<v1::BlameKeysResponse>(*connection_, request, read, take));
  for (auto& [revision, entry] : entries) *all.add_entries() = std::move(entry);
  return all;
}

absl::StatusOr<v1::GetUndoStateResponse> Client::GetUndoState() const {
  return Call<v1::GetUndoStateResponse>(*connection_, v1::GetUndoStateRequest());
}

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

absl::StatusOr<v1::CreateTokenResponse> Client::CreateToken(v1::Token token) const {
  v1::CreateTokenRequest request;
  *request.mutable_token() = std::move(token);
  return Call<v1::CreateTokenResponse>(*connection_, request);
}

absl::StatusOr<std::vector<v1::Token>> Client::ListTokens() const {
  v1::ListTokensRequest request;
  request.set_page_size(connection_->options().page_size);
  std::vector<v1::Token> tokens;
  do {
    v1::ListTokensResponse page;
    RETURN_IF_ERROR(connection_->Call(request, page));
    tokens.insert(tokens.end(), page.tokens().begin(), page.tokens().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return tokens;
}

absl::StatusOr<v1::Token> Client::RevokeToken(const std::string& id) const {
  v1::RevokeTokenRequest request;
  request.set_token(id);
  v1::RevokeTokenResponse reply;
  RETURN_IF_ERROR(connection_->Call(request, reply));
  return std::move(*reply.mutable_token());
}

absl::StatusOr<v1::PruneHistoryResponse> Client::PruneHistory(int64_t keep_from,
                                                              bool dry_run) const {
  v1::PruneHistoryRequest request;
  request.set_from_revision(keep_from);
  request.set_dry_run(dry_run);
  return Call<v1::PruneHistoryResponse>(*connection_, request);
}

absl::StatusOr<v1::PruneHistoryResponse> Client::PruneHistory(absl::Time keep_from,
                                                              bool dry_run) const {
  const timespec time = absl::ToTimespec(keep_from);
  v1::PruneHistoryRequest request;
  request.mutable_from_time()->set_seconds(time.tv_sec);
  request.mutable_from_time()->set_nanos(static_cast<int32_t>(time.tv_nsec));
  request.set_dry_run(dry_run);
  return Call<v1::PruneHistoryResponse>(*connection_, request);
}

}  // namespace pegbar::client
