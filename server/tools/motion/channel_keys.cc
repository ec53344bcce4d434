#include "server/tools/motion/channel_keys.h"

#include <algorithm>

#include "server/model/key_tree.h"
#include "server/tools/continuity.h"
#include "server/tools/plan.h"

namespace pegbar::tools {
namespace {

v1::ChannelSelector SelectorOf(const v1::ChannelAddress& address, const std::string& path) {
  v1::ChannelSelector selector;
  selector.set_animation(address.animation());
  selector.set_layer(address.layer());
  selector.set_strip(address.strip());
  selector.set_slot(address.slot());
  selector.add_paths(path);
  return selector;
}

// Samples on whole frames are stored without them.
void PackFrames(v1::Keys& keys) {
  const auto& frames = keys.frames();
  const bool plain = keys.interpolations_size() == 1 && keys.types().empty() &&
                     keys.interpolations(0) == v1::INTERPOLATION_LINEAR &&
                     keys.left_types_size() == 1 && keys.left_types(0) == v1::HANDLE_TYPE_NONE;
  const auto has_gap = [](double a, double b) { return b != a + 1; };
  if (!plain || frames.size() < 3 || std::ranges::adjacent_find(frames, has_gap) != frames.end())
    return;
  v1::Keys packed;
  packed.set_first_frame(frames[0]);
  packed.mutable_values()->Swap(keys.mutable_values());
  keys = std::move(packed);
}

bool IsCurved(const v1::Keys& keys) {
  return keys.interpolations().empty() || std::ranges::any_of(keys.interpolations(), [](int each) {
           return each > v1::INTERPOLATION_LINEAR;
         });
}

// Whether an existing channel can take the keys as they are.
bool Fits(const v1::Channel& channel, const model::Path& path, const v1::Keys& keys) {
  if (channel.kind() == v1::CHANNEL_KIND_ROTATION) return !path.index && !IsCurved(keys);
  return channel.kind() != v1::CHANNEL_KIND_VECTOR || !path.index;
}

// For a channel that went with its last key, and is made again.
v1::Edit RestoreSettings(const v1::Channel& old, v1::ChannelSelector channels) {
  v1::Edit edit;
  v1::UpdateChannels& update = *edit.mutable_update_channels();
  *update.mutable_channels() = std::move(channels);
  *update.mutable_values() = old;
  for (const char* field : {"extrapolation", "smoothing", "modifiers", "round_to_integer"})
    update.mutable_update_mask()->add_paths(field);
  return edit;
}

// The keys that `keep` takes, by their frames, with one component or all.
template <typename Keep>
v1::Keys Some(const v1::Keys& samples, std::optional<int> component, const Keep& keep) {
  v1::Keys some = samples;
  some.clear_frames();
  some.clear_values();
  const int width = samples.values_size() / samples.frames_size();
  for (int i = 0; i < samples.frames_size(); ++i) {
    if (!keep(samples.frames(i))) continue;
    some.add_frames(samples.frames(i));
    for (int c = 0; c < width; ++c) {
      if (component.value_or(c) == c) some.add_values(samples.values(i * width + c));
    }
  }
  return some;
}

v1::Edit FreeHandles(v1::ChannelSelector channel, double frame) {
  v1::Edit edit;
  v1::UpdateKeys& update = *edit.mutable_update_keys();
  *update.mutable_channels() = std::move(channel);
  update.mutable_range()->set_start(frame);
  update.mutable_range()->set_end(frame);
  update.set_left_type(v1::HANDLE_TYPE_FREE);
  update.set_right_type(v1::HANDLE_TYPE_FREE);
  return edit;
}

}  // namespace

void AddKeys(const v1::ChannelAddress& address, ChannelKeys keys, edit::Edits& edits) {
  v1::SetKeys& set = *edits.Add()->mutable_set_keys();
  *set.mutable_channel() = address;
  set.mutable_channel()->set_path(keys.path);
  set.set_kind(keys.kind);
  set.set_id_type(keys.id_type);
  set.set_width(keys.keys.values_size() / keys.keys.frames_size());
  PackFrames(keys.keys);
  *set.mutable_keys() = std::move(keys.keys);
  if (!keys.order) return;
  v1::UpdateChannels& update = *edits.Add()->mutable_update_channels();
  *update.mutable_channels() = SelectorOf(address, model::ParsePath(keys.path)->property);
  update.mutable_values()->set_euler_order(static_cast<v1::RotationMode>(*keys.order));
  update.mutable_update_mask()->add_paths("euler_order");
}

absl::Status KeyReplacer::Replace(const KeyTarget& target, const v1::FrameRange& range,
                                  ChannelKeys keys, edit::Edits& edits) {
  ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(keys.path));
  std::vector<model::RecordPtr> old = target.Channels(path.property);
  if (keys.has_margins && keys.is_whole_rotation && !path.index && !old.empty()) {
    RETURN_IF_ERROR(JoinOldCurves(snapshot_, old, range,
                                  keys.order.value_or(solve::EulerOrder::kXyz), keys.keys));
  }
  if (keys.has_margins && !path.index && !old.empty() && old[0]->path.index) {
    // Each F-curve has margins of its own.
    for (int c = 0; c < keys.keys.values_size() / keys.keys.frames_size(); ++c) {
      ChannelKeys one = keys;
      one.path = model::Path{.property = path.property, .index = c}.ToString();
      one.keys = Some(keys.keys, c, [](double) { return true; });
      RETURN_IF_ERROR(Replace(target, range, std::move(one), edits));
    }
    return absl::OkStatus();
  }
  const bool fits = old.empty() || Fits(old[0]->channel(), path, keys.keys);
  if (fits && path.index)
    std::erase_if(old, [&](const auto& each) { return each->Component() != path.index; });
  if (fits && !old.empty()) keys.kind = old[0]->channel().kind();
  if (keys.has_margins)
    RETURN_IF_ERROR(TrimMargins(old.empty() ? nullptr : old[0].get(), range, keys.keys));
  v1::FrameRange span;
  span.set_start(std::min(range.start(), keys.keys.frames(0)));
  span.set_end(std::max(range.end(), *keys.keys.frames().rbegin()));
  edit::Edits afterwards;
  for (const model::RecordPtr& channel : old) {
    const v1::Channel& settings = channel->channel();
    ASSIGN_OR_RETURN(const bool goes, Clear(target, *channel, span, edits));
    if (!fits && !goes) {
      return Unsolvable(model::Quoted(path.property), " is a ", model::KindName(settings.kind()),
                        " channel, which cannot take these keys in part of it; take in all its "
                        "frames, or write to a new layer");
    }
    if (!goes || !model::IsBezierKind(settings.kind())) continue;
    *afterwards.Add() =
        RestoreSettings(settings, SelectorOf(target.address, fits ? settings.path() : keys.path));
  }
  AddKeys(target.address, std::move(keys), edits);
  edits.MergeFrom(afterwards);
  return absl::OkStatus();
}

