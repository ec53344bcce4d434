#ifndef PEGBAR_SERVER_TOOLS_MOTION_CHANNEL_KEYS_H_
#define PEGBAR_SERVER_TOOLS_MOTION_CHANNEL_KEYS_H_

#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "server/edit/apply.h"
#include "server/solve/euler_order.h"
#include "server/tools/key_target.h"

// The edits that put a run of keys in a channel.

namespace pegbar::tools {

// The keys of one property, or with an index in the path of one component.
struct ChannelKeys {
  std::string path;
  v1::Keys keys;  // With `frames`, in the Animation's own.
  v1::ChannelKind kind = v1::CHANNEL_KIND_UNSPECIFIED;
  v1::DataBlockType id_type = v1::DATA_BLOCK_TYPE_UNSPECIFIED;
  std::optional<solve::EulerOrder> order;
  // They are samples, and those outside the range are only to keep the old motion there.
  bool has_margins = false;
  // They are of a rotation that is mixed whole, so other numbers for the same rotations will do.
  bool is_whole_rotation = false;
};

void AddKeys(const v1::ChannelAddress& address, ChannelKeys keys, edit::Edits& edits);

// Puts keys in the place of old ones. Channels keep their settings, and the keys on either side
// their handles.
class KeyReplacer {
 public:
  explicit KeyReplacer(model::Snapshot snapshot) : snapshot_(std::move(snapshot)) {}

  // Over the range and the keys' own frames, both of which are the strip's.
  absl::Status Replace(const KeyTarget& target, const v1::FrameRange& range, ChannelKeys keys,
                       edit::Edits& edits);

 private:
  absl::Status TrimMargins(const model::Record* old, const v1::FrameRange& range,
                           v1::Keys& keys) const;
  // Says whether the channel goes altogether.
  absl::StatusOr<bool> Clear(const KeyTarget& target, const model::Record& channel,
                             const v1::FrameRange& span, edit::Edits& edits);

  model::Snapshot snapshot_;
  absl::flat_hash_set<std::string> cleared_;  // Channels, by their records' keys.
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_CHANNEL_KEYS_H_
