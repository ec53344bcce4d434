#include "server/rpc/listings.h"

#include <algorithm>

#include "server/eval/binding_report.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/key_tree.h"
#include "server/model/libraries.h"
#include "server/model/lookup.h"
#include "server/model/selection.h"
#include "server/model/skeleton.h"
#include "server/model/timing.h"
#include "server/rpc/paging.h"

namespace pegbar::rpc {
namespace {

using model::BlockPtr;
using model::RecordPtr;

constexpr int kUsersListed = 1'000;
constexpr int64_t kNamesInKeyPage = 3'000;
constexpr int64_t kValuesInKeyPage = 50'000;

// An Animation's records of one kind, by a field of theirs.
template <typename Order>
std::vector<RecordPtr> Sorted(const model::DataBlock& animation, std::string_view prefix,
                              const Order& order) {
  const std::span<const RecordPtr> stored = animation.Scan(prefix);
  std::vector<RecordPtr> records(stored.begin(), stored.end());
  std::ranges::stable_sort(records, {}, order);
  return records;
}

// The first `limit` from where the page starts.
absl::StatusOr<std::vector<std::string>> NameEntries(const Page& page,
                                                     const v1::ListDataBlocksRequest& request,
                                                     size_t limit) {
  // A frozen state keeps no libraries, only what lies beneath its data-block.
  if (!page.snapshot.state().empty()) {
    ASSIGN_OR_RETURN(auto entries,
                     page.snapshot.ScanIndex(model::kNamesPrefix, page.cursor, model::kAllEntries));
    std::erase_if(entries, [&](const std::string& entry) {
      return request.type() != v1::DATA_BLOCK_TYPE_UNSPECIFIED &&
             model::ParseNameEntry(entry).type() != request.type();
    });
    return entries;
  }
  std::vector<v1::Library> libraries(1);
  libraries[0].set_name(page.snapshot.library());
  if (request.all_libraries()) {
    ASSIGN_OR_RETURN(libraries, model::ListLibraries(page.snapshot));
  }
  std::vector<std::string> entries;
  for (const v1::Library& library : libraries) {
    if (entries.size() == limit) break;
    ASSIGN_OR_RETURN(std::vector<std::string> more,
                     page.snapshot.ScanIndex(model::NamesPrefix(library.name(), request.type()),
                                             page.cursor, limit - entries.size()));
    std::ranges::move(more, std::back_inserter(entries));
  }
  return entries;
}

}  // namespace

absl::StatusOr<v1::GetDataBlockResponse> Answer(const Reader& reader,
                                                const v1::GetDataBlockRequest& request) {
  ASSIGN_OR_RETURN(const model::Snapshot snapshot, reader.Read(request.read()));
  ASSIGN_OR_RETURN(BlockPtr block,
                   model::FindBlock(snapshot, request.data_block(), request.type()));
  if (request.resolve_override()) {
    ASSIGN_OR_RETURN(model::Referent resolved, model::ResolveOverride({snapshot, block}));
    block = std::move(resolved.block);
  }
  v1::GetDataBlockResponse response;
  response.set_revision(snapshot.revision());
  ASSIGN_OR_RETURN(*response.mutable_data_block(), model::ToMessage(snapshot, *block));
  return response;
}

absl::StatusOr<v1::ListDataBlocksResponse> Answer(const Reader& reader,
                                                  const v1::ListDataBlocksRequest& request) {
  RETURN_IF_ERROR(model::CheckEnum(request.type(), v1::DataBlockType_MAX, "the type"));
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const int64_t size, PageSize(request.page_size(), 100, kUsualPage));
  ASSIGN_OR_RETURN(const std::vector<std::string> entries, NameEntries(page, request, size + 1));
  v1::ListDataBlocksResponse response;
  response.set_revision(page.snapshot.revision());
  int64_t next = 0;
  for (size_t bytes = 0; next < std::min(size, std::ssize(entries)) && bytes < kFullPageBytes;) {
    ASSIGN_OR_RETURN(const BlockPtr block,
                     page.snapshot.Block(model::BlockOfIndexEntry(entries[next++])));
    ASSIGN_OR_RETURN(*response.add_data_blocks(), model::ToMessage(page.snapshot, *block));
    bytes += response.data_blocks().rbegin()->ByteSizeLong();
  }
  if (next < std::ssize(entries))
    response.set_next_page_token(page.NextToken(0, entries[next - 1]));
  return response;
}

absl::StatusOr<v1::ListJointsResponse> Answer(const Reader& reader,
                                              const v1::ListJointsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const BlockPtr skeleton, model::FindBlock(page.snapshot, request.skeleton(),
                                                             v1::DATA_BLOCK_TYPE_SKELETON));
  ASSIGN_OR_RETURN(const auto joints, model::LoadJoints(page.snapshot, *skeleton));
  return PageOf(page, request.page_size(), joints->list, &v1::ListJointsResponse::mutable_joints,
                std::identity());
}

absl::StatusOr<v1::ListSlotsResponse> Answer(const Reader& reader,
                                             const v1::ListSlotsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const BlockPtr animation, FindAnimation(page.snapshot, request.animation()));
  ASSIGN_OR_RETURN(const std::vector<BlockPtr> players, PlayersOf(page.snapshot, animation->id()));
  const auto with_users = [&](const RecordPtr& record) {
    v1::Slot slot = record->slot();
    for (const BlockPtr& player : players) {
      if (player->settings().assignment().slot() != slot.id()) continue;
      if (slot.users_size() < kUsersListed) slot.add_users(player->id());
      slot.set_user_count(slot.user_count() + 1);
    }
    return slot;
  };
  return PageOf(page, request.page_size(), animation->Slots(),
                &v1::ListSlotsResponse::mutable_slots, with_users);
}

