#include <functional>
#include <map>
#include <utility>

#include "clients/cpp/src/calls.h"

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
    for (const v1::HistoryEntry& entry : page.entries()) {
      entries.try_emplace(entry.revision(), entry);
    }
  };
  RETURN_IF_ERROR(ForEachPage<v1::BlameKeysResponse>(*connection_, request, read, take));
  for (auto& [revision, entry] : entries) *all.add_entries() = std::move(entry);
  return all;
}

absl::StatusOr<v1::GetUndoStateResponse> Client::GetUndoState() const {
  return Call<v1::GetUndoStateResponse>(*connection_, v1::GetUndoStateRequest());
}

}  // namespace pegbar::client
