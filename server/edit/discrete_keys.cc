#include "server/edit/discrete_keys.h"

#include <algorithm>

#include "server/edit/channel_editor.h"
#include "server/edit/links.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/rig.h"

namespace pegbar::edit {
namespace {

using model::ChannelPlace;
using model::InvalidValue;
using model::KindName;
using model::Quoted;
using model::RecordPtr;

// A channel of the same slot and property, in this strip if it has one. May be null.
RecordPtr Precedent(const ChannelPlace& place) {
  if (const std::vector<RecordPtr> here = place.Channels(); !here.empty()) return here.front();
  if (!place.slot || place.path.role != model::Role::kOther) return nullptr;
  for (const RecordPtr& strip : place.animation->Scan(model::kStripPrefix)) {
    if (!strip->strip().has_keyframe()) continue;
    const auto there = place.animation->Scan(
        model::ChannelPrefix(strip->strip().id(), place.slot->slot().id(), place.path.property));
    if (!there.empty()) return there.front();
  }
  return nullptr;
}

bool IsAt(const ChannelPlace& place, v1::DataBlockType type, std::string_view property) {
  return place.slot && place.slot->slot().type() == type && place.path.property == property;
}

// That of a path which Pegbar knows to hold a data-block, or else unspecified.
v1::DataBlockType KnownIdType(const ChannelPlace& place) {
  if (IsAt(place, v1::DATA_BLOCK_TYPE_SCENE, "camera")) return v1::DATA_BLOCK_TYPE_OBJECT;
  if (IsAt(place, v1::DATA_BLOCK_TYPE_OBJECT, "active_material"))
    return v1::DATA_BLOCK_TYPE_MATERIAL;
  if (place.slot && model::TakesRig(place.slot->slot().type()) &&
      place.path.property == model::kRigPath) {
    return v1::DATA_BLOCK_TYPE_RIG;
  }
  return v1::DATA_BLOCK_TYPE_UNSPECIFIED;
}

v1::ChannelKind KindOfNew(const v1::SetKeys& edit, const ChannelPlace& place) {
  if (place.path.property == model::kChoicePath) return v1::CHANNEL_KIND_ENUM;
  if (edit.kind() != v1::CHANNEL_KIND_UNSPECIFIED || edit.keys().names().empty())
    return edit.kind();
  if (KnownIdType(place) != v1::DATA_BLOCK_TYPE_UNSPECIFIED ||
      edit.id_type() != v1::DATA_BLOCK_TYPE_UNSPECIFIED) {
    return v1::CHANNEL_KIND_ID_CHOOSER;
  }
  const bool drawn = place.slot && place.slot->slot().type() == v1::DATA_BLOCK_TYPE_DRAWING_SET;
  return drawn ? v1::CHANNEL_KIND_CEL : v1::CHANNEL_KIND_ENUM;
}

absl::StatusOr<v1::DataBlockType> IdTypeOfNew(const model::Snapshot& snapshot,
                                              const v1::SetKeys& edit, const ChannelPlace& place) {
  if (const v1::DataBlockType known = KnownIdType(place); known != v1::DATA_BLOCK_TYPE_UNSPECIFIED)
    return known;
  if (edit.id_type() != v1::DATA_BLOCK_TYPE_UNSPECIFIED) return edit.id_type();
  for (const std::string& address : edit.keys().names()) {
    if (address.empty()) continue;
    ASSIGN_OR_RETURN(const model::BlockPtr first,
                     FindBlock(snapshot, address, v1::DATA_BLOCK_TYPE_UNSPECIFIED));
    return first->type();
  }
  return InvalidValue("the new ID chooser at ", Quoted(place.path.property),
                      " needs the type that it chooses");
}

// A name as it is stored.
absl::StatusOr<std::string> Resolve(const model::Snapshot& snapshot, const ChannelPlace& place,
                                    const v1::Channel& channel, const std::string& name) {
  if (name.empty()) return name;
  if (channel.kind() == v1::CHANNEL_KIND_ID_CHOOSER) {
    ASSIGN_OR_RETURN(const model::BlockPtr chosen, FindBlock(snapshot, name, channel.id_type()));
    if (IsAt(place, v1::DATA_BLOCK_TYPE_SCENE, "camera")) {
      ASSIGN_OR_RETURN(const model::Referent object, model::ResolveOverride({snapshot, chosen}));
      RETURN_IF_ERROR(CheckCarriesCamera(object));
    }
    return chosen->id();
  }
  if (place.path.property == model::kChoicePath) {
    ASSIGN_OR_RETURN(const RecordPtr child, model::FindLayer(*place.animation, name));
    if (child->Holder() == place.layer->layer().id()) return child->layer().id();
    return InvalidValue(Describe(*place.animation, place.layer->key),
                        " can choose only one of its children");
  }
  RETURN_IF_ERROR(model::CheckName(name, "a key's name"));
  return name;
}

absl::Status CheckValues(const v1::Keys& keys, v1::ChannelKind kind) {
  const auto interpolates = [](int interpolation) {
    return interpolation > v1::INTERPOLATION_CONSTANT;
  };
  if (std::ranges::any_of(keys.interpolations(), interpolates)) {
    return InvalidValue(
        "each key of a discrete channel holds until the next, and cannot interpolate");
  }
  for (const float value : keys.values()) {
    if (kind == v1::CHANNEL_KIND_BOOL && value != 0 && value != 1)
      return InvalidValue("a bool is 0 or 1, not ", value);
    if (value != std::floor(value) || std::abs(value) > model::kMaxInteger) {
      return InvalidValue("an int is a whole number within ±16,777,216, not ", double{value});
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Channel> DiscreteSettings(const model::Snapshot& snapshot,
                                             const v1::SetKeys& edit, const ChannelPlace& place) {
  RETURN_IF_ERROR(model::CheckEnum(edit.kind(), v1::ChannelKind_MAX, "the channel's kind"));
  RETURN_IF_ERROR(model::CheckEnum(edit.id_type(), v1::DataBlockType_MAX, "the type to choose"));
  const std::string name = Quoted(place.path.ToString());
  const RecordPtr precedent = Precedent(place);
  const v1::ChannelKind kind = precedent ? precedent->channel().kind() : KindOfNew(edit, place);
  if (edit.kind() != v1::CHANNEL_KIND_UNSPECIFIED && edit.kind() != kind &&
      (model::IsDiscrete(kind) || model::IsDiscrete(edit.kind()))) {
    return InvalidValue(name, " is keyed as ", KindName(kind), ", not ", KindName(edit.kind()));
  }
  if (model::HasNames(kind) ? !edit.keys().values().empty() : !edit.keys().names().empty()) {
    return InvalidValue(name, " is keyed as ", KindName(kind), ", and takes ",
                        model::HasNames(kind) ? "names, not numbers" : "numbers, not names");
  }
  v1::Channel settings;
  if (!model::IsDiscrete(kind)) return settings;
  if (place.path.role != model::Role::kOther ||
      (!place.slot && place.path.property != model::kChoicePath)) {
    return InvalidValue(name, " takes numbers that interpolate, and cannot be keyed as ",
                        KindName(kind));
  }
  if (place.path.index || edit.width() > 1)
    return InvalidValue(name, " is discrete, and has no components");
  settings.set_kind(kind);
  if (kind != v1::CHANNEL_KIND_ID_CHOOSER) return settings;
  ASSIGN_OR_RETURN(const v1::DataBlockType type,
                   precedent ? precedent->channel().id_type() : IdTypeOfNew(snapshot, edit, place));
  if (edit.id_type() != v1::DATA_BLOCK_TYPE_UNSPECIFIED && edit.id_type() != type) {
    return InvalidValue(name, " chooses the type ", model::TypeName(type), ", not ",
                        model::TypeName(edit.id_type()));
  }
  settings.set_id_type(type);
  return settings;
}

Result SetDiscreteKeys(Transaction& transaction, const v1::Keys& keys, const ChannelPlace& place,
                       const model::Record& channel) {
  ChannelEditor editor(transaction, place.animation->id(), channel);
  v1::Keys numbered = keys;
  absl::flat_hash_map<std::string_view, float> values;
  const auto number = [&]() -> absl::Status {
    for (const std::string& name : keys.names()) {
      const auto [at, is_new] = values.try_emplace(name);
      if (is_new) {
        ASSIGN_OR_RETURN(const std::string stored,
                         Resolve(transaction.snapshot(), place, channel.channel(), name));
        at->second = editor.ValueFor(stored);
      }
      numbered.add_values(at->second);
    }
    RETURN_IF_ERROR(model::CheckKeys(numbered, 1));
    return CheckValues(numbered, channel.channel().kind());
  };
  RETURN_IF_ERROR(
      model::WithContext(number(), model::Text("the keys for ", Quoted(place.path.property))));
  if (!place.strip && place.layer->layer().child_mode() != v1::CHILD_MODE_CHOICE) {
    transaction.Warn(model::Text("the keyed choice has no effect until ",
                                 Describe(*place.animation, place.layer->key),
                                 " has the child mode choice"));
  }
  std::vector<double> frames(numbered.values_size());
  for (size_t i = 0; i < frames.size(); ++i) frames[i] = model::FrameOf(numbered, i);
  RETURN_IF_ERROR(
      editor.Insert(frames, [&](const ChannelEditor::Landing& landing, model::KeyRun& run) {
        curve::Key read = landing.replaces ? landing.old.curve(0)[landing.old_index] : curve::Key();
        model::ReadKey(numbered, 1, landing.index, 0, read);
        run.Append({.value = read.value,
                    .interpolation = curve::Interpolation::kConstant,
                    .left_type = curve::HandleType::kNone,
                    .right_type = curve::HandleType::kNone,
                    .type = read.type});
      }));
  RETURN_IF_ERROR(editor.Save());
  return KeysChanged(std::ssize(frames));
}

}  // namespace pegbar::edit
