#ifndef PEGBAR_SERVER_CURVE_MODIFIERS_H_
#define PEGBAR_SERVER_CURVE_MODIFIERS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <variant>

// A modified curve is evaluated in three steps, none of which allocates:
//
//   const MappedTime time = MapTime(modifiers, ends, frame);
//   const double plain = ValueAt(<the window around time.frame>, extrapolation, time.frame);
//   const double value = MapValue(modifiers, time, plain);
namespace pegbar::curve {

enum class CycleMode : uint8_t {
  kNone = 1,
  kRepeat,
  kRepeatOffset,  // Each cycle starts from the value at which the one before it ended.
  kMirror,        // Every other cycle plays backwards.
};

// Repeats the keys beyond the curve's ends. It has no effect unless it is the first modifier.
struct Cycles {
  struct Side {
    CycleMode mode = CycleMode::kRepeat;
    // 0 is endless. Past the last cycle, the plain curve extrapolates from its own end key.
    int32_t count = 0;

    friend bool operator==(const Side&, const Side&) = default;
  };

  Side before;
  Side after;

  friend bool operator==(const Cycles&, const Cycles&) = default;
};

// Rounds time towards `offset`, to whole steps from it. Time outside [start, end] is left alone,
// and so is all time unless `step` is positive.
struct Stepped {
  double step = 2;
  double offset = 0;
  std::optional<double> start;
  std::optional<double> end;

  friend bool operator==(const Stepped&, const Stepped&) = default;
};

// Clamps time and value. Where two bounds cross, the upper one wins.
struct Limits {
  std::optional<double> min_frame;
  std::optional<double> max_frame;
  std::optional<double> min_value;
  std::optional<double> max_value;

  friend bool operator==(const Limits&, const Limits&) = default;
};

// The frames on which a modifier acts, both ends included. It fades in and out within them.
struct ModifierRange {
  double start = 0;
  double end = 0;
  double blend_in = 0;
  double blend_out = 0;

  friend bool operator==(const ModifierRange&, const ModifierRange&) = default;
};

struct Modifier {
  std::variant<Cycles, Stepped, Limits> effect;
  bool muted = false;
  double influence = 1;
  std::optional<ModifierRange> range;

  friend bool operator==(const Modifier&, const Modifier&) = default;
};

// The first and last keys of the whole curve.
struct CurveEnds {
  double first_frame = 0;
  double first_value = 0;
  double last_frame = 0;
  double last_value = 0;
};

struct MappedTime {
  double frame = 0;         // At which to evaluate the plain curve.
  double cycle_offset = 0;  // What CycleMode::kRepeatOffset adds to the value.
};

// Passes `frame` through the modifiers, from the last to the first.
MappedTime MapTime(std::span<const Modifier> modifiers, const CurveEnds& ends, double frame);

// Passes the plain curve's `value` at `time` through the modifiers, from the first to the last.
// The result is finite.
double MapValue(std::span<const Modifier> modifiers, const MappedTime& time, double value);

// Whether the modifiers repeat the curve without end on both sides, as HandleRules::cyclic asks.
bool MakesLoop(std::span<const Modifier> modifiers);

}  // namespace pegbar::curve

#endif  // PEGBAR_SERVER_CURVE_MODIFIERS_H_
