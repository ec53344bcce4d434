#include "storage/postgres/writer.h"

#include <poll.h>

#include <algorithm>
#include <map>
#include <random>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "storage/checksum.h"
#include "storage/postgres/codec.h"
#include "storage/postgres/schema.h"

namespace pegbar::storage::postgres {
namespace {

// The names of marks. That of a family of leases is kLeaseMarks and then the family.
constexpr std::string_view kLeaseMarks = "leases:";
constexpr char kNoticeMark[] = "notices";
constexpr char kChunkRemovalMark[] = "chunk removals";

constexpr size_t kBytesInChunkBatch = size_t{1} << 20;
constexpr absl::Duration kPatienceToSettle = absl::Seconds(10);
constexpr absl::Duration kBetweenAttempts = absl::Milliseconds(200);

// One statement, so that all of it is of one moment.
constexpr char kState[] = R"sql(
    SELECT format, revision,
      (SELECT checksum FROM log WHERE revision = (SELECT revision FROM head)),
      (SELECT checksum FROM log WHERE revision = $1), name, mark
    FROM head LEFT JOIN marks ON true)sql";

std::string RandomName() {
  std::random_device random;
  return absl::StrCat(random(), "-", random());
}

std::string MarkOfLease(std::string_view key) {
  return std::string(kLeaseMarks).append(LeaseFamily(key));
}

// In the order of their hashes, so that two transactions with the same chunks cannot deadlock.
void WriteChunks(Batch& batch, std::vector<const Chunk*> chunks) {
  std::ranges::stable_sort(chunks, {}, &Chunk::hash);
  for (const Chunk* chunk : chunks) WriteChunk(batch, chunk->hash, chunk->data);
}

void WriteItems(Batch& batch, Revision head, std::span<const Commit> commits) {
  std::map<std::string_view, const Item*> items;
  Revision reset = 0;
  for (const Commit& commit : commits) {
    ++head;
    if (commit.resets_items) {
      reset = head;
      items.clear();
    }
    for (const auto& [key, item] : commit.items) items[key] = item ? &*item : nullptr;
  }
  if (reset > 0) batch.Add("DELETE FROM items").Add("UPDATE head SET items_reset = $1", reset);
  for (const auto& [key, item] : items) WriteItem(batch, key, head, item);
}

Batch BatchOf(Revision head, std::span<const Commit> commits) {
  Batch batch;
  // A wrong head makes it NULL, which fails the transaction without a round trip.
  batch.Add("UPDATE head SET revision = CASE WHEN revision = $1 THEN $2 END", head,
            head + std::ssize(commits));
  const auto revision_of = [&](const Commit& commit) {
    return head + 1 + (&commit - commits.data());
  };
  for (const Commit& commit : commits) {
    WriteEntry(batch, revision_of(commit), commit.request_id, commit.entry,
               PackOutline(revision_of(commit), commit));
  }
  for (const Commit& commit : commits) {
    for (const std::string& scope : commit.scopes) WriteScope(batch, scope, revision_of(commit));
  }
  std::vector<const Chunk*> chunks;
  for (const Commit& commit : commits) {
    for (const auto& [key, value] : commit.writes) {
      WriteVersion(batch, key, revision_of(commit), value);
    }
    for (const Chunk& chunk : commit.chunks) chunks.push_back(&chunk);
  }
  WriteChunks(batch, std::move(chunks));
  WriteItems(batch, head, commits);
  return batch;
}

}  // namespace

Writer::Writer(PostgresUrl url, Pool& pool)
    : url_(std::move(url)), name_(RandomName()), pool_(pool), turn_(url_) {}

absl::Status Writer::Transact(const Batch& batch) {
  return turn_.held() ? turn_.Transact(batch) : pool_.Transact(batch).status();
}

void Writer::AddWakeUp(Batch& batch) const {
  batch.Add("SELECT pg_notify('pegbar', encode($1, 'escape'))", name_);
}

absl::Status Writer::TransactAndTell(Batch& batch, const std::string& mark) {
  AddWakeUp(batch.Add("SELECT next_mark($1)", mark));
  return Transact(batch);
}

