#ifndef PEGBAR_SERVER_SOLVE_FILTER_H_
#define PEGBAR_SERVER_SOLVE_FILTER_H_

#include <Eigen/Geometry>
#include <cstdint>
#include <span>
#include <vector>

// Low-pass filters that delay nothing, for evenly spaced samples. Their cost is linear in the count
// of samples, whatever the cutoff.
//
// The cutoff is in cycles a sample: hertz over frames a second. A wave keeps half its height there,
// 98.5% an octave below and 1.5% an octave above. From 0.5 on nothing changes, and less than 1e-4
// counts as that.

namespace pegbar::solve {

enum class Ends : uint8_t {
  // Nothing is assumed of what lies beyond. A straight line or a parabola passes unchanged.
  kOpen,
  // The last sample is the first of the next cycle. What it has drifted from the first is kept.
  kClosed,
};

// Of [sample, component].
Eigen::MatrixXd LowPass(const Eigen::MatrixXd& samples, double cutoff, Ends ends = Ends::kOpen);

// Of unit rotations with either sign. A steady spin passes unchanged, however fast it is.
std::vector<Eigen::Quaterniond> LowPass(std::span<const Eigen::Quaterniond> rotations,
                                        double cutoff, Ends ends = Ends::kOpen);

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_FILTER_H_
