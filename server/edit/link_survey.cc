#include "server/edit/link_survey.h"

#include <deque>

#include "absl/container/flat_hash_set.h"
#include "server/edit/fields.h"
#include "server/edit/pins.h"
#include "server/model/error.h"
#include "server/model/follow.h"
#include "server/model/libraries.h"
#include "server/model/usage.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::Id;
using model::Referent;
using model::Snapshot;

// Those data-blocks of a library, or of all, that the index shows to have a link or pin, by name.
absl::StatusOr<std::vector<Id>> Linkers(const Snapshot& snapshot, std::string_view library) {
  ASSIGN_OR_RETURN(const auto blocks, model::ListBlocks(snapshot, library));
  absl::flat_hash_map<Id, const v1::DataBlockName*> by_id;
  for (const v1::DataBlockName& block : blocks) by_id[block.id()] = &block;
  absl::flat_hash_set<Id> linkers;
  ASSIGN_OR_RETURN(const auto pins,
                   snapshot.ScanIndex(model::PinsPrefix({}), "", model::kAllEntries));
  for (const std::string& entry : pins) linkers.insert(model::BlockOfIndexEntry(entry));
  ASSIGN_OR_RETURN(const auto uses,
                   snapshot.ScanIndex(model::ReferrersPrefix({}), "", model::kAllEntries));
  for (const std::string& entry : uses) {
    const model::Use use = model::ParseUseEntry(entry);
    const auto user = by_id.find(use.user);
    const auto target = by_id.find(use.target);
    if (user == by_id.end()) continue;
    if (target == by_id.end() || target->second->library() != user->second->library())
      linkers.insert(use.user);
  }
  ASSIGN_OR_RETURN(const auto placeholders,
                   snapshot.ScanIndex(model::kPlaceholdersPrefix, "", model::kAllEntries));
  for (const std::string& placeholder : placeholders) {
    ASSIGN_OR_RETURN(const auto users,
                     model::UsesOf(snapshot, model::BlockOfIndexEntry(placeholder)));
    for (const model::Use& use : users) linkers.insert(use.user);
  }
  std::vector<Id> ordered;
  for (const v1::DataBlockName& block : blocks) {
    if (linkers.contains(block.id())) ordered.push_back(block.id());
  }
  return ordered;
}

class Survey {
 public:
  Survey(const Snapshot& snapshot, const v1::ListLinksRequest& request)
      : head_(snapshot), request_(request), judge_(snapshot, request.approved_only()) {}

  absl::StatusOr<std::vector<v1::Link>> Run(const std::vector<Id>& users, size_t limit) && {
    for (const Id& id : users) seen_.insert(model::DigestOf(id, head_.identity()));
    for (size_t i = 0; i < users.size() && links_.size() < limit; ++i) {
      ASSIGN_OR_RETURN(const BlockPtr user, head_.Block(users[i]));
      RETURN_IF_ERROR(Visit({{head_, user}, false}));
    }
    for (; !waiting_.empty() && links_.size() < limit; waiting_.pop_front())
      RETURN_IF_ERROR(Visit(waiting_.front()));
    return std::move(links_);
  }

 private:
  struct Holder {
    Referent referent;
    bool linked;
  };

  absl::Status Visit(const Holder& holder) {
    const model::DataBlock& user = *holder.referent.block;
    for (const model::RecordPtr& record : user.Scan("")) {
      for (const model::HeldReference& held : model::ReferencesOf(record->value)) {
        RETURN_IF_ERROR(Visit(holder, *record, held));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Visit(const Holder& holder, const model::Record& record,
                     const model::HeldReference& held) {
    const auto& [within, user] = holder.referent;
    ASSIGN_OR_RETURN(const Referent target, model::FollowToStored(within, *held.reference));
    ASSIGN_OR_RETURN(const BlockPtr alive, head_.Block(held.reference->data_block()));
    v1::Link link;
    *link.mutable_target() = model::NameOf(alive ? *alive : *target.block);
    link.set_missing(target.block->is_placeholder());
    link.set_indirect(holder.linked);
    const bool is_link = holder.linked || link.missing() ||
                         link.target().library() != user->library() ||
                         !model::FollowsHead(*held.reference);
    // Within a library, what lies between a data-block and its links is looked through.
    const bool descends = request_.with_indirect() && (is_link || !request_.data_block().empty());
    if (descends &&
        seen_.insert(model::DigestOf(target.block->id(), target.snapshot.identity())).second) {
      waiting_.push_back({target, is_link});
    }
    if (!is_link) return absl::OkStatus();
    // What lies beneath a pin cannot be updated by itself.
    if (within.identity() == head_.identity()) {
      ASSIGN_OR_RETURN(const PinJudge::Verdict verdict,
                       judge_.Judge(*user, record, *held.reference));
      link.set_outdated(verdict.update.has_value());
      if (verdict.update) link.set_newer_version(verdict.update->version());
      if (verdict.version) link.set_version(verdict.version->version().number());
      if (verdict.version) link.set_status(verdict.version->version().status());
    }
    const bool filtered = request_.outdated() || request_.missing();
    if (filtered && !(request_.outdated() && link.outdated()) &&
        !(request_.missing() && link.missing()))
      return absl::OkStatus();
    *link.mutable_user() = model::ToMessage(*user, record, held);
    link.mutable_user()->set_depth(1);
    links_.push_back(std::move(link));
    return absl::OkStatus();
  }

  const Snapshot& head_;
  const v1::ListLinksRequest& request_;
  PinJudge judge_;
  absl::flat_hash_set<model::Digest> seen_;
  std::deque<Holder> waiting_;
  std::vector<v1::Link> links_;
};

}  // namespace

absl::StatusOr<std::vector<v1::Link>> SurveyLinks(const Snapshot& snapshot,
                                                  const v1::ListLinksRequest& request,
                                                  size_t limit) {
  std::vector<Id> users;
  if (request.data_block().empty()) {
    ASSIGN_OR_RETURN(users, Linkers(snapshot, request.all_libraries() ? "" : snapshot.library()));
  } else {
    ASSIGN_OR_RETURN(const BlockPtr user, FindSubject(snapshot, request.data_block()));
    users = {user->id()};
  }
  return Survey(snapshot, request).Run(users, limit);
}

}  // namespace pegbar::edit
