#include "server/library/history.h"

#include <set>

#include "server/model/error.h"

namespace pegbar::library {
namespace {

using model::Revision;
using model::Text;
using records::LogEntry;

constexpr size_t kEntriesInRead = 1024;

std::string UndoStateKey(const std::string& author) { return Text("u", author); }

std::string RequestKey(const std::string& author, const std::string& request_id) {
  return author + '\0' + request_id;
}

template <typename Message>
absl::StatusOr<Message> Parse(const std::string& bytes) {
  Message message;
  if (message.ParseFromString(bytes)) return message;
  return model::Error(v1::ERROR_REASON_DAMAGED, "an entry of the stored history does not parse");
}

absl::StatusOr<std::string> Describe(const records::Touch& touch, const model::Snapshot& snapshot) {
  ASSIGN_OR_RETURN(const model::BlockPtr block, snapshot.Block(touch.data_block()));
  std::string record =
      block ? model::Describe(*block, touch.record()) : "data-block " + touch.data_block();
  if (!touch.fields().empty()) {
    const std::string name = touch.fields(0).substr(touch.fields(0).rfind('.') + 1);
    return Text("the ", name == "rank" ? "position" : name, " of ", record);
  }
  if (touch.frames().empty()) return record;
  const v1::FrameRange& range = touch.frames(0);
  if (range.start() == range.end()) return Text("the key at frame ", range.start(), " of ", record);
  return Text("keys from frame ", range.start(), " to ", range.end(), " of ", record);
}

}  // namespace

absl::StatusOr<LogEntry> History::Entry(Revision revision) const {
  if (revision > stored_head_) return pending_.at(revision);
  ASSIGN_OR_RETURN(const auto entries, store_.ReadLog("", revision - 1, revision, 1));
  if (entries.empty()) {
    return model::Error(v1::ERROR_REASON_DAMAGED, "revision ", revision,
                        " is missing from the log");
  }
  return Parse<LogEntry>(entries.front().entry);
}

absl::StatusOr<records::UndoState> History::UndoStateOf(const std::string& author) const {
  if (const auto found = pending_undo_states_.find(author); found != pending_undo_states_.end()) {
    return found->second;
  }
  ASSIGN_OR_RETURN(const auto stored, store_.ReadRecord(UndoStateKey(author), stored_head_));
  return Parse<records::UndoState>(stored.value_or(""));
}

absl::StatusOr<std::optional<LogEntry>> History::FindRequest(const std::string& author,
                                                             const std::string& request_id) const {
  if (request_id.empty()) return std::nullopt;
  const std::string key = RequestKey(author, request_id);
  if (const auto found = pending_requests_.find(key); found != pending_requests_.end()) {
    return pending_.at(found->second);
  }
  ASSIGN_OR_RETURN(const std::optional<storage::LogEntry> stored, store_.FindRequest(key));
  if (!stored) return std::nullopt;
  return Parse<LogEntry>(stored->entry);
}

absl::StatusOr<bool> History::HasStored(const std::string& author,
                                        const std::string& request_id) const {
  if (request_id.empty()) return false;
  ASSIGN_OR_RETURN(const auto stored, store_.FindRequest(RequestKey(author, request_id)));
  return stored && stored->revision <= stored_head_;
}

absl::StatusOr<History::Entries> History::EntriesSince(Revision base,
                                                       const edit::Footprint& footprint) const {
  Entries entries(pending_.begin(), pending_.lower_bound(base));
  std::set<model::Id> blocks;
  for (const records::Touch& touch : footprint) blocks.insert(touch.data_block());
  for (const model::Id& block : blocks) {
    std::vector<storage::LogEntry> page;
    do {
      const Revision after = page.empty() ? base : page.back().revision;
      ASSIGN_OR_RETURN(page, store_.ReadLog(block, after, stored_head_, kEntriesInRead));
      for (const storage::LogEntry& stored : page) {
        ASSIGN_OR_RETURN(entries[stored.revision], Parse<LogEntry>(stored.entry));
      }
    } while (page.size() == kEntriesInRead);
  }
  return entries;
}

absl::Status History::CheckUntouchedSince(Revision base, const edit::Footprint& footprint,
                                          const model::Snapshot& snapshot) const {
  ASSIGN_OR_RETURN(const Entries entries, EntriesSince(base, footprint));
  std::set<Revision> taken_back;
  for (const auto& [revision, entry] : entries) {
    if (taken_back.contains(revision)) continue;
    if (entry.reverts() > base) {
      taken_back.insert(entry.reverts());
      continue;
    }
    const std::optional<records::Touch> overlap = edit::FindOverlap(footprint, entry.footprint());
    if (!overlap) continue;
    ASSIGN_OR_RETURN(const std::string what, Describe(*overlap, snapshot));
    return model::Error(v1::ERROR_REASON_CONFLICT, model::Quoted(entry.author()), " changed ", what,
                        " at revision ", revision, ", after revision ", base);
  }
  return absl::OkStatus();
}

void History::Append(LogEntry entry, const std::string& request_id,
                     const records::UndoState& undo_state, storage::Commit& commit) {
  const Revision revision = head() + 1;
  commit.entry = entry.SerializeAsString();
  commit.writes.push_back({UndoStateKey(entry.author()), undo_state.SerializeAsString()});
  pending_undo_states_[entry.author()] = undo_state;
  if (!request_id.empty()) {
    commit.request_id = RequestKey(entry.author(), request_id);
    pending_requests_[commit.request_id] = revision;
  }
  pending_[revision] = std::move(entry);
}

}  // namespace pegbar::library
