#include "tests/server/eval/plain_evaluator.h"

#include <cmath>

#include "server/curve/evaluate.h"
#include "server/model/lookup.h"
#include "server/solve/rotation.h"
#include "tests/support/status.h"

namespace pegbar::testing {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;
using Eigen::Vector4d;
using model::Role;

// What a layer has for one property at a frame.
struct Keyed {
  const model::Record* channel = nullptr;
  std::map<int, double> values;

  template <typename Vector>
  Vector Over(Vector unkeyed) const {
    for (const auto& [index, value] : values) unkeyed[index] = value;
    return unkeyed;
  }
};

Quaterniond FromWxyz(const Vector4d& q) { return solve::Normalized({q[0], q[1], q[2], q[3]}); }
Vector4d ToWxyz(const Quaterniond& q) { return {q.w(), q.x(), q.y(), q.z()}; }

solve::EulerOrder OrderOf(v1::RotationMode mode) {
  return static_cast<solve::EulerOrder>(mode >= 1 && mode <= 6 ? mode : 1);
}

// The shortest arc, on the side of `from`.
Quaterniond Slerp(const Quaterniond& from, Quaterniond to, double t, bool& is_tie) {
  is_tie |= t > 0 && t < 1 && std::abs(from.dot(to)) < 1e-3;
  if (from.dot(to) < 0) to.coeffs() *= -1;
  return from.slerp(t, to);
}

Quaterniond RotationAt(const model::KeyRun& keys, double frame, bool& is_tie) {
  const auto key = [&](size_t i) {
    return FromWxyz(Vector4d::NullaryExpr([&](Eigen::Index c) { return keys.curve(c)[i].value; }));
  };
  size_t i = 0;
  while (i + 1 < keys.size() && keys.frame(i + 1) <= frame + curve::kOnKeyDistance) ++i;
  if (i + 1 == keys.size() || frame <= keys.frame(i) + curve::kOnKeyDistance ||
      keys.curve(0)[i].interpolation == curve::Interpolation::kConstant) {
    return key(i);
  }
  const double t = (frame - keys.frame(i)) / (keys.frame(i + 1) - keys.frame(i));
  return Slerp(key(i), key(i + 1), t, is_tie);
}

double MixNumber(v1::MixMode mode, bool is_scale, double b, double v, double w) {
  switch (mode) {
    case v1::MIX_MODE_REPLACE:
      return b + w * (v - b);
    case v1::MIX_MODE_SUBTRACT:
      return b - w * v;
    case v1::MIX_MODE_MULTIPLY:
      return b * (1 + w * (v - 1));
    case v1::MIX_MODE_COMBINE:
      if (is_scale) return b * std::pow(std::abs(v), w) * (v < 0 && w >= 0.5 ? -1 : 1);
      return b + w * v;
    default:
      return b + w * v;
  }
}

Quaterniond EulerRotation(const Keyed& keyed, v1::MixMode mode, double w, PlainTransform& transform,
                          bool& is_tie) {
  const v1::RotationMode own = keyed.channel->channel().euler_order();
  const solve::EulerOrder order = OrderOf(own ? own : transform.mode);
  Vector3d unkeyed = Vector3d::Zero();
  if (mode == v1::MIX_MODE_REPLACE && keyed.values.size() < 3) {
    unkeyed = solve::NearestEuler(transform.rotation, order, transform.euler_hint);
    is_tie |= std::abs(std::cos(unkeyed[solve::AxesOf(order).second])) < 0.3;
    for (const double nudge : {-1e-3, 1e-3}) {
      const Vector3d hint = transform.euler_hint + Vector3d(nudge, 0.3 * nudge, 0.1 * nudge);
      is_tie |= (solve::NearestEuler(transform.rotation, order, hint) - unkeyed).norm() > 1;
    }
  }
  if (order == OrderOf(transform.mode)) {
    const v1::MixMode angle_mode = mode == v1::MIX_MODE_MULTIPLY ? v1::MIX_MODE_ADD : mode;
    for (const auto& [c, v] : keyed.values) {
      transform.euler_hint[c] = MixNumber(angle_mode, false, transform.euler_hint[c], v, w);
    }
  }
  return solve::FromEuler(keyed.Over(unkeyed), order);
}

void MixRotation(const Keyed& keyed, v1::MixMode mode, double w, PlainTransform& transform,
                 bool& is_tie) {
  const bool replace = mode == v1::MIX_MODE_REPLACE;
  const Quaterniond b = transform.rotation;
  const Quaterniond unkeyed = replace ? b : Quaterniond::Identity();
  Quaterniond v;
  if (keyed.channel->path.role == Role::kEuler) {
    v = EulerRotation(keyed, mode, w, transform, is_tie);
  } else if (keyed.channel->path.role == Role::kQuaternion) {
    is_tie |= keyed.Over(ToWxyz(unkeyed)).norm() < 0.3;
    v = FromWxyz(keyed.Over(ToWxyz(unkeyed)));
  } else {
    is_tie |= keyed.Over(solve::ToAxisAngle(unkeyed)).tail<3>().norm() < 0.3;
    is_tie |= replace && keyed.values.size() < 4 && b.vec().norm() < 0.2;
    v = solve::FromAxisAngle(keyed.Over(solve::ToAxisAngle(unkeyed)));
  }
  if (replace) {
    transform.rotation = Slerp(v, b, 1 - w, is_tie);
    return;
  }
  is_tie |= std::abs(v.w()) < 1e-3;
  const Quaterniond power = Slerp(Quaterniond::Identity(), v, w, is_tie);
  transform.rotation = b * (mode == v1::MIX_MODE_SUBTRACT ? power.conjugate() : power);
}

void Mix(const Keyed& keyed, v1::MixMode mode, double w, PlainPose& pose) {
  const model::Path& path = keyed.channel->path;
  if (model::IsRotation(path.role)) {
    MixRotation(keyed, mode, w, pose.transforms[std::string(path.Owner())], pose.is_tie);
    return;
  }
  for (const auto& [c, v] : keyed.values) {
    double* b = &pose.other_properties[path.property][c];
    if (path.role == Role::kLocation) b = &pose.transforms[std::string(path.Owner())].location[c];
    if (path.role == Role::kScale) b = &pose.transforms[std::string(path.Owner())].scale[c];
    *b = MixNumber(mode, path.role == Role::kScale, *b, v, w);
  }
}

PlainTransform RestOf(const v1::Joint& joint) {
  PlainTransform rest{.mode = joint.rotation_mode()};
  for (int c = 0; c < joint.location_size(); ++c) rest.location[c] = joint.location(c);
  for (int c = 0; c < joint.scale_size(); ++c) rest.scale[c] = joint.scale(c);
  if (joint.rotation_size() > 0) {
    rest.rotation = FromWxyz(Eigen::Vector4f(joint.rotation().data()).cast<double>());
  }
  rest.euler_hint = solve::NearestEuler(rest.rotation, OrderOf(rest.mode), Vector3d::Zero());
  return rest;
}

Eigen::Affine3d MatrixOf(const PlainTransform& transform) {
  return Eigen::Translation3d(transform.location) * transform.rotation *
         Eigen::Scaling(transform.scale);
}

}  // namespace

