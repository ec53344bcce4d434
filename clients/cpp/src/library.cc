#include <utility>

#include "clients/cpp/src/calls.h"
#include "pegbar/v1/library_service.pb.h"

namespace pegbar::client {
namespace {

absl::StatusOr<v1::DataBlock> Get(const Connection& connection, v1::GetDataBlockRequest& request,
                                  const v1::ReadOptions& read) {
  *request.mutable_read() = connection.Reading(read);
  v1::GetDataBlockResponse reply;
  RETURN_IF_ERROR(connection.Call(request, reply));
  return std::move(*reply.mutable_data_block());
}

}  // namespace

absl::StatusOr<v1::DataBlock> Client::GetDataBlock(const std::string& address,
                                                   v1::DataBlockType type,
                                                   const v1::ReadOptions& read) const {
  v1::GetDataBlockRequest request;
  request.set_data_block(address);
  request.set_type(type);
  return Get(*connection_, request, read);
}

absl::StatusOr<v1::DataBlock> Client::ResolveOverride(const std::string& address,
                                                      const v1::ReadOptions& read) const {
  v1::GetDataBlockRequest request;
  request.set_data_block(address);
  request.set_resolve_override(true);
  return Get(*connection_, request, read);
}

absl::StatusOr<Listing<v1::DataBlock>> Client::ListDataBlocks(v1::DataBlockType type,
                                                              const v1::ReadOptions& read) const {
  return ListDataBlocks(Libraries::kWorking, type, read);
}

absl::StatusOr<Listing<v1::DataBlock>> Client::ListDataBlocks(Libraries libraries,
                                                              v1::DataBlockType type,
                                                              const v1::ReadOptions& read) const {
  v1::ListDataBlocksRequest request;
  request.set_all_libraries(libraries == Libraries::kAll);
  request.set_type(type);
  return ListAll(*connection_, request, read, &v1::ListDataBlocksResponse::mutable_data_blocks);
}

absl::StatusOr<v1::BindingReport> Client::GetBinding(const std::string& data_block,
                                                     const v1::ReadOptions& read) const {
  v1::GetBindingRequest request;
  request.set_data_block(data_block);
  *request.mutable_read() = connection_->Reading(read);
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

absl::StatusOr<Listing<v1::Library>> Client::ListLibraries(const v1::ReadOptions& read) const {
  v1::ListLibrariesRequest request;
  return ListAll(*connection_, request, read, &v1::ListLibrariesResponse::mutable_libraries);
}

absl::StatusOr<VersionListing> Client::ListVersions(const std::string& data_block,
                                                    const v1::ReadOptions& read) const {
  v1::ListVersionsRequest request;
  request.set_data_block(data_block);
  VersionListing all;
  const auto take = [&](const v1::ListVersionsResponse& page) {
    all.revision = page.revision();
    all.changed_since |= page.changed_since();
    all.items.insert(all.items.end(), page.versions().begin(), page.versions().end());
  };
  RETURN_IF_ERROR(ForEachPage<v1::ListVersionsResponse>(*connection_, request, read, take));
  return all;
}

absl::StatusOr<Listing<v1::User>> Client::ListUsers(const std::string& data_block, bool transitive,
                                                    const v1::ReadOptions& read) const {
  v1::ListUsersRequest request;
  request.set_data_block(data_block);
  request.set_transitive(transitive);
  return ListAll(*connection_, request, read, &v1::ListUsersResponse::mutable_users);
}

absl::StatusOr<Listing<v1::Link>> Client::ListLinks(const LinkOptions& options,
                                                    const v1::ReadOptions& read) const {
  v1::ListLinksRequest request;
  request.set_all_libraries(options.libraries == Libraries::kAll);
  request.set_data_block(options.data_block);
  request.set_with_indirect(options.with_indirect);
  request.set_outdated(options.outdated);
  request.set_missing(options.missing);
  request.set_approved_only(options.approved_only);
  return ListAll(*connection_, request, read, &v1::ListLinksResponse::mutable_links);
}

absl::StatusOr<Listing<v1::DataBlockName>> Client::ListOrphans(Libraries libraries,
                                                               const v1::ReadOptions& read) const {
  v1::ListOrphansRequest request;
  request.set_all_libraries(libraries == Libraries::kAll);
  return ListAll(*connection_, request, read, &v1::ListOrphansResponse::mutable_orphans);
}

absl::StatusOr<Listing<v1::TrashItem>> Client::ListTrash(Libraries libraries,
                                                         const v1::ReadOptions& read) const {
  v1::ListTrashRequest request;
  request.set_all_libraries(libraries == Libraries::kAll);
  return ListAll(*connection_, request, read, &v1::ListTrashResponse::mutable_items);
}

absl::StatusOr<Preview> Client::GetPreview(const std::string& data_block,
                                           const v1::ReadOptions& read) const {
  v1::GetPreviewRequest request;
  request.set_data_block(data_block);
  *request.mutable_read() = connection_->Reading(read);
  v1::GetPreviewResponse reply;
  RETURN_IF_ERROR(connection_->Call(request, reply));
  return Preview{std::move(*reply.mutable_image()), reply.media_type()};
}

absl::StatusOr<v1::SearchResponse> Client::Search(v1::SearchRequest request) const {
  return Read<v1::SearchResponse>(*connection_, std::move(request));
}

}  // namespace pegbar::client
