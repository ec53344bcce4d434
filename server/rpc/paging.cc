#include "server/rpc/paging.h"

#include <algorithm>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "server/model/error.h"

namespace pegbar::rpc {

std::string Page::NextToken(int64_t next_position, std::string_view next_cursor) const {
  return absl::WebSafeBase64Escape(
      model::Text(request_digest, " ", snapshot.revision(), " ", next_position, " ", next_cursor));
}

absl::StatusOr<Page> OpenPage(const library::Reader& reader, v1::ReadOptions read,
                              const std::string& token, uint64_t request_digest) {
  int64_t position = 0;
  std::string cursor;
  if (!token.empty()) {
    std::string text;
    absl::WebSafeBase64Unescape(token, &text);
    const std::vector<std::string> parts = absl::StrSplit(text, absl::MaxSplits(' ', 3));
    model::Revision revision = 0;
    if (parts.size() != 4 || parts[0] != model::Text(request_digest) ||
        !absl::SimpleAtoi(parts[1], &revision) || !absl::SimpleAtoi(parts[2], &position) ||
        position < 0 || position > INT32_MAX) {
      return model::InvalidValue("the page token is not from this list; start again without one");
    }
    read.set_revision(revision);
    cursor = parts[3];
  }
  ASSIGN_OR_RETURN(model::Snapshot snapshot, reader.Read(read));
  return Page{std::move(snapshot), position, std::move(cursor), request_digest};
}

absl::StatusOr<int64_t> PageSize(int32_t requested, int64_t usual, int64_t most) {
  if (requested < 0) return model::InvalidValue("the page size, ", requested, ", is negative");
  return std::min<int64_t>(requested == 0 ? usual : requested, most);
}

}  // namespace pegbar::rpc
