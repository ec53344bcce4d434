#include "server/solve/rotation.h"

#include <gtest/gtest.h>

#include <numbers>
#include <random>

namespace pegbar::solve {
namespace {

using Eigen::AngleAxisd;
using Eigen::Quaterniond;
using Eigen::Vector3d;
using std::numbers::pi;

TEST(Rotation, AnOrderListsFixedAxesAsTheyApply) {
  const Quaterniond expected = AngleAxisd(0.2, Vector3d::UnitY()) *
                               AngleAxisd(0.1, Vector3d::UnitX()) *
                               AngleAxisd(0.3, Vector3d::UnitZ());
  EXPECT_TRUE(FromEuler({0.1, 0.2, 0.3}, EulerOrder::kZxy).isApprox(expected));
}

TEST(Rotation, AnglesComeBackOnTheTurnAndBranchOfTheHint) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> angle(-10, 10);
  for (int i = 0; i < 3000; ++i) {
    const auto order = static_cast<EulerOrder>(1 + i % 6);
    const Vector3d angles(angle(random), angle(random), angle(random));
    const Vector3d hint = angles + Vector3d(angle(random), angle(random), angle(random)) / 20;
    Quaterniond rotation = FromEuler(angles, order);
    if (i % 4 < 2) rotation.coeffs() *= -1;
    ASSERT_LT((NearestEuler(rotation, order, hint) - angles).norm(), 1e-9) << i;
    const Vector3d anywhere(angle(random), angle(random), angle(random));
    const Vector3d found = NearestEuler(rotation, order, anywhere);
    ASSERT_LT(FromEuler(found, order).angularDistance(rotation), 1e-9) << i;
    ASSERT_LE((found - anywhere).norm(), (angles - anywhere).norm() + 1e-9) << i;
  }
}

TEST(Rotation, AnglesDoNotJumpPastAQuarterTurn) {
  const double degree = pi / 180;
  const Quaterniond rotation = FromEuler(Vector3d(180, 70, 180) * degree, EulerOrder::kXyz);
  const Vector3d found = NearestEuler(rotation, EulerOrder::kXyz, Vector3d(0, 85, 0) * degree);
  EXPECT_LT((found / degree - Vector3d(0, 110, 0)).norm(), 1e-9);
}

TEST(Rotation, AtGimbalLockTheOuterAnglesShareTheChange) {
  const Quaterniond rotation = FromEuler({0.7, pi / 2, 0.1}, EulerOrder::kXyz);
  const Vector3d found = NearestEuler(rotation, EulerOrder::kXyz, {1.4, 1.5, 1.0});
  EXPECT_LT((found - Vector3d(1.5, pi / 2, 0.9)).norm(), 1e-7);
}

TEST(Rotation, AxisAndAngleComeBackNormalised) {
  EXPECT_TRUE(ToAxisAngle(FromAxisAngle({4, 0, 3, 4})).isApprox(Eigen::Vector4d(4, 0, 0.6, 0.8)));
  EXPECT_EQ(ToAxisAngle(FromAxisAngle({1, 0, 0, 0})), Eigen::Vector4d(0, 0, 1, 0));
}

}  // namespace
}  // namespace pegbar::solve
