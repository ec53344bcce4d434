// Highway includes this once for each instruction set.
#if defined(PEGBAR_SERVER_EVAL_KERNELS_SAMPLE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PEGBAR_SERVER_EVAL_KERNELS_SAMPLE_INL_H_
#undef PEGBAR_SERVER_EVAL_KERNELS_SAMPLE_INL_H_
#else
#define PEGBAR_SERVER_EVAL_KERNELS_SAMPLE_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "server/eval/kernels/lanes.h"
#include "server/eval/kernels/math-inl.h"
#include "server/eval/kernels/scalar.h"

HWY_BEFORE_NAMESPACE();
namespace pegbar::eval::HWY_NAMESPACE {

// Where a frame lies in a page, worked out once for all of a clip's parts.
struct Moment {
  HWY_INLINE explicit Moment(const MixJob& job) : frame(job.frame) {
    const double local = job.frame - job.page_start;
    const double reach = local + curve::kOnKeyDistance;
    cell =
        std::clamp(static_cast<int>(reach * kCellsInPage / job.page_length), 0, kCellsInPage - 1);
    whole = static_cast<size_t>(std::clamp(reach, 0.0, job.page_length - 1));
    const double rest = local - static_cast<double>(whole);
    fraction = rest <= curve::kOnKeyDistance ? 0 : static_cast<float>(rest);

    // sin(ta)/sin(a) as a power series in cos(a) − 1, for t = 1 − fraction and t = fraction.
    from_series[0] = 1 - fraction;
    to_series[0] = fraction;
#pragma GCC unroll 8
    for (int n = 1; n < kMaxArcTerms; ++n) {
      const auto square = static_cast<float>(n * n);
      const float scale = 1.0F / static_cast<float>(n * (2 * n + 1));
      from_series[n] = from_series[n - 1] * ((from_series[0] * from_series[0] - square) * scale);
      to_series[n] = to_series[n - 1] * ((to_series[0] * to_series[0] - square) * scale);
    }
  }

  double frame;
  int cell;
  size_t whole;
  float fraction;
  std::array<float, kMaxArcTerms> from_series;
  std::array<float, kMaxArcTerms> to_series;
};

template <int kComponents>
HWY_INLINE void SampleDense(const Row* rows, const Moment& moment, Row* out) {
  const Row* from = rows + moment.whole * kComponents;
  const Vec t = All(moment.fraction);
  for (int lane = 0; lane < kLanes; lane += kStep) {
#pragma GCC unroll 4
    for (int c = 0; c < kComponents; ++c) {
      Put(Lerp(Get(from[c], lane), Get(from[kComponents + c], lane), t), out[c], lane);
    }
  }
}

HWY_INLINE void SampleDenseArcs(const PartView& view, const Moment& moment, Row* out) {
  const Row* rows = view.rows + moment.whole * 4;
  for (int lane = 0; lane < kLanes; lane += kStep) {
    const Quat from = GetQuat(rows, lane);
    const Quat to = GetQuat(rows + 4, lane);
    const Vec cosine = Dot(from, to);
    const Vec x = hn::Abs(cosine) - All(1);
    Vec of_from = All(moment.from_series[view.arc_terms - 1]);
    Vec of_to = All(moment.to_series[view.arc_terms - 1]);
    for (int n = view.arc_terms - 2; n >= 0; --n) {
      of_from = hn::MulAdd(of_from, x, All(moment.from_series[n]));
      of_to = hn::MulAdd(of_to, x, All(moment.to_series[n]));
    }
    PutQuat(WeightedSum(from, of_from, to, hn::CopySignToAbs(of_to, cosine)), out, lane);
  }
}

HWY_INLINE Vec Cubic(const Row* coefficients, Vec x, int lane) {
  const Vec low = hn::MulAdd(Get(coefficients[1], lane), x, Get(coefficients[0], lane));
  const Vec high = hn::MulAdd(Get(coefficients[3], lane), x, Get(coefficients[2], lane));
  return hn::MulAdd(high, x * x, low);
}

// The s at which a rising cubic without a constant term is u: Newton's method within a bracket.
HWY_INLINE Vec Unwarp(const Row* coefficients, Vec u, int lane) {
  const Vec c1 = Get(coefficients[0], lane);
  const Vec c2 = Get(coefficients[1], lane);
  const Vec c3 = Get(coefficients[2], lane);
  const Vec goal = hn::Clamp(u, All(0), All(1));
  Vec low = All(0);
  Vec high = All(1);
  Vec s = goal;
  for (int round = 0; round < 32; ++round) {
    const Vec miss = hn::MulSub(hn::MulAdd(hn::MulAdd(c3, s, c2), s, c1), s, goal);
    const Vec slope = hn::MulAdd(hn::MulAdd(All(3) * c3, s, c2 + c2), s, c1);
    low = hn::IfThenElse(miss <= All(0), s, low);
    high = hn::IfThenElse(miss >= All(0), s, high);
    const Vec step = s - miss / slope;
    const Vec next =
        hn::IfThenElse(hn::And(step >= low, step <= high), step, (low + high) * All(0.5F));
    // Newton's error is about the square of its last step, over the slope.
    const Vec moved = hn::Abs(next - s);
    s = next;
    const auto settled = hn::And(next == step, moved * moved <= All(1e-8F) * slope);
    if (hn::AllTrue(Tag(), hn::Or(settled, moved <= All(1e-7F)))) break;
  }
  // A frame just short of a key falls in the interval after it.
  return s + hn::Min(u, All(0)) / hn::Max(c1, All(1e-3F));
}

// An interval's u, which is 0 in the lanes whose key is near enough to count as this frame's.
class Progress {
 public:
  HWY_INLINE Progress(const Interval& interval, double frame)
      : on_key_(frame - interval.start <= curve::kOnKeyDistance ? &interval.on_key : nullptr),
        u_(static_cast<float>(frame - interval.start) * interval.inverse_length) {}