// Keeps them up to the old key on either side, or for one frame where there is none.
absl::Status KeyReplacer::TrimMargins(const model::Record* old, const v1::FrameRange& range,
                                      v1::Keys& keys) const {
  constexpr double kGap = 0.02;
  double first = range.start() - 1;
  double last = range.end() + 1;
  if (old) {
    const model::KeyTree tree(snapshot_, *old);
    ASSIGN_OR_RETURN(const model::KeySpan within, tree.Select(&range));
    ASSIGN_OR_RETURN(const model::KeyRun around, tree.Read(tree.Widen(within, 1)));
    const double before = around.curve(0).front().frame + kGap;
    const double after = around.curve(0).back().frame - kGap;
    if (before < range.start()) first = before;
    if (after > range.end()) last = after;
  }
  keys = Some(keys, std::nullopt, [&](double frame) { return frame >= first && frame <= last; });
  return absl::OkStatus();
}

absl::StatusOr<bool> KeyReplacer::Clear(const KeyTarget& target, const model::Record& channel,
                                        const v1::FrameRange& span, edit::Edits& edits) {
  const model::KeyTree tree(snapshot_, channel);
  ASSIGN_OR_RETURN(const model::KeySpan within, tree.Select(&span));
  const bool goes = std::cmp_equal(within.size(), channel.keys().key_count());
  if (!cleared_.insert(channel.key).second) return goes;
  const v1::ChannelSelector selector = SelectorOf(target.address, channel.channel().path());
  ASSIGN_OR_RETURN(const model::KeyRun around, tree.Read(tree.Widen(within, 1)));
  for (const curve::Key& key : around.curve(0)) {
    const bool stays = key.frame < span.start() || key.frame > span.end();
    if (stays && std::max(key.left_type, key.right_type) >= curve::HandleType::kVector)
      *edits.Add() = FreeHandles(selector, key.frame);
  }
  if (within.size() == 0) return goes;
  v1::DeleteKeys& clear = *edits.Add()->mutable_delete_keys();
  *clear.mutable_channels() = selector;
  *clear.mutable_range() = span;
  return goes;
}

}  // namespace pegbar::tools
