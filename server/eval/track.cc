#include "server/eval/track.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace pegbar::eval {
namespace {

using Bounds = std::pair<double, double>;

// For each interval, that which ends last of those that start before it and end within it, or -1.
std::vector<int> Predecessors(const std::vector<Bounds>& intervals) {
  std::vector<int> order(intervals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) { return intervals[i].first; });
  std::vector<int> predecessors(intervals.size(), -1);
  std::map<double, int> by_end;
  auto started = order.begin();
  for (const int i : order) {
    for (; intervals[*started].first < intervals[i].first; ++started) {
      by_end[intervals[*started].second] = *started;
    }
    const auto outlasting = by_end.lower_bound(intervals[i].second);
    if (outlasting == by_end.begin()) continue;
    const auto [end, other] = *std::prev(outlasting);
    if (end > intervals[i].first) predecessors[i] = other;
  }
  return predecessors;
}

v1::FadeShape ShapeOf(const v1::Fade& own, const v1::Fade& other) {
  return own.shape() != v1::FADE_SHAPE_UNSPECIFIED ? own.shape() : other.shape();
}

}  // namespace

double Track::Ramp::At(double frame) const {
  if (frame >= end) return 1;
  if (frame <= start) return 0;
  const double x = (frame - start) / (end - start);
  switch (shape) {
    case v1::FADE_SHAPE_SMOOTH:
      return x * x * (3 - 2 * x);
    case v1::FADE_SHAPE_EASE_IN:
      return x * x;
    case v1::FADE_SHAPE_EASE_OUT:
      return x * (2 - x);
    default:
      return x;
  }
}

Track::Track(std::span<const ScoreStrip* const> strips, std::span<const ControlPtr> keyed_fades) {
  for (int i = 0; i < std::ssize(strips); ++i) {
    const model::Timing& timing = strips[i]->timing;
    const v1::Strip& settings = strips[i]->settings();
    Span span{.end = timing.end,
              .keyed_fade = keyed_fades[i],
              .hold = settings.hold(),
              .outlasted_by = i - 1,
              .last_to_end = i};
    while (span.outlasted_by >= 0 && spans_[span.outlasted_by].end <= span.end) {
      span.outlasted_by = spans_[span.outlasted_by].outlasted_by;
    }
    if (i > 0) {
      const int longest = spans_.back().last_to_end;
      const bool overlaps = spans_[longest].end > timing.start;
      const bool nested = spans_[longest].end >= span.end || starts_[longest] == timing.start;
      const bool meant = settings.has_fade_in() || span.keyed_fade || spans_[longest].keyed_fade ||
                         strips[longest]->settings().has_fade_in();
      if (spans_[longest].end > span.end) span.last_to_end = longest;
      if (overlaps && nested && !meant) averaged_.emplace_back(longest, i);
      has_overlaps_ |= overlaps;
    }
    starts_.push_back(timing.start);
    spans_.push_back(std::move(span));
  }
  PlaceRamps(strips);
  is_plain_ =
      strips.size() == 1 && std::isinf(starts_[0]) && std::isinf(spans_[0].end) && !keyed_fades[0];
}

void Track::PlaceRamps(std::span<const ScoreStrip* const> strips) {
  std::vector<Bounds> bounds;
  std::vector<Bounds> mirrored;
  for (const ScoreStrip* strip : strips) {
    bounds.emplace_back(strip->timing.start, strip->timing.end);
    mirrored.emplace_back(-strip->timing.end, -strip->timing.start);
  }
  const std::vector<int> before = Predecessors(bounds);
  const std::vector<int> after = Predecessors(mirrored);
  const auto settings = [&](int i) -> const v1::Strip& {
    return i < 0 ? v1::Strip::default_instance() : strips[i]->settings();
  };
  for (int i = 0; i < std::ssize(strips); ++i) {
    const auto [start, end] = bounds[i];
    const v1::Fade& own_in = settings(i).fade_in();
    const v1::Fade& their_out = settings(before[i]).fade_out();
    Ramp& in = spans_[i].in;
    if (own_in.has_length()) {
      in = {start, start + own_in.length()};
    } else if (before[i] >= 0) {
      const double other = bounds[before[i]].second;
      in = {their_out.has_length() ? std::max(start, other - their_out.length()) : start, other};
    }
    in.shape = ShapeOf(own_in, their_out);

    const v1::Fade& own_out = settings(i).fade_out();
    const v1::Fade& their_in = settings(after[i]).fade_in();
    Ramp& out = spans_[i].out;
    if (own_out.has_length()) {
      // A cut keeps its last frame, unless the next strip comes in on it.
      if (own_out.length() > 0 || (after[i] >= 0 && !their_in.has_length())) {
        out = {end - own_out.length(), end};
      }
    } else if (after[i] >= 0) {
      const double other = bounds[after[i]].first;
      out = {other, their_in.has_length() ? std::min(end, other + their_in.length()) : end};
    }
    out.shape = ShapeOf(own_out, their_in);
  }
}

void Track::Add(int strip, double frame, Hits& hits) const {
  const Span& span = spans_[strip];
  const float fade = span.keyed_fade
                         ? span.keyed_fade->WeightAt(frame)
                         : static_cast<float>(span.in.At(frame) * (1 - span.out.At(frame)));
  if (fade > 0) hits.push_back({strip, frame, fade});
}

Track::Hits Track::At(double frame) const {
  Hits hits;
  const int next = static_cast<int>(std::ranges::upper_bound(starts_, frame) - starts_.begin());
  bool covered = false;
  for (int i = next - 1; i >= 0;) {
    if (spans_[i].end < frame) {
      i = spans_[i].outlasted_by;
      continue;
    }
    const bool gives_way = spans_[i].end == frame && i < next - 1 && starts_[next - 1] == frame;
    if (!gives_way) Add(i, frame, hits);
    covered = true;
    --i;
  }
  if (covered) return hits;
  const int ended = next > 0 ? spans_[next - 1].last_to_end : -1;
  if (ended >= 0 && spans_[ended].hold >= v1::HOLD_FORWARD) {
    Add(ended, spans_[ended].end, hits);
  } else if (next < std::ssize(spans_) && spans_[next].hold == v1::HOLD_BOTH) {
    Add(next, starts_[next], hits);
  }
  return hits;
}

}  // namespace pegbar::eval