PlainEvaluator::PlainEvaluator(const model::Snapshot& snapshot, const std::string& animation) {
  const model::BlockPtr block = Must(FindAnimation(snapshot, animation));
  const model::Referent skeleton =
      Must(Follow(snapshot, block->Slots().front()->slot().skeleton()));
  joints_ = Must(LoadJoints(snapshot, *skeleton.block));
  for (const model::RecordPtr& record : block->Layers()) {
    Layer& layer = layers_.emplace_back(Layer{record->layer(), {}});
    v1::ChannelSelector selector;
    selector.set_layer(layer.settings.id());
    for (const model::RecordPtr& channel : Must(SelectChannels(*block, selector))) {
      const model::KeyTree tree(snapshot, *channel);
      layer.channels.push_back({channel, Must(tree.Read({0, tree.size()}))});
    }
  }
}

PlainPose PlainEvaluator::Evaluate(double frame) const {
  PlainPose pose;
  pose.transforms[""].mode = v1::ROTATION_MODE_XYZ;
  for (const v1::Joint& joint : joints_->list) {
    pose.transforms[model::JointPath(joint.name())] = RestOf(joint);
  }
  for (const auto& [settings, channels] : layers_) {
    if (settings.mute() || settings.influence() == 0) continue;
    std::map<std::string, Keyed> properties;
    for (const auto& [record, keys] : channels) {
      Keyed& keyed = properties[record->path.property];
      keyed.channel = record.get();
      const auto extrapolation =
          static_cast<curve::Extrapolation>(record->channel().extrapolation());
      for (int c = 0; c < keys.width(); ++c) {
        keyed.values[record->path.index.value_or(0) + c] =
            record->channel().kind() == v1::CHANNEL_KIND_ROTATION
                ? ToWxyz(RotationAt(keys, frame, pose.is_tie))[c]
                : curve::ValueAt({keys.curve(c)}, extrapolation, frame);
      }
    }
    for (const auto& [path, keyed] : properties) {
      Mix(keyed, settings.mix_mode(), settings.influence(), pose);
    }
  }
  for (const v1::Joint& joint : joints_->list) {
    Eigen::Affine3d offset = Eigen::Affine3d::Identity();
    for (int i = 0; i < joint.offset_size(); ++i) offset(i / 4, i % 4) = joint.offset(i);
    const Eigen::Affine3d parent =
        joint.has_parent() ? pose.world[joint.parent()] : MatrixOf(pose.transforms[""]);
    pose.world.push_back(parent * offset *
                         MatrixOf(pose.transforms[model::JointPath(joint.name())]));
  }
  return pose;
}

}  // namespace pegbar::testing
