#include "server/eval/timeline.h"

#include <algorithm>
#include <numeric>

#include "server/model/error.h"

namespace pegbar::eval {
namespace {

constexpr double kRounding = 1e-7;
// A curved segment of a time curve is taken to go one way within each of so many parts.
constexpr int kPartsOfSegment = 16;

class Walker {
 public:
  Walker(const model::Snapshot& snapshot, const TimelineWalk& walk)
      : snapshot_(snapshot), walk_(walk) {}

  absl::Status VisitSource(const Source& source, const Passage& passage, bool audible) {
    RETURN_IF_ERROR(Spend(1 + static_cast<double>(source.channels.size()) / 8));
    RETURN_IF_ERROR(walk_.on_source(source, passage));
    for (const Playing& layer :
         walk_.stack ? walk_.stack->LayersOf(source, audible) : All(source.layers)) {
      RETURN_IF_ERROR(VisitLayer(layer, {passage.start, passage.end, &passage, layer.layer}));
    }
    return absl::OkStatus();
  }

 private:
  static std::vector<Playing> All(const std::vector<ScoreLayer>& layers) {
    std::vector<Playing> all;
    all.reserve(layers.size());
    for (const ScoreLayer& layer : layers) all.push_back({&layer, true});
    return all;
  }

  absl::Status Spend(double steps) {
    steps_ += steps;
    if (steps_ <= walk_.max_steps) return absl::OkStatus();
    return model::LimitExceeded(
        "the range holds too many repeats and strips; ask for fewer frames");
  }

  absl::Status VisitLayer(const Playing& playing, const Passage& passage) {
    const ScoreLayer& layer = *playing.layer;
    if (walk_.on_layer) RETURN_IF_ERROR(walk_.on_layer(passage));
    RETURN_IF_ERROR(Spend(1 + static_cast<double>(layer.strips.size()) / 16));
    const auto plays = [&](const ScoreStrip& s) {
      return !walk_.stack || walk_.stack->Plays(s, playing.audible);
    };
    for (auto strip = layer.strips.begin(); strip != layer.strips.end(); ++strip) {
      const double end = strip->timing.end;
      if (end < passage.start || strip->timing.start > passage.end || !plays(*strip)) continue;
      const auto followers =
          std::ranges::equal_range(strip + 1, layer.strips.end(), end, {},
                                   [](const ScoreStrip& s) { return s.timing.start; });
      Passage inner{.outer = &passage, .strip = &*strip};
      if (std::ranges::any_of(followers, plays)) inner.skipped_outside = end;
      RETURN_IF_ERROR(VisitStrip(playing, inner));
    }
    ASSIGN_OR_RETURN(const ControlPtr choice,
                     Control::Load(snapshot_, walk_.stack ? walk_.stack->KeyedChoice(layer) : nullptr));
    const std::vector<Playing> children =
        walk_.stack ? walk_.stack->ChildrenOf(playing) : All(layer.children);
    if (choice) return VisitChosen(*choice, children, passage);
    for (const Playing& child : children) {
      RETURN_IF_ERROR(VisitLayer(child, {passage.start, passage.end, &passage, child.layer}));
    }
    return absl::OkStatus();
  }

  absl::Status VisitChosen(const Control& choice, const std::vector<Playing>& children,
                           const Passage& around) {
    const std::span<const curve::Key> keys = choice.keys();
    RETURN_IF_ERROR(Spend(static_cast<double>(keys.size()) / 16));
    for (size_t i = 0; i < keys.size(); ++i) {
      const double next = i + 1 < keys.size() ? keys[i + 1].frame : HUGE_VAL;
      Passage passage{.start = i == 0 ? around.start : std::max(around.start, keys[i].frame),
                      .end = std::min(around.end, next),
                      .outer = &around,
                      .skipped = next};
      const std::string& name = choice.channel().NameOf(keys[i].value);
      const auto child = std::ranges::find_if(children, [&](const Playing& c) {
        return name.empty() || c.layer->settings().id() == name;
      });
      if (passage.start > passage.end || child == children.end()) continue;
      passage.layer = child->layer;
      RETURN_IF_ERROR(VisitLayer(*child, passage));
    }
    return absl::OkStatus();
  }

