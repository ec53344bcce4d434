#ifndef PEGBAR_SERVER_SOLVE_BAND_MATRIX_H_
#define PEGBAR_SERVER_SOLVE_BAND_MATRIX_H_

#include <Eigen/Core>
#include <span>
#include <vector>

namespace pegbar::solve {

// A symmetric, positive matrix whose entries all lie near the diagonal. Solving with it takes time
// in proportion to its size.
class BandMatrix {
 public:
  // Entries are less than `width` from the diagonal.
  BandMatrix(int size, int width);

  void Clear();
  // Adds weight · v · vᵀ, where v has at most `width` values from `first` on, and is 0 elsewhere.
  void AddOuterProduct(int first, std::span<const double> values, double weight);
  void AddToDiagonal(double value);

  // Replaces it with its Cholesky factor. A direction in which it is singular is held still.
  void Factor();
  // After Factor: the x for which it gave `right`.
  Eigen::VectorXd Solve(Eigen::VectorXd right) const;

 private:
  // Indexed by column, up to the diagonal.
  double* Row(int row) { return entries_.data() + Offset(row); }
  const double* Row(int row) const { return entries_.data() + Offset(row); }
  size_t Offset(int row) const { return static_cast<size_t>(row + 1) * (width_ - 1); }

  int width_;
  std::vector<double> entries_;
  std::vector<int> starts_;  // For each row, its first column that may not be 0.
};

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_BAND_MATRIX_H_
