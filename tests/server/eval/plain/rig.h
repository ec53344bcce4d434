#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_RIG_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_RIG_H_

#include <functional>
#include <string>
#include <vector>

#include "pegbar/v1/rig.pb.h"
#include "tests/server/eval/plain/rig_pose.h"
#include "tests/server/eval/plain/value.h"

namespace pegbar::plain {

// What the layers give at a path, starting from those numbers.
using ReadProperty =
    std::function<std::vector<double>(const std::string&, std::vector<double> rest)>;

// Runs a rig whose targets are all there, and of one object, a node at a time.
void RunRig(const v1::Rig& rig, const ReadProperty& read, Rounding& rounding, RigPose& pose);

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_RIG_H_
