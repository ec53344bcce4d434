#ifndef PEGBAR_SERVER_SOLVE_EULER_ORDER_H_
#define PEGBAR_SERVER_SOLVE_EULER_ORDER_H_

#include <array>
#include <cstdint>

namespace pegbar::solve {

// Fixed axes in the order in which they apply: kXyz is Rz · Ry · Rx. The numbers are the API's.
enum class EulerOrder : uint8_t { kXyz = 1, kXzy, kYxz, kYzx, kZxy, kZyx };

struct EulerAxes {
  int first;
  int second;
  int third;
  int parity;  // 1 if they run x, y, z in a circle, else -1.
};

inline EulerAxes AxesOf(EulerOrder order) {
  static constexpr std::array<EulerAxes, 6> kAxes = {
      {{0, 1, 2, 1}, {0, 2, 1, -1}, {1, 0, 2, -1}, {1, 2, 0, 1}, {2, 0, 1, 1}, {2, 1, 0, -1}}};
  return kAxes[static_cast<int>(order) - 1];
}

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_EULER_ORDER_H_
