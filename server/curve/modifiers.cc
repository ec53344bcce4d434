#include "server/curve/modifiers.h"

#include <algorithm>
#include <cmath>

#include "server/curve/finite.h"

namespace pegbar::curve {
namespace {

double WeightAt(const Modifier& modifier, double frame) {
  if (modifier.muted) return 0;
  if (!modifier.range) return modifier.influence;
  const ModifierRange& range = *modifier.range;
  if (frame < range.start || frame > range.end) return 0;
  if (range.blend_in > 0 && frame <= range.start + range.blend_in) {
    return modifier.influence * (frame - range.start) / range.blend_in;
  }
  if (range.blend_out > 0 && frame >= range.end - range.blend_out) {
    return modifier.influence * (range.end - frame) / range.blend_out;
  }
  return modifier.influence;
}

MappedTime Cycle(const Cycles& cycles, const CurveEnds& ends, double frame) {
  const bool after = frame > ends.last_frame;
  const Cycles::Side& side = after ? cycles.after : cycles.before;
  const double period = ends.last_frame - ends.first_frame;
  const double distance = after ? frame - ends.last_frame : ends.first_frame - frame;
  if (distance <= 0 || period <= 0 || side.mode == CycleMode::kNone) return {frame};

  // A cycle owns the frame on which it ends. fmod is exact, however many cycles have passed.
  double elapsed = std::fmod(distance, period);
  if (elapsed == 0) elapsed = period;
  const double cycle = std::round((distance - elapsed) / period) + 1;
  if (side.count != 0 && cycle > side.count) return {frame};

  const bool mirrored = side.mode == CycleMode::kMirror && std::fmod(cycle, 2) == 1;
  MappedTime time = {after != mirrored ? ends.first_frame + elapsed : ends.last_frame - elapsed};
  if (side.mode == CycleMode::kRepeatOffset) {
    time.cycle_offset = Saturate((after ? cycle : -cycle) * (ends.last_value - ends.first_value));
  }
  return time;
}

double Step(const Stepped& stepped, double frame) {
  const bool outside = frame < stepped.start.value_or(frame) || frame > stepped.end.value_or(frame);
  if (outside || !(stepped.step > 0)) return frame;
  const double steps = std::trunc((frame - stepped.offset) / stepped.step);
  return std::isfinite(steps) ? steps * stepped.step + stepped.offset : frame;
}

double Limit(double number, std::optional<double> low, std::optional<double> high) {
  if (low) number = std::max(number, *low);
  if (high) number = std::min(number, *high);
  return number;
}

bool RepeatsForEver(const Cycles::Side& side) {
  return side.count == 0 &&
         (side.mode == CycleMode::kRepeat || side.mode == CycleMode::kRepeatOffset);
}

}  // namespace

MappedTime MapTime(std::span<const Modifier> modifiers, const CurveEnds& ends, double frame) {
  MappedTime time = {frame};
  for (size_t i = modifiers.size(); i-- > 0;) {
    const double weight = WeightAt(modifiers[i], time.frame);
    if (weight == 0) continue;
    const auto* effect = &modifiers[i].effect;
    MappedTime output = time;
    if (const auto* cycles = std::get_if<Cycles>(effect); cycles != nullptr && i == 0) {
      output = Cycle(*cycles, ends, time.frame);
    } else if (const auto* stepped = std::get_if<Stepped>(effect)) {
      output.frame = Step(*stepped, time.frame);
    } else if (const auto* limits = std::get_if<Limits>(effect)) {
      output.frame = Limit(time.frame, limits->min_frame, limits->max_frame);
    }
    time = {Saturate(std::lerp(time.frame, output.frame, weight)), output.cycle_offset};
  }
  return time;
}

double MapValue(std::span<const Modifier> modifiers, const MappedTime& time, double value) {
  for (size_t i = 0; i < modifiers.size(); ++i) {
    const auto* effect = &modifiers[i].effect;
    double output = value;
    if (i == 0 && std::holds_alternative<Cycles>(*effect)) {
      output += time.cycle_offset;
    } else if (const auto* limits = std::get_if<Limits>(effect)) {
      output = Limit(value, limits->min_value, limits->max_value);
    }
    value = Saturate(std::lerp(value, output, WeightAt(modifiers[i], time.frame)));
  }
  return value;
}

bool MakesLoop(std::span<const Modifier> modifiers) {
  if (modifiers.empty()) return false;
  const Modifier& first = modifiers.front();
  const auto* cycles = std::get_if<Cycles>(&first.effect);
  return cycles != nullptr && !first.muted && !first.range && first.influence == 1 &&
         RepeatsForEver(cycles->before) && RepeatsForEver(cycles->after);
}

}  // namespace pegbar::curve
