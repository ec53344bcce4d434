#include "storage/sqlite/chunk_table.h"

namespace pegbar::storage::sqlite {

absl::Status WriteChunks(Connection& connection, std::span<const Chunk> chunks) {
  for (const Chunk& chunk : chunks) {
    const absl::Status status =
        connection.Execute("INSERT INTO chunks (hash, data) VALUES (?, ?) ON CONFLICT DO NOTHING",
                           chunk.hash, chunk.data);
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<std::string>> ReadChunk(Connection& connection,
                                                     std::string_view hash) {
  Query query = connection.Select("SELECT data FROM chunks WHERE hash = ?", hash);
  if (query.Next()) return std::string(query.Blob(0));
  if (!query.status().ok()) return query.status();
  return std::nullopt;
}

}  // namespace pegbar::storage::sqlite
