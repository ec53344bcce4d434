#include <algorithm>
#include <cmath>
#include <numbers>

#include "server/solve/rotation.h"
#include "server/tools/clean/series.h"
#include "server/tools/motion/repeat.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

using solve::Transform;

constexpr int kMostCutoffs = 7;
constexpr double kMostHeadroom = 8;
// A stored rotation must stay short of a half turn, or a share of it would go the other way.
constexpr double kWidestTurn = 0.9 * std::numbers::pi;
constexpr double kWidestRatio = 8;

struct Bands {
  std::vector<Motion> layers;  // The slowest first.
  bool overflowed = false;
};

// Returns what a band stores to get from `slower` to `whole`, and takes that out of `whole`.
Transform TakeBand(const Transform& slower, double headroom, Transform& whole, bool& overflowed) {
  const Transform band = solve::Difference(slower, whole);
  Eigen::Vector3d turn = solve::ToRotationVector(band.rotation);
  if (const double angle = turn.norm() * headroom; angle > kWidestTurn) {
    turn *= kWidestTurn / angle;
    overflowed = true;
  }
  const Eigen::Array3d ratio = band.scale.array().max(1 / kWidestRatio).min(kWidestRatio);
  whole = {slower.location, whole.rotation * solve::FromRotationVector(-turn),
           whole.scale.array() / ratio};
  return {band.location * headroom, solve::FromRotationVector(turn * headroom),
          ratio.pow(headroom)};
}

absl::StatusOr<Bands> Split(const Motion& motion, std::span<const double> cutoffs, double headroom,
                            Joins joins) {
  Bands bands{std::vector(cutoffs.size() + 1, motion)};
  Motion& rest = bands.layers[0];
  for (size_t k = cutoffs.size(); k > 0; --k) {
    ASSIGN_OR_RETURN(const Motion slower, LowPassed(motion, cutoffs[k - 1], 1, joins));
    Motion& band = bands.layers[k];
    band.forms.assign(band.forms.size(), RotationForm());
    for (int i = 0; i < motion.size(); ++i) {
      for (int joint = 0; joint < motion.body->size(); ++joint) {
        band.poses[i][joint] =
            TakeBand(slower.poses[i][joint], headroom, rest.poses[i][joint], bands.overflowed);
      }
    }
    for (size_t t = 0; t < motion.properties.size(); ++t) {
      PropertyTrack& track = band.properties[t];
      track.chosen = CanAddUp(track);
      if (!track.chosen) continue;
      track.values = headroom * (rest.properties[t].values - slower.properties[t].values);
      track.chosen = !track.values.isZero(0);
      rest.properties[t].values = slower.properties[t].values;
    }
  }
  return bands;
}

// Those of a band that do anything.
std::vector<Parts> MovingParts(const Motion& band) {
  constexpr double kNothing = 1e-9;
  std::vector<Parts> parts(band.body->size());
  for (const solve::Pose& pose : band.poses) {
    for (size_t joint = 0; joint < parts.size(); ++joint) {
      parts[joint].location[0] |= !pose[joint].location.isZero(kNothing);
      parts[joint].rotation |= !pose[joint].rotation.vec().isZero(kNothing);
      parts[joint].scale[0] |= !pose[joint].scale.isOnes(kNothing);
    }
  }
  return parts;
}

// Returns whether its layer loops.
absl::StatusOr<bool> WriteSlowest(Motion& motion, Destination& destination) {
  const bool all = destination.is_new_animation();
  std::vector<Parts> parts = motion.animated;
  for (int joint = 0; joint < motion.body->size() && !all; ++joint)
    parts[joint] = PartsToChange(motion, joint);
  for (PropertyTrack& track : motion.properties) track.chosen = all || CanAddUp(track);
  RETURN_IF_ERROR(WriteSamples(motion, parts, destination));
  return motion.loops && Repeat(motion, parts, destination);
}

