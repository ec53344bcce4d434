#include "server/rpc/ghosts.h"

#include <algorithm>

#include "server/library/ghosts.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/rpc/paging.h"
#include "server/tools/apply.h"
#include "server/tools/trails.h"

namespace pegbar::rpc {

absl::StatusOr<int> GhostsThatFit(const tools::GhostSet& set, size_t taken) {
  if (std::max(taken, set.BytesOfGhost()) > kMaxReplyBytes) {
    return model::LimitExceeded(
        "a ghost of ", set.layout().targets_size(),
        " targets, or their names, would pass 4 MiB; ask for fewer at once");
  }
  return std::min<size_t>(model::kMaxGhosts,
                          (kMaxReplyBytes - taken) / std::max<size_t>(1, set.BytesOfGhost()));
}

absl::StatusOr<v1::GetGhostsResponse> Answer(const library::Reader& reader,
                                             const v1::GetGhostsRequest& request) {
  v1::GetGhostsRequest undrafted = request;
  undrafted.mutable_read()->clear_draft();
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, undrafted));
  ASSIGN_OR_RETURN(const model::Snapshot drafted,
                   tools::WithDraft(page.snapshot, request.read().draft()));
  ASSIGN_OR_RETURN(const library::Ghosts ghosts,
                   FindGhosts(reader, page.snapshot, drafted, request.query()));
  tools::GhostSet& set = *ghosts.set;
  const std::string shared_drafts = model::Text(ghosts.shared_drafts.low);
  v1::GetGhostsResponse response;
  response.set_revision(page.snapshot.revision());
  v1::GhostSet& message = *response.mutable_set();
  if (request.page_token().empty()) {
    message = set.outline();
    if (request.known_layout() != set.layout().fingerprint())
      *message.mutable_layout() = set.layout();
    *message.mutable_value_layout() = set.value_layout();
  } else if (page.cursor != shared_drafts) {
    return model::Error(
        v1::ERROR_REASON_CONFLICT,
        "a shared draft has changed since the first page; ask again, or stream the ghosts");
  }
  ASSIGN_OR_RETURN(const int room, GhostsThatFit(set, message.ByteSizeLong()));
  const int64_t end = std::min<int64_t>(set.size(), page.position + room);
  for (int64_t i = page.position; i < end; ++i)
    RETURN_IF_ERROR(set.Append(static_cast<int>(i), message));
  if (end < set.size()) response.set_next_page_token(page.NextToken(end, shared_drafts));
  return response;
}

absl::StatusOr<v1::GetTrailsResponse> Answer(const library::Reader& reader,
                                             const v1::GetTrailsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  v1::GetTrailsResponse response;
  response.set_revision(page.snapshot.revision());
  ASSIGN_OR_RETURN(const int64_t next, tools::TraceTrails(page.snapshot, request, page.position,
                                                          kMaxReplyBytes, response));
  if (next > 0) response.set_next_page_token(page.NextToken(next));
  return response;
}

}  // namespace pegbar::rpc
