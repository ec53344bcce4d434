#ifndef PEGBAR_SERVER_MODEL_RECORD_H_
#define PEGBAR_SERVER_MODEL_RECORD_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/curve/modifiers.h"
#include "server/model/digest.h"
#include "server/model/id.h"
#include "server/model/path.h"
#include "server/model/records.pb.h"

namespace pegbar::model {

// A record's key within its data-block starts with its kind.
inline constexpr std::string_view kHeaderKey = "h";
inline constexpr std::string_view kSlotPrefix = "o";
inline constexpr std::string_view kLayerPrefix = "l";
inline constexpr std::string_view kStripPrefix = "s";
inline constexpr std::string_view kChannelPrefix = "c";
inline constexpr std::string_view kChannelSetPrefix = "e";

// A channel's key goes on with its owner and its slot. The owner is a strip, or for a layer's own
// channel the layer, and then this stands for the slot.
inline constexpr std::string_view kNoSlot = "--------------------------------";
inline constexpr std::string_view kInfluencePath = "layer.influence";

std::string SlotKey(std::string_view slot);
std::string LayerKey(std::string_view layer);
std::string StripKey(std::string_view strip);
std::string ChannelSetKey(std::string_view set);

// Prefixes of the keys of ever fewer channels.
std::string ChannelPrefix(std::string_view owner, std::string_view slot = {});
std::string ChannelPrefix(std::string_view owner, std::string_view slot, std::string_view property);

// `component` is set for an F-curve, and only then.
std::string ChannelKey(std::string_view owner, std::string_view slot, std::string_view property,
                       std::optional<int> component);

// Whether removing the record at `key` takes the one at `other` with it. True of itself.
bool Encloses(std::string_view key, std::string_view other);

// An immutable part of a data-block, with what is worked out from it once.
struct Record {
  std::string key;
  records::Record value;
  Digest digest;
  size_t bytes = 0;  // Roughly, in memory.

  // Of a channel.
  Path path;
  std::vector<curve::Modifier> modifiers;
  Digest motion_digest;  // Of all that decides its values.

  // Set for an F-curve, and only then.
  std::optional<int> Component() const;

  const v1::ChannelSet& channel_set() const { return value.channel_set().settings(); }
  const v1::Slot& slot() const { return value.slot().settings(); }
  const v1::Layer& layer() const { return value.layer().settings(); }
  const v1::Strip& strip() const { return value.strip().settings(); }
  const v1::Channel& channel() const { return value.channel().settings(); }
  const records::KeyNode& keys() const { return value.channel().keys(); }
};
using RecordPtr = std::shared_ptr<const Record>;

absl::StatusOr<RecordPtr> MakeRecord(records::Record value);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_RECORD_H_
