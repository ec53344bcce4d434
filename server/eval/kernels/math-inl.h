// Highway includes this once for each instruction set.
#if defined(PEGBAR_SERVER_EVAL_KERNELS_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PEGBAR_SERVER_EVAL_KERNELS_MATH_INL_H_
#undef PEGBAR_SERVER_EVAL_KERNELS_MATH_INL_H_
#else
#define PEGBAR_SERVER_EVAL_KERNELS_MATH_INL_H_
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <limits>
#include <numbers>
#include <utility>

#include "server/eval/kernels/lanes.h"

HWY_BEFORE_NAMESPACE();
namespace pegbar::eval::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A row is one vector, or on a narrower machine several, kStep lanes apart.
using Tag = hn::CappedTag<float, kLanes>;
using Vec = hn::Vec<Tag>;
inline constexpr int kStep = static_cast<int>(hn::MaxLanes(Tag()));

HWY_INLINE Vec All(float value) { return hn::Set(Tag(), value); }
HWY_INLINE Vec Get(const Row& row, int lane) { return hn::Load(Tag(), row.lane + lane); }
HWY_INLINE void Put(Vec value, Row& row, int lane) { hn::Store(value, Tag(), row.lane + lane); }

// Exactly `from` at 0 and `to` at 1.
HWY_INLINE Vec Lerp(Vec from, Vec to, Vec t) {
  return hn::MulAdd(to, t, hn::NegMulAdd(from, t, from));
}

// c0 + c1·x + c2·x² and so on, two terms at a time, which halves the chain of dependent steps.
HWY_INLINE Vec Polynomial(Vec /*x*/, float c0) { return All(c0); }
HWY_INLINE Vec Polynomial(Vec x, float c0, float c1) { return hn::MulAdd(All(c1), x, All(c0)); }
template <typename... Rest>
HWY_INLINE Vec Polynomial(Vec x, float c0, float c1, float c2, Rest... rest) {
  return hn::MulAdd(Polynomial(x, c2, rest...), x * x, Polynomial(x, c0, c1));
}

// These three are Chebyshev fits, good to float rounding for angles up to a quarter turn.

// sin(a)/a, from a².
HWY_INLINE Vec Sinc(Vec square) {
  return Polynomial(square, 1.0F, -0.16666666F, 0.00833324186F, -0.000198227029F, 2.63463803e-6F);
}

// cos(a), from a².
HWY_INLINE Vec Cos(Vec square) {
  return Polynomial(square, 1.0F, -0.5F, 0.0416666593F, -0.00138886509F, 2.47745265e-5F,
                    -2.62962852e-7F);
}

// a², from 1 − cos(a).
HWY_INLINE Vec SquaredAngle(Vec versine) {
  return versine * Polynomial(versine, 2.00000047F, 0.333287736F, 0.0896019434F, 0.0244833323F,
                              0.0209522032F, -0.00991156647F, 0.00898615454F);
}

struct SineAndCosine {
  Vec sine;
  Vec cosine;
};

// Up to a quarter turn.
HWY_INLINE SineAndCosine SmallSinCos(Vec angle) {
  const Vec square = angle * angle;
  return {angle * Sinc(square), Cos(square)};
}

HWY_INLINE SineAndCosine SinCos(Vec angle) {
  // π in three parts, the first two so short that their products with `turns` are exact.
  const Vec turns = hn::Round(angle * All(std::numbers::inv_pi_v<float>));
  Vec rest = hn::NegMulAdd(turns, All(201.0F / 64), angle);
  rest = hn::NegMulAdd(turns, All(9.67502594e-4F), rest);
  rest = hn::NegMulAdd(turns, All(1.50995799e-7F), rest);
  rest = hn::Clamp(rest, All(-1.58F), All(1.58F));
  const Vec odd = hn::Abs(hn::NegMulAdd(hn::Round(turns * All(0.5F)), All(2), turns));
  const Vec sign = hn::NegMulAdd(odd, All(2), All(1));
  const auto [sine, cosine] = SmallSinCos(rest);
  return {sign * sine, sign * cosine};
}

