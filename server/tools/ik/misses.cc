#include "server/tools/ik/misses.h"

#include <algorithm>
#include <numbers>

#include "server/tools/rounded.h"

namespace pegbar::tools {

void Misses::Note(int joint, double frame, const solve::IkError& error, double length,
                  int iterations) {
  distances_met_ &= error.distance <= kIkTolerance * length;
  if (error.distance > distance_.size) distance_ = {error.distance, joint, frame};
  if (error.angle > angle_.size) angle_ = {error.angle, joint, frame};
  iterations_ = std::max(iterations_, iterations);
}

void Misses::Report(const Body& body, const std::string& remedy, Plan& plan) const {
  const bool angles_met = angle_.size <= kIkTolerance;
  const Worst& worst = distances_met_ && !angles_met ? angle_ : distance_;
  v1::SolverReport& report = *plan.result.mutable_solver();
  report.set_converged(distances_met_ && angles_met);
  report.set_residual(std::max(distance_.size, 0.0));
  report.set_frame(worst.frame);
  report.set_constraint(body.names[worst.joint]);
  report.set_iterations(iterations_);
  if (!distances_met_) {
    plan.warnings.push_back(model::Text(body.Describe(distance_.joint), " stays ",
                                        Rounded(distance_.size), " units from its target at frame ",
                                        distance_.frame, "; ", remedy));
  }
  if (!angles_met) {
    plan.warnings.push_back(model::Text(
        body.Describe(angle_.joint), " stays ", Rounded(angle_.size * 180 / std::numbers::pi),
        " degrees from its rotation at frame ", angle_.frame, "; ", remedy));
  }
}

}  // namespace pegbar::tools
