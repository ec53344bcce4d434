#include "server/curve/smoothing.h"

#include <algorithm>
#include <optional>

#include "server/curve/finite.h"
#include "server/curve/handle_geometry.h"
#include "server/curve/slope_solver.h"

namespace pegbar::curve {
namespace {

// The end of a run whose facing handle stays as it is. To the key beside it, it acts as if its
// slope were `slope` + `coupling` * (that key's slope), which allows for a handle that is not a
// third of the segment wide.
struct FixedEnd {
  double slope = 0;
  double coupling = 0;
};

// A cubic whose end slopes lie between 0 and three times its chord's does not overshoot.
void Bound(SlopeEquation& equation, const Chord& chord) {
  const double steepest = 3 * chord.slope();
  equation.low = std::max(equation.low, std::min(0.0, steepest));
  equation.high = std::min(equation.high, std::max(0.0, steepest));
}

// `facing` is the key's handle on the side of `chord`, and `sign` turns it forward in time.
FixedEnd FixEnd(const Key& key, const Handle& facing, double sign, const Chord& chord) {
  const double scale = std::min(1.0, chord.frames / (sign * facing.frames + chord.frames / 3));
  SlopeEquation bounds;
  if (HasClampedSide(key)) Bound(bounds, chord);
  const double slope = Slope(3 * sign * scale * facing.value, chord.frames);
  return {.slope = std::clamp(slope, bounds.low, bounds.high),
          .coupling = 1 - Slope(3 * sign * scale * facing.frames, chord.frames)};
}

// Puts a fixed end in the place of the neighbouring slope that has this `weight`.
void Substitute(const std::optional<FixedEnd>& end, double& weight, double& constant,
                double& diagonal) {
  if (!end) return;
  constant -= weight * end->slope;
  diagonal += weight * end->coupling;
  weight = 0;
}

// Solves `equation`, which so far has a weight of 1 on its own slope, for that slope again once
// its fixed neighbours are put in.
void AbsorbFixedEnds(SlopeEquation& equation, const std::optional<FixedEnd>& before,
                     const std::optional<FixedEnd>& after) {
  if (!before && !after) return;
  double diagonal = 1;
  Substitute(before, equation.previous, equation.constant, diagonal);
  Substitute(after, equation.next, equation.constant, diagonal);
  equation.constant = Slope(equation.constant, diagonal);
  equation.previous = Slope(equation.previous, diagonal);
  equation.next = Slope(equation.next, diagonal);
}

// The same acceleration on both sides of a key.
SlopeEquation InnerEquation(const Chord& in, const Chord& out) {
  const double previous = out.frames / (2 * (in.frames + out.frames));
  const double next = 0.5 - previous;
  return {.constant = 3 * (previous * in.slope() + next * out.slope()),
          .previous = previous,
          .next = next};
}

// No acceleration at the end of a run.
SlopeEquation OpenEquation(const Key& key, const Chord& chord, bool at_start) {
  SlopeEquation equation = {.constant = 1.5 * chord.slope()};
  (at_start ? equation.next : equation.previous) = 0.5;
  if (HasClampedSide(key)) Bound(equation, chord);
  return equation;
}

Handle Reflected(const Handle& handle) { return {-handle.frames, -handle.value}; }

// Tilts the `facing` handle of an open end, and makes its opposite follow where its type says so.
void TiltOpenEnd(double rise, bool ends_curve, Handle& facing, HandleType opposite_type,
                 Handle& opposite) {
  facing.value = ToFloat(rise);
  if (opposite_type == HandleType::kAligned) {
    opposite = AlignedWith(facing, opposite);
  } else if (ends_curve && (IsAuto(opposite_type) || opposite_type == HandleType::kVector)) {
    opposite = Reflected(facing);
  }
}

// Cuts a curve at its anchors, the keys that smoothing cannot pass, and solves each run between
// two of them. A position is a key's index, counted on through the seam if the curve is looped.
class Smoother {
 public:
  Smoother(std::span<Key> keys, const std::vector<bool>& locked, bool looped)
      : keys_(keys), locked_(locked), looped_(looped), segments_(keys.size() - 1) {}

  void Smooth() {
    size_t first = 0;
    while (looped_ && first < segments_ && !IsAnchor(first)) ++first;
    if (first == segments_) return SmoothClosedRun();
    const size_t last = first + segments_;
    for (size_t start = first, end = first + 1; end <= last; ++end) {
      if (end < last && !IsAnchor(end)) continue;
      SmoothRun(start, end);
      start = end;
    }
  }

