#include <cmath>

#include "server/edit/apply.h"
#include "server/edit/channel_editor.h"
#include "server/edit/key_selection.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/lookup.h"
#include "server/model/skeleton.h"

namespace pegbar::edit {
namespace {

using model::RecordPtr;

// The keys of one channel, ready to be set where they are to go.
struct Copy {
  RecordPtr source;
  v1::SetKeys paste;
  v1::RotationMode euler_order = v1::ROTATION_MODE_UNSPECIFIED;  // In effect, for Euler angles.
};

// The order in which a slot plays Euler angles at `path` whose channels say `given`.
absl::StatusOr<v1::RotationMode> OrderInEffect(const model::Snapshot& snapshot,
                                               const v1::Slot& slot, const model::Path& path,
                                               v1::RotationMode given) {
  if (given == v1::ROTATION_MODE_UNSPECIFIED && path.moves_joint && slot.has_skeleton()) {
    ASSIGN_OR_RETURN(const model::Referent skeleton, model::Follow(snapshot, slot.skeleton()));
    ASSIGN_OR_RETURN(const auto joints, model::LoadJoints(skeleton.snapshot, *skeleton.block));
    const auto joint = joints->position_by_name.find(path.joint);
    if (joint != joints->position_by_name.end())
      given = joints->list[joint->second].rotation_mode();
  }
  return given >= v1::ROTATION_MODE_XYZ && given <= v1::ROTATION_MODE_ZYX ? given
                                                                          : v1::ROTATION_MODE_XYZ;
}

absl::Status CheckSource(const v1::CopyKeys& edit, const KeySelection& selection, bool elsewhere) {
  model::Id layer;
  model::Id strip;
  model::Id slot;
  const auto differs = [](model::Id& first, const model::Id& next) {
    if (first.empty()) first = next;
    return !next.empty() && next != first;
  };
  for (const KeySelection::Item& item : selection.items) {
    if (differs(layer, selection.animation->LayerOf(item.channel->key))) {
      return model::Error(v1::ERROR_REASON_AMBIGUOUS, "the keys lie in several layers; name one");
    }
    if (differs(strip, item.channel->channel().strip())) {
      return model::Error(v1::ERROR_REASON_AMBIGUOUS, "the keys lie in several strips; name one");
    }
    if (differs(slot, item.channel->channel().slot()) && (elsewhere || !edit.to_slot().empty())) {
      return model::Error(v1::ERROR_REASON_AMBIGUOUS, "the keys are of several slots; name one");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Copy>> ReadCopies(const model::Snapshot& snapshot,
                                             const v1::CopyKeys& edit,
                                             const KeySelection& selection) {
  model::BlockPtr destination = selection.animation;
  if (!edit.to_animation().empty()) {
    ASSIGN_OR_RETURN(destination, model::FindAnimation(snapshot, edit.to_animation()));
  }
  const bool elsewhere = destination->id() != selection.animation->id();
  RETURN_IF_ERROR(CheckSource(edit, selection, elsewhere));
  std::vector<Copy> copies;
  for (const auto& [channel, span] : selection.items) {
    const v1::Channel& settings = channel->channel();
    v1::SetKeys& paste = copies.emplace_back(Copy{channel, {}}).paste;
    v1::ChannelAddress& address = *paste.mutable_channel();
    address.set_animation(destination->id());
    const bool stays = edit.to_layer().empty() && edit.to_strip().empty() && !elsewhere;
    address.set_layer(stays ? destination->LayerOf(channel->key) : edit.to_layer());
    address.set_strip(stays ? settings.strip() : edit.to_strip());
    address.set_slot(edit.to_slot().empty() && !elsewhere ? settings.slot() : edit.to_slot());
    address.set_path(settings.path());
    paste.set_kind(settings.kind());
    ASSIGN_OR_RETURN(const model::KeyRun keys, model::KeyTree(snapshot, *channel).Read(span));
    *paste.mutable_keys() = model::ToMessage(*channel, keys);
    paste.set_id_type(settings.id_type());
    for (double& frame : *paste.mutable_keys()->mutable_frames()) frame += edit.offset();
    if (channel->path.role != model::Role::kEuler) continue;
    const RecordPtr slot = selection.animation->Find(model::SlotKey(settings.slot()));
    ASSIGN_OR_RETURN(copies.back().euler_order,
                     OrderInEffect(snapshot, slot->slot(), channel->path, settings.euler_order()));
  }
  return copies;
}

// The channels at `place` that a paste writes to.
std::vector<RecordPtr> Written(const model::ChannelPlace& place) {
  std::vector<RecordPtr> channels = place.Channels();
  std::erase_if(channels, [&](const RecordPtr& channel) {
    return place.path.index && channel->Component() && channel->Component() != place.path.index;
  });
  return channels;
}

absl::Status MakeWay(Transaction& transaction, const v1::SetKeys& paste) {
  ASSIGN_OR_RETURN(const model::ChannelPlace place,
                   model::FindChannelPlace(transaction.snapshot(), paste.channel()));
  const auto& frames = paste.keys().frames();
  for (const RecordPtr& channel : Written(place)) {
    ChannelEditor editor(transaction, place.animation->id(), *channel);
    ASSIGN_OR_RETURN(const model::KeySpan span, editor.tree().Find(frames[0], *frames.rbegin()));
    RETURN_IF_ERROR(editor.Erase(span));
    RETURN_IF_ERROR(editor.Save());
  }
  return absl::OkStatus();
}

// The Euler order that the channels at `place` need for the copy to play as its source does.
absl::StatusOr<v1::RotationMode> OrderFor(const model::Snapshot& snapshot, const Copy& copy,
                                          const model::ChannelPlace& place) {
  if (place.path.role != model::Role::kEuler) return v1::ROTATION_MODE_UNSPECIFIED;
  const std::vector<RecordPtr> there = place.Channels();
  const v1::RotationMode given = (there.empty() ? copy.source : there[0])->channel().euler_order();
  ASSIGN_OR_RETURN(const v1::RotationMode order,
                   OrderInEffect(snapshot, place.slot->slot(), place.path, given));
  if (order == copy.euler_order) return given;
  if (there.empty()) return copy.euler_order;
  return model::InvalidValue(
      model::Describe(*place.animation, there[0]->key),
      " has another Euler order than the copied keys; copy them to a layer without that rotation");
}

absl::Status Paste(Transaction& transaction, const Copy& copy, bool overwrite) {
  const auto find_place = [&] {
    return model::FindChannelPlace(transaction.snapshot(), copy.paste.channel());
  };
  ASSIGN_OR_RETURN(const model::ChannelPlace before, find_place());
  ASSIGN_OR_RETURN(const v1::RotationMode order, OrderFor(transaction.snapshot(), copy, before));
  const std::vector<RecordPtr> old = Written(before);
  if (!old.empty() && copy.source->Component() && !old[0]->Component()) {
    return model::InvalidValue(model::Describe(*before.animation, old[0]->key),
                               " keys all its components together, and cannot take an F-curve's "
                               "keys; copy them to a layer without it");
  }
  if (overwrite) RETURN_IF_ERROR(MakeWay(transaction, copy.paste));
  RETURN_IF_ERROR(Apply(transaction, copy.paste).status());

  // A channel that overwriting emptied is not new: it keeps its own settings.
  ASSIGN_OR_RETURN(const model::ChannelPlace after, find_place());
  for (const RecordPtr& channel : Written(after)) {
    v1::Channel settings = copy.source->channel();
    for (const RecordPtr& earlier : old) {
      if (earlier->key == channel->key) settings = earlier->channel();
    }
    settings.set_euler_order(order);
    if (!model::IsBezierKind(channel->channel().kind())) continue;
    ChannelEditor editor(transaction, after.animation->id(), *channel);
    RETURN_IF_ERROR(editor.TakeSettings(settings));
    RETURN_IF_ERROR(editor.Save());
  }
  return absl::OkStatus();
}

}  // namespace

Result Apply(Transaction& transaction, const v1::CopyKeys& edit) {
  if (!std::isfinite(edit.offset())) return model::CheckFrame(edit.offset(), "the offset");
  ASSIGN_OR_RETURN(const KeySelection selection, SelectKeys(transaction, edit));
  ASSIGN_OR_RETURN(const std::vector<Copy> copies,
                   ReadCopies(transaction.snapshot(), edit, selection));
  for (const Copy& copy : copies) RETURN_IF_ERROR(Paste(transaction, copy, edit.overwrite()));
  return KeysChanged(selection.key_count);
}

}  // namespace pegbar::edit
