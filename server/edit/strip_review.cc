#include "server/edit/strip_review.h"

#include <algorithm>

#include "server/edit/links.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/main_root.h"

namespace pegbar::edit {
namespace {

using model::Describe;
using model::Quoted;
using model::RecordPtr;
using model::Text;

absl::Status CheckJoint(const model::Referent& animation, const std::string& joint) {
  std::vector<std::string> names;
  for (const RecordPtr& slot : animation.block->Slots()) {
    ASSIGN_OR_RETURN(const auto skeleton,
                     eval::Skeleton::Load(animation.snapshot, slot->slot().skeleton()));
    // Without a skeleton of its own, it may be played on any.
    if (!skeleton || skeleton.Find(joint)) return absl::OkStatus();
    for (const v1::Joint& each : skeleton.joints->list) names.push_back(each.name());
  }
  if (names.empty()) return absl::OkStatus();
  return model::NotFound("no skeleton of ", Describe(*animation.block), " has a joint ",
                         Quoted(joint), " to place; there are ", model::ListNames(names, joint));
}

// For each joint, whether it is `top` or hangs from it.
std::vector<bool> Subtree(const model::Joints& joints, int top) {
  std::vector<bool> within(joints.list.size());
  within[top] = true;
  for (int i = top + 1; i < joints.list.size(); ++i)
    within[i] = joints.list[i].has_parent() && within[joints.list[i].parent()];
  return within;
}

// The joint with location keys from which all that is keyed beneath the main root hangs. -1 if
// there is none, or it is that root.
int TravellingJoint(const eval::Score& score, const model::Joints& joints) {
  std::vector<bool> keyed(joints.list.size());
  std::vector<bool> moved(joints.list.size());
  for (const auto& [text, name] : score.scopes.front().names) {
    const auto joint = joints.position_by_name.find(name.path.joint);
    if (!name.path.moves_joint || joint == joints.position_by_name.end()) continue;
    keyed[joint->second] = true;
    if (name.path.role == model::Role::kLocation) moved[joint->second] = true;
  }
  const int root = model::MainRootOf(joints);
  const std::vector<bool> figure = Subtree(joints, root);
  for (int i = 0; i < joints.list.size(); ++i) keyed[i] = keyed[i] && figure[i];
  const int top = static_cast<int>(std::ranges::find(keyed, true) - keyed.begin());
  if (top == joints.list.size() || top == root || !moved[top]) return -1;
  const std::vector<bool> beneath = Subtree(joints, top);
  for (int i = top + 1; i < joints.list.size(); ++i) {
    if (keyed[i] && !beneath[i]) return -1;
  }
  return top;
}

absl::Status WarnOfIdleSettings(Transaction& transaction, const model::DataBlock& animation,
                                const v1::Strip& strip, const std::string& name) {
  ASSIGN_OR_RETURN(const model::Referent source,
                   Follow(transaction.snapshot(), strip.animation().source()));
  const v1::MixMode mode = strip.mix_mode() != v1::MIX_MODE_UNSPECIFIED
                               ? strip.mix_mode()
                               : animation.Find(model::LayerKey(strip.layer()))->layer().mix_mode();
  const bool additive = source.block->settings().animation().additive();
  if (additive && mode == v1::MIX_MODE_REPLACE && !animation.settings().animation().additive()) {
    transaction.Warn(Text(name, " replaces the pose with the differences that ",
                          Describe(*source.block),
                          " holds; give it or its layer the Combine mode"));
  }
  if (strip.animation().has_reference_pose() && (additive || mode != v1::MIX_MODE_COMBINE)) {
    transaction.Warn(Text("the reference pose of ", name, " has no effect: ",
                          additive ? "its source is additive" : "its mode is not Combine"));
  }
  if (!strip.has_source_range()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::optional<v1::FrameRange> keys,
                   KeyRangeOf(source.snapshot, *source.block));
  if (keys &&
      (strip.source_range().start() > keys->end() || strip.source_range().end() < keys->start())) {
    transaction.Warn(Text("the source range of ", name, " lies outside the keys of ",
                          Describe(*source.block), ", which run from ", keys->start(), " to ",
                          keys->end()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ResolvePlacement(const model::Referent& animation, v1::Strip& strip) {
  const v1::Placement& placement = strip.placement();
  if (placement.own_transform()) return absl::OkStatus();
  if (!placement.joint().empty()) return CheckJoint(animation, placement.joint());
  const std::vector<RecordPtr> slots = animation.block->Slots();
  if (!(placement.travel() || placement.from_origin()) || !strip.has_animation() ||
      slots.size() != 1)
    return absl::OkStatus();
  const v1::AnimationStrip& instance = strip.animation();
  ASSIGN_OR_RETURN(const auto skeleton,
                   eval::Skeleton::Load(animation.snapshot, slots[0]->slot().skeleton()));
  ASSIGN_OR_RETURN(const model::Referent source, Follow(animation.snapshot, instance.source()));
  const RecordPtr played =
      eval::SourceSlot(*animation.block, instance, slots[0]->slot(), *source.block);
  if (!skeleton || skeleton.joints->list.empty() || !played) return absl::OkStatus();
  int64_t room = model::kMaxChannelsInEvaluation;
  ASSIGN_OR_RETURN(const auto score, eval::ReadScore({source, played->slot().id(), skeleton,
                                                      instance.joint_namespace(), instance.paths()},
                                                     room));
  if (const int joint = TravellingJoint(*score, *skeleton.joints); joint > 0) {
    strip.mutable_placement()->set_joint(skeleton.joints->list[joint].name());
  }
  return absl::OkStatus();
}

absl::Status ReviewStrip(Transaction& transaction, const model::Id& id, const v1::Strip& strip,
                         bool binds_anew, v1::EditResult& result) {
  if (!strip.has_animation()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const model::BlockPtr animation, transaction.snapshot().Block(id));
  const std::string name = Describe(*animation, model::StripKey(strip.id()));
  RETURN_IF_ERROR(WarnOfIdleSettings(transaction, *animation, strip, name));
  if (!binds_anew) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto outcome,
                   eval::ReportBinding({transaction.snapshot(), animation}, strip.animation()));
  for (const std::string& path : outcome->idle_mappings) {
    transaction.Warn(
        Text(name, " maps ", Quoted(path),
             R"(, where its source has no channel; a joint's path is pose.bones["name"])"));
  }
  return Report(transaction, *outcome, name, result);
}

absl::Status WarnOfKeptRange(Transaction& transaction, const model::DataBlock& animation,
                             const v1::Strip& old, const v1::Strip& strip) {
  if (!strip.has_source_range()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto before, SourceKeyRange(transaction.snapshot(), animation, old));
  ASSIGN_OR_RETURN(const auto after, SourceKeyRange(transaction.snapshot(), animation, strip));
  if (after &&
      model::Serialize(*after) != model::Serialize(before.value_or(strip.source_range()))) {
    transaction.Warn(Text(Describe(animation, model::StripKey(strip.id())),
                          " keeps the source range that it had; to play all of the new source, "
                          "clear that and ask to fit"));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::edit
