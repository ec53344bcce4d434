// Highway includes this once for each instruction set.
#if defined(PEGBAR_SERVER_EVAL_KERNELS_MIX_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PEGBAR_SERVER_EVAL_KERNELS_MIX_INL_H_
#undef PEGBAR_SERVER_EVAL_KERNELS_MIX_INL_H_
#else
#define PEGBAR_SERVER_EVAL_KERNELS_MIX_INL_H_
#endif

#include <hwy/highway.h>

#include "server/eval/kernels/lanes.h"
#include "server/eval/kernels/math-inl.h"
#include "server/eval/kernels/sample-inl.h"
#include "server/eval/kernels/scalar.h"

HWY_BEFORE_NAMESPACE();
namespace pegbar::eval::HWY_NAMESPACE {

// Mixes three rows of numbers, each lane at `weight` times its own.
template <MixMode kMode>
HWY_INLINE void MixNumbers(const Row* values, const Row* weights, float weight, Row* pose) {
  for (int lane = 0; lane < kLanes; lane += kStep) {
#pragma GCC unroll 3
    for (int c = 0; c < 3; ++c) {
      const Vec b = Get(pose[c], lane);
      const Vec v = Get(values[c], lane);
      const Vec w = Get(weights[c], lane) * All(weight);
      if constexpr (kMode == MixMode::kReplace) {
        Put(Lerp(b, v, w), pose[c], lane);
      } else if constexpr (kMode == MixMode::kMultiply) {
        Put(b * Lerp(All(1), v, w), pose[c], lane);
      } else {
        Put(kMode == MixMode::kSubtract ? hn::NegMulAdd(v, w, b) : hn::MulAdd(v, w, b), pose[c],
            lane);
      }
    }
  }
}

HWY_NOINLINE inline void CombineScales(const Row* values, const Row* weights, float weight,
                                       float fade, Row* pose) {
  for (int lane = 0; lane < kLanes; lane += kStep) {
    for (int c = 0; c < 3; ++c) {
      const Vec v = Get(values[c], lane);
      const Vec w = Get(weights[c], lane) * All(weight);
      const bool all_or_nothing = hn::AllTrue(Tag(), w * w == w);
      const Vec power = all_or_nothing ? Lerp(All(1), v, w) : SignedPower(v, w);
      const Vec factor = fade == 1 ? power : hn::MulAdd(power - All(1), All(fade), All(1));
      Put(Get(pose[c], lane) * factor, pose[c], lane);
    }
  }
}

template <MixMode kMode>
HWY_INLINE void MixSumsOrScales(const Row* values, const Part& part, float weight, float fade,
                                Row* pose) {
  if (kMode == MixMode::kCombine && part.form == Form::kScale) {
    CombineScales(values, part.weights.data(), weight, fade, pose);
  } else {
    MixNumbers<kMode>(values, part.weights.data(), weight * fade, pose);
  }
}

// Mixes unit quaternions.
template <MixMode kMode>
HWY_INLINE void MixRotations(const Row* values, const Part& part, float weight, Row* pose) {
  for (int lane = 0; lane < kLanes; lane += kStep) {
    const Quat b = GetQuat(pose, lane);
    Quat v = GetQuat(values, lane);
    const Vec w = Get(part.weights[0], lane) * All(weight);
    const bool all_or_nothing = hn::AllTrue(Tag(), w * w == w);
    if constexpr (kMode == MixMode::kReplace) {
      if (!all_or_nothing) v = Slerp(b, v, w);
    } else {
      const Vec side = hn::CopySignToAbs(All(1), v.w);
      const Vec turn = kMode == MixMode::kSubtract ? hn::Neg(side) : side;
      v = {v.w * side, v.x * turn, v.y * turn, v.z * turn};
      v = Product(b, all_or_nothing ? v : Slerp(NoRotation(), v, w));
    }
    PutQuat(part.full ? v : Choose(w > All(0), v, b), pose, lane);
  }
}

template <MixMode kMode>
HWY_INLINE void MixEulerHints(const Row* angles, const Part& part, float weight, Row* hints) {
  constexpr MixMode kAngleMode = kMode == MixMode::kMultiply ? MixMode::kCombine : kMode;
  MixNumbers<kAngleMode>(angles, part.hint_weights.data(), weight, hints);
}

// Samples a part whose curves write rotations, and makes unit quaternions of them.
template <MixMode kMode>
HWY_INLINE void SampleAsRotations(const MixJob& job, const Part& part, const PartView& view,
                                  const Moment& moment, Row* rotations, Row* out) {
  Row* hints = rotations + kRowsToHints;
  if (part.form == Form::kEuler) {
    SampleCurves<3>(view, moment, out);
  } else {
    SampleCurves<4>(view, moment, out);
  }
  if (part.partly_keyed) {
    CompleteRotations(part, kMode == MixMode::kReplace ? rotations : nullptr, out);
  }
  if (part.form == Form::kEuler) {
    if (job.keep_euler_hints) MixEulerHints<kMode>(out, part, job.weight * job.fade, hints);
    const solve::EulerAxes axes = solve::AxesOf(part.order);
    for (int lane = 0; lane < kLanes; lane += kStep) EulerToQuat(axes, out, lane);
  } else if (part.form == Form::kQuaternion) {
    for (int lane = 0; lane < kLanes; lane += kStep) {
      PutQuat(Normalized(GetQuat(out, lane)), out, lane);
    }
  } else {
    AxisAnglesToQuaternions(out);
  }
}

HWY_NOINLINE inline void MixRarePart(const MixJob& job, const Part& part, const PartView& view,
                                     const Moment& moment, Row* rows) {
  Row values[4];
  if (part.form == Form::kArc) {
    SampleRotations(view, moment, values);
  } else if (ComponentsOf(part.form) == 4) {
    SampleCurves<4>(view, moment, values);
  } else {
    SampleCurves<3>(view, moment, values);
  }
  MixByLane(part, values, job.mode, job.weight, job.fade, rows);
}

// These two are Replace for a full part, whose lanes all have one weight.

HWY_INLINE void ReplaceNumbers(const Row* values, float weight, Row* pose) {
  for (int lane = 0; lane < kLanes; lane += kStep) {
#pragma GCC unroll 3
    for (int c = 0; c < 3; ++c) {
      Put(Lerp(Get(pose[c], lane), Get(values[c], lane), All(weight)), pose[c], lane);
    }
  }
}

HWY_INLINE void ReplaceRotations(const Row* values, float weight, const ArcSeries& arc, Row* pose) {
  for (int lane = 0; lane < kLanes; lane += kStep) {
    const Quat b = GetQuat(pose, lane);
    const Quat v = GetQuat(values, lane);
    const Vec cosine = Dot(b, v);
    if (hn::AllTrue(Tag(), hn::Abs(cosine) >= All(ArcSeries::kLeastCosine))) [[likely]] {
      const auto [of_b, of_v] = arc.At<kMaxArcTerms>(cosine);
      PutQuat(WeightedSum(b, hn::CopySignToAbs(of_b, cosine), v, of_v), pose, lane);
    } else {
      PutQuat(Slerp(b, v, All(weight)), pose, lane);
    }
  }
}

template <MixMode kMode>
HWY_NOINLINE void MixParts(const MixJob& job, Row* pose) {
  const Moment moment(job);
  const float weight = job.weight * job.fade;
  const bool overwrites = kMode == MixMode::kReplace && weight == 1;
  const ArcSeries arc(weight);
  const PartView* view = job.views;
  for (const Part& part : job.parts) FetchAhead(part, *view++, moment);
  view = job.views;
  for (const Part& part : job.parts) {
    Row* rows = pose + part.first_row;
    Row sampled[4];
    const bool direct = overwrites && part.full;
    const bool evenly = kMode == MixMode::kReplace && part.full;
    Row* values = direct ? rows : sampled;
    if (part.form == Form::kSum || part.form == Form::kScale) {
      SampleCurves<3>(*view++, moment, values);
      if (direct) continue;
      evenly ? ReplaceNumbers(values, weight, rows)
             : MixSumsOrScales<kMode>(values, part, job.weight, job.fade, rows);
      continue;
    }
    if (part.separate || part.form == Form::kDiscrete) [[unlikely]] {
      MixRarePart(job, part, *view++, moment, rows);
      continue;
    }
    if (part.form == Form::kArc) {
      SampleRotations(*view++, moment, values);
    } else {
      SampleAsRotations<kMode>(job, part, *view++, moment, rows, values);
    }
    if (direct) continue;
    evenly ? ReplaceRotations(values, weight, arc, rows)
           : MixRotations<kMode>(values, part, weight, rows);
  }
}

// Calls `run` with the mode as its template argument.
template <typename Run>
HWY_INLINE void WithMode(MixMode mode, const Run& run) {
  switch (mode) {
    case MixMode::kReplace:
      return run.template operator()<MixMode::kReplace>();
    case MixMode::kCombine:
      return run.template operator()<MixMode::kCombine>();
    case MixMode::kAdd:
      return run.template operator()<MixMode::kAdd>();
    case MixMode::kSubtract:
      return run.template operator()<MixMode::kSubtract>();
    case MixMode::kMultiply:
      return run.template operator()<MixMode::kMultiply>();
  }
}

inline void MixClipKernel(const MixJob& job, Row* pose) {
  WithMode(job.mode, [&]<MixMode kMode>() { MixParts<kMode>(job, pose); });
}

}  // namespace pegbar::eval::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
