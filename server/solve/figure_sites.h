#ifndef PEGBAR_SERVER_SOLVE_FIGURE_SITES_H_
#define PEGBAR_SERVER_SOLVE_FIGURE_SITES_H_

#include <array>
#include <map>
#include <utility>
#include <vector>

#include "server/solve/figure_motion.h"

namespace pegbar::solve {

// A figure's mass as shares that add up to 1, by position in FigureSites::massive.
struct MassShares {
  struct Rod {
    int from;
    int to;
    double share;
  };

  std::vector<Rod> rods;
  std::vector<double> at_sites;  // Half of each rod that ends there.
};

// The points of a figure that its terms are about. Each int is a position in `all`.
struct FigureSites {
  static FigureSites Of(const FigureProblem& problem);

  struct Foot {
    std::array<int, 3> pins;  // They fix its position and rotation.
    std::vector<int> parts;   // Its joints and tips.
  };

  std::vector<Site> all;
  int solid = 0;  // The joints and tips, which come first.
  std::vector<std::pair<int, int>> bones;
  std::vector<int> of_joints;  // -1 outside the carrier.
  std::map<int, Foot> feet;    // By joint.

  std::vector<int> massive;
  MassShares unloaded;
  MassShares loaded;
  double load_factor = 1;  // All the mass over the body's.
};

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_FIGURE_SITES_H_
