#include "server/rpc/tools.h"

#include <chrono>

#include "server/library/background.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/tools/apply.h"
#include "server/tools/reports.h"

namespace pegbar::rpc {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kBetweenReports(100);

absl::StatusOr<v1::TryEditsResponse> Try(const model::Snapshot& snapshot,
                                         const v1::TryEditsRequest& request) {
  edit::Transaction transaction(snapshot);
  v1::TryEditsResponse outcome;
  ASSIGN_OR_RETURN(*outcome.mutable_results(), tools::Apply(transaction, request.edits()));
  for (const std::string& warning : transaction.warnings()) outcome.add_warnings(warning);
  RETURN_IF_ERROR(std::move(transaction).Finish().status());
  return outcome;
}

template <typename Response, typename Request>
absl::StatusOr<Response> InBackground(const library::Reader& reader, const Request& request,
                                      absl::StatusOr<Response> (*work)(const model::Snapshot&,
                                                                       const Request&)) {
  ASSIGN_OR_RETURN(const model::Snapshot snapshot, reader.Read(request.read()));
  absl::StatusOr<Response> response;
  library::RunInBackground([&] { response = work(snapshot, request); });
  if (response.ok()) response->set_revision(snapshot.revision());
  return response;
}

}  // namespace

absl::Status Answer(const library::Reader& reader, const v1::TryEditsRequest& request,
                    absl::FunctionRef<bool(const v1::TryEditsResponse&)> send) {
  if (request.edits().empty()) return model::InvalidValue("there are no edits to try");
  Clock::time_point next_report;
  const auto report = [&](std::string_view step, double share) {
    if (Clock::now() < next_report) return;
    v1::TryEditsResponse response;
    response.mutable_progress()->set_step(std::string(step));
    response.mutable_progress()->set_share(share);
    send(response);  // If the caller has gone, the work is cancelled too.
    next_report = Clock::now() + kBetweenReports;
  };
  model::Cancellation reporting([call = model::Cancellation::Current()] { return call->Check(); },
                                report);
  const model::Cancellation::Scope scope(&reporting);
  ASSIGN_OR_RETURN(const v1::TryEditsResponse outcome, InBackground(reader, request, Try));
  return send(outcome) ? absl::OkStatus()
                       : model::Error(v1::ERROR_REASON_CANCELLED, "the caller has gone");
}

absl::StatusOr<v1::CheckMotionResponse> Answer(const library::Reader& reader,
                                               const v1::CheckMotionRequest& request) {
  return InBackground(reader, request, tools::CheckMotion);
}

absl::StatusOr<v1::FindTransitionsResponse> Answer(const library::Reader& reader,
                                                   const v1::FindTransitionsRequest& request) {
  return InBackground(reader, request, tools::FindTransitions);
}

absl::StatusOr<v1::MapJointsResponse> Answer(const library::Reader& reader,
                                             const v1::MapJointsRequest& request) {
  return InBackground(reader, request, tools::MapJoints);
}

}  // namespace pegbar::rpc
