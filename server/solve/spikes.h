#ifndef PEGBAR_SERVER_SOLVE_SPIKES_H_
#define PEGBAR_SERVER_SOLVE_SPIKES_H_

#include <Eigen/Core>
#include <span>
#include <vector>

namespace pegbar::solve {

struct SpikeRules {
  // A leap is a sudden change of speed. It must be so many times the median of those around it.
  double threshold = 8;
  // In samples.
  int longest = 3;
  // Smaller leaps never count.
  double least = 0;
  // Whether the first sample, or the last, may be a spike by itself.
  bool at_start = false;
  bool at_end = false;
};

// Samples that leap away from their neighbours and back.
struct Spike {
  int first;
  int last;
  int worst;
  double size;  // How far the worst was from where it belongs.
};

// Finds those of [sample, component], in order, and puts them on the curve through their
// neighbours. The times are about one apart.
std::vector<Spike> MendSpikes(std::span<const double> times, const SpikeRules& rules,
                              Eigen::MatrixXd& samples);

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_SPIKES_H_
