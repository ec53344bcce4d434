#ifndef PEGBAR_TESTS_SUPPORT_POSES_H_
#define PEGBAR_TESTS_SUPPORT_POSES_H_

#include <map>
#include <span>
#include <string>
#include <vector>

#include "pegbar/v1/pose.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::testing {

// What the server's evaluator gives at some frames.
struct Poses {
  v1::PoseLayout layout;
  std::vector<double> numbers;

  std::span<const double> operator[](size_t frame) const {
    return std::span(numbers).subspan(frame * layout.pose_size(), layout.pose_size());
  }
};
Poses Evaluate(const model::Snapshot& snapshot, v1::PoseQuery query, v1::PoseFormat format,
               std::span<const double> frames);

// What a property shows. A transform's rotation is a quaternion, whichever way it is written.
struct Shown {
  std::vector<double> numbers;
  std::string name;
  bool is_rotation = false;
};

// By path. A rotation has the path of its transform's `rotation_quaternion`.
using Showing = std::map<std::string, Shown>;

// The location, rotation and scale of every joint of the query's, and all animated properties that
// are not of a transform, at each frame.
std::vector<Showing> Show(const model::Snapshot& snapshot, const v1::PoseQuery& query,
                          std::span<const double> frames);

// In radians, or in the property's units less what float32 cannot tell apart. Names that differ
// are 1 apart.
double Distance(const Shown& a, const Shown& b);

// The path of `before` that is furthest off in `after`, and how far. One that is missing there
// shows 0, or no name.
std::pair<std::string, double> Furthest(const Showing& before, const Showing& after);

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SUPPORT_POSES_H_
