#include "server/solve/ik.h"

#include <gtest/gtest.h>

#include <numbers>
#include <random>

#include "server/solve/rotation.h"
#include "server/solve/two_bone.h"

namespace pegbar::solve {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;
using std::numbers::pi;

int AddJoint(Hierarchy& hierarchy, int parent, const Vector3d& location) {
  hierarchy.parents.push_back(parent);
  hierarchy.offsets.push_back(Eigen::Affine3d::Identity());
  hierarchy.rest.push_back({location});
  hierarchy.tips.emplace_back();
  return hierarchy.size() - 1;
}

// Along X, with a joint at each end of each bone.
Hierarchy Chain(const std::vector<double>& lengths) {
  Hierarchy hierarchy;
  int joint = AddJoint(hierarchy, -1, Vector3d::Zero());
  for (const double length : lengths) joint = AddJoint(hierarchy, joint, {length, 0, 0});
  return hierarchy;
}

IkProblem Reaching(const Hierarchy& chain, const Vector3d& target) {
  IkProblem problem{.goals = {{.joint = chain.size() - 1, .position = target}}};
  for (int joint = 0; joint + 1 < chain.size(); ++joint) problem.joints.push_back({joint});
  return problem;
}

Vector3d At(const Hierarchy& hierarchy, const Pose& pose, int joint) {
  return hierarchy.WorldOf(pose, joint).translation();
}

Vector3d RandomVector(std::mt19937& random) {
  std::uniform_real_distribution<double> number(-1, 1);
  return {number(random), number(random), number(random)};
}

template <typename Scalar>
void CheckRandomLimbs(double tolerance) {
  using Vector = typename TwoBoneProblem<Scalar>::Vector;
  std::mt19937 random(3);
  const auto any = [&]() -> Vector { return RandomVector(random).cast<Scalar>(); };
  for (int i = 0; i < 5000; ++i) {
    TwoBoneProblem<Scalar> limb{any(), any(), any(), any()};
    const Vector upper = limb.middle - limb.root;
    // Straight, folded, without length, and with targets on the limb's line or at its root.
    if (i % 7 < 3) limb.end = limb.middle + static_cast<Scalar>(i % 7 - 1) * upper;
    if (i % 11 < 3) limb.target = limb.root + static_cast<Scalar>(i % 11 - 1) * upper;
    if (i % 2 == 0) limb.pole = any();
    if (i % 3 == 0) limb.hinge = upper.unitOrthogonal();
    const TwoBoneTurns<Scalar> turns = SolveTwoBone(limb);
    const Vector lower = limb.end - limb.middle;
    const Vector wanted = limb.target - limb.root;
    const auto left = std::max<Scalar>({0, wanted.norm() - upper.norm() - lower.norm(),
                                        std::abs(upper.norm() - lower.norm()) - wanted.norm()});
    ASSERT_NEAR(turns.distance_left, left, tolerance) << i;
    ASSERT_NEAR((turns.swing * (upper + turns.bend * lower) - wanted).norm(), left, tolerance) << i;
    if (!limb.pole) continue;
    const Vector pole_side = wanted.cross(*limb.pole - limb.root).normalized();
    const Vector middle_side = wanted.cross(turns.swing * upper);
    ASSERT_NEAR((middle_side - middle_side.norm() * pole_side).norm(), 0, 10 * tolerance) << i;
  }
}

TEST(TwoBone, MeetsRandomTargetsOnTheSideOfThePole) {
  CheckRandomLimbs<double>(1e-9);
  CheckRandomLimbs<float>(1e-4);
}

TEST(TwoBone, BendsAStraightLimbAboutItsHinge) {
  const Hierarchy limb = Chain({1, 1});
  for (const double sign : {1.0, -1.0}) {
    Pose pose = limb.rest;
    const TwoBoneChain chain{.upper = 0, .lower = 1, .end = 2, .hinge = Vector3d(0, sign, 0)};
    EXPECT_LT(SolveTwoBone(limb, chain, {std::sqrt(2), 0, 0}, std::nullopt, pose), 1e-12);
    EXPECT_TRUE(ToRotationVector(pose[1].rotation).isApprox(Vector3d(0, sign * pi / 2, 0)));
  }
}

TEST(Ik, ASevenJointArmMeetsRandomTargetsWithinItsLimits) {
  const std::vector<double> lengths = {0.1, 0.3, 0, 0.25, 0.1, 0.08, 0.07};
  const Hierarchy arm = Chain(lengths);
  const std::vector<IkLimit> limits = {
      {{0, 0, -2}, {0, 0, 2}},     {{0, -1.5, 0}, {0, 1.5, 0}},
      {{-2, 0, 0}, {2, 0, 0}},     {{0, 0, 0}, {0, 0, 2.5}},
      {{-1.5, 0, 0}, {1.5, 0, 0}}, {{0, -1, -0.3}, {0, 1, 0.3}, EulerOrder::kZyx},
      {{0, 0, -1}, {0, 0, 1}}};
  std::mt19937 random(7);
  for (const bool with_rotation : {false, true}) {
    const int count = with_rotation ? 200 : 1000;
    int met = 0;
    for (int i = 0; i < count; ++i) {
      Pose hidden = arm.rest;
      for (int joint = 0; joint < 7; ++joint) {
        const auto& [min, max, order] = limits[joint];
        hidden[joint].rotation =
            FromEuler((min + max + (max - min).cwiseProduct(RandomVector(random))) / 2, order);
      }
      IkProblem problem = Reaching(arm, At(arm, hidden, 7));
      if (with_rotation) problem.goals[0].rotation = RotationOf(arm.WorldOf(hidden, 7));
      problem.restarts = 40;
      for (IkJoint& joint : problem.joints) joint.limit = limits[joint.joint];
      Pose pose = arm.rest;
      const IkResult result = SolveIk(arm, problem, pose);
      const double distance = (At(arm, pose, 7) - At(arm, hidden, 7)).norm();
      ASSERT_NEAR(result.residual, distance, 1e-12);
      ASSERT_TRUE(!result.converged || distance <= 1e-5 * 0.9);
      met += distance <= 1e-4 * 0.9 && result.errors[0].angle <= 1e-4 ? 1 : 0;
      for (int joint = 0; joint < 7; ++joint) {
        const auto& [min, max, order] = limits[joint];
        const Vector3d angles = NearestEuler(pose[joint].rotation, order, (min + max) / 2);
        ASSERT_GT(std::min((angles - min).minCoeff(), (max - angles).minCoeff()), -1e-5);
        ASSERT_NEAR((At(arm, pose, joint + 1) - At(arm, pose, joint)).norm(), lengths[joint],
                    1e-12);
      }
    }
    RecordProperty(with_rotation ? "met_with_rotation" : "met", met);
    EXPECT_GE(met, count * 99 / 100) << "with a rotation: " << with_rotation;
  }
}

TEST(Ik, AStraightChainFoldsAlongItsLineAndPointsAtWhatIsOutOfReach) {
  const Hierarchy chain = Chain({1, 0, 1, 1, 1});
  for (const double x : {3.0, 0.0, -3.0}) {
    Pose pose = chain.rest;
    EXPECT_TRUE(SolveIk(chain, Reaching(chain, {x, 0, 0}), pose).converged) << x;
  }
  for (const Vector3d& way : {Vector3d(0, 0.6, 0.8), Vector3d(-1, 0, 0)}) {
    Pose pose = chain.rest;
    const IkResult result = SolveIk(chain, Reaching(chain, 10 * way), pose);
    EXPECT_FALSE(result.converged);
    EXPECT_NEAR(result.residual, 6, 1e-9);
    EXPECT_TRUE(At(chain, pose, 3).isApprox(2 * way, 1e-9));
  }
}

TEST(Ik, TheSolutionIsTheNearestWhereverTheSearchStarts) {
  const Hierarchy chain = Chain({1, 1, 1, 1});
  Pose given = chain.rest;
  for (Transform& each : given) each.rotation = FromRotationVector({0, 0.1, 0.5});
  const IkProblem problem = Reaching(chain, At(chain, given, 4) + Vector3d(0.2, -0.3, 0.4));
  const auto change = [&](const Pose& pose) {
    double sum = 0;
    for (int i = 0; i < 4; ++i)
      sum += std::pow(pose[i].rotation.angularDistance(given[i].rotation), 2);
    return sum;
  };
  Pose nearest = given;
  ASSERT_TRUE(SolveIk(chain, problem, nearest).converged);
  std::mt19937 random(5);
  for (int i = 0; i < 20; ++i) {
    Pose other = nearest;
    for (Transform& each : other) each.rotation *= FromRotationVector(0.2 * RandomVector(random));
    ASSERT_TRUE(SolveIk(chain, problem, other).converged);
    EXPECT_GT(change(other), change(nearest));
    Pose warm = given;
    ASSERT_TRUE(SolveIk(chain, problem, warm, &other).converged);
    EXPECT_NEAR(change(warm), change(nearest), 1e-4);
  }
}

TEST(Ik, TwoHandsComeTogetherBeneathAMirroredAndUnevenScale) {
  Hierarchy body;
  AddJoint(body, -1, Vector3d::Zero());
  body.rest[0].scale = {-100, 100, 130};
  IkProblem problem;
  for (const double side : {1.0, -1.0}) {
    int joint = 0;
    for (int i = 0; i < 3; ++i) {
      joint = AddJoint(body, joint, {0.3 * side, 0, 0.05 * i});
      problem.joints.push_back({joint});
    }
  }
  problem.goals = {{.joint = 3, .position = Vector3d(0.1, 0, 0), .other = 6}};
  Pose pose = body.rest;
  ASSERT_TRUE(SolveIk(body, problem, pose).converged);
  EXPECT_LT((At(body, pose, 3) - body.WorldOf(pose, 6) * Vector3d(0.1, 0, 0)).norm(), 1e-3);
  for (const int hand : {3, 6})
    EXPECT_GT((At(body, pose, hand) - At(body, body.rest, hand)).norm(), 30);

  problem.goals[0].rotation = FromRotationVector({0, 0.5, 0});
  ASSERT_TRUE(SolveIk(body, problem, pose).converged);
  EXPECT_NEAR(RotationOf(body.WorldOf(pose, 3)).angularDistance(RotationOf(body.WorldOf(pose, 6))),
              0.5, 1e-4);
}

TEST(Ik, GoalsThatConflictMeetAtTheirWeightedMean) {
  const Hierarchy chain = Chain({1, 1, 1});
  IkProblem problem = Reaching(chain, {1, 1, 0});
  problem.goals.push_back({.joint = 3, .position = Vector3d(1, 1, 1), .weight = 3});
  Pose pose = chain.rest;
  const IkResult result = SolveIk(chain, problem, pose);
  EXPECT_FALSE(result.converged);
  EXPECT_EQ(result.worst_goal, 0);
  EXPECT_TRUE(At(chain, pose, 3).isApprox(Vector3d(1, 1, 0.75), 1e-4));
}

TEST(Ik, AJointThatMovesCarriesTheChainToAFarTarget) {
  const Hierarchy chain = Chain({1, 1});
  IkProblem problem = Reaching(chain, {0, 5, 0});
  problem.joints[0] = {.joint = 0, .turns = false, .moves = true};
  Pose pose = chain.rest;
  EXPECT_TRUE(SolveIk(chain, problem, pose).converged);
  EXPECT_TRUE(pose[0].rotation.isApprox(Quaterniond::Identity()));
}

}  // namespace
}  // namespace pegbar::solve
