#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_TIMING_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_TIMING_H_

#include <vector>

#include "tests/server/eval/plain/stack.h"

// Which strips play at a frame, how strongly, and where they have got to.

namespace pegbar::plain {

struct Playing {
  const Strip* strip;
  double frame;  // Of the layer, or for a held strip that of its end.
  double fade;
};

// Earliest first.
std::vector<Playing> StripsAt(const Layer& layer, double frame);

struct SourceTime {
  double frame;
  int repeats = 0;  // Those already played. Negative before a loop's offset.
};
SourceTime SourceTimeOf(const Strip& strip, double frame);

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_TIMING_H_
