#include "server/tools/impact.h"

#include <algorithm>
#include <set>

#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/follow.h"
#include "server/model/frozen.h"
#include "server/model/references.h"
#include "server/model/swap.h"
#include "server/model/usage.h"
#include "server/tools/motion_diff.h"
#include "server/tools/problem.h"

namespace pegbar::tools {
namespace {

using model::Id;

absl::StatusOr<std::vector<Id>> UsersOf(const model::Snapshot& snapshot, const Id& target) {
  ASSIGN_OR_RETURN(const std::vector<model::Use> uses, model::UsesOf(snapshot, target));
  std::set<Id> users;
  for (const model::Use& use : uses) {
    if (!use.only_kept) users.insert(use.user);
  }
  return std::vector(users.begin(), users.end());
}

bool PlaysHeadOf(const model::DataBlock& user, const Id& target) {
  return user.sources().contains({target, ""});
}

// Names what references mean, so that equal contents have equal names however they are pinned.
class StateNames {
 public:
  // Empty for what cannot be frozen.
  absl::StatusOr<std::string> Of(const model::Snapshot& snapshot, const v1::Reference& reference) {
    absl::StatusOr<std::string> state = freezer_.Freeze(snapshot, reference);
    unused_.clear();
    return IsProblem(state.status()) ? std::string() : state;
  }

 private:
  model::ChunkMap unused_;
  model::Freezer freezer_{unused_};
};

// Those of the references that would then lead to other contents, each once.
absl::StatusOr<std::vector<v1::Reference>> Differing(const model::Snapshot& now,
                                                     const std::vector<v1::Reference>& references,
                                                     const std::string& candidate,
                                                     StateNames& states) {
  std::vector<v1::Reference> differing;
  std::set<std::string> seen;
  for (const v1::Reference& reference : references) {
    if (!seen.insert(reference.SerializeAsString()).second) continue;
    ASSIGN_OR_RETURN(const std::string played, states.Of(now, reference));
    if (played.empty() || played != candidate) differing.push_back(reference);
  }
  return differing;
}

}  // namespace

absl::StatusOr<ImpactSurvey> ImpactSurvey::Make(const model::Snapshot& now,
                                                const model::Snapshot& drafted,
                                                const v1::Reference& candidate) {
  const Id& id = candidate.data_block();
  StateNames states;
  ASSIGN_OR_RETURN(const std::string state, states.Of(drafted, candidate));
  ASSIGN_OR_RETURN(const std::vector<Id> users, UsersOf(now, id));
  ASSIGN_OR_RETURN(model::Swapped swapped,
                   model::SwapIn(drafted, users, candidate, model::SwapScope::kNotFollowingHead));
  ImpactSurvey survey(now, swapped.snapshot);
  std::vector<v1::Impact>& impacts = survey.impacts_;
  std::set<Id> seen = {id};
  const auto add = [&](const model::DataBlock& block, int depth) {
    *impacts.emplace_back().mutable_data_block() = model::NameOf(block);
    impacts.back().set_depth(depth);
    seen.insert(block.id());
  };
  for (const Id& user : users) {
    RETURN_IF_ERROR(model::CheckCancelled());
    ASSIGN_OR_RETURN(const model::BlockPtr block, now.Block(user));
    if (!block || block->is_entry() || user == id) continue;
    std::vector<v1::Reference>& references = swapped.replaced[user];
    if (drafted.overlay() && PlaysHeadOf(*block, id)) references.emplace_back().set_data_block(id);
    ASSIGN_OR_RETURN(references, Differing(now, references, state, states));
    if (references.empty()) continue;
    add(*block, 1);
    impacts.back().mutable_references()->Add(references.begin(), references.end());
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t i = 0; i < impacts.size(); ++i) {
    RETURN_IF_ERROR(model::CheckCancelled());
    const Id moved = impacts[i].data_block().id();
    ASSIGN_OR_RETURN(const std::vector<Id> further, UsersOf(now, moved));
    for (const Id& user : further) {
      if (seen.contains(user)) continue;
      ASSIGN_OR_RETURN(const model::BlockPtr block, now.Block(user));
      if (block && !block->is_entry() && PlaysHeadOf(*block, moved))
        add(*block, impacts[i].depth() + 1);
    }
  }
  std::ranges::sort(impacts, {}, [](const v1::Impact& impact) {
    const v1::DataBlockName& name = impact.data_block();
    return std::tuple(impact.depth(), name.library(), name.name(), name.type());
  });
  return survey;
}

absl::StatusOr<v1::Impact> ImpactSurvey::Measure(v1::Impact impact,
                                                 const v1::Comparison& comparison) const {
  v1::PoseQuery query;
  query.set_subject(impact.data_block().id());
  absl::StatusOr<MotionDiff> diff = CompareMotion({now_, query}, {then_, query}, comparison);
  if (IsProblem(diff.status())) {
    impact.set_moves(true);
    impact.add_problems(std::string(diff.status().message()));
    return impact;
  }
  RETURN_IF_ERROR(diff.status());
  impact.set_moves(diff->summary.target_count() + diff->summary.property_count() > 0);
  *impact.mutable_motion() = std::move(diff->summary);
  for (const auto* texts : {&diff->new_warnings, &diff->warnings})
    impact.mutable_problems()->Add(texts->begin(), texts->end());
  return impact;
}

}  // namespace pegbar::tools
