#include <utility>

#include "clients/cpp/src/calls.h"
#include "clients/cpp/src/join.h"

namespace pegbar::client {

absl::StatusOr<Listing<v1::Slot>> Client::ListSlots(const std::string& animation,
                                                    const v1::ReadOptions& read) const {
  v1::ListSlotsRequest request;
  request.set_animation(animation);
  return ListAll(*connection_, request, read, &v1::ListSlotsResponse::mutable_slots);
}

absl::StatusOr<Listing<v1::Layer>> Client::ListLayers(const std::string& animation,
                                                      const v1::ReadOptions& read) const {
  v1::ListLayersRequest request;
  request.set_animation(animation);
  return ListAll(*connection_, request, read, &v1::ListLayersResponse::mutable_layers);
}

absl::StatusOr<Listing<v1::Strip>> Client::ListStrips(const std::string& animation,
                                                      const std::string& layer,
                                                      const v1::ReadOptions& read) const {
  v1::ListStripsRequest request;
  request.set_animation(animation);
  request.set_layer(layer);
  return ListAll(*connection_, request, read, &v1::ListStripsResponse::mutable_strips);
}

absl::StatusOr<Listing<v1::Channel>> Client::ListChannels(const v1::ChannelSelector& channels,
                                                          const v1::ReadOptions& read) const {
  v1::ListChannelsRequest request;
  *request.mutable_channels() = channels;
  return ListAll(*connection_, request, read, &v1::ListChannelsResponse::mutable_channels);
}

absl::StatusOr<Listing<v1::ChannelSet>> Client::ListChannelSets(const std::string& animation,
                                                                const v1::ReadOptions& read) const {
  v1::ListChannelSetsRequest request;
  request.set_animation(animation);
  return ListAll(*connection_, request, read, &v1::ListChannelSetsResponse::mutable_channel_sets);
}

absl::StatusOr<Listing<v1::NamedRange>> Client::ListNamedRanges(const std::string& animation,
                                                                const v1::ReadOptions& read) const {
  v1::ListNamedRangesRequest request;
  request.set_animation(animation);
  return ListAll(*connection_, request, read, &v1::ListNamedRangesResponse::mutable_named_ranges);
}

absl::StatusOr<Listing<v1::Event>> Client::ListEvents(const std::string& animation,
                                                      const v1::ReadOptions& read) const {
  v1::ListEventsRequest request;
  request.set_animation(animation);
  return ListAll(*connection_, request, read, &v1::ListEventsResponse::mutable_events);
}

absl::StatusOr<v1::ListKeysResponse> Client::ListKeys(const v1::ChannelAddress& channel,
                                                      const std::optional<v1::FrameRange>& range,
                                                      const v1::ReadOptions& read) const {
  v1::ListKeysRequest request;
  *request.mutable_channel() = channel;
  if (range) *request.mutable_range() = *range;
  v1::ListKeysResponse all;
  RETURN_IF_ERROR(ForEachPage<v1::ListKeysResponse>(*connection_, request, read, [&](auto& page) {
    all.set_revision(page.revision());
    if (page.has_channel()) *all.mutable_channel() = std::move(*page.mutable_channel());
    Append(std::move(*page.mutable_keys()), *all.mutable_keys());
  }));
  return all;
}

absl::StatusOr<Listing<v1::Occurrence>> Client::FindEvents(const std::string& animation,
                                                           double start, double end,
                                                           const v1::ReadOptions& read) const {
  v1::FindEventsRequest request;
  request.set_animation(animation);
  request.set_start(start);
  request.set_end(end);
  return ListAll(*connection_, request, read, &v1::FindEventsResponse::mutable_occurrences);
}

absl::StatusOr<Listing<v1::SummaryRow>> Client::SummarizeKeys(const v1::ChannelSelector& channels,
                                                              const SummaryOptions& options,
                                                              const v1::ReadOptions& read) const {
  v1::SummarizeKeysRequest request;
  *request.mutable_channels() = channels;
  if (options.range) *request.mutable_range() = *options.range;
  request.set_bucket(options.bucket);
  request.set_grouping(options.grouping);
  return ListAll(*connection_, request, read, &v1::SummarizeKeysResponse::mutable_rows);
}

}  // namespace pegbar::client
