#include "server/rpc/timeline.h"

#include "server/model/error.h"
#include "server/model/lookup.h"
#include "server/rpc/paging.h"
#include "server/tools/events.h"
#include "server/tools/summary.h"

namespace pegbar::rpc {

absl::StatusOr<v1::FindEventsResponse> Answer(const library::Reader& reader,
                                              const v1::FindEventsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const model::BlockPtr animation,
                   FindAnimation(page.snapshot, request.animation()));
  ASSIGN_OR_RETURN(const std::vector<tools::Occurrence> found,
                   tools::FindEvents({page.snapshot, animation}, request.start(), request.end()));
  return PageOf(page, request.page_size(), found, &v1::FindEventsResponse::mutable_occurrences,
                [](const tools::Occurrence& each) { return each.ToMessage(); });
}

absl::StatusOr<v1::SummarizeKeysResponse> Answer(const library::Reader& reader,
                                                 const v1::SummarizeKeysRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const std::vector<v1::SummaryRow> rows,
                   tools::SummarizeKeys(page.snapshot, request));
  return PageOf(page, request.page_size(), rows, &v1::SummarizeKeysResponse::mutable_rows,
                std::identity());
}

}  // namespace pegbar::rpc
