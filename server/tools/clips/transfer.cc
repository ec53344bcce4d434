#include "server/tools/clips/transfer.h"

#include <algorithm>
#include <cmath>

#include "server/model/address.h"
#include "server/model/cancellation.h"
#include "server/solve/rotation.h"
#include "server/tools/clips/alignment.h"
#include "server/tools/motion/apparent_up.h"
#include "server/tools/plan.h"

namespace pegbar::tools {
namespace {

using Eigen::Affine3d;
using Eigen::Quaterniond;
using Eigen::Vector3d;
using World = std::vector<Affine3d>;
using Sides = std::array<Limbs, 2>;

// To each side, over which the lift that keeps the feet on the floor is evened out.
constexpr double kLiftSeconds = 0.08;
constexpr int kMostLiftSamples = 64;
constexpr double kLeastAngle = 1e-6;  // That is reported.

// The pair that is a part in either figure, as source and target. Both are -1 if there is none.
std::pair<int, int> PairOf(const JointPairs& pairs, int in_source, int in_target) {
  if (in_source >= 0 && pairs.target_of[in_source] >= 0)
    return {in_source, pairs.target_of[in_source]};
  if (in_target >= 0 && pairs.source_of[in_target] >= 0)
    return {pairs.source_of[in_target], in_target};
  return {-1, -1};
}

std::pair<Sides, Sides> SharedLimbs(const JointPairs& pairs) {
  Sides source;
  Sides target;
  for (const int side : {0, 1}) {
    for (const auto member : {&Limbs::upper_arm, &Limbs::forearm, &Limbs::hand, &Limbs::thigh,
                              &Limbs::shin, &Limbs::foot}) {
      std::tie(source[side].*member, target[side].*member) =
          PairOf(pairs, pairs.source.sides[side].*member, pairs.target.sides[side].*member);
    }
  }
  return {source, target};
}

void HoldUnchosen(const solve::Pose& standing, Motion& motion) {
  for (solve::Pose& pose : motion.poses) {
    for (int joint = 0; joint < motion.body->size(); ++joint) {
      const Parts& chosen = motion.chosen[joint];
      if (!chosen.rotation) pose[joint].rotation = standing[joint].rotation;
      for (int c = 0; c < 3; ++c) {
        if (!chosen.location[c]) pose[joint].location[c] = standing[joint].location[c];
        if (!chosen.scale[c]) pose[joint].scale[c] = standing[joint].scale[c];
      }
    }
  }
}

bool Moves(const Motion& motion, int joint) {
  const Affine3d first = motion.poses[0][joint].Matrix();
  return std::ranges::any_of(motion.poses, [&](const solve::Pose& pose) {
    return !pose[joint].Matrix().isApprox(first, 1e-6);
  });
}

// With weights that fall off in a straight line.
std::vector<double> Evened(const std::vector<double>& values, int reach, bool closed) {
  const int last = static_cast<int>(values.size()) - 1;
  std::vector<double> evened(values.size());
  for (int i = 0; i <= last; ++i) {
    for (int step = -reach; step <= reach; ++step) {
      const int at = closed ? ((i + step) % last + last) % last : std::clamp(i + step, 0, last);
      evened[i] += values[at] * (reach + 1 - std::abs(step)) / ((reach + 1.0) * (reach + 1));
    }
  }
  return evened;
}

class Retargeter {
 public:
  Retargeter(const Motion& motion, const Stance& source, const Stance& target,
             const JointPairs& pairs, const TransferOptions& options)
      : motion_(motion),
        source_(source),
        target_(target),
        parents_(target.body().hierarchy.parents),
        stage_(solve::FromMatrix(target.StageFrame() * source.StageFrame().transpose())),
        bones_(LimbBonesOf(source, target)),
        links_(target.body().size()) {
    std::tie(source_hips_, hips_) = PairOf(pairs, pairs.source.hips, pairs.target.hips);
    has_legs_ = hips_ >= 0 && source.has_legs() && source.LegLength() > 0 && target.LegLength() > 0;
    size_ = SizeRatio(pairs);
    travel_ = options.travel_scale.value_or(size_);
    const Quaterniond trunk =
        solve::FromMatrix(source.BodyFrame() * target.BodyFrame().transpose());
    LinkPairs(pairs, Align(source, target, hips_, stage_.conjugate(), trunk));
    LinkTrunk(pairs.target);
  }

