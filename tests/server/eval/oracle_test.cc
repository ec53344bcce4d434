#include <hwy/targets.h>

#include <random>

#include "absl/cleanup/cleanup.h"
#include "server/eval/evaluator.h"
#include "tests/server/eval/plain_evaluator.h"
#include "tests/server/eval/random_stack.h"
#include "tests/support/sandbox.h"

namespace pegbar::eval {
namespace {

using testing::Must;
using testing::PlainPose;

constexpr double kTolerance = 1e-5;

// The worst of the positions' errors against the pose's size and the axes' against their lengths.
double PoseError(const PlainPose& plain, const float* fast) {
  Eigen::AlignedBox3d box(Eigen::Vector3d::Zero());
  for (const Eigen::Affine3d& world : plain.world) box.extend(world.translation());
  double worst = 0;
  for (const Eigen::Affine3d& world : plain.world) {
    const auto matrix =
        Eigen::Matrix<float, 3, 4, Eigen::RowMajor>::Map(fast).cast<double>().eval();
    fast += matrix.size();
    for (int column = 0; column < 4; ++column) {
      const Eigen::Vector3d expected = world.affine().col(column);
      const double size = column == 3 ? box.diagonal().norm() : expected.norm();
      worst = std::max(worst, (matrix.col(column) - expected).norm() / std::max(1.0, size));
    }
  }
  return worst;
}

double PropertyError(const PlainPose& plain, const v1::PoseLayout& layout, const float* fast) {
  double worst = 0;
  for (int i = 0; i < layout.targets_size(); fast += layout.widths(i++)) {
    const auto property = plain.other_properties.find(layout.targets(i));
    if (property == plain.other_properties.end()) continue;
    if (Must(model::ParsePath(layout.targets(i))).role != model::Role::kOther) continue;
    for (const auto& [c, expected] : property->second) {
      worst = std::max(worst, std::abs(fast[c] - expected) / std::max(1.0, std::abs(expected)));
    }
  }
  return worst;
}

// Anywhere, on the quarter frames where keys lie, just beside them, and around the pages' edges.
std::vector<double> SampleFrames(unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> anywhere(-testing::kRandomStackReach - 10,
                                                  testing::kRandomStackReach + 10);
  std::vector<double> frames = {0, -5e-5, -2e-4, 64, -64 + 5e-5};
  for (int i = 0; i < 6; ++i) {
    frames.push_back(anywhere(random));
    frames.push_back(std::round(4 * anywhere(random)) / 4);
    frames.push_back(std::round(anywhere(random)) + (i % 2 ? 8e-5 : -8e-5));
  }
  return frames;
}

std::pair<v1::PoseLayout, std::vector<float>> Poses(const model::Snapshot& snapshot,
                                                    v1::PoseFormat format,
                                                    const std::vector<double>& frames) {
  v1::PoseQuery query;
  query.set_subject("shot");
  query.set_format(format);
  const auto program = Must(Compile(snapshot, query));
  std::vector<float> poses(frames.size() * program->layout.pose_size());
  Must(Evaluator(snapshot, program).Evaluate(frames, poses.data()));
  return {program->layout, poses};
}

TEST(Oracle, TheFastEvaluatorAgreesOnRandomStacksOnEveryInstructionSet) {
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  int compared = 0;
  int left_out = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    testing::Sandbox sandbox;
    Must(sandbox.Try(testing::RandomStack(seed)));
    const std::vector<double> frames = SampleFrames(seed);
    const testing::PlainEvaluator oracle(sandbox.snapshot(), "shot");
    std::vector<PlainPose> plain;
    for (const double frame : frames) {
      ++(plain.emplace_back(oracle.Evaluate(frame)).is_tie ? left_out : compared);
    }
    for (const int64_t target : targets) {
      hwy::SetSupportedTargetsForTest(target);
      const auto [joints, matrices] =
          Poses(sandbox.snapshot(), v1::POSE_FORMAT_WORLD_MATRICES, frames);
      const auto [paths, values] =
          Poses(sandbox.snapshot(), v1::POSE_FORMAT_PROPERTY_VALUES, frames);
      for (size_t f = 0; f < frames.size(); ++f) {
        if (plain[f].is_tie) continue;
        const double error =
            std::max(PoseError(plain[f], matrices.data() + f * joints.pose_size()),
                     PropertyError(plain[f], paths, values.data() + f * paths.pose_size()));
        ASSERT_LE(error, kTolerance)
            << "seed " << seed << ", frame " << frames[f] << ", " << hwy::TargetName(target);
      }
    }
  }
  EXPECT_GT(compared, 3 * left_out);
  RecordProperty("compared", compared);
  RecordProperty("left_out", left_out);
  RecordProperty("instruction_sets", static_cast<int>(targets.size()));
}

TEST(Oracle, APoseDoesNotDependOnWhatWasEvaluatedBefore) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    testing::Sandbox sandbox;
    Must(sandbox.Try(testing::RandomStack(seed)));
    const std::vector<double> frames = SampleFrames(seed);
    const auto together = Poses(sandbox.snapshot(), v1::POSE_FORMAT_WORLD_MATRICES, frames).second;
    std::vector<float> apart;
    for (const double frame : frames) {
      std::ranges::copy(Poses(sandbox.snapshot(), v1::POSE_FORMAT_WORLD_MATRICES, {frame}).second,
                        std::back_inserter(apart));
    }
    ASSERT_EQ(together, apart) << "seed " << seed;
  }
}

}  // namespace
}  // namespace pegbar::eval
