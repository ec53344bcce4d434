#ifndef PEGBAR_SERVER_MODEL_LOOKUP_H_
#define PEGBAR_SERVER_MODEL_LOOKUP_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/address.h"
#include "server/model/follow.h"

// Turns the names in a request into records, or into an error that says what is there instead.

namespace pegbar::model {

// By id or name. Empty means the only one.
absl::StatusOr<RecordPtr> FindLayer(const DataBlock& animation, std::string_view layer);
absl::StatusOr<RecordPtr> FindSlot(const DataBlock& animation, std::string_view slot);
absl::StatusOr<RecordPtr> FindChannelSet(const DataBlock& animation, std::string_view set);
absl::StatusOr<RecordPtr> FindNamedRange(const DataBlock& animation, std::string_view range);
absl::StatusOr<RecordPtr> FindEvent(const DataBlock& animation, std::string_view event);
// A layer's id or name stands for its only strip, not counting empty ones beside another.
absl::StatusOr<RecordPtr> FindStrip(const DataBlock& animation, std::string_view strip);

// A strip that must lie in `layer`, unless that is empty.
absl::StatusOr<RecordPtr> FindStrip(const DataBlock& animation, std::string_view layer,
                                    std::string_view strip);

// The slot of `source` that a slot plays if none is said: by label, or the only one. May be null.
RecordPtr MatchingSlot(const DataBlock& animation, const v1::Slot& slot, const DataBlock& source);

// Where the channels at an address are, whether or not there are any yet.
struct ChannelPlace {
  BlockPtr animation;
  RecordPtr layer;  // Null in a key group.
  RecordPtr strip;  // Null for the layer's own channel.
  RecordPtr slot;   // Null for the layer's or strip's own channel.
  Path path;

  // The channels that hold the property: one of them, or an F-curve for each component.
  std::vector<RecordPtr> Channels() const;
};
absl::StatusOr<ChannelPlace> FindChannelPlace(const Snapshot& snapshot,
                                              const v1::ChannelAddress& address);

// The one with the place's path, as a list of channels gives it.
absl::StatusOr<RecordPtr> FindChannel(const ChannelPlace& place);

// The data-blocks that refer to one, each once, from its first `limit` references.
absl::StatusOr<std::vector<BlockPtr>> UsersOf(const Snapshot& snapshot, const Id& id, size_t limit);

// Those of them that play an Animation at the head.
absl::StatusOr<std::vector<BlockPtr>> PlayersOf(const Snapshot& snapshot, const Id& animation);

// One layer, or if `layer` is empty all of them.
absl::StatusOr<std::vector<RecordPtr>> SelectLayers(const DataBlock& animation,
                                                    std::string_view layer);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_LOOKUP_H_
