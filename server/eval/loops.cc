#include "server/eval/loops.h"

#include <cmath>

namespace pegbar::eval {
namespace {

constexpr double kMaxUnrolledKeys = 8192;

}  // namespace

std::vector<curve::Key> UnrollLoop(std::span<const curve::Key> keys,
                                   std::span<const curve::Modifier> modifiers, double start,
                                   double end) {
  const curve::Key& first = keys.front();
  const curve::Key& last = keys.back();
  const double period = last.frame - first.frame;
  if (modifiers.size() != 1 || !curve::MakesLoop(modifiers) || period == 0) return {};
  const auto& cycles = std::get<curve::Cycles>(modifiers.front().effect);
  const double rise = double{last.value} - first.value;
  if (rise != 0 && (cycles.before.mode != curve::CycleMode::kRepeatOffset ||
                    cycles.after.mode != curve::CycleMode::kRepeatOffset)) {
    return {};
  }
  const double first_cycle = std::floor((start - 1 - first.frame) / period);
  const double count = std::floor((end + 1 - first.frame) / period) - first_cycle + 1;
  if (std::isnan(count) || count * static_cast<double>(keys.size()) > kMaxUnrolledKeys) return {};

  // A seam is one key, which arrives as the last and leaves as the first.
  std::vector<curve::Key> unrolled;
  for (int i = 0; i <= static_cast<int>(count); ++i) {
    for (curve::Key key : keys.first(i < count ? keys.size() - 1 : 1)) {
      if (key.frame == first.frame) key.left = last.left;
      key.frame += (first_cycle + i) * period;
      key.value = static_cast<float>(key.value + (first_cycle + i) * rise);
      unrolled.push_back(key);
    }
  }
  return unrolled;
}

}  // namespace pegbar::eval
