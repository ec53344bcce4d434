#include "tests/server/eval/plain_evaluator.h"

#include <cmath>
#include <set>

#include "server/curve/evaluate.h"
#include "server/model/lookup.h"
#include "server/model/selection.h"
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

void MixAngle(v1::MixMode mode, double v, double w, double& b) {
  b = MixNumber(mode == v1::MIX_MODE_MULTIPLY ? v1::MIX_MODE_ADD : mode, false, b, v, w);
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
  if (order == transform.hint_order) {
    for (const auto& [c, v] : keyed.values) MixAngle(mode, v, w, transform.euler_hint[c]);
  }
  return solve::FromEuler(keyed.Over(unkeyed), order);
}

void Turn(v1::MixMode mode, const Quaterniond& v, double w, Quaterniond& b, bool& is_tie) {
  if (mode == v1::MIX_MODE_REPLACE) {
    b = Slerp(v, b, 1 - w, is_tie);
    return;
  }
  is_tie |= std::abs(v.w()) < 1e-3;
  const Quaterniond power = Slerp(Quaterniond::Identity(), v, w, is_tie);
  b = b * (mode == v1::MIX_MODE_SUBTRACT ? power.conjugate() : power);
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
  Turn(mode, v, w, transform.rotation, is_tie);
}

double& NumberIn(PlainPose& pose, const model::Path& path, int component) {
  if (path.role == Role::kOther) return pose.other_properties[path.property][component];
  PlainTransform& transform = pose.transforms[std::string(path.Owner())];
  return (path.role == Role::kScale ? transform.scale : transform.location)[component];
}

double CurveAt(const model::Record& channel, std::span<const curve::Key> keys, double frame) {
  const curve::CurveEnds ends{keys.front().frame, keys.front().value, keys.back().frame,
                              keys.back().value};
  const curve::MappedTime time = MapTime(channel.modifiers, ends, frame);
  const auto extrapolation = static_cast<curve::Extrapolation>(channel.channel().extrapolation());
  const double value =
      MapValue(channel.modifiers, time, curve::ValueAt({keys}, extrapolation, time.frame));
  return channel.channel().round_to_integer() ? std::floor(value + 0.5) : value;
}

PlainTransform RestOf(const v1::Joint& joint) {
  PlainTransform rest{.mode = joint.rotation_mode()};
  for (int c = 0; c < joint.location_size(); ++c) rest.location[c] = joint.location(c);
  for (int c = 0; c < joint.scale_size(); ++c) rest.scale[c] = joint.scale(c);
  if (joint.rotation_size() > 0) {
    rest.rotation = FromWxyz(Eigen::Vector4f(joint.rotation().data()).cast<double>());
  }

  return rest;
}

Eigen::Affine3d MatrixOf(const PlainTransform& transform) {
  return Eigen::Translation3d(transform.location) * transform.rotation *
         Eigen::Scaling(transform.scale);
}

}  // namespace

PlainEvaluator::PlainEvaluator(const model::Snapshot& snapshot, const std::string& animation)
    : animation_(Must(FindAnimation(snapshot, animation))) {
  const model::Referent skeleton =
      Must(Follow(snapshot, animation_->Slots().front()->slot().skeleton()));
  joints_ = Must(LoadJoints(snapshot, *skeleton.block));
  layers_ = LoadChildren(snapshot, {});
  SetRest();
}

