#ifndef PEGBAR_SERVER_TOOLS_IK_MISSES_H_
#define PEGBAR_SERVER_TOOLS_IK_MISSES_H_

#include <string>

#include "server/solve/ik.h"
#include "server/tools/motion/body.h"
#include "server/tools/plan.h"

namespace pegbar::tools {

// What counts as met: a share of a chain's length, and radians.
inline constexpr double kIkTolerance = 1e-5;

// Gathers how far joints stay from their goals.
class Misses {
 public:
  // `length` is that of the joint's chain.
  void Note(int joint, double frame, const solve::IkError& error, double length,
            int iterations = 0);
  // Fills in the result's `solver`, and if a goal is not met warns, ending with the remedy.
  void Report(const Body& body, const std::string& remedy, Plan& plan) const;

 private:
  struct Worst {
    double size = -1;
    int joint = 0;
    double frame = 0;
  };

  Worst distance_;
  Worst angle_;
  bool distances_met_ = true;
  int iterations_ = 0;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_IK_MISSES_H_