  absl::Status Run(Transferred& result) const {
    result.travel_scale = travel_;
    Motion& made = result.motion;
    std::vector<double> lifts(made.size());
    for (int i = 0; i < made.size(); ++i) {
      RETURN_IF_ERROR(model::ReportProgress("retargeting", i, made.size()));
      const World from = motion_.hierarchy().World(motion_.poses[i]);
      World to = Pose(motion_.poses[i], from, made.poses[i]);
      if (has_legs_) {
        PlaceHips(from, to, made.poses[i]);
        to = made.hierarchy().World(made.poses[i]);
        lifts[i] = size_ * source_.SoleHeight(from) - target_.SoleHeight(to);
      }
      MeasureLimbs(from, to, made.frames[i], result.limb_direction);
    }
    if (!has_legs_) return absl::OkStatus();
    const double reach = std::min<double>(kLiftSeconds * made.frames_per_second, kMostLiftSamples);
    lifts = Evened(lifts, static_cast<int>(reach), motion_.closed);
    for (int i = 0; i < made.size(); ++i) {
      const Vector3d at = made.hierarchy().WorldOf(made.poses[i], hips_).translation();
      made.hierarchy().MoveTo(made.poses[i], hips_, at + lifts[i] * target_.up());
    }
    return absl::OkStatus();
  }

 private:
  // How a joint of the target follows the source.
  struct Link {
    int source = -1;
    // It has the source's world rotation times this.
    Quaterniond offset = Quaterniond::Identity();
    // A joint of the trunk without a pair turns this share of the way to a second source.
    int second = -1;
    Quaterniond second_offset = Quaterniond::Identity();
    double share = 0;
    // It moves as its source does: in the world if no paired joint is above it, or else locally.
    bool is_top = false;
    bool slides = false;
    // Set if its bone is rigid, and so can be aimed.
    const LimbBone* bone = nullptr;
  };

  double SizeRatio(const JointPairs& pairs) const {
    if (has_legs_) return target_.LegLength() / source_.LegLength();
    const int carrier = hips_ >= 0 ? source_hips_ : CarrierOf(motion_);
    if (const int paired = pairs.target_of[carrier]; paired >= 0) {
      const double from = source_.At(carrier).dot(source_.up());
      const double to = target_.At(paired).dot(target_.up());
      if (from > 0 && to > 0) return to / from;
    }
    return target_.body().Span(target_.pose()) / source_.body().Span(source_.pose());
  }

  void LinkPairs(const JointPairs& pairs, const std::vector<Quaterniond>& turns) {
    std::vector<bool> is_carried(links_.size());
    for (int joint = 0; joint < std::ssize(links_); ++joint) {
      Link& link = links_[joint];
      link.source = joint == 0 && Moves(motion_, 0) ? 0 : pairs.source_of[joint];
      const bool beneath_pair = joint > 0 && is_carried[parents_[joint]];
      is_carried[joint] = beneath_pair || (joint > 0 && link.source >= 0);
      if (link.source < 0) continue;
      link.offset =
          source_.RotationAt(link.source).conjugate() * turns[joint] * target_.RotationAt(joint);
      link.is_top = !beneath_pair || joint == hips_;
      link.slides = pairs.source.parts[link.source].empty() && pairs.target.parts[joint].empty();
    }
    for (const LimbBone& bone : bones_) {
      int above = parents_[bone.target_end];
      while (above != bone.target && links_[above].source < 0) above = parents_[above];
      if (above == bone.target) links_[above].bone = &bone;
    }
  }

