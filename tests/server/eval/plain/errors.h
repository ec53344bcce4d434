#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_ERRORS_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_ERRORS_H_

#include <span>
#include <vector>

#include "pegbar/v1/pose.pb.h"

namespace pegbar::plain {

// How far each target of a pose is from the expected one. A position counts against the pose's
// size, an axis against its length, and a property's number against its size, or each against 1 if
// that is more.
std::vector<double> Errors(const v1::PoseLayout& layout, std::span<const double> expected,
                           std::span<const double> pose);

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_ERRORS_H_
