#include "server/tools/plan.h"

#include "server/edit/blocks.h"
#include "server/model/contents.h"
#include "server/model/follow.h"

namespace pegbar::tools {
namespace {

struct Outcome {
  absl::StatusOr<Plan> plan;

  size_t Bytes() const {
    return sizeof(*this) + (plan.ok() ? plan->edits.SpaceUsedExcludingSelfLong() : 0);
  }
};

}  // namespace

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
    absl::StatusOr<Plan> plan = make(transaction.Frozen());
    const v1::ErrorReason reason = model::ReasonOf(plan.status());
    // These may have taken long to find, and would be found again.
    const bool lasting =
        reason == v1::ERROR_REASON_UNSOLVABLE || reason == v1::ERROR_REASON_LIMIT_EXCEEDED;
    if (!plan.ok() && !lasting) return plan.status();
    return Outcome{std::move(plan)};
  };
  ASSIGN_OR_RETURN(const auto outcome,
                   transaction.snapshot().cache().GetOrMake<Outcome>(key.Finish(), work_out));
  RETURN_IF_ERROR(outcome->plan.status());
  v1::EditResult result = outcome->plan->result;
  for (const v1::Edit& step : outcome->plan->edits) {
    ASSIGN_OR_RETURN(const v1::EditResult done, edit::ApplyPrimitive(transaction, step));
    if (result.id().empty() && !step.has_create_event()) result.set_id(done.id());
    result.set_key_count(result.key_count() + done.key_count());
  }
  for (const std::string& warning : outcome->plan->warnings) transaction.Warn(warning);
  return result;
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
