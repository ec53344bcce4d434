#ifndef PEGBAR_SERVER_CURVE_SMOOTHING_H_
#define PEGBAR_SERVER_CURVE_SMOOTHING_H_

#include <span>
#include <vector>

#include "server/curve/key.h"

namespace pegbar::curve {

// The second pass of RecalculateHandles: tilts the handles of two or more keys so that
// acceleration is continuous through every fully automatic key that is not `locked`. Keys that
// share a frame must be locked. If `looped`, the two end keys are smoothed as one.
void SmoothHandles(std::span<Key> keys, const std::vector<bool>& locked, bool looped);

}  // namespace pegbar::curve

#endif  // PEGBAR_SERVER_CURVE_SMOOTHING_H_
