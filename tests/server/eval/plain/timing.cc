#include "tests/server/eval/plain/timing.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "tests/server/eval/plain/keys.h"

namespace pegbar::plain {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double StartOf(const Strip& strip) {
  return strip.settings.has_start() ? strip.settings.start() : -kInfinity;
}
double EndOf(const Strip& strip) {
  return strip.settings.has_end() ? strip.settings.end() : kInfinity;
}

bool CrossFades(const Strip& earlier, const Strip& later) {
  return StartOf(earlier) < StartOf(later) && StartOf(later) < EndOf(earlier) &&
         EndOf(earlier) < EndOf(later);
}

// How far a fade from `start` to `end` has got, with its own shape or else the other strip's.
double Progress(const v1::Fade& own, const v1::Fade& other, double start, double end,
                double frame) {
  if (frame >= end) return 1;
  if (frame <= start) return 0;
  const double x = (frame - start) / (end - start);
  switch (own.shape() ? own.shape() : other.shape()) {
    case v1::FADE_SHAPE_SMOOTH:
      return 3 * x * x - 2 * x * x * x;
    case v1::FADE_SHAPE_EASE_IN:
      return x * x;
    case v1::FADE_SHAPE_EASE_OUT:
      return 1 - (1 - x) * (1 - x);
    default:
      return x;
  }
}

double FadeIn(const Layer& layer, const Strip& strip, double frame) {
  const Strip* before = nullptr;
  for (const Strip& other : layer.strips) {
    if (CrossFades(other, strip) && (!before || EndOf(other) >= EndOf(*before))) before = &other;
  }
  const v1::Fade& own = strip.settings.fade_in();
  const v1::Fade other = before ? before->settings.fade_out() : v1::Fade();
  const double start = StartOf(strip);
  if (own.has_length() || !before) return Progress(own, other, start, start + own.length(), frame);
  const double end = EndOf(*before);
  const double length = other.has_length() ? other.length() : kInfinity;
  return Progress(own, other, std::max(start, end - length), end, frame);
}

double FadeOut(const Layer& layer, const Strip& strip, double frame) {
  const auto found = std::ranges::find_if(
      layer.strips, [&](const Strip& other) { return CrossFades(strip, other); });
  const Strip* after = found == layer.strips.end() ? nullptr : &*found;
  const v1::Fade& own = strip.settings.fade_out();
  const v1::Fade other = after ? after->settings.fade_in() : v1::Fade();
  const double end = EndOf(strip);
  if (own.has_length() || !after) {
    const bool is_followed = after && !other.has_length();
    if (own.length() == 0 && !is_followed) return 1;
    return 1 - Progress(own, other, end - own.length(), end, frame);
  }
  const double start = StartOf(*after);
  const double length = other.has_length() ? other.length() : kInfinity;
  return 1 - Progress(own, other, start, std::min(end, start + length), frame);
}

Playing Play(const Layer& layer, const Strip& strip, double frame) {
  frame = std::clamp(frame, StartOf(strip), EndOf(strip));
  return {&strip, frame,
          strip.fade ? std::clamp(CurveAt(*strip.fade, frame), 0.0, 1.0)
                     : FadeIn(layer, strip, frame) * FadeOut(layer, strip, frame)};
}

const Strip* HeldAt(const Layer& layer, double frame) {
  const Strip* last = nullptr;
  const Strip* next = nullptr;
  for (const Strip& strip : layer.strips) {
    if (EndOf(strip) < frame && (!last || EndOf(strip) >= EndOf(*last))) last = &strip;
    if (StartOf(strip) > frame && !next) next = &strip;
  }
  if (last && last->settings.hold() >= v1::HOLD_FORWARD) return last;
  return next && next->settings.hold() == v1::HOLD_BOTH ? next : nullptr;
}

double Snapped(double frame) {
  const double nearest = std::round(frame * 1024) / 1024;
  return std::abs(frame - nearest) <= 1e-9 ? nearest : frame;
}

double AtSourceRate(const Strip& strip, double frames) {
  return Snapped(frames * strip.source.rate.numerator() * strip.rate.denominator() /
                 strip.source.rate.denominator() / strip.rate.numerator());
}

}  // namespace

std::vector<Playing> StripsAt(const Layer& layer, double frame) {
  const bool one_starts = std::ranges::count(layer.strips, frame, StartOf) > 0;
  std::vector<Playing> playing;
  for (const Strip& strip : layer.strips) {
    if (frame < StartOf(strip) || frame > EndOf(strip)) continue;
    if (one_starts && frame == EndOf(strip) && frame != StartOf(strip)) continue;
    playing.push_back(Play(layer, strip, frame));
  }
  if (const Strip* held = playing.empty() ? HeldAt(layer, frame) : nullptr) {
    playing.push_back(Play(layer, *held, frame));
  }
  return playing;
}

SourceTime SourceTimeOf(const Strip& strip, double frame) {
  const v1::Strip& settings = strip.settings;
  const double speed = settings.has_speed() ? settings.speed() : 1;
  double p = AtSourceRate(
      strip, strip.time ? CurveAt(*strip.time, frame) : (frame - settings.offset()) * speed);
  if (!settings.has_source_range()) return {p};
  const v1::FrameRange& range = settings.source_range();
  const double length = range.end() - range.start();
  if (length == 0) return {range.start()};
  if (strip.time) p -= range.start();
  const double count = settings.has_repeat() && !strip.time ? settings.repeat() : 1;
  if (!settings.loop()) p = std::clamp(p, 0.0, count * length);
  double repeats = std::floor(p / length);
  if (!settings.loop() && repeats == count) --repeats;
  p -= repeats * length;
  const bool reverse = settings.reverse() && !strip.time;
  return {Snapped(reverse ? range.end() - p : range.start() + p), static_cast<int>(repeats)};
}

}  // namespace pegbar::plain
