#ifndef PEGBAR_SERVER_LIBRARY_CHUNK_CHECK_H_
#define PEGBAR_SERVER_LIBRARY_CHUNK_CHECK_H_

#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "server/model/snapshot.h"

namespace pegbar::library {

// Loads the chunks that records name, and those that these name in turn. It loads a sound one once.
class ChunkCheck {
 public:
  enum class Depth : uint8_t {
    kContents,
    kNames,  // It loads only those that name others, and follows no pin to a revision.
  };

  ChunkCheck(model::Snapshot snapshot, Depth depth)
      : snapshot_(std::move(snapshot)), depth_(depth) {}

  absl::Status Run(const records::Record& record);

  // Whether it has met that chunk.
  bool Has(const std::string& hash) const { return met_.contains(model::DigestOf(hash)); }

 private:
  template <typename Check>
  absl::Status Once(const model::Digest& key, const Check& check);
  absl::Status CheckChunk(const std::string& hash);
  absl::Status CheckKeys(const records::KeyNode& node);
  absl::Status CheckImage(const std::string& hash);
  absl::Status CheckState(const std::string& state);
  absl::Status CheckPast(const model::Id& id, model::Revision revision);

  const model::Snapshot snapshot_;
  const Depth depth_;
  absl::flat_hash_set<model::Digest> entered_;
  absl::flat_hash_set<model::Digest> met_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_CHUNK_CHECK_H_
