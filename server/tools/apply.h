#ifndef PEGBAR_SERVER_TOOLS_APPLY_H_
#define PEGBAR_SERVER_TOOLS_APPLY_H_

#include "server/edit/apply.h"

// All the edits of the API: the primitive ones, and the tools, which turn into primitive ones.

namespace pegbar::tools {

absl::StatusOr<edit::Results> Apply(edit::Transaction& transaction, const edit::Edits& edits);

absl::StatusOr<model::Snapshot> WithDraft(const model::Snapshot& snapshot,
                                          const edit::Edits& edits);

inline bool IsTool(const v1::Edit& edit) { return edit.kind_case() >= v1::Edit::kKeyVisible; }
bool HasTool(const edit::Edits& edits);
// One that evaluates a whole range of frames.
bool HasLongTool(const edit::Edits& edits);

// key_visible.cc
edit::Result Apply(edit::Transaction& transaction, const v1::KeyVisible& edit);

// merge.cc
edit::Result Apply(edit::Transaction& transaction, const v1::MergeLayers& edit);

// bake.cc
edit::Result Apply(edit::Transaction& transaction, const v1::Bake& edit);

// extract_clip.cc
edit::Result Apply(edit::Transaction& transaction, const v1::ExtractClip& edit);

// apply_pose.cc
edit::Result Apply(edit::Transaction& transaction, const v1::ApplyPose& edit);

// adjust_poses.cc
edit::Result Apply(edit::Transaction& transaction, const v1::AdjustPoses& edit);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_APPLY_H_
