// Highway includes this once for each instruction set.
#if defined(PEGBAR_SERVER_EVAL_KERNELS_WORLD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef PEGBAR_SERVER_EVAL_KERNELS_WORLD_INL_H_
#undef PEGBAR_SERVER_EVAL_KERNELS_WORLD_INL_H_
#else
#define PEGBAR_SERVER_EVAL_KERNELS_WORLD_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "server/eval/kernels/lanes.h"
#include "server/eval/kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pegbar::eval::HWY_NAMESPACE {

struct MatrixRow {
  Vec x, y, z, translation;
};

HWY_INLINE MatrixRow Combination(const Row* factors, int lane, const MatrixRow& a,
                                 const MatrixRow& b, const MatrixRow& c) {
  const Vec fa = Get(factors[0], lane);
  const Vec fb = Get(factors[1], lane);
  const Vec fc = Get(factors[2], lane);
  return {hn::MulAdd(fa, a.x, hn::MulAdd(fb, b.x, fc * c.x)),
          hn::MulAdd(fa, a.y, hn::MulAdd(fb, b.y, fc * c.y)),
          hn::MulAdd(fa, a.z, hn::MulAdd(fb, b.z, fc * c.z)),
          hn::MulAdd(
              fa, a.translation,
              hn::MulAdd(fb, b.translation, hn::MulAdd(fc, c.translation, Get(factors[3], lane))))};
}

// Of one block. A matrix has its rows kLanes apart, and lies where `Of` says.
struct alignas(32) LocalMatrices {
  static constexpr size_t kRowStride = size_t{4} * kLanes;
  float numbers[3 * kRowStride];

  // The order is that in which a transposition leaves them if it never crosses 128 bits.
  static constexpr size_t Of(size_t lane) {
    return kStep == 8 ? lane % 4 * 8 + lane / 4 * 4 : 4 * lane;
  }
};

HWY_INLINE void PutMatrixRow(const MatrixRow& row, float* out) {
#if HWY_TARGET == HWY_SCALAR
  hn::StoreInterleaved4(row.x, row.y, row.z, row.translation, Tag(), out);
#else
  const hn::Repartition<uint64_t, Tag> pairs;
  const auto xy_low = hn::BitCast(pairs, hn::InterleaveLower(Tag(), row.x, row.y));
  const auto xy_high = hn::BitCast(pairs, hn::InterleaveUpper(Tag(), row.x, row.y));
  const auto zt_low = hn::BitCast(pairs, hn::InterleaveLower(Tag(), row.z, row.translation));
  const auto zt_high = hn::BitCast(pairs, hn::InterleaveUpper(Tag(), row.z, row.translation));
  hn::Store(hn::BitCast(Tag(), hn::InterleaveLower(pairs, xy_low, zt_low)), Tag(), out);
  hn::Store(hn::BitCast(Tag(), hn::InterleaveUpper(pairs, xy_low, zt_low)), Tag(), out + kStep);
  hn::Store(hn::BitCast(Tag(), hn::InterleaveLower(pairs, xy_high, zt_high)), Tag(),
            out + 2 * kStep);
  hn::Store(hn::BitCast(Tag(), hn::InterleaveUpper(pairs, xy_high, zt_high)), Tag(),
            out + 3 * kStep);
#endif
}

// offset · T · R · S for some lanes of a block.
HWY_INLINE void ComputeLocal(const Row* block, const Row* offsets, int lane,
                             LocalMatrices& locals) {
  const Quat q = GetQuat(block + kRotationRow, lane);
  const Vec sx = Get(block[kScaleRow], lane);
  const Vec sy = Get(block[kScaleRow + 1], lane);
  const Vec sz = Get(block[kScaleRow + 2], lane);
  // 2/|q|² to first order, which takes out the rounding that mixing left in the length.
  const Vec two = hn::NegMulAdd(All(2), Dot(q, q), All(4));
  const Vec x = q.x * two;
  const Vec y = q.y * two;
  const Vec z = q.z * two;
  const Vec one_less_xx = hn::NegMulAdd(q.x, x, All(1));
  const Vec yy = q.y * y;
  const Vec wx = q.w * x;
  const Vec wy = q.w * y;
  const Vec wz = q.w * z;
  const MatrixRow a{hn::NegMulAdd(q.z, z, All(1) - yy) * sx, hn::MulSub(q.x, y, wz) * sy,
                    hn::MulAdd(q.x, z, wy) * sz, Get(block[kLocationRow], lane)};
  const MatrixRow b{hn::MulAdd(q.x, y, wz) * sx, hn::NegMulAdd(q.z, z, one_less_xx) * sy,
                    hn::MulSub(q.y, z, wx) * sz, Get(block[kLocationRow + 1], lane)};
  const MatrixRow c{hn::MulSub(q.x, z, wy) * sx, hn::MulAdd(q.y, z, wx) * sy,
                    (one_less_xx - yy) * sz, Get(block[kLocationRow + 2], lane)};
  float* out = locals.numbers + 4 * lane;
  constexpr size_t kStride = LocalMatrices::kRowStride;
  PutMatrixRow(offsets ? Combination(offsets, lane, a, b, c) : a, out);
  PutMatrixRow(offsets ? Combination(offsets + 4, lane, a, b, c) : b, out + kStride);
  PutMatrixRow(offsets ? Combination(offsets + 8, lane, a, b, c) : c, out + 2 * kStride);
}