absl::Status Writer::Append(Revision head, std::span<const Commit> commits) {
  if (commits.empty()) return absl::OkStatus();
  Batch batch = BatchOf(head, commits);
  AddWakeUp(batch);
  const bool had_turn = turn_.held();
  if (absl::Status status = had_turn ? absl::OkStatus() : TakeTurn().status(); !status.ok()) {
    return status;
  }
  const absl::Cleanup end_turn = [&] {
    if (!had_turn) EndTurn();
  };
  const Revision revision = head + std::ssize(commits);
  const Landmark last{revision,
                      Checksum(revision, commits.back().request_id, commits.back().entry)};
  absl::Status status = turn_.Transact(batch);
  if (absl::IsUnavailable(status) && turn_.lost()) status = Settle(last, status);
  if (status.ok()) Reach(last);
  return status;
}

absl::Status Writer::Settle(const Landmark& last, const absl::Status& cause) {
  // The turn comes only once the lost session has ended. A write then waits, as that session would
  // have, until all before it is on disk and on the synchronous standbys.
  Batch batch;
  batch.Add("SELECT pg_advisory_xact_lock($1)", kTurnLock)
      .Add("UPDATE head SET revision = revision")
      .Add("SELECT FROM log WHERE revision = $1 AND checksum = $2", last.revision, last.checksum);
  for (const absl::Time deadline = absl::Now() + kPatienceToSettle; absl::Now() < deadline;
       absl::SleepFor(kBetweenAttempts)) {
    const absl::StatusOr<Result> found = pool_.Transact(batch);
    if (!found.ok()) continue;
    if (!found->empty()) return absl::OkStatus();
    return absl::UnavailableError(absl::StrCat(cause.message(), " Nothing was changed."));
  }
  return absl::UnavailableError(absl::StrCat(
      cause.message(), " The commit may have been stored. Send it again with its request id."));
}

