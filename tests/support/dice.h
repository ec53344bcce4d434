#ifndef PEGBAR_TESTS_SUPPORT_DICE_H_
#define PEGBAR_TESTS_SUPPORT_DICE_H_

#include <initializer_list>
#include <random>

namespace pegbar::testing {

// Seeded choices.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  int Below(size_t count) { return static_cast<int>(random_() % count); }
  bool OneIn(int count) { return Below(count) == 0; }
  double Between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }
  template <typename List>
  const auto& From(const List& list) {
    return list[Below(list.size())];
  }

 private:
  std::mt19937 random_;
};

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SUPPORT_DICE_H_
