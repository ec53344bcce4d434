#include "server/solve/band_matrix.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pegbar::solve {
namespace {

using Run = Eigen::Map<Eigen::VectorXd>;
using ConstRun = Eigen::Map<const Eigen::VectorXd>;

double Dot(const double* a, const double* b, int first, int end) {
  return ConstRun(a + first, end - first).dot(ConstRun(b + first, end - first));
}

}  // namespace

BandMatrix::BandMatrix(int size, int width)
    : width_(width), entries_(static_cast<size_t>(size) * width), starts_(size) {
  Clear();
}

void BandMatrix::Clear() {
  std::ranges::fill(entries_, 0);
  std::iota(starts_.begin(), starts_.end(), 0);
}

void BandMatrix::AddOuterProduct(int first, std::span<const double> values, double weight) {
  for (int i = 0; i < std::ssize(values); ++i) {
    if (values[i] == 0) continue;
    Run(Row(first + i) + first, i + 1) += weight * values[i] * ConstRun(values.data(), i + 1);
    starts_[first + i] = std::min(starts_[first + i], first);
  }
}

void BandMatrix::AddToDiagonal(double value) {
  for (int i = 0; i < std::ssize(starts_); ++i) Row(i)[i] += value;
}

// The diagonal ends up holding reciprocals.
void BandMatrix::Factor() {
  constexpr double kLeastPivot = 1e-15;
  for (int i = 0; i < std::ssize(starts_); ++i) {
    double* row = Row(i);
    for (int j = starts_[i]; j < i; ++j) {
      const double* above = Row(j);
      row[j] = (row[j] - Dot(row, above, std::max(starts_[i], starts_[j]), j)) * above[j];
    }
    const double pivot = row[i] - Dot(row, row, starts_[i], i);
    row[i] = pivot > kLeastPivot * row[i] ? 1 / std::sqrt(pivot) : 0;
  }
}

Eigen::VectorXd BandMatrix::Solve(Eigen::VectorXd right) const {
  const auto size = static_cast<int>(starts_.size());
  for (int i = 0; i < size; ++i)
    right[i] = (right[i] - Dot(Row(i), right.data(), starts_[i], i)) * Row(i)[i];
  for (int i = size - 1; i >= 0; --i) {
    right[i] *= Row(i)[i];
    const int length = i - starts_[i];
    right.segment(starts_[i], length) -= right[i] * ConstRun(Row(i) + starts_[i], length);
  }
  return right;
}

}  // namespace pegbar::solve
