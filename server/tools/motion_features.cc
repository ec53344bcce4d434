#include "server/tools/motion_features.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "server/model/cancellation.h"
#include "server/model/contents.h"
#include "server/model/limits.h"
#include "server/model/text.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/apparent_up.h"
#include "server/tools/motion/figure_slot.h"
#include "server/tools/motion/floor_frame.h"
#include "server/tools/motion/seam.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/source.h"

namespace pegbar::tools {
namespace {

using model::Snapshot;

constexpr SourceOptions kAsItShows = {
    .with_rigs = true, .allow_one_frame = true, .read_only = true};
// Travel is measured in straight pieces of about this long, so that swaying does not count.
constexpr double kPieceSeconds = 1;

// Of the joints that the carrier carries: on the spot, in metres and with Y up.
struct PoseTable {
  std::vector<std::string> joints;  // Without namespaces.
  std::vector<double> frames;
  std::vector<Eigen::Vector3f> positions;  // [frame, joint]

  size_t Bytes() const {
    return sizeof(*this) + joints.size() * 64 + frames.size() * sizeof(double) +
           positions.size() * sizeof(Eigen::Vector3f);
  }
};

const model::Record& MainSlot(const MotionSource& source) {
  const auto found = std::ranges::find_if(
      source.slots(), [](const model::RecordPtr& slot) { return slot->slot().has_skeleton(); });
  return found == source.slots().end() ? *source.slots().front() : **found;
}

// Many captures start with a T-pose that is no part of the motion.
void DropPoppingStart(Motion& motion) {
  constexpr int kCompared = 8;
  if (motion.size() <= kCompared) return;
  const auto step = [&](int i) {
    double most = 0;
    for (int joint = 0; joint < motion.body->size(); ++joint) {
      most = std::max(most, motion.poses[i][joint].rotation.angularDistance(
                                motion.poses[i + 1][joint].rotation));
    }
    return most;
  };
  std::array<double, kCompared - 1> later;
  for (int i = 1; i < kCompared; ++i) later[i - 1] = step(i);
  std::ranges::sort(later);
  if (step(0) < std::max(0.5, 10 * later[later.size() / 2])) return;
  motion.frames.erase(motion.frames.begin());
  motion.poses.erase(motion.poses.begin());
}

absl::Status StandUp(const MotionSource& source, Motion& motion) {
  RETURN_IF_ERROR(PlaceInStage(source, motion));
  auto body = std::make_shared<Body>(*motion.body);
  body->up = ApparentUp(motion);
  motion.body = std::move(body);
  motion.properties.clear();
  return absl::OkStatus();
}

absl::StatusOr<Motion> ReadWhole(const Snapshot& snapshot, const model::DataBlock& animation) {
  v1::ToolScope scope;
  scope.mutable_channels()->set_animation(animation.id());
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(snapshot, scope, kAsItShows));
  ASSIGN_OR_RETURN(Motion motion, source.Read(MainSlot(source)));
  RETURN_IF_ERROR(StandUp(source, motion));
  return motion;
}

MotionFeatures FeaturesOf(Motion motion) {
  DropPoppingStart(motion);
  const int last = motion.size() - 1;
  if (last == 0) return {};
  const int carrier = CarrierOf(motion);
  const std::vector<FloorFrame> path = FloorFramesOf(motion, carrier);
  const double seconds = motion.SecondsAt(last);
  const auto pieces =
      static_cast<int64_t>(std::clamp(std::round(seconds / kPieceSeconds), 1.0, 1.0 * last));
  double length = 0;
  for (int64_t i = 0; i < pieces; ++i)
    length += (path[(i + 1) * last / pieces].position - path[i * last / pieces].position).norm();
  return {length * MetersPerUnitOf(motion) / seconds,
          (path.back().heading - path.front().heading) / seconds,
          SeamOf(motion, carrier).Quality()};
}

// `joints` gets the body's joint for each column.
absl::StatusOr<PoseTable> TableOf(const Motion& motion, std::vector<int>& joints) {
  const Body& body = *motion.body;
  RETURN_IF_ERROR(body.NeedSkeleton("comparing poses"));
  // One pose does not show what moves, so without hips all joints count.
  const int hips = Anatomy::Of(body).hips;
  const int carrier = std::max(hips, 1);
  joints = body.hierarchy.Subtree(std::max(hips, 0));
  std::erase(joints, 0);
  const Eigen::Matrix3d to_table =
      MetersPerUnitOf(motion) *
      Eigen::Quaterniond::FromTwoVectors(body.up, Eigen::Vector3d::UnitY()).matrix();
  PoseTable table{.frames = motion.frames};
  for (const int joint : joints) table.joints.emplace_back(model::BareName(body.names[joint]));
  table.positions.reserve(joints.size() * motion.size());
  for (const solve::Pose& pose : motion.poses) {
    RETURN_IF_ERROR(model::CheckCancelled());
    const std::vector<Eigen::Vector3d> positions = PositionsOnTheSpot(body, pose, carrier);
    for (const int joint : joints)
      table.positions.emplace_back((to_table * positions[joint]).cast<float>());
  }
  return table;
}

template <typename Value, typename Make>
absl::StatusOr<std::shared_ptr<const Value>> Cached(const Snapshot& snapshot,
                                                    const model::BlockPtr& animation,
                                                    const char* kind, const Make& make) {
  ASSIGN_OR_RETURN(const model::Contents contents, ContentsOf(snapshot, animation));
  model::Digester key;
  key.Add(kind).Add(contents.digest);
  return snapshot.cache().GetOrMake<Value>(key.Finish(), [&]() -> absl::StatusOr<Value> {
    ASSIGN_OR_RETURN(Motion motion, ReadWhole(snapshot, *animation));
    return make(std::move(motion));
  });
}

}  // namespace

