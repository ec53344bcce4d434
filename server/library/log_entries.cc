#include "server/library/log_entries.h"

#include <algorithm>
#include <map>
#include <set>

#include "server/library/key_spaces.h"
#include "server/library/times.h"
#include "server/model/libraries.h"

namespace pegbar::library {
namespace {

constexpr int kMostListed = 100;

bool SeesAll(const records::LogEntry& entry, const model::Access& access) {
  return access.ReadsAll() || std::ranges::all_of(entry.changed(), [&](const records::Changed& c) {
           return access.Reads(c.name().library()) &&
                  (c.former_library().empty() || access.Reads(c.former_library()));
         });
}

}  // namespace

absl::StatusOr<records::LogEntry> ParseEntry(const storage::LogEntry& stored) {
  records::LogEntry entry;
  if (entry.ParseFromString(stored.entry)) return entry;
  return model::Error(v1::ERROR_REASON_DAMAGED, "the log entry of revision ", stored.revision,
                      " does not parse");
}

absl::Status NoteChanged(const model::Snapshot& before, const edit::Change& change,
                         records::LogEntry& entry, storage::Commit& commit) {
  const std::map<model::Id, model::BlockPtr> blocks(change.overlay->blocks.begin(),
                                                    change.overlay->blocks.end());
  std::set<std::string> libraries;
  for (const auto& [id, after] : blocks) {
    ASSIGN_OR_RETURN(const model::BlockPtr old, before.Block(id));
    if (!old && !after) continue;
    const model::DataBlock& last = after ? *after : *old;
    records::Changed& changed = *entry.add_changed();
    changed.set_kind(v1::CHANGE_KIND_UPDATED);
    if (!old) changed.set_kind(v1::CHANGE_KIND_CREATED);
    if (!after) changed.set_kind(v1::CHANGE_KIND_DELETED);
    if (!last.is_entry()) *changed.mutable_name() = model::NameOf(last);
    changed.mutable_name()->set_id(id);
    changed.mutable_name()->set_library(model::HomeOf(last));
    libraries.insert(model::HomeOf(last));
    if (!old || model::HomeOf(*old) == model::HomeOf(last)) continue;
    changed.set_former_library(model::HomeOf(*old));
    changed.set_former_name(old->name());
    libraries.insert(changed.former_library());
  }
  for (const std::string& library : libraries)
    commit.scopes.push_back(model::Text(kLibraryScopes, library));
  return absl::OkStatus();
}

std::vector<records::Changed> ChangedWithin(
    const records::LogEntry& entry, const model::Access& access,
    absl::FunctionRef<bool(const v1::DataBlockName&)> wanted) {
  const auto is_within = [&](const v1::DataBlockName& name) {
    return access.Reads(name.library()) && wanted(name);
  };
  std::vector<records::Changed> within;
  for (const records::Changed& changed : entry.changed()) {
    if (changed.former_library().empty()) {
      if (is_within(changed.name())) within.push_back(changed);
      continue;
    }
    records::Changed seen = changed;
    seen.mutable_name()->set_library(changed.former_library());
    seen.mutable_name()->set_name(changed.former_name());
    const bool was = is_within(seen.name());
    const bool is = is_within(changed.name());
    if (!was && !is) continue;
    if (is) *seen.mutable_name() = changed.name();
    if (was != is) {
      seen.clear_former_library();
      seen.set_kind(is ? v1::CHANGE_KIND_CREATED : v1::CHANGE_KIND_DELETED);
    }
    within.push_back(std::move(seen));
  }
  return within;
}

v1::HistoryEntry ToMessage(model::Revision revision, const records::LogEntry& entry,
                           const model::Access& access,
                           const std::vector<records::Changed>& changed) {
  v1::HistoryEntry message;
  message.set_revision(revision);
  message.set_author(entry.author());
  if (SeesAll(entry, access)) message.set_message(entry.message());
  *message.mutable_commit_time() = ToTimestamp(absl::FromUnixMicros(entry.unix_micros()));
  message.set_kind(std::max(entry.kind(), v1::COMMIT_KIND_EDIT));
  message.set_reverted_revision(entry.reverts());
  std::set<std::string> libraries;
  for (const records::Changed& each : changed) {
    libraries.insert(each.name().library());
    if (!each.former_library().empty()) libraries.insert(each.former_library());
    if (each.name().type() == v1::DATA_BLOCK_TYPE_UNSPECIFIED) continue;
    message.set_data_block_count(message.data_block_count() + 1);
    if (message.data_blocks_size() == kMostListed) continue;
    v1::ChangedDataBlock& listed = *message.add_data_blocks();
    *listed.mutable_data_block() = each.name();
    listed.set_kind(each.kind());
  }
  for (const std::string& library : libraries) {
    if (message.libraries_size() < kMostListed) message.add_libraries(library);
  }
  return message;
}

std::optional<v1::HistoryEntry> ToMessage(model::Revision revision, const records::LogEntry& entry,
                                          const model::Access& access) {
  const auto changed = ChangedWithin(entry, access, [](const v1::DataBlockName&) { return true; });
  if (changed.empty() && !access.ReadsAll()) return std::nullopt;
  return ToMessage(revision, entry, access, changed);
}

}  // namespace pegbar::library
