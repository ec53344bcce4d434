#include <algorithm>

#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/edit/relink.h"
#include "server/model/error.h"
#include "server/model/lookup.h"
#include "server/model/usage.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::DataBlock;
using model::Id;
using model::Referent;

// All that decides how a Skeleton plays, but for its joints.
std::string Essence(const DataBlock& skeleton) {
  v1::DataBlock settings;
  *settings.mutable_skeleton() = skeleton.settings().skeleton();
  *settings.mutable_properties() = skeleton.settings().properties();
  return model::Serialize(settings);
}

// Copies into the working library, once for each data-block and `when`.
class Copier {
 public:
  Copier(Transaction& transaction, bool with_dependencies)
      : transaction_(transaction), deep_(with_dependencies) {}

  // Returns the copy's id. An empty `name` means the source's.
  absl::StatusOr<Id> Copy(const Referent& source, const Id& id, const std::string& name) {
    if (const std::optional<Id> known = CopyOf(source)) return *known;
    Note(source, id, name);
    for (; written_ < jobs_.size(); ++written_) {
      RETURN_IF_ERROR(CheckBlockCount(jobs_.size()));
      RETURN_IF_ERROR(Write(Job(jobs_[written_])));
    }
    return id;
  }

  std::optional<Id> CopyOf(const Referent& source) const {
    const auto found = copies_.find(KeyOf(source));
    return found == copies_.end() ? std::nullopt : std::optional(found->second);
  }

  v1::EditResult Result() const {
    std::vector<Id> ids(jobs_.size());
    std::ranges::transform(jobs_, ids.begin(), &Job::id);
    v1::EditResult result = BlocksChanged(ids);
    if (!ids.empty()) result.set_id(ids.front());
    return result;
  }

 private:
  struct Job {
    Referent source;
    Id id;
    std::string name;
  };

  static model::Digest KeyOf(const Referent& source) {
    const DataBlock& block = *source.block;
    // A Skeleton has one copy for each shape, however that is pinned.
    if (block.settings().has_skeleton() && !block.settings().has_assignment()) {
      return model::DigestOf(block.id(), block.header().joints(), Essence(block));
    }
    return model::DigestOf(block.id(), source.snapshot.identity());
  }

  void Note(const Referent& source, const Id& id, const std::string& name) {
    copies_[KeyOf(source)] = id;
    jobs_.push_back({source, id, name});
  }

  // A Skeleton of the working library, or one on its way there, that plays the same.
  absl::StatusOr<std::optional<Id>> TwinOf(const DataBlock& block) const {
    const auto is_twin = [&](const DataBlock& other) {
      return other.header().joints() == block.header().joints() &&
             !other.settings().has_assignment() && Essence(other) == Essence(block);
    };
    if (!block.settings().has_skeleton() || block.settings().has_assignment()) return std::nullopt;
    const model::Snapshot& snapshot = transaction_.snapshot();
    constexpr size_t kTwinsConsidered = 16;
    ASSIGN_OR_RETURN(
        const auto entries,
        snapshot.ScanIndex(model::JointsPrefix(snapshot.library(), block.header().joints()), "",
                           kTwinsConsidered));
    for (const std::string& entry : entries) {
      ASSIGN_OR_RETURN(const BlockPtr other, snapshot.Block(model::BlockOfIndexEntry(entry)));
      if (is_twin(*other)) return other->id();
    }
    const auto waiting = std::span(jobs_).subspan(written_);
    const auto job =
        std::ranges::find_if(waiting, [&](const Job& each) { return is_twin(*each.source.block); });
    return job == waiting.end() ? std::nullopt : std::optional(job->id);
  }

  absl::StatusOr<v1::Reference> Carry(const model::Snapshot& within,
                                      const model::HeldReference& held) {
    const model::Snapshot& head = transaction_.snapshot();
    ASSIGN_OR_RETURN(const BlockPtr alive, head.Block(held.reference->data_block()));
    if (!deep_ && !alive && held.kind == v1::USE_KIND_CHOSEN) {
      ASSIGN_OR_RETURN(const Referent gone, model::FollowToStored(within, *held.reference));
      transaction_.Warn(model::Text(model::Describe(*gone.block),
                                    " has been deleted, so the keys that chose it choose none; an "
                                    "append would copy it too"));
      return v1::Reference();
    }
    if (!deep_ || (alive && alive->library() == head.library())) {
      return held.kind == v1::USE_KIND_CHOSEN ? *held.reference
                                              : Rebase(head, within, *held.reference);
    }
    ASSIGN_OR_RETURN(const Referent target, model::FollowToStored(within, *held.reference));
    RETURN_IF_ERROR(CheckPresent(*target.block));
    if (!CopyOf(target)) {
      ASSIGN_OR_RETURN(const std::optional<Id> twin, TwinOf(*target.block));
      if (twin) copies_[KeyOf(target)] = *twin;
      if (!twin) Note(target, model::NewId(), {});
    }
    v1::Reference local;
    local.set_data_block(copies_.at(KeyOf(target)));
    return local;
  }