absl::StatusOr<v1::ListLayersResponse> Answer(const Reader& reader,
                                              const v1::ListLayersRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const BlockPtr animation, FindAnimation(page.snapshot, request.animation()));
  return PageOf(page, request.page_size(), animation->Layers(),
                &v1::ListLayersResponse::mutable_layers,
                [](const RecordPtr& record) { return record->layer(); });
}

absl::StatusOr<v1::ListStripsResponse> Answer(const Reader& reader,
                                              const v1::ListStripsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const BlockPtr animation, FindAnimation(page.snapshot, request.animation()));
  ASSIGN_OR_RETURN(const std::vector<RecordPtr> layers, SelectLayers(*animation, request.layer()));
  std::vector<RecordPtr> strips;
  for (const RecordPtr& layer : layers) {
    std::ranges::move(animation->StripsOf(layer->layer().id()), std::back_inserter(strips));
  }
  if (request.layer().empty())
    std::ranges::move(animation->StripsOf({}), std::back_inserter(strips));
  return PageOf(page, request.page_size(), strips, &v1::ListStripsResponse::mutable_strips,
                [](const RecordPtr& record) { return record->strip(); });
}

absl::StatusOr<v1::ListChannelsResponse> Answer(const Reader& reader,
                                                const v1::ListChannelsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   FindAnimation(page.snapshot, request.channels().animation()));
  ASSIGN_OR_RETURN(const std::vector<RecordPtr> channels,
                   SelectChannels(page.snapshot, *animation, request.channels()));
  return PageOf(page, request.page_size(), channels, &v1::ListChannelsResponse::mutable_channels,
                [&](const RecordPtr& record) { return model::ToMessage(*animation, *record); });
}

absl::StatusOr<v1::ListChannelSetsResponse> Answer(const Reader& reader,
                                                   const v1::ListChannelSetsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const BlockPtr animation, FindAnimation(page.snapshot, request.animation()));
  const std::vector<RecordPtr> sets =
      Sorted(*animation, model::kChannelSetPrefix,
             [](const RecordPtr& set) -> std::string_view { return set->channel_set().name(); });
  return PageOf(page, request.page_size(), sets, &v1::ListChannelSetsResponse::mutable_channel_sets,
                [](const RecordPtr& record) { return record->channel_set(); });
}

absl::StatusOr<v1::ListNamedRangesResponse> Answer(const Reader& reader,
                                                   const v1::ListNamedRangesRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const BlockPtr animation, FindAnimation(page.snapshot, request.animation()));
  const std::vector<RecordPtr> sorted =
      Sorted(*animation, model::kNamedRangePrefix,
             [](const RecordPtr& r) { return r->named_range().range().start(); });
  return PageOf(page, request.page_size(), sorted,
                &v1::ListNamedRangesResponse::mutable_named_ranges,
                [](const RecordPtr& record) { return record->named_range(); });
}

absl::StatusOr<v1::ListEventsResponse> Answer(const Reader& reader,
                                              const v1::ListEventsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const BlockPtr animation, FindAnimation(page.snapshot, request.animation()));
  const std::vector<RecordPtr> sorted = Sorted(
      *animation, model::kEventPrefix, [](const RecordPtr& r) { return r->event().frame(); });
  return PageOf(page, request.page_size(), sorted, &v1::ListEventsResponse::mutable_events,
                [](const RecordPtr& record) { return record->event(); });
}

absl::StatusOr<v1::GetBindingResponse> Answer(const Reader& reader,
                                              const v1::GetBindingRequest& request) {
  ASSIGN_OR_RETURN(const model::Snapshot snapshot, reader.Read(request.read()));
  ASSIGN_OR_RETURN(const BlockPtr block,
                   FindBlock(snapshot, request.data_block(), v1::DATA_BLOCK_TYPE_UNSPECIFIED));
  ASSIGN_OR_RETURN(eval::BindingOutcome outcome, eval::ReportBinding({snapshot, block}));
  v1::GetBindingResponse response;
  response.set_revision(snapshot.revision());
  *response.mutable_binding() = std::move(outcome.report);
  return response;
}

absl::StatusOr<v1::ListKeysResponse> Answer(const Reader& reader,
                                            const v1::ListKeysRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const model::ChannelPlace place,
                   FindChannelPlace(page.snapshot, request.channel()));
  ASSIGN_OR_RETURN(const RecordPtr channel, model::FindChannel(place));
  const int64_t most = model::HasNames(channel->channel().kind())
                           ? kNamesInKeyPage
                           : kValuesInKeyPage / channel->channel().width();
  ASSIGN_OR_RETURN(const int64_t size, PageSize(request.page_size(), most, most));
  const model::KeyTree tree(page.snapshot, *channel);
  ASSIGN_OR_RETURN(const model::KeySpan span,
                   tree.Select(request.has_range() ? &request.range() : nullptr));
  const int64_t first = span.begin + page.position;
  ASSIGN_OR_RETURN(const model::KeyRun keys, tree.Read({first, std::min(first + size, span.end)}));

  v1::ListKeysResponse response;
  response.set_revision(page.snapshot.revision());
  *response.mutable_channel() = model::ToMessage(*place.animation, *channel);
  *response.mutable_keys() = model::ToMessage(*channel, keys);
  if (first + size < span.end) response.set_next_page_token(page.NextToken(page.position + size));
  return response;
}

}  // namespace pegbar::rpc
