#include "pegbar/client/client.h"

#include <utility>

#include "clients/cpp/src/connection.h"
#include "clients/cpp/src/join.h"
#include "clients/cpp/src/layout_cache.h"
#include "clients/cpp/src/status.h"
#include "clients/cpp/src/upload.h"
#include "pegbar/v1/evaluation_service.pb.h"
#include "pegbar/v1/ghost_service.pb.h"
#include "pegbar/v1/library_service.pb.h"

namespace pegbar::client {
namespace {

template <typename Reply>
absl::StatusOr<Reply> Call(const Connection& connection, const google::protobuf::Message& request) {
  Reply reply;
  RETURN_IF_ERROR(connection.Call(request, reply));
  return reply;
}

// Hands each page to `take`, which may move from any field but the token.
template <typename Reply, typename Request, typename Take>
absl::Status ForEachPage(const Connection& connection, Request& request,
                         const v1::ReadOptions& read, const Take& take) {
  *request.mutable_read() = read;
  if constexpr (requires { request.page_size(); }) {
    request.set_page_size(connection.options().page_size);
  }
  do {
    Reply page;
    RETURN_IF_ERROR(connection.Call(request, page));
    take(page);
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

template <typename Request, typename Reply, typename Item>
absl::StatusOr<Listing<Item>> ListAll(const Connection& connection, Request& request,
                                      const v1::ReadOptions& read,
                                      google::protobuf::RepeatedPtrField<Item>* (Reply::*items)()) {
  Listing<Item> listing;
  RETURN_IF_ERROR(ForEachPage<Reply>(connection, request, read, [&](Reply& page) {
    listing.revision = page.revision();
    for (Item& item : *(page.*items)()) listing.items.push_back(std::move(item));
  }));
  return listing;
}

// The poses of a reply, with the layout that it brings or else the one that the caller knew.
template <typename Reply>
absl::StatusOr<Poses> ToPoses(LayoutCache& layouts, const v1::PoseQuery& query,
                              std::shared_ptr<const Layout> layout, Reply& reply,
                              v1::Poses& poses) {
  if (reply.has_layout()) {
    auto sent = layouts.Remember(query, std::move(*reply.mutable_layout()));
    RETURN_IF_ERROR(sent.status());
    layout = *std::move(sent);
  }
  return Poses::Create(reply.revision(), std::move(layout), std::move(poses));
}

}  // namespace

Client::Client(ClientOptions options)
    : connection_(std::make_shared<Connection>(std::move(options))),
      layouts_(std::make_shared<LayoutCache>()) {}

absl::StatusOr<v1::ImportFilesResponse> Client::Import(
    const std::vector<std::filesystem::path>& files, const ImportOptions& options) const {
  auto request = Upload(*connection_, files, options);
  RETURN_IF_ERROR(request.status());
  request->set_message(options.message);
  request->set_request_id(RequestId(options.request_id));
  return Call<v1::ImportFilesResponse>(*connection_, *request);
}

absl::StatusOr<v1::CommitResponse> Client::Commit(const Edits& edits,
                                                  const CommitOptions& options) const {
  v1::CommitRequest request;
  *request.mutable_edits() = edits.list();
  request.set_message(options.message);
  request.set_request_id(RequestId(options.request_id));
  if (options.base_revision) request.set_base_revision(*options.base_revision);
  return Call<v1::CommitResponse>(*connection_, request);
}

absl::StatusOr<v1::UndoResponse> Client::Undo(const std::string& request_id) const {
  v1::UndoRequest request;
  request.set_request_id(RequestId(request_id));
  return Call<v1::UndoResponse>(*connection_, request);
}

absl::StatusOr<v1::RedoResponse> Client::Redo(const std::string& request_id) const {
  v1::RedoRequest request;
  request.set_request_id(RequestId(request_id));
  return Call<v1::RedoResponse>(*connection_, request);
}

absl::StatusOr<v1::DataBlock> Client::GetDataBlock(const std::string& address,
                                                   v1::DataBlockType type,
                                                   const v1::ReadOptions& read) const {
  v1::GetDataBlockRequest request;
  request.set_data_block(address);
  request.set_type(type);
  *request.mutable_read() = read;
  v1::GetDataBlockResponse reply;
  RETURN_IF_ERROR(connection_->Call(request, reply));
  return std::move(*reply.mutable_data_block());
}

absl::StatusOr<Listing<v1::DataBlock>> Client::ListDataBlocks(v1::DataBlockType type,
                                                              const v1::ReadOptions& read) const {
  v1::ListDataBlocksRequest request;
  request.set_type(type);
  return ListAll(*connection_, request, read, &v1::ListDataBlocksResponse::mutable_data_blocks);
}

absl::StatusOr<v1::BindingReport> Client::GetBinding(const std::string& data_block,
                                                     const v1::ReadOptions& read) const {
  v1::GetBindingRequest request;
  request.set_data_block(data_block);
  *request.mutable_read() = read;
  v1::GetBindingResponse reply;
  RETURN_IF_ERROR(connection_->Call(request, reply));
  return std::move(*reply.mutable_binding());
}

absl::StatusOr<Listing<v1::Joint>> Client::ListJoints(const std::string& skeleton,
                                                      const v1::ReadOptions& read) const {
  v1::ListJointsRequest request;
  request.set_skeleton(skeleton);
  return ListAll(*connection_, request, read, &v1::ListJointsResponse::mutable_joints);
}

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

absl::StatusOr<Poses> Client::Evaluate(const v1::PoseQuery& query, const v1::Times& times,
                                       const v1::ReadOptions& read) const {
  v1::EvaluateRequest request;
  *request.mutable_query() = query;
  *request.mutable_times() = times;
  *request.mutable_read() = read;
  auto known = layouts_->Find(query);
  if (known) request.set_known_layout(known->message().fingerprint());
  v1::EvaluateResponse reply;
  const absl::Status status = connection_->Call(request, reply);
  if (ReasonOf(status) == v1::ERROR_REASON_REPLY_TOO_LARGE) {
    auto stream = StreamPoses(query, times, read);
    RETURN_IF_ERROR(stream.status());
    return stream->Rest();
  }
  RETURN_IF_ERROR(status);
  return ToPoses(*layouts_, query, std::move(known), reply, *reply.mutable_poses());
}

absl::StatusOr<Poses> Client::Evaluate(const v1::PoseQuery& query, double frame,
                                       const v1::ReadOptions& read) const {
  return Evaluate(query, AtFrames({frame}), read);
}

absl::StatusOr<PoseStream> Client::StreamPoses(const v1::PoseQuery& query, const v1::Times& times,
                                               const v1::ReadOptions& read) const {
  v1::StreamPosesRequest request;
  *request.mutable_query() = query;
  *request.mutable_times() = times;
  *request.mutable_read() = read;
  auto stream = connection_->Open(*v1::StreamPosesRequest::descriptor(),
                                  v1::StreamPosesResponse::default_instance());
  stream->Write(request, /*last=*/true);
  PoseStream poses(std::move(stream), connection_->options().timeout);
  RETURN_IF_ERROR(poses.ReadHeader());
  return poses;
}

absl::StatusOr<Poses> Client::GetGhosts(const v1::GhostQuery& query,
                                        const v1::ReadOptions& read) const {
  v1::GetGhostsRequest request;
  *request.mutable_query() = query;
  auto known = layouts_->Find(query.pose());
  if (known) request.set_known_layout(known->message().fingerprint());
  v1::GetGhostsResponse all;
  RETURN_IF_ERROR(ForEachPage<v1::GetGhostsResponse>(*connection_, request, read, [&](auto& page) {
    all.set_revision(page.revision());
    if (page.has_layout()) *all.mutable_layout() = std::move(*page.mutable_layout());
    Append(std::move(*page.mutable_ghosts()), *all.mutable_ghosts());
  }));
  return ToPoses(*layouts_, query.pose(), std::move(known), all, *all.mutable_ghosts());
}

GhostStream Client::StreamGhosts(const v1::GhostQuery& query) const {
  return {connection_->Open(*v1::StreamGhostsRequest::descriptor(),
                            v1::StreamGhostsResponse::default_instance()),
          query};
}

}  // namespace pegbar::client
