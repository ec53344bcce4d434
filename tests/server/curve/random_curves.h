#ifndef PEGBAR_TESTS_SERVER_CURVE_RANDOM_CURVES_H_
#define PEGBAR_TESTS_SERVER_CURVE_RANDOM_CURVES_H_

#include <cstddef>
#include <initializer_list>
#include <limits>
#include <random>
#include <vector>

#include "server/curve/key.h"

namespace pegbar::curve {

class RandomCurves {
 public:
  explicit RandomCurves(int seed) : engine_(seed) {}

  double Between(double low, double high) {
    return std::uniform_real_distribution(low, high)(engine_);
  }

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[engine_() % choices.size()];
  }

  template <typename Enum>
  Enum UpTo(Enum last) {
    return static_cast<Enum>(1 + engine_() % static_cast<int>(last));
  }

  // Default keys that climb by very uneven steps: one long run, with many slopes at their bounds.
  std::vector<Key> Climbing(size_t count) {
    std::vector<Key> keys(count);
    for (size_t i = 1; i < count; ++i) {
      keys[i].frame = keys[i - 1].frame + OneOf({0.5, 1.0, 1.0, 7.0});
      keys[i].value = keys[i - 1].value + Between(0.1, 1) * OneOf({0.1, 1.0, 5.0});
    }
    return keys;
  }

  // Every interpolation and handle type, with some frames that hold two keys.
  std::vector<Key> Mixed(size_t count) {
    std::vector<Key> keys(count);
    for (size_t i = 0; i < count; ++i) {
      Key& key = keys[i];
      const bool may_share = i < 2 || keys[i - 1].frame != keys[i - 2].frame;
      if (i > 0) key.frame = keys[i - 1].frame + OneOf({may_share ? 0 : 3.0, 0.25, 1.0, 2.0, 9.0});
      key.value = Between(-5, 5);
      key.left = {static_cast<float>(Between(-4, 1)), static_cast<float>(Between(-3, 3))};
      key.right = {static_cast<float>(Between(-1, 4)), static_cast<float>(Between(-3, 3))};
      key.interpolation = OneOf({Interpolation::kBezier, UpTo(Interpolation::kElastic)});
      key.easing = UpTo(Easing::kInOut);
      if (OneOf({false, true})) continue;
      key.left_type = UpTo(HandleType::kAutoClamped);
      key.right_type = OneOf({key.left_type, UpTo(HandleType::kAutoClamped)});
    }
    return keys;
  }

  // The largest and smallest numbers that a key can hold.
  std::vector<Key> Extreme(size_t count) {
    constexpr float kHuge = std::numeric_limits<float>::max();
    constexpr float kTiny = std::numeric_limits<float>::denorm_min();
    const auto number = [&] { return OneOf({0.0F, 1.0F, kTiny, -kTiny, kHuge, -kHuge}); };
    std::vector<Key> keys = Mixed(count);
    double frame = OneOf({-1e9, 0.0});
    for (Key& key : keys) {
      key.frame = frame += OneOf({0.0, 5e-324, 1e-30, 1e-3, 1.0, 1e8});
      key.left = {number(), number()};
      key.right = {number(), number()};
      for (float* field : {&key.value, &key.back, &key.amplitude, &key.period}) *field = number();
    }
    return keys;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace pegbar::curve

#endif  // PEGBAR_TESTS_SERVER_CURVE_RANDOM_CURVES_H_
