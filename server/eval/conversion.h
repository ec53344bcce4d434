#ifndef PEGBAR_SERVER_EVAL_CONVERSION_H_
#define PEGBAR_SERVER_EVAL_CONVERSION_H_

#include <Eigen/Geometry>
#include <vector>

#include "server/eval/mask.h"

namespace pegbar::eval {

Eigen::Affine3d OffsetOf(const v1::Joint& joint);

// Between poses for a scope's skeleton and for that of the scope around, whose joints have other
// offsets. All are empty if they have the same.
struct SkeletonChange {
  SkeletonChange(const Scope& scope, const Figure& figure);

  // A turned joint's location is converted whole.
  Components Widen(const Figure& figure, Components components) const;

  std::vector<Conversion> outward;
  std::vector<Conversion> inward;
  std::vector<int> turned;  // Transforms, in ascending order.
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_CONVERSION_H_
