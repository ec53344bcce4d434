#include "server/solve/filter.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>

#include "server/solve/rotation.h"

// A Whittaker smoother: the curve x that makes |x − samples|² + |third differences of x|² / k⁶
// least, where k is 2 sin(π cutoff).

namespace pegbar::solve {
namespace {

using Complex = std::complex<double>;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::Quaterniond;
using std::numbers::pi;

constexpr double kLowestCutoff = 1e-4;
constexpr int kBand = 4;

// By Givens rotations, as the normal equations would lose all their digits at a low cutoff.
void SmoothOpen(double k, MatrixXd& values) {
  using Row = std::array<double, kBand>;
  const Index count = values.rows();
  const double weight = 1 / (k * k * k);
  std::vector<Row> triangle(count, Row{1, 0, 0, 0});  // Each from its diagonal on.
  std::vector<double> left_over(values.cols());
  for (Index first = 0; first + kBand <= count; ++first) {
    Row row = {-weight, 3 * weight, -3 * weight, weight};
    std::ranges::fill(left_over, 0);
    for (int step = 0; step < kBand; ++step) {
      Row& pivot = triangle[first + step];
      const double length = std::sqrt(pivot[0] * pivot[0] + row[step] * row[step]);
      const auto rotate = [cos = pivot[0] / length, sin = row[step] / length](double& a,
                                                                              double& b) {
        const double turned = cos * a + sin * b;
        b = cos * b - sin * a;
        a = turned;
      };
      for (int i = step; i < kBand; ++i) rotate(pivot[i - step], row[i]);
      for (Index c = 0; c < values.cols(); ++c) rotate(values(first + step, c), left_over[c]);
    }
  }
  for (Index c = 0; c < values.cols(); ++c) {
    for (Index i = count - 1; i >= 0; --i) {
      for (int j = 1; j < kBand && i + j < count; ++j)
        values(i, c) -= triangle[i][j] * values(i + j, c);
      values(i, c) /= triangle[i][0];
    }
  }
}

// One pole, run over a cycle from the state in which endless repeats leave it.
void RunRound(Complex pole, std::vector<Complex>& cycle) {
  Complex state = 0;
  for (const Complex& value : cycle) state = value + pole * (state - value);
  state /= 1.0 - std::pow(pole, static_cast<double>(cycle.size()));
  for (Complex& value : cycle) value = state = value + pole * (state - value);
}

// On a cycle, the smoother is three poles that each run forwards and backwards.
void SmoothClosed(double k, MatrixXd& values) {
  const Index period = values.rows() - 1;
  std::vector<Complex> cycle(period);
  for (Index c = 0; c < values.cols(); ++c) {
    for (Index i = 0; i < period; ++i) cycle[i] = values(i, c);
    for (const double angle : {pi / 3, -pi / 3, pi}) {
      const Complex half = std::polar(k * k / 2, angle);
      Complex pole = 1.0 - half + std::sqrt(half * (half - 2.0));
      if (std::abs(pole) > 1) pole = 1.0 / pole;
      for (int way = 0; way < 2; ++way) {
        RunRound(pole, cycle);
        std::ranges::reverse(cycle);
      }
    }
    for (Index i = 0; i <= period; ++i) values(i, c) = cycle[i % period].real();
  }
}

// A slow motion that stays near the rotations, by turning as they do on the whole. For a closed
// sequence it ends as far from them as it begins.
std::vector<Quaterniond> Guide(std::span<const Quaterniond> rotations, double cutoff, Ends ends) {
  const Index count = std::ssize(rotations);
  MatrixXd turned = MatrixXd::Zero(count, 3);
  for (Index i = 1; i < count; ++i) {
    const Eigen::Vector3d step = ToRotationVector(rotations[i] * rotations[i - 1].conjugate());
    turned.row(i) = turned.row(i - 1) + step.transpose();
  }
  turned = LowPass(turned, cutoff, ends);
  std::vector<Quaterniond> guide(count, rotations[0]);
  for (Index i = 1; i < count; ++i) {
    const Eigen::Vector3d step = (turned.row(i) - turned.row(i - 1)).transpose();
    guide[i] = (FromRotationVector(step) * guide[i - 1]).normalized();
  }
  if (ends == Ends::kOpen) return guide;
  const Quaterniond gap = guide.back().conjugate() * rotations.back();
  for (Index i = 1; i < count; ++i)
    guide[i] *= Power(gap, static_cast<double>(i) / static_cast<double>(count - 1));
  return guide;
}

}  // namespace

MatrixXd LowPass(const MatrixXd& samples, double cutoff, Ends ends) {
  const Index count = samples.rows();
  if (count < 3 || !(cutoff < 0.5)) return samples;
  MatrixXd line(count, samples.cols());
  for (Index c = 0; c < samples.cols(); ++c) {
    const double slope = (samples(count - 1, c) - samples(0, c)) / static_cast<double>(count - 1);
    for (Index i = 0; i < count; ++i) line(i, c) = samples(0, c) + slope * static_cast<double>(i);
  }
  MatrixXd rest = samples - line;
  if (rest.isZero(0)) return samples;
  const double k = 2 * std::sin(pi * std::max(cutoff, kLowestCutoff));
  ends == Ends::kOpen ? SmoothOpen(k, rest) : SmoothClosed(k, rest);
  return line + rest;
}

// The components of a quaternion that goes round would cancel out, so it is their offsets from a
// guide that are filtered.
std::vector<Quaterniond> LowPass(std::span<const Quaterniond> rotations, double cutoff, Ends ends) {
  const Index count = std::ssize(rotations);
  const auto is_first = [&](const Quaterniond& q) { return q.coeffs() == rotations[0].coeffs(); };
  if (count < 3 || !(cutoff < 0.5) || std::ranges::all_of(rotations, is_first))
    return {rotations.begin(), rotations.end()};
  std::vector<Quaterniond> result = Guide(rotations, cutoff / 3, ends);
  MatrixXd offsets(count, 4);
  Eigen::Vector4d last = Quaterniond::Identity().coeffs();
  for (Index i = 0; i < count; ++i) {
    const Eigen::Vector4d offset = (result[i].conjugate() * rotations[i]).coeffs();
    last = (offset.dot(last) < 0 ? -1.0 : 1.0) * offset;
    offsets.row(i) = last;
  }
  offsets = LowPass(offsets, cutoff, ends);
  for (Index i = 0; i < count; ++i)
    result[i] *= Normalized(Quaterniond(Eigen::Vector4d(offsets.row(i))));
  return result;
}

}  // namespace pegbar::solve
