#ifndef PEGBAR_SERVER_RPC_PAGING_H_
#define PEGBAR_SERVER_RPC_PAGING_H_

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "server/library/reader.h"
#include "server/model/error.h"

namespace pegbar::rpc {

// What a reply may hold, leaving room for its framing within gRPC's default limit of 4 MiB.
inline constexpr size_t kMaxReplyBytes = (size_t{4} << 20) - 4096;

// Where a page starts. Its token names the revision of the first page, so that none is missed or
// seen twice, and is tied to the rest of the request.
struct Page {
  model::Snapshot snapshot;
  int64_t position = 0;
  std::string cursor;  // For lists that cannot seek by position.
  uint64_t request_digest = 0;

  std::string NextToken(int64_t next_position, std::string_view next_cursor = {}) const;
};

absl::StatusOr<Page> OpenPage(const library::Reader& reader, v1::ReadOptions read,
                              const std::string& token, uint64_t request_digest);

template <typename Request>
absl::StatusOr<Page> OpenPage(const library::Reader& reader, const Request& request) {
  Request rest = request;
  rest.clear_page_token();
  rest.clear_read();
  if constexpr (requires { rest.clear_page_size(); }) rest.clear_page_size();
  if constexpr (requires { rest.clear_known_layout(); }) rest.clear_known_layout();
  return OpenPage(reader, request.read(), request.page_token(),
                  model::DigestOf(rest.GetTypeName(), rest.SerializeAsString()).low);
}

// The count of items for a page whose request asks for `requested`.
absl::StatusOr<int64_t> PageSize(int32_t requested, int64_t usual, int64_t most);

inline constexpr int64_t kUsualPage = 1'000;
inline constexpr int64_t kLargestPage = 10'000;
// A page ends once it is past this. No item is over 1 MiB.
inline constexpr size_t kFullPageBytes = size_t{2} << 20;

// One page of `items`, each turned into a message of the response's `list`, or a StatusOr of one.
template <typename Response, typename Message, typename Items, typename Convert>
absl::StatusOr<Response> PageOf(const Page& page, int32_t page_size, const Items& items,
                                google::protobuf::RepeatedPtrField<Message>* (Response::*list)(),
                                const Convert& convert) {
  ASSIGN_OR_RETURN(const int64_t size, PageSize(page_size, kUsualPage, kLargestPage));
  Response response;
  response.set_revision(page.snapshot.revision());
  const int64_t end = std::min<int64_t>(page.position + size, items.size());
  int64_t next = page.position;
  for (size_t bytes = 0; next < end && bytes < kFullPageBytes; ++next) {
    ASSIGN_OR_RETURN(Message message, absl::StatusOr<Message>(convert(items[next])));
    bytes += (*(response.*list)()->Add() = std::move(message)).ByteSizeLong();
  }
  if (next < std::ssize(items)) response.set_next_page_token(page.NextToken(next));
  return response;
}

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_PAGING_H_
