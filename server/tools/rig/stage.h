#ifndef PEGBAR_SERVER_TOOLS_RIG_STAGE_H_
#define PEGBAR_SERVER_TOOLS_RIG_STAGE_H_

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "server/eval/cast.h"
#include "server/eval/rig/runner.h"

namespace pegbar::tools {

// A query's poses at one frame, which can be read and changed before and after its rigs run.
class RigStage {
 public:
  // The query names no slot, so that performers and members correspond.
  static absl::StatusOr<std::unique_ptr<RigStage>> Open(const model::Snapshot& snapshot,
                                                        const v1::PoseQuery& query);

  const std::vector<eval::Performer>& performers() const { return program_->performers; }
  const std::vector<eval::Member>& members() const { return cast_.members; }
  std::span<const eval::RigInstance> rigs() const;
  const v1::PoseLayout& layout() const { return program_->layout; }

  // Sets the poses to what the layers give. Only those of the `wanted` performers, and of those
  // that have rigs, may then be used.
  absl::Status Play(double frame, std::span<const int> wanted);
  void Pose();
  void Run(eval::OpRange ops) { runner_->Run(ops); }

  // Empty for none.
  model::Id ActiveRig(int performer);
  // As in a Motion.
  solve::Pose PoseOf(int performer);
  void SetPose(int performer, const solve::Pose& pose);
  // Of a property that is no part of a transform.
  float& NumberOf(int performer, const eval::Property& property, int component);

 private:
  RigStage(const model::Snapshot& snapshot, eval::ProgramPtr program, eval::Cast cast);

  eval::Row* RowsOf(int performer);

  eval::ProgramPtr program_;
  eval::Cast cast_;
  eval::PageSet pages_;
  std::optional<eval::RigRunner> runner_;
  std::map<int, std::vector<eval::Row>> unrigged_;
  std::vector<eval::Row> spare_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_RIG_STAGE_H_