absl::StatusOr<MotionFeatures> FeaturesOf(const Snapshot& snapshot,
                                          const model::BlockPtr& animation) {
  const auto measure = [](Motion motion) { return FeaturesOf(std::move(motion)); };
  ASSIGN_OR_RETURN(const auto features,
                   Cached<MotionFeatures>(snapshot, animation, "MotionFeatures", measure));
  return *features;
}

absl::StatusOr<WantedPose> WantedPose::Of(
    const Snapshot& snapshot, const v1::ReferencePose& pose,
    const google::protobuf::RepeatedPtrField<std::string>& subtrees) {
  if (pose.animation().data_block().empty())
    return model::InvalidValue("the pose to look for needs its Animation");
  RETURN_IF_ERROR(
      CheckWithin(pose.frame(), -model::kMaxFrame, model::kMaxFrame, "the pose's frame"));
  ASSIGN_OR_RETURN(const auto source,
                   MotionSource::Open(snapshot, pose.animation(), "", kAsItShows));
  if (source.animation()->settings().animation().additive())
    return model::InvalidValue(Describe(*source.animation()), " is additive, and holds no poses");
  ASSIGN_OR_RETURN(Motion motion, source.Read(MainSlot(source), {pose.frame()}));
  RETURN_IF_ERROR(StandUp(source, motion));
  std::vector<int> joints;
  ASSIGN_OR_RETURN(const PoseTable table, TableOf(motion, joints));
  const Body& body = *motion.body;
  std::vector<bool> counts(body.size(), subtrees.empty());
  for (const std::string& name : subtrees) {
    ASSIGN_OR_RETURN(const int top, body.Find(name));
    counts[top] = true;
  }
  for (int joint = 1; joint < body.size(); ++joint)
    counts[joint] = counts[joint] || counts[body.hierarchy.parents[joint]];
  WantedPose wanted;
  wanted.skeleton_ = body.skeleton.block->id();
  for (size_t i = 0; i < joints.size(); ++i) {
    if (!counts[joints[i]]) continue;
    wanted.joints_.push_back(table.joints[i]);
    wanted.positions_.push_back(table.positions[i]);
  }
  if (wanted.joints_.size() > 1) return wanted;
  return model::InvalidValue(
      "a pose is compared by at least two of the body's joints; name a joint from which others "
      "hang");
}

absl::StatusOr<WantedPose::Match> WantedPose::NearestIn(const Snapshot& snapshot,
                                                        const model::BlockPtr& animation) const {
  const auto tabulate = [](const Motion& motion) {
    std::vector<int> joints;
    return TableOf(motion, joints);
  };
  ASSIGN_OR_RETURN(const auto table, Cached<PoseTable>(snapshot, animation, "PoseTable", tabulate));
  absl::flat_hash_map<std::string_view, size_t> columns;
  for (size_t i = 0; i < table->joints.size(); ++i) columns.emplace(table->joints[i], i);
  std::vector<std::pair<size_t, size_t>> shared;
  for (size_t i = 0; i < joints_.size(); ++i) {
    if (const auto column = columns.find(joints_[i]); column != columns.end())
      shared.emplace_back(i, column->second);
  }
  if (shared.size() < 2) return model::InvalidValue("it lacks the joints of the pose");
  const auto count = static_cast<double>(shared.size());
  Match nearest{0, std::numeric_limits<double>::infinity()};
  for (size_t row = 0; row < table->frames.size(); ++row) {
    Eigen::Vector3d sum = Eigen::Vector3d::Zero();
    double squares = 0;
    for (const auto& [own, column] : shared) {
      const Eigen::Vector3d apart =
          (table->positions[row * table->joints.size() + column] - positions_[own]).cast<double>();
      sum += apart;
      squares += apart.squaredNorm();
    }
    // What all joints are apart by is where the figure is, and not its pose.
    const double distance = std::sqrt(std::max(squares - sum.squaredNorm() / count, 0.0) / count);
    if (distance < nearest.distance) nearest = {table->frames[row], distance};
  }
  if (std::isfinite(nearest.distance)) return nearest;
  return model::InvalidValue("its poses are too large to compare");
}

}  // namespace pegbar::tools