  absl::Status VisitStrip(const Playing& playing, Passage passage) {
    const ScoreStrip& strip = *passage.strip;
    const model::Timing& timing = strip.timing;
    const double start = std::max(passage.outer->start, timing.start);
    const double end = std::min(passage.outer->end, timing.end);
    ASSIGN_OR_RETURN(const ControlPtr curve,
                     Control::Load(snapshot_, playing.layer->animation().OwnChannel(
                                                  strip.settings().id(), model::kTimePath)));
    passage.curve = curve.get();
    if (curve) return VisitRuns(passage, start, end, playing.audible);
    const auto progress = [&](double frame) {
      return timing.rate.Forward((frame - timing.offset) * timing.speed);
    };
    return VisitCycles(passage, progress(start), progress(end), playing.audible);
  }

  // `from` and `to` count the source's frames from the start of its range, if it has one.
  absl::Status VisitCycles(Passage passage, double from, double to, bool audible) {
    const model::Timing& timing = passage.strip->timing;
    passage.start = from;
    passage.end = to;
    if (!timing.ranged) return VisitSource(*passage.strip->source, passage, audible);
    const bool loops = timing.loop && timing.length > 0;
    const double repeats = passage.curve || timing.length == 0 ? 1 : timing.repeat;
    if (!loops) {
      from = std::max(from, 0.0);
      to = std::min(to, repeats * timing.length);
      if (from > to + kRounding) return absl::OkStatus();
    }
    const auto cycle_of = [&](double progress) {
      const double cycle = timing.length > 0 ? std::floor(progress / timing.length) : 0;
      return loops ? cycle : std::clamp(cycle, 0.0, std::ceil(repeats) - 1);
    };
    const double first = cycle_of(from - kRounding);
    const double count = cycle_of(to + kRounding) - first + 1;
    RETURN_IF_ERROR(Spend(count));
    const bool reverse = timing.reverse && !passage.curve;
    for (int i = 0; i < static_cast<int>(count); ++i) {
      passage.cycle = first + i;
      const auto frame_at = [&](double progress) {
        const double phase =
            std::clamp(progress - passage.cycle * timing.length, 0.0, timing.length);
        return timing.first + (reverse ? timing.length - phase : phase);
      };
      passage.start = frame_at(reverse ? to : from);
      passage.end = frame_at(reverse ? from : to);
      passage.skipped = loops || passage.cycle + 1 < repeats ? frame_at(HUGE_VAL) : NAN;
      RETURN_IF_ERROR(VisitSource(*passage.strip->source, passage, audible));
    }
    return absl::OkStatus();
  }

  // Frames at which the curve may turn, from before `start` to after `end` as far as the strip
  // goes.
  absl::StatusOr<std::vector<double>> TurningPoints(const Passage& passage, double start,
                                                    double end) {
    start = std::max(std::floor(start) - 1, passage.strip->timing.start);
    end = std::min(std::ceil(end) + 1, passage.strip->timing.end);
    std::vector<double> frames = {start, end};
    const auto add = [&](double frame) {
      if (frame > start && frame < end) frames.push_back(frame);
    };
    const std::span<const curve::Key> keys = passage.curve->keys();
    RETURN_IF_ERROR(Spend(static_cast<double>(keys.size()) / 16));
    for (size_t i = 0; i < keys.size(); ++i) {
      add(keys[i].frame);
      if (i + 1 == keys.size() || keys[i].interpolation <= curve::Interpolation::kLinear) continue;
      for (int part = 1; part < kPartsOfSegment; ++part) {
        add(std::lerp(keys[i].frame, keys[i + 1].frame,
                      static_cast<double>(part) / kPartsOfSegment));
      }
    }
    if (!passage.curve->channel().modifiers.empty()) {
      RETURN_IF_ERROR(Spend(end - start));
      for (int i = 0; i < end - start + 1; ++i) add(std::floor(start) + i);
    }
    std::ranges::sort(frames);
    return frames;
  }

