#include <algorithm>
#include <numeric>

#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/model/check.h"
#include "server/tools/apply.h"
#include "server/tools/continuity.h"
#include "server/tools/key_sheet.h"
#include "server/tools/plan.h"
#include "server/tools/pose_draft.h"
#include "server/tools/visible_goal.h"

namespace pegbar::tools {
namespace {

using Column = PropertyReader::Column;
using Eigen::VectorXd;
using model::Quoted;

// Keys on different frames leave each other's values alone, so one draft tries out many frames.
constexpr size_t kFramesAtOnce = 32;

// One property on one frame.
struct PoseKey {
  size_t frame;                    // Among the draft's.
  const eval::Property* property;  // As the draft has it.
  Goal goal;
};

class PoseKeyer {
 public:
  PoseKeyer(const model::Snapshot& snapshot, const v1::ApplyPose& edit, PoseDraft draft)
      : snapshot_(snapshot), edit_(edit), draft_(std::move(draft)), continuity_(snapshot) {
    for (const auto& [path, components] : draft_.keyed)
      options_.also.push_back(*model::ParsePath(path));
  }

  absl::StatusOr<Plan> MakePlan() && {
    ASSIGN_OR_RETURN(targets_, FindKeyTargets(snapshot_, edit_.channels(), draft_.frames));
    ASSIGN_OR_RETURN(PropertyReader now, PropertyReader::Open(snapshot_, draft_.query, options_));
    for (size_t first = 0; first < targets_.size(); first += kFramesAtOnce)
      RETURN_IF_ERROR(KeyFrames(now, first, std::min(first + kFramesAtOnce, targets_.size())));
    Plan plan{.warnings = std::move(draft_.warnings)};
    *plan.result.mutable_binding() = std::move(draft_.binding);
    if (first_passed_) {
      const std::string why = WhyPassedOver(*first_passed_);
      if (sheet_.empty()) return Unsolvable(why);
      plan.warnings.push_back(
          model::Text("passed over ", passed_, " of the pose's values; for one, ", why));
    }
    ASSIGN_OR_RETURN(plan.edits, sheet_.Overwrite(snapshot_));
    return plan;
  }

 private:
  // `shown` is the pose of `now`, and `wanted` that of the draft.
  PoseKey MakeKey(size_t frame, const model::Path& path, const PropertyReader& now,
                  std::span<const float> shown, std::span<const float> wanted) {
    const KeyTarget& target = targets_[frame];
    const Column& from = *draft_.wanted.Find(path.property);
    const Column& to = *now.Find(path.property);
    const std::vector<int>& chosen = draft_.keyed.at(path.property);
    Goal goal{.path = path, .components = chosen};
    if (model::HasNames(from.property->kind)) {
      goal.name = draft_.wanted.NameOf(from.In(wanted)[0]);
      goal.components.clear();
    } else if (model::IsRotation(path.role)) {
      VectorXd& last = wanted_.try_emplace(path.property, ToVector(to.In(shown))).first->second;
      last = NumbersNear(from.RotationOf(from.In(wanted)), path.role, to.order, last);
      goal.numbers.assign(last.begin(), last.end());
    } else {
      // A vector's components share their keys, so the others are keyed as they show.
      const std::vector<model::RecordPtr> channels = target.Channels(path.property);
      if (!channels.empty() && channels[0]->channel().width() > 1) {
        goal.components.resize(channels[0]->channel().width());
        std::iota(goal.components.begin(), goal.components.end(), 0);
      }
      for (const int c : goal.components)
        goal.numbers.push_back(std::ranges::count(chosen, c) ? from.In(wanted)[c]
                                                             : to.In(shown)[c]);
    }
    goal.ChooseChannels(target, now, shown);
    // Only the draft knows a property that the Animation does not have yet.
    goal.discrete |= model::IsDiscrete(from.property->kind);
    goal.whole &= goal.name || std::ssize(goal.components) >= from.property->width;
    goal.as_rotation |= model::IsRotation(path.role) && !target.per_component();
    return {frame, from.property, std::move(goal)};
  }

  void AddTo(KeySheet& sheet, const PoseKey& key, const VectorXd& value) const {
    edit::Edits edits;
    key.goal.AddEdits(targets_[key.frame], v1::KeyVisible::default_instance(), value, edits);
    sheet.Add(std::move(edits), key.property->kind, key.property->id_type);
  }

