#ifndef PEGBAR_TESTS_BENCH_EXACTNESS_H_
#define PEGBAR_TESTS_BENCH_EXACTNESS_H_

#include <span>
#include <string>

#include "pegbar/v1/pose.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::bench {

// How far a pose's joints and axes are from those expected, as a share of its size. Throws if that
// passes 0.01 mm a metre.
double CheckPose(const v1::PoseLayout& layout, std::span<const double> expected,
                 std::span<const float> pose, double frame);

// The worst of those against the plain evaluator, which works in double precision.
double CheckExactness(const model::Snapshot& snapshot, const std::string& animation,
                      std::span<const double> frames);

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_EXACTNESS_H_
