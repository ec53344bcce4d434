#ifndef PEGBAR_SERVER_EVAL_KERNELS_KERNELS_H_
#define PEGBAR_SERVER_EVAL_KERNELS_KERNELS_H_

#include <span>

#include "server/eval/kernels/lanes.h"

// The per-frame work, on the best instruction set of the machine. No allocation and no locks.

namespace pegbar::eval {

void MixClip(const MixJob& job, Row* pose);

void MixPose(const PoseMixJob& job, Row* pose);

// The job's mode plays no part. A divisor of 0 means the sum of the weights, or at least 1.
void AddToAverage(const PoseMixJob& job, const Average& average);
void FinishAverage(std::span<const Part> parts, float divisor, const Average& average);

void BlendPoses(const BlendJob& job, Row* pose);

// Leaves in those parts of the pose what must be combined onto `reference` to give it.
void DivideOut(std::span<const Part> parts, const Row* reference, bool keep_euler_hints, Row* pose);

// Of `differences`, which are to be combined onto a pose, only the locations change.
void Convert(std::span<const Conversion> conversions, bool differences, Row* pose);

// Brings the separate numbers up to date with the rotations, and the reverse.
void SplitRotations(std::span<const Tie> ties, Row* pose);
void JoinRotations(std::span<const Tie> ties, Row* pose);

// Returns false if a matrix may not be finite.
bool ComputeWorld(const WorldJob& job);

// Makes NaN zero, and infinities the largest floats. Only huge inputs lead to either.
void MakeFinite(std::span<float> values);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_KERNELS_KERNELS_H_
