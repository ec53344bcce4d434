#include "server/solve/figure_motion.h"

#include <algorithm>
#include <cmath>

#include "server/solve/figure_terms.h"

namespace pegbar::solve {
namespace {

using Eigen::VectorXd;

constexpr double kSketchRate = 30;
constexpr double kSketchSlack = 10;
constexpr double kLoosePenalty = 1e-6;
constexpr double kFirmPenalty = 1e-4;

// Evenly within each flight and each stretch on the ground, whose ends are
// kept.
FigureTerms::Samples Thinned(const std::vector<FigureSample>& all) {
  const auto count = static_cast<int>(all.size());
  FigureTerms::Samples kept = {all.data()};
  for (int last = 0, i = 1; i < count; ++i) {
    if (i + 1 < count && (all[i].flight >= 0 || (all[i - 1].flight < 0 && all[i + 1].flight < 0)))
      continue;
    const auto wanted = static_cast<int>(
        std::min<double>(std::round((all[i].time - all[last].time) * kSketchRate), count));
    const int steps = std::min(std::max(wanted, 2), i - last);
    for (int step = 1; step <= steps; ++step)
      kept.push_back(&all[last + (i - last) * step / steps]);
    last = i;
  }
  return kept;
}

MinimizeOptions OptionsFor(double penalty, double slack, const KeepGoing& keep_going) {
  return {.penalty = penalty,
          .precision = 1e-3,
          .steps_in_round = 6,
          .slack = slack,
          .damping = 1e-3,
          .keep_going = keep_going};
}

// A term looks at a sample and its two neighbours.
LeastSquares ProblemOf(FigureTerms& figure) {
  return {3 * figure.puppet().unknowns_in_sample(),
          [&figure](const VectorXd& unknowns, Terms& terms) { figure.Evaluate(unknowns, terms); }};
}

// Chooses the side on which to pass each obstacle.
Minimum SolveAround(FigureTerms& figure, double slack, const KeepGoing& keep_going,
                    VectorXd& unknowns) {
  return figure.avoidance().Solve(
      ProblemOf(figure), OptionsFor(kLoosePenalty, slack, keep_going), kFirmPenalty,
      [&](const VectorXd& tried) { return figure.puppet().Place(tried); }, unknowns);
}

void Describe(FigureTerms& figure, const FigureTerms::Samples& samples, FigureMotion& motion) {
  figure.puppet().Place(motion.unknowns);
  for (int i = 0; i < std::ssize(samples); ++i) {
    motion.times.push_back(samples[i]->time);
    motion.poses.push_back(figure.puppet().PoseAt(i, motion.unknowns));
    if (i == 0 || i + 1 == std::ssize(samples)) continue;
    const double push = figure.PushAt(i).norm();
    motion.effort += push * push * figure.SpanOf(i);
    if (push <= motion.peak_push) continue;
    motion.peak_push = push;
    motion.peak_time = samples[i]->time;
  }
}

}  // namespace

FigureMotion SketchFigure(const FigureProblem& problem, const KeepGoing& keep_going) {
  const FigureTerms::Samples samples = Thinned(problem.samples);
  FigureTerms figure(problem, samples);
  FigureMotion motion;
  motion.unknowns = figure.Preferred();
  motion.minimum = SolveAround(figure, kSketchSlack, keep_going, motion.unknowns);
  Describe(figure, samples, motion);
  return motion;
}

FigureMotion FinishFigure(const FigureProblem& problem, const FigureMotion& sketch,
                          const KeepGoing& keep_going) {
  FigureTerms::Samples samples;
  samples.reserve(problem.samples.size());
  for (const FigureSample& sample : problem.samples) samples.push_back(&sample);
  FigureTerms figure(problem, samples);
  const int stride = figure.puppet().unknowns_in_sample();
  FigureMotion motion;
  motion.unknowns.resize(std::ssize(samples) * stride);
  for (int i = 0, before = 0; i < std::ssize(samples); ++i) {
    while (sketch.times[before + 1] < samples[i]->time) ++before;
    const double share = (samples[i]->time - sketch.times[before]) /
                         (sketch.times[before + 1] - sketch.times[before]);
    motion.unknowns.segment(i * stride, stride) =
        (1 - share) * sketch.unknowns.segment(before * stride, stride) +
        share * sketch.unknowns.segment((before + 1) * stride, stride);
  }
  // What held the sketch on its side of each obstacle must hold this too.
  const double penalty = std::max(kFirmPenalty, sketch.minimum.first_penalty);
  motion.minimum = Minimize(ProblemOf(figure), OptionsFor(penalty, 1, keep_going), motion.unknowns);
  int steps = sketch.minimum.steps;
  // Between two samples of the sketch a limb may have gone through something thin.
  if (!motion.minimum.met && !motion.minimum.stopped && !problem.obstacles.empty()) {
    steps += motion.minimum.steps;
    motion.minimum = SolveAround(figure, 1, keep_going, motion.unknowns);
  }
  motion.minimum.steps += steps;
  Describe(figure, samples, motion);
  return motion;
}

}  // namespace pegbar::solve
