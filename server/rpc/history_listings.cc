#include "server/rpc/history_listings.h"

#include "absl/strings/numbers.h"
#include "server/library/history_reads.h"
#include "server/model/lookup.h"
#include "server/rpc/paging.h"

namespace pegbar::rpc {
namespace {

// Each key may have a commit of its own, with a message of 4 KiB.
constexpr int64_t kKeysInBlamePage = 500;

absl::Status CheckIsStored(const v1::ReadOptions& read) {
  if (read.draft().empty() && !read.has_within()) return absl::OkStatus();
  return model::InvalidValue(
      "only what is stored has a history, so this takes no draft or version");
}

}  // namespace

absl::StatusOr<v1::ListHistoryResponse> Answer(const library::Reader& reader,
                                               const v1::ListHistoryRequest& request) {
  RETURN_IF_ERROR(CheckIsStored(request.read()));
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const int64_t size, PageSize(request.page_size(), 100, kUsualPage));
  model::Revision through = 0;
  if (!absl::SimpleAtoi(page.cursor, &through) || through > page.snapshot.revision())
    through = page.snapshot.revision();
  v1::ListHistoryResponse response;
  response.set_revision(page.snapshot.revision());
  ASSIGN_OR_RETURN(through,
                   library::ListHistory(reader, page.snapshot, request, through, size, response));
  if (through > 0) response.set_next_page_token(page.NextToken(0, model::Text(through)));
  return response;
}

absl::StatusOr<v1::BlameKeysResponse> Answer(const library::Reader& reader,
                                             const v1::BlameKeysRequest& request) {
  RETURN_IF_ERROR(CheckIsStored(request.read()));
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const model::ChannelPlace place,
                   FindChannelPlace(page.snapshot, request.channel()));
  ASSIGN_OR_RETURN(const model::RecordPtr channel, model::FindChannel(place));
  ASSIGN_OR_RETURN(const int64_t size,
                   PageSize(request.page_size(), kKeysInBlamePage, kKeysInBlamePage));
  ASSIGN_OR_RETURN(const model::KeySpan span,
                   model::KeyTree(page.snapshot, *channel)
                       .Select(request.has_range() ? &request.range() : nullptr));
  const int64_t first = std::min(span.begin + page.position, span.end);
  ASSIGN_OR_RETURN(
      v1::BlameKeysResponse response,
      library::BlameKeys(reader, page.snapshot, page.snapshot.revision(), place.animation->id(),
                         *channel, {first, std::min(first + size, span.end)}));
  if (first + size < span.end) response.set_next_page_token(page.NextToken(page.position + size));
  return response;
}

absl::StatusOr<v1::GetUndoStateResponse> Answer(const library::Reader& reader,
                                                const v1::GetUndoStateRequest& /*request*/) {
  return library::GetUndoState(reader);
}

}  // namespace pegbar::rpc
