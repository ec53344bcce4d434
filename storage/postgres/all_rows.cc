#include "storage/postgres/all_rows.h"

#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "storage/postgres/codec.h"

namespace pegbar::storage::postgres {
namespace {

using absl::StrCat;

constexpr size_t kFullBatchBytes = size_t{4} << 20;

constexpr char kPlansForWholeTables[] = R"sql(
SET LOCAL enable_seqscan = on;
SET LOCAL enable_sort = on;
SET LOCAL enable_hashjoin = on;
SET LOCAL enable_mergejoin = on;
)sql";
constexpr char kPlansForFewRows[] = R"sql(
SET LOCAL enable_seqscan = off;
SET LOCAL enable_sort = off;
SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
)sql";

absl::Status TakeEntry(const Row& row, RowSink& sink) {
  const absl::Status status = CheckEntry(row);
  return status.ok() ? sink.AddEntry(row.Integer(0), row.Bytes(1), row.Bytes(3)) : status;
}

absl::Status TakeScope(const Row& row, RowSink& sink) {
  return sink.AddScope(row.Bytes(0), row.Integer(1));
}

absl::Status TakeVersion(const Row& row, RowSink& sink) {
  const absl::Status status = CheckVersion(row);
  return status.ok() ? sink.AddVersion(row.Bytes(0), row.Integer(1), row.BytesOrNull(3)) : status;
}

absl::Status TakeChunk(const Row& row, RowSink& sink) {
  return sink.AddChunk(row.Bytes(0), row.Bytes(1));
}

absl::Status TakeLease(const Row& row, RowSink& sink) {
  const absl::Status status = CheckLease(row);
  return status.ok() ? sink.AddLease(row.Bytes(0), row.Integer(1), row.Bytes(3)) : status;
}

absl::Status TakeItem(const Row& row, RowSink& sink) {
  Item item;
  const absl::StatusOr<bool> live = ReadFacts(row, item);
  if (!live.ok() || !*live) return live.status();
  const absl::Status status = ReadSummary(row, 3, row.Bytes(0), item.summary);
  return status.ok() ? sink.AddItem(row.Bytes(0), item) : status;
}

constexpr std::pair<const char*, absl::Status (*)(const Row&, RowSink&)> kTables[] = {
    {"SELECT revision, request_id, checksum, entry FROM log ORDER BY revision", TakeEntry},
    {"SELECT scope, revision FROM log_scopes", TakeScope},
    {"SELECT key, revision, checksum, value FROM record_versions ORDER BY id", TakeVersion},
    {"SELECT hash, data FROM chunks", TakeChunk},
    {"SELECT key, expiry, checksum, value FROM leases", TakeLease},
    {"SELECT key, checksum, facts, summary_checksum, summary FROM items", TakeItem}};

// Each row is a fault.
constexpr char kDisagreements[] = R"sql(
    SELECT 'the log goes from revision ' || before || ' to ' || revision FROM (
      SELECT revision, lag(revision, 1, 0::bigint) OVER (ORDER BY revision) AS before FROM log) AS l
    WHERE revision != before + 1
    UNION ALL
    SELECT 'the head is revision ' || revision || ', which is not the end of the log' FROM head
    WHERE revision != (SELECT coalesce(max(revision), 0) FROM log)
    UNION ALL
    SELECT 'revision ' || revision || ' has changes but no log entry' FROM (
      SELECT revision FROM log_scopes UNION SELECT revision FROM record_versions
      EXCEPT SELECT revision FROM log) AS lost
    UNION ALL
    SELECT 'the list of keys lacks the record ' || encode(key, 'hex') FROM (
      SELECT key FROM record_versions EXCEPT SELECT key FROM record_keys) AS unlisted)sql";

// Rows reach it with their checksums checked, which leaves only chunks.
class ChunkVerifier final : public RowSink {
 public:
  explicit ChunkVerifier(const Verification& verification) : verification_(verification) {}

  absl::Status AddEntry(Revision, std::string_view, std::string_view) override { return {}; }
  absl::Status AddScope(std::string_view, Revision) override { return {}; }
  absl::Status AddVersion(std::string_view, Revision, NullableBytes) override { return {}; }
  absl::Status AddLease(std::string_view, int64_t, std::string_view) override { return {}; }
  absl::Status AddItem(std::string_view, const Item&) override { return {}; }
  absl::Status AddChunk(std::string_view hash, std::string_view data) override {
    if (verification_.hash(data) == hash) return absl::OkStatus();
    return absl::DataLossError(
        StrCat("the chunk ", absl::BytesToHexString(std::string(hash)), " does not have its hash"));
  }

 private:
  const Verification& verification_;
};

class RowWriter final : public RowSink {
 public:
  explicit RowWriter(Connection& connection) : connection_(connection) {}

  absl::Status AddEntry(Revision revision, std::string_view request_id,
                        std::string_view entry) override {
    head_ = revision;
    WriteEntry(batch_, revision, request_id, entry, std::nullopt);
    return SendIfFull();
  }
  absl::Status AddScope(std::string_view scope, Revision revision) override {
    WriteScope(batch_, scope, revision);
    return SendIfFull();
  }
  absl::Status AddVersion(std::string_view key, Revision revision, NullableBytes value) override {
    WriteVersion(batch_, key, revision, value);
    return SendIfFull();
  }
  absl::Status AddChunk(std::string_view hash, std::string_view data) override {
    WriteChunk(batch_, hash, data);
    return SendIfFull();
  }
  absl::Status AddLease(std::string_view key, int64_t expiry, std::string_view value) override {
    WriteLease(batch_, key, expiry, value);
    return SendIfFull();
  }
  absl::Status AddItem(std::string_view key, const Item& item) override {
    WriteItem(batch_, key, head_, &item);
    return SendIfFull();
  }

  absl::Status Finish() {
    return connection_.Run(batch_.Add("UPDATE head SET revision = $1", head_)).status();
  }

 private:
  absl::Status SendIfFull() {
    if (batch_.row_bytes() < kFullBatchBytes) return absl::OkStatus();
    return connection_.Run(std::exchange(batch_, {})).status();
  }

  Connection& connection_;
  Batch batch_;
  Revision head_ = 0;
};

// `judge` is given how each row fared, and ends the pass by failing.
absl::Status Pass(Connection& connection, RowSink& sink,
                  absl::FunctionRef<absl::Status(absl::Status)> judge) {
  absl::Status status = connection.ExecuteScript(kPlansForWholeTables);
  for (const auto& table : kTables) {
    if (!status.ok()) break;
    status = connection.ForEach(Batch().Add(table.first),
                                [&](const Row& row) { return judge(table.second(row, sink)); });
  }
  return status;
}

}  // namespace

absl::Status ReadAllRows(Connection& connection, RowSink& sink) {
  return Pass(connection, sink, [](absl::Status status) { return status; });
}

absl::Status Verify(Connection& connection, const Verification& verification) {
  ChunkVerifier verifier(verification);
  absl::Status status = Pass(connection, verifier, [&](const absl::Status& fault) {
    if (!fault.ok()) verification.report(std::string(fault.message()));
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  status = connection.ForEach(Batch().Add(kDisagreements), [&](const Row& row) {
    verification.report(std::string(row.Bytes(0)));
    return absl::OkStatus();
  });
  return status.ok() ? connection.ExecuteScript(kPlansForFewRows) : status;
}

absl::Status WriteAllRows(Connection& connection, const Filling& filling) {
  RowWriter writer(connection);
  const absl::Status status = filling.write(writer);
  return status.ok() ? writer.Finish() : status;
}

}  // namespace pegbar::storage::postgres
