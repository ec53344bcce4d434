#include "absl/container/flat_hash_map.h"
#include "server/eval/binding_report.h"
#include "server/model/error.h"
#include "server/tools/checks/checks.h"

namespace pegbar::tools {
namespace {

// The first of the source's slots in which the selector takes it in and it moves no joint, or null.
absl::StatusOr<model::RecordPtr> SlotOf(const MotionSource& source, const model::Path& path) {
  for (const model::RecordPtr& slot : source.slots()) {
    ASSIGN_OR_RETURN(const auto skeleton,
                     eval::Skeleton::Load(source.snapshot(), slot->slot().skeleton()));
    if (!source.matcher().TakesIn(
            {slot->slot().id(), skeleton.joints.get(), path.property, path.joint, path.index}))
      continue;
    // With one slot, a strip's mapping may have kept it from a joint that is there.
    if (source.animation()->Slots().size() == 1 || path.joint.empty() || !skeleton.Find(path.joint))
      return slot;
  }
  return nullptr;
}

}  // namespace

absl::Status CheckBinding(const MotionSource& source, Faults& faults) {
  ASSIGN_OR_RETURN(const eval::BindingOutcome outcome,
                   eval::ReportBinding({source.snapshot(), source.animation()}));
  absl::flat_hash_map<std::string, size_t> by_property;
  for (const v1::UnboundChannel& channel : outcome.report.unbound()) {
    ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(channel.path()));
    ASSIGN_OR_RETURN(const model::RecordPtr slot, SlotOf(source, path));
    if (!slot) continue;
    const auto [at, is_new] = by_property.try_emplace(path.property, faults.size());
    v1::Fault& fault = is_new ? faults.emplace_back() : faults[at->second];
    fault.set_kind(v1::FAULT_KIND_UNBOUND_CHANNEL);
    fault.set_frame(source.range().start());
    *fault.mutable_range() = source.range();
    fault.set_size(fault.size() + 1);
    fault.set_slot(slot->slot().label());
    fault.set_joint(path.joint);
    fault.set_path(path.property);
    fault.set_description(model::Text(channel.reason(), "; rename the channel, or delete it."));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::tools
