#include "server/tools/key_sheet.h"

#include <algorithm>

#include "server/model/error.h"
#include "server/model/key_tree.h"
#include "server/model/lookup.h"

namespace pegbar::tools {
namespace {

// A key takes the frame of an old one near it, and a range takes in keys near its ends.
constexpr double kClearOfKey = 2.5 * curve::kOnKeyDistance;

bool HaveSameValue(const v1::Keys& a, const v1::Keys& b) {
  return std::ranges::equal(a.values(), b.values()) && std::ranges::equal(a.names(), b.names());
}

absl::StatusOr<bool> HasKeys(const model::Snapshot& snapshot, const v1::ChannelAddress& address,
                             const v1::FrameRange& range) {
  ASSIGN_OR_RETURN(const model::ChannelPlace place, FindChannelPlace(snapshot, address));
  for (const model::RecordPtr& channel : place.Channels()) {
    if (place.path.index && channel->Component() != place.path.index) continue;
    ASSIGN_OR_RETURN(const model::KeySpan span, model::KeyTree(snapshot, *channel).Select(&range));
    if (span.size() > 0) return true;
  }
  return false;
}

v1::DeleteKeys DeletionOf(const v1::ChannelAddress& address, const v1::FrameRange& range) {
  v1::DeleteKeys deletion;
  v1::ChannelSelector& selector = *deletion.mutable_channels();
  selector.set_animation(address.animation());
  selector.set_strip(address.strip());
  selector.set_slot(address.slot());
  selector.add_paths(address.path());
  *deletion.mutable_range() = range;
  return deletion;
}

}  // namespace

void KeySheet::Add(edit::Edits edits, v1::ChannelKind kind, v1::DataBlockType id_type) {
  for (v1::Edit& edit : edits) {
    if (!edit.has_set_keys()) {
      following_.try_emplace(model::Serialize(edit), edit);
      continue;
    }
    v1::SetKeys& set = *edit.mutable_set_keys();
    Channel& channel = channels_[{set.channel().strip(), set.channel().path()}];
    const double frame = set.keys().frames(0);
    channel.keys[frame] = std::move(*set.mutable_keys());
    if (channel.settings.has_channel()) continue;
    (channel.settings = set).clear_keys();
    if (!model::IsDiscrete(kind)) continue;
    channel.settings.set_kind(kind);
    channel.settings.set_id_type(id_type);
  }
}

edit::Edits KeySheet::Insert() const {
  edit::Edits edits;
  for (const auto& [where, channel] : channels_) {
    v1::SetKeys& set = *edits.Add()->mutable_set_keys() = channel.settings;
    for (const auto& [frame, key] : channel.keys) set.mutable_keys()->MergeFrom(key);
  }
  for (const auto& [bytes, edit] : following_) *edits.Add() = edit;
  return edits;
}

absl::StatusOr<edit::Edits> KeySheet::Overwrite(const model::Snapshot& snapshot) const {
  edit::Edits edits;
  for (const auto& [where, channel] : channels_) {
    const auto add_keys = [&] {
      return (*edits.Add()->mutable_set_keys() = channel.settings).mutable_keys();
    };
    const double last = channel.keys.rbegin()->first;
    v1::FrameRange inside;
    inside.set_start(channel.keys.begin()->first + kClearOfKey);
    inside.set_end(last);
    bool clears = false;
    if (inside.start() < last) {
      ASSIGN_OR_RETURN(clears, HasKeys(snapshot, channel.settings.channel(), inside));
    }
    v1::Keys* keys = add_keys();
    const v1::Keys* before = nullptr;
    for (const auto& [frame, key] : channel.keys) {
      const bool discrete = model::IsDiscrete(channel.settings.kind());
      if (discrete && before && frame < last && HaveSameValue(*before, key)) continue;
      keys->MergeFrom(key);
      if (!discrete && frame < last)
        keys->set_interpolations(keys->interpolations_size() - 1, v1::INTERPOLATION_LINEAR);
      before = &key;
      if (!std::exchange(clears, false)) continue;
      // After the first key, since a channel that is emptied loses its settings.
      *edits.Add()->mutable_delete_keys() = DeletionOf(channel.settings.channel(), inside);
      keys = add_keys();
    }
  }
  for (const auto& [bytes, edit] : following_) *edits.Add() = edit;
  return edits;
}

}  // namespace pegbar::tools
