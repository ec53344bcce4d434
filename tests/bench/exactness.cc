#include "tests/bench/exactness.h"

#include <algorithm>

#include "server/model/error.h"
#include "tests/bench/player.h"
#include "tests/server/eval/plain/errors.h"
#include "tests/server/eval/plain/evaluator.h"

namespace pegbar::bench {

double CheckPose(const v1::PoseLayout& layout, std::span<const double> expected,
                 std::span<const float> pose, double frame) {
  double worst = 0;
  for (const double error :
       plain::Errors(layout, expected, std::vector<double>(pose.begin(), pose.end()))) {
    if (!(error <= 1e-5))
      throw std::runtime_error(model::Text("the pose at frame ", frame, " is off by ", error));
    worst = std::max(worst, error);
  }
  return worst;
}

double CheckExactness(const model::Snapshot& snapshot, const std::string& animation,
                      std::span<const double> frames) {
  Player player(snapshot, animation);
  const plain::Evaluator oracle(snapshot, QueryOf(animation));
  double worst = 0;
  for (const double frame : frames) {
    const std::vector<double> expected = oracle.Evaluate(player.layout(), frame);
    worst = std::max(worst, CheckPose(player.layout(), expected, player.Evaluate(frame), frame));
  }
  return worst;
}

}  // namespace pegbar::bench
