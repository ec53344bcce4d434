// Highway includes this once for each instruction set.
#if defined(PEGBAR_SERVER_EVAL_KERNELS_GROUP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PEGBAR_SERVER_EVAL_KERNELS_GROUP_INL_H_
#undef PEGBAR_SERVER_EVAL_KERNELS_GROUP_INL_H_
#else
#define PEGBAR_SERVER_EVAL_KERNELS_GROUP_INL_H_
#endif

#include <hwy/highway.h>

#include "server/eval/kernels/lanes.h"
#include "server/eval/kernels/math-inl.h"
#include "server/eval/kernels/mix-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pegbar::eval::HWY_NAMESPACE {

template <MixMode kMode>
HWY_NOINLINE void MixPoseParts(const PoseMixJob& job, Row* pose) {
  const float weight = job.weight * job.fade;
  const ArcSeries arc(weight);
  for (const Part& part : job.parts) {
    const Row* values = job.values + part.first_row;
    Row* rows = pose + part.first_row;
    if (part.separate || part.form == Form::kDiscrete) [[unlikely]] {
      MixByLane(part, values, kMode, job.weight, job.fade, rows);
    } else if (part.form != Form::kArc) {
      MixSumsOrScales<kMode>(values, part, job.weight, job.fade, rows);
    } else {
      MixRotations<kMode>(values, part, weight, part.unmasked ? &arc : nullptr, rows);
      if (job.keep_euler_hints)
        MixEulerHints<kMode>(values + kRowsToHints, part, weight, rows + kRowsToHints);
    }
  }
}

inline void MixPoseKernel(const PoseMixJob& job, Row* pose) {
  WithMode(job.mode, [&]<MixMode kMode>() { MixPoseParts<kMode>(job, pose); });
}

HWY_INLINE void AddRow(const Average& average, int row, int lane, Vec value, Vec weight) {
  const Vec difference = value - Get(average.start[row], lane);
  Put(hn::MulAdd(difference, weight, Get(average.sums[row], lane)), average.sums[row], lane);
  Put(Get(average.weights[row], lane) + weight, average.weights[row], lane);
}

// The sum holds the heaviest value so far, and the weights its weight.
HWY_INLINE void KeepHeaviest(const Average& average, int row, int lane, Vec value, Vec weight) {
  const Vec heaviest = Get(average.weights[row], lane);
  Put(hn::IfThenElse(weight >= heaviest, value, Get(average.sums[row], lane)), average.sums[row],
      lane);
  Put(hn::Max(weight, heaviest), average.weights[row], lane);
}

inline void AddToAverageKernel(const PoseMixJob& job, const Average& average) {
  for (const Part& part : job.parts) {
    const bool rotations = part.form == Form::kArc;
    for (int lane = 0; lane < kLanes; lane += kStep) {
      const int first_number = part.first_row + (rotations ? kRowsToHints : 0);
      for (int c = 0; c < (rotations ? 3 : ComponentsOf(part.form)); ++c) {
        const Vec value = Get(job.values[first_number + c], lane);
        const Vec weight = Get(part.weights[IsRotation(part.form) ? 0 : c], lane) * All(job.weight);
        if (part.form == Form::kDiscrete) {
          KeepHeaviest(average, first_number + c, lane, value, weight);
        } else {
          AddRow(average, first_number + c, lane, value, weight);
        }
      }
      if (!rotations) continue;
      const Vec side = hn::CopySignToAbs(All(1), Dot(GetQuat(average.start + part.first_row, lane),
                                                     GetQuat(job.values + part.first_row, lane)));
      for (int row = part.first_row; row < part.first_row + 4; ++row) {
        AddRow(average, row, lane, Get(job.values[row], lane) * side,
               Get(part.weights[0], lane) * All(job.weight));
      }
    }
  }
}

HWY_INLINE void FinishRows(const Average& average, int first, int count, int lane, float divisor) {
  for (int row = first; row < first + count; ++row) {
    const Vec by = divisor > 0 ? All(divisor) : hn::Max(Get(average.weights[row], lane), All(1));
    Put(Get(average.start[row], lane) + Get(average.sums[row], lane) / by, average.start[row],
        lane);
  }
}

inline void FinishAverageKernel(std::span<const Part> parts, float divisor,
                                const Average& average) {
  for (const Part& part : parts) {
    for (int lane = 0; lane < kLanes; lane += kStep) {
      if (part.form == Form::kDiscrete) {
        for (int row = part.first_row; row < part.first_row + 3; ++row) {
          Put(hn::IfThenElse(Get(average.weights[row], lane) > All(0), Get(average.sums[row], lane),
                             Get(average.start[row], lane)),
              average.start[row], lane);
        }
        continue;
      }
      FinishRows(average, part.first_row, ComponentsOf(part.form), lane, divisor);
      if (part.form != Form::kArc) continue;
      FinishRows(average, part.first_row + kRowsToHints, 3, lane, divisor);
      Row* rotations = average.start + part.first_row;
      PutQuat(Normalized(GetQuat(rotations, lane)), rotations, lane);
    }
  }
}

}  // namespace pegbar::eval::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
