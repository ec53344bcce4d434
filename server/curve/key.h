#ifndef PEGBAR_SERVER_CURVE_KEY_H_
#define PEGBAR_SERVER_CURVE_KEY_H_

#include <cstdint>

namespace pegbar::curve {

// The numbers of these enums are those of the API.
enum class Interpolation : uint8_t {
  kConstant = 1,
  kLinear,
  kBezier,
  kSine,
  kQuad,
  kCubic,
  kQuart,
  kQuint,
  kExpo,
  kCirc,
  kBack,
  kBounce,
  kElastic,
};
enum class Easing : uint8_t { kAuto = 1, kIn, kOut, kInOut };
enum class HandleType : uint8_t { kNone = 1, kFree, kAligned, kVector, kAuto, kAutoClamped };
enum class KeyType : uint8_t { kKey = 1, kBreakdown, kExtreme, kMovingHold, kJitter };
enum class Extrapolation : uint8_t { kConstant = 1, kLinear };
enum class Smoothing : uint8_t { kNone = 1, kContinuousAcceleration };

// A frame this near a key has exactly the key's value.
inline constexpr double kOnKeyDistance = 1e-4;

// A handle's distance from its key, so that it keeps its precision at any frame.
struct Handle {
  float frames = 0;
  float value = 0;

  friend bool operator==(const Handle&, const Handle&) = default;
};

struct Key {
  double frame = 0;
  float value = 0;
  Handle left;
  Handle right;
  float back = 1.70158F;
  float amplitude = 0.8F;
  float period = 4.1F;
  // Governs the segment to the right of the key.
  Interpolation interpolation = Interpolation::kBezier;
  Easing easing = Easing::kAuto;
  HandleType left_type = HandleType::kAutoClamped;
  HandleType right_type = HandleType::kAutoClamped;
  KeyType type = KeyType::kKey;

  friend bool operator==(const Key&, const Key&) = default;
};

}  // namespace pegbar::curve

#endif  // PEGBAR_SERVER_CURVE_KEY_H_
