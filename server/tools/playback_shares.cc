#include "server/tools/playback_shares.h"

#include <algorithm>

#include "server/curve/key.h"

namespace pegbar::tools {
namespace {

// In frames. Keys this far apart are never taken for one another, so a cut falls on its own frame.
constexpr double kKeyGap = 3 * curve::kOnKeyDistance;

// How far a fade has got, and how fast it moves for each second.
struct Progress {
  double value = 0;
  double slope = 0;
};

// As if no later cue stopped it.
Progress ProgressAt(const v1::Cue& cue, double time) {
  if (time < cue.time()) return {};
  const double fade = cue.fade();
  if (fade == 0) return {1};
  const double x = std::min((time - cue.time()) / fade, 1.0);
  switch (cue.fade_shape()) {
    case v1::FADE_SHAPE_SMOOTH:
      return {x * x * (3 - 2 * x), 6 * x * (1 - x) / fade};
    case v1::FADE_SHAPE_EASE_IN:
      return {x * x, 2 * x / fade};
    case v1::FADE_SHAPE_EASE_OUT:
      return {x * (2 - x), 2 * (1 - x) / fade};
    default:
      return {x, 1 / fade};
  }
}

// One end of a stretch over which a single fade runs. No shape is more than cubic, so a Bézier
// segment with its handles at the thirds follows any part of it exactly.
struct Knot {
  double frame;
  double progress;
  v1::Interpolation onward = v1::INTERPOLATION_CONSTANT;
  double handle_frames = 0;
  double handle_progress = 0;
};

// None if the next cue follows at once, and one for a cut.
std::vector<Knot> KnotsOf(const Voice& voice, const v1::FrameRate& rate) {
  const v1::Cue& cue = voice.cue;
  const double gap = kKeyGap / ToFrames(1, rate);
  const double start = cue.time();
  const double end = std::min(start + cue.fade(), voice.until - gap);
  if (end < start) return {};
  const Progress last = ProgressAt(cue, end);
  if (end - start < gap) return {{ToFrames(start, rate), cue.fade() < gap ? 1 : last.value}};
  const Progress first = ProgressAt(cue, start);
  const double third = (end - start) / 3;
  const auto shape = cue.fade_shape() > v1::FADE_SHAPE_LINEAR ? v1::INTERPOLATION_BEZIER
                                                              : v1::INTERPOLATION_LINEAR;
  return {{ToFrames(start, rate), first.value, shape, ToFrames(third, rate), first.slope * third},
          {ToFrames(end, rate), last.value, v1::INTERPOLATION_CONSTANT, ToFrames(third, rate),
           last.slope * third}};
}

// A key of the share `base` + `gain` · progress.
void AddKey(const Knot& knot, double base, double gain, v1::Keys& keys) {
  const double share = base + gain * knot.progress;
  keys.add_frames(knot.frame);
  keys.add_values(share < kSpentShare ? 0 : static_cast<float>(share));
  keys.add_interpolations(knot.onward);
  for (const double distance : {knot.handle_frames, gain * knot.handle_progress}) {
    keys.add_left_handles(static_cast<float>(-distance));
    keys.add_right_handles(static_cast<float>(distance));
  }
}

}  // namespace

std::vector<double> SharesAt(std::span<const Voice> voices, double time) {
  std::vector<double> shares(voices.size());
  double left = 1;
  for (size_t i = voices.size(); i-- > 0;) {
    const double progress = ProgressAt(voices[i].cue, std::min(time, voices[i].until)).value;
    shares[i] = left * progress;
    left *= 1 - progress;
  }
  return shares;
}

std::vector<v1::Keys> KeyShares(std::span<const Voice> voices, double earliest,
                                const v1::FrameRate& rate) {
  std::vector<v1::Keys> curves(voices.size());
  const std::vector<double> opening = SharesAt(voices, earliest);
  for (size_t i = 0; i < voices.size(); ++i) {
    const double share = voices[i].until <= earliest ? opening[i] : 0;
    AddKey({ToFrames(voices[i].cue.time(), rate) - kKeyGap, 0}, share, 0, curves[i]);
  }
  for (size_t fading = 0; fading < voices.size(); ++fading) {
    const Voice& voice = voices[fading];
    if (voice.until <= earliest) continue;
    const std::vector<double> frozen = SharesAt(voices.first(fading), voice.cue.time());
    for (const Knot& knot : KnotsOf(voice, rate)) {
      AddKey(knot, 0, 1, curves[fading]);
      for (size_t i = 0; i < fading; ++i) {
        const bool stays_spent = frozen[i] < kSpentShare && *curves[i].values().rbegin() == 0 &&
                                 *curves[i].interpolations().rbegin() == v1::INTERPOLATION_CONSTANT;
        if (!stays_spent) AddKey(knot, frozen[i], -frozen[i], curves[i]);
      }
    }
  }
  return curves;
}

}  // namespace pegbar::tools
