#include "server/solve/figure_sites.h"

#include <algorithm>

namespace pegbar::solve {
namespace {

// Adds it if it is not there.
template <typename T>
int PositionOf(const T& value, std::vector<T>& list) {
  const auto position = static_cast<int>(std::ranges::find(list, value) - list.begin());
  if (position == std::ssize(list)) list.push_back(value);
  return position;
}

void AddSolid(const FigureProblem& problem, FigureSites& sites) {
  const Hierarchy& hierarchy = problem.hierarchy;
  sites.of_joints.assign(hierarchy.size(), -1);
  for (const int joint : hierarchy.Subtree(problem.carrier)) {
    const int site = sites.of_joints[joint] = PositionOf(Site{joint}, sites.all);
    if (joint != problem.carrier)
      sites.bones.emplace_back(sites.of_joints[hierarchy.parents[joint]], site);
    const std::optional<Eigen::Vector3d>& tip = hierarchy.tips[joint];
    if (tip && hierarchy.ChildrenOf(joint).empty())
      sites.bones.emplace_back(site, PositionOf(Site{joint, *tip}, sites.all));
  }
  sites.solid = static_cast<int>(sites.all.size());
}

void AddFoot(const FigureProblem& problem, int joint, FigureSites& sites) {
  const Eigen::Matrix3d axes = problem.hierarchy.WorldOf(problem.samples[0].pose, joint).linear();
  FigureSites::Foot& foot = sites.feet[joint];
  foot.pins.fill(sites.of_joints[joint]);
  for (const int axis : {1, 2}) {
    const double scale = axes.col(axis).norm();
    if (scale == 0) continue;
    const Site pin{joint, problem.size / 8 / scale * Eigen::Vector3d::Unit(axis)};
    foot.pins[axis] = PositionOf(pin, sites.all);
  }
  for (int site = 0; site < sites.solid; ++site) {
    if (problem.hierarchy.IsWithin(sites.all[site].joint, joint)) foot.parts.push_back(site);
  }
}

void AddRods(const std::vector<Segment>& segments, FigureSites& sites, MassShares& shares) {
  const auto position = [&](const Site& site) {
    return PositionOf(PositionOf(site, sites.all), sites.massive);
  };
  for (const Segment& segment : segments)
    shares.rods.push_back({position(segment.from), position(segment.to), segment.mass});
}

// Turns masses into shares, and returns their sum.
double Share(size_t sites, MassShares& shares) {
  double total = 0;
  for (const MassShares::Rod& rod : shares.rods) total += rod.share;
  shares.at_sites.resize(sites);
  for (MassShares::Rod& rod : shares.rods) {
    rod.share /= total;
    for (const int end : {rod.from, rod.to}) shares.at_sites[end] += rod.share / 2;
  }
  return total;
}

}  // namespace

FigureSites FigureSites::Of(const FigureProblem& problem) {
  FigureSites sites;
  AddSolid(problem, sites);
  for (const FigureSample& sample : problem.samples) {
    for (const int joint : sample.planted) {
      if (!sites.feet.contains(joint)) AddFoot(problem, joint, sites);
    }
  }
  AddRods(problem.body, sites, sites.unloaded);
  sites.loaded = sites.unloaded;
  AddRods(problem.loads, sites, sites.loaded);
  sites.load_factor =
      Share(sites.massive.size(), sites.loaded) / Share(sites.massive.size(), sites.unloaded);
  return sites;
}

}  // namespace pegbar::solve