  absl::Status Rename(const Job& job, v1::DataBlock& settings) const {
    const model::Snapshot& head = transaction_.snapshot();
    // What is frozen has no info of its own.
    ASSIGN_OR_RETURN(const BlockPtr alive, head.Block(settings.id()));
    if (alive && !settings.has_info() && alive->settings().has_info())
      *settings.mutable_info() = alive->settings().info();
    settings.set_id(job.id);
    settings.set_library(head.library());
    settings.clear_fake_user();
    MarkAsNew(transaction_, settings);
    ASSIGN_OR_RETURN(*settings.mutable_name(),
                     job.name.empty() ? model::FreeName(head, model::TypeOf(settings), std::string(settings.name())) : job.name);
    return absl::OkStatus();
  }

  absl::Status Write(const Job& job) {
    std::vector<records::Record> records;
    for (const model::RecordPtr& original : job.source.block->Scan("")) {
      if (original->value.has_version()) continue;
      records::Record& record = records.emplace_back(original->value);
      for (const model::MutableReference& each : model::MutableReferencesOf(record)) {
        ASSIGN_OR_RETURN(*each.reference, Carry(job.source.snapshot, each.held));
      }
      if (record.has_channel()) DropEmptyReferences(*record.mutable_channel());
      if (record.has_header())
        RETURN_IF_ERROR(Rename(job, *record.mutable_header()->mutable_settings()));
    }
    std::ranges::stable_partition(records, &records::Record::has_header);
    return WriteBlock(transaction_, std::move(records));
  }

  Transaction& transaction_;
  const bool deep_;
  absl::flat_hash_map<model::Digest, Id> copies_;
  std::vector<Job> jobs_;
  size_t written_ = 0;
};

// A Use for each record of those users that holds a reference.
absl::StatusOr<std::vector<model::Use>> AllUsesBy(const model::Snapshot& snapshot,
                                                  const std::vector<Id>& users) {
  std::vector<model::Use> uses;
  for (const Id& id : users) {
    ASSIGN_OR_RETURN(const BlockPtr user, snapshot.Block(id));
    for (const model::RecordPtr& record : user->Scan("")) {
      if (!model::ReferencesOf(record->value).empty())
        uses.push_back({.user = id, .record = record->key});
    }
  }
  return uses;
}

absl::Status PinnedToAbsence(const DataBlock& user, const Referent& placeholder) {
  if (placeholder.block->is_hidden()) return model::OutOfSight();
  return model::Error(v1::ERROR_REASON_LIBRARY_ABSENT, model::Describe(user),
                      " is pinned to revision ", placeholder.snapshot.revision(), ", at which ",
                      model::Describe(*placeholder.block),
                      " was missing, so there is nothing to copy; update its links first");
}

}  // namespace

Result Apply(Transaction& transaction, const v1::CopyDataBlock& edit) {
  v1::Reference reference = edit.source();
  ASSIGN_OR_RETURN(const Referent source, ResolveSource(transaction.snapshot(), reference));
  ASSIGN_OR_RETURN(const Id id, ChooseBlockId(transaction.snapshot(), edit.id()));
  Copier copier(transaction, edit.with_dependencies());
  RETURN_IF_ERROR(copier.Copy(source, id, edit.name()).status());
  return copier.Result();
}

Result Apply(Transaction& transaction, const v1::MakeLocal& edit) {
  const model::Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(const BlockPtr block, FindSubject(snapshot, edit.data_block()));
  RETURN_IF_ERROR(CheckPresent(*block));
  if (block->library() == snapshot.library()) {
    return model::InvalidValue(model::Describe(*block), " is in library ",
                               model::Quoted(block->library()), " already");
  }
  const v1::UserScope& scope = edit.users();
  if (scope.all_libraries()) {
    return model::InvalidValue(
        "a copy is local to one library, so it cannot be made for the users of all libraries");
  }
  Copier copier(transaction, edit.with_dependencies());
  const auto use_copy = [&](const DataBlock& user, const model::Record&,
                            const model::HeldReference& held) -> absl::StatusOr<Replacement> {
    ASSIGN_OR_RETURN(const Referent source, model::FollowToStored(snapshot, *held.reference));
    if (source.block->id() == block->id()) {
      if (source.block->is_placeholder()) return PinnedToAbsence(user, source);
      RETURN_IF_ERROR(copier.Copy(source, model::NewId(), {}).status());
    }
    const std::optional<Id> copy = copier.CopyOf(source);
    if (!copy) return Replacement();
    v1::Reference local;
    local.set_data_block(*copy);
    return Replacement(local);
  };
  ASSIGN_OR_RETURN(std::vector<model::Use> uses, model::UsesOf(snapshot, block->id()));
  ASSIGN_OR_RETURN(const std::vector<Id> users,
                   Relink(transaction, std::move(uses), scope, use_copy));
  if (users.empty()) {
    return model::NotFound(scope.has_data_block() ? model::Quoted(scope.data_block())
                                                  : "library " + model::Quoted(snapshot.library()),
                           " has no direct link to ", model::Describe(*block),
                           "; to copy it anyway, append it");
  }
  // Those users may also use what came with it, such as its skeleton.
  ASSIGN_OR_RETURN(uses, AllUsesBy(snapshot, users));
  RETURN_IF_ERROR(Relink(transaction, std::move(uses), scope, use_copy).status());
  return copier.Result();
}

}  // namespace pegbar::edit