absl::Status Writer::PutChunks(std::span<const Chunk> chunks) {
  while (!chunks.empty()) {
    std::vector<const Chunk*> some;
    for (size_t bytes = 0; !chunks.empty() && bytes < kBytesInChunkBatch;) {
      bytes += chunks.front().hash.size() + chunks.front().data.size();
      some.push_back(chunks.data());
      chunks = chunks.subspan(1);
    }
    Batch batch;
    WriteChunks(batch, std::move(some));
    if (absl::Status status = Transact(batch); !status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::Status Writer::PutLeased(std::string_view key, std::string_view value, absl::Time now,
                               absl::Duration lifetime) {
  Batch batch;
  WriteLease(batch, key, absl::ToUnixMicros(now + lifetime), value);
  batch.Add(R"sql(
      DELETE FROM leases WHERE key = ANY (ARRAY(
        SELECT key FROM leases WHERE expiry <= $1 LIMIT 4 FOR UPDATE SKIP LOCKED)))sql",
            absl::ToUnixMicros(now));
  return TransactAndTell(batch, MarkOfLease(key));
}

absl::Status Writer::RemoveLeased(std::string_view key) {
  return TransactAndTell(Batch().Add("DELETE FROM leases WHERE key = $1", key), MarkOfLease(key));
}

absl::Status Writer::RemoveVersions(std::span<const int64_t> positions) {
  Batch batch;
  for (const int64_t position : positions) {
    batch.AddRow(R"sql(
        DELETE FROM record_versions AS v WHERE id = ANY ($1) AND revision < (
          SELECT revision FROM record_versions
          WHERE start_of(key) = start_of(v.key) AND hash_of(key) = hash_of(v.key)
          ORDER BY revision DESC LIMIT 1))sql",
                 position);
  }
  return Transact(batch);
}

absl::Status Writer::RemoveChunks(std::span<const std::string> hashes) {
  Batch batch;
  for (const std::string& hash : hashes) {
    batch.AddRow("DELETE FROM chunks WHERE hash = ANY ($1)", hash);
  }
  return TransactAndTell(batch, kChunkRemovalMark);
}

Writer::Landmark Writer::Newest() {
  absl::MutexLock lock(&mutex_);
  return newest_;
}

void Writer::Reach(const Landmark& landmark) {
  absl::MutexLock lock(&mutex_);
  if (landmark.revision > newest_.revision) newest_ = landmark;
}

absl::StatusOr<SharedState> Writer::ReadState(const absl::StatusOr<Result>& result,
                                              const Landmark& known) {
  if (!result.ok()) return result.status();
  if (result->empty() || (*result)[0].Integer(0) != std::ssize(AllMigrations())) {
    return absl::UnavailableError(
        "Another server has changed the store's format. Upgrade this one as well.");
  }
  const Row first = (*result)[0];
  if (first.Integer(3) != known.checksum) {
    return absl::UnavailableError(
        absl::StrCat("The database no longer has revision ", known.revision,
                     " as this server saw it, as after a restore or a failover. Restart the "
                     "server."));
  }
  SharedState state{.head = first.Integer(1)};
  Reach({state.head, first.Integer(2)});
  for (const Row row : result->rows()) {
    const std::string_view name = row.Bytes(4);
    if (name == kNoticeMark) state.notices = row.Integer(5);
    if (name == kChunkRemovalMark) state.chunk_removals = row.Integer(5);
    if (name.starts_with(kLeaseMarks)) {
      state.leases.emplace(name.substr(kLeaseMarks.size()), row.Integer(5));
    }
  }
  return state;
}

absl::StatusOr<SharedState> Writer::Poll() {
  const Landmark known = Newest();
  return ReadState(pool_.Select(kState, known.revision), known);
}

absl::StatusOr<SharedState> Writer::TakeTurn() {
  const Landmark known = Newest();
  absl::StatusOr<SharedState> state =
      ReadState(turn_.Take([&](Batch& batch) { batch.Add(kState, known.revision); }), known);
  if (!state.ok() && turn_.held()) EndTurn();
  return state;
}

bool Writer::Listen() {
  if (absl::Now() < next_attempt_to_listen_) return false;
  next_attempt_to_listen_ = absl::Now() + kBetweenAttempts;
  absl::StatusOr<std::unique_ptr<Connection>> opened = Connection::Open(url_);
  if (!opened.ok() || !(*opened)->ExecuteScript("LISTEN pegbar").ok()) return false;
  listener_ = *std::move(opened);
  return true;
}

bool Writer::AwaitChange(absl::Duration patience) {
  if (!listener_) {
    if (Listen()) return true;
    absl::SleepFor(patience);
    return false;
  }
  pollfd socket{.fd = PQsocket(listener_->handle()), .events = POLLIN};
  if (poll(&socket, 1, static_cast<int>(absl::ToInt64Milliseconds(patience))) <= 0) return false;
  if (PQconsumeInput(listener_->handle()) != 1) {
    listener_.reset();
    return true;
  }
  bool woken = false;
  while (PGnotify* wake_up = PQnotifies(listener_->handle())) {
    woken |= name_ != wake_up->extra;
    PQfreemem(wake_up);
  }
  return woken;
}

absl::StatusOr<std::vector<Outline>> Writer::ReadOutlines(Revision after, Revision through) {
  constexpr const char* kSql = R"sql(
      SELECT revision, outline FROM log WHERE revision > $1 AND revision <= $2
      ORDER BY revision LIMIT 1024)sql";
  const absl::StatusOr<Result> found = pool_.Select(kSql, after, through);
  if (!found.ok()) return found.status();
  std::vector<Outline> outlines;
  for (const Row row : found->rows()) {
    absl::StatusOr<Outline> outline = ReadOutline(row);
    if (!outline.ok()) return outline.status();
    outlines.push_back(*std::move(outline));
  }
  return outlines;
}

absl::Status Writer::Post(std::string_view key, std::string_view value, absl::Duration lifetime) {
  // The mark's row stays locked to the end, so notices appear in the order of their marks.
  constexpr const char* kPost = R"sql(
      INSERT INTO notices VALUES ($1, next_mark($2), now() + $3 * interval '1 microsecond', $4)
      ON CONFLICT (key) DO UPDATE
      SET mark = excluded.mark, expiry = excluded.expiry, value = excluded.value)sql";
  Batch batch;
  batch.Add("SET LOCAL synchronous_commit = off")
      .Add(kPost, key, std::string_view(kNoticeMark), absl::ToInt64Microseconds(lifetime), value)
      .Add("DELETE FROM notices WHERE expiry < now()");
  AddWakeUp(batch);
  return Transact(batch);
}

absl::StatusOr<std::vector<Record>> Writer::ReadNotices(Mark after) {
  const absl::StatusOr<Result> found =
      pool_.Select("SELECT key, value FROM notices WHERE mark > $1", after);
  if (!found.ok()) return found.status();
  std::vector<Record> notices;
  for (const Row row : found->rows()) {
    notices.push_back({std::string(row.Bytes(0)), std::string(row.Bytes(1))});
  }
  return notices;
}

}  // namespace pegbar::storage::postgres
