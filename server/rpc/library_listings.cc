#include "server/rpc/library_listings.h"

#include "absl/strings/escaping.h"
#include "server/edit/fields.h"
#include "server/edit/link_survey.h"
#include "server/model/frozen.h"
#include "server/model/info.h"
#include "server/model/libraries.h"
#include "server/model/usage.h"
#include "server/rpc/paging.h"

namespace pegbar::rpc {

using library::Reader;
using model::BlockPtr;

absl::StatusOr<v1::ListLibrariesResponse> Answer(const Reader& reader,
                                                 const v1::ListLibrariesRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const std::vector<v1::Library> libraries, model::ListLibraries(page.snapshot));
  return PageOf(page, request.page_size(), libraries, &v1::ListLibrariesResponse::mutable_libraries,
                std::identity());
}

absl::StatusOr<v1::ListVersionsResponse> Answer(const Reader& reader,
                                                const v1::ListVersionsRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const BlockPtr block, edit::FindSubject(page.snapshot, request.data_block()));
  const std::span<const model::RecordPtr> versions = block->Scan(model::kVersionPrefix);
  ASSIGN_OR_RETURN(
      v1::ListVersionsResponse response,
      PageOf(
          page, request.page_size(), versions, &v1::ListVersionsResponse::mutable_versions,
          [](const model::RecordPtr& record) { return record->version(); }));
  if (versions.empty()) return response;
  model::ChunkMap unused;
  ASSIGN_OR_RETURN(const std::string state, model::Freezer(unused).Freeze({page.snapshot, block}));
  response.set_changed_since(state != versions.back()->version().state());
  return response;
}

absl::StatusOr<v1::ListUsersResponse> Answer(const Reader& reader,
                                             const v1::ListUsersRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const BlockPtr block, edit::FindSubject(page.snapshot, request.data_block()));
  ASSIGN_OR_RETURN(const int64_t size, PageSize(request.page_size(), kUsualPage, kLargestPage));
  ASSIGN_OR_RETURN(const std::vector<model::NestedUse> uses,
                   model::NearestUsesOf(page.snapshot, block->id(), request.transitive(),
                                        page.position + size + 1));
  const auto to_message = [&](const model::NestedUse& each) -> absl::StatusOr<v1::User> {
    ASSIGN_OR_RETURN(v1::User user, ToMessage(page.snapshot, each.use));
    user.set_depth(each.depth);
    return user;
  };
  ASSIGN_OR_RETURN(
      v1::ListUsersResponse response,
      PageOf(page, request.page_size(), uses, &v1::ListUsersResponse::mutable_users, to_message));
  ASSIGN_OR_RETURN(const int64_t count, page.snapshot.UserCount(block->id()));
  response.set_user_count(count);
  return response;
}

absl::StatusOr<v1::ListLinksResponse> Answer(const Reader& reader,
                                             const v1::ListLinksRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const int64_t size, PageSize(request.page_size(), kUsualPage, kLargestPage));
  ASSIGN_OR_RETURN(const std::vector<v1::Link> links,
                   edit::SurveyLinks(page.snapshot, request, page.position + size + 1));
  return PageOf(page, request.page_size(), links, &v1::ListLinksResponse::mutable_links,
                std::identity());
}

absl::StatusOr<v1::ListOrphansResponse> Answer(const Reader& reader,
                                               const v1::ListOrphansRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(std::vector<v1::DataBlockName> blocks,
                   model::ListBlocks(page.snapshot, request.all_libraries() ? "" : page.snapshot.library()));
  ASSIGN_OR_RETURN(const auto orphans, model::OrphansAmong(page.snapshot, std::move(blocks)));
  ASSIGN_OR_RETURN(v1::ListOrphansResponse response,
                   PageOf(page, request.page_size(), orphans,
                          &v1::ListOrphansResponse::mutable_orphans, std::identity()));
  response.set_total_count(std::ssize(orphans));
  return response;
}

absl::StatusOr<v1::ListTrashResponse> Answer(const Reader& reader,
                                             const v1::ListTrashRequest& request) {
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  const std::string prefix = request.all_libraries() ? std::string(model::kTrashPrefix)
                                                     : model::TrashPrefix(page.snapshot.library());
  ASSIGN_OR_RETURN(const auto entries, page.snapshot.ScanIndex(prefix, "", model::kAllEntries));
  const auto to_message = [&](const std::string& key) -> absl::StatusOr<v1::TrashItem> {
    ASSIGN_OR_RETURN(const BlockPtr entry, page.snapshot.Block(model::BlockOfIndexEntry(key)));
    return entry->header().trashed().item();
  };
  return PageOf(page, request.page_size(), entries, &v1::ListTrashResponse::mutable_items,
                to_message);
}

absl::StatusOr<v1::GetPreviewResponse> Answer(const Reader& reader,
                                              const v1::GetPreviewRequest& request) {
  ASSIGN_OR_RETURN(const model::Snapshot snapshot, reader.Read(request.read()));
  ASSIGN_OR_RETURN(const BlockPtr block, edit::FindSubject(snapshot, request.data_block()));
  v1::GetPreviewResponse response;
  response.set_revision(snapshot.revision());
  const std::string& hash = block->settings().info().preview();
  if (hash.empty()) return response;
  ASSIGN_OR_RETURN(const model::ChunkPtr image, snapshot.Chunk(absl::HexStringToBytes(hash)));
  response.set_image(*image);
  response.set_media_type(std::string(model::MediaTypeOf(*image)));
  return response;
}

}  // namespace pegbar::rpc
