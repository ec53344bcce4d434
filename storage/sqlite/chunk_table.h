#ifndef PEGBAR_STORAGE_SQLITE_CHUNK_TABLE_H_
#define PEGBAR_STORAGE_SQLITE_CHUNK_TABLE_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/sqlite/connection.h"
#include "storage/store.h"

// Chunks need no checksum: their reader checks them against the hash that names them.
namespace pegbar::storage::sqlite {

// Passes over those that are already there.
absl::Status WriteChunks(Connection& connection, std::span<const Chunk> chunks);

absl::StatusOr<std::optional<std::string>> ReadChunk(Connection& connection, std::string_view hash);

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_CHUNK_TABLE_H_