inline constexpr float kNearOne = 0.25F;

// (1 + excess)^exponent, by short series for the logarithm and the power. The exponent is 0 to 1.
HWY_INLINE Vec PowerNearOne(Vec excess, Vec exponent) {
  const Vec z = excess / (excess + All(2));
  const Vec log = z * Polynomial(z * z, 2.0F, 2.0F / 3, 2.0F / 5, 2.0F / 7);
  return Polynomial(exponent * log, 1.0F, 1.0F, 0.5F, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720);
}

// |base|^exponent, with the base's sign from an exponent of a half on. The exponent is 0 to 1.
HWY_INLINE Vec SignedPower(Vec base, Vec exponent) {
  if (hn::AllTrue(Tag(), hn::Abs(base - All(1)) <= All(kNearOne)))
    return PowerNearOne(base - All(1), exponent);
  const Vec size = hn::Max(hn::Abs(base), All(std::numeric_limits<float>::min()));
  Vec power = hn::Exp(Tag(), exponent * hn::Log(Tag(), size));
  power = hn::IfThenZeroElse(hn::And(base == All(0), exponent > All(0)), power);
  return hn::IfThenElse(exponent >= All(0.5F), hn::CopySign(power, base), power);
}

struct Quat {
  Vec w, x, y, z;
};

HWY_INLINE Quat NoRotation() { return {All(1), All(0), All(0), All(0)}; }

HWY_INLINE Quat GetQuat(const Row* rows, int lane) {
  return {Get(rows[0], lane), Get(rows[1], lane), Get(rows[2], lane), Get(rows[3], lane)};
}

HWY_INLINE void PutQuat(const Quat& q, Row* rows, int lane) {
  Put(q.w, rows[0], lane);
  Put(q.x, rows[1], lane);
  Put(q.y, rows[2], lane);
  Put(q.z, rows[3], lane);
}

HWY_INLINE Vec Dot(const Quat& a, const Quat& b) {
  return hn::MulAdd(a.w, b.w, a.x * b.x) + hn::MulAdd(a.y, b.y, a.z * b.z);
}

HWY_INLINE Quat WeightedSum(const Quat& a, Vec of_a, const Quat& b, Vec of_b) {
  return {hn::MulAdd(a.w, of_a, b.w * of_b), hn::MulAdd(a.x, of_a, b.x * of_b),
          hn::MulAdd(a.y, of_a, b.y * of_b), hn::MulAdd(a.z, of_a, b.z * of_b)};
}

HWY_INLINE Quat Choose(hn::Mask<Tag> first, const Quat& a, const Quat& b) {
  return {hn::IfThenElse(first, a.w, b.w), hn::IfThenElse(first, a.x, b.x),
          hn::IfThenElse(first, a.y, b.y), hn::IfThenElse(first, a.z, b.z)};
}

// All zeros become no rotation.
HWY_INLINE Quat Normalized(const Quat& q) {
  const Vec square = Dot(q, q);
  const Vec scale = All(1) / hn::Sqrt(square);
  return Choose(square > All(std::numeric_limits<float>::min()),
                {q.w * scale, q.x * scale, q.y * scale, q.z * scale}, NoRotation());
}

HWY_INLINE Quat Product(const Quat& a, const Quat& b) {
  return {hn::NegMulAdd(a.x, b.x, a.w * b.w) - hn::MulAdd(a.y, b.y, a.z * b.z),
          hn::MulAdd(a.w, b.x, a.x * b.w) + hn::MulSub(a.y, b.z, a.z * b.y),
          hn::MulAdd(a.w, b.y, a.y * b.w) + hn::MulSub(a.z, b.x, a.x * b.z),
          hn::MulAdd(a.w, b.z, a.z * b.w) + hn::MulSub(a.x, b.y, a.y * b.x)};
}

