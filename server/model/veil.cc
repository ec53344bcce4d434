// The part of Snapshot that hides the libraries that its caller may not read.

#include <algorithm>

#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/libraries.h"
#include "server/model/snapshot.h"

namespace pegbar::model {
namespace {

constexpr size_t kFewestInScan = 64;

struct Count {
  int64_t users = 0;

  static size_t Bytes() { return sizeof(Count); }
};

}  // namespace

Snapshot Snapshot::SeenBy(AccessPtr access) const {
  Snapshot seen = *this;
  seen.access_ = std::move(access);
  seen.head_ = revision_;
  return seen;
}

absl::StatusOr<bool> Snapshot::ShowsPast(const Id& id, std::string_view library) const {
  if (access().Reads(library)) return true;
  // The stored head decides, which no draft and no choice of revision can sway.
  ASSIGN_OR_RETURN(const BlockPtr now, source_->LoadHeader(id, head_));
  return now && access_->Reads(now->library());
}

absl::StatusOr<bool> Snapshot::Shows(const DataBlock& block) const {
  if (block.is_entry() || (revision_ == head_ && state().empty()))
    return access().Reads(HomeOf(block));
  return ShowsPast(block.id(), block.library());
}

absl::StatusOr<BlockPtr> Snapshot::Veil(BlockPtr block) const {
  ASSIGN_OR_RETURN(const bool shown, Shows(*block));
  if (shown) return block;
  if (block->is_entry()) return nullptr;
  v1::DataBlockName name;
  name.set_id(block->id());
  name.set_type(block->type());
  name.set_name("(hidden)");
  records::Record header;
  *header.mutable_header()->mutable_settings() = PlaceholderFor(name);
  ASSIGN_OR_RETURN(RecordPtr record, MakeRecord(std::move(header)));
  return std::make_shared<const DataBlock>(std::move(record));
}

absl::StatusOr<bool> Snapshot::ShowsEntry(std::string_view entry) const {
  if (const auto library = LibraryOfIndexEntry(entry)) return access_->Reads(*library);
  ASSIGN_OR_RETURN(const BlockPtr giver, Find(BlockOfIndexEntry(entry), &RecordSource::LoadHeader));
  if (!giver) return false;
  return Shows(*giver);
}

absl::StatusOr<std::vector<std::string>> Snapshot::ScanVeiled(std::string_view prefix,
                                                              std::string after,
                                                              size_t limit) const {
  std::vector<std::string> shown;
  const size_t size = std::max(limit, kFewestInScan);
  while (true) {
    ASSIGN_OR_RETURN(std::vector<std::string> page, ScanAll(prefix, after, size));
    if (!page.empty()) after = page.back();
    for (std::string& entry : page) {
      if (shown.size() == limit) return shown;
      RETURN_IF_ERROR(CheckCancelled());
      ASSIGN_OR_RETURN(const bool shows, ShowsEntry(entry));
      if (shows) shown.push_back(std::move(entry));
    }
    if (page.size() < size) return shown;
  }
}

absl::StatusOr<int64_t> Snapshot::CountVeiled(const Id& id) const {
  const auto count = [&]() -> absl::StatusOr<Count> {
    Count sum;
    for (const std::string& prefix : {ReferrersPrefix(id), KeepersPrefix(id)}) {
      ASSIGN_OR_RETURN(const auto uses, ScanVeiled(prefix, "", kAllEntries));
      sum.users += std::ssize(uses);
    }
    return sum;
  };
  if (overlay_) {
    ASSIGN_OR_RETURN(const Count counted, count());
    return counted.users;
  }
  ASSIGN_OR_RETURN(const auto cached,
                   cache().GetOrMake<Count>(DigestOf("Count", id, revision_, sight()), count));
  return cached->users;
}

}  // namespace pegbar::model