  void LinkTrunk(const Anatomy& anatomy) {
    std::vector<int> chain = {anatomy.hips};
    for (const std::vector<int>& more : {anatomy.spine, anatomy.neck, {anatomy.head}})
      chain.insert(chain.end(), more.begin(), more.end());
    std::erase(chain, -1);
    int last = -1;
    for (int next = 0; next < std::ssize(chain); ++next) {
      if (links_[chain[next]].source < 0) continue;
      for (int i = last + 1; last >= 0 && i < next; ++i) {
        const auto offset_from = [&](int paired) {
          return links_[paired].offset * target_.RotationAt(paired).conjugate() *
                 target_.RotationAt(chain[i]);
        };
        links_[chain[i]] = {links_[chain[last]].source, offset_from(chain[last]),
                            links_[chain[next]].source, offset_from(chain[next]),
                            static_cast<double>(i - last) / (next - last)};
      }
      last = next;
    }
  }

  // A place or a step of the source's, in the target's world.
  Vector3d Scaled(const Vector3d& vector) const {
    const Vector3d turned = stage_ * vector;
    return travel_ * turned + (size_ - travel_) * turned.dot(target_.up()) * target_.up();
  }

  Quaterniond RotationFor(int joint, const World& from) const {
    const Link& link = links_[joint];
    Quaterniond rotation = solve::RotationOf(from[link.source]) * link.offset;
    if (link.second >= 0)
      rotation =
          rotation.slerp(link.share, solve::RotationOf(from[link.second]) * link.second_offset);
    if (const LimbBone* bone = link.bone) {
      // The source's bone may bend at its twist joints.
      const Vector3d wanted =
          from[bone->source_end].translation() - from[bone->source].translation();
      const Vector3d own = rotation * target_.RotationAt(joint).conjugate() *
                           target_.Direction(joint, bone->target_end);
      if (!wanted.isZero()) rotation = Quaterniond::FromTwoVectors(own, wanted) * rotation;
    }
    return stage_ * rotation;
  }

  void MoveAndScale(int joint, const solve::Pose& given, const World& from, const Affine3d& space,
                    solve::Transform& local) const {
    const Link& link = links_[joint];
    const solve::Transform change =
        solve::Difference(source_.pose()[link.source], given[link.source]);
    if (!change.scale.isOnes(1e-6)) {
      local.scale =
          local.scale.cwiseProduct(link.offset.matrix().cwiseAbs2().transpose() * change.scale);
    }
    Vector3d location = local.location;
    if (link.is_top) {
      const Vector3d step = from[link.source].translation() - source_.At(link.source);
      location = space.inverse() * (target_.At(joint) + Scaled(step));
    } else if (link.slides && !change.location.isZero(1e-6)) {
      const solve::Hierarchy& hierarchy = motion_.hierarchy();
      const Affine3d own = from[hierarchy.parents[link.source]] * hierarchy.offsets[link.source];
      location += space.linear().inverse() * (size_ * (stage_ * (own.linear() * change.location)));
    }
    if (location.allFinite()) local.location = location;
  }

  // Sets the target's pose, and gives its world matrices.
  World Pose(const solve::Pose& given, const World& from, solve::Pose& pose) const {
    pose = target_.pose();
    World to(pose.size());
    for (int joint = 0; joint < std::ssize(pose); ++joint) {
      Affine3d space = target_.body().hierarchy.offsets[joint];
      if (joint > 0) space = to[parents_[joint]] * space;
      solve::Transform& local = pose[joint];
      if (links_[joint].source >= 0) {
        const Quaterniond turn =
            RotationFor(joint, from) * solve::RotationOf(space * local.Matrix()).conjugate();
        const Eigen::Matrix3d axes = solve::AxesOf(space);
        local.rotation =
            (solve::FromMatrix(axes.transpose() * turn.matrix() * axes) * local.rotation)
                .normalized();
        if (links_[joint].second < 0) MoveAndScale(joint, given, from, space, local);
      }
      to[joint] = space * local.Matrix();
    }
    return to;
  }

