#include "server/tools/apply.h"

#include <algorithm>

#include "server/model/address.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

// Adds the data-blocks that a request names, at any depth. The tool reports those that are not
// there.
void FindSubjects(const model::Snapshot& snapshot, const google::protobuf::Message& message,
                  std::vector<model::BlockPtr>& subjects) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const google::protobuf::FieldDescriptor* field : fields) {
    if (field->is_repeated()) continue;
    const std::string& name = field->name();
    if (field->message_type()) {
      FindSubjects(snapshot, reflection.GetMessage(message, field), subjects);
    } else if (name == "animation" || name == "data_block" || name == "player" || name == "rig") {
      // A bare name may fit one of each type.
      for (int type = 1; type <= v1::DataBlockType_MAX; ++type) {
        if (name == "animation" && type != v1::DATA_BLOCK_TYPE_ANIMATION) continue;
        const auto block = model::FindBlock(snapshot, reflection.GetString(message, field),
                                            static_cast<v1::DataBlockType>(type));
        if (block.ok()) subjects.push_back(*block);
      }
    }
  }
}

template <typename Tool>
edit::Result Run(edit::Transaction& transaction, const Tool& tool) {
  std::vector<model::BlockPtr> subjects;
  FindSubjects(transaction.snapshot(), tool, subjects);
  return CarryOut(transaction, tool, subjects,
                  [&](const model::Snapshot& snapshot) { return MakePlan(snapshot, tool); });
}

edit::Result ApplyAny(edit::Transaction& transaction, const v1::Edit& edit) {
  if (edit.has_key_visible()) return Apply(transaction, edit.key_visible());
  if (edit.has_merge_layers()) return Apply(transaction, edit.merge_layers());
  if (edit.has_bake()) return Apply(transaction, edit.bake());
  if (edit.has_extract_clip()) return Apply(transaction, edit.extract_clip());
  if (edit.has_apply_pose()) return Apply(transaction, edit.apply_pose());
  if (edit.has_adjust_poses()) return Apply(transaction, edit.adjust_poses());
  if (edit.has_filter_rotations()) return Run(transaction, edit.filter_rotations());
  if (edit.has_smooth_motion()) return Run(transaction, edit.smooth_motion());
  if (edit.has_remove_spikes()) return Run(transaction, edit.remove_spikes());
  if (edit.has_reduce_keys()) return Run(transaction, edit.reduce_keys());
  if (edit.has_edit_proportionally()) return Run(transaction, edit.edit_proportionally());
  if (edit.has_retime()) return Run(transaction, edit.retime());
  if (edit.has_resample()) return Run(transaction, edit.resample());
  if (edit.has_split_bands()) return Run(transaction, edit.split_bands());
  if (edit.has_breakdown()) return Run(transaction, edit.breakdown());
  if (edit.has_ease_motion()) return Run(transaction, edit.ease_motion());
  if (edit.has_overlap()) return Run(transaction, edit.overlap());
  if (edit.has_squash_and_stretch()) return Run(transaction, edit.squash_and_stretch());
  if (edit.has_make_additive()) return Run(transaction, edit.make_additive());
  if (edit.has_make_loop()) return Run(transaction, edit.make_loop());
  if (edit.has_extract_root_motion()) return Run(transaction, edit.extract_root_motion());
  if (edit.has_restore_root_motion()) return Run(transaction, edit.restore_root_motion());
  if (edit.has_match_strip()) return Run(transaction, edit.match_strip());
  if (edit.has_mirror()) return Run(transaction, edit.mirror());
  if (edit.has_detect_contacts()) return Run(transaction, edit.detect_contacts());
  if (edit.has_retarget()) return Run(transaction, edit.retarget());
  if (edit.has_reach()) return Run(transaction, edit.reach());
  if (edit.has_pin_feet()) return Run(transaction, edit.pin_feet());
  if (edit.has_drag_trail()) return Run(transaction, edit.drag_trail());
  if (edit.has_generate_skeleton()) return Run(transaction, edit.generate_skeleton());
  if (edit.has_bake_rig()) return Run(transaction, edit.bake_rig());
  if (edit.has_match_rig()) return Run(transaction, edit.match_rig());
  if (edit.has_switch_rig()) return Run(transaction, edit.switch_rig());
  if (edit.has_simulate()) return Run(transaction, edit.simulate());
  if (edit.has_ballistic_arc()) return Run(transaction, edit.ballistic_arc());
  if (edit.has_follow_through()) return Run(transaction, edit.follow_through());
  if (edit.has_solve_trajectory()) return Run(transaction, edit.solve_trajectory());
  if (edit.has_adapt_motion()) return Run(transaction, edit.adapt_motion());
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

bool HasTool(const edit::Edits& edits) { return std::ranges::any_of(edits, IsTool); }

bool HasLongTool(const edit::Edits& edits) {
  return std::ranges::any_of(edits, [](const v1::Edit& edit) {
    return edit.has_merge_layers() || edit.has_bake() || edit.has_extract_clip() ||
           edit.kind_case() >= v1::Edit::kFilterRotations;
  });
}

}  // namespace pegbar::tools
