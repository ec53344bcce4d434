#ifndef PEGBAR_SERVER_EVAL_EVALUATOR_H_
#define PEGBAR_SERVER_EVAL_EVALUATOR_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "server/eval/page_set.h"
#include "server/eval/program.h"

namespace pegbar::eval {

class RigRunner;

// Writes a property's numbers. The rotations of the pose have been split.
void WriteProperty(const Figure& figure, const Property& property, const Row* pose, float* out);

// Runs a program. It holds scratch space and the pages in use, so give each thread its own.
// A pose depends on its frame alone, never on what was evaluated before.
class Evaluator {
 public:
  // The snapshot is the one that the program was compiled for.
  Evaluator(model::Snapshot snapshot, std::shared_ptr<const Program> program);

  // Writes the layout's `pose_size` numbers for each frame. Fails only if keys cannot be loaded.
  absl::Status Evaluate(std::span<const double> frames, float* out);
  absl::StatusOr<std::vector<float>> Evaluate(std::span<const double> frames);
  // Writes only the numbers of one of the program's troupes, in each of those poses.
  absl::Status Evaluate(const Troupe& troupe, std::span<const double> frames, float* out);

 private:
  struct DeleteRunner {
    void operator()(RigRunner* runner) const;
  };

  void WritePose(const Troupe& troupe, double frame, float* out);
  // Returns false if they may not be finite.
  bool WriteMatrices(const Performer& performer, const Row* pose, float* out);

  std::shared_ptr<const Program> program_;
  PageSet pages_;
  std::vector<Row> pose_;  // And the spare poses after it.
  std::vector<float> matrices_;
  std::vector<float> anchors_;  // For each performer, the world matrix that it hangs from.
  std::unique_ptr<RigRunner, DeleteRunner> rigs_;  // Null without rigs.
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_EVALUATOR_H_
