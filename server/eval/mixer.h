#ifndef PEGBAR_SERVER_EVAL_MIXER_H_
#define PEGBAR_SERVER_EVAL_MIXER_H_

#include "server/eval/program.h"

namespace pegbar::eval {

// Runs a performer's steps at one frame. `pages` has the frame's page of each of the program's
// clips. `poses` has room for as many as the steps need, and the first gets the result.
void MixLayers(const Program& program, const Performer& performer, double frame,
               const ClipPage* const* pages, Row* poses);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_MIXER_H_
