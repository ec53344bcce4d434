#include <algorithm>

#include "absl/strings/match.h"
#include "server/curve/evaluate.h"
#include "server/edit/apply.h"
#include "server/edit/channel_editor.h"
#include "server/edit/discrete_keys.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"
#include "server/model/skeleton.h"

namespace pegbar::edit {
namespace {

using curve::HandleType;
using curve::Key;
using model::ChannelPlace;
using model::InvalidValue;
using model::Quoted;
using model::RecordPtr;
using model::Role;

// The keys of an edit, which are for `width` components of the property from `first` on.
struct Given {
  const v1::Keys& keys;
  int first;
  int width;
  std::vector<double> frames;
};

bool IsCurved(const v1::Keys& keys) {
  return !keys.left_handles().empty() || !keys.right_handles().empty() ||
         std::ranges::any_of(keys.interpolations(), [](int interpolation) {
           return interpolation > v1::INTERPOLATION_LINEAR;
         });
}

bool BlendsPerComponent(const ChannelPlace& place) {
  return place.layer && place.layer->layer().rotation_blend() == v1::ROTATION_BLEND_PER_COMPONENT;
}

// Components that the property's channels hold so far, counting any gaps.
int WidthSoFar(const std::vector<RecordPtr>& channels) {
  if (channels.empty()) return 0;
  return channels.back()->path.index.value_or(0) + channels.back()->channel().width();
}

absl::StatusOr<int> GivenWidth(const v1::SetKeys& edit, const ChannelPlace& place,
                               const std::vector<RecordPtr>& existing) {
  const model::Path& path = place.path;
  const int fixed = path.index || !place.slot ? 1 : model::WidthOf(path.role);
  const int needed = fixed > 0 ? fixed : WidthSoFar(existing);
  int width = edit.width();
  const int frames = edit.keys().frames_size();
  if (width == 0 && frames > 0 && edit.keys().values_size() % frames == 0) {
    width = edit.keys().values_size() / frames;
  }
  if (width == 0) width = std::max(needed, 1);
  if (width < 0 || width > model::kMaxComponents) {
    return model::LimitExceeded("a key has ", width, " components and may have 1 to ",
                                model::kMaxComponents);
  }
  const bool may_grow =
      fixed == 0 && (existing.empty() || existing[0]->channel().kind() == v1::CHANNEL_KIND_FCURVE);
  if (width == needed || (may_grow && width > needed)) return width;
  return InvalidValue(Quoted(path.ToString()), " takes ", needed,
                      needed == 1 ? " number" : " numbers", " for each key, not ", width,
                      path.index ? "" : "; add an index such as [0] to key one component");
}

absl::StatusOr<v1::ChannelKind> ChooseKind(const v1::SetKeys& edit, const ChannelPlace& place,
                                           int width, const std::vector<RecordPtr>& existing) {
  const model::Path& path = place.path;
  if (!existing.empty()) return existing.front()->channel().kind();
  if (!place.slot) return v1::CHANNEL_KIND_FCURVE;
  if (edit.kind() == v1::CHANNEL_KIND_UNSPECIFIED) {
    if (width == 1 || path.role == Role::kEuler || path.role == Role::kAxisAngle) {
      return v1::CHANNEL_KIND_FCURVE;
    }
    const bool slerps =
        path.role == Role::kQuaternion && !IsCurved(edit.keys()) && !BlendsPerComponent(place);
    return slerps ? v1::CHANNEL_KIND_ROTATION : v1::CHANNEL_KIND_VECTOR;
  }
  if (edit.kind() != v1::CHANNEL_KIND_FCURVE && path.index) {
    return InvalidValue("only an F-curve can have an index, as in ", Quoted(path.ToString()));
  }
  if (edit.kind() == v1::CHANNEL_KIND_ROTATION && path.role != Role::kQuaternion) {
    return InvalidValue("a rotation channel is for rotation_quaternion, not ",
                        Quoted(path.property));
  }
  return edit.kind();
}

absl::Status CheckRotationKeys(const Given& given, const model::Path& path) {
  const std::string name = Quoted(path.property);
  if (path.index) return InvalidValue(name, " is a rotation channel here; key all four numbers");
  if (IsCurved(given.keys)) {
    return InvalidValue(name,
                        " is a rotation channel here, whose keys are constant or linear; for "
                        "curves, key it in another layer or key rotation_euler");
  }
  for (size_t i = 0; i < given.frames.size(); ++i) {
    const float* q = given.keys.values().data() + 4 * i;
    if (std::count(q, q + 4, 0.0F) < 4) continue;
    return InvalidValue("the key of ", name, " at frame ", given.frames[i],
                        " is all zeros; no rotation is (1, 0, 0, 0)");
  }
  return absl::OkStatus();
}

absl::StatusOr<RecordPtr> NewChannel(const ChannelPlace& place, v1::Channel settings, int width,
                                     std::optional<int> index) {
  records::Record record;
  v1::Channel& channel = *record.mutable_channel()->mutable_settings() = std::move(settings);
  channel.set_path(model::Path{.property = place.path.property, .index = index}.ToString());
  channel.set_width(width);
  if (place.slot) channel.set_slot(place.slot->slot().id());
  place.strip ? channel.set_strip(place.strip->strip().id())
              : channel.set_layer(place.layer->layer().id());
  FillDefaults(channel);
  return model::MakeRecord(std::move(record));
}

// What one component of a key is before the edit has its say. A key for only part of a vector
// keeps the kind of segment that it splits, for the sake of the other components.
Key StartingKey(const ChannelEditor::Landing& landing, int component, bool is_partial) {
  const std::span<const Key> old = landing.old.curve(component);
  if (landing.replaces) return old[landing.old_index];
  Key key;
  if (old.empty()) return key;
  const Key& neighbour = old[std::max<size_t>(landing.old_index, 1) - 1];
  const bool among_samples = neighbour.right_type == HandleType::kNone;
  if (among_samples || is_partial) key.interpolation = neighbour.interpolation;
  if (among_samples) key.left_type = key.right_type = HandleType::kNone;
  return key;
}

absl::Status WriteChannel(Transaction& transaction, const model::Id& block,
                          const model::Record& channel, const Given& given) {
  const v1::Channel& settings = channel.channel();
  const int first = channel.path.index.value_or(0);
  const auto make = [&](const ChannelEditor::Landing& landing, model::KeyRun& run) {
    run.Append(Key{});
    for (int c = 0; c < run.width(); ++c) {
      const Key start = StartingKey(landing, c, given.width < run.width());
      Key& key = run.curve(c).back() = start;
      const int source = first + c - given.first;
      const bool is_given = source >= 0 && source < given.width;
      model::ReadKey(given.keys, given.width, landing.index, is_given ? source : 0, key);
      if (!is_given) {
        key.left = start.left;
        key.right = start.right;
        key.value = landing.replaces
                        ? start.value
                        : static_cast<float>(curve::ValueAt(
                              {landing.old.curve(c)},
                              static_cast<curve::Extrapolation>(settings.extrapolation()),
                              given.frames[landing.index]));
      }
      if (settings.kind() == v1::CHANNEL_KIND_ROTATION) {
        key.interpolation = std::min(key.interpolation, curve::Interpolation::kLinear);
        key.left_type = key.right_type = HandleType::kNone;
      }
    }
  };
  ChannelEditor editor(transaction, block, channel);
  RETURN_IF_ERROR(editor.Insert(given.frames, make));
  return editor.Save();
}

// Whether the path looks as if it were meant to move a joint, and is not one that does.
bool MissesTransform(const model::Path& path) {
  if (path.joint.empty()) return path.role != Role::kOther && !path.Owner().empty();
  const std::string rest = path.property.substr(model::JointPath(path.joint).size());
  return !path.moves_joint && rest != ".weights" && rest.find('[') == std::string::npos;
}

std::string CaseHint(const model::Joints& joints, const std::string& name) {
  const auto alike = std::ranges::find_if(joints.list, [&](const v1::Joint& joint) {
    return absl::EqualsIgnoreCase(joint.name(), name);
  });
  return alike == joints.list.end() ? "" : model::Text(", but has ", Quoted(alike->name()));
}

// Any path may be keyed, but these are probably slips.
absl::Status WarnOfIdleChannel(Transaction& transaction, const ChannelPlace& place) {
  if (place.slot && place.slot->slot().has_skeleton()) {
    const std::string idle = model::Text(Quoted(place.path.property), " moves no joint: ");
    ASSIGN_OR_RETURN(const model::Referent skeleton,
                     model::Follow(transaction.snapshot(), place.slot->slot().skeleton()));
    ASSIGN_OR_RETURN(const auto joints, model::LoadJoints(skeleton.snapshot, *skeleton.block));
    if (!place.path.joint.empty() && !joints->position_by_name.contains(place.path.joint)) {
      transaction.Warn(model::Text(idle, model::Describe(*skeleton.block), " has none called ",
                                   Quoted(place.path.joint), CaseHint(*joints, place.path.joint)));
    } else if (MissesTransform(place.path)) {
      transaction.Warn(model::Text(idle,
                                   R"(for that, key pose.bones["name"] with .location, .scale, )",
                                   ".rotation_euler or .rotation_quaternion"));
    }
  }
  if (!model::IsRotation(place.path.role) || BlendsPerComponent(place)) return absl::OkStatus();
  const std::string_view owner = place.path.Owner();
  for (const Role role : {Role::kQuaternion, Role::kEuler, Role::kAxisAngle}) {
    ChannelPlace rival = place;
    rival.path.property = model::TransformPath(owner, role);
    if (role == place.path.role || rival.Channels().empty()) continue;
    transaction.Warn(model::Text("the layer now has both ", Quoted(rival.path.property), " and ",
                                 model::MemberOf(place.path.role),
                                 ", and only one of them plays; key the other in another layer"));
  }
  return absl::OkStatus();
}

// The first key of a layer's infinite strip sets it against all the others.
void WarnOfAveraging(Transaction& transaction, const ChannelPlace& place) {
  if (!place.slot || !place.layer) return;
  const v1::Strip& strip = place.strip->strip();
  if (strip.has_start() || strip.has_end() ||
      !place.animation->Scan(model::ChannelPrefix(strip.id())).empty())
    return;
  for (const RecordPtr& other : place.animation->StripsOf(strip.layer())) {
    if (other->strip().has_keyframe() || other->strip().mute()) continue;
    transaction.Warn(model::Text("these keys are averaged with ",
                                 model::Describe(*place.animation, other->key),
                                 "; to change what it plays, key a layer above"));
    return;
  }
}

}  // namespace

Result Apply(Transaction& transaction, const v1::SetKeys& edit) {
  ASSIGN_OR_RETURN(const ChannelPlace place,
                   model::FindChannelPlace(transaction.snapshot(), edit.channel()));
  const model::Path& path = place.path;
  const std::vector<RecordPtr> existing = place.Channels();
  WarnOfAveraging(transaction, place);
  ASSIGN_OR_RETURN(v1::Channel settings, DiscreteSettings(transaction.snapshot(), edit, place));
  if (model::IsDiscrete(settings.kind())) {
    ASSIGN_OR_RETURN(const RecordPtr fresh, NewChannel(place, settings, 1, std::nullopt));
    return SetDiscreteKeys(transaction, edit.keys(), place,
                           existing.empty() ? *fresh : *existing[0]);
  }
  ASSIGN_OR_RETURN(const int width, GivenWidth(edit, place, existing));
  if (const absl::Status status = model::CheckKeys(edit.keys(), width); !status.ok()) {
    return model::WithContext(status, model::Text("the keys for ", Quoted(path.ToString())));
  }
  Given given{edit.keys(), path.index.value_or(0), width, {}};
  for (size_t i = 0; i < model::KeyCount(edit.keys(), width); ++i) {
    given.frames.push_back(model::FrameOf(edit.keys(), i));
  }
  ASSIGN_OR_RETURN(const v1::ChannelKind kind, ChooseKind(edit, place, width, existing));
  if (kind == v1::CHANNEL_KIND_ROTATION) RETURN_IF_ERROR(CheckRotationKeys(given, path));
  if (existing.empty()) RETURN_IF_ERROR(WarnOfIdleChannel(transaction, place));

  std::vector<RecordPtr> channels;
  settings.set_kind(kind);
  if (!existing.empty()) settings.set_euler_order(existing[0]->channel().euler_order());
  if (kind == v1::CHANNEL_KIND_FCURVE) {
    for (int c = given.first; c < given.first + width; ++c) {
      const std::optional<int> index = path.index || width > 1 ? std::optional(c) : std::nullopt;
      ASSIGN_OR_RETURN(const RecordPtr fresh, NewChannel(place, settings, 1, index));
      const RecordPtr old = place.animation->Find(fresh->key);
      channels.push_back(old ? old : fresh);
    }
  } else if (existing.empty()) {
    ASSIGN_OR_RETURN(channels.emplace_back(), NewChannel(place, settings, width, std::nullopt));
  } else if (given.first < WidthSoFar(existing)) {
    channels = existing;
  } else {
    return InvalidValue(Quoted(path.property), " has only ", WidthSoFar(existing), " components");
  }
  const model::Id block = place.animation->id();
  for (const RecordPtr& channel : channels) {
    RETURN_IF_ERROR(WriteChannel(transaction, block, *channel, given));
  }
  return KeysChanged(static_cast<int64_t>(channels.size() * given.frames.size()));
}

}  // namespace pegbar::edit
