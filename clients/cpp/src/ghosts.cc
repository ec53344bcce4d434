#include "pegbar/client/ghosts.h"

#include <utility>

#include "clients/cpp/src/calls.h"
#include "clients/cpp/src/join.h"
#include "clients/cpp/src/layout_cache.h"

namespace pegbar::client {
namespace {

template <int Size>
Eigen::Vector<float, Size> VectorOrZero(const google::protobuf::RepeatedField<float>& numbers) {
  using Vector = Eigen::Vector<float, Size>;
  if (numbers.size() != Size) return Vector::Zero();
  return Eigen::Map<const Vector>(numbers.data());
}

// The query that has the same layout.
v1::PoseQuery WithSubtrees(const v1::GhostQuery& query) {
  v1::PoseQuery pose = query.pose();
  pose.mutable_subtrees()->MergeFrom(query.settings().subtrees());
  return pose;
}

}  // namespace

absl::StatusOr<GhostSet> GhostSet::Create(int64_t revision, double playhead,
                                          std::shared_ptr<const Layout> layout,
                                          std::shared_ptr<const Layout> value_layout,
                                          v1::GhostSet message) {
  const auto take = [&](std::shared_ptr<const Layout> of, std::string& numbers) {
    v1::Poses poses;
    for (const v1::Ghost& ghost : message.ghosts()) poses.add_frames(ghost.frame());
    poses.mutable_values()->swap(numbers);
    return Poses::Create(revision, std::move(of), std::move(poses));
  };
  if (!value_layout) value_layout = *Layout::Create({});
  auto poses = take(std::move(layout), *message.mutable_poses());
  RETURN_IF_ERROR(poses.status());
  auto properties = take(std::move(value_layout), *message.mutable_values());
  RETURN_IF_ERROR(properties.status());
  return GhostSet(*std::move(poses), *std::move(properties), playhead, std::move(message));
}

GhostSet::GhostSet(Poses poses, Poses properties, double playhead, v1::GhostSet message)
    : Poses(std::move(poses)),
      properties_(std::move(properties)),
      playhead_(playhead),
      message_(std::move(message)) {}

Eigen::Vector3f GhostSet::WorldOffset(int ghost) const {
  return VectorOrZero<3>(header(ghost).offset().world());
}

Eigen::Vector2f GhostSet::ScreenOffset(int ghost) const {
  return VectorOrZero<2>(header(ghost).offset().screen());
}

Poses::Affine GhostSet::PlacedMatrix(int ghost, int target) const {
  Affine matrix = Matrix(ghost, target);
  matrix.col(3) += WorldOffset(ghost);
  return matrix;
}

Eigen::Vector3f GhostSet::PlacedPosition(int ghost, int target) const {
  return Position(ghost, target) + WorldOffset(ghost);
}

absl::StatusOr<GhostSet> Client::GetGhosts(const v1::GhostQuery& query,
                                           const v1::ReadOptions& read) const {
  v1::GetGhostsRequest request;
  *request.mutable_query() = query;
  const v1::PoseQuery pose = WithSubtrees(query);
  absl::StatusOr<std::shared_ptr<const Layout>> layout = layouts_->Find(pose);
  if (*layout) request.set_known_layout((*layout)->message().fingerprint());
  auto all = JoinPages<v1::GetGhostsResponse>(
      *connection_, request, read,
      [](auto& page, auto& to) { Append(page.set(), *to.mutable_set()); });
  RETURN_IF_ERROR(all.status());
  v1::GhostSet& set = *all->mutable_set();
  if (set.has_layout()) layout = layouts_->Remember(pose, std::move(*set.mutable_layout()));
  RETURN_IF_ERROR(layout.status());
  auto value_layout = Layout::Create(std::move(*set.mutable_value_layout()));
  RETURN_IF_ERROR(value_layout.status());
  return GhostSet::Create(all->revision(), query.playhead(), *std::move(layout),
                          *std::move(value_layout), std::move(set));
}

absl::StatusOr<v1::GetTrailsResponse> Client::GetTrails(const v1::PoseQuery& query,
                                                        const TrailOptions& options,
                                                        const v1::ReadOptions& read) const {
  v1::GetTrailsRequest request;
  *request.mutable_query() = query;
  if (options.range) *request.mutable_range() = *options.range;
  request.set_step(options.step);
  for (int axis = 0; options.point && axis < 3; ++axis) request.add_point((*options.point)[axis]);
  request.set_tips(options.tips);
  request.set_without_keys(options.without_keys);
  return JoinPages<v1::GetTrailsResponse>(*connection_, request, read, [](auto& page, auto& all) {
    all.mutable_frames()->MergeFrom(page.frames());
    for (int i = 0; i < page.trails_size() && i < all.trails_size(); ++i) {
      all.mutable_trails(i)->MergeFrom(page.trails(i));
    }
  });
}

}  // namespace pegbar::client
