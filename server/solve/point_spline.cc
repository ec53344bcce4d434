#include "server/solve/point_spline.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pegbar::solve {
namespace {

using Eigen::Vector3d;

// The entry of at least two ascending values after which `value` lies, and how far towards the
// next.
std::pair<size_t, double> Locate(const std::vector<double>& values, double value) {
  const size_t i =
      std::upper_bound(values.begin() + 1, values.end() - 1, value) - values.begin() - 1;
  const double length = values[i + 1] - values[i];
  return {i, length > 0 ? std::clamp((value - values[i]) / length, 0.0, 1.0) : 0};
}

}  // namespace

PointSpline::PointSpline(std::vector<Vector3d> points, std::vector<double> times)
    : points_(std::move(points)), times_(std::move(times)) {
  const size_t last = points_.size() - 1;
  if (last == 0) return;
  const auto span = [&](size_t i) { return times_[i + 1] - times_[i]; };
  const auto chord = [&](size_t i) -> Vector3d { return (points_[i + 1] - points_[i]) / span(i); };
  // That of the parabola through three points, but not so steep that it overshoots the slower side.
  const auto between = [&](size_t a, size_t b) -> Vector3d {
    const Vector3d slope = (span(b) * chord(a) + span(a) * chord(b)) / (span(a) + span(b));
    const double most = 3 * std::min(chord(a).norm(), chord(b).norm());
    return slope.norm() > most ? most * slope.normalized() : slope;
  };
  const auto at_end = [&](size_t segment, size_t neighbor) -> Vector3d {
    return last == 1 ? chord(0) : Vector3d((3 * chord(segment) - slopes_[neighbor]) / 2);
  };
  slopes_.resize(last + 1);
  for (size_t i = 1; i < last; ++i) slopes_[i] = between(i - 1, i);
  const bool closed = last > 2 && points_.front() == points_.back();
  slopes_.front() = closed ? between(last - 1, 0) : at_end(0, 1);
  slopes_.back() = closed ? slopes_.front() : at_end(last - 1, last - 1);
}

Vector3d PointSpline::At(double time) const {
  if (points_.size() == 1) return points_[0];
  const auto [i, u] = Locate(times_, time);
  const double span = times_[i + 1] - times_[i];
  return points_[i] + u * u * (3 - 2 * u) * (points_[i + 1] - points_[i]) +
         span * u * (1 - u) * ((1 - u) * slopes_[i] - u * slopes_[i + 1]);
}

std::vector<Vector3d> PointSpline::AtEvenSpeed(std::vector<Vector3d> points,
                                               const std::vector<double>& shares) {
  constexpr int kStepsInSegment = 64;
  const double least = 1e-12 * LengthsAlong(points).back();
  const auto same = [&](const Vector3d& a, const Vector3d& b) { return (a - b).norm() <= least; };
  points.erase(std::ranges::unique(points, same).begin(), points.end());
  if (points.size() == 1) return std::vector(shares.size(), points[0]);
  const PointSpline spline(points, LengthsAlong(points));
  std::vector<double> times = {0};
  std::vector<Vector3d> fine = {points[0]};
  for (size_t i = 1; i < points.size(); ++i) {
    for (int step = 1; step <= kStepsInSegment; ++step) {
      times.push_back(
          std::lerp(spline.times_[i - 1], spline.times_[i], 1.0 * step / kStepsInSegment));
      fine.push_back(spline.At(times.back()));
    }
  }
  const std::vector<double> lengths = LengthsAlong(fine);
  std::vector<Vector3d> places;
  places.reserve(shares.size());
  for (const double share : shares) {
    const auto [i, u] = Locate(lengths, share * lengths.back());
    places.push_back(spline.At(std::lerp(times[i], times[i + 1], u)));
  }
  return places;
}

std::vector<double> LengthsAlong(const std::vector<Vector3d>& points) {
  std::vector<double> lengths(points.size());
  for (size_t i = 1; i < points.size(); ++i)
    lengths[i] = lengths[i - 1] + (points[i] - points[i - 1]).norm();
  return lengths;
}

}  // namespace pegbar::solve
