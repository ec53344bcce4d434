#include "storage/sqlite/log_table.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "storage/checksum.h"
#include "storage/damage.h"

namespace pegbar::storage::sqlite {
namespace {

// From a row of (revision, request_id, checksum, entry).
absl::StatusOr<LogEntry> CheckedEntry(const Query& row) {
  const Revision revision = row.Integer(0);
  const std::string_view entry = row.Blob(3);
  if (row.Integer(2) == Checksum(revision, row.Blob(1), entry)) {
    return LogEntry{revision, std::string(entry)};
  }
  return DamagedEntry(revision);
}

absl::StatusOr<std::vector<LogEntry>> CheckedEntries(Query& rows, size_t limit) {
  std::vector<LogEntry> entries;
  while (entries.size() < limit && rows.Next()) {
    absl::StatusOr<LogEntry> entry = CheckedEntry(rows);
    if (!entry.ok()) return entry.status();
    entries.push_back(*std::move(entry));
  }
  if (!rows.status().ok()) return rows.status();
  return entries;
}

absl::Status CheckRequestIsNew(Connection& connection, std::string_view request_id) {
  const absl::StatusOr<Revision> earlier =
      connection.SelectInteger("SELECT revision FROM log WHERE request_id = ?", request_id);
  if (!earlier.ok() || *earlier == 0) return earlier.status();
  return absl::AlreadyExistsError(
      absl::StrCat("The request id is already that of revision ", *earlier, "."));
}

}  // namespace

absl::Status WriteLogEntry(Connection& connection, Revision revision, const Commit& commit) {
  NullableBlob request_id;
  if (!commit.request_id.empty()) {
    request_id = commit.request_id;
    if (absl::Status status = CheckRequestIsNew(connection, *request_id); !status.ok()) {
      return status;
    }
  }
  for (const std::string& scope : commit.scopes) {
    const absl::Status status = connection.Execute(
        "INSERT INTO log_scopes (scope, revision) VALUES (?, ?)", scope, revision);
    if (!status.ok()) return status;
  }
  return connection.Execute(
      "INSERT INTO log (revision, request_id, checksum, entry) VALUES (?, ?, ?, ?)", revision,
      request_id, Checksum(revision, commit.request_id, commit.entry), commit.entry);
}

absl::StatusOr<Revision> Head(Connection& connection) {
  return connection.SelectInteger("SELECT max(revision) FROM log");
}

absl::StatusOr<std::vector<LogEntry>> ReadLog(Connection& connection, std::string_view scope,
                                              Revision after, Revision through, size_t limit) {
  constexpr std::string_view kAll = R"sql(
      SELECT revision, request_id, checksum, entry FROM log
      WHERE revision > ? AND revision <= ? ORDER BY revision)sql";
  // With an outer join, an entry that has gone missing fails its checksum.
  constexpr std::string_view kOfScope = R"sql(
      SELECT s.revision, request_id, checksum, entry
      FROM log_scopes AS s LEFT JOIN log USING (revision)
      WHERE scope = ? AND s.revision > ? AND s.revision <= ? ORDER BY s.revision)sql";
  Query query = scope.empty() ? connection.Select(kAll, after, through)
                              : connection.Select(kOfScope, scope, after, through);
  return CheckedEntries(query, limit);
}

absl::StatusOr<std::vector<LogEntry>> ReadLogBack(Connection& connection, std::string_view scope,
                                                  Revision through, size_t limit) {
  constexpr std::string_view kAll = R"sql(
      SELECT revision, request_id, checksum, entry FROM log
      WHERE revision <= ? ORDER BY revision DESC)sql";
  constexpr std::string_view kOfScope = R"sql(
      SELECT s.revision, request_id, checksum, entry
      FROM log_scopes AS s LEFT JOIN log USING (revision)
      WHERE scope = ? AND s.revision <= ? ORDER BY s.revision DESC)sql";
  Query query = scope.empty() ? connection.Select(kAll, through)
                              : connection.Select(kOfScope, scope, through);
  return CheckedEntries(query, limit);
}

absl::StatusOr<Revision> LastChange(Connection& connection, std::string_view scope, Revision at) {
  if (scope.empty()) {
    return connection.SelectInteger("SELECT max(revision) FROM log WHERE revision <= ?", at);
  }
  return connection.SelectInteger(
      "SELECT max(revision) FROM log_scopes WHERE scope = ? AND revision <= ?", scope, at);
}

absl::StatusOr<std::optional<LogEntry>> FindRequest(Connection& connection,
                                                    std::string_view request_id) {
  Query query = connection.Select(
      "SELECT revision, request_id, checksum, entry FROM log WHERE request_id = ?", request_id);
  if (query.Next()) return CheckedEntry(query);
  if (!query.status().ok()) return query.status();
  return std::nullopt;
}

}  // namespace pegbar::storage::sqlite
