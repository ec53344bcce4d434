#include "server/library/watch_feed.h"

#include <algorithm>

#include "server/edit/fields.h"
#include "server/library/differences.h"
#include "server/library/log_entries.h"
#include "server/library/team.h"
#include "server/model/error.h"
#include "server/model/libraries.h"
#include "server/model/references.h"

namespace pegbar::library {
namespace {

using model::BlockPtr;
using model::Id;
using model::Snapshot;
using MaybeMessage = absl::StatusOr<std::optional<v1::WatchResponse>>;

constexpr int kMaxFilters = 1'000;
constexpr size_t kEntriesInRead = 32;
constexpr size_t kFullMessageBytes = size_t{512} << 10;
constexpr int64_t kValuesInCommit = 1'000'000;

absl::Status CheckRequest(const v1::WatchRequest& request, const std::string& history_id) {
  if (std::max(request.libraries_size(), request.data_blocks_size()) > kMaxFilters) {
    return model::LimitExceeded("the watch names more than ", kMaxFilters,
                                " libraries or data-blocks");
  }
  if (request.max_lag() < 0) return model::InvalidValue("the greatest lag is negative");
  if (!request.has_history_id() || request.history_id() == history_id) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_REVISION_UNAVAILABLE,
                      "this store is not the one that was watched, or has been restored from a "
                      "backup; read it again, and watch from there");
}

}  // namespace

