#ifndef PEGBAR_SERVER_TOOLS_IK_CHAIN_SOLVER_H_
#define PEGBAR_SERVER_TOOLS_IK_CHAIN_SOLVER_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "pegbar/v1/ik_tool.pb.h"
#include "server/solve/ik.h"
#include "server/tools/ik/misses.h"
#include "server/tools/motion/motion.h"

// Turns chains of a Motion so that they follow goals from sample to sample, without jumps.

namespace pegbar::tools {

using Limits = absl::flat_hash_map<int, solve::IkLimit>;

absl::StatusOr<Limits> ReadLimits(const google::protobuf::RepeatedPtrField<v1::JointLimit>& given,
                                  const Motion& motion);

// How many joints of the skeleton lie above one.
int CountAncestors(const Body& body, int joint);

struct Effector {
  int joint = 0;
  Eigen::Vector3d point = Eigen::Vector3d::Zero();  // In its own space.
  std::vector<int> chain;                           // What may turn, from the top down.
  // Each is empty, or has one for each sample.
  std::vector<Eigen::Vector3d> targets;
  std::vector<Eigen::Quaterniond> rotations;
  std::optional<Eigen::Vector3d> pole;
  double weight = 1;
};

// Of `count` joints that end with the joint, or without `with_joint` above it, those whose rotation
// the selector takes in.
absl::StatusOr<std::vector<int>> ChainOf(const Motion& motion, int joint, int count,
                                         bool with_joint);

// Solves the samples from `first` to `last`, and reports to the plan.
absl::Status SolveChains(std::span<const Effector> effectors, const Limits& limits, int first,
                         int last, Motion& motion, Plan& plan);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_IK_CHAIN_SOLVER_H_
