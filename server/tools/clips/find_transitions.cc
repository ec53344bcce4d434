#include <algorithm>
#include <cmath>
#include <complex>

#include "server/model/cancellation.h"
#include "server/model/timing.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/apparent_up.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/source.h"
#include "server/tools/reports.h"

// Compares the joints over two windows as clouds of points, turned and moved over the floor to fit
// best. With floor positions as complex numbers, that fit has a closed form in a few sums.

namespace pegbar::tools {
namespace {

using Complex = std::complex<double>;

constexpr double kUsualSeconds = 0.25;
constexpr int kUsualCount = 5;
constexpr int kMostCount = 100;
constexpr double kMostPairs = 25e6;
constexpr double kMostWork = 2e9;

// Some joints of a motion, on each sample.
struct Cloud {
  Eigen::MatrixXcd floor;   // [joint, sample]
  Eigen::MatrixXd heights;  // Likewise.
  // Running sums over the samples before each.
  std::vector<Complex> sums = {0};
  std::vector<double> squares = {0};
};

Cloud CloudOf(const Motion& motion, const std::vector<int>& joints, double scale) {
  int up = 0;
  ApparentUp(motion).cwiseAbs().maxCoeff(&up);
  Cloud cloud;
  cloud.floor.resize(std::ssize(joints), motion.size());
  cloud.heights.resize(std::ssize(joints), motion.size());
  Complex origin;
  for (int i = 0; i < motion.size(); ++i) {
    const std::vector<Eigen::Affine3d> world = motion.hierarchy().World(motion.poses[i]);
    for (int row = 0; row < std::ssize(joints); ++row) {
      const Eigen::Vector3d at = scale * world[joints[row]].translation();
      const Complex place(at[(up + 1) % 3], at[(up + 2) % 3]);
      if (i == 0 && row == 0) origin = place;
      cloud.floor(row, i) = place - origin;
      cloud.heights(row, i) = at[up];
    }
    cloud.sums.push_back(cloud.sums.back() + cloud.floor.col(i).sum());
    cloud.squares.push_back(cloud.squares.back() + cloud.floor.col(i).squaredNorm());
  }
  return cloud;
}

// [source, target], by the first of `window` samples: the mean square distance.
absl::StatusOr<Eigen::MatrixXf> Distances(const Cloud& a, const Cloud& b, int window) {
  const auto a_size = static_cast<int>(a.floor.cols());
  const auto b_size = static_cast<int>(b.floor.cols());
  const double points = static_cast<double>(window) * static_cast<double>(a.floor.rows());
  Eigen::MatrixXf distances(a_size - window + 1, b_size - window + 1);
  for (int shift = window - a_size; shift <= b_size - window; ++shift) {
    RETURN_IF_ERROR(
        model::ReportProgress("comparing frames", shift + a_size - window, a_size + b_size));
    std::vector<Complex> products = {0};
    std::vector<double> rises = {0};
    for (int i = std::max(0, -shift); i < a_size && i + shift < b_size; ++i) {
      products.push_back(products.back() + a.floor.col(i).dot(b.floor.col(i + shift)));
      rises.push_back(rises.back() + (a.heights.col(i) - b.heights.col(i + shift)).squaredNorm());
      const int along = static_cast<int>(rises.size()) - 1 - window;
      if (along < 0) continue;
      const auto over = [&](const auto& sums, int first) {
        return sums[first + window] - sums[first];
      };
      const int first = i + 1 - window;
      const Complex a_sum = over(a.sums, first);
      const Complex b_sum = over(b.sums, first + shift);
      const double spread = over(a.squares, first) + over(b.squares, first + shift) -
                            (std::norm(a_sum) + std::norm(b_sum)) / points;
      const double fit =
          std::sqrt(std::norm(over(products, along) - std::conj(a_sum) * b_sum / points));
      distances(first, first + shift) =
          static_cast<float>(std::max(spread - 2 * fit + over(rises, along), 0.0) / points);
    }
  }
  return distances;
}

struct Candidate {
  float distance;
  int source;
  int target;

  auto operator<=>(const Candidate&) const = default;
};

// Those that are nearer than all around them, the nearest first.
std::vector<Candidate> Minima(const Eigen::MatrixXf& distances) {
  const auto rows = static_cast<int>(distances.rows());
  const auto columns = static_cast<int>(distances.cols());
  const auto is_least = [&](const Candidate& here) {
    for (int j = std::max(here.target - 1, 0); j < std::min(here.target + 2, columns); ++j) {
      for (int i = std::max(here.source - 1, 0); i < std::min(here.source + 2, rows); ++i) {
        if (Candidate{distances(i, j), i, j} < here) return false;
      }
    }
    return std::isfinite(here.distance);
  };
  std::vector<Candidate> minima;
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) {
      if (const Candidate here{distances(i, j), i, j}; is_least(here)) minima.push_back(here);
    }
  }
  std::sort(minima.begin(), minima.end());  // NOLINT(modernize-use-ranges): not totally ordered.
  return minima;
}

bool IsChosen(const Parts& parts) {
  return parts.rotation || parts.location != Parts().location || parts.scale != Parts().scale;
}

