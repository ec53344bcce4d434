#ifndef PEGBAR_STORAGE_SQLITE_PRUNING_H_
#define PEGBAR_STORAGE_SQLITE_PRUNING_H_

#include <span>
#include <string>
#include <vector>

#include "storage/sqlite/connection.h"
#include "storage/store.h"

// These have the contracts of Store's methods of the same names.
namespace pegbar::storage::sqlite {

absl::StatusOr<std::vector<RecordVersion>> ScanVersions(Connection& connection, int64_t after);
absl::Status RemoveVersions(Connection& connection, std::span<const int64_t> positions);

absl::StatusOr<std::vector<ChunkStub>> ScanChunks(Connection& connection, int64_t after);
absl::Status RemoveChunks(Connection& connection, std::span<const std::string> hashes);

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_PRUNING_H_