HWY_INLINE void ComputeLocals(const WorldJob& job, ptrdiff_t block, LocalMatrices& locals) {
  const Row* rows = job.pose + block * kRowsInBlock;
  for (int lane = 0; lane < kLanes; lane += kStep) {
    if (job.offsets) {
      ComputeLocal(rows, job.offsets + block * kMatrixSize, lane, locals);
    } else {
      ComputeLocal(rows, nullptr, lane, locals);
    }
  }
}

using RowTag = hn::CappedTag<float, 4>;

// Of all the numbers of some matrices. It is finite only if they are.
struct Total {
  Vec wide;
  hn::Vec<RowTag> narrow;
};

HWY_INLINE void Attach(const float* HWY_RESTRICT parent, const float* HWY_RESTRICT local,
                       float* HWY_RESTRICT world, Total& total) {
  constexpr size_t kStride = LocalMatrices::kRowStride;
  alignas(16) static constexpr float kLastRow[4] = {0, 0, 0, 1};
  const RowTag tag;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kStep == 8) {  // Two rows at once, and then the third.
    const Vec a = hn::LoadDup128(Tag(), local);
    const Vec b = hn::LoadDup128(Tag(), local + kStride);
    const Vec c = hn::LoadDup128(Tag(), local + 2 * kStride);
    const Vec last = hn::LoadDup128(Tag(), kLastRow);
    const Vec p = hn::LoadU(Tag(), parent);
    const Vec two = hn::MulAdd(hn::Broadcast<0>(p), a, p * last) +
                    hn::MulAdd(hn::Broadcast<1>(p), b, hn::Broadcast<2>(p) * c);
    hn::StoreU(two, Tag(), world);
    const hn::Half<Tag> half;
    const auto third = hn::MulAdd(hn::Set(half, parent[8]), hn::LowerHalf(half, a),
                                  hn::LoadU(half, parent + 8) * hn::LowerHalf(half, last)) +
                       hn::MulAdd(hn::Set(half, parent[9]), hn::LowerHalf(half, b),
                                  hn::Set(half, parent[10]) * hn::LowerHalf(half, c));
    hn::StoreU(third, half, world + 8);
    total.wide = total.wide + two;
    total.narrow = total.narrow + hn::LoadU(tag, world + 8);
    return;
  }
#endif
  for (size_t column = 0; column < 4; column += hn::MaxLanes(tag)) {
    const auto a = hn::Load(tag, local + column);
    const auto b = hn::Load(tag, local + kStride + column);
    const auto c = hn::Load(tag, local + 2 * kStride + column);
    const auto last = hn::Load(tag, kLastRow + column);
#pragma GCC unroll 3
    for (size_t row = 0; row < kMatrixSize; row += 4) {
      const float* p = parent + row;
      auto sum = hn::MulAdd(hn::Set(tag, p[0]), a, hn::LoadU(tag, p + column) * last);
      sum = hn::MulAdd(hn::Set(tag, p[1]), b, sum);
      sum = hn::MulAdd(hn::Set(tag, p[2]), c, sum);
      hn::StoreU(sum, tag, world + row + column);
      total.narrow = total.narrow + sum;
    }
  }
}

inline bool ComputeWorldKernel(const WorldJob& job) {
  static constexpr float kIdentity[kMatrixSize] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
  const float* parent = job.parent ? job.parent : kIdentity;
  float* const root = job.root;
  LocalMatrices locals[2];
  Total total{All(0), hn::Zero(RowTag())};
  if (job.root_transform >= 0) {
    ComputeLocals(job, job.root_transform / kLanes, locals[0]);
    Attach(parent, locals[0].numbers + LocalMatrices::Of(job.root_transform % kLanes), root, total);
  } else {
    std::copy_n(parent, kMatrixSize, root);
  }
  float* const matrices = job.matrices;
  const Link* link = job.links.data();
  const Link* const end = link + job.links.size();
  if (link != end) ComputeLocals(job, 0, locals[0]);
  for (ptrdiff_t block = 0; link != end; ++block) {
    // A block ahead, which gives the processor work while each matrix waits for its parent's.
    if (end - link > kLanes) ComputeLocals(job, block + 1, locals[(block + 1) % 2]);
    const float* numbers = locals[block % 2].numbers;
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kLanes; ++lane) {
      Attach(link->parent < 0 ? root : matrices + ptrdiff_t{link->parent} * kMatrixSize,
             numbers + LocalMatrices::Of(lane), matrices + ptrdiff_t{link->target} * kMatrixSize,
             total);
      if (++link == end) break;
    }
  }
  return hn::AllTrue(Tag(), hn::IsFinite(total.wide)) &&
         hn::AllTrue(RowTag(), hn::IsFinite(total.narrow));
}

inline void MakeFiniteKernel(float* values, size_t count) {
  // A sum is finite only if all its terms are.
  constexpr size_t kStride = size_t{4} * kStep;
  Quat sums = NoRotation();
  size_t i = 0;
  for (; i + kStride <= count; i += kStride) {
    const float* at = values + i;
    sums = {sums.w + hn::LoadU(Tag(), at), sums.x + hn::LoadU(Tag(), at + kStep),
            sums.y + hn::LoadU(Tag(), at + 2 * kStep), sums.z + hn::LoadU(Tag(), at + 3 * kStep)};
  }
  float rest = 0;
  for (; i < count; ++i) rest += values[i];
  const Vec total = sums.w + sums.x + sums.y + sums.z + All(rest);
  if (hn::AllTrue(Tag(), hn::IsFinite(total))) return;
  constexpr float kLargest = std::numeric_limits<float>::max();
  for (i = 0; i < count; ++i) {
    values[i] = std::isnan(values[i]) ? 0 : std::clamp(values[i], -kLargest, kLargest);
  }
}

}  // namespace pegbar::eval::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