  // How far each key's goal is from what shows with the sheet's keys. They are in frame order.
  absl::StatusOr<std::vector<VectorXd>> Misses(const std::vector<PoseKey>& keys,
                                               const KeySheet& sheet) const {
    ASSIGN_OR_RETURN(const model::Snapshot trial, TryOut(snapshot_, sheet.Insert()));
    ASSIGN_OR_RETURN(PropertyReader reader, PropertyReader::Open(trial, draft_.query, options_));
    std::vector<VectorXd> misses;
    std::vector<float> pose;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (i == 0 || keys[i].frame != keys[i - 1].frame) {
        ASSIGN_OR_RETURN(pose, reader.At(draft_.frames[keys[i].frame]));
      }
      const Goal& goal = keys[i].goal;
      if (goal.name) {
        const Column& column = *reader.Find(goal.path.property);
        const bool shows = model::HasNames(column.property->kind) &&
                           reader.NameOf(column.In(pose)[0]) == *goal.name;
        misses.emplace_back(VectorXd::Constant(1, shows ? 0 : 1));
      } else {
        misses.push_back(goal.Miss(reader, pose));
      }
    }
    return misses;
  }

  absl::Status KeyFrames(PropertyReader& now, size_t first, size_t end) {
    std::vector<PoseKey> discrete;
    std::vector<PoseKey> continuous;
    std::vector<Unknown> unknowns;
    for (size_t frame = first; frame < end; ++frame) {
      ASSIGN_OR_RETURN(const std::vector<float> shown, now.At(draft_.frames[frame]));
      ASSIGN_OR_RETURN(const std::vector<float> wanted, draft_.wanted.At(draft_.frames[frame]));
      for (const model::Path& path : options_.also) {
        PoseKey key = MakeKey(frame, path, now, shown, wanted);
        if (!key.goal.discrete)
          unknowns.push_back(key.goal.MakeUnknown(targets_[frame], now, shown));
        (key.goal.discrete ? discrete : continuous).push_back(std::move(key));
      }
    }
    RETURN_IF_ERROR(SolveNumbers(continuous, unknowns));
    for (size_t i = 0; i < unknowns.size(); ++i)
      RETURN_IF_ERROR(Keep(continuous[i], unknowns[i], now.performer().figure));
    return KeyDiscrete(discrete);
  }

  absl::Status SolveNumbers(std::vector<PoseKey>& keys, std::vector<Unknown>& unknowns) const {
    const auto try_values = [&] {
      KeySheet sheet;
      for (size_t i = 0; i < keys.size(); ++i) AddTo(sheet, keys[i], unknowns[i].value);
      return Misses(keys, sheet);
    };
    RETURN_IF_ERROR(Solve(unknowns, try_values));
    bool relaxed = false;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (!unknowns[i].solved) relaxed |= std::exchange(keys[i].goal.with_sign, false);
    }
    return relaxed ? Solve(unknowns, try_values) : absl::OkStatus();
  }

  absl::Status Keep(const PoseKey& key, const Unknown& unknown, const eval::Figure& figure) {
    const KeyTarget& target = targets_[key.frame];
    const model::Path& path = key.goal.path;
    if (!unknown.has_effect) {
      PassOver(key);
      return absl::OkStatus();
    }
    if (!unknown.solved) {
      return Unsolvable(CannotKey(key), model::IsRotation(path.role)
                                            ? "the rotation is out of the layer's reach at its "
                                              "weight there"
                                            : "no value that the layer could store gives it");
    }
    VectorXd value = unknown.value;
    if (model::IsRotation(path.role) && !target.per_component()) {
      const int transform = figure.properties.at(path.property).transform;
      ASSIGN_OR_RETURN(value,
                       continuity_.Next(target, key.goal, figure.rotation_modes[transform], value));
    }
    AddTo(sheet_, key, value);
    return absl::OkStatus();
  }

  absl::Status KeyDiscrete(const std::vector<PoseKey>& keys) {
    if (keys.empty()) return absl::OkStatus();
    KeySheet trial;
    for (const PoseKey& key : keys) AddTo(trial, key, ToVector(key.goal.numbers));
    ASSIGN_OR_RETURN(const std::vector<VectorXd> misses, Misses(keys, trial));
    for (size_t i = 0; i < keys.size(); ++i) {
      misses[i].isZero(0) ? AddTo(sheet_, keys[i], ToVector(keys[i].goal.numbers))
                          : PassOver(keys[i]);
    }
    return absl::OkStatus();
  }

