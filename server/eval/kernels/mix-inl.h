// Highway includes this once for each instruction set.
#if defined(PEGBAR_SERVER_EVAL_KERNELS_MIX_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PEGBAR_SERVER_EVAL_KERNELS_MIX_INL_H_
#undef PEGBAR_SERVER_EVAL_KERNELS_MIX_INL_H_
#else
#define PEGBAR_SERVER_EVAL_KERNELS_MIX_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <utility>

#include "server/eval/kernels/lanes.h"
#include "server/eval/kernels/math-inl.h"
#include "server/eval/kernels/sample-inl.h"
#include "server/eval/kernels/scalar.h"

HWY_BEFORE_NAMESPACE();
namespace pegbar::eval::HWY_NAMESPACE {

// A part's weights for its first `components`. Null if all are 1, which saves reading them.
HWY_INLINE const Row* WeightsOf(const Part& part, int components) {
  const int keyed = components == 1 ? part.keyed[0] : part.keyed[0] & part.keyed[1] & part.keyed[2];
  return part.unmasked && keyed == 0xff ? nullptr : part.weights.data();
}

HWY_INLINE Vec Weighted(const Row* weights, int component, int lane, float weight) {
  return weights ? Get(weights[component], lane) * All(weight) : All(weight);
}

// Mixes three rows of numbers, each lane at `weight` times its own.
template <MixMode kMode>
HWY_INLINE void MixNumbers(const Row* values, const Row* weights, float weight, Row* pose) {
  for (int lane = 0; lane < kLanes; lane += kStep) {
#pragma GCC unroll 3
    for (int c = 0; c < 3; ++c) {
      const Vec b = Get(pose[c], lane);
      const Vec v = Get(values[c], lane);
      const Vec w = Weighted(weights, c, lane, weight);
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

HWY_NOINLINE inline void CombineAnyScales(const Row* values, const Row* weights, float weight,
                                          float fade, int lane, Row* pose) {
  for (int c = 0; c < 3; ++c) {
    const Vec v = Get(values[c], lane);
    const Vec w = Weighted(weights, c, lane, weight);
    const bool all_or_nothing = hn::AllTrue(Tag(), w * w == w);
    const Vec power = all_or_nothing ? Lerp(All(1), v, w) : SignedPower(v, w);
    const Vec factor = fade == 1 ? power : hn::MulAdd(power - All(1), All(fade), All(1));
    Put(Get(pose[c], lane) * factor, pose[c], lane);
  }
}

// Scales lie mostly near 1, where there is a short way to their powers.
HWY_INLINE void CombineScales(const Row* values, const Row* weights, float weight, float fade,
                              Row* pose) {
  for (int lane = 0; lane < kLanes; lane += kStep) {
    Vec w[3];
    Vec excess[3];
#pragma GCC unroll 3
    for (int c = 0; c < 3; ++c) {
      w[c] = Weighted(weights, c, lane, weight);
      excess[c] = hn::IfThenElseZero(w[c] > All(0), Get(values[c], lane) - All(1));
    }
    const Vec most = hn::Max(hn::Max(hn::Abs(excess[0]), hn::Abs(excess[1])), hn::Abs(excess[2]));
    const auto whole =
        hn::And(hn::And(w[0] * w[0] == w[0], w[1] * w[1] == w[1]), w[2] * w[2] == w[2]);
    if (fade != 1 || hn::AllTrue(Tag(), whole) || !hn::AllTrue(Tag(), most <= All(kNearOne))) {
      CombineAnyScales(values, weights, weight, fade, lane, pose);
      continue;
    }
#pragma GCC unroll 3
    for (int c = 0; c < 3; ++c)
      Put(Get(pose[c], lane) * PowerNearOne(excess[c], w[c]), pose[c], lane);
  }
}

template <MixMode kMode>
HWY_INLINE void MixSumsOrScales(const Row* values, const Part& part, float weight, float fade,
                                Row* pose) {
  if (kMode == MixMode::kCombine && part.form == Form::kScale) {
    CombineScales(values, WeightsOf(part, 3), weight, fade, pose);
  } else {
    MixNumbers<kMode>(values, WeightsOf(part, 3), weight * fade, pose);
  }
}

// As Slerp. If there is a series, all lanes of `t` that matter are its own.
HWY_INLINE Quat Slerp(const Quat& from, const Quat& to, Vec t, const ArcSeries* series) {
  const Vec cosine = Dot(from, to);
  if (!series || !hn::AllTrue(Tag(), hn::Abs(cosine) >= All(ArcSeries::kLeastCosine)))
    return Slerp(from, to, t);
  const auto [of_from, of_to] = series->At<kMaxArcTerms>(cosine);
  return WeightedSum(from, hn::CopySignToAbs(of_from, cosine), to, of_to);
}

// Mixes unit quaternions. An unmasked part may come with the series for its weight.
template <MixMode kMode>
HWY_INLINE void MixRotations(const Row* values, const Part& part, float weight,
                             const ArcSeries* series, Row* pose) {
  const Row* weights = WeightsOf(part, 1);
  for (int lane = 0; lane < kLanes; lane += kStep) {
    const Quat b = GetQuat(pose, lane);
    Quat v = GetQuat(values, lane);
    const Vec w = Weighted(weights, 0, lane, weight);
    const bool all_or_nothing = hn::AllTrue(Tag(), w * w == w);
    if constexpr (kMode == MixMode::kReplace) {
      if (!all_or_nothing) v = Slerp(b, v, w, series);
    } else {
      const Vec side = hn::CopySignToAbs(All(1), v.w);
      const Vec turn = kMode == MixMode::kSubtract ? hn::Neg(side) : side;
      v = {v.w * side, v.x * turn, v.y * turn, v.z * turn};
      v = Product(b, all_or_nothing ? v : Slerp(NoRotation(), v, w, series));
    }
    PutQuat(part.full || (!weights && weight > 0) ? v : Choose(w > All(0), v, b), pose, lane);
  }
}

template <MixMode kMode>
HWY_INLINE void MixEulerHints(const Row* angles, const Part& part, float weight, Row* hints) {
  constexpr MixMode kAngleMode = kMode == MixMode::kMultiply ? MixMode::kCombine : kMode;
  MixNumbers<kAngleMode>(angles, part.hint_weights.data(), weight, hints);
}

HWY_INLINE void Normalize(Row* quaternions) {
  for (int lane = 0; lane < kLanes; lane += kStep)
    PutQuat(Normalized(GetQuat(quaternions, lane)), quaternions, lane);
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
    Normalize(out);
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
    PutQuat(Slerp(GetQuat(pose, lane), GetQuat(values, lane), All(weight), &arc), pose, lane);
  }
}

// The kinds of part that most clips are made of. Replace has a loop for each, with few branches.
enum class Kind : uint8_t { kDenseNumbers, kCubicNumbers, kDenseArcs, kCubicQuaternions };

template <Kind kKind>
HWY_INLINE bool Is(const Part& part, const PartView& view) {
  const bool dense = kKind == Kind::kDenseNumbers || kKind == Kind::kDenseArcs;
  if (!part.full || (view.intervals == nullptr) != dense) return false;
  if (kKind == Kind::kDenseArcs) return part.form == Form::kArc && !part.separate;
  if (!view.exact.empty()) return false;
  if (kKind == Kind::kCubicQuaternions) return part.form == Form::kQuaternion && !part.separate;
  return part.form <= Form::kScale;
}

// Plays the parts from `first` on for as long as they are of that kind, and returns where that
// ends.
template <Kind kKind, bool kOverwrite>
HWY_NOINLINE size_t ReplaceRun(const MixJob& job, const Moment& at, size_t first,
                               Row* HWY_RESTRICT pose) {
  constexpr bool kRotations = kKind == Kind::kDenseArcs || kKind == Kind::kCubicQuaternions;
  constexpr size_t kLongestRun = 32;
  const Moment moment = at;
  const Part* const parts = job.parts.data();
  const PartView* const views = job.views;
  const float weight = job.weight * job.fade;
  const size_t count = job.parts.size();
  const size_t limit = std::min(count, first + kLongestRun);
  Row sampled[kLongestRun][4];
  size_t end = first;
  for (; end < limit && Is<kKind>(parts[end], views[end]); ++end) {
    if (const size_t next = end + kPartsAhead; next < count) FetchAhead(views[next], moment);
    Row* rows = pose + parts[end].first_row;
    Row numbers[3];
    Row* values = kOverwrite ? rows : kRotations ? sampled[end - first] : numbers;
    if constexpr (kKind == Kind::kDenseNumbers) SampleDense<3>(views[end], moment, values);
    if constexpr (kKind == Kind::kCubicNumbers) SampleCubics<3>(views[end], moment, values);
    if constexpr (kKind == Kind::kDenseArcs) SampleDenseArcs(views[end], moment, values);
    if constexpr (kKind == Kind::kCubicQuaternions) SampleCubics<4>(views[end], moment, values);
    if constexpr (!kOverwrite && !kRotations) ReplaceNumbers(values, weight, rows);
  }
  // Each step has a loop of its own, so that the processor can work on several parts at once.
  if constexpr (kKind == Kind::kCubicQuaternions) {
    for (size_t i = first; i < end; ++i)
      Normalize(kOverwrite ? pose + parts[i].first_row : sampled[i - first]);
  }
  if constexpr (!kOverwrite && kRotations) {
    const ArcSeries arc(weight);
    for (size_t i = first; i < end; ++i)
      ReplaceRotations(sampled[i - first], weight, arc, pose + parts[i].first_row);
  }
  return end;
}

// As captures have them. Such a part need not be full, for a chain's last joint has no keys.
HWY_INLINE bool IsDenseEulers(const Part& part, const PartView& view) {
  return part.form == Form::kEuler && part.unmasked && !part.partly_keyed && !part.separate &&
         !view.intervals && view.exact.empty();
}

// As ReplaceRun, at full weight and without hints.
HWY_NOINLINE inline size_t OverwriteEulers(const MixJob& job, const Moment& moment, size_t first,
                                           Row* HWY_RESTRICT pose) {
  const Vec of_next = All(moment.fraction / 2);
  const Vec of_this = All(0.5F) - of_next;
  size_t end = first;
  for (; end < job.parts.size() && IsDenseEulers(job.parts[end], job.views[end]); ++end) {
    const Part& part = job.parts[end];
    const Row* from = job.views[end].rows + moment.whole * job.views[end].stride;
    const Row* to = from + job.views[end].stride;
    const solve::EulerAxes axes = solve::AxesOf(part.order);
    Row* rows = pose + part.first_row;
    for (int lane = 0; lane < kLanes; lane += kStep) {
      const auto half = [&](int axis) HWY_ATTR {
        return hn::MulAdd(Get(to[axis], lane), of_next, Get(from[axis], lane) * of_this);
      };
      const Quat q = FromHalfAngles(half(axes.first), half(axes.second), half(axes.third), axes);
      // A full part also writes the lanes that are not in use, as nothing else may have.
      const auto keyed = part.full ? hn::FirstN(Tag(), kStep) : Get(part.weights[0], lane) > All(0);
      const auto put = [&](Vec value, Row& row) HWY_ATTR {
        Put(hn::IfThenElse(keyed, value, Get(row, lane)), row, lane);
      };
      put(q.w, rows[0]);
      put(q.x, rows[1 + axes.first]);
      put(q.y, rows[1 + axes.second]);
      put(q.z, rows[1 + axes.third]);
    }
  }
  return end;
}

// Returns `first` if that part is of none of the kinds.
template <bool kOverwrite>
HWY_INLINE size_t ReplaceRun(const MixJob& job, const Moment& moment, size_t first, Row* pose) {
  const Part& part = job.parts[first];
  const PartView& view = job.views[first];
  if (Is<Kind::kDenseNumbers>(part, view))
    return ReplaceRun<Kind::kDenseNumbers, kOverwrite>(job, moment, first, pose);
  if (Is<Kind::kDenseArcs>(part, view))
    return ReplaceRun<Kind::kDenseArcs, kOverwrite>(job, moment, first, pose);
  if (Is<Kind::kCubicNumbers>(part, view))
    return ReplaceRun<Kind::kCubicNumbers, kOverwrite>(job, moment, first, pose);
  if (Is<Kind::kCubicQuaternions>(part, view))
    return ReplaceRun<Kind::kCubicQuaternions, kOverwrite>(job, moment, first, pose);
  return first;
}

template <MixMode kMode>
HWY_INLINE void MixPart(const MixJob& job, const Part& part, const PartView& view,
                        const Moment& moment, Row* rows) {
  const float weight = job.weight * job.fade;
  const bool direct = kMode == MixMode::kReplace && weight == 1 && part.full;
  Row sampled[4];
  Row* values = direct ? rows : sampled;
  if (part.form == Form::kSum || part.form == Form::kScale) {
    SampleCurves<3>(view, moment, values);
    if (!direct) MixSumsOrScales<kMode>(values, part, job.weight, job.fade, rows);
  } else if (part.separate || part.form == Form::kDiscrete) [[unlikely]] {
    MixRarePart(job, part, view, moment, rows);
  } else {
    if (part.form == Form::kArc) {
      SampleRotations(view, moment, values);
    } else {
      SampleAsRotations<kMode>(job, part, view, moment, rows, values);
    }
    if (!direct) MixRotations<kMode>(values, part, weight, nullptr, rows);
  }
}

template <MixMode kMode>
HWY_NOINLINE void MixParts(const MixJob& job, Row* pose) {
  const Moment moment(job);
  const size_t count = job.parts.size();
  const bool overwrites = kMode == MixMode::kReplace && job.weight * job.fade == 1;
  if (count > kPartsAhead) {
    for (size_t i = 0; i < kPartsAhead; ++i) FetchAhead(job.views[i], moment);
  }
  for (size_t i = 0; i < count;) {
    if (overwrites && !job.keep_euler_hints && IsDenseEulers(job.parts[i], job.views[i])) {
      i = OverwriteEulers(job, moment, i, pose);
      continue;
    }
    if (kMode == MixMode::kReplace && job.parts[i].full) {
      const size_t end = overwrites ? ReplaceRun<true>(job, moment, i, pose)
                                    : ReplaceRun<false>(job, moment, i, pose);
      if (std::exchange(i, end) != end) continue;
    }
    if (const size_t next = i + kPartsAhead; next < count) FetchAhead(job.views[next], moment);
    MixPart<kMode>(job, job.parts[i], job.views[i], moment, pose + job.parts[i].first_row);
    ++i;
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
