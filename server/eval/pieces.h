#ifndef PEGBAR_SERVER_EVAL_PIECES_H_
#define PEGBAR_SERVER_EVAL_PIECES_H_

#include <array>
#include <optional>

#include "server/curve/bezier.h"
#include "server/curve/key.h"

// Cuts the segment between two keys into the pieces that the kernels evaluate. A piece runs from
// frame `start` to frame `end`, both within the segment, as u runs from 0 to 1.

namespace pegbar::eval {

// Coefficients from the constant up.
using Cubic = std::array<double, 4>;

struct CurvePiece {
  // In u, or if there is a warp in its parameter.
  Cubic value{};
  // u as a function of the parameter.
  std::optional<Cubic> warp;
};

// The segment between two keys of a curve.
class Segment {
 public:
  // `from` is constant, linear or Bézier. If it is `to` itself, the segment is level and endless.
  Segment(const curve::Key& from, const curve::Key& to);

  // It is quickest on pieces in their order.
  CurvePiece Cut(double start, double end);

 private:
  double ParameterAt(double frame);

  double start_;
  double end_;
  Cubic value_{};  // In a parameter from 0 to 1.
  bool level_;
  std::optional<curve::Bezier> warped_;  // Unless time is linear in that.
  double last_frame_;                    // Whose parameter was sought.
  double last_parameter_ = 0;
};

using Quaternion = std::array<double, 4>;

// The rotation at u is at · cos(u · angle) + velocity · sin(u · angle) / angle.
struct ArcPiece {
  Quaternion at{1, 0, 0, 0};
  Quaternion velocity{};
  double angle = 0;
};

// The shortest arc between unit quaternions, from one fraction of the way to another.
ArcPiece CutArc(const Quaternion& from, const Quaternion& to, double start, double end);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_PIECES_H_
