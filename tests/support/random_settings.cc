#include "tests/support/random_settings.h"

#include <Eigen/Geometry>

#include "server/model/error.h"

namespace pegbar::testing {
namespace {

using Numbers = google::protobuf::RepeatedField<float>;

void Fill(Dice& dice, int count, double low, double high, Numbers& numbers) {
  numbers.Clear();
  for (int c = 0; c < count; ++c) numbers.Add(dice.Between(low, high));
}

void SetOffset(Dice& dice, double size, v1::Joint& joint) {
  Eigen::Quaterniond turn;
  for (double& number : turn.coeffs()) number = dice.Between(-1, 1);
  const Eigen::Matrix3d axes = size * turn.normalized().matrix();
  joint.clear_offset();
  for (int i = 0; i < 12; ++i) {
    joint.add_offset(i % 4 == 3 ? dice.Between(-1, 1) : axes(i / 4, i % 4));
  }
}

// Whole as often as not, so that ends and wraps fall on the frames that are sampled.
double RandomFrame(Dice& dice, double low, double high) {
  const double frame = dice.Between(low, high);
  return dice.OneOf({std::round(frame), std::round(frame), std::round(4 * frame) / 4, frame});
}

void SetFrames(Dice& dice, const v1::Strip* previous, v1::Strip& strip) {
  double start = RandomFrame(dice, -70, 0);
  if (previous && previous->has_end() && !dice.OneIn(5)) {
    start = previous->end() + (dice.OneIn(4) ? 0 : RandomFrame(dice, -25, 10));
  }
  strip.set_start(start);
  strip.set_end(start + RandomFrame(dice, 4, previous ? 50 : 90));
  if (dice.OneIn(previous ? 12 : 3)) strip.clear_start();
  if (dice.OneIn(5)) strip.clear_end();
}

void SetTimeMapping(Dice& dice, v1::Strip& strip) {
  if (!dice.OneIn(3)) strip.set_offset(strip.start() + RandomFrame(dice, -10, 20));
  if (dice.OneIn(2)) strip.set_speed(dice.OneOf({0.5, 2.0, 1.5, dice.Between(0.2, 3)}));
  if (dice.OneIn(3)) return;
  v1::FrameRange& range = *strip.mutable_source_range();
  range.set_start(RandomFrame(dice, -60, 20));
  range.set_end(range.start() + RandomFrame(dice, 6, 40));
  if (dice.OneIn(2)) strip.set_repeat(dice.OneOf({2.0, 3.0, 2.5, dice.Between(0.3, 4)}));
  strip.set_loop(dice.OneIn(4));
  strip.set_reverse(dice.OneIn(3));
}

void SetFade(Dice& dice, v1::Fade& fade) {
  if (!dice.OneIn(3)) fade.set_length(dice.OneIn(6) ? 0 : RandomFrame(dice, 1, 20));
  if (dice.OneIn(2)) fade.set_shape(static_cast<v1::FadeShape>(1 + dice.Below(4)));
}

}  // namespace

v1::Skeleton RandomSkeleton(Dice& dice, int joints, bool rigid) {
  v1::Skeleton skeleton;
  skeleton.set_up_axis(static_cast<v1::UpAxis>(dice.Below(4)));
  const bool offsets = dice.OneIn(3);
  const int common_mode = dice.Below(9);
  for (int i = 0; i < joints; ++i) {
    v1::Joint& joint = *skeleton.add_joints();
    joint.set_name(model::Text(i));
    if (i > 0 && !dice.OneIn(8)) joint.set_parent(dice.Below(i));
    joint.set_rotation_mode(
        static_cast<v1::RotationMode>(dice.OneIn(4) ? dice.Below(9) : common_mode));
    if (!dice.OneIn(4)) Fill(dice, 3, -1, 1, *joint.mutable_location());
    if (!dice.OneIn(4)) Fill(dice, 4, -1, 1, *joint.mutable_rotation());
    if (!dice.OneIn(4)) Fill(dice, 3, 0.8, 1.2, *joint.mutable_scale());
    if (rigid && i == 0) std::ranges::fill(*joint.mutable_scale(), dice.Between(0.8, 1.2));
    if (!offsets || dice.OneIn(4)) continue;
    if (rigid) {
      SetOffset(dice, 1, joint);
    } else {
      Fill(dice, 12, -0.7, 0.7, *joint.mutable_offset());
    }
  }
  return skeleton;
}

v1::Skeleton RandomKin(Dice& dice, v1::Skeleton rigid) {
  for (v1::Joint& joint : *rigid.mutable_joints()) {
    joint.set_name("kin:" + joint.name());
    if (!dice.OneIn(3)) SetOffset(dice, dice.OneIn(3) ? dice.Between(0.7, 1.4) : 1, joint);
    if (dice.OneIn(2)) Fill(dice, 3, -1, 1, *joint.mutable_location());
  }
  return rigid;
}

v1::Strip RandomStrip(Dice& dice, const v1::Strip* previous) {
  v1::Strip strip;
  SetFrames(dice, previous, strip);
  SetTimeMapping(dice, strip);
  strip.set_mute(dice.OneIn(15));
  strip.set_hold(static_cast<v1::Hold>(dice.Below(4)));
  if (strip.has_start() && dice.OneIn(3)) SetFade(dice, *strip.mutable_fade_in());
  if (strip.has_end() && dice.OneIn(3)) SetFade(dice, *strip.mutable_fade_out());
  if (dice.OneIn(3)) strip.set_influence(RandomInfluence(dice));
  if (dice.OneIn(5)) strip.set_mix_mode(RandomMixMode(dice));
  return strip;
}

void AddRandomPlacement(Dice& dice, const std::string& second_joint, v1::Strip& strip) {
  v1::Placement& placement = *strip.mutable_placement();
  if (dice.OneIn(3)) {
    placement.set_joint(second_joint);
  } else if (dice.OneIn(4)) {
    placement.set_own_transform(true);
  }
  if (dice.OneIn(2)) Fill(dice, 3, -2, 2, *placement.mutable_location());
  if (dice.OneIn(2)) placement.set_heading(dice.Between(-3, 3));
  if (dice.OneIn(4)) Fill(dice, 4, -1, 1, *placement.mutable_rotation());
  if (dice.OneIn(3)) placement.set_up_axis(static_cast<v1::UpAxis>(1 + dice.Below(3)));
  placement.set_travel(strip.has_source_range() && !dice.OneIn(4));
  placement.set_from_origin(strip.has_source_range() && dice.OneIn(2));
}

v1::MixMode RandomMixMode(Dice& dice) {
  return static_cast<v1::MixMode>(dice.OneOf({1, 1, 1, 2, 2, 3, 4, 5}));
}

float RandomInfluence(Dice& dice) {
  return dice.OneOf({1.0, 1.0, 1.0, 0.5, 0.5, 0.0, dice.Between(0, 1), dice.Between(0, 1)});
}

}  // namespace pegbar::testing
