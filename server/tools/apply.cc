#include "server/tools/apply.h"

#include <algorithm>

namespace pegbar::tools {
namespace {

edit::Result ApplyAny(edit::Transaction& transaction, const v1::Edit& edit) {
  if (edit.has_key_visible()) return Apply(transaction, edit.key_visible());
  if (edit.has_merge_layers()) return Apply(transaction, edit.merge_layers());
  if (edit.has_bake()) return Apply(transaction, edit.bake());
  if (edit.has_extract_clip()) return Apply(transaction, edit.extract_clip());
  if (edit.has_apply_pose()) return Apply(transaction, edit.apply_pose());
  if (edit.has_adjust_poses()) return Apply(transaction, edit.adjust_poses());
  return edit::ApplyPrimitive(transaction, edit);
}

}  // namespace

absl::StatusOr<edit::Results> Apply(edit::Transaction& transaction, const edit::Edits& edits) {
  return edit::Apply(transaction, edits, ApplyAny);
}

absl::StatusOr<model::Snapshot> WithDraft(const model::Snapshot& snapshot,
                                          const edit::Edits& edits) {
  return edit::WithDraft(snapshot, edits, ApplyAny);
}

bool HasTool(const edit::Edits& edits) {
  return std::ranges::any_of(
      edits, [](const v1::Edit& edit) { return edit.kind_case() >= v1::Edit::kKeyVisible; });
}

bool HasLongTool(const edit::Edits& edits) {
  return std::ranges::any_of(edits, [](const v1::Edit& edit) {
    return edit.has_merge_layers() || edit.has_bake() || edit.has_extract_clip();
  });
}

void Rehearse(const model::Snapshot& snapshot, const edit::Edits& edits) {
  edit::Transaction transaction(snapshot);
  tools::Apply(transaction, edits).IgnoreError();
}

}  // namespace pegbar::tools