// By name, or else by the name without its namespace. A root that stays behind, or a camera among
// the joints, would spoil the fit, so unless some are chosen they are those that the carrier takes
// along.
std::array<std::vector<int>, 2> SharedJoints(const Motion& source, const Motion& target) {
  const auto bare = [](const std::string& name) { return name.substr(name.rfind(':') + 1); };
  absl::flat_hash_map<std::string, int> by_name;
  for (int joint = 1; joint < target.body->size(); ++joint)
    by_name.try_emplace(bare(target.body->names[joint]), joint);
  for (int joint = 1; joint < target.body->size(); ++joint)
    by_name[target.body->names[joint]] = joint;
  const bool all =
      std::ranges::all_of(source.chosen, IsChosen) && std::ranges::all_of(target.chosen, IsChosen);
  std::array<std::vector<int>, 2> shared;
  for (const int joint : source.hierarchy().Subtree(all ? CarrierOf(source) : 0)) {
    auto found = by_name.find(source.body->names[joint]);
    if (found == by_name.end()) found = by_name.find(bare(source.body->names[joint]));
    if (found == by_name.end() || !IsChosen(source.chosen[joint]) ||
        !IsChosen(target.chosen[found->second]))
      continue;
    shared[0].push_back(joint);
    shared[1].push_back(found->second);
  }
  return shared;
}

// From its first whole frame on, `step` apart.
absl::StatusOr<Motion> ReadEvenly(const MotionSource& source, double step, int window) {
  const double start = std::ceil(source.range().start());
  const double count = std::floor((source.range().end() - start) / step + 1e-6) + 1;
  if (count < window) {
    return model::InvalidValue("the range of ", Describe(*source.animation()),
                               " is shorter than the window; give a shorter window");
  }
  RETURN_IF_ERROR(CheckMotionSize(Body::Of({}), count));
  std::vector<double> frames(static_cast<size_t>(count));
  for (size_t i = 0; i < frames.size(); ++i)
    frames[i] = model::Snap(start + static_cast<double>(i) * step);
  ASSIGN_OR_RETURN(Motion motion, source.Read(*source.slots().front(), std::move(frames)));
  RETURN_IF_ERROR(model::WithContext(motion.body->NeedSkeleton("finding transitions"),
                                     Describe(*source.animation())));
  return motion;
}

absl::StatusOr<Eigen::MatrixXf> Compare(const Motion& source, const Motion& target, int window) {
  const auto joints = SharedJoints(source, target);
  if (joints[0].empty())
    return Unsolvable("the skeletons share none of the chosen joints; retarget one first");
  const double pairs = static_cast<double>(source.size()) * target.size();
  if (pairs > kMostPairs || pairs * static_cast<double>(joints[0].size()) > kMostWork)
    return model::LimitExceeded("there are ", pairs,
                                " pairs of frames to compare; give shorter ranges");
  const double source_unit = source.body->meters_per_unit;
  const double target_unit = target.body->meters_per_unit;
  const double scale = source_unit > 0 && target_unit > 0 ? target_unit / source_unit : 1;
  return Distances(CloudOf(source, joints[0], 1), CloudOf(target, joints[1], scale), window);
}

}  // namespace

absl::StatusOr<v1::FindTransitionsResponse> FindTransitions(
    const model::Snapshot& snapshot, const v1::FindTransitionsRequest& request) {
  RETURN_IF_ERROR(CheckWithin(request.count(), 0, kMostCount, "the count"));
  RETURN_IF_ERROR(CheckWithin(request.window(), 0, kMaxTransformsInMotion, "the window"));
  const SourceOptions options{
      .one_slot = true, .with_rigs = true, .allow_one_frame = true, .read_only = true};
  ASSIGN_OR_RETURN(const MotionSource from,
                   MotionSource::Open(snapshot, request.source(), options));
  ASSIGN_OR_RETURN(const MotionSource to, MotionSource::Open(snapshot, request.target(), options));
  const double length =
      request.window() == 0 ? kUsualSeconds * from.frames_per_second() : request.window();
  const auto half = static_cast<int>(std::lround(length / 2));
  const int window = 2 * half + 1;
  ASSIGN_OR_RETURN(const Motion source, ReadEvenly(from, 1, window));
  ASSIGN_OR_RETURN(const Motion target,
                   ReadEvenly(to, to.frames_per_second() / from.frames_per_second(), window));
  ASSIGN_OR_RETURN(const Eigen::MatrixXf distances, Compare(source, target, window));

  const bool same = from.animation()->id() == to.animation()->id() && source.slot == target.slot;
  v1::FindTransitionsResponse response;
  std::vector<Candidate> taken;
  for (const Candidate& each : Minima(distances)) {
    const double source_frame = source.frames[each.source + half];
    const double target_frame = target.frames[each.target + half];
    const auto is_beside = [&](const Candidate& other) {
      return std::abs(other.source - each.source) < window &&
             std::abs(other.target - each.target) < window;
    };
    if ((same && std::abs(source_frame - target_frame) < window) ||
        std::ranges::any_of(taken, is_beside))
      continue;
    taken.push_back(each);
    v1::Transition& transition = *response.add_transitions();
    transition.set_source_frame(source_frame);
    transition.set_target_frame(target_frame);
    transition.set_distance(std::sqrt(each.distance));
    if (std::ssize(taken) == (request.count() == 0 ? kUsualCount : request.count())) break;
  }
  return response;
}

}  // namespace pegbar::tools