  absl::Status VisitRuns(Passage passage, double start, double end, bool audible) {
    const model::Timing& timing = passage.strip->timing;
    ASSIGN_OR_RETURN(const std::vector<double> frames, TurningPoints(passage, start, end));
    const auto value = [&](double frame) {
      return timing.rate.Forward(passage.curve->At(frame)) - (timing.ranged ? timing.first : 0);
    };
    const double last_skipped = passage.skipped_outside;
    for (size_t first = 0, last = 0; last + 1 < frames.size(); first = last) {
      for (double direction = 0; last + 1 < frames.size(); ++last) {
        const double rise = value(frames[last + 1]) - value(frames[last]);
        if (rise * direction < 0) break;
        if (rise != 0) direction = rise;
      }
      passage.curve_start = frames[first];
      passage.curve_end = frames[last];
      passage.skipped_outside = last + 1 < frames.size() ? frames[last] : last_skipped;
      if (frames[last] < start || frames[first] > end) continue;
      // A little more, since a curve is level within a hair of its keys.
      const double a = value(std::max(start - 1e-3, frames[first]));
      const double b = value(std::min(end + 1e-3, frames[last]));
      RETURN_IF_ERROR(VisitCycles(passage, std::min(a, b), std::max(a, b), audible));
    }
    return absl::OkStatus();
  }

  const model::Snapshot& snapshot_;
  const TimelineWalk& walk_;
  double steps_ = 0;
};

}  // namespace

double Passage::ToOuter(double frame) const {
  if (!strip) return frame;
  const model::Timing& timing = strip->timing;
  if (!curve) {
    if (!timing.ranged) return timing.plain ? frame : timing.FrameAfter(frame);
    const double phase = frame - timing.first;
    return timing.FrameAfter(cycle * timing.length +
                             (timing.reverse ? timing.length - phase : phase));
  }
  // The first frame on which the curve has reached the value.
  const double value = timing.rate.Back(frame + cycle * timing.length);
  const double direction = curve->At(curve_end) < curve->At(curve_start) ? -1 : 1;
  double before = curve_start;
  double reached = direction * (curve->At(before) - value) >= 0 ? before : curve_end;
  for (int round = 0; round < 64 && reached - before > 1e-9; ++round) {
    const double middle = std::midpoint(before, reached);
    (direction * (curve->At(middle) - value) >= 0 ? reached : before) = middle;
  }
  const auto key = std::ranges::lower_bound(curve->keys(), reached - 2 * curve::kOnKeyDistance, {},
                                            &curve::Key::frame);
  if (key != curve->keys().end() && key->frame <= reached + 2 * curve::kOnKeyDistance)
    return key->frame;
  return std::nearbyint(reached * 0x1p20) / 0x1p20;
}

double Passage::ToTop(double frame) const {
  for (const Passage* at = this; at; at = at->outer) frame = at->ToOuter(frame);
  return frame;
}

std::optional<double> Passage::Plays(double frame) const {
  for (const Passage* at = this; at; at = at->outer) {
    if (frame < at->start - kRounding || frame > at->end + kRounding) return std::nullopt;
    const double outside = at->ToOuter(frame);
    if (std::abs(frame - at->skipped) <= kRounding ||
        std::abs(outside - at->skipped_outside) <= kRounding) {
      return std::nullopt;
    }
    // A time curve may jump over it.
    if (at->curve && std::abs(at->strip->timing.rate.Forward(at->curve->At(outside)) -
                              (frame + at->cycle * at->strip->timing.length)) > 0.01) {
      return std::nullopt;
    }
    frame = outside;
  }
  return frame;
}

absl::Status WalkTimeline(const model::Snapshot& snapshot, const Score& score, double start,
                          double end, const TimelineWalk& walk) {
  return Walker(snapshot, walk)
      .VisitSource(*score.top, {start, end}, !walk.stack || walk.stack->top_is_audible());
}

absl::StatusOr<model::KeySpan> KeysWithin(const model::KeyTree& tree, const Passage& passage) {
  return tree.Find(passage.start - kRounding, passage.end + kRounding);
}

}  // namespace pegbar::eval