std::string NameOf(std::span<const double> cutoffs, size_t band) {
  if (band == 0) return absl::StrCat("Below ", cutoffs.front(), " Hz");
  if (band == cutoffs.size()) return absl::StrCat("Above ", cutoffs.back(), " Hz");
  return absl::StrCat(cutoffs[band - 1], " to ", cutoffs[band], " Hz");
}

absl::Status Write(std::span<Bands> of_slots, std::span<const double> cutoffs, float influence,
                   Destination& destination) {
  const MotionSource& source = destination.source();
  bool loops = false;
  for (Bands& bands : of_slots) {
    ASSIGN_OR_RETURN(const bool repeats, WriteSlowest(bands.layers[0], destination));
    loops |= repeats;
  }
  v1::EditResult& result = destination.plan().result;
  result.add_ids(destination.layer());
  const std::string prefix = source.scope().has_to_layer() ? source.scope().to_layer() + ": " : "";
  for (size_t k = 1; k <= cutoffs.size(); ++k) {
    v1::Layer layer;
    layer.set_name(prefix + NameOf(cutoffs, k));
    layer.set_mix_mode(v1::MIX_MODE_COMBINE);
    layer.set_influence(influence);
    destination.AddLayer(std::move(layer));
    result.add_ids(destination.layer());
    if (loops) destination.Loop(source.range(), std::nullopt);
    for (const Bands& bands : of_slots)
      RETURN_IF_ERROR(WriteSamples(bands.layers[k], MovingParts(bands.layers[k]), destination));
  }
  result.set_id_count(result.ids_size());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> CutoffsOf(const v1::SplitBands& tool) {
  if (tool.cutoffs().empty()) return std::vector{1.0, 4.0};
  if (tool.cutoffs_size() > kMostCutoffs)
    return model::LimitExceeded("motion is split at no more than ", kMostCutoffs, " cutoffs");
  std::vector<double> cutoffs(tool.cutoffs().begin(), tool.cutoffs().end());
  if (std::ranges::adjacent_find(cutoffs, std::greater_equal()) == cutoffs.end()) return cutoffs;
  return model::InvalidValue("the cutoffs must ascend");
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::SplitBands& tool) {
  if (tool.scope().overwrite())
    return model::InvalidValue("bands are new layers, and cannot overwrite one");
  const double headroom = tool.headroom() == 0 ? 2 : tool.headroom();
  RETURN_IF_ERROR(CheckWithin(headroom, 1, kMostHeadroom, "the headroom"));
  const auto influence = static_cast<float>(1 / headroom);
  ASSIGN_OR_RETURN(const std::vector<double> cutoffs, CutoffsOf(tool));
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(snapshot, tool.scope()));
  ASSIGN_OR_RETURN(const Joins joins, Joins::Of(snapshot, tool.scope()));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(source, {NameOf(cutoffs, 0)}));
  std::vector<Bands> of_slots;
  double held = 0;
  for (const model::RecordPtr& slot : source.slots()) {
    ASSIGN_OR_RETURN(const Motion motion, source.Read(*slot));
    for (const double cutoff : cutoffs) RETURN_IF_ERROR(CheckCutoff(cutoff, motion));
    held += static_cast<double>(cutoffs.size() + 1) * motion.size() * motion.body->size();
    if (held > 2 * kMaxTransformsInMotion) {
      return model::LimitExceeded("the bands would hold over ", 2 * kMaxTransformsInMotion,
                                  " joints times frames; give a shorter range or fewer cutoffs");
    }
    ASSIGN_OR_RETURN(of_slots.emplace_back(), Split(motion, cutoffs, 1.0 / influence, joins));
  }
  RETURN_IF_ERROR(Write(of_slots, cutoffs, influence, destination));
  if (std::ranges::any_of(of_slots, &Bands::overflowed)) {
    destination.plan().warnings.emplace_back(
        "some turns are too wide for a band at this headroom, and partly stay in a slower one");
  }
  Plan plan = std::move(destination).Finish();
  if (plan.edits.empty()) plan.result.Clear();
  return plan;
}

}  // namespace pegbar::tools
