#include "server/edit/library_rules.h"

#include "absl/strings/str_join.h"
#include "server/model/error.h"
#include "server/model/follow.h"
#include "server/model/libraries.h"
#include "server/model/usage.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::DataBlock;
using model::Describe;
using model::Error;
using model::Quoted;
using model::Snapshot;

bool LacksVersion(const DataBlock& target, const v1::Reference& reference) {
  return (reference.has_version() || reference.has_latest()) && !target.is_placeholder() &&
         !VersionFor(target, reference);
}

absl::Status VersionNeeded(const DataBlock& user, const model::Record& record,
                           const DataBlock& target, const v1::Reference& reference) {
  std::string version = model::Text("version ", reference.version());
  if (reference.has_latest()) {
    version = reference.latest() == v1::LATEST_APPROVED ? "an approved version"
                                                        : "a version that is not retired";
  }
  return Error(v1::ERROR_REASON_IN_USE, Describe(user, record.key), " needs ", version, " of ",
               Describe(target),
               ", which would have none; point it elsewhere, or import a bundle with "
               "that version, first");
}

absl::Status CheckEmpty(const Snapshot& snapshot, const std::string& library) {
  const std::pair<std::string, const char*> holdings[] = {
      {model::NamesPrefix(library, v1::DATA_BLOCK_TYPE_UNSPECIFIED),
       "data-blocks; move or delete them first"},
      {model::TrashPrefix(library), "data-blocks in its trash; empty that first"},
      {model::DetachedPrefix(library), "detached data-blocks; attach it first"}};
  for (const auto& [prefix, what] : holdings) {
    ASSIGN_OR_RETURN(const auto entries, snapshot.ScanIndex(prefix, "", 1));
    if (!entries.empty())
      return Error(v1::ERROR_REASON_IN_USE, "library ", Quoted(library), " has ", what);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckReferences(const Snapshot& snapshot, const DataBlock& block,
                             const model::Record& record) {
  for (const model::HeldReference& held : model::ReferencesOf(record.value)) {
    const v1::Reference& reference = *held.reference;
    ASSIGN_OR_RETURN(BlockPtr target, snapshot.Block(reference.data_block()));
    // A state has its own copy. The target of any other pin must be alive at the head.
    if (reference.has_state()) {
      ASSIGN_OR_RETURN(model::Referent frozen, model::FollowPin(snapshot, reference));
      target = std::move(frozen.block);
    }
    const bool is_data =
        target && (target->settings().has_camera() || target->settings().has_drawing_set());
    if (!target ||
        (held.type == v1::DATA_BLOCK_TYPE_UNSPECIFIED ? !is_data : target->type() != held.type)) {
      return model::NotFound(Describe(block, record.key), " needs ", model::TypeName(held.type),
                             " ", reference.data_block(), ", which has been deleted");
    }
    if (LacksVersion(*target, reference)) return VersionNeeded(block, record, *target, reference);
  }
  return absl::OkStatus();
}

absl::Status CheckVersionsSuffice(const Snapshot& snapshot, const DataBlock& block) {
  ASSIGN_OR_RETURN(const auto pins,
                   snapshot.ScanIndex(model::PinsPrefix(block.id()), "", model::kAllEntries));
  for (const std::string& entry : pins) {
    const model::Use use = model::ParseUseEntry(entry);
    ASSIGN_OR_RETURN(const BlockPtr user, snapshot.Block(use.user));
    RETURN_IF_ERROR(CheckReferences(snapshot, *user, *user->Find(use.record)));
  }
  return absl::OkStatus();
}

absl::Status CheckUnused(const Snapshot& snapshot, const DataBlock& deleted, bool released) {
  constexpr int64_t kNamed = 6;
  ASSIGN_OR_RETURN(std::vector<model::Use> uses, model::UsesOf(snapshot, deleted.id(), kNamed));
  if (released) std::erase_if(uses, [](const model::Use& use) { return use.only_kept; });
  if (uses.empty()) return absl::OkStatus();
  uses.resize(std::min(std::ssize(uses), kNamed));
  std::vector<std::string> names;
  for (const model::Use& use : uses) {
    ASSIGN_OR_RETURN(const v1::User user, ToMessage(snapshot, use));
    const std::string& library = user.data_block().library();
    names.push_back(model::Text(
        user.description(), library == deleted.library() ? "" : " in library " + Quoted(library)));
  }
  ASSIGN_OR_RETURN(const int64_t count, snapshot.UserCount(deleted.id()));
  return Error(v1::ERROR_REASON_IN_USE, Describe(deleted), " is in use by ",
               absl::StrJoin(names, ", "),
               count > kNamed && !released ? model::Text(" and ", count - kNamed, " more") : "",
               "; remap or unlink its users, or delete them too");
}

absl::Status CheckPlace(const Snapshot& snapshot, const DataBlock& block) {
  RETURN_IF_ERROR((block.is_placeholder() ? model::FindLibrary(snapshot, block.library())
                                          : model::FindPresentLibrary(snapshot, block.library()))
                      .status());
  const std::string prefix = model::NamePrefix(block.library(), block.type(), block.name());
  ASSIGN_OR_RETURN(const std::vector<std::string> holders, snapshot.ScanIndex(prefix, "", 2));
  if (holders.size() < 2) return absl::OkStatus();
  return Error(
      v1::ERROR_REASON_ALREADY_EXISTS, Describe(block), " already exists",
      block.library() == snapshot.library() ? "" : " in library " + Quoted(block.library()),
      "; choose another name");
}

absl::Status CheckEntry(const Snapshot& snapshot, const DataBlock* before, const DataBlock* after) {
  const records::Header& header = (after ? after : before)->header();
  if (header.has_trashed()) {
    if (!after) return absl::OkStatus();
    return model::FindLibrary(snapshot, header.trashed().item().data_block().library()).status();
  }
  const std::string& name = header.library().name();
  if (!after) return name == model::kMainLibrary ? absl::OkStatus() : CheckEmpty(snapshot, name);
  if (!header.library().absent()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto members, model::ListBlocks(snapshot, name));
  for (const v1::DataBlockName& member : members) {
    ASSIGN_OR_RETURN(const BlockPtr block, snapshot.Block(member.id()));
    if (block->is_placeholder()) continue;
    return Error(v1::ERROR_REASON_IN_USE, "library ", Quoted(name),
                 " cannot be absent while it holds ", Describe(*block));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::edit
