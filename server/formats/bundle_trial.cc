#include "server/formats/bundle_trial.h"

#include <map>
#include <set>

#include "server/edit/blocks.h"
#include "server/formats/bundle_records.h"
#include "server/formats/invalid_file.h"
#include "server/model/follow.h"
#include "server/model/references.h"

namespace pegbar::formats {
namespace {

using model::BlockPtr;
using Blocks = std::map<model::Id, BlockPtr>;

// A Transaction would refuse most of these too, but speak of what has been deleted.
absl::Status CheckTarget(const v1::Reference& reference, const Blocks& members, bool is_state) {
  if (reference.has_state()) return absl::OkStatus();
  if (is_state && !model::FollowsHead(reference)) {
    return InvalidFile("a reference in a state follows the head or is pinned to a state");
  }
  const auto member = members.find(reference.data_block());
  if (member == members.end()) {
    return InvalidFile("it uses data-block ", reference.data_block(), ", which the ",
                       is_state ? "state" : "bundle", " lacks");
  }
  const model::DataBlock& target = *member->second;
  if (model::FollowsHead(reference) || target.is_placeholder() ||
      model::VersionFor(target, reference)) {
    return absl::OkStatus();
  }
  return InvalidFile("it uses a version that ", model::Describe(target), " lacks");
}

}  // namespace

absl::Status TrialStore::Check(std::span<const BlockPtr> blocks, bool is_state) {
  const model::Snapshot empty(*this, 0);
  Blocks members;
  for (const BlockPtr& block : blocks) {
    if (!members.emplace(block->id(), block).second)
      return InvalidFile("data-block ", block->id(), " is given twice");
  }
  for (const BlockPtr& block : blocks) {
    for (const model::RecordPtr& record : block->Scan("")) {
      for (const model::HeldReference& held : model::ReferencesOf(record->value)) {
        const absl::Status status = CheckTarget(*held.reference, members, is_state);
        if (!status.ok()) return model::WithContext(status, model::Describe(*block, record->key));
      }
    }
  }
  edit::Transaction transaction(empty);
  std::set<std::string> libraries;
  for (const auto& [id, block] : members) {
    v1::Library library;
    library.set_name(block->library());
    if (libraries.insert(library.name()).second)
      RETURN_IF_ERROR(edit::WriteLibrary(transaction, library));
    RETURN_IF_ERROR(edit::WriteBlock(transaction, HeaderFirst(RecordsOf(*block))));
  }
  return std::move(transaction).Finish().status();
}

absl::StatusOr<BlockPtr> TrialStore::LoadBlock(const model::Id& /*id*/, model::Revision /*at*/) {
  return nullptr;
}

absl::StatusOr<std::vector<std::string>> TrialStore::ScanIndex(std::string_view /*prefix*/,
                                                               std::string_view /*after*/,
                                                               size_t /*limit*/,
                                                               model::Revision /*at*/) {
  return std::vector<std::string>();
}

absl::StatusOr<int64_t> TrialStore::LoadUserCount(const model::Id& /*id*/, model::Revision /*at*/) {
  return 0;
}

absl::StatusOr<model::ChunkPtr> TrialStore::LoadChunk(const std::string& hash) {
  if (const auto found = chunks_.find(hash); found != chunks_.end()) return found->second;
  return model::Error(v1::ERROR_REASON_DAMAGED, "the bundle lacks some of its data");
}

}  // namespace pegbar::formats
