#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_RIG_POSE_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_RIG_POSE_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/server/eval/plain/rig_math.h"

namespace pegbar::plain {

// One object's transforms, and the solvers that pose them. Its own is called "".
struct RigPose {
  struct Joint {
    std::string parent;
    Datum offset;
    Datum rest;
    Datum local;
  };
  struct Goal {
    std::string mode;
    std::vector<std::string> targets;
    Datum value;
    double weight = 1;
  };

  Datum Space(const std::string& joint) const;
  Datum World(const std::string& joint) const { return Space(joint) * joints.at(joint).local; }
  // From the top down to a joint. Empty if it does not hang from that.
  std::vector<std::string> Chain(const std::string& top, std::string joint) const;
  void Turn(const std::string& joint, const Eigen::Quaterniond& local);

  // A limb that is nearly straight is bent as if it had no hinge.
  void BendLimb(const std::vector<std::string>& limb, const Eigen::Vector3d& target,
                const std::optional<Eigen::Vector3d>& pole);
  void Solve(const std::vector<std::string>& tops, const std::vector<Goal>& all,
             const std::function<void()>& limit);
  Eigen::Vector3d Miss(const Goal& goal) const;

  std::map<std::string, Joint> joints;
};

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_RIG_POSE_H_
