#include "server/tools/physics/freedoms.h"

#include <algorithm>
#include <utility>

#include "server/tools/motion/anatomy.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;

// The time for a step grows with the cube of this.
constexpr int kMaxAngles = 45;
constexpr int kPosesLookedAt = 64;

// How a kind of joint resists: bending forwards and back, and turning in other ways.
struct Give {
  double bending;
  double other;
  double limit;
  double tuck = 0;  // As in Freedom.
};

constexpr Give kHips = {3.5, 4, 1.5, 0.15};
constexpr Give kSpine = {3, 4, 0.6, 0.08};
constexpr Give kThigh = {0.5, 2.5, 2, -1.2};
constexpr Give kKnee = {0.4, 2.5, 1.5, 1};
constexpr Give kAnkle = {0.6, 1.5, 1, -0.2};
constexpr Give kArm = {0.7, 1.2, 2};
// In a body without legs, these must do a leg's work.
constexpr Give kOther = {0.5, 2, 1.5};

class Chooser {
 public:
  // The figure's left is from one joint to the other. Without them, no way to turn is favoured.
  Chooser(const Motion& motion, int carrier, int left, int right)
      : motion_(motion), carrier_(carrier), left_(left), right_(right) {
    for (int i = 0; i < motion.size(); i += 1 + motion.size() / kPosesLookedAt)
      worlds_.push_back(motion.hierarchy().World(motion.poses[i]));
  }

  void AddBall(int joint, const Give& give) {
    if (!Takes(joint, 3)) return;
    solve::Freedom freedom{.joint = joint, .limit = give.limit};
    freedom.stiffness.setConstant(give.bending);
    if (const Vector3d left = MeanLeft(joint); left.norm() > 0.5) {
      freedom.axes = AxesFrom(left);
      freedom.stiffness.tail<2>().setConstant(give.other);
      freedom.tuck = give.tuck;
    }
    Add(freedom);
  }

  // It bends about the axis that it does in the motion. False if it stays straight there, unless it
  // is a person's knee, which is known to bend forwards.
  bool AddHinge(int above, int joint, int below, const Give& give, bool is_knee = false) {
    if (std::min(above, below) < 0 || !Takes(joint, 1) || !Hangs(above) || !Hangs(below))
      return false;
    Vector3d axis = MeanAxis(joint, [&](const World& world) {
      const Vector3d upper = world[joint].translation() - world[above].translation();
      const Vector3d lower = world[below].translation() - world[joint].translation();
      return Vector3d(upper.stableNormalized().cross(lower.stableNormalized()));
    });
    if (is_knee && axis.norm() < 0.1) axis = MeanLeft(joint);
    if (axis.norm() < 0.1) return false;
    Add({joint, AxesFrom(axis), Vector3d::Constant(give.bending), give.limit, above, below,
         give.tuck});
    return true;
  }

  std::vector<solve::Freedom> Finish() && {
    std::ranges::sort(freedoms_, {}, &solve::Freedom::joint);
    return std::move(freedoms_);
  }

 private:
  using World = std::vector<Eigen::Affine3d>;

  static Eigen::Matrix3d AxesFrom(const Vector3d& first) {
    Eigen::Matrix3d axes;
    axes.col(0) = first.normalized();
    axes.col(1) = axes.col(0).unitOrthogonal();
    axes.col(2) = axes.col(0).cross(axes.col(1));
    return axes;
  }

  bool Hangs(int joint) const { return motion_.hierarchy().IsWithin(joint, carrier_); }

  bool Takes(int joint, int angles) const {
    return joint >= 0 && Hangs(joint) && motion_.chosen[joint].rotation &&
           angles_ + angles <= kMaxAngles &&
           std::ranges::count(freedoms_, joint, &solve::Freedom::joint) == 0;
  }

  void Add(const solve::Freedom& freedom) {
    freedoms_.push_back(freedom);
    angles_ += freedom.count();
  }

