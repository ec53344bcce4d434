#ifndef PEGBAR_SERVER_SOLVE_FIGURE_TUCK_H_
#define PEGBAR_SERVER_SOLVE_FIGURE_TUCK_H_

#include "server/solve/figure_motion.h"

namespace pegbar::solve {

// Sets the samples' `tuck` in each flight whose feet would strike something lower than the hips.
// Bending a straight knee does not at first shorten the leg, so a solver that is left to itself
// swings the legs over stiff.
void TuckOverObstacles(FigureProblem& problem);

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_FIGURE_TUCK_H_
