#ifndef PEGBAR_SERVER_MODEL_LOOKUP_H_
#define PEGBAR_SERVER_MODEL_LOOKUP_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/snapshot.h"

// Turns the names in a request into data-blocks and records, or into an error that says what is
// there instead.

namespace pegbar::model {

// The data-block of this type with exactly this name, or null.
absl::StatusOr<BlockPtr> BlockNamed(const Snapshot& snapshot, v1::DataBlockType type,
                                    std::string_view name);

// `address` is an id, library/type/name, type/name or a name. An unspecified type allows any.
absl::StatusOr<BlockPtr> FindBlock(const Snapshot& snapshot, std::string_view address,
                                   v1::DataBlockType type);

inline absl::StatusOr<BlockPtr> FindAnimation(const Snapshot& snapshot, std::string_view address) {
  return FindBlock(snapshot, address, v1::DATA_BLOCK_TYPE_ANIMATION);
}

// A data-block and the snapshot in which its own references resolve.
struct Referent {
  Snapshot snapshot;
  BlockPtr block;
};
absl::StatusOr<Referent> Follow(const Snapshot& snapshot, const v1::Reference& reference);

// By id or name. Empty means the only one.
absl::StatusOr<RecordPtr> FindLayer(const DataBlock& animation, std::string_view layer);
absl::StatusOr<RecordPtr> FindSlot(const DataBlock& animation, std::string_view slot);

// Where the channels at an address are, whether or not there are any yet.
struct ChannelPlace {
  BlockPtr animation;
  RecordPtr strip;
  RecordPtr slot;
  Path path;

  // The channels that hold the property: one of them, or an F-curve for each component.
  std::vector<RecordPtr> Channels() const;
};
absl::StatusOr<ChannelPlace> FindChannelPlace(const Snapshot& snapshot,
                                              const v1::ChannelAddress& address);

// Those of one layer, or if `layer` is empty of all, from the bottom up.
absl::StatusOr<std::vector<RecordPtr>> SelectStrips(const DataBlock& animation,
                                                    std::string_view layer);

// By layer from the bottom, then slot, then path. May be empty.
absl::StatusOr<std::vector<RecordPtr>> SelectChannels(const DataBlock& animation,
                                                      const v1::ChannelSelector& selector);

// `"a", "b" and 7 more`.
std::string ListNames(const std::vector<std::string>& names);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_LOOKUP_H_
