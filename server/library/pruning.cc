#include "server/library/pruning.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "server/library/chunk_check.h"
#include "server/library/derived.h"
#include "server/library/history.h"
#include "server/library/key_spaces.h"
#include "server/library/retention.h"
#include "server/library/roll.h"
#include "server/library/stored_source.h"
#include "server/library/times.h"
#include "server/model/cancellation.h"
#include "server/model/frozen.h"
#include "server/model/references.h"

namespace pegbar::library {
namespace {

using model::Revision;
using storage::RecordVersion;

constexpr size_t kChunksInRemoval = 512;

// While a record is there, from `from` up to but not including `until`, it needs `pinned`.
struct Pin {
  Revision from;
  Revision until;
  Revision pinned;
};

// The revision that was the head at that time.
absl::StatusOr<Revision> RevisionAt(storage::Store& store, Revision head, absl::Time time) {
  const History history(store, head);
  Revision low = 0;
  for (Revision high = head; low < high;) {
    const Revision middle = high - (high - low) / 2;
    ASSIGN_OR_RETURN(const records::LogEntry entry, history.Entry(middle));
    if (absl::FromUnixMicros(entry.unix_micros()) <= time) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

absl::StatusOr<records::Record> RecordOf(const RecordVersion& version) {
  records::Record record;
  if (!version.key.starts_with(kBlockSpace) || record.ParseFromString(version.value.value_or("")))
    return record;
  return model::Error(v1::ERROR_REASON_DAMAGED, "a record of revision ", version.from,
                      " does not parse");
}

class Pruner {
 public:
  Pruner(Library& library, const Caller& caller, bool trial)
      : library_(library),
        store_(library.store()),
        owner_(caller.name),
        trial_(trial),
        source_(store_, 0, kPassMemoryBudget),
        reached_({source_, 0}, ChunkCheck::Depth::kNames) {}

  absl::StatusOr<v1::PruneHistoryResponse> Run(Revision oldest) && {
    RETURN_IF_ERROR(FindPins());
    Roll* const roll = library_.roll();
    if (roll) {
      ASSIGN_OR_RETURN(held_elsewhere_, roll->Call());
    }
    RETURN_IF_ERROR(library_.BetweenCommits(owner_, [&] { return Retain(oldest); }));
    // Nothing goes until every server knows what stays.
    if (roll && !trial_) RETURN_IF_ERROR(roll->Call().status());
    RETURN_IF_ERROR(SortVersions());
    // An import stores chunks before a record names them.
    const absl::WriterMutexLock no_imports(&library_.staging());
    RETURN_IF_ERROR(RemoveChunks());
    response_.set_oldest_revision(retained_.oldest);
    response_.set_kept_revision_count(std::ssize(retained_.kept));
    return std::move(response_);
  }

 private:
  // Visits the pages of versions after `position`, and moves it on.
  absl::Status Scan(int64_t& position,
                    absl::FunctionRef<absl::Status(const std::vector<RecordVersion>&)> visit) {
    while (true) {
      RETURN_IF_ERROR(model::CheckCancelled());
      ASSIGN_OR_RETURN(const std::vector<RecordVersion> page, store_.ScanVersions(position));
      if (page.empty()) return absl::OkStatus();
      position = page.back().position;
      RETURN_IF_ERROR(visit(page));
    }
  }

  absl::Status NotePins(const RecordVersion& version, const records::Record& record) {
    for (const model::HeldReference& held : model::ReferencesOf(record)) {
      if (held.reference->has_revision())
        pins_.push_back({version.from, version.until, held.reference->revision()});
    }
    if (!record.header().has_trashed()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const records::Image image,
                     model::LoadImage({source_, 0}, record.header().trashed().image()));
    for (const records::Record& inner : image.records()) RETURN_IF_ERROR(NotePins(version, inner));
    return absl::OkStatus();
  }

  absl::Status FindPins() {
    return Scan(searched_, [&](const std::vector<RecordVersion>& page) -> absl::Status {
      for (const RecordVersion& version : page) {
        ASSIGN_OR_RETURN(const records::Record record, RecordOf(version));
        RETURN_IF_ERROR(NotePins(version, record));
      }
      return absl::OkStatus();
    });
  }

  // Between commits, so that none pins a revision that is about to go.
  absl::Status Retain(Revision oldest) {
    RETURN_IF_ERROR(FindPins());
    const auto plan = [&](const Retained& now, const std::set<Revision>& held) {
      Retained wanted{.oldest = std::max(oldest, now.oldest)};
      wanted.kept.insert(held.begin(), held.lower_bound(wanted.oldest));
      for (const Revision revision : held_elsewhere_) {
        if (revision < wanted.oldest) wanted.kept.insert(revision);
      }
      // A server that was out of touch may hold what is gone.
      std::erase_if(wanted.kept, [&](Revision revision) { return !now.Has(revision); });
      // A pin is younger than what it pins, so in this order one round finds nearly all.
      std::ranges::sort(pins_, std::greater<>(), &Pin::pinned);
      for (size_t known = SIZE_MAX; known != wanted.kept.size();) {
        known = wanted.kept.size();
        for (const Pin& pin : pins_) {
          if (!wanted.Has(pin.pinned) && now.Has(pin.pinned) && wanted.HasAny(pin.from, pin.until))
            wanted.kept.insert(pin.pinned);
        }
      }
      return wanted;
    };
    retained_ = library_.retention().Narrow(plan, trial_);
    absl::Status saved = trial_ ? absl::OkStatus() : library_.retention().Save(store_);
    if (!saved.ok()) library_.retention().Load(store_).IgnoreError();
    return saved;
  }

  // Removes the versions that no retained revision shows, and notes the chunks of the others.
  absl::Status SortVersions() {
    return Scan(sorted_, [&](const std::vector<RecordVersion>& page) -> absl::Status {
      std::vector<int64_t> unseen;
      for (const RecordVersion& version : page) {
        if (retained_.HasAny(version.from, version.until)) {
          ASSIGN_OR_RETURN(const records::Record record, RecordOf(version));
          RETURN_IF_ERROR(reached_.Run(record));
          continue;
        }
        unseen.push_back(version.position);
        AddBytes(std::ssize(version.key) + std::ssize(version.value.value_or("")));
      }
      response_.set_record_count(response_.record_count() + std::ssize(unseen));
      return trial_ || unseen.empty() ? absl::OkStatus() : store_.RemoveVersions(unseen);
    });
  }

  // Between commits, and only those that the commits so far have not come to use.
  absl::Status Remove(std::span<const storage::ChunkStub> chunks) {
    return library_.BetweenCommits(owner_, [&]() -> absl::Status {
      RETURN_IF_ERROR(SortVersions());
      std::vector<std::string> hashes;
      for (const storage::ChunkStub& chunk : chunks) {
        if (reached_.Has(chunk.hash)) continue;
        hashes.push_back(chunk.hash);
        AddBytes(chunk.size);
      }
      response_.set_chunk_count(response_.chunk_count() + std::ssize(hashes));
      if (trial_ || hashes.empty()) return absl::OkStatus();
      RETURN_IF_ERROR(store_.RemoveChunks(hashes));
      library_.ForgetChunks(hashes);
      return absl::OkStatus();
    });
  }

  absl::Status RemoveChunks() {
    std::vector<storage::ChunkStub> states;
    std::vector<storage::ChunkStub> others;
    for (int64_t position = 0;;) {
      RETURN_IF_ERROR(model::CheckCancelled());
      ASSIGN_OR_RETURN(std::vector<storage::ChunkStub> page, store_.ScanChunks(position));
      if (page.empty()) break;
      position = page.back().position;
      for (storage::ChunkStub& chunk : page) {
        if (reached_.Has(chunk.hash)) continue;
        (chunk.start.starts_with(model::kStateMark) ? states : others).push_back(std::move(chunk));
      }
    }
    // A commit can pin a state by its name, so none may outlast any of its parts.
    RETURN_IF_ERROR(Remove(states));
    for (std::span<const storage::ChunkStub> rest = others; !rest.empty();) {
      const size_t count = std::min(rest.size(), kChunksInRemoval);
      RETURN_IF_ERROR(Remove(rest.first(count)));
      rest = rest.subspan(count);
    }
    return absl::OkStatus();
  }

  void AddBytes(int64_t bytes) { response_.set_byte_count(response_.byte_count() + bytes); }

  Library& library_;
  storage::Store& store_;
  const std::string owner_;
  const bool trial_;
  StoredSource source_;  // For chunks alone, and apart from the cache that serves poses.
  ChunkCheck reached_;
  std::vector<Pin> pins_;
  std::set<Revision> held_elsewhere_;
  Retained retained_;
  int64_t searched_ = 0;
  int64_t sorted_ = 0;
  v1::PruneHistoryResponse response_;
};

}  // namespace

absl::StatusOr<v1::PruneHistoryResponse> PruneHistory(Library& library, const Caller& caller,
                                                      const v1::PruneHistoryRequest& request) {
  if (!request.has_from_revision() && !request.has_from_time())
    return model::InvalidValue("say from which revision or time the history is to stay");
  const model::Snapshot head = library.Head();
  Revision oldest = request.from_revision();
  RETURN_IF_ERROR(head.CheckReached(oldest));
  if (request.has_from_time()) {
    ASSIGN_OR_RETURN(oldest,
                     RevisionAt(library.store(), head.revision(), ToTime(request.from_time())));
  }
  const absl::MutexLock one_at_a_time(&library.pruning());
  if (library.roll()) RETURN_IF_ERROR(library.roll()->BeginPruning(caller.name));
  const absl::Cleanup end = [&] {
    if (library.roll()) library.roll()->EndPruning();
  };
  ASSIGN_OR_RETURN(v1::PruneHistoryResponse response,
                   Pruner(library, caller, request.dry_run()).Run(oldest));
  if (!request.dry_run()) {
    spdlog::info("{} pruned the history before revision {}", model::Quoted(caller.name),
                 response.oldest_revision());
  }
  return response;
}

}  // namespace pegbar::library
