#include "server/tools/plan.h"

#include "absl/cleanup/cleanup.h"
#include "server/edit/blocks.h"
#include "server/model/address.h"
#include "server/model/contents.h"
#include "server/model/follow.h"
#include "server/model/id_replay.h"

namespace pegbar::tools {

struct Rehearsal::Outcome {
  absl::StatusOr<Plan> plan;

  size_t Bytes() const {
    return sizeof(*this) + (plan.ok() ? plan->edits.SpaceUsedExcludingSelfLong() : 0);
  }
};

namespace {

using Outcome = Rehearsal::Outcome;

thread_local Rehearsal* current_rehearsal = nullptr;

// A plan does not depend on the names of other data-blocks, so this is checked each time.
absl::Status CheckNameIsFree(const model::Snapshot& snapshot, const v1::DataBlock& block) {
  ASSIGN_OR_RETURN(const model::BlockPtr namesake,
                   BlockNamed(snapshot, model::TypeOf(block), block.name()));
  if (!namesake) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_ALREADY_EXISTS, Describe(*namesake),
                      " already exists; choose another name for the result");
}

edit::Result ApplyPlan(edit::Transaction& transaction, const Plan& plan) {
  v1::EditResult result = plan.result;
  for (const v1::Edit& step : plan.edits) {
    if (step.has_create_data_block()) {
      RETURN_IF_ERROR(
          CheckNameIsFree(transaction.snapshot(), step.create_data_block().data_block()));
    }
    ASSIGN_OR_RETURN(const v1::EditResult done, edit::ApplyPrimitive(transaction, step));
    if (result.id().empty() && !step.has_create_event()) result.set_id(done.id());
    if (!step.has_delete_keys() && !step.has_update_keys())
      result.set_key_count(result.key_count() + done.key_count());
  }
  for (const std::string& warning : plan.warnings) transaction.Warn(warning);
  return result;
}

}  // namespace

void Rehearsal::Record(absl::FunctionRef<void()> work) {
  kept_.clear();
  Replay(false, work);
}

bool Rehearsal::Replay(bool strict, absl::FunctionRef<void()> work) {
  strict_ = strict;
  missed_ = false;
  const absl::Cleanup leave = [outer = std::exchange(current_rehearsal, this)] {
    current_rehearsal = outer;
  };
  work();
  return !missed_;
}

absl::StatusOr<std::shared_ptr<const Outcome>> Rehearsal::Find(
    const model::Digest& key,
    absl::FunctionRef<absl::StatusOr<std::shared_ptr<const Outcome>>()> work_out) {
  if (const auto found = kept_.find(key); found != kept_.end()) return found->second;
  missed_ = strict_;
  if (missed_) {
    return model::Error(v1::ERROR_REASON_CONFLICT,
                        "what the tool reads keeps changing while it works; lock it, or try again");
  }
  const auto outcome = work_out();
  return kept_[key] = outcome.ok() ? *outcome : std::make_shared<Outcome>(outcome.status());
}

edit::Result CarryOut(edit::Transaction& transaction, const google::protobuf::Message& request,
                      const std::vector<model::BlockPtr>& subjects,
                      absl::FunctionRef<absl::StatusOr<Plan>(const model::Snapshot&)> make) {
  model::Digester key;
  key.Add("Plan").Add(request.GetTypeName()).Add(model::Serialize(request));
  key.Add(transaction.snapshot().library());
  for (const model::BlockPtr& subject : subjects) {
    ASSIGN_OR_RETURN(const model::Contents contents, ContentsOf(transaction.snapshot(), subject));
    key.Add(contents.digest);
  }
  const auto work_out = [&]() -> absl::StatusOr<Outcome> {
    // A plan that is found again takes no ids, so nor may one that is made.
    const model::IdReplay own_ids(nullptr);
    absl::StatusOr<Plan> plan = make(transaction.Frozen());
    const v1::ErrorReason reason = model::ReasonOf(plan.status());
    // These may have taken long to find, and would be found again.
    const bool lasting =
        reason == v1::ERROR_REASON_UNSOLVABLE || reason == v1::ERROR_REASON_LIMIT_EXCEEDED;
    if (!plan.ok() && !lasting) return plan.status();
    return Outcome{std::move(plan)};
  };
  const model::Digest digest = key.Finish();
  const auto find = [&] {
    return transaction.snapshot().cache().GetOrMake<Outcome>(digest, work_out);
  };
  ASSIGN_OR_RETURN(const auto outcome,
                   current_rehearsal ? current_rehearsal->Find(digest, find) : find());
  RETURN_IF_ERROR(outcome->plan.status());
  return ApplyPlan(transaction, *outcome->plan);
}

absl::Status CheckComplete(const model::Snapshot& snapshot, const model::BlockPtr& source) {
  RETURN_IF_ERROR(edit::CheckPresent(*source));
  ASSIGN_OR_RETURN(const model::Contents contents, ContentsOf(snapshot, source));
  if (contents.placeholders.empty()) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_LIBRARY_ABSENT, "keys made from ", Describe(*source),
                      " would lose motion: ", DescribeAbsence(*contents.placeholders.front()));
}

absl::Status WarnOfPlaceholders(edit::Transaction& transaction, const model::BlockPtr& keyed) {
  ASSIGN_OR_RETURN(const model::Contents contents, ContentsOf(transaction.snapshot(), keyed));
  if (contents.placeholders.empty()) return absl::OkStatus();
  transaction.Warn(model::Text("the new keys may show other values once all of ", Describe(*keyed),
                               " plays again: ", DescribeAbsence(*contents.placeholders.front())));
  return absl::OkStatus();
}

absl::StatusOr<model::Snapshot> TryOut(const model::Snapshot& snapshot, const edit::Edits& edits) {
  edit::Transaction transaction(snapshot);
  for (const v1::Edit& step : edits)
    RETURN_IF_ERROR(edit::ApplyPrimitive(transaction, step).status());
  return transaction.snapshot();
}

}  // namespace pegbar::tools
