#ifndef PEGBAR_STORAGE_SQLITE_LOG_TABLE_H_
#define PEGBAR_STORAGE_SQLITE_LOG_TABLE_H_

#include <optional>
#include <string_view>
#include <vector>

#include "storage/sqlite/connection.h"
#include "storage/store.h"

// The log of commits. The reads have the contracts of Store's methods of the same names.
namespace pegbar::storage::sqlite {

// Writes the commit's entry, scopes and request id. AlreadyExists if that id is taken.
absl::Status WriteLogEntry(Connection& connection, Revision revision, const Commit& commit);

absl::StatusOr<Revision> Head(Connection& connection);

absl::StatusOr<std::vector<LogEntry>> ReadLog(Connection& connection, std::string_view scope,
                                              Revision after, Revision through, size_t limit);

absl::StatusOr<std::vector<LogEntry>> ReadLogBack(Connection& connection, std::string_view scope,
                                                  Revision through, size_t limit);

absl::StatusOr<Revision> LastChange(Connection& connection, std::string_view scope, Revision at);

absl::StatusOr<std::optional<LogEntry>> FindRequest(Connection& connection,
                                                    std::string_view request_id);

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_LOG_TABLE_H_
