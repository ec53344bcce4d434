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
inline constexpr std::string_view kNamedRangePrefix = "n";
inline constexpr std::string_view kEventPrefix = "v";
inline constexpr std::string_view kVersionPrefix = "p";

// A channel's key goes on with its owner, a strip or layer, and its slot. For a layer's or a
// strip's own channel, one of these stands for the slot.
inline constexpr std::string_view kOfLayer = "--------------------------------";
inline constexpr std::string_view kOfStrip = "++++++++++++++++++++++++++++++++";

inline constexpr std::string_view kInfluencePath = "layer.influence";
inline constexpr std::string_view kChoicePath = "layer.choice";
inline constexpr std::string_view kStripInfluencePath = "strip.influence";
inline constexpr std::string_view kFadePath = "strip.fade";
inline constexpr std::string_view kTimePath = "strip.time";

// These rely on the order of the kinds: Bézier curves, rotations, whole numbers, names.
inline bool IsBezierKind(v1::ChannelKind kind) { return kind <= v1::CHANNEL_KIND_VECTOR; }
inline bool IsDiscrete(v1::ChannelKind kind) { return kind >= v1::CHANNEL_KIND_BOOL; }
inline bool HasNames(v1::ChannelKind kind) { return kind >= v1::CHANNEL_KIND_ENUM; }

// As in messages: "F-curve", "ID chooser".
std::string_view KindName(v1::ChannelKind kind);

// The name or id that a channel's choice stands for.
const std::string& NameOf(const records::Choice& choice);

std::string SlotKey(std::string_view slot);
std::string LayerKey(std::string_view layer);
std::string StripKey(std::string_view strip);
std::string ChannelSetKey(std::string_view set);
// These sort by number.
std::string VersionKey(int number);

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

  // What a key's value stands for in an enum, cel or ID chooser. Empty for none.
  const std::string& NameOf(float key_value) const;
  // The id of the layer or strip that a layer or strip lies in. Empty for none.
  const Id& Holder() const { return value.has_layer() ? layer().parent() : strip().layer(); }

  const v1::NamedRange& named_range() const { return value.named_range().settings(); }
  const v1::Version& version() const { return value.version().settings(); }
  const v1::Event& event() const { return value.event().settings(); }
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
