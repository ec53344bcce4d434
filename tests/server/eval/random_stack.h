#ifndef PEGBAR_TESTS_SERVER_EVAL_RANDOM_STACK_H_
#define PEGBAR_TESTS_SERVER_EVAL_RANDOM_STACK_H_

#include "server/edit/apply.h"

namespace pegbar::testing {

// Keys lie from about this frame to its negative, so over several pages.
inline constexpr double kRandomStackReach = 70;

// Makes the Animation "shot" on a random skeleton, with nested and masked layers of every mode and
// channels of every kind. A layer writes each rotation in only one way.
edit::Edits RandomStack(unsigned seed);

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SERVER_EVAL_RANDOM_STACK_H_
