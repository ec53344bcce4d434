#ifndef PEGBAR_SERVER_MODEL_KEY_TREE_H_
#define PEGBAR_SERVER_MODEL_KEY_TREE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/key_run.h"
#include "server/model/snapshot.h"

namespace pegbar::model {

// The keys from `begin` up to but not including `end`, counted from a channel's first.
struct KeySpan {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
};

// A channel's keys: a B-tree whose nodes are chunks named by their hash. A change writes a leaf or
// two and the few index pages above them, and shares the rest with every other version.
class KeyTree {
 public:
  // An unset `root` is the empty tree. The snapshot must outlive this.
  KeyTree(const Snapshot& snapshot, records::KeyNode root, int width)
      : snapshot_(&snapshot), root_(std::move(root)), width_(width) {}
  KeyTree(const Snapshot& snapshot, const Record& channel)
      : KeyTree(snapshot, channel.keys(), channel.channel().width()) {}

  const records::KeyNode& root() const { return root_; }
  int64_t size() const { return root_.key_count(); }

  // The keys on the frames from `start` to `end`, both included.
  absl::StatusOr<KeySpan> Find(double start, double end) const;

  // Those that a request's range means, which takes in keys as near as count as on its ends.
  // Null means all.
  absl::StatusOr<KeySpan> Select(const v1::FrameRange* range) const;

  // `span` with up to `margin` more keys on each side.
  KeySpan Widen(KeySpan span, int64_t margin) const;

  absl::StatusOr<KeyRun> Read(KeySpan span) const;

  // Puts `keys` in the place of `span`. New nodes go to `chunks`, where the snapshot must see them.
  absl::Status Splice(KeySpan span, const KeyRun& keys, ChunkMap& chunks);

 private:
  using Nodes = std::vector<records::KeyNode>;

  absl::StatusOr<int64_t> CountBefore(double frame, bool or_on) const;
  absl::StatusOr<KeySpan> LeafAround(int64_t key) const;
  absl::Status ReadNode(const records::KeyNode& node, KeySpan span, KeyRun& run) const;
  absl::StatusOr<Nodes> ReplaceLeaves(const records::KeyNode& node, KeySpan span, Nodes leaves,
                                      ChunkMap& chunks) const;

  const Snapshot* snapshot_;
  records::KeyNode root_;
  int width_;
};

// The root of a new tree, whose nodes go to `chunks`.
records::KeyNode WriteKeyTree(const KeyRun& keys, ChunkMap& chunks);

// Copies to `reached` those of `chunks` that are in the tree at `root`. The nodes beneath one that
// is not in `chunks` are taken not to be there either.
void CollectChunks(const records::KeyNode& root, const ChunkMap& chunks, ChunkMap& reached);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_KEY_TREE_H_
