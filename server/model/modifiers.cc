#include "server/model/modifiers.h"

#include <cmath>

#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::model {
namespace {

std::optional<double> IfSet(bool is_set, double value) {
  return is_set ? std::optional(value) : std::nullopt;
}

curve::Cycles::Side SideOf(v1::CycleMode mode, int count) {
  if (mode == v1::CYCLE_MODE_UNSPECIFIED) mode = v1::CYCLE_MODE_REPEAT;
  return {static_cast<curve::CycleMode>(mode), count};
}

absl::Status CheckModifier(const v1::CurveModifier& modifier, bool is_first) {
  if (modifier.effect_case() == v1::CurveModifier::EFFECT_NOT_SET) {
    return InvalidValue("it has no effect set");
  }
  if (modifier.has_cycles() && !is_first) return InvalidValue("cycles must be the first modifier");
  const v1::CyclesModifier& cycles = modifier.cycles();
  RETURN_IF_ERROR(CheckEnum(cycles.mode_before(), v1::CycleMode_MAX, "the mode before"));
  RETURN_IF_ERROR(CheckEnum(cycles.mode_after(), v1::CycleMode_MAX, "the mode after"));
  if (cycles.count_before() < 0 || cycles.count_after() < 0) {
    return InvalidValue("a count of cycles is negative");
  }
  const v1::SteppedModifier& stepped = modifier.stepped();
  const v1::LimitsModifier& limits = modifier.limits();
  const v1::ModifierRange& range = modifier.range();
  for (const double frame :
       {stepped.step(), stepped.offset(), stepped.start(), stepped.end(), limits.min_frame(),
        limits.max_frame(), range.start(), range.end(), range.blend_in(), range.blend_out()}) {
    RETURN_IF_ERROR(CheckFrame(frame, "one of its frames"));
  }
  if (modifier.has_stepped() && stepped.step() <= 0)
    return InvalidValue("its step must be above 0");
  if (!std::isfinite(limits.min_value()) || !std::isfinite(limits.max_value())) {
    return InvalidValue("its limits must be finite numbers");
  }
  if (range.end() < range.start()) return InvalidValue("its range ends before it starts");
  if (range.blend_in() < 0 || range.blend_out() < 0) return InvalidValue("a blend is negative");
  return CheckWeight(modifier.influence(), "its influence");
}

}  // namespace

absl::Status CheckModifiers(const v1::Channel& channel) {
  if (channel.modifiers_size() > kMaxModifiers) {
    return LimitExceeded(channel.modifiers_size(), " modifiers are given; a channel's limit is ",
                         kMaxModifiers);
  }
  for (int i = 0; i < channel.modifiers_size(); ++i) {
    RETURN_IF_ERROR(
        WithContext(CheckModifier(channel.modifiers(i), i == 0), Text("modifier ", i + 1)));
  }
  return absl::OkStatus();
}

std::vector<curve::Modifier> ModifiersOf(const v1::Channel& channel) {
  std::vector<curve::Modifier> modifiers;
  for (const v1::CurveModifier& given : channel.modifiers()) {
    curve::Modifier& modifier = modifiers.emplace_back();
    modifier.muted = given.mute();
    if (given.has_influence()) modifier.influence = given.influence();
    if (const v1::ModifierRange& range = given.range(); given.has_range()) {
      modifier.range = {range.start(), range.end(), range.blend_in(), range.blend_out()};
    }
    if (const v1::CyclesModifier& cycles = given.cycles(); given.has_cycles()) {
      modifier.effect = curve::Cycles{SideOf(cycles.mode_before(), cycles.count_before()),
                                      SideOf(cycles.mode_after(), cycles.count_after())};
    }
    if (const v1::SteppedModifier& stepped = given.stepped(); given.has_stepped()) {
      modifier.effect = curve::Stepped{stepped.step(), stepped.offset(),
                                       IfSet(stepped.has_start(), stepped.start()),
                                       IfSet(stepped.has_end(), stepped.end())};
    }
    if (const v1::LimitsModifier& limits = given.limits(); given.has_limits()) {
      modifier.effect = curve::Limits{IfSet(limits.has_min_frame(), limits.min_frame()),
                                      IfSet(limits.has_max_frame(), limits.max_frame()),
                                      IfSet(limits.has_min_value(), limits.min_value()),
                                      IfSet(limits.has_max_value(), limits.max_value())};
    }
  }
  return modifiers;
}

v1::CurveModifier Shifted(v1::CurveModifier modifier, double offset) {
  if (modifier.has_range()) {
    v1::ModifierRange& range = *modifier.mutable_range();
    range.set_start(range.start() + offset);
    range.set_end(range.end() + offset);
  }
  if (modifier.has_stepped()) {
    v1::SteppedModifier& stepped = *modifier.mutable_stepped();
    stepped.set_offset(stepped.offset() + offset);
    if (stepped.has_start()) stepped.set_start(stepped.start() + offset);
    if (stepped.has_end()) stepped.set_end(stepped.end() + offset);
  }
  if (modifier.has_limits()) {
    v1::LimitsModifier& limits = *modifier.mutable_limits();
    if (limits.has_min_frame()) limits.set_min_frame(limits.min_frame() + offset);
    if (limits.has_max_frame()) limits.set_max_frame(limits.max_frame() + offset);
  }
  return modifier;
}

}  // namespace pegbar::model