  // Of an axis of rotation, in the space in which the joint's transform acts.
  template <typename InWorld>
  Vector3d MeanAxis(int joint, const InWorld& in_world) const {
    const solve::Hierarchy& hierarchy = motion_.hierarchy();
    Vector3d sum = Vector3d::Zero();
    for (const World& world : worlds_) {
      const Eigen::Affine3d& offset = hierarchy.offsets[joint];
      const int parent = hierarchy.parents[joint];
      const Eigen::Matrix3d axes = solve::AxesOf(parent < 0 ? offset : world[parent] * offset);
      sum += axes.determinant() * (axes.transpose() * in_world(world));
    }
    return sum / static_cast<double>(worlds_.size());
  }

  Vector3d MeanLeft(int joint) const {
    if (std::min(left_, right_) < 0) return Vector3d::Zero();
    return MeanAxis(joint, [&](const World& world) {
      return Vector3d(world[left_].translation() - world[right_].translation()).stableNormalized();
    });
  }

  const Motion& motion_;
  const int carrier_;
  const int left_;
  const int right_;
  std::vector<World> worlds_;
  std::vector<solve::Freedom> freedoms_;
  int angles_ = 0;
};

void AddPerson(const Anatomy& anatomy, Chooser& chooser) {
  for (const Limbs& side : anatomy.sides) {
    chooser.AddBall(side.thigh, kThigh);
    chooser.AddHinge(side.thigh, side.shin, side.foot, kKnee, /*is_knee=*/true);
    chooser.AddBall(side.foot, kAnkle);
    chooser.AddBall(side.upper_arm, kArm);
    chooser.AddHinge(side.upper_arm, side.forearm, side.hand, kArm);
  }
  if (anatomy.spine.empty()) return;
  chooser.AddBall(anatomy.spine.front(), kSpine);
  chooser.AddBall(anatomy.spine[anatomy.spine.size() / 2], kSpine);
}

// The joint above a foot is taken for a knee.
void AddLegs(const solve::Hierarchy& hierarchy, int carrier, std::span<const int> feet,
             Chooser& chooser) {
  std::vector<int> joints(feet.begin(), feet.end());
  for (int level = 0; level < 3; ++level) {
    for (int& joint : joints) {
      if (joint <= carrier) continue;
      const int below = std::exchange(joint, level == 0 ? joint : hierarchy.parents[joint]);
      if (level != 1 || !chooser.AddHinge(hierarchy.parents[joint], joint, below, kKnee))
        chooser.AddBall(joint, level == 0 ? kAnkle : kThigh);
    }
  }
}

void AddByBranchSize(const solve::Hierarchy& hierarchy, int carrier, Chooser& chooser) {
  std::vector<int> joints = hierarchy.Subtree(carrier);
  std::vector<int> beneath(hierarchy.size());
  for (size_t i = joints.size() - 1; i > 0; --i)
    beneath[hierarchy.parents[joints[i]]] += beneath[joints[i]] + 1;
  std::ranges::stable_sort(joints, {}, [&](int joint) { return -beneath[joint]; });
  for (const int joint : joints) {
    if (beneath[joint] > 0 || hierarchy.tips[joint]) chooser.AddBall(joint, kOther);
  }
}

}  // namespace

std::vector<solve::Freedom> FreedomsOf(const Motion& motion, int carrier,
                                       std::span<const int> feet) {
  const Anatomy anatomy = Anatomy::Of(*motion.body);
  const bool has_legs = std::ranges::all_of(anatomy.sides, [](const Limbs& side) {
    return std::min({side.thigh, side.shin, side.foot}) >= 0;
  });
  Chooser chooser(motion, carrier, anatomy.sides[0].thigh, anatomy.sides[1].thigh);
  chooser.AddBall(carrier, kHips);
  if (has_legs) AddPerson(anatomy, chooser);
  // A person may stand on their hands or toes.
  std::vector<int> others;
  for (const int foot : feet) {
    const auto is_of = [&](const Limbs& side) {
      return has_legs && motion.hierarchy().IsWithin(foot, side.foot);
    };
    if (std::ranges::none_of(anatomy.sides, is_of)) others.push_back(foot);
  }
  AddLegs(motion.hierarchy(), carrier, others, chooser);
  if (!has_legs) AddByBranchSize(motion.hierarchy(), carrier, chooser);
  return std::move(chooser).Finish();
}

}  // namespace pegbar::tools
