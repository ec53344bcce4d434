#include "server/solve/filter.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "server/solve/rotation.h"

namespace pegbar::solve {
namespace {

using Eigen::MatrixXd;
using Eigen::Quaterniond;
using std::numbers::pi;

template <typename Function>
MatrixXd Samples(int count, const Function& at) {
  MatrixXd samples(count, 1);
  for (int i = 0; i < count; ++i) samples(i, 0) = at(1.0 * i);
  return samples;
}

double Furthest(const MatrixXd& a, const MatrixXd& b) { return (a - b).cwiseAbs().maxCoeff(); }

TEST(Filter, AParabolaPassesAtAnyCutoff) {
  const MatrixXd fall = Samples(20'000, [](double x) { return 5 + x / 1e4 - x * x / 1e8; });
  for (const double cutoff : {0.0, 1e-3, 0.1, 0.49})
    EXPECT_LT(Furthest(LowPass(fall, cutoff), fall), 1e-5) << cutoff;
}

TEST(Filter, AWaveAtTheCutoffKeepsHalfItsHeightAndAllItsDrift) {
  const auto wave = [](double height) {
    return Samples(401, [=](double x) { return height * std::sin(pi * x / 10 + 1) + x / 7; });
  };
  EXPECT_LT(Furthest(LowPass(wave(1), 0.05, Ends::kClosed), wave(0.5)), 1e-9);
  EXPECT_LT(Furthest(LowPass(wave(1), 0.05).middleRows(150, 100), wave(0.5).middleRows(150, 100)),
            1e-6);
  EXPECT_LT(Furthest(LowPass(wave(1), 1e-4, Ends::kClosed), wave(0)), 1e-6);
}

TEST(Filter, ASteadySpinLosesOnlyItsWobble) {
  const Quaterniond tilt = FromRotationVector({0.3, 1, 0});
  std::vector<Quaterniond> steady;
  std::vector<Quaterniond> wobbling;
  for (int i = 0; i <= 300; ++i) {
    steady.push_back(FromRotationVector({0, 0, 7 * pi * i / 300}) * tilt);
    wobbling.push_back(steady.back() * FromRotationVector({0.05 * std::sin(pi * i / 3), 0, 0}));
    if (i % 7 == 0) wobbling.back().coeffs() *= -1;
  }
  for (const Ends ends : {Ends::kOpen, Ends::kClosed}) {
    const std::vector<Quaterniond> same = LowPass(steady, 0.001, ends);
    const std::vector<Quaterniond> calmed = LowPass(wobbling, 0.01, ends);
    for (int i = 0; i <= 300; ++i) {
      ASSERT_LT(same[i].angularDistance(steady[i]), 1e-7) << i;
      ASSERT_LT(calmed[i].angularDistance(steady[i]), 0.01) << i;
    }
  }
}

}  // namespace
}  // namespace pegbar::solve
