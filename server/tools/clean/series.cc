#include "server/tools/clean/series.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/timing.h"
#include "server/solve/filter.h"
#include "server/solve/rotation.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/source.h"
#include "server/tools/motion/track_rotations.h"

namespace pegbar::tools {
namespace {

using Eigen::MatrixXd;
using model::Role;
using solve::Transform;
using Member = Eigen::Vector3d Transform::*;
using Components = std::array<bool, 3>;

constexpr double kLowestHertz = 0.05;
// Smaller leaps cannot be seen: in meters, and in radians or shares of a scale.
constexpr double kLeastLeap = 5e-4;
constexpr double kLeastTurn = 5e-3;
// Likewise, of a property's whole swing.
constexpr double kLeastShare = 0.005;

bool IsChosenCurve(const PropertyTrack& track) { return track.chosen && !track.is_discrete(); }

void Scatter(const MatrixXd& values, const Components& which, int joint, Member member,
             Motion& motion) {
  for (int i = 0; i < motion.size(); ++i) {
    for (int c = 0; c < 3; ++c) {
      if (which[c]) (motion.poses[i][joint].*member)[c] = values(i, c);
    }
  }
}

// The samples must be evenly spaced.
absl::Status Filter(double cutoff, Motion& motion) {
  const solve::Ends ends = motion.closed ? solve::Ends::kClosed : solve::Ends::kOpen;
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    RETURN_IF_ERROR(model::ReportProgress("filtering", joint, motion.body->size()));
    const Parts parts = PartsToChange(motion, joint);
    for (const auto& [which, member] : {std::pair(parts.location, &Transform::location),
                                        std::pair(parts.scale, &Transform::scale)}) {
      if (which == Components()) continue;
      Scatter(solve::LowPass(motion.NumbersOf(joint, member), cutoff, ends), which, joint, member,
              motion);
    }
    if (!parts.rotation) continue;
    const std::vector<Eigen::Quaterniond> rotations =
        solve::LowPass(motion.RotationsOf(joint), cutoff, ends);
    for (int i = 0; i < motion.size(); ++i) motion.poses[i][joint].rotation = rotations[i];
  }
  for (PropertyTrack& track : motion.properties) {
    if (!IsChosenCurve(track)) continue;
    if (IsRotation(track)) {
      SetRotations(solve::LowPass(RotationsOf(track), cutoff, ends), track);
    } else {
      track.values = solve::LowPass(track.values, cutoff, ends);
    }
  }
  return absl::OkStatus();
}

// It takes about half a wave, as a quicker fade would bring back what was filtered out.
double Fade(const Motion& motion, double frame, double hertz, Joins joins) {
  const double first = motion.frames.front();
  const double last = motion.frames.back();
  const double length =
      std::min(std::max(motion.frames_per_second / hertz / 2, 2.0), (last - first) / 3);
  const double x = std::min({joins.start ? (frame - first) / length : 1.0,
                             joins.end ? (last - frame) / length : 1.0, 1.0});
  return x * x * (3 - 2 * x);
}

// A change of shape that keeps the volume is an animator's, however brief.
bool IsSquash(const Eigen::Vector3d& scale, const Eigen::Vector3d& mended) {
  const Eigen::Array3d ratios = scale.array() / mended.array();
  return std::abs(ratios.prod() - 1) < (ratios - 1).abs().maxCoeff() / 3;
}

std::vector<solve::Spike> MendScales(solve::SpikeRules rules, std::span<const double> frames,
                                     const Components& which, MatrixXd& scales) {
  MatrixXd mended = scales;
  for (int c = 0; c < 3; ++c) {
    if (!which[c]) mended.col(c).setOnes();
  }
  rules.least = kLeastTurn;
  std::vector<solve::Spike> spikes = solve::MendSpikes(frames, rules, mended);
  for (int c = 0; c < 3; ++c) {
    if (!which[c]) mended.col(c) = scales.col(c);
  }
  std::erase_if(spikes, [&](const solve::Spike& spike) {
    return IsSquash(scales.row(spike.worst), mended.row(spike.worst));
  });
  for (const solve::Spike& spike : spikes) {
    for (int i = spike.first; i <= spike.last; ++i) scales.row(i) = mended.row(i);
  }
  return spikes;
}

// As matrices, which unlike quaternions have no sign to lose in a half turn.
std::vector<solve::Spike> MendRotations(solve::SpikeRules rules, std::span<const double> frames,
                                        std::vector<Eigen::Quaterniond>& rotations) {
  MatrixXd values(std::ssize(rotations), 9);
  for (int i = 0; i < values.rows(); ++i)
    values.row(i) = rotations[i].toRotationMatrix().reshaped();
  rules.least = std::numbers::sqrt2 * kLeastTurn;
  std::vector<solve::Spike> spikes = solve::MendSpikes(frames, rules, values);
  for (solve::Spike& spike : spikes) {
    for (int i = spike.first; i <= spike.last; ++i) {
      const Eigen::Quaterniond mended = solve::FromMatrix(values.row(i).reshaped(3, 3));
      if (i == spike.worst) spike.size = rotations[i].angularDistance(mended);
      rotations[i] = mended;
    }
  }
  return spikes;
}

// Each sample goes its weight of the way from `old` to the track.
void MixTrack(const PropertyTrack& old, const Eigen::VectorXd& weights, PropertyTrack& track) {
  if (!IsChosenCurve(old)) {
    track = old;
  } else if (IsRotation(old)) {
    const std::vector<Eigen::Quaterniond> filtered = RotationsOf(track);
    std::vector<Eigen::Quaterniond> mixed = RotationsOf(old);
    for (int i = 0; i < weights.size(); ++i) mixed[i] = mixed[i].slerp(weights[i], filtered[i]);
    track = old;
    if (!weights.isZero(0)) SetRotations(mixed, track);
  } else {
    track.values = old.values + weights.asDiagonal() * (track.values - old.values);
  }
}

}  // namespace

