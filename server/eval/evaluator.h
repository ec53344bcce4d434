#ifndef PEGBAR_SERVER_EVAL_EVALUATOR_H_
#define PEGBAR_SERVER_EVAL_EVALUATOR_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "server/eval/program.h"

namespace pegbar::eval {

// Runs a program. It holds scratch space and the pages in use, so give each thread its own.
// A pose depends on its frame alone, never on what was evaluated before.
class Evaluator {
 public:
  // The snapshot is the one that the program was compiled for.
  Evaluator(model::Snapshot snapshot, std::shared_ptr<const Program> program);

  // Writes the layout's `pose_size` numbers for each frame. Fails only if keys cannot be loaded.
  absl::Status Evaluate(std::span<const double> frames, float* out);

 private:
  using Pages = std::vector<std::shared_ptr<const ClipPage>>;

  absl::Status LoadPages(std::span<const double> frames);
  void WritePose(double frame, const ClipPage* const* pages, float* out);
  void WriteMatrices(const Performer& performer, float* out);
  void WriteProperty(const Figure& figure, const Property& property, float* out) const;

  model::Snapshot snapshot_;
  std::shared_ptr<const Program> program_;
  std::vector<Pages> held_;                   // For each clip.
  std::vector<const ClipPage*> batch_pages_;  // [frame, clip]
  std::vector<Row> pose_;                     // And the scratch poses of groups after it.
  std::vector<Row> locals_;
  std::vector<float> matrices_;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_EVALUATOR_H_
