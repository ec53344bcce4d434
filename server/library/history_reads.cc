#include "server/library/history_reads.h"

#include <algorithm>

#include "server/edit/fields.h"
#include "server/library/history.h"
#include "server/library/key_spaces.h"
#include "server/library/library.h"
#include "server/library/log_entries.h"
#include "server/library/retention.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/key_difference.h"
#include "server/model/libraries.h"

namespace pegbar::library {
namespace {

using model::BlockPtr;
using model::KeyRun;
using model::NamedKeys;
using model::Record;
using model::Revision;
using model::Snapshot;

constexpr size_t kEntriesInRead = 64;
constexpr int kMostScannedForPage = 20'000;
constexpr size_t kFullPageBytes = size_t{2} << 20;

absl::StatusOr<std::string> ScopeOf(const Snapshot& snapshot,
                                    const v1::ListHistoryRequest& request) {
  if (request.data_block().empty())
    return request.all_libraries() ? "" : model::Text(kLibraryScopes, snapshot.library());
  if (request.all_libraries())
    return model::InvalidValue("the history is of one data-block or of all libraries, not both");
  const absl::StatusOr<BlockPtr> block = edit::FindSubject(snapshot, request.data_block());
  if (block.ok()) return (*block)->id();
  if (!absl::IsNotFound(block.status())) return block.status();
  const absl::StatusOr<BlockPtr> entry = model::FindInTrash(snapshot, request.data_block());
  if (!entry.ok()) return block.status();
  return (*entry)->header().trashed().item().data_block().id();
}

// Only its number, if it is hidden.
v1::HistoryEntry AsFarAsSeen(Revision revision, const records::LogEntry& entry,
                             const model::Access& access) {
  v1::HistoryEntry bare;
  bare.set_revision(revision);
  return ToMessage(revision, entry, access).value_or(bare);
}

// Those of the `open` keys that lie in a commit's footprint.
std::vector<size_t> Touched(const records::LogEntry& entry, const model::Id& animation,
                            const NamedKeys& keys, const std::vector<size_t>& open) {
  std::vector<size_t> touched;
  for (const records::Touch& touch : entry.footprint()) {
    if (touch.data_block() != animation) continue;
    if (edit::IsWhole(touch) && model::Encloses(touch.record(), keys.channel.key)) return open;
    if (touch.record() != keys.channel.key) continue;
    std::ranges::copy_if(open, std::back_inserter(touched), [&](size_t key) {
      const double frame = keys.run.frame(key);
      const auto range = std::ranges::lower_bound(touch.frames(), frame, {}, &v1::FrameRange::end);
      return range != touch.frames().end() && range->start() <= frame;
    });
  }
  return touched;
}

// A footprint may take in keys that stayed as they were. Where the revision before is pruned, that
// cannot be told.
absl::Status DropUnchanged(const Reader& reader, Revision before, const model::Id& animation,
                           const NamedKeys& keys, std::vector<size_t>& touched) {
  const Reader brief(reader.library(), reader.caller());
  const absl::StatusOr<Snapshot> then = brief.At(before);
  if (touched.empty() || !then.ok()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const BlockPtr block, then->Block(animation));
  const model::RecordPtr old = block ? block->Find(keys.channel.key) : nullptr;
  if (!old || old->channel().kind() != keys.channel.channel().kind() ||
      old->channel().width() != keys.run.width()) {
    return absl::OkStatus();
  }
  const model::KeyTree tree(*then, *old);
  ASSIGN_OR_RETURN(const model::KeySpan span,
                   tree.Find(keys.run.frame(touched.front()), keys.run.frame(touched.back())));
  ASSIGN_OR_RETURN(const KeyRun old_keys, tree.Read(span));
  std::erase_if(touched, [&](size_t key) { return NamedKeys{*old, old_keys}.Has(keys, key); });
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Revision> ListHistory(const Reader& reader, const Snapshot& snapshot,
                                     const v1::ListHistoryRequest& request, Revision through,
                                     int64_t limit, v1::ListHistoryResponse& response) {
  ASSIGN_OR_RETURN(const std::string scope, ScopeOf(snapshot, request));
  response.set_oldest_revision(reader.library().retention().oldest());
  if (scope.starts_with(kLibraryScopes) && !reader.access().Reads(snapshot.library())) return 0;
  size_t bytes = 0;
  for (int scanned = 0; scanned < kMostScannedForPage; scanned += kEntriesInRead) {
    RETURN_IF_ERROR(model::CheckCancelled());
    ASSIGN_OR_RETURN(const auto page,
                     reader.library().store().ReadLogBack(scope, through, kEntriesInRead));
    for (const storage::LogEntry& stored : page) {
      ASSIGN_OR_RETURN(const records::LogEntry entry, ParseEntry(stored));
      through = stored.revision - 1;
      if (!request.author().empty() && entry.author() != request.author()) continue;
      std::optional<v1::HistoryEntry> shown = ToMessage(stored.revision, entry, reader.access());
      if (!shown) continue;
      if (response.entries_size() == limit || bytes > kFullPageBytes) return stored.revision;
      bytes += (*response.add_entries() = *std::move(shown)).ByteSizeLong();
    }
    if (page.size() < kEntriesInRead) return 0;
  }
  return through;
}

absl::StatusOr<v1::GetUndoStateResponse> GetUndoState(const Reader& reader) {
  v1::GetUndoStateResponse response;
  response.set_revision(reader.Head().revision());
  const History history(reader.library().store(), response.revision());
  ASSIGN_OR_RETURN(const records::UndoState state, history.UndoStateOf(reader.caller().name));
  if (state.undo() != 0) {
    ASSIGN_OR_RETURN(const records::LogEntry entry, history.Entry(state.undo()));
    *response.mutable_undo() = AsFarAsSeen(state.undo(), entry, reader.access());
  }
  if (state.redo() != 0) {
    ASSIGN_OR_RETURN(const records::LogEntry entry, history.Entry(state.redo()));
    *response.mutable_redo() = AsFarAsSeen(state.redo(), entry, reader.access());
  }
  return response;
}

absl::StatusOr<v1::BlameKeysResponse> BlameKeys(const Reader& reader, const Snapshot& snapshot,
                                                Revision through, const model::Id& animation,
                                                const Record& channel, model::KeySpan span) {
  ASSIGN_OR_RETURN(const KeyRun run, model::KeyTree(snapshot, channel).Read(span));
  const NamedKeys keys{channel, run};
  v1::BlameKeysResponse response;
  response.set_revision(snapshot.revision());
  std::vector<size_t> open;
  for (size_t key = 0; key < run.size(); ++key) {
    open.push_back(key);
    response.add_frames(run.frame(key));
    response.add_revisions(0);
  }
  const auto close = [&](const std::vector<size_t>& done) {
    std::erase_if(open, [&](size_t key) { return std::ranges::binary_search(done, key); });
  };
  if (snapshot.overlay() && snapshot.state().empty()) {
    std::vector<size_t> drafted = open;
    RETURN_IF_ERROR(DropUnchanged(reader, through, animation, keys, drafted));
    close(drafted);
  }
  const auto visit = [&](Revision revision,
                         const records::LogEntry& entry) -> absl::StatusOr<bool> {
    std::vector<size_t> changed = Touched(entry, animation, keys, open);
    RETURN_IF_ERROR(DropUnchanged(reader, revision - 1, animation, keys, changed));
    for (const size_t key : changed) response.set_revisions(static_cast<int>(key), revision);
    if (!changed.empty()) *response.add_entries() = Outline(reader, revision, entry);
    close(changed);
    return !open.empty();
  };
  RETURN_IF_ERROR(VisitCommits(reader, animation, through, visit));
  return response;
}

absl::Status VisitCommits(
    const Reader& reader, const model::Id& block, Revision through,
    absl::FunctionRef<absl::StatusOr<bool>(Revision, const records::LogEntry&)> visit) {
  while (true) {
    RETURN_IF_ERROR(model::CheckCancelled());
    ASSIGN_OR_RETURN(const auto page,
                     reader.library().store().ReadLogBack(block, through, kEntriesInRead));
    for (const storage::LogEntry& stored : page) {
      ASSIGN_OR_RETURN(const records::LogEntry entry, ParseEntry(stored));
      ASSIGN_OR_RETURN(const bool go_on, visit(stored.revision, entry));
      if (!go_on) return absl::OkStatus();
    }
    if (page.size() < kEntriesInRead) return absl::OkStatus();
    through = page.back().revision - 1;
  }
}

v1::HistoryEntry Outline(const Reader& reader, Revision revision, const records::LogEntry& entry) {
  v1::HistoryEntry shown = AsFarAsSeen(revision, entry, reader.access());
  shown.clear_data_blocks();
  shown.clear_libraries();
  return shown;
}

}  // namespace pegbar::library