  HWY_INLINE Vec Of(int component, int lane) const {
    if (!on_key_) return All(u_);
    const uint64_t bits = (*on_key_)[component] >> lane;
    return hn::IfThenZeroElse(hn::LoadMaskBits(Tag(), reinterpret_cast<const uint8_t*>(&bits)),
                              All(u_));
  }

 private:
  const std::array<uint8_t, 4>* on_key_;
  float u_;
};

HWY_INLINE const Interval& FindInterval(const PartView& view, const Moment& moment) {
  const Interval* interval = view.intervals + view.cells[moment.cell];
  while (interval[1].start <= moment.frame + curve::kOnKeyDistance) ++interval;
  return *interval;
}

template <int kComponents>
HWY_INLINE void SampleCubics(const PartView& view, const Moment& moment, Row* out) {
  const Interval& interval = FindInterval(view, moment);
  const Progress progress(interval, moment.frame);
  const Row* rows = view.rows + interval.first_row;
  for (int lane = 0; lane < kLanes; lane += kStep) {
    if (interval.warped) {
      for (int c = 0; c < kComponents; ++c) {
        const Vec s = Unwarp(rows + 4 * kComponents + 3 * c, progress.Of(c, lane), lane);
        Put(Cubic(rows + 4 * c, s, lane), out[c], lane);
      }
      continue;
    }
#pragma GCC unroll 4
    for (int c = 0; c < kComponents; ++c) {
      Put(Cubic(rows + 4 * c, progress.Of(c, lane), lane), out[c], lane);
    }
  }
}

HWY_INLINE void SampleArcs(const PartView& view, const Moment& moment, Row* out) {
  const Interval& interval = FindInterval(view, moment);
  const Progress progress(interval, moment.frame);
  const Row* rows = view.rows + interval.first_row;
  for (int lane = 0; lane < kLanes; lane += kStep) {
    const Vec u = progress.Of(0, lane);
    const Vec square = u * u * Get(rows[8], lane);
    PutQuat(
        WeightedSum(GetQuat(rows, lane), Cos(square), GetQuat(rows + 4, lane), u * Sinc(square)),
        out, lane);
  }
}

// Writes a row for each component. Lanes that the part does not key get zero, or no rotation.
template <int kComponents>
HWY_INLINE void SampleCurves(const PartView& view, const Moment& moment, Row* out) {
  if (view.intervals) {
    SampleCubics<kComponents>(view, moment, out);
  } else {
    SampleDense<kComponents>(view.rows, moment, out);
  }
  if (!view.exact.empty()) [[unlikely]] {
    SampleExactly(view.exact, moment.frame, out);
  }
}

HWY_INLINE void SampleRotations(const PartView& view, const Moment& moment, Row* out) {
  if (view.intervals) {
    SampleArcs(view, moment, out);
  } else {
    SampleDenseArcs(view, moment, out);
  }
}

}  // namespace pegbar::eval::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
