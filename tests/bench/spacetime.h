#ifndef PEGBAR_TESTS_BENCH_SPACETIME_H_
#define PEGBAR_TESTS_BENCH_SPACETIME_H_

#include <vector>

#include "tests/bench/measure.h"
#include "tests/bench/workload.h"

namespace pegbar::bench {

// The space-time solvers in this process, against the same on a tenth of the frames.
std::vector<Result> BenchSpacetime(const Settings& settings, const Workload& workload);

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_SPACETIME_H_
