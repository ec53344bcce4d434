#include "server/tools/ghost_spread.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <limits>
#include <map>

#include "server/curve/key.h"
#include "server/model/error.h"

namespace pegbar::tools {
namespace {

using Ghosts = google::protobuf::RepeatedPtrField<v1::Ghost>;
using Numbers = google::protobuf::RepeatedField<float>;

// Between neighbours, as a share of the figure's size.
constexpr double kGap = 0.1;

Eigen::VectorXd ToVector(const Numbers& numbers) {
  return Eigen::VectorXf::Map(numbers.data(), numbers.size()).cast<double>();
}

// For each ghost, how many frames with ghosts it lies from the playhead.
std::vector<int> RanksOf(const Ghosts& ghosts) {
  std::vector<int> ranks;
  int rank = 0;
  int before = 0;
  for (int i = 0; i < ghosts.size(); ++i) {
    const v1::Ghost& ghost = ghosts[i];
    const bool is_next = i == 0 || ghost.side() != ghosts[i - 1].side() ||
                         ghost.frame() - ghosts[i - 1].frame() > curve::kOnKeyDistance;
    if (is_next && ghost.side() == v1::GHOST_SIDE_BEFORE) ++before;
    if (is_next && ghost.side() == v1::GHOST_SIDE_AFTER) ++rank;
    ranks.push_back(ghost.side() == v1::GHOST_SIDE_BEFORE ? before : rank);
  }
  for (int i = 0; i < ghosts.size(); ++i) {
    if (ghosts[i].side() == v1::GHOST_SIDE_BEFORE) ranks[i] -= before + 1;
  }
  return ranks;
}

// A figure of one point has no size, and takes the length of `step` as its gap.
absl::StatusOr<Eigen::VectorXd> ClearingStep(const Eigen::Vector3d& step, const Ghosts& ghosts,
                                             std::span<const int> ranks, PositionsOf positions) {
  const Eigen::Vector3d direction = step.normalized();
  std::map<int, std::pair<double, double>> extents;
  double size = 0;
  for (int i = -1; i < ghosts.size(); ++i) {
    ASSIGN_OR_RETURN(const std::vector<float> numbers, positions(i < 0 ? nullptr : &ghosts[i]));
    if (numbers.empty()) continue;
    auto& [low, high] =
        extents.try_emplace(i < 0 ? 0 : ranks[i], HUGE_VAL, -HUGE_VAL).first->second;
    Eigen::AlignedBox3d box;
    for (size_t at = 0; at < numbers.size(); at += 3) {
      const Eigen::Vector3d point(numbers[at], numbers[at + 1], numbers[at + 2]);
      box.extend(point);
      low = std::min(low, point.dot(direction));
      high = std::max(high, point.dot(direction));
    }
    size = std::max(size, box.diagonal().norm());
  }
  const double gap = size > 0 ? kGap * size : step.norm();
  double length = 0;
  for (const auto& [rank, extent] : extents) {
    if (const auto next = extents.find(rank + 1); next != extents.end())
      length = std::max(length, extent.second + gap - next->second.first);
  }
  return Eigen::VectorXd(length * direction);
}

void Add(const Eigen::VectorXd& more, Numbers& numbers) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  if (more.size() > 0) numbers.Resize(static_cast<int>(more.size()), 0);
  for (int i = 0; i < more.size(); ++i)
    numbers[i] = static_cast<float>(std::clamp(numbers[i] + more[i], -kLargest, kLargest));
}

}  // namespace

absl::Status Spread(const v1::GhostSpread& spread, PositionsOf positions, Ghosts& ghosts) {
  Eigen::VectorXd world = ToVector(spread.step().world());
  Eigen::VectorXd screen = ToVector(spread.step().screen());
  if (ghosts.empty() || world.size() + screen.size() == 0) return absl::OkStatus();
  const std::vector<int> ranks = RanksOf(ghosts);
  if (spread.automatic() && !world.isZero(0)) {
    ASSIGN_OR_RETURN(world, ClearingStep(world, ghosts, ranks, positions));
  }
  if (spread.automatic() && !screen.isZero(0))
    screen /= screen.cwiseAbs().maxCoeff() * (2 * std::max(-ranks.front(), ranks.back()) + 1);
  for (int i = 0; i < ghosts.size(); ++i) {
    Add(ranks[i] * world, *ghosts[i].mutable_offset()->mutable_world());
    Add(ranks[i] * screen, *ghosts[i].mutable_offset()->mutable_screen());
  }
  return absl::OkStatus();
}

}  // namespace pegbar::tools
