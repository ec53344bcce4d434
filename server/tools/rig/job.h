#ifndef PEGBAR_SERVER_TOOLS_RIG_JOB_H_
#define PEGBAR_SERVER_TOOLS_RIG_JOB_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/tools/motion/destination.h"
#include "server/tools/rig/stage.h"

namespace pegbar::tools {

// A slot that a tool keys, as its player shows it.
struct RiggedSlot {
  int performer;
  model::Id player;  // The performer's.
  // What the layers give, and what they are to give.
  Motion before;
  Motion after;
  std::vector<solve::Pose> wanted;  // What is to show once rigs have run.
};

// What the tools for rigs share: the slots of a scope, evaluated through a player.
class RigJob {
 public:
  // `address` is that of the player, or empty.
  // A Collection or Scene that plays nothing gets a slot if it has a rig, or `chooses` is set.
  static absl::StatusOr<RigJob> Open(const model::Snapshot& snapshot, v1::ToolScope scope,
                                     const std::string& address, bool chooses);

  const MotionSource& source() const { return source_; }
  // As things are.
  RigStage& stage() { return *stage_; }
  std::vector<RiggedSlot>& slots() { return slots_; }
  int size() const { return slots_.front().before.size(); }
  // Null if that performer plays none of them.
  RiggedSlot* SlotOf(int performer);
  std::string Describe(int performer) const;

  // The performer whose rig is meant.
  absl::StatusOr<int> FindOwner();
  // As things would be with that rig, or none, always active on a performer.
  absl::StatusOr<std::unique_ptr<RigStage>> StageWith(int performer, const model::Id& rig);

  absl::Status Play(RigStage& stage, int sample) const;

  // Sets `before` and `after` to what a stage's layers give, with tracks for the properties that
  // `takes` says.
  absl::Status ReadLayers(RigStage& stage,
                          absl::FunctionRef<bool(const RiggedSlot&, const eval::Property&)> takes);
  // After that: makes a rig, or none, the active one.
  absl::Status KeyRig(RiggedSlot& slot, const model::Id& rig);

  absl::Status Write(Destination& destination) const;
  // Adds how far what then shows is from what is wanted. `amend` may first change the edits.
  absl::StatusOr<Plan> Finish(Destination destination,
                              absl::FunctionRef<void(edit::Edits&)> amend) const;

 private:
  RigJob(MotionSource source, model::BlockPtr player, edit::Edits setup)
      : source_(std::move(source)), player_(std::move(player)), setup_(std::move(setup)) {}

  v1::PoseQuery Query() const;
  absl::Status FindSlots();
  absl::Status AddSlot(const model::Record& slot);
  absl::Status Measure(RigStage& result, Plan& plan) const;

  MotionSource source_;
  model::BlockPtr player_;  // Null if the Animation plays by itself.
  edit::Edits setup_;       // The source's snapshot has them already.
  std::unique_ptr<RigStage> stage_;
  std::vector<RiggedSlot> slots_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_RIG_JOB_H_
