#ifndef PEGBAR_SERVER_CURVE_EASING_H_
#define PEGBAR_SERVER_CURVE_EASING_H_

#include "server/curve/key.h"

namespace pegbar::curve {

// The value at `frame`, which lies strictly between two keys, under Robert Penner's easing
// equations. The interpolation of `from` is kSine or later.
double EasedValue(const Key& from, const Key& to, double frame);

}  // namespace pegbar::curve

#endif  // PEGBAR_SERVER_CURVE_EASING_H_
