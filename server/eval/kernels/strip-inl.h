// Highway includes this once for each instruction set.
#if defined(PEGBAR_SERVER_EVAL_KERNELS_STRIP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PEGBAR_SERVER_EVAL_KERNELS_STRIP_INL_H_
#undef PEGBAR_SERVER_EVAL_KERNELS_STRIP_INL_H_
#else
#define PEGBAR_SERVER_EVAL_KERNELS_STRIP_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "server/eval/kernels/lanes.h"
#include "server/eval/kernels/math-inl.h"
#include "server/eval/kernels/scalar.h"

HWY_BEFORE_NAMESPACE();
namespace pegbar::eval::HWY_NAMESPACE {

HWY_INLINE hn::Mask<Tag> Equal(const Quat& a, const Quat& b) {
  return hn::And(hn::And(a.w == b.w, a.x == b.x), hn::And(a.y == b.y, a.z == b.z));
}

HWY_INLINE Quat Conjugate(const Quat& q) { return {q.w, hn::Neg(q.x), hn::Neg(q.y), hn::Neg(q.z)}; }

HWY_INLINE void BlendRows(const BlendJob& job, int first, int end, Row* pose) {
  for (int row = first; row < end; ++row) {
    for (int lane = 0; lane < kLanes; lane += kStep) {
      const Vec from = Get(pose[row], lane);
      Put(hn::MulAdd(Get(job.values[row], lane) - from, All(job.share), from), pose[row], lane);
    }
  }
}

inline void BlendPosesKernel(const BlendJob& job, Row* pose) {
  const PoseShape& shape = job.shape;
  const int first_other = shape.blocks * kRowsInBlock;
  for (int block = 0; block < first_other; block += kRowsInBlock) {
    BlendRows(job, block, block + kRotationRow, pose);
    BlendRows(job, block + kScaleRow, block + (job.keep_euler_hints ? kRowsInBlock : kEulerHintRow),
              pose);
    for (int lane = 0; lane < kLanes; lane += kStep) {
      const Quat from = GetQuat(pose + block + kRotationRow, lane);
      const Quat to = GetQuat(job.values + block + kRotationRow, lane);
      const auto same = Equal(from, to);
      if (hn::AllTrue(Tag(), same)) continue;
      PutQuat(Choose(same, from, Slerp(to, from, All(1 - job.share))), pose + block + kRotationRow,
              lane);
    }
  }
  BlendRows(job, first_other, shape.discrete, pose);
  BlendRows(job, shape.separate, shape.rows, pose);
  if (job.takes_discrete) {
    std::copy(job.values + shape.discrete, job.values + shape.separate, pose + shape.discrete);
  }
}

template <int kRows>
HWY_INLINE void SubtractRows(const Row* by, int lane, Row* rows) {
#pragma GCC unroll 4
  for (int row = 0; row < kRows; ++row)
    Put(Get(rows[row], lane) - Get(by[row], lane), rows[row], lane);
}

HWY_INLINE void DivideScales(const Row* by, int lane, Row* rows) {
#pragma GCC unroll 3
  for (int row = 0; row < 3; ++row) {
    const Vec r = Get(by[row], lane);
    Put(hn::IfThenElse(r == All(0), All(1), Get(rows[row], lane) / r), rows[row], lane);
  }
}

inline void DivideOutKernel(std::span<const Part> parts, const Row* reference,
                            bool keep_euler_hints, Row* pose) {
  for (const Part& part : parts) {
    const Row* by = reference + part.first_row;
    Row* rows = pose + part.first_row;
    for (int lane = 0; lane < kLanes; lane += kStep) {
      if (part.form == Form::kSum || part.form == Form::kEuler) {
        SubtractRows<3>(by, lane, rows);
      } else if (part.form == Form::kScale) {
        DivideScales(by, lane, rows);
      } else if (part.form == Form::kArc) {
        PutQuat(Product(Conjugate(GetQuat(by, lane)), GetQuat(rows, lane)), rows, lane);
        if (keep_euler_hints) SubtractRows<3>(by + kRowsToHints, lane, rows + kRowsToHints);
      } else if (part.form == Form::kQuaternion) {
        PutQuat(Product(Conjugate(Normalized(GetQuat(by, lane))), GetQuat(rows, lane)), rows, lane);
      } else if (part.form == Form::kAxisAngle) {
        SubtractRows<4>(by, lane, rows);
      }
    }
  }
}

inline void ConvertKernel(std::span<const Conversion> conversions, bool differences, Row* pose) {
  for (const Conversion& conversion : conversions) {
    Row* block = pose + conversion.first_row;
    for (int lane = 0; lane < kLanes; lane += kStep) {
      const Quat turn = GetQuat(conversion.rotation.data(), lane);
      const Vec scale = Get(conversion.scale, lane);
      const Quat location{All(0), Get(block[kLocationRow], lane),
                          Get(block[kLocationRow + 1], lane), Get(block[kLocationRow + 2], lane)};
      const Quat turned = Product(Product(turn, location), Conjugate(turn));
      const Vec axes[3] = {turned.x, turned.y, turned.z};
      for (int c = 0; c < 3; ++c) {
        const Vec move = differences ? All(0) : Get(conversion.move[c], lane);
        Put(hn::MulAdd(axes[c], scale, move), block[kLocationRow + c], lane);
        if (!differences) Put(Get(block[kScaleRow + c], lane) * scale, block[kScaleRow + c], lane);
      }
      if (differences) continue;
      PutQuat(Product(turn, GetQuat(block + kRotationRow, lane)), block + kRotationRow, lane);
    }
  }
}

inline void JoinRotationsKernel(std::span<const Tie> ties, Row* pose) {
  for (const Tie& tie : ties) {
    const Row* numbers = pose + tie.separate_row;
    Row joined[4]{};
    std::copy_n(numbers, ComponentsOf(tie.form), joined);
    if (tie.form == Form::kAxisAngle) AxisAnglesToQuaternions(joined);
    for (int lane = 0; lane < kLanes; lane += kStep) {
      const auto tied = Get(tie.lanes, lane) > All(0);
      if (tie.form == Form::kEuler) {
        EulerToQuat(solve::AxesOf(tie.order), joined, lane);
        for (int c = 0; c < 3; ++c) {
          Row& hint = pose[tie.rotation_row + kRowsToHints + c];
          Put(hn::IfThenElse(tied, Get(numbers[c], lane), Get(hint, lane)), hint, lane);
        }
      }
      const Quat rotation = Normalized(GetQuat(joined, lane));
      for (Row* rows : {pose + tie.rotation_row, pose + tie.settled_row}) {
        PutQuat(Choose(tied, rotation, GetQuat(rows, lane)), rows, lane);
      }
    }
  }
}

inline void SplitRotationsKernel(std::span<const Tie> ties, Row* pose) {
  for (const Tie& tie : ties) {
    for (int lane = 0; lane < kLanes; lane += kStep) {
      const auto settled =
          Equal(GetQuat(pose + tie.rotation_row, lane), GetQuat(pose + tie.settled_row, lane));
      if (hn::AllTrue(Tag(), hn::Or(settled, Get(tie.lanes, lane) == All(0)))) continue;
      SplitByLane(tie, pose);
      break;
    }
  }
}

}  // namespace pegbar::eval::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
