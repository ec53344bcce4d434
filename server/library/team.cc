#include "server/library/team.h"

#include <spdlog/spdlog.h>

#include "absl/time/clock.h"
#include "server/edit/fields.h"
#include "server/library/locks.h"
#include "server/library/presences.h"
#include "server/model/error.h"

namespace pegbar::library {
namespace {

constexpr size_t kMaxTeamBytes = size_t{3} << 20;

void CutToSize(v1::Team& team) {
  if (team.ByteSizeLong() <= kMaxTeamBytes) return;
  team.set_truncated(true);
  for (v1::Presence& presence : *team.mutable_presences()) presence.clear_draft();
  while (team.ByteSizeLong() > kMaxTeamBytes) {
    team.mutable_presences()->DeleteSubrange(team.presences_size() / 2,
                                             team.presences_size() - team.presences_size() / 2);
    team.mutable_locks()->DeleteSubrange(team.locks_size() / 2,
                                         team.locks_size() - team.locks_size() / 2);
  }
}

}  // namespace

absl::StatusOr<v1::Team> TeamOn(const Reader& reader,
                                absl::FunctionRef<bool(const v1::DataBlockName&)> wanted) {
  const model::Snapshot head = reader.Head();
  const absl::Time now = absl::Now();
  v1::Team team;
  ASSIGN_OR_RETURN(auto presences, reader.library().presences().List(head, wanted, now));
  for (v1::Presence& presence : presences) *team.add_presences() = std::move(presence);
  ASSIGN_OR_RETURN(auto locks, reader.library().locks().List(head, now));
  for (v1::Lock& lock : locks) {
    if (wanted(lock.data_block())) *team.add_locks() = std::move(lock);
  }
  CutToSize(team);
  return team;
}

absl::StatusOr<v1::GetTeamResponse> GetTeam(const Reader& reader,
                                            const v1::GetTeamRequest& request) {
  ASSIGN_OR_RETURN(const model::Snapshot head, reader.In(request.library()));
  model::BlockPtr only;
  if (!request.data_block().empty()) {
    ASSIGN_OR_RETURN(only, edit::FindSubject(head, request.data_block()));
  }
  const auto wanted = [&](const v1::DataBlockName& name) {
    return !only || name.id() == only->id();
  };
  v1::GetTeamResponse response;
  response.set_revision(head.revision());
  ASSIGN_OR_RETURN(*response.mutable_team(), TeamOn(reader, wanted));
  return response;
}

absl::StatusOr<v1::AcquireLockResponse> AcquireLock(Library& library, const Caller& caller,
                                                    const v1::AcquireLockRequest& request) {
  v1::AcquireLockResponse response;
  RETURN_IF_ERROR(library.BetweenCommits(caller.name, [&]() -> absl::Status {
    const Reader reader(library, caller);
    ASSIGN_OR_RETURN(const model::Snapshot head, reader.In(request.library()));
    response.set_revision(head.revision());
    ASSIGN_OR_RETURN(*response.mutable_lock(),
                     library.locks().Acquire(head, caller.name, request, absl::Now()));
    return absl::OkStatus();
  }));
  library.Announce({.team = true});
  return response;
}

absl::StatusOr<v1::ReleaseLockResponse> ReleaseLock(Library& library, const Caller& caller,
                                                    const v1::ReleaseLockRequest& request) {
  v1::ReleaseLockResponse response;
  RETURN_IF_ERROR(library.BetweenCommits(caller.name, [&]() -> absl::Status {
    const Reader reader(library, caller);
    ASSIGN_OR_RETURN(response,
                     library.locks().Release(reader.Head(), caller.name, request, absl::Now()));
    return absl::OkStatus();
  }));
  if (response.has_lock() && response.lock().user() != caller.name) {
    spdlog::info("{} broke the lock of {} on {}", model::Quoted(caller.name),
                 model::Quoted(response.lock().user()), response.lock().description());
  }
  library.Announce({.team = true});
  return response;
}

absl::StatusOr<v1::SetPresenceResponse> SetPresence(Library& library, const Caller& caller,
                                                    const v1::SetPresenceRequest& request) {
  auto response = library.presences().Set(Reader(library, caller), request, absl::Now());
  if (!response.ok()) return response;
  RETURN_IF_ERROR(library.CatchUp());
  library.Announce({.team = true});
  return response;
}

absl::StatusOr<v1::ClearPresenceResponse> ClearPresence(Library& library, const Caller& caller,
                                                        const v1::ClearPresenceRequest& request) {
  RETURN_IF_ERROR(library.presences().Clear(caller.name, request.presence(), absl::Now()));
  RETURN_IF_ERROR(library.CatchUp());
  library.Announce({.team = true});
  return v1::ClearPresenceResponse();
}

}  // namespace pegbar::library
