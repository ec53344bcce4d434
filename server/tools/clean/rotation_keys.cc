#include "server/tools/clean/rotation_keys.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/container/flat_hash_set.h"
#include "server/eval/figure.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/key_tree.h"

namespace pegbar::tools {
namespace {

using Eigen::VectorXd;
using model::Role;
using std::numbers::pi;

// F-curves that are keyed in unison become one, and others stay apart.
void JoinComponents(std::vector<RotationKeys>& parts) {
  const int width = model::WidthOf(parts[0].role());
  const auto in_unison = [&](const RotationKeys& part) {
    return std::ranges::equal(part.keys.curve(0), parts[0].keys.curve(0), {}, &curve::Key::frame,
                              &curve::Key::frame);
  };
  if (std::ssize(parts) != width || !std::ranges::all_of(parts, in_unison)) return;
  RotationKeys whole{{}, model::KeyRun(width), parts[0].order};
  whole.keys.Append(curve::Key(), parts[0].keys.size());
  for (int c = 0; c < width; ++c) {
    whole.channels.push_back(parts[c].channels[0]);
    std::ranges::copy(parts[c].keys.curve(0), whole.keys.curve(c).begin());
  }
  parts = {std::move(whole)};
}

}  // namespace

VectorXd RotationKeys::ValueOf(size_t key) const {
  VectorXd value(keys.width());
  for (int c = 0; c < keys.width(); ++c) value[c] = keys.curve(c)[key].value;
  return value;
}

absl::StatusOr<std::vector<RotationKeys>> ReadRotationKeys(const MotionSource& source,
                                                           const model::Record& slot,
                                                           const Body& body) {
  v1::ChannelSelector selector = source.scope().channels();
  selector.set_slot(slot.slot().id());
  ASSIGN_OR_RETURN(const std::vector<model::RecordPtr> chosen,
                   SelectChannels(source.snapshot(), *source.animation(), selector));
  std::vector<RotationKeys> rotations;
  absl::flat_hash_set<std::string> seen;
  for (const model::RecordPtr& one : chosen) {
    const std::string prefix =
        model::ChannelPrefix(one->channel().strip(), slot.slot().id(), one->path.property);
    if (!model::IsRotation(one->path.role) || !seen.insert(prefix).second) continue;
    RETURN_IF_ERROR(model::CheckCancelled());
    v1::RotationMode mode = one->channel().euler_order();
    if (const auto joint = body.Find(one->path.joint); joint.ok() && !mode)
      mode = body.rotation_modes[*joint];
    std::vector<RotationKeys> parts;
    for (const model::RecordPtr& channel : source.animation()->Scan(prefix)) {
      const model::KeyTree tree(source.snapshot(), *channel);
      ASSIGN_OR_RETURN(model::KeyRun keys, tree.Read({0, tree.size()}));
      parts.push_back({{channel}, std::move(keys), eval::EulerOrderOf(mode)});
    }
    JoinComponents(parts);
    std::ranges::move(parts, std::back_inserter(rotations));
  }
  return rotations;
}

Respelling Respelling::None(int width) { return {VectorXd::Ones(width), VectorXd::Zero(width)}; }

Respelling Respelling::Nearest(const RotationKeys& rotation, const VectorXd& value,
                               const VectorXd& hint) {
  const int width = rotation.keys.width();
  const bool is_euler = rotation.role() == Role::kEuler;
  const bool starts_with_angle =
      rotation.role() == Role::kAxisAngle && rotation.first().path.index.value_or(0) == 0;
  const int angles = is_euler ? width : (starts_with_angle ? 1 : 0);
  const auto distance = [&](Respelling& each) {
    const VectorXd away = hint - each.Of(value);
    for (int c = 0; c < angles; ++c) {
      // Half a turn, which floats round up, is as near one way as the other.
      if (std::abs(away[c]) > pi + 1e-5) each.offsets[c] += 2 * pi * std::round(away[c] / (2 * pi));
    }
    return (hint - each.Of(value)).norm();
  };
  Respelling plain = None(width);
  const double plain_distance = distance(plain);
  if (!rotation.is_whole()) return plain;
  Respelling other{-plain.signs, VectorXd::Zero(width)};
  if (is_euler) {
    other = {plain.signs, VectorXd::Constant(width, pi)};
    other.signs[solve::AxesOf(rotation.order).second] = -1;
  }
  return distance(other) < plain_distance - 1e-5 ? other : plain;
}

VectorXd Respelling::Of(const VectorXd& value) const { return signs.cwiseProduct(value) + offsets; }

}  // namespace pegbar::tools