absl::StatusOr<Joins> Joins::Of(const model::Snapshot& snapshot, const v1::ToolScope& scope) {
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(snapshot, scope));
  if (source.is_whole() || scope.has_to_animation()) return Joins();
  ASSIGN_OR_RETURN(const auto keys, KeyRangeOf(snapshot, *source.animation()));
  return Joins{!keys || source.range().start() != keys->start(),
               !keys || source.range().end() != keys->end()};
}

Parts PartsToChange(const Motion& motion, int joint) {
  const Parts& chosen = motion.chosen[joint];
  Parts parts = motion.animated[joint];
  for (int c = 0; c < 3; ++c) {
    parts.location[c] &= chosen.location[c];
    parts.scale[c] &= chosen.scale[c];
  }
  parts.rotation &= chosen.rotation;
  return parts;
}

bool CanAddUp(const PropertyTrack& track) {
  return IsChosenCurve(track) && RoleOf(track) <= Role::kLocation;
}

absl::Status CheckCutoff(double hertz, const Motion& motion) {
  if (hertz >= kLowestHertz && hertz < motion.frames_per_second / 2) return absl::OkStatus();
  return model::InvalidValue("the cutoff is ", hertz, " Hz; it must be at least ", kLowestHertz,
                             " and below ", motion.frames_per_second / 2,
                             ", which is half the frame rate");
}

