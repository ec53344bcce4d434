// Highway includes this once for each instruction set.
#if defined(PEGBAR_SERVER_EVAL_KERNELS_SAMPLE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PEGBAR_SERVER_EVAL_KERNELS_SAMPLE_INL_H_
#undef PEGBAR_SERVER_EVAL_KERNELS_SAMPLE_INL_H_
#else
#define PEGBAR_SERVER_EVAL_KERNELS_SAMPLE_INL_H_
#endif

#include <hwy/cache_control.h>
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
  HWY_INLINE explicit Moment(const MixJob& job)
      : frame(job.frame),
        reach(job.frame - job.page_start + curve::kOnKeyDistance),
        cell(std::clamp(static_cast<int>(reach * (kCellsInPage * job.inverse_length)), 0,
                        kCellsInPage - 1)),
        whole(static_cast<ptrdiff_t>(std::clamp(reach, 0.0, job.page_length - 1))),
        fraction(Beyond(job.frame - job.page_start - static_cast<double>(whole))),
        arc(fraction, job.arc_terms) {}

  static float Beyond(double rest) {
    return rest <= curve::kOnKeyDistance ? 0 : static_cast<float>(rest);
  }

  double frame;
  double reach;  // Into the page, with what counts as on a key.
  int cell;
  ptrdiff_t whole;
  float fraction;
  ArcSeries arc;
};

template <int kComponents>
HWY_INLINE void SampleDense(const PartView& view, const Moment& moment, Row* out) {
  const Row* from = view.rows + moment.whole * view.stride;
  const Row* to = from + view.stride;
  const Vec t = All(moment.fraction);
  for (int lane = 0; lane < kLanes; lane += kStep) {
#pragma GCC unroll 4
    for (int c = 0; c < kComponents; ++c) {
      Put(Lerp(Get(from[c], lane), Get(to[c], lane), t), out[c], lane);
    }
  }
}

HWY_INLINE void SampleDenseArcs(const PartView& view, const Moment& moment, Row* out) {
  const Row* rows = view.rows + moment.whole * view.stride;
  for (int lane = 0; lane < kLanes; lane += kStep) {
    const Quat from = GetQuat(rows, lane);
    const Quat to = GetQuat(rows + view.stride, lane);
    const Vec cosine = Dot(from, to);
    const auto [of_from, of_to] = view.arc_terms <= ArcSeries::kFewTerms
                                      ? moment.arc.At<ArcSeries::kFewTerms>(cosine)
                                      : moment.arc.At<kMaxArcTerms>(cosine);
    PutQuat(WeightedSum(from, of_from, to, hn::CopySignToAbs(of_to, cosine)), out, lane);
  }
}

HWY_INLINE Vec Cubic(const Row* coefficients, Vec x, int lane) {
  const Vec low = hn::MulAdd(Get(coefficients[1], lane), x, Get(coefficients[0], lane));
  const Vec high = hn::MulAdd(Get(coefficients[3], lane), x, Get(coefficients[2], lane));
  return hn::MulAdd(high, x * x, low);
}

// A frame just short of a key falls in the interval after it.
HWY_INLINE Vec BeforeStart(Vec u, Vec slope) {
  return hn::Min(u, All(0)) / hn::Max(slope, All(1e-3F));
}

