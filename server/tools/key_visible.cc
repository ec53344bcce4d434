#include "server/tools/key_visible.h"

#include <algorithm>
#include <map>

#include "server/edit/blocks.h"
#include "server/model/check.h"
#include "server/tools/apply.h"
#include "server/tools/plan.h"
#include "server/tools/visible_goal.h"
#include "server/tools/visible_request.h"

namespace pegbar::tools {
namespace {

using Eigen::VectorXd;
using model::Quoted;
using model::Text;

// Finds the keys with which one layer makes the whole stack show the goals.
class Keyer {
 public:
  Keyer(const model::Snapshot& snapshot, const v1::KeyVisible& edit, KeyTarget target,
        v1::PoseQuery query)
      : snapshot_(snapshot), edit_(edit), target_(std::move(target)), query_(std::move(query)) {}

  absl::StatusOr<Plan> MakePlan() && {
    ASSIGN_OR_RETURN(goals_, RequestedGoals(snapshot_, edit_, query_, target_));
    for (const auto& [path, goal] : goals_) options_.also.push_back(goal.path);
    RETURN_IF_ERROR(FillInAndFilter());
    RETURN_IF_ERROR(SolveNumbers());
    RETURN_IF_ERROR(KeyDiscrete());
    return std::move(plan_);
  }

 private:
  // Gives a goal without a value the one that the pose shows.
  static void TakeShown(const PropertyReader& reader, std::span<const float> pose, Goal& goal) {
    const PropertyReader::Column& column = *reader.Find(goal.path.property);
    const std::span<const float> shown = column.In(pose);
    if (model::HasNames(column.property->kind)) {
      goal.name = reader.NameOf(shown[0]);
      goal.components.clear();
      return;
    }
    eval::Tidy(goal.components);
    const bool all = goal.components.empty();
    for (int c = 0; all && c < std::ssize(shown); ++c) goal.components.push_back(c);
    for (const int c : goal.components)
      goal.numbers.push_back(c < std::ssize(shown) ? shown[c] : 0);
  }

  bool Shows(const PropertyReader& reader, std::span<const float> pose, const Goal& goal) const {
    const PropertyReader::Column& column = *reader.Find(goal.path.property);
    if (!goal.name) return goal.Miss(reader, pose).lpNorm<Eigen::Infinity>() <= kVisibleTolerance;
    if (!model::HasNames(column.property->kind)) return false;
    const std::string& shown = reader.NameOf(column.In(pose)[0]);
    if (shown == *goal.name || shown.empty() ||
        column.property->kind != v1::CHANNEL_KIND_ID_CHOOSER) {
      return shown == *goal.name;
    }
    const model::BlockPtr block = snapshot_.Block(shown).value_or(nullptr);
    return block && FindBlock(snapshot_, *goal.name, block->type()).value_or(nullptr) == block;
  }

  // Applies the auto-key options, and says whether anything of the goal is left.
  bool Filter(const PropertyReader& reader, std::span<const float> now, Goal& goal) const {
    const std::vector<model::RecordPtr> channels = target_.Channels(goal.stored.property);
    if (edit_.only_existing() && channels.empty()) return false;
    if (edit_.only_if_changed() && Shows(reader, now, goal)) return false;
    if (goal.discrete || goal.as_rotation || (!channels.empty() && !channels[0]->Component()))
      return true;
    // The angles of one rotation are solved for together.
    const bool apart = !model::IsRotation(goal.path.role) || target_.per_component();
    const VectorXd miss = goal.Miss(reader, now);
    for (Eigen::Index i = miss.size(); i-- > 0;) {
      const auto holds = [&](const model::RecordPtr& c) {
        return c->Component() == goal.components[i];
      };
      const bool unchanged = apart && std::abs(miss[i]) <= kVisibleTolerance;
      if ((edit_.only_existing() && std::ranges::none_of(channels, holds)) ||
          (edit_.only_if_changed() && unchanged)) {
        goal.components.erase(goal.components.begin() + i);
        goal.numbers.erase(goal.numbers.begin() + i);
        goal.whole = false;
      }
    }
    return !goal.components.empty();
  }

