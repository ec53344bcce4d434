#include "server/tools/visible_batch.h"

#include <algorithm>
#include <map>

#include "server/tools/key_sheet.h"
#include "server/tools/visible_goal.h"

namespace pegbar::tools {
namespace {

// Keys on different frames leave each other's values alone, so one draft tries out many frames.
constexpr int kFramesAtOnce = 32;

std::vector<Goal> GoalsOf(const v1::KeyVisible& edit) {
  std::map<std::string, std::map<int, float>> by_property;
  for (const v1::VisibleValue& value : edit.values()) {
    const model::Path path = *model::ParsePath(value.path());
    for (int i = 0; i < value.numbers_size(); ++i)
      by_property[path.property][path.index.value_or(0) + i] = value.numbers(i);
  }
  std::vector<Goal> goals;
  for (const auto& [property, numbers] : by_property) {
    Goal& goal = goals.emplace_back(Goal{.path = *model::ParsePath(property)});
    for (const auto& [component, number] : numbers) {
      goal.components.push_back(component);
      goal.numbers.push_back(number);
    }
  }
  return goals;
}

class Batch {
 public:
  Batch(const model::Snapshot& snapshot, const v1::PoseQuery& query, const edit::Edits& edits,
        std::span<const KeyTarget> targets)
      : snapshot_(snapshot), query_(query), edits_(edits), targets_(targets) {
    for (const Goal& goal : GoalsOf(edits[0].key_visible())) options_.also.push_back(goal.path);
  }

  absl::StatusOr<Plan> MakePlan() {
    ASSIGN_OR_RETURN(PropertyReader now, PropertyReader::Open(snapshot_, query_, options_));
    KeySheet sheet;
    for (int first = 0; first < edits_.size(); first += kFramesAtOnce) {
      RETURN_IF_ERROR(Load(now, first, std::min(first + kFramesAtOnce, edits_.size())));
      RETURN_IF_ERROR(Solve(unknowns_, [&] { return Misses(); }));
      if (!std::ranges::all_of(unknowns_, &Unknown::solved) ||
          !std::ranges::all_of(unknowns_, &Unknown::has_effect)) {
        return Unsolvable("the frames cannot be keyed together");
      }
      AddKeys(sheet);
    }
    return Plan{.edits = sheet.Insert()};
  }

 private:
  struct Key {
    int edit;
    Goal goal;
  };

  double FrameOf(int edit) const { return edits_[edit].key_visible().frame(); }

  absl::Status Load(PropertyReader& now, int first, int end) {
    keys_.clear();
    unknowns_.clear();
    for (int i = first; i < end; ++i) {
      ASSIGN_OR_RETURN(const std::vector<float> shown, now.At(FrameOf(i)));
      for (Goal& goal : GoalsOf(edits_[i].key_visible())) {
        goal.ChooseChannels(targets_[i], now, shown);
        unknowns_.push_back(goal.MakeUnknown(targets_[i], now, shown));
        keys_.push_back({i, std::move(goal)});
      }
    }
    return absl::OkStatus();
  }

  void AddKeys(KeySheet& sheet) const {
    for (size_t i = 0; i < keys_.size(); ++i) {
      const auto& [position, goal] = keys_[i];
      edit::Edits edits;
      goal.AddEdits(targets_[position], edits_[position].key_visible(), unknowns_[i].value, edits);
      sheet.Add(std::move(edits));
    }
  }

  absl::StatusOr<std::vector<Eigen::VectorXd>> Misses() const {
    KeySheet sheet;
    AddKeys(sheet);
    ASSIGN_OR_RETURN(const model::Snapshot trial, TryOut(snapshot_, sheet.Insert()));
    ASSIGN_OR_RETURN(PropertyReader reader, PropertyReader::Open(trial, query_, options_));
    std::vector<Eigen::VectorXd> misses;
    std::vector<float> pose;
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (i == 0 || keys_[i].edit != keys_[i - 1].edit) {
        ASSIGN_OR_RETURN(pose, reader.At(FrameOf(keys_[i].edit)));
      }
      misses.push_back(keys_[i].goal.Miss(reader, pose));
    }
    return misses;
  }

  const model::Snapshot& snapshot_;
  const v1::PoseQuery& query_;
  const edit::Edits& edits_;
  std::span<const KeyTarget> targets_;
  eval::CompileOptions options_{.without_rigs = true};
  std::vector<Key> keys_;          // Of the frames at hand.
  std::vector<Unknown> unknowns_;  // For each of those.
};

}  // namespace

absl::StatusOr<Plan> PlanTogether(const model::Snapshot& snapshot, const v1::PoseQuery& query,
                                  const edit::Edits& edits, std::span<const KeyTarget> targets) {
  return Batch(snapshot, query, edits, targets).MakePlan();
}

}  // namespace pegbar::tools
