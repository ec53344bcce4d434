#ifndef PEGBAR_SERVER_EVAL_RIG_RUNNER_H_
#define PEGBAR_SERVER_EVAL_RIG_RUNNER_H_

#include <algorithm>
#include <vector>

#include "server/eval/mixer.h"
#include "server/eval/program.h"
#include "server/eval/rig/goals.h"
#include "server/eval/rig/posing.h"

namespace pegbar::eval {

// Writes what a performer's layers give at a frame of the query.
inline void PlayLayers(const Performer& performer, double frame, PageSet& pages, Row* pose,
                       Row* spare) {
  const double own_frame = performer.OwnFrame(frame);
  if (!performer.steps.overwrite_start || performer.steps.need_euler_hints)
    std::copy_n(performer.steps.start->data(), performer.steps.start->size(), pose);
  const Mixer mixer(performer.figure, performer.steps.need_euler_hints, pages);
  for (const Step& step : performer.steps.list) mixer.Apply(step, own_frame, pose, spare);
}

// Holds the poses of the performers that a program's rigs have to do with, and runs the rigs on
// them. It allocates nothing once it is made.
class RigRunner {
 public:
  // The program has a rigging, and outlives this.
  explicit RigRunner(const Program& program);
  RigRunner(const RigRunner&) = delete;
  RigRunner& operator=(const RigRunner&) = delete;

  // Null if no rig has to do with it.
  Row* PoseOf(size_t performer) {
    const int first = rigging_.first_rows[performer];
    return first < 0 ? nullptr : &poses_[first];
  }

  // Sets the poses to what the layers give. `spare` is as for a Mixer.
  void Play(double frame, PageSet& pages, Row* spare);
  // Runs the active rigs.
  void Pose();
  void Run(OpRange range);

 private:
  const RigValue* Find(Operand operand) const {
    if (operand == kAbsent) return nullptr;
    return operand < 0 ? &rigging_.constants[~operand] : &registers_[operand];
  }
  RigInputs InputsOf(const RigOp& op) const {
    return {Find(op.in[0]), Find(op.in[1]), Find(op.in[2]), Find(op.in[3])};
  }
  double WeightOf(const RigOp& op) const;

  // Returns how many of the following operations to skip.
  int Do(const RigOp& op);
  void ReadProperty(const RigField& field, RigValue& value) const;
  void WriteProperty(const RigField& field, RigValue value, double weight);
  void PoseWeighted(const RigOp& op);
  void Solve(const RigOp& op);

  const Program& program_;
  const Rigging& rigging_;
  std::vector<Row> poses_;
  std::vector<RigValue> registers_;
  Bones bones_;
  GoalSolver solver_;
  std::vector<solve::Transform> unsolved_;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_RIG_RUNNER_H_