absl::Status WatchFeed::FindRoots(const Snapshot& head, const Snapshot& start) {
  for (const std::string& library : request_.libraries()) {
    if (library.empty()) return model::InvalidValue("a library to watch has no name");
    // One that has been deleted is still watched on resuming.
    if (!model::FindLibrary(start, library).ok() && !request_.has_history_id())
      RETURN_IF_ERROR(model::FindLibrary(head, library).status());
    libraries_.insert(library);
  }
  for (const std::string& address : request_.data_blocks()) {
    if (request_.has_history_id() && model::ParseId(address) == address) {
      roots_.insert(address);
      continue;
    }
    absl::StatusOr<BlockPtr> found = edit::FindSubject(head, address);
    if (absl::IsNotFound(found.status())) found = edit::FindSubject(start, address);
    RETURN_IF_ERROR(found.status());
    roots_.insert((*found)->id());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::set<Id>> WatchFeed::FollowedAt(const Snapshot& snapshot) const {
  std::set<Id> followed = roots_;
  if (request_.without_dependencies()) return followed;
  std::set<Id> entered = roots_;
  for (std::vector<Id> due(roots_.begin(), roots_.end()); !due.empty();) {
    ASSIGN_OR_RETURN(const BlockPtr user, snapshot.Block(due.back()));
    due.pop_back();
    if (!user) continue;
    for (const model::RecordPtr& record : user->Scan("")) {
      for (const model::HeldReference& held : model::ReferencesOf(record->value)) {
        const Id& target = held.reference->data_block();
        followed.insert(target);
        if (model::FollowsHead(*held.reference) && entered.insert(target).second)
          due.push_back(target);
      }
    }
  }
  return followed;
}

bool WatchFeed::Wants(const v1::DataBlockName& name) const {
  return (libraries_.empty() && roots_.empty()) || libraries_.contains(name.library()) ||
         followed_.contains(name.id());
}

absl::StatusOr<v1::WatchResponse> WatchFeed::Start(const Reader& reader, v1::WatchRequest request) {
  request_ = std::move(request);
  RETURN_IF_ERROR(CheckRequest(request_, reader.library().history_id()));
  ASSIGN_OR_RETURN(const Snapshot head, reader.In(request_.library()));
  revision_ = request_.has_after_revision() ? request_.after_revision() : head.revision();
  ASSIGN_OR_RETURN(const Snapshot start, reader.At(revision_));
  RETURN_IF_ERROR(FindRoots(head, start.In(head.library())));
  ASSIGN_OR_RETURN(followed_, FollowedAt(start));
  ASSIGN_OR_RETURN(const std::optional<v1::WatchResponse> team, NextTeam(reader));
  v1::WatchResponse first = team.value_or(Progress(reader));
  first.set_history_id(reader.library().history_id());
  for (const Id& root : roots_) first.add_data_blocks(root);
  return first;
}

v1::WatchResponse WatchFeed::Progress(const Reader& reader) const {
  v1::WatchResponse message;
  message.set_revision(revision_);
  message.set_head_revision(reader.library().Head().revision());
  return message;
}

MaybeMessage WatchFeed::NextTeam(const Reader& reader) {
  if (!request_.with_team()) return std::nullopt;
  v1::WatchResponse message = Progress(reader);
  ASSIGN_OR_RETURN(*message.mutable_team(),
                   TeamOn(reader, [this](const v1::DataBlockName& name) { return Wants(name); }));
  const model::Digest digest = model::DigestOf(model::Serialize(message.team()));
  if (std::exchange(team_sent_, digest) == digest) return std::nullopt;
  return message;
}

absl::StatusOr<std::optional<v1::HistoryEntry>> WatchFeed::Consider(
    const Reader& reader, const records::LogEntry& entry) {
  const auto is_followed = [&](const records::Changed& c) {
    return followed_.contains(c.name().id());
  };
  std::optional<std::set<Id>> followed_after;
  if (!request_.without_dependencies() && std::ranges::any_of(entry.changed(), is_followed)) {
    ASSIGN_OR_RETURN(const Snapshot after, reader.At(revision_ + 1));
    ASSIGN_OR_RETURN(followed_after, FollowedAt(after));
    followed_.insert(followed_after->begin(), followed_after->end());
  }
  const std::vector<records::Changed> changed = ChangedWithin(
      entry, reader.access(), [this](const v1::DataBlockName& name) { return Wants(name); });
  if (followed_after) followed_ = *std::move(followed_after);
  const bool takes_all = reader.access().ReadsAll() && libraries_.empty() && roots_.empty();
  if (changed.empty() && !takes_all) return std::nullopt;

  const int64_t lag = reader.library().Head().revision() - revision_;
  if (request_.max_lag() > 0 && lag > request_.max_lag()) {
    return model::Error(v1::ERROR_REASON_FELL_BEHIND, "the watch is ", lag,
                        " revisions behind; resume after revision ", revision_,
                        ", or read again and watch from there");
  }
  Sending& sending = sending_.emplace(Sending{.values_left = kValuesInCommit});
  if (!request_.without_changes()) sending.blocks.assign(changed.begin(), changed.end());
  return ToMessage(revision_ + 1, entry, reader.access(), changed);
}

absl::Status WatchFeed::Fill(const Reader& reader, Sending& sending,
                             v1::WatchResponse& message) const {
  if (sending.blocks.empty() && sending.changes.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Snapshot before, reader.At(revision_));
  ASSIGN_OR_RETURN(const Snapshot after, reader.At(revision_ + 1));
  for (size_t bytes = 0; bytes < kFullMessageBytes;) {
    if (!sending.changes.empty()) {
      bytes += (*message.add_changes() = std::move(sending.changes.front())).ByteSizeLong();
      sending.changes.pop_front();
      continue;
    }
    if (sending.blocks.empty()) break;
    const records::Changed changed = std::move(sending.blocks.front());
    sending.blocks.pop_front();
    ASSIGN_OR_RETURN(const BlockPtr old, before.Block(changed.name().id()));
    ASSIGN_OR_RETURN(const BlockPtr now, after.Block(changed.name().id()));
    RETURN_IF_ERROR(AddDifferences(after,
                                   changed.kind() == v1::CHANGE_KIND_CREATED ? nullptr : old.get(),
                                   changed.kind() == v1::CHANGE_KIND_DELETED ? nullptr : now.get(),
                                   sending.values_left, sending.changes));
  }
  return absl::OkStatus();
}

MaybeMessage WatchFeed::NextCommit(const Reader& reader) {
  v1::WatchResponse message;
  const model::Revision head = reader.library().Head().revision();
  if (!sending_ && unread_.empty() && revision_ < head) {
    ASSIGN_OR_RETURN(auto page,
                     reader.library().store().ReadLog("", revision_, head, kEntriesInRead));
    if (std::ssize(page) < std::min<int64_t>(head - revision_, kEntriesInRead) ||
        page.back().revision != revision_ + std::ssize(page)) {
      return model::Error(v1::ERROR_REASON_DAMAGED, "the log has a gap after revision ", revision_);
    }
    std::ranges::move(page, std::back_inserter(unread_));
  }
  for (; !sending_ && !unread_.empty(); unread_.pop_front()) {
    ASSIGN_OR_RETURN(const records::LogEntry entry, ParseEntry(unread_.front()));
    ASSIGN_OR_RETURN(std::optional<v1::HistoryEntry> shown, Consider(reader, entry));
    if (shown) *message.mutable_entry() = *std::move(shown);
    if (!sending_) ++revision_;
  }
  if (!sending_) return std::nullopt;
  RETURN_IF_ERROR(Fill(reader, *sending_, message));
  message.set_continued(!sending_->blocks.empty() || !sending_->changes.empty());
  if (!message.continued()) {
    sending_.reset();
    ++revision_;
  }
  message.set_revision(revision_);
  message.set_head_revision(head);
  return message;
}

}  // namespace pegbar::library
