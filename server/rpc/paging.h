#ifndef PEGBAR_SERVER_RPC_PAGING_H_
#define PEGBAR_SERVER_RPC_PAGING_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "server/library/library.h"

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

absl::StatusOr<Page> OpenPage(const library::Library& library, v1::ReadOptions read,
                              const std::string& token, uint64_t request_digest);

template <typename Request>
absl::StatusOr<Page> OpenPage(const library::Library& library, const Request& request) {
  Request rest = request;
  rest.clear_page_token();
  rest.clear_read();
  if constexpr (requires { rest.clear_page_size(); }) rest.clear_page_size();
  if constexpr (requires { rest.clear_known_layout(); }) rest.clear_known_layout();
  return OpenPage(library, request.read(), request.page_token(),
                  model::DigestOf(rest.GetTypeName(), rest.SerializeAsString()).low);
}

// The count of items for a page whose request asks for `requested`.
absl::StatusOr<int64_t> PageSize(int32_t requested, int64_t usual, int64_t most);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_PAGING_H_
