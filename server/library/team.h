#ifndef PEGBAR_SERVER_LIBRARY_TEAM_H_
#define PEGBAR_SERVER_LIBRARY_TEAM_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pegbar/v1/team_service.pb.h"
#include "server/library/library.h"

// The calls of TeamService.

namespace pegbar::library {

// Those at work on the data-blocks that the reader sees and `wanted` takes. It fits in a message.
absl::StatusOr<v1::Team> TeamOn(const Reader& reader,
                                absl::FunctionRef<bool(const v1::DataBlockName&)> wanted);

absl::StatusOr<v1::GetTeamResponse> GetTeam(const Reader& reader,
                                            const v1::GetTeamRequest& request);
absl::StatusOr<v1::AcquireLockResponse> AcquireLock(Library& library, const Caller& caller,
                                                    const v1::AcquireLockRequest& request);
absl::StatusOr<v1::ReleaseLockResponse> ReleaseLock(Library& library, const Caller& caller,
                                                    const v1::ReleaseLockRequest& request);
absl::StatusOr<v1::SetPresenceResponse> SetPresence(Library& library, const Caller& caller,
                                                    const v1::SetPresenceRequest& request);
absl::StatusOr<v1::ClearPresenceResponse> ClearPresence(Library& library, const Caller& caller,
                                                        const v1::ClearPresenceRequest& request);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_TEAM_H_