 private:
  size_t Index(size_t position) const {
    return looped_ && position >= segments_ ? position - segments_ : position;
  }

  bool IsSeam(size_t position) const { return looped_ && Index(position) == 0; }

  bool IsAnchor(size_t position) const {
    return locked_[Index(position)] || !IsFullyAuto(keys_[Index(position)]);
  }

  bool EndsCurve(size_t position) const {
    return !looped_ && (position == 0 || position == segments_);
  }

  bool IsOpen(size_t position, HandleType facing) const {
    return facing == HandleType::kVector ||
           (IsAuto(facing) && EndsCurve(position) && !locked_[position]);
  }

  Chord ChordAfter(size_t position) const {
    return ChordBetween(keys_[Index(position)], keys_[Index(position) + 1]);
  }

  Chord ChordBefore(size_t position) const {
    return ChordAfter(position > 0 ? position - 1 : segments_ - 1);
  }

  SlopeEquation EquationAt(size_t position, bool closed_run) const {
    const Chord in = ChordBefore(position);
    const Chord out = ChordAfter(position);
    SlopeEquation equation = InnerEquation(in, out);
    const bool clamped = HasClampedSide(keys_[Index(position)]);
    const bool twin_clamped = IsSeam(position) && HasClampedSide(keys_.back());
    if (clamped || twin_clamped) Bound(equation, in);
    // In a closed run, Blender asks only the first key about the first segment.
    if (clamped || (twin_clamped && !closed_run)) Bound(equation, out);
    return equation;
  }

  void TiltInnerKey(size_t position, double slope) {
    Key& key = keys_[Index(position)];
    key.left.value = ToFloat(-slope * ChordBefore(position).frames / 3);
    key.right.value = ToFloat(slope * ChordAfter(position).frames / 3);
    if (IsSeam(position)) {
      Key& twin = keys_.back();
      twin.left.value = key.left.value;
      twin.right = Reflected(twin.left);
      key.left = Reflected(key.right);
    }
  }

  void SmoothClosedRun() {
    equations_.reserve(segments_);
    for (size_t i = 0; i < segments_; ++i) equations_.push_back(EquationAt(i, /*closed_run=*/true));
    SolveSlopes(equations_);
    for (size_t i = 0; i < segments_; ++i) TiltInnerKey(i, equations_[i].slope);
  }

  void SmoothRun(size_t start, size_t end) {
    Key& first = keys_[Index(start)];
    Key& last = keys_[Index(end)];
    const Chord head = ChordAfter(start);
    const Chord tail = ChordBefore(end);
    const bool open_start = IsOpen(start, first.right_type);
    const bool open_end = IsOpen(end, last.left_type);
    if (end == start + 1 && (open_start == open_end || head.frames == 0)) return;

    equations_.clear();
    equations_.reserve(end - start + 1);
    if (open_start) equations_.push_back(OpenEquation(first, head, /*at_start=*/true));
    for (size_t i = start + 1; i < end; ++i)
      equations_.push_back(EquationAt(i, /*closed_run=*/false));
    if (open_end) equations_.push_back(OpenEquation(last, tail, /*at_start=*/false));

    std::optional<FixedEnd> before;
    std::optional<FixedEnd> after;
    if (!open_start) before = FixEnd(first, first.right, 1, head);
    if (!open_end) after = FixEnd(last, last.left, -1, tail);
    if (equations_.size() == 1) {
      AbsorbFixedEnds(equations_.front(), before, after);
    } else {
      AbsorbFixedEnds(equations_.front(), before, std::nullopt);
      AbsorbFixedEnds(equations_.back(), std::nullopt, after);
    }
    SolveSlopes(equations_);

    auto solved = equations_.begin();
    if (open_start) {
      const double rise = (solved++)->slope * head.frames / 3;
      TiltOpenEnd(rise, EndsCurve(start), first.right, first.left_type, first.left);
    }
    for (size_t i = start + 1; i < end; ++i) TiltInnerKey(i, (solved++)->slope);
    if (open_end) {
      const double rise = -solved->slope * tail.frames / 3;
      TiltOpenEnd(rise, EndsCurve(end), last.left, last.right_type, last.right);
    }
  }

  const std::span<Key> keys_;
  const std::vector<bool>& locked_;
  const bool looped_;
  const size_t segments_;
  std::vector<SlopeEquation> equations_;  // Of the run at hand.
};

}  // namespace

void SmoothHandles(std::span<Key> keys, const std::vector<bool>& locked, bool looped) {
  Smoother(keys, locked, looped).Smooth();
}

}  // namespace pegbar::curve