  absl::Status FillInAndFilter() {
    v1::PoseQuery wanted_from = query_;
    if (edit_.zero()) {
      *query_.mutable_view() = target_.ViewUpToLayer();
      (wanted_from = query_).mutable_view()->add_muted_layers(target_.layer->layer().id());
    }
    ASSIGN_OR_RETURN(PropertyReader wanted_reader,
                     PropertyReader::Open(snapshot_, wanted_from, options_));
    ASSIGN_OR_RETURN(const std::vector<float> wanted_pose, wanted_reader.At(edit_.frame()));
    ASSIGN_OR_RETURN(PropertyReader reader, PropertyReader::Open(snapshot_, query_, options_));
    ASSIGN_OR_RETURN(const std::vector<float> now, reader.At(edit_.frame()));
    for (auto& [path, goal] : goals_) {
      if (goal.numbers.empty() && !goal.name) TakeShown(wanted_reader, wanted_pose, goal);
      goal.ChooseChannels(target_, reader, now);
      if (!Filter(reader, now, goal)) continue;
      if (goal.discrete) {
        discrete_.push_back(&goal);
      } else if (edit_.zero() && target_.mode != v1::MIX_MODE_REPLACE) {
        goal.AddEdits(target_, edit_, goal.Neutral(target_), plan_.edits);
      } else {
        continuous_.push_back(&goal);
        unknowns_.push_back(goal.MakeUnknown(target_, reader, now));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<PropertyReader> ReaderWith(const edit::Edits& edits,
                                            const v1::View* view = nullptr) const {
    ASSIGN_OR_RETURN(const model::Snapshot draft, TryOut(snapshot_, edits));
    v1::PoseQuery query = query_;
    if (view) query.mutable_view()->MergeFrom(*view);
    return PropertyReader::Open(draft, query, options_);
  }

  // Whether a key for the goal shows in that view. `value` is one that it could have.
  absl::StatusOr<bool> HasEffect(const Goal& goal, const VectorXd& value,
                                 const v1::View& view) const {
    std::vector<VectorXd> misses;
    for (const double change : {0.0, 0.25}) {
      edit::Edits edits;
      goal.AddEdits(target_, edit_, value + change * VectorXd::LinSpaced(value.size(), 1, 3),
                    edits);
      ASSIGN_OR_RETURN(PropertyReader reader, ReaderWith(edits, &view));
      ASSIGN_OR_RETURN(const std::vector<float> pose, reader.At(edit_.frame()));
      if (goal.discrete) return Shows(reader, pose, goal);
      misses.push_back(goal.Miss(reader, pose));
    }
    return misses[0] != misses[1];
  }

  absl::StatusOr<std::string> WhyNoEffect(const Goal& goal, const VectorXd& value) const {
    if (!goal.required) return "it has no effect there";
    // The lowest of the later layers that hides it.
    v1::View view = target_.ViewUpToLayer();
    ASSIGN_OR_RETURN(bool shows, HasEffect(goal, value, view));
    while (shows && !view.muted_layers().empty()) {
      const std::string layer = view.muted_layers(0);
      view.mutable_muted_layers()->DeleteSubrange(0, 1);
      ASSIGN_OR_RETURN(shows, HasEffect(goal, value, view));
      if (!shows)
        return Text(Describe(*target_.animation, model::LayerKey(layer)),
                    " replaces it from above");
    }
    return target_.WhyNoEffect();
  }

  absl::Status SolveNumbers() {
    const auto try_values = [&]() -> absl::StatusOr<std::vector<VectorXd>> {
      edit::Edits edits;
      for (size_t i = 0; i < unknowns_.size(); ++i)
        continuous_[i]->AddEdits(target_, edit_, unknowns_[i].value, edits);
      ASSIGN_OR_RETURN(PropertyReader reader, ReaderWith(edits));
      ASSIGN_OR_RETURN(const std::vector<float> pose, reader.At(edit_.frame()));
      std::vector<VectorXd> misses;
      misses.reserve(continuous_.size());
      for (const Goal* goal : continuous_) misses.push_back(goal->Miss(reader, pose));
      return misses;
    };
    RETURN_IF_ERROR(Solve(unknowns_, try_values));
    bool relaxed = false;
    for (size_t i = 0; i < unknowns_.size(); ++i) {
      if (!unknowns_[i].solved) relaxed |= std::exchange(continuous_[i]->with_sign, false);
    }
    if (relaxed) RETURN_IF_ERROR(Solve(unknowns_, try_values));
    for (size_t i = 0; i < unknowns_.size(); ++i) {
      const Unknown& unknown = unknowns_[i];
      const Goal& goal = *continuous_[i];
      if (unknown.has_effect && unknown.solved) {
        goal.AddEdits(target_, edit_, unknown.value, plan_.edits);
        continue;
      }
      std::string why = model::IsRotation(goal.path.role)
                            ? "the rotation is out of the layer's reach at its weight there"
                            : "no value that the layer could store gives it";
      if (!unknown.has_effect) {
        ASSIGN_OR_RETURN(why, WhyNoEffect(goal, unknown.value));
      }
      RETURN_IF_ERROR(GiveUp(goal, why));
    }
    return absl::OkStatus();
  }

  absl::Status KeyDiscrete() {
    if (discrete_.empty()) return absl::OkStatus();
    edit::Edits edits;
    for (const Goal* goal : discrete_)
      goal->AddEdits(target_, edit_, ToVector(goal->numbers), edits);
    ASSIGN_OR_RETURN(PropertyReader reader, ReaderWith(edits));
    ASSIGN_OR_RETURN(const std::vector<float> pose, reader.At(edit_.frame()));
    for (const Goal* goal : discrete_) {
      if (Shows(reader, pose, *goal)) {
        goal->AddEdits(target_, edit_, ToVector(goal->numbers), plan_.edits);
        continue;
      }
      ASSIGN_OR_RETURN(const std::string why, WhyNoEffect(*goal, ToVector(goal->numbers)));
      RETURN_IF_ERROR(GiveUp(*goal, why));
    }
    return absl::OkStatus();
  }

  absl::Status GiveUp(const Goal& goal, std::string_view why) {
    const std::string what =
        Text(Quoted(goal.path.property), " cannot be keyed at frame ", edit_.frame(), " in ",
             Describe(*target_.animation, target_.layer->key), ": ", why);
    if (goal.required) return Unsolvable(what);
    plan_.warnings.push_back(what);
    return absl::OkStatus();
  }

  const model::Snapshot& snapshot_;
  const v1::KeyVisible& edit_;
  KeyTarget target_;
  v1::PoseQuery query_;
  eval::CompileOptions options_{.without_rigs = true};
  std::map<std::string, Goal> goals_;
  std::vector<const Goal*> discrete_;
  std::vector<Goal*> continuous_;
  std::vector<Unknown> unknowns_;  // One for each continuous goal.
  Plan plan_;
};

}  // namespace

absl::StatusOr<Plan> PlanKeys(const model::Snapshot& snapshot, const v1::KeyVisible& edit,
                              KeyTarget target, const v1::View& view) {
  v1::PoseQuery query;
  query.set_subject(target.animation->id());
  query.set_slot(target.slot->slot().id());
  *query.mutable_view() = view;
  return Keyer(snapshot, edit, std::move(target), query).MakePlan();
}

edit::Result Apply(edit::Transaction& transaction, const v1::KeyVisible& edit) {
  RETURN_IF_ERROR(model::CheckFrame(edit.frame(), "the frame"));
  std::vector<model::BlockPtr> subjects(1);
  ASSIGN_OR_RETURN(subjects[0], FindAnimation(transaction.snapshot(), edit.channels().animation()));
  RETURN_IF_ERROR(edit::CheckPresent(*subjects[0]));
  v1::ChannelSelector place = edit.channels();
  if (!edit.player().empty()) {
    ASSIGN_OR_RETURN(model::BlockPtr player,
                     FindPlayer(transaction.snapshot(), edit.player(), *subjects[0], place));
    subjects.push_back(std::move(player));
  }
  v1::PoseQuery query;
  query.set_subject(subjects.back()->id());
  RETURN_IF_ERROR(WarnOfPlaceholders(transaction, subjects.back()));
  // A name may be an address, and the plan then depends on what that means now.
  for (const v1::VisibleValue& value : edit.values()) {
    for (int type = 1; !value.name().empty() && type <= v1::DataBlockType_MAX; ++type) {
      const auto named =
          FindBlock(transaction.snapshot(), value.name(), static_cast<v1::DataBlockType>(type));
      if (named.ok()) subjects.push_back(*named);
    }
  }
  const auto make_plan = [&](const model::Snapshot& snapshot) -> absl::StatusOr<Plan> {
    ASSIGN_OR_RETURN(KeyTarget target, FindKeyTarget(snapshot, place, edit.frame()));
    if (edit.player().empty()) query.set_slot(target.slot->slot().id());
    return Keyer(snapshot, edit, std::move(target), query).MakePlan();
  };
  return CarryOut(transaction, edit, subjects, make_plan);
}

}  // namespace pegbar::tools
