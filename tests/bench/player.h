#ifndef PEGBAR_TESTS_BENCH_PLAYER_H_
#define PEGBAR_TESTS_BENCH_PLAYER_H_

#include <span>
#include <string>
#include <vector>

#include "server/eval/evaluator.h"
#include "tests/bench/measure.h"

namespace pegbar::bench {

inline v1::PoseQuery QueryOf(const std::string& animation, v1::PoseFormat format = {}) {
  v1::PoseQuery query;
  query.set_subject(animation);
  query.set_format(format);
  return query;
}

// The server's evaluator of one subject, by default for world matrices.
class Player {
 public:
  Player(const model::Snapshot& snapshot, const std::string& animation, v1::PoseFormat format = {})
      : program_(Must(eval::Compile(snapshot, QueryOf(animation, format)))),
        evaluator_(snapshot, program_),
        matrices_(program_->layout.pose_size()) {}

  const v1::PoseLayout& layout() const { return program_->layout; }

  // Valid until the next call.
  std::span<const float> Evaluate(double frame) {
    Must(evaluator_.Evaluate({&frame, 1}, matrices_.data()));
    return matrices_;
  }

 private:
  std::shared_ptr<const eval::Program> program_;
  eval::Evaluator evaluator_;
  std::vector<float> matrices_;
};

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_PLAYER_H_
