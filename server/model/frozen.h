#ifndef PEGBAR_SERVER_MODEL_FROZEN_H_
#define PEGBAR_SERVER_MODEL_FROZEN_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/model/snapshot.h"

// Data-blocks kept whole in chunks, where they need no history. An *image* is one data-block, and a
// *state* is one with all beneath it, named by its chunk's hash in hexadecimal.

namespace pegbar::model {

// No other kind of chunk starts so, and thus none that a client wrote can pass for a state.
inline constexpr std::string_view kStateMark = "pegbar state\n";

// Fails with PERMISSION_DENIED if the snapshot hides its data-block.
absl::StatusOr<records::Image> LoadImage(const Snapshot& snapshot, const std::string& hash);

// Fails with DAMAGED unless there is a header among them.
absl::StatusOr<std::shared_ptr<DataBlock>> MakeBlock(std::vector<records::Record> records);

// Fails with NOT_FOUND if the name is not that of a state.
absl::StatusOr<records::State> LoadState(const Snapshot& snapshot, const std::string& state);

// The snapshot that shows the state, and nothing else.
absl::StatusOr<Snapshot> OpenState(const Snapshot& snapshot, const std::string& state);

// Writes images and states. Equal contents get equal names.
class Freezer {
 public:
  // New chunks go to `written`, and so do those of `pending` that they need.
  explicit Freezer(ChunkMap& written, const ChunkMap* pending = nullptr)
      : written_(written), pending_(pending) {}

  // Returns the hash of its chunk.
  std::string WriteImage(const records::Image& image);

  // Of images that are already as Freeze would make them, in the order of their ids.
  std::string WriteState(const Id& root, std::span<const std::string> images);

  // The state of a stored data-block. That has no versions, info, fake user, creation time or
  // `kept`, and each of its references follows the head or is pinned to its own target's state.
  absl::StatusOr<std::string> Freeze(const Referent& root);

  // The state of what a reference means.
  absl::StatusOr<std::string> Freeze(const Snapshot& snapshot, const v1::Reference& reference);

  // One that Freeze has met, or null.
  const BlockPtr& placeholder() const { return placeholder_; }

 private:
  absl::StatusOr<std::string> FreezeBlock(const Snapshot& snapshot, const DataBlock& block,
                                          std::vector<Id>& followed);

  ChunkMap& written_;
  const ChunkMap* pending_;
  absl::flat_hash_map<Digest, std::string> states_;
  BlockPtr placeholder_;
  int depth_ = 0;
};

// What Record.kept must be for a record of that data-block.
absl::StatusOr<std::vector<Id>> KeptBy(const Snapshot& snapshot, const Id& block,
                                       const records::Record& record);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_FROZEN_H_