  // By the point between the thighs, since skeletons put the joint of the hips at many heights.
  void PlaceHips(const World& from, const World& to, solve::Pose& pose) const {
    const auto middle = [](const Stance& stance, const World& world) -> Vector3d {
      const auto& [left, right] = stance.sides();
      return (world[left.thigh].translation() + world[right.thigh].translation()) / 2;
    };
    const Vector3d step = Scaled(middle(source_, from)) - middle(target_, to);
    target_.body().hierarchy.MoveTo(pose, hips_, to[hips_].translation() + step);
  }

  void MeasureLimbs(const World& from, const World& to, double frame,
                    std::optional<v1::Measurement>& worst) const {
    for (const LimbBone& bone : bones_) {
      const Vector3d a =
          stage_ * (from[bone.source_end].translation() - from[bone.source].translation());
      const Vector3d b = to[bone.target_end].translation() - to[bone.target].translation();
      const double angle =
          std::round(std::atan2(a.cross(b).norm(), a.dot(b)) / kLeastAngle) * kLeastAngle;
      if (a.isZero() || (worst && angle <= worst->value())) continue;
      worst.emplace().set_name("limb_direction");
      worst->set_value(angle);
      worst->set_unit("radians");
      worst->set_frame(frame);
      worst->set_joint(target_.body().names[bone.target]);
    }
  }

  const Motion& motion_;
  const Stance& source_;
  const Stance& target_;
  const std::vector<int>& parents_;  // The target's.
  const Quaterniond stage_;          // From the source's world to the target's.
  const std::vector<LimbBone> bones_;
  std::vector<Link> links_;
  int source_hips_ = -1;
  int hips_ = -1;
  bool has_legs_ = false;
  double size_ = 1;
  double travel_ = 1;
};

// At rest, but at the size at which it plays, and stood up if its own transform does that.
solve::Pose RestOf(const Motion& motion) {
  solve::Pose pose = motion.hierarchy().rest;
  const Quaterniond& own = motion.poses[0][0].rotation;
  if ((own * motion.body->up).dot(motion.body->up) < 0.1) pose[0].rotation = own;
  for (int joint = motion.hierarchy().parents[CarrierOf(motion)]; joint >= 0;
       joint = motion.hierarchy().parents[joint]) {
    pose[joint].scale = motion.poses[0][joint].scale;
  }
  return pose;
}

absl::StatusOr<Stance> StanceOf(const Motion& motion, solve::Pose pose, bool is_given,
                                const Sides& sides, std::string_view role,
                                std::vector<std::string>& warnings) {
  const Body& body = *motion.body;
  Stance stance(body, std::move(pose), sides, ApparentUp(motion), is_given);
  const std::string skeleton = model::Describe(*body.skeleton.block);
  if (!stance.Stands()) {
    return Unsolvable(skeleton, " does not stand on its legs ",
                      is_given ? "in that pose" : "at rest", "; give as the ", role,
                      " pose a frame on which it stands upright");
  }
  if (stance.up() != body.up) {
    warnings.push_back(model::Text(skeleton, " has no up axis, and was taken to stand along ",
                                   NameOfAxis(stance.up()), "; set its up axis"));
  }
  return stance;
}

}  // namespace

absl::StatusOr<Transferred> Transfer(Motion source, std::shared_ptr<const Body> target,
                                     const JointPairs& pairs, const TransferOptions& options) {
  Transferred result{Motion::AtRest(target, source.frames, source.frames_per_second)};
  Motion standing = Motion::AtRest(std::move(target), {0}, source.frames_per_second);
  if (options.target_pose) standing.poses[0] = *options.target_pose;
  const auto [source_limbs, target_limbs] = SharedLimbs(pairs);
  ASSIGN_OR_RETURN(const Stance from,
                   StanceOf(source, options.source_pose ? *options.source_pose : RestOf(source),
                            options.source_pose.has_value(), source_limbs, "source", result.warnings));
  ASSIGN_OR_RETURN(const Stance to,
                   StanceOf(standing, standing.poses[0], options.target_pose.has_value(),
                            target_limbs, "target", result.warnings));
  HoldUnchosen(from.pose(), source);
  RETURN_IF_ERROR(Retargeter(source, from, to, pairs, options).Run(result));
  return result;
}

}  // namespace pegbar::tools
