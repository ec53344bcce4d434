#ifndef PEGBAR_SERVER_EVAL_KERNELS_KERNELS_H_
#define PEGBAR_SERVER_EVAL_KERNELS_KERNELS_H_

#include <span>

#include "server/eval/kernels/lanes.h"

// The per-frame work, on the best instruction set of the machine. No allocation and no locks.

namespace pegbar::eval {

void MixClip(const MixJob& job, Row* pose);

void ComputeWorld(const WorldJob& job);

// Makes NaN zero, and infinities the largest floats. Only huge inputs lead to either.
void MakeFinite(std::span<float> values);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_KERNELS_KERNELS_H_