std::vector<PlainEvaluator::Layer> PlainEvaluator::LoadChildren(const model::Snapshot& snapshot,
                                                                const v1::Layer& parent) {
  std::vector<model::RecordPtr> records = animation_->ChildrenOf(parent.id());
  std::erase_if(records, [](const model::RecordPtr& record) { return record->layer().mute(); });
  if (parent.child_mode() == v1::CHILD_MODE_CHOICE && !records.empty()) {
    const model::RecordPtr chosen = animation_->Find(model::LayerKey(parent.chosen_child()));
    records = {chosen ? chosen : records.front()};
  }
  std::vector<Layer> layers;
  for (const model::RecordPtr& record : records) {
    if (record->layer().mute()) continue;
    Layer& layer = layers.emplace_back(Layer{.settings = record->layer()});
    layer.is_group = !animation_->ChildrenOf(layer.settings.id()).empty();
    layer.children = LoadChildren(snapshot, layer.settings);
    v1::ChannelSelector selector;
    selector.set_layer(layer.settings.id());
    for (const model::RecordPtr& channel : Must(SelectChannels(snapshot, *animation_, selector))) {
      const model::KeyTree tree(snapshot, *channel);
      const Channel loaded{channel, Must(tree.Read({0, tree.size()}))};
      if (channel->path.property == "layer.influence") layer.influence = loaded;
      if (channel->path.property != "layer.influence") layer.channels.push_back(loaded);
    }
  }
  return layers;
}

void PlainEvaluator::SetRest() {
  rest_.transforms[""].mode = v1::ROTATION_MODE_XYZ;
  for (const v1::Joint& joint : joints_->list)
    rest_.transforms[model::JointPath(joint.name())] = RestOf(joint);
  std::map<std::string, std::set<solve::EulerOrder>> orders;
  for (const model::RecordPtr& channel : animation_->Scan(model::kChannelPrefix)) {
    const model::Path& path = channel->path;
    const std::string owner(path.Owner());
    const v1::RotationMode own = channel->channel().euler_order();
    if (path.role == Role::kEuler)
      orders[owner].insert(OrderOf(own ? own : rest_.transforms[owner].mode));
    if (model::IsRotation(path.role)) numbers_[{owner, -1}] = path;
    for (int c = 0; !model::IsRotation(path.role) && c < channel->channel().width(); ++c) {
      numbers_[{path.property, path.index.value_or(0) + c}] = path;
    }
  }
  for (auto& [owner, rest] : rest_.transforms) {
    rest.hint_order = orders[owner].size() == 1 ? *orders[owner].begin() : OrderOf(rest.mode);
    rest.euler_hint = solve::NearestEuler(rest.rotation, rest.hint_order, Vector3d::Zero());
  }
}

// Random masks never tell a rotation's components, or its ways of writing, apart.
double PlainEvaluator::Weight(const Layer& layer, double frame, const model::Path& path,
                              int component) const {
  double mask = layer.settings.mask().empty() ? 1 : 0;
  for (const v1::MaskEntry& entry : layer.settings.mask()) {
    const auto matcher = Must(model::ChannelMatcher::Make(*animation_, entry.channels()));
    if (matcher.TakesIn({"", joints_.get(), path.property, path.joint, component}))
      mask = entry.weight();
  }
  if (!layer.influence) return mask * layer.settings.influence();
  return mask * std::clamp(CurveAt(*layer.influence->record, layer.influence->keys.curve(0), frame),
                           0.0, 1.0);
}

// Keys that make a pose `alone` replace at full weight, whatever their layer's settings.
void PlainEvaluator::MixKeys(const Layer& layer, bool alone, double frame, PlainPose& pose) const {
  std::map<std::string, Keyed> properties;
  for (const auto& [record, keys] : layer.channels) {
    Keyed& keyed = properties[record->path.property];
    keyed.channel = record.get();
    for (int c = 0; c < keys.width(); ++c) {
      keyed.values[record->path.index.value_or(0) + c] =
          record->channel().kind() == v1::CHANNEL_KIND_ROTATION
              ? ToWxyz(RotationAt(keys, frame, pose.is_tie))[c]
              : CurveAt(*record, keys.curve(c), frame);
    }
  }
  const v1::MixMode mode = alone ? v1::MIX_MODE_REPLACE : layer.settings.mix_mode();
  for (const auto& [property, keyed] : properties) {
    const model::Path& path = keyed.channel->path;
    for (const auto& [c, v] : keyed.values) {
      const double w = alone ? 1 : Weight(layer, frame, path, c);
      if (model::IsRotation(path.role)) {
        if (w > 0)
          MixRotation(keyed, mode, w, pose.transforms[std::string(path.Owner())], pose.is_tie);
        break;
      }
      double& b = NumberIn(pose, path, c);
      b = MixNumber(mode, path.role == Role::kScale, b, v, w);
    }
  }
}