// The shortest arc between unit quaternions, for t from 0 to 1, on the side of `to`.
HWY_INLINE Quat Slerp(const Quat& from, const Quat& to, Vec t) {
  const Vec cosine = Dot(from, to);
  const Vec square = SquaredAngle(All(1) - hn::Abs(cosine));
  const Vec s = All(1) - t;
  const Vec scale = All(1) / Sinc(square);
  const Vec of_from = hn::CopySignToAbs(s, cosine) * Sinc(s * s * square);
  return WeightedSum(from, of_from * scale, to, t * Sinc(t * t * square) * scale);
}

// The shortest arc at one t, without a division: sin(ta)/sin(a) is a power series in cos(a) − 1.
class ArcSeries {
 public:
  // All its terms are good to rounding from this cosine up, which is a turn of 98°.
  static constexpr float kLeastCosine = 0.65F;

  static constexpr int kFewTerms = 3;  // Enough between the frames of most clips.

  // It has none of its terms, the few or all, as `terms` needs.
  HWY_INLINE explicit ArcSeries(float t, int terms = kMaxArcTerms) {
    if (terms == 0) return;
    from_[0] = 1 - t;
    to_[0] = t;
    AddTerms<1, kFewTerms>();
    if (terms > kFewTerms) AddTerms<kFewTerms, kMaxArcTerms>();
  }

  struct Shares {
    Vec from, to;
  };
  // Both are positive.
  template <int kTerms>
  HWY_INLINE Shares At(Vec cosine) const {
    const Vec x = hn::Abs(cosine) - All(1);
    return [&]<size_t... kTerm>(std::index_sequence<kTerm...>) HWY_ATTR -> Shares {
      return {Polynomial(x, from_[kTerm]...), Polynomial(x, to_[kTerm]...)};
    }(std::make_index_sequence<kTerms>());
  }

 private:
  template <int kFirst, int kEnd>
  HWY_INLINE void AddTerms() {
#pragma GCC unroll 8
    for (int n = kFirst; n < kEnd; ++n) {
      const auto square = static_cast<float>(n * n);
      const float scale = 1.0F / static_cast<float>(n * (2 * n + 1));
      from_[n] = from_[n - 1] * ((from_[0] * from_[0] - square) * scale);
      to_[n] = to_[n - 1] * ((to_[0] * to_[0] - square) * scale);
    }
  }

  float from_[kMaxArcTerms]{};
  float to_[kMaxArcTerms]{};
};

// From half of each angle, in the order of `axes`. The quaternion's x, y and z are in that order
// too.
HWY_INLINE Quat FromHalfAngles(Vec i, Vec j, Vec k, const solve::EulerAxes& axes) {
  const bool small =
      hn::AllTrue(Tag(), hn::Max(hn::Max(hn::Abs(i), hn::Abs(j)), hn::Abs(k)) <= All(1.57F));
  const auto [si, ci] = small ? SmallSinCos(i) : SinCos(i);
  const auto [sj, cj] = small ? SmallSinCos(j) : SinCos(j);
  const auto [sk, ck] = small ? SmallSinCos(k) : SinCos(k);
  const Vec parity = All(static_cast<float>(axes.parity));
  const Vec cc = ci * cj;
  const Vec sc = si * cj;
  const Vec cs = ci * sj;
  const Vec ss = si * sj * parity;
  const Vec signed_sk = sk * parity;
  return {hn::MulAdd(cc, ck, ss * sk), hn::MulSub(sc, ck, cs * signed_sk),
          hn::MulAdd(cs, ck, sc * signed_sk), hn::MulSub(cc, sk, ss * ck)};
}

// `rows` holds the angles x, y and z, and then the quaternion.
HWY_INLINE void EulerToQuat(const solve::EulerAxes& axes, Row* rows, int lane) {
  const Quat q = FromHalfAngles(Get(rows[axes.first], lane) * All(0.5F),
                                Get(rows[axes.second], lane) * All(0.5F),
                                Get(rows[axes.third], lane) * All(0.5F), axes);
  Put(q.w, rows[0], lane);
  Put(q.x, rows[1 + axes.first], lane);
  Put(q.y, rows[1 + axes.second], lane);
  Put(q.z, rows[1 + axes.third], lane);
}

}  // namespace pegbar::eval::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
