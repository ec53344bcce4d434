#ifndef PEGBAR_SERVER_EVAL_KERNELS_SCALAR_H_
#define PEGBAR_SERVER_EVAL_KERNELS_SCALAR_H_

#include <span>

#include "server/eval/kernels/lanes.h"

// The rare steps of a frame, done a lane at a time.

namespace pegbar::eval {

void SampleExactly(std::span<const ExactCurve> curves, double frame, Row* out);

// Fills in the components of `values` that a part does not key: from the rotations `beneath`, or
// if that is null with those of no rotation.
void CompleteRotations(const Part& part, const Row* beneath, Row* values);

void AxisAnglesToQuaternions(Row* values);

// Mixes a part that is discrete or separate.
void MixByLane(const Part& part, const Row* values, MixMode mode, float weight, float fade,
               Row* rows);

// Rewrites the tie's numbers in the lanes where they are out of date.
void SplitByLane(const Tie& tie, Row* pose);

// One lane's rotation as three or four numbers.
void ReadEuler(const Row* rotations, const Row* euler_hints, int lane, solve::EulerOrder order,
               float* out);
void ReadAxisAngle(const Row* rotations, int lane, float* out);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_KERNELS_SCALAR_H_
