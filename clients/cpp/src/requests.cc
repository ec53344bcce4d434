#include "pegbar/client/requests.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace pegbar::client {

v1::ChannelAddress ChannelAt(std::string animation, std::string layer, std::string path,
                             std::string slot) {
  v1::ChannelAddress channel;
  channel.set_animation(std::move(animation));
  channel.set_layer(std::move(layer));
  channel.set_path(std::move(path));
  channel.set_slot(std::move(slot));
  return channel;
}

v1::ChannelSelector ChannelsOf(std::string animation, std::string layer,
                               const std::vector<std::string>& paths, std::string slot) {
  v1::ChannelSelector channels;
  channels.set_animation(std::move(animation));
  channels.set_layer(std::move(layer));
  channels.mutable_paths()->Assign(paths.begin(), paths.end());
  channels.set_slot(std::move(slot));
  return channels;
}

v1::ChannelAddress ChannelInStrip(std::string animation, std::string strip, std::string path,
                                  std::string slot) {
  v1::ChannelAddress channel =
      ChannelAt(std::move(animation), {}, std::move(path), std::move(slot));
  channel.set_strip(std::move(strip));
  return channel;
}

v1::ChannelSelector ChannelsInStrip(std::string animation, std::string strip,
                                    const std::vector<std::string>& paths, std::string slot) {
  v1::ChannelSelector channels = ChannelsOf(std::move(animation), {}, paths, std::move(slot));
  channels.set_strip(std::move(strip));
  return channels;
}

std::string JointPath(const std::string& joint, const std::string& property) {
  const std::string escaped = absl::StrReplaceAll(joint, {{"\\", "\\\\"}, {"\"", "\\\""}});
  return absl::StrCat("pose.bones[\"", escaped, property.starts_with('[') ? "\"]" : "\"].",
                      property);
}

v1::Keys KeysAt(const std::vector<double>& frames, const std::vector<float>& values,
                v1::Interpolation interpolation) {
  v1::Keys keys;
  keys.mutable_frames()->Assign(frames.begin(), frames.end());
  keys.mutable_values()->Assign(values.begin(), values.end());
  if (interpolation != v1::INTERPOLATION_UNSPECIFIED) keys.add_interpolations(interpolation);
  return keys;
}

v1::Keys NamesAt(const std::vector<double>& frames, const std::vector<std::string>& names) {
  v1::Keys keys = KeysAt(frames, {});
  keys.mutable_names()->Assign(names.begin(), names.end());
  return keys;
}

v1::Reference HeadOf(std::string data_block) {
  v1::Reference reference;
  reference.set_data_block(std::move(data_block));
  return reference;
}

v1::Reference LatestOf(std::string data_block) {
  v1::Reference reference = HeadOf(std::move(data_block));
  reference.set_latest(v1::LATEST_PUBLISHED);
  return reference;
}

v1::Reference LatestApprovedOf(std::string data_block) {
  v1::Reference reference = HeadOf(std::move(data_block));
  reference.set_latest(v1::LATEST_APPROVED);
  return reference;
}

v1::Reference VersionOf(std::string data_block, int version) {
  v1::Reference reference = HeadOf(std::move(data_block));
  reference.set_version(version);
  return reference;
}

v1::Reference RevisionOf(std::string data_block, int64_t revision) {
  v1::Reference reference = HeadOf(std::move(data_block));
  reference.set_revision(revision);
  return reference;
}

v1::UserScope OnlyUser(std::string data_block) {
  v1::UserScope users;
  users.set_data_block(std::move(data_block));
  return users;
}

v1::UserScope AllUsers() {
  v1::UserScope users;
  users.set_all_libraries(true);
  return users;
}

v1::Strip StripPlaying(std::string source, std::string layer, std::string name) {
  return StripPlaying(HeadOf(std::move(source)), std::move(layer), std::move(name));
}

v1::Strip StripPlaying(v1::Reference source, std::string layer, std::string name) {
  v1::Strip strip;
  *strip.mutable_animation()->mutable_source() = std::move(source);
  strip.set_layer(std::move(layer));
  strip.set_name(std::move(name));
  return strip;
}

v1::Cue CueOf(std::string animation, double fade, std::optional<double> time) {
  v1::Cue cue;
  cue.set_animation(std::move(animation));
  cue.set_fade(fade);
  if (time) cue.set_time(*time);
  return cue;
}

v1::FrameRange Between(double start, double end) {
  v1::FrameRange range;
  range.set_start(start);
  range.set_end(end);
  return range;
}

v1::PoseQuery PoseOf(std::string subject, v1::PoseFormat format,
                     const std::vector<std::string>& targets) {
  v1::PoseQuery query;
  query.set_subject(std::move(subject));
  query.set_format(format);
  query.mutable_targets()->Assign(targets.begin(), targets.end());
  return query;
}

v1::PoseQuery SubtreesOf(std::string subject, const std::vector<std::string>& subtrees,
                         v1::PoseFormat format) {
  v1::PoseQuery query = PoseOf(std::move(subject), format);
  query.mutable_subtrees()->Assign(subtrees.begin(), subtrees.end());
  return query;
}

v1::View Soloing(const std::vector<std::string>& layers) {
  v1::View view;
  view.mutable_solo_layers()->Assign(layers.begin(), layers.end());
  return view;
}

v1::View Muting(const std::vector<std::string>& layers) {
  v1::View view;
  view.mutable_muted_layers()->Assign(layers.begin(), layers.end());
  return view;
}

v1::Times AtFrames(const std::vector<double>& frames) {
  v1::Times times;
  times.mutable_list()->mutable_values()->Assign(frames.begin(), frames.end());
  return times;
}

v1::Times AtSeconds(const std::vector<double>& seconds) {
  v1::Times times = AtFrames(seconds);
  times.set_in_seconds(true);
  return times;
}

v1::Times OverFrames(double start, double end, double step) {
  v1::Times times;
  times.mutable_range()->set_start(start);
  times.mutable_range()->set_end(end);
  times.mutable_range()->set_step(step);
  return times;
}

v1::ReadOptions AtRevision(int64_t revision) {
  v1::ReadOptions read;
  read.set_revision(revision);
  return read;
}

v1::ReadOptions Within(v1::Reference reference) {
  v1::ReadOptions read;
  *read.mutable_within() = std::move(reference);
  return read;
}

v1::ReadOptions SeenBy(const v1::Presence& presence) {
  v1::ReadOptions read;
  *read.mutable_draft() = presence.draft();
  read.set_library(presence.library());
  return read;
}

v1::Presence PresenceOn(std::string data_block, std::string id, std::optional<double> playhead) {
  v1::Presence presence;
  presence.set_data_block(std::move(data_block));
  presence.set_id(std::move(id));
  if (playhead) presence.set_playhead(*playhead);
  return presence;
}

v1::Token TokenFor(std::string user, v1::Role role, std::string library) {
  v1::Token token;
  token.set_user(std::move(user));
  v1::Grant& grant = *token.add_grants();
  grant.set_role(role);
  grant.set_library(std::move(library));
  return token;
}

}  // namespace pegbar::client
