#include <cmath>

#include "server/edit/apply.h"
#include "server/edit/channel_editor.h"
#include "server/edit/fields.h"
#include "server/edit/key_selection.h"
#include "server/model/check.h"
#include "server/model/error.h"

namespace pegbar::edit {
namespace {

using curve::Key;
using model::KeyRun;
using model::KeySpan;

template <typename Change>
Result ChangeEach(Transaction& transaction, const absl::StatusOr<KeySelection>& selection,
                  const Change& change) {
  RETURN_IF_ERROR(selection.status());
  const model::Id block = selection->animation->id();
  for (const auto& [channel, keys] : selection->items) {
    ChannelEditor editor(transaction, block, *channel);
    RETURN_IF_ERROR(change(editor, *channel, keys));
    RETURN_IF_ERROR(editor.Save());
  }
  return KeysChanged(selection->key_count);
}

// Rotation and discrete channels have no handles, modifiers or values that can be scaled.
bool IsCurve(const model::Record& channel) { return model::IsBezierKind(channel.channel().kind()); }

std::string Plural(const model::Record& channel) {
  return model::Text(model::KindName(channel.channel().kind()), " channels");
}

// Takes the keys out, passes each component of each through `change`, and puts them back.
template <typename Change>
absl::Status Reinsert(ChannelEditor& editor, KeySpan span, const Change& change) {
  ASSIGN_OR_RETURN(KeyRun keys, editor.tree().Read(span));
  bool moved = false;
  for (int c = 0; c < keys.width(); ++c) {
    for (Key& key : keys.curve(c)) {
      const double frame = key.frame;
      change(key);
      moved |= key.frame != frame;
    }
  }
  // A change may overflow, or squeeze keys onto one frame.
  const v1::Keys changed = Pack(keys, 0, keys.size(), model::Packing::kExplicit);
  RETURN_IF_ERROR(model::WithContext(
      model::CheckKeys(changed, keys.width()),
      model::Text("the changed keys of ", model::Quoted(editor.settings().path()))));
  if (!moved) return editor.Overwrite(span, keys);
  RETURN_IF_ERROR(editor.Erase(span));
  return editor.Insert({changed.frames().data(), keys.size()},
                       [&](const ChannelEditor::Landing& landing, KeyRun& run) {
                         run.Append(keys, landing.index, landing.index + 1);
                       });
}

// The edit's attributes as a message of one key.
v1::Keys AttributesOf(const v1::UpdateKeys& edit) {
  v1::Keys keys;
  keys.add_frames(0);
  keys.add_values(0);
  keys.add_interpolations(edit.interpolation());
  keys.add_easings(edit.easing());
  keys.add_types(edit.type());
  keys.add_left_types(edit.left_type());
  keys.add_right_types(edit.right_type());
  if (edit.has_back()) keys.add_backs(edit.back());
  if (edit.has_amplitude()) keys.add_amplitudes(edit.amplitude());
  if (edit.has_period()) keys.add_periods(edit.period());
  return keys;
}

}  // namespace

Result Apply(Transaction& transaction, const v1::UpdateChannels& edit) {
  RETURN_IF_ERROR(CheckMask(edit.update_mask(), {"extrapolation", "smoothing", "euler_order",
                                                 "modifiers", "round_to_integer"}));
  records::Record values;
  *values.mutable_channel()->mutable_settings() = edit.values();
  RETURN_IF_ERROR(model::CheckRecord(values));
  const auto change = [&](ChannelEditor& editor, const model::Record& channel, KeySpan) {
    for (const std::string& path : edit.update_mask().paths()) {
      if (path == "euler_order" && channel.path.role != model::Role::kEuler) {
        transaction.Warn("euler_order is set only on the channels of rotation_euler");
      } else if (!IsCurve(channel)) {
        transaction.Warn(
            model::Text(Plural(channel), " have no ", path, ", and are left as they are"));
      } else {
        RETURN_IF_ERROR(editor.SetField(edit.values(), path));
      }
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(
      ChangeEach(transaction, SelectKeys(transaction, edit.channels(), nullptr), change).status());
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::MoveKeys& edit) {
  if (!std::isfinite(edit.offset())) return model::CheckFrame(edit.offset(), "the offset");
  return ChangeEach(transaction, SelectKeys(transaction, edit),
                    [&](ChannelEditor& editor, const model::Record&, KeySpan span) {
                      return Reinsert(editor, span, [&](Key& key) { key.frame += edit.offset(); });
                    });
}

Result Apply(Transaction& transaction, const v1::ScaleKeys& edit) {
  const double time = edit.has_time_factor() ? edit.time_factor() : 1;
  if (!std::isfinite(time) || time <= 0) {
    return model::InvalidValue("the time factor is ", time, "; it must be above 0");
  }
  RETURN_IF_ERROR(model::CheckFrame(edit.pivot_frame(), "the pivot frame"));
  if (!std::isfinite(edit.value_factor()) || !std::isfinite(edit.pivot_value())) {
    return model::InvalidValue("the value factor and the pivot value must be finite numbers");
  }
  const auto change = [&](ChannelEditor& editor, const model::Record& channel, KeySpan span) {
    double size = edit.has_value_factor() ? edit.value_factor() : 1;
    if (!IsCurve(channel) && std::exchange(size, 1) != 1) {
      transaction.Warn(model::Text(Plural(channel), " keep their values",
                                   model::IsDiscrete(channel.channel().kind())
                                       ? ""
                                       : "; use a layer's influence to scale them"));
    }
    return Reinsert(editor, span, [&](Key& key) {
      if (time != 1) key.frame = edit.pivot_frame() + (key.frame - edit.pivot_frame()) * time;
      if (size != 1) key.value = edit.pivot_value() + (key.value - edit.pivot_value()) * size;
      for (curve::Handle* handle : {&key.left, &key.right}) {
        *handle = {static_cast<float>(handle->frames * time),
                   static_cast<float>(handle->value * size)};
      }
      if (key.interpolation != curve::Interpolation::kElastic) return;
      key.period *= time;
      key.amplitude *= std::abs(size);
    });
  };
  return ChangeEach(transaction, SelectKeys(transaction, edit), change);
}

Result Apply(Transaction& transaction, const v1::UpdateKeys& edit) {
  const v1::Keys attributes = AttributesOf(edit);
  RETURN_IF_ERROR(model::CheckKeys(attributes, 1));
  const auto change = [&](ChannelEditor& editor, const model::Record& channel, KeySpan span) {
    v1::Keys possible = attributes;
    if (!IsCurve(channel)) {
      possible.clear_left_types();
      possible.clear_right_types();
    }
    const bool discrete = model::IsDiscrete(channel.channel().kind());
    if (!IsCurve(channel) &&
        edit.interpolation() > (discrete ? v1::INTERPOLATION_CONSTANT : v1::INTERPOLATION_LINEAR)) {
      possible.clear_interpolations();
      transaction.Warn(model::Text(Plural(channel), " keep their interpolation, which is constant",
                                   discrete ? "" : " or linear"));
    }
    return Reinsert(editor, span, [&](Key& key) {
      possible.set_values(0, key.value);
      model::ReadKey(possible, 1, 0, 0, key);
    });
  };
  return ChangeEach(transaction, SelectKeys(transaction, edit), change);
}

Result Apply(Transaction& transaction, const v1::DeleteKeys& edit) {
  return ChangeEach(
      transaction, SelectKeys(transaction, edit),
      [](ChannelEditor& editor, const model::Record&, KeySpan span) { return editor.Erase(span); });
}

}  // namespace pegbar::edit