void PlainEvaluator::Apply(const Layer& layer, double frame, PlainPose& pose) const {
  if (!layer.is_group) return MixKeys(layer, false, frame, pose);
  const v1::MixMode mode = layer.settings.mix_mode();
  PlainPose outcome = pose;
  for (const auto& [place, path] : numbers_) {
    if (mode == v1::MIX_MODE_REPLACE) break;
    if (model::IsRotation(path.role)) {
      outcome.transforms[place.first].rotation.setIdentity();
      outcome.transforms[place.first].euler_hint.setZero();
    } else {
      const bool product = mode == v1::MIX_MODE_MULTIPLY ||
                           (mode == v1::MIX_MODE_COMBINE && path.role == Role::kScale);
      NumberIn(outcome, path, place.second) = product ? 1 : 0;
    }
  }
  Fill(layer, frame, outcome);
  pose.is_tie |= outcome.is_tie;
  for (const auto& [place, path] : numbers_) {
    const double w = Weight(layer, frame, path, place.second);
    if (!model::IsRotation(path.role)) {
      double& b = NumberIn(pose, path, place.second);
      const double v = NumberIn(outcome, path, place.second);
      pose.is_tie |=
          mode == v1::MIX_MODE_COMBINE && path.role == Role::kScale && std::abs(v) < 0.05;
      b = MixNumber(mode, path.role == Role::kScale, b, v, w);
    } else if (w > 0) {
      PlainTransform& b = pose.transforms[place.first];
      const PlainTransform& v = outcome.transforms[place.first];
      Turn(mode, v.rotation, w, b.rotation, pose.is_tie);
      for (int c = 0; c < 3; ++c) MixAngle(mode, v.euler_hint[c], w, b.euler_hint[c]);
    }
  }
}

void PlainEvaluator::Fill(const Layer& group, double frame, PlainPose& pose) const {
  MixKeys(group, true, frame, pose);
  if (group.settings.child_mode() < v1::CHILD_MODE_AVERAGE) {
    for (const Layer& child : group.children) Apply(child, frame, pose);
    return;
  }
  PlainPose start = pose;
  std::vector<PlainPose> values(group.children.size(), start);
  for (size_t i = 0; i < values.size(); ++i) {
    Fill(group.children[i], frame, values[i]);
    pose.is_tie |= values[i].is_tie;
  }
  for (const auto& [place, path] : numbers_) {
    double total = 0;
    for (const Layer& child : group.children) total += Weight(child, frame, path, place.second);
    const bool by_count = group.settings.child_mode() == v1::CHILD_MODE_AVERAGE_BY_COUNT;
    const double divisor = std::max(1.0, by_count ? values.size() : total);
    for (size_t i = 0; i < values.size(); ++i) {
      const double share = Weight(group.children[i], frame, path, place.second) / divisor;
      if (!model::IsRotation(path.role)) {
        NumberIn(pose, path, place.second) +=
            share * (NumberIn(values[i], path, place.second) - NumberIn(start, path, place.second));
        continue;
      }
      const PlainTransform& s = start.transforms[place.first];
      const PlainTransform& v = values[i].transforms[place.first];
      const double side = s.rotation.dot(v.rotation);
      pose.is_tie |= std::abs(side) < 1e-3;
      pose.transforms[place.first].rotation.coeffs() +=
          share * (std::copysign(1, side) * v.rotation.coeffs() - s.rotation.coeffs());
      pose.transforms[place.first].euler_hint += share * (v.euler_hint - s.euler_hint);
    }
    if (!model::IsRotation(path.role)) continue;
    pose.is_tie |= pose.transforms[place.first].rotation.norm() < 0.3;
    pose.transforms[place.first].rotation.normalize();
  }
}

PlainPose PlainEvaluator::Evaluate(double frame) const {
  PlainPose pose = rest_;
  for (const Layer& layer : layers_) Apply(layer, frame, pose);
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
