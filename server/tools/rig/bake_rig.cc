#include <set>

#include "server/model/cancellation.h"
#include "server/tools/planners.h"
#include "server/tools/rig/job.h"

namespace pegbar::tools {
namespace {

// Keys cannot stand in for a rig that lies partly outside the scope.
absl::Status CheckWithinScope(RigJob& job, const eval::RigInstance& rig) {
  const bool owned = job.SlotOf(rig.performer) != nullptr;
  for (const int changed : rig.changed) {
    if ((job.SlotOf(changed) != nullptr) == owned) continue;
    return Unsolvable("the rig of ", job.Describe(rig.performer), " poses ", job.Describe(changed),
                      owned ? ", which plays none of the slots that are baked"
                            : ", and cannot be keyed off in the slots that are baked",
                      "; bake them together, in one Animation");
  }
  return absl::OkStatus();
}

// Says for each of the stage's rigs whether it is ever active.
absl::StatusOr<std::vector<bool>> ReadRigged(RigJob& job) {
  RigStage& stage = job.stage();
  std::vector<bool> active(stage.rigs().size());
  for (int i = 0; i < job.size(); ++i) {
    RETURN_IF_ERROR(model::ReportProgress("running rigs", i, job.size()));
    RETURN_IF_ERROR(job.Play(stage, i));
    for (size_t r = 0; r < active.size(); ++r)
      active[r] = active[r] || stage.ActiveRig(stage.rigs()[r].performer) == stage.rigs()[r].rig;
    stage.Pose();
    for (RiggedSlot& slot : job.slots()) {
      slot.wanted.push_back(slot.after.poses[i] = stage.PoseOf(slot.performer));
      const auto& properties = stage.performers()[slot.performer].figure.properties;
      for (PropertyTrack& track : slot.after.properties) {
        const auto found = properties.find(track.path);
        if (found == properties.end() || found->second.role != model::Role::kOther ||
            model::HasNames(track.kind)) {
          continue;
        }
        for (int c = 0; c < track.values.cols(); ++c)
          track.values(i, c) = stage.NumberOf(slot.performer, found->second, c);
      }
    }
  }
  return active;
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::BakeRig& tool) {
  ASSIGN_OR_RETURN(RigJob job, RigJob::Open(snapshot, tool.scope(), tool.player(), false));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(job.source(), {"Baked rig"}));
  RETURN_IF_ERROR(job.ReadLayers(job.stage(), [](const auto&, const auto&) { return true; }));
  ASSIGN_OR_RETURN(const std::vector<bool> active, ReadRigged(job));
  std::set<int> owners;
  for (size_t r = 0; r < active.size(); ++r) {
    const eval::RigInstance& rig = job.stage().rigs()[r];
    if (!active[r]) continue;
    RETURN_IF_ERROR(CheckWithinScope(job, rig));
    if (job.SlotOf(rig.performer)) owners.insert(rig.performer);
  }
  if (owners.empty()) {
    return model::InvalidValue(
        "no rig is active on ", Describe(*job.source().animation()), " over these frames",
        tool.player().empty() ? "; for that of an object, name the player" : "");
  }
  for (const int owner : owners) RETURN_IF_ERROR(job.KeyRig(*job.SlotOf(owner), ""));
  RETURN_IF_ERROR(job.Write(destination));
  return job.Finish(std::move(destination), [](edit::Edits&) {});
}

}  // namespace pegbar::tools