absl::StatusOr<Motion> LowPassed(const Motion& motion, double hertz, double share, Joins joins) {
  const double step = (motion.frames.back() - motion.frames.front()) / (motion.size() - 1);
  std::vector<double> even(motion.size());
  for (int i = 0; i < motion.size(); ++i) even[i] = motion.frames.front() + i * step;
  Motion filtered = motion.Warped(even, even);
  RETURN_IF_ERROR(Filter(hertz * step / motion.frames_per_second, filtered));
  if (even != motion.frames) filtered = filtered.Warped(motion.frames, motion.frames);
  Eigen::VectorXd weights(motion.size());
  for (int i = 0; i < motion.size(); ++i) {
    weights[i] = share * Fade(motion, motion.frames[i], hertz, joins);
    for (int joint = 0; joint < motion.body->size(); ++joint) {
      const Parts parts = PartsToChange(motion, joint);
      const Transform& old = motion.poses[i][joint];
      Transform& now = filtered.poses[i][joint];
      now = solve::Mix(old, now, weights[i]);
      for (int c = 0; c < 3; ++c) {
        if (!parts.location[c]) now.location[c] = old.location[c];
        if (!parts.scale[c]) now.scale[c] = old.scale[c];
      }
      if (!parts.rotation) now.rotation = old.rotation;
    }
  }
  for (size_t t = 0; t < motion.properties.size(); ++t)
    MixTrack(motion.properties[t], weights, filtered.properties[t]);
  return filtered;
}

std::vector<JointSpike> MendSpikes(const solve::SpikeRules& rules, int joint, Motion& motion) {
  std::vector<JointSpike> found;
  const auto add = [&](Role role, const std::vector<solve::Spike>& spikes) {
    for (const solve::Spike& spike : spikes) found.push_back({role, spike});
  };
  const Parts parts = PartsToChange(motion, joint);
  if (parts.location != Components()) {
    MatrixXd values = motion.NumbersOf(joint, &Transform::location);
    for (int c = 0; c < 3; ++c) {
      if (!parts.location[c]) values.col(c).setZero();
    }
    // A location is in its parent's units.
    const double stretch =
        motion.hierarchy().SpaceOf(motion.poses[0], joint).linear().colwise().norm().maxCoeff();
    solve::SpikeRules own = rules;
    if (stretch > 0) own.least /= stretch;
    add(Role::kLocation, solve::MendSpikes(motion.frames, own, values));
    Scatter(values, parts.location, joint, &Transform::location, motion);
  }
  if (parts.scale != Components()) {
    MatrixXd values = motion.NumbersOf(joint, &Transform::scale);
    add(Role::kScale, MendScales(rules, motion.frames, parts.scale, values));
    Scatter(values, parts.scale, joint, &Transform::scale, motion);
  }
  if (parts.rotation) {
    std::vector<Eigen::Quaterniond> rotations = motion.RotationsOf(joint);
    add(Role::kQuaternion, MendRotations(rules, motion.frames, rotations));
    for (int i = 0; i < motion.size(); ++i) motion.poses[i][joint].rotation = rotations[i];
  }
  return found;
}

size_t MendSpikes(solve::SpikeRules rules, std::span<const double> frames, PropertyTrack& track) {
  if (!IsChosenCurve(track)) return 0;
  if (RoleOf(track) == Role::kScale)
    return MendScales(rules, frames, {true, true, true}, track.values).size();
  if (!IsRotation(track)) {
    rules.least = kLeastShare *
                  (track.values.colwise().maxCoeff() - track.values.colwise().minCoeff()).norm();
    return solve::MendSpikes(frames, rules, track.values).size();
  }
  std::vector<Eigen::Quaterniond> rotations = RotationsOf(track);
  const std::vector<solve::Spike> spikes = MendRotations(rules, frames, rotations);
  for (const solve::Spike& spike : spikes) {
    PropertyTrack mended{.path = track.path, .order = track.order};
    // From a sound neighbour's numbers.
    mended.values = track.values.row(spike.first > 0 ? spike.first - 1 : spike.last + 1)
                        .replicate(spike.last - spike.first + 1, 1);
    SetRotations(std::span(rotations).subspan(spike.first), mended);
    track.values.middleRows(spike.first, mended.values.rows()) = mended.values;
  }
  return spikes.size();
}

solve::SpikeRules SpikeRulesFor(const Motion& motion, Joins joins) {
  return {.least = kLeastLeap / MetersPerUnitOf(motion),
          .at_start = !joins.start && !motion.loops,
          .at_end = !joins.end && !motion.loops};
}

}  // namespace pegbar::tools
