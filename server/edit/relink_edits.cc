#include <algorithm>

#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/edit/pins.h"
#include "server/edit/relink.h"
#include "server/model/error.h"
#include "server/model/libraries.h"
#include "server/model/lookup.h"
#include "server/model/usage.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::DataBlock;
using model::Describe;
using model::Id;
using model::Snapshot;

Result RedirectAll(Transaction& transaction, const DataBlock& block, const v1::UserScope& scope,
                   const v1::Reference& to) {
  const std::string name = Describe(block);
  ASSIGN_OR_RETURN(const std::vector<model::Use> all,
                   model::UsesOf(transaction.snapshot(), block.id()));
  ASSIGN_OR_RETURN(std::vector<model::Use> uses, Narrow(transaction.snapshot(), all, scope));
  // An override goes on using its source.
  if (to.data_block() != block.id())
    std::erase_if(uses, [&](const model::Use& use) { return use.user == to.data_block(); });
  if (uses.empty()) {
    std::string where =
        model::Text(" in library ", model::Quoted(transaction.snapshot().library()));
    if (scope.has_data_block()) where = model::Text(" in ", model::Quoted(scope.data_block()));
    return model::NotFound(name, " has no users", all.empty() ? "" : where);
  }
  ASSIGN_OR_RETURN(const std::vector<Id> changed,
                   Redirect(transaction, std::move(uses), scope, to));
  if (changed.empty()) {
    transaction.Warn(model::Text("no use of ", name,
                                 " has changed: each is as asked already, is a key that cannot be "
                                 "pinned, or lies beneath a version or pin"));
  }
  return BlocksChanged(changed);
}

}  // namespace

Result Apply(Transaction& transaction, const v1::Unlink& edit) {
  ASSIGN_OR_RETURN(const BlockPtr block, FindSubject(transaction.snapshot(), edit.data_block()));
  return RedirectAll(transaction, *block, edit.users(), {});
}

Result Apply(Transaction& transaction, const v1::RemapUsers& edit) {
  ASSIGN_OR_RETURN(const BlockPtr block, FindSubject(transaction.snapshot(), edit.data_block()));
  ASSIGN_OR_RETURN(const v1::Reference to,
                   ResolveReplacement(transaction.snapshot(), *block, edit.to()));
  return RedirectAll(transaction, *block, edit.users(), to);
}

Result Apply(Transaction& transaction, const v1::UpdateLinks& edit) {
  const Snapshot& snapshot = transaction.snapshot();
  Id target;
  if (!edit.target().empty()) {
    ASSIGN_OR_RETURN(const BlockPtr block, FindSubject(snapshot, edit.target()));
    target = block->id();
  }
  ASSIGN_OR_RETURN(const auto pins,
                   snapshot.ScanIndex(model::PinsPrefix(target), "", model::kAllEntries));
  std::vector<model::Use> uses(pins.size());
  std::ranges::transform(pins, uses.begin(), model::ParseUseEntry);
  // The head that pins move to is the stored one, so this edit's own changes do not outdate them.
  PinJudge judge(transaction.Frozen(), edit.approved_only());
  const auto decide = [&](const DataBlock& user, const model::Record& record,
                          const model::HeldReference& held) -> absl::StatusOr<Replacement> {
    if (!target.empty() && held.reference->data_block() != target) return Replacement();
    ASSIGN_OR_RETURN(PinJudge::Verdict verdict, judge.Judge(user, record, *held.reference));
    return std::move(verdict.update);
  };
  ASSIGN_OR_RETURN(const std::vector<Id> changed,
                   Relink(transaction, std::move(uses), edit.users(), decide));
  return BlocksChanged(changed);
}

Result Apply(Transaction& transaction, const v1::RelocateLinks& edit) {
  const Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(const v1::Library from, model::FindLibrary(snapshot, edit.from_library()));
  ASSIGN_OR_RETURN(const v1::Library to, model::FindPresentLibrary(snapshot, edit.to_library()));
  if (from.name() == to.name())
    return model::InvalidValue("links cannot be relocated to the library that they lead to");
  ASSIGN_OR_RETURN(const auto members, model::ListBlocks(snapshot, from.name()));
  absl::flat_hash_map<Id, const v1::DataBlockName*> targets;
  for (const v1::DataBlockName& member : members) targets[member.id()] = &member;
  ASSIGN_OR_RETURN(std::vector<model::Use> uses, model::UsesOf(snapshot, {}));
  std::erase_if(uses, [&](const model::Use& use) {
    return !targets.contains(use.target) || targets.contains(use.user);
  });

  const auto decide = [&](const DataBlock& user, const model::Record& record,
                          const model::HeldReference& held) -> absl::StatusOr<Replacement> {
    const auto target = targets.find(held.reference->data_block());
    if (target == targets.end()) return Replacement();
    const v1::DataBlockName& name = *target->second;
    ASSIGN_OR_RETURN(const BlockPtr namesake,
                     model::BlockNamed(snapshot.In(to.name()), name.type(), name.name()));
    v1::Reference relocated = *held.reference;
    std::string why = model::Text("library ", model::Quoted(to.name()), " has no such ",
                                  model::TypeName(name.type()));
    if (namesake && !namesake->is_placeholder()) {
      relocated.set_data_block(namesake->id());
      absl::Status found = model::Follow(snapshot, relocated).status();
      if (found.ok() && (relocated.has_version() || relocated.has_revision())) {
        transaction.Warn(model::Text(Describe(user, record.key), " is now pinned to ",
                                     model::Quoted(model::AddressOf(model::NameOf(*namesake))),
                                     " by the same number, and may play other poses"));
      }
      if (found.ok()) return Replacement(relocated);
      if (!absl::IsNotFound(found)) return found;
      why = "its namesake cannot be pinned in the same way; remap it";
    }
    transaction.Warn(model::Text(Describe(user, record.key), " still links ",
                                 model::Quoted(model::AddressOf(name)), ": ", why));
    return Replacement();
  };
  ASSIGN_OR_RETURN(const std::vector<Id> changed,
                   Relink(transaction, std::move(uses), edit.users(), decide));
  return BlocksChanged(changed);
}

}  // namespace pegbar::edit
