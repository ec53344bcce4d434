#include <hwy/targets.h>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "absl/cleanup/cleanup.h"
#include "server/eval/evaluator.h"
#include "server/model/lookup.h"
#include "tests/server/eval/plain/errors.h"
#include "tests/server/eval/plain/evaluator.h"
#include "tests/support/poses.h"
#include "tests/support/random_keys.h"
#include "tests/support/random_stack.h"
#include "tests/support/sandbox.h"

namespace pegbar::eval {
namespace {

using testing::Dice;
using testing::Must;

constexpr double kTolerance = 1e-5;
constexpr unsigned kStacks = 120;

// Anywhere, on the quarter frames where keys lie, just beside them, around the pages' edges, and
// on the ends of strips. No round speed takes one to exactly a key's reach of 1e-4.
std::vector<double> SampleFrames(const model::Snapshot& snapshot, unsigned seed) {
  Dice dice(seed);
  const auto anywhere = [&] { return dice.Between(-1, 1) * (testing::kRandomKeyReach + 10); };
  std::vector<double> frames = {0, -4.7e-5, -2.1e-4, 64, -64 + 4.7e-5};
  for (int i = 0; i < 4; ++i) {
    frames.push_back(anywhere());
    frames.push_back(std::round(4 * anywhere()) / 4);
    frames.push_back(std::round(anywhere()) + (i % 2 ? 7.7e-5 : -7.7e-5));
  }
  std::set<double> ends;
  for (const auto& record : Must(FindAnimation(snapshot, "shot"))->Scan(model::kStripPrefix)) {
    ends.insert({record->strip().start(), record->strip().end()});
  }
  std::ranges::sample(ends, std::back_inserter(frames), 6, std::mt19937(seed));
  return frames;
}

// Whether they differ by whole turns, or the outer ones by half a turn while the middle ones add up
// to that.
bool AreOtherEulerSolution(std::span<const double> a, std::span<const double> b) {
  const auto is_whole = [](double angle) {
    return std::abs(std::remainder(angle, 2 * std::numbers::pi)) <= kTolerance;
  };
  const auto is_half_turn = [&](double angle) { return is_whole(angle - std::numbers::pi); };
  if (is_whole(a[0] - b[0]) && is_whole(a[1] - b[1]) && is_whole(a[2] - b[2])) return true;
  return std::ranges::any_of(std::array{0, 1, 2}, [&](int middle) {
    const int first = (middle + 1) % 3;
    const int last = (middle + 2) % 3;
    return is_half_turn(a[middle] + b[middle]) && is_half_turn(a[first] - b[first]) &&
           is_half_turn(a[last] - b[last]);
  });
}

// Whether the two are one rotation, in another of its forms.
bool AreOneRotation(model::Role role, std::span<const double> a, std::span<const double> b) {
  if (role == model::Role::kEuler) return AreOtherEulerSolution(a, b);
  if (role != model::Role::kQuaternion && role != model::Role::kAxisAngle) return false;
  for (int c = 0; c < 4; ++c) {
    const double sum = c == 0 && role == model::Role::kAxisAngle ? 2 * std::numbers::pi : 0;
    if (std::abs(a[c] + b[c] - sum) > kTolerance * std::max(1.0, std::abs(a[c]))) return false;
  }
  return true;
}

// A sample is one target at one frame.
struct Tally {
  int samples = 0;
  int left_out = 0;
  int other_form = 0;
};

// One pose of the oracle's, for the fast evaluator's to be held against.
class Expected {
 public:
  Expected(const plain::Evaluator& oracle, const v1::PoseLayout& layout, double frame)
      : oracle_(oracle), layout_(layout), frame_(frame), pose_(oracle.Evaluate(layout, frame)) {}

  // A target that misses is left out if rounding alone moves the oracle's own result half as far.
  ::testing::AssertionResult Matches(std::span<const double> fast, Tally& tally) {
    const std::vector<double> errors = plain::Errors(layout_, pose_, fast);
    for (int target = 0; target < std::ssize(errors); ++target) {
      ++tally.samples;
      if (errors[target] <= kTolerance) continue;
      if (errors[target] <= kTolerance + 2 * Spread()[target]) {
        ++tally.left_out;
        continue;
      }
      if (!layout_.widths().empty() &&
          AreOneRotation(Must(model::ParsePath(layout_.targets(target))).role, Of(pose_, target),
                         Of(fast, target))) {
        ++tally.other_form;
        continue;
      }
      return ::testing::AssertionFailure()
             << layout_.targets(target) << " is off by " << errors[target] << " at frame "
             << model::Text(frame_) << ": " << Print(fast, target) << ", not "
             << Print(pose_, target);
    }
    return ::testing::AssertionSuccess();
  }

 private:
  const std::vector<double>& Spread() {
    if (!spread_.empty()) return spread_;
    spread_.resize(layout_.targets_size());
    for (unsigned seed = 1; seed <= 16; ++seed) {
      const auto errors = plain::Errors(layout_, pose_, oracle_.Evaluate(layout_, frame_, seed));
      std::ranges::transform(spread_, errors, spread_.begin(), std::ranges::max);
    }
    return spread_;
  }