  void PassOver(const PoseKey& key) {
    ++passed_;
    if (!first_passed_) first_passed_ = key;
  }

  std::string CannotKey(const PoseKey& key) const {
    const KeyTarget& target = targets_[key.frame];
    return model::Text(Quoted(key.goal.path.property), " cannot be keyed at frame ",
                       draft_.frames[key.frame], " in ",
                       Describe(*target.animation, target.layer->key), ": ");
  }

  // KeyVisible finds out what hides a key.
  std::string WhyPassedOver(const PoseKey& key) const {
    v1::KeyVisible one;
    *one.mutable_channels() = edit_.channels();
    for (auto* list :
         {one.mutable_channels()->mutable_paths(), one.mutable_channels()->mutable_subtrees(),
          one.mutable_channels()->mutable_patterns(), one.mutable_channels()->mutable_sets()}) {
      list->Clear();
    }
    one.set_frame(draft_.frames[key.frame]);
    v1::VisibleValue& value = *one.add_values();
    model::Path path = key.goal.path;
    std::span<const float> numbers = key.goal.numbers;
    if (!key.goal.whole) {
      path.index = key.goal.components[0];
      numbers = numbers.first(1);
    }
    value.set_path(path.ToString());
    value.mutable_numbers()->Add(numbers.begin(), numbers.end());
    if (key.goal.name) value.set_name(*key.goal.name);
    edit::Transaction scratch(snapshot_);
    const absl::Status refusal = Apply(scratch, one).status();
    if (model::ReasonOf(refusal) == v1::ERROR_REASON_UNSOLVABLE)
      return std::string(refusal.message());
    return CannotKey(key) + "it has no effect there";
  }

  const model::Snapshot& snapshot_;
  const v1::ApplyPose& edit_;
  PoseDraft draft_;
  eval::CompileOptions options_{.without_rigs = true};
  std::vector<KeyTarget> targets_;          // For each frame.
  std::map<std::string, VectorXd> wanted_;  // Of each rotation, on the frame before.
  Continuity continuity_;
  KeySheet sheet_;
  int passed_ = 0;
  std::optional<PoseKey> first_passed_;
};

}  // namespace

edit::Result Apply(edit::Transaction& transaction, const v1::ApplyPose& edit) {
  RETURN_IF_ERROR(model::CheckFrame(edit.frame(), "the frame"));
  if (edit.has_weight()) RETURN_IF_ERROR(model::CheckWeight(edit.weight(), "the pose's weight"));
  const model::Snapshot& now = transaction.snapshot();
  ASSIGN_OR_RETURN(const model::BlockPtr animation,
                   FindAnimation(now, edit.channels().animation()));
  RETURN_IF_ERROR(edit::CheckPresent(*animation));
  v1::ApplyPose request = edit;
  RETURN_IF_ERROR(
      edit::ResolveReference(now, v1::DATA_BLOCK_TYPE_ANIMATION, *request.mutable_pose()).status());
  ASSIGN_OR_RETURN(const model::Referent pose, Follow(now, request.pose()));
  RETURN_IF_ERROR(CheckComplete(pose.snapshot, pose.block));
  RETURN_IF_ERROR(WarnOfPlaceholders(transaction, animation));
  // The pose at the head has its versions, and so says which one a reference means.
  std::vector<model::BlockPtr> subjects = {animation};
  ASSIGN_OR_RETURN(const model::BlockPtr stored, now.Block(request.pose().data_block()));
  if (stored) subjects.push_back(stored);
  return CarryOut(transaction, request, subjects,
                  [&](const model::Snapshot& snapshot) -> absl::StatusOr<Plan> {
                    ASSIGN_OR_RETURN(const model::Referent played,
                                     Follow(snapshot, request.pose()));
                    ASSIGN_OR_RETURN(PoseDraft draft, DraftPose(snapshot, request, played));
                    return PoseKeyer(snapshot, request, std::move(draft)).MakePlan();
                  });
}

}  // namespace pegbar::tools
