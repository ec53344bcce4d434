#include <cmath>

#include "server/edit/apply.h"
#include "server/edit/channel_editor.h"
#include "server/edit/fields.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/lookup.h"

namespace pegbar::edit {
namespace {

using model::KeyRun;
using model::KeySpan;
using model::RecordPtr;

struct Selection {
  model::BlockPtr animation;
  std::vector<RecordPtr> channels;
};

absl::StatusOr<Selection> Select(const Transaction& transaction,
                                 const v1::ChannelSelector& selector) {
  Selection selection;
  ASSIGN_OR_RETURN(selection.animation,
                   model::FindAnimation(transaction.snapshot(), selector.animation()));
  ASSIGN_OR_RETURN(selection.channels, model::SelectChannels(*selection.animation, selector));
  if (!selection.channels.empty()) return selection;
  const std::vector<std::string> paths(selector.paths().begin(), selector.paths().end());
  return model::NotFound(
      model::Describe(*selection.animation), " has no channel",
      paths.empty() ? "s" : model::Text(" at ", model::ListNames(paths)),
      selector.layer().empty() ? "" : model::Text(" in layer ", model::Quoted(selector.layer())));
}

// Calls `change` for each selected channel that has keys in the edit's range.
template <typename Edit, typename Change>
Result ChangeKeys(Transaction& transaction, const Edit& edit, const Change& change) {
  ASSIGN_OR_RETURN(const Selection selection, Select(transaction, edit.channels()));
  const model::Id block = selection.animation->id();
  int64_t count = 0;
  for (const RecordPtr& channel : selection.channels) {
    ChannelEditor editor(transaction, block, *channel);
    ASSIGN_OR_RETURN(const KeySpan span,
                     editor.tree().Select(edit.has_range() ? &edit.range() : nullptr));
    if (span.size() == 0) continue;
    count += span.size();
    RETURN_IF_ERROR(change(editor, span));
    RETURN_IF_ERROR(editor.Save());
  }
  if (count == 0) {
    transaction.Warn(model::Text("the chosen channels have no keys from frame ",
                                 edit.range().start(), " to ", edit.range().end()));
  }
  return KeysChanged(count);
}

bool HasSetting(const model::Record& channel, std::string_view path) {
  if (path == "euler_order") return channel.path.role == model::Role::kEuler;
  return channel.channel().kind() != v1::CHANNEL_KIND_ROTATION;
}

}  // namespace

Result Apply(Transaction& transaction, const v1::UpdateChannels& edit) {
  RETURN_IF_ERROR(CheckMask(edit.update_mask(), {"extrapolation", "smoothing", "euler_order"}));
  records::Record values;
  *values.mutable_channel()->mutable_settings() = edit.values();
  RETURN_IF_ERROR(model::CheckRecord(values));
  ASSIGN_OR_RETURN(const Selection selection, Select(transaction, edit.channels()));
  const model::Id block = selection.animation->id();
  for (const RecordPtr& channel : selection.channels) {
    ChannelEditor editor(transaction, block, *channel);
    for (const std::string& path : edit.update_mask().paths()) {
      if (HasSetting(*channel, path)) RETURN_IF_ERROR(editor.SetField(edit.values(), path));
    }
    RETURN_IF_ERROR(editor.Save());
  }
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::MoveKeys& edit) {
  if (!std::isfinite(edit.offset())) return model::CheckFrame(edit.offset(), "the offset");
  return ChangeKeys(transaction, edit, [&](ChannelEditor& editor, KeySpan span) -> absl::Status {
    ASSIGN_OR_RETURN(const KeyRun moved, editor.tree().Read(span));
    std::vector<double> frames;
    for (const curve::Key& key : moved.curve(0)) frames.push_back(key.frame + edit.offset());
    RETURN_IF_ERROR(model::CheckFrame(frames.front(), "a moved key's frame"));
    RETURN_IF_ERROR(model::CheckFrame(frames.back(), "a moved key's frame"));
    RETURN_IF_ERROR(editor.Erase(span));
    return editor.Insert(frames, [&](const ChannelEditor::Landing& landing, KeyRun& run) {
      run.Append(moved, landing.index, landing.index + 1);
    });
  });
}

Result Apply(Transaction& transaction, const v1::DeleteKeys& edit) {
  return ChangeKeys(transaction, edit,
                    [](ChannelEditor& editor, KeySpan span) { return editor.Erase(span); });
}

}  // namespace pegbar::edit
