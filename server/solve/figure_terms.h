#ifndef PEGBAR_SERVER_SOLVE_FIGURE_TERMS_H_
#define PEGBAR_SERVER_SOLVE_FIGURE_TERMS_H_

#include <array>
#include <vector>

#include "server/solve/figure_motion.h"
#include "server/solve/figure_sites.h"

namespace pegbar::solve {

// The costs and constraints of a FigureProblem, on some of its samples.
class FigureTerms {
 public:
  using Samples = std::vector<const FigureSample*>;

  // The problem must outlive it.
  FigureTerms(const FigureProblem& problem, Samples samples);

  Puppet& puppet() { return puppet_; }
  Avoidance& avoidance() { return avoidance_; }

  // The unknowns that cost nothing.
  Eigen::VectorXd Preferred() const;

  void Evaluate(const Eigen::VectorXd& unknowns, Terms& terms);

  // Of the last placing: the ground's force over the mass, on a sample that has two neighbours.
  Eigen::Vector3d PushAt(int sample) const;
  // The time that a sample stands for.
  double SpanOf(int sample) const;

 private:
  // A torque over the mass, and for each massive site what its derivatives need.
  struct Moment {
    Eigen::Vector3d torque = Eigen::Vector3d::Zero();
    std::vector<Eigen::Vector3d> levers;
    std::vector<Eigen::Vector3d> forces;
  };
  // What is kept of the motion as it was on one sample.
  struct Original {
    std::vector<Eigen::Vector3d> points;
    Eigen::VectorXd preferred;  // The unknowns that cost nothing.
    std::vector<double> bends;  // For each freedom that is a hinge.
    std::vector<double> lifts;  // For each planted foot, out of a firm floor.
    Eigen::Vector3d support = Eigen::Vector3d::Zero();
    Eigen::Vector3d imbalance = Eigen::Vector3d::Zero();
  };

  int count() const { return static_cast<int>(samples_.size()); }
  double TimeOf(int sample) const { return samples_[sample]->time; }
  Original Remember(int sample) const;
  Swarm MakeSwarm();

  // The weights of a sample and its neighbours in a second derivative.
  std::array<double, 3> CurvatureWeights(int sample) const;
  Eigen::Vector3d AccelerationOf(int sample, int site) const;
  Eigen::Vector3d CenterAt(int sample, const MassShares& shares) const;
  void AddCenterSlope(int sample, const Eigen::Vector3d& direction, Slope& slope) const;
  void AddPushSlope(int sample, const Eigen::Vector3d& direction, Slope& slope) const;
  // What the motion needs about a point on the ground, or without one about the centre of mass.
  Moment MomentAt(int sample, const MassShares& shares, const Eigen::Vector3d* about) const;
  void AddMomentSlope(int sample, const Moment& moment, const Eigen::Vector3d& axis,
                      Slope& slope) const;

  void AddChange(int sample, int unknown, double stiffness, const Eigen::VectorXd& unknowns,
                 Terms& terms) const;
  void AddPose(int sample, const Eigen::VectorXd& unknowns, Terms& terms) const;
  void AddFeet(int sample, Terms& terms) const;
  void AddFlight(int sample, Terms& terms) const;
  void AddPush(int sample, Terms& terms) const;
  void AddBalance(int sample, Terms& terms) const;
  void AddWaypoint(int index, Terms& terms) const;

  const FigureProblem& problem_;
  const Samples samples_;
  const FigureSites sites_;
  const double tolerance_;
  const double beat_;  // In seconds.
  Puppet puppet_;
  Avoidance avoidance_;
  std::vector<Original> originals_;
  std::vector<double> flight_seconds_;
};

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_FIGURE_TERMS_H_