  std::span<const double> Of(std::span<const double> pose, int target) const {
    const auto& widths = layout_.widths();
    return widths.empty()
               ? pose.subspan(12 * target, 12)
               : pose.subspan(std::reduce(widths.begin(), widths.begin() + target), widths[target]);
  }

  std::string Print(std::span<const double> pose, int target) const {
    const std::span<const double> numbers = Of(pose, target);
    return ::testing::PrintToString(std::vector<float>(numbers.begin(), numbers.end()));
  }

  const plain::Evaluator& oracle_;
  const v1::PoseLayout& layout_;
  double frame_;
  std::vector<double> pose_;
  std::vector<double> spread_;
};

::testing::AssertionResult Agrees(const model::Snapshot& snapshot, const v1::PoseQuery& query,
                                  std::span<const double> frames, Tally& tally) {
  static const std::vector<int64_t> instruction_sets = hwy::SupportedAndGeneratedTargets();
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  const plain::Evaluator oracle(snapshot, query);
  for (const auto format : {v1::POSE_FORMAT_PROPERTY_VALUES, v1::POSE_FORMAT_WORLD_MATRICES}) {
    const v1::PoseLayout layout = testing::Evaluate(snapshot, query, format, {}).layout;
    const std::set<std::string> paths(layout.targets().begin(), layout.targets().end());
    if (format == v1::POSE_FORMAT_PROPERTY_VALUES &&
        !std::ranges::includes(paths, oracle.Paths())) {
      return ::testing::AssertionFailure() << "the paths are " << ::testing::PrintToString(paths)
                                           << ", not " << ::testing::PrintToString(oracle.Paths());
    }
    std::vector<Expected> expected;
    for (const double frame : frames) expected.emplace_back(oracle, layout, frame);
    for (const int64_t set : instruction_sets) {
      hwy::SetSupportedTargetsForTest(set);
      const testing::Poses fast = testing::Evaluate(snapshot, query, format, frames);
      for (size_t f = 0; f < frames.size(); ++f) {
        auto result = expected[f].Matches(fast[f], tally);
        if (!result) return result << ", on " << hwy::TargetName(set);
      }
    }
  }
  ::testing::Test::RecordProperty("instruction_sets", static_cast<int>(instruction_sets.size()));
  return ::testing::AssertionSuccess();
}

class Oracle : public ::testing::TestWithParam<testing::Features> {};

TEST_P(Oracle, TheFastEvaluatorAgreesOnEveryInstructionSet) {
  Tally tally;
  for (unsigned seed = 0; seed < kStacks; ++seed) {
    SCOPED_TRACE(model::Text("seed ", seed));
    const testing::RandomStack stack = MakeRandomStack(seed, GetParam());
    testing::Sandbox sandbox;
    Must(sandbox.Try(stack.edits));
    const model::Snapshot& snapshot = sandbox.snapshot();
    EXPECT_TRUE(Agrees(snapshot, stack.query, SampleFrames(snapshot, seed), tally));
  }
  EXPECT_LT(tally.left_out, tally.samples / 500);
  // The docs leave the form open only where instances meet per-component layers.
  EXPECT_LE(tally.other_form,
            GetParam().per_component && GetParam().instances ? tally.samples / 200 : 0);
  RecordProperty("other_form", tally.other_form);
  RecordProperty("samples", tally.samples);
  RecordProperty("left_out", tally.left_out);
}

INSTANTIATE_TEST_SUITE_P(RandomStacks, Oracle, ::testing::ValuesIn(testing::kFeatureSets),
                         ::testing::PrintToStringParamName());

TEST(Order, APoseDoesNotDependOnWhatWasEvaluatedBefore) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    testing::RandomStack stack = MakeRandomStack(seed, testing::kEverything);
    const auto format = seed % 2 ? v1::POSE_FORMAT_WORLD_MATRICES : v1::POSE_FORMAT_PROPERTY_VALUES;
    stack.query.set_format(format);
    // Each has its own cache, which is filled in another order.
    std::array<testing::Sandbox, 2> sandboxes;
    for (testing::Sandbox& sandbox : sandboxes) Must(sandbox.Try(stack.edits));
    const std::vector<double> frames = SampleFrames(sandboxes[0].snapshot(), seed);
    const auto together = testing::Evaluate(sandboxes[0].snapshot(), stack.query, format, frames);

    const model::Snapshot& snapshot = sandboxes[1].snapshot();
    const auto program = Must(Compile(snapshot, stack.query));
    Evaluator used(snapshot, program);
    Dice dice(seed);
    for (size_t i = 0; i < 2 * frames.size(); ++i) {
      const int f = dice.Below(frames.size());
      Evaluator fresh(snapshot, program);
      for (Evaluator* evaluator : {&used, &fresh}) {
        std::vector<float> pose(program->layout.pose_size(), -7);
        Must(evaluator->Evaluate({&frames[f], 1}, pose.data()));
        ASSERT_TRUE(std::ranges::equal(pose, together[f]))
            << "seed " << seed << ", frame " << frames[f];
      }
    }
  }
}

}  // namespace
}  // namespace pegbar::eval