// The s at which a rising cubic without a constant term is u: Newton's method within a bracket.
HWY_INLINE Vec UnwarpInBracket(const Row* coefficients, Vec u, int lane) {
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
  return s + BeforeStart(u, c1);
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

// As UnwarpInBracket for all components together, as none waits for another. It is plain Newton,
// and so may fail, as beside a vertical tangent.
template <int kComponents>
HWY_INLINE bool UnwarpQuickly(const Row* warps, const Vec (&u)[kComponents], int lane,
                              Vec (&s)[kComponents]) {
  constexpr int kFewestRounds = 3;
  constexpr int kMostRounds = 6;
#pragma GCC unroll 4
  for (int c = 0; c < kComponents; ++c) s[c] = u[c];
#pragma GCC unroll 6
  for (int round = 1; round <= kMostRounds; ++round) {
    auto settled = hn::FirstN(Tag(), kStep);
#pragma GCC unroll 4
    for (int c = 0; c < kComponents; ++c) {
      const Vec c3 = Get(warps[3 * c + 2], lane);
      const Vec inner = hn::MulAdd(c3, s[c], Get(warps[3 * c + 1], lane));
      const Vec outer = hn::MulAdd(inner, s[c], Get(warps[3 * c], lane));
      const Vec slope = hn::MulAdd(hn::MulAdd(c3, s[c], inner), s[c], outer);
      const Vec step = hn::MulSub(outer, s[c], u[c]) / slope;
      s[c] = s[c] - step;
      // Newton's error is about the square of its last step, over the slope. A cubic may have other
      // roots beyond the interval.
      settled = hn::And(settled, hn::And(step * step <= All(5e-8F) * slope,
                                         hn::Abs(s[c] - All(0.5F)) <= All(0.5001F)));
    }
    if (round >= kFewestRounds && hn::AllTrue(Tag(), settled)) return true;
  }
  return false;
}

template <int kComponents>
HWY_NOINLINE void SampleWarped(const Row* rows, const Interval& interval, double frame, Row* out) {
  const Progress progress(interval, frame);
  const Row* warps = rows + 4 * kComponents;
  for (int lane = 0; lane < kLanes; lane += kStep) {
    Vec u[kComponents];
    Vec s[kComponents];
#pragma GCC unroll 4
    for (int c = 0; c < kComponents; ++c) u[c] = progress.Of(c, lane);
    if (frame >= interval.start && UnwarpQuickly(warps, u, lane, s)) [[likely]] {
#pragma GCC unroll 4
      for (int c = 0; c < kComponents; ++c) Put(Cubic(rows + 4 * c, s[c], lane), out[c], lane);
      continue;
    }
    for (int c = 0; c < kComponents; ++c) {
      const Vec found = UnwarpInBracket(warps + 3 * c, progress.Of(c, lane), lane);
      Put(Cubic(rows + 4 * c, found, lane), out[c], lane);
    }
  }
}

template <int kComponents>
HWY_INLINE void SampleCubics(const PartView& view, const Moment& moment, Row* out) {
  const Interval& interval = FindInterval(view, moment);
  const Row* rows = view.rows + interval.first_row;
  if (interval.warped) return SampleWarped<kComponents>(rows, interval, moment.frame, out);
  const Progress progress(interval, moment.frame);
  for (int lane = 0; lane < kLanes; lane += kStep) {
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

template <int kRows>
HWY_INLINE void Prefetch(const Row* rows) {
#pragma GCC unroll 16
  for (int row = 0; row < kRows; row += 2) hwy::Prefetch(rows + row);
}

inline constexpr size_t kPartsAhead = 6;

// Asks for the rows that a part is about to read. Each part's intervals lie elsewhere in memory,
// which is more streams than a processor follows by itself.
HWY_INLINE void FetchAhead(const PartView& view, const Moment& moment) {
  if (!view.intervals) {
    const Row* from = view.rows + moment.whole * view.stride;
    Prefetch<3>(from);
    Prefetch<3>(from + view.stride);
    return;
  }
  const Interval& interval = view.intervals[view.cells[moment.cell]];
  Prefetch<15>(view.rows + interval.first_row);
  if (interval.warped) Prefetch<11>(view.rows + interval.first_row + 16);
}

// Writes a row for each component. Lanes that the part does not key get zero, or no rotation.
template <int kComponents>
HWY_INLINE void SampleCurves(const PartView& view, const Moment& moment, Row* out) {
  if (view.intervals) {
    SampleCubics<kComponents>(view, moment, out);
  } else {
    SampleDense<kComponents>(view, moment, out);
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
