#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_SPACE_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_SPACE_H_

#include <functional>

#include "tests/server/eval/plain/stack.h"
#include "tests/server/eval/plain/value.h"

// Takes a joint's values from one space to another: between skeletons, and by a strip's placement.

namespace pegbar::plain {

// Where layers are evaluated: their skeleton, and what their paths stand for.
struct Scope {
  JointsPtr joints;
  v1::UpAxis up_axis = v1::UP_AXIS_UNSPECIFIED;
  // Any way of writing a rotation gives the transform's one rotation.
  std::function<Property(const model::Path&)> find;

  Property Find(std::string_view owner, model::Role role) const;
};

// The same with the rest values of its own skeleton, whatever plays it.
Scope AtOwnRest(Scope scope);

Value RestOf(const v1::Joint& joint, const Property& property);
Eigen::Affine3d OffsetOf(const v1::Joint& joint);
Eigen::Affine3d MatrixOf(const Value& location, const Value& rotation, const Value& scale);

// A transform's value once `change`, a turn, a move and a uniform scale, has come before it.
Value Moved(const Property& property, const Eigen::Affine3d& change, Value value);

// What takes the source's values for a path to the skeleton that plays them, if anything must.
std::optional<Eigen::Affine3d> ConversionOf(const Source& source, const model::Path& inner);

// The placed transform's location or rotation in the strip's source, at a frame of the source.
using Motion = std::function<Value(const model::Path&, double frame)>;

// What the strip's placement does to it, after some repeats.
Eigen::Affine3d PlacementOf(const Scope& scope, const Strip& strip, int repeats,
                            const Motion& motion);

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_SPACE_H_
