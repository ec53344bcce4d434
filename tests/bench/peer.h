#ifndef PEGBAR_TESTS_BENCH_PEER_H_
#define PEGBAR_TESTS_BENCH_PEER_H_

#include <array>
#include <memory>

#include "tests/bench/workload.h"

namespace pegbar::bench {

// Another runtime, playing the workload.
class Peer {
 public:
  virtual ~Peer() = default;
  // Computes all model-space matrices.
  virtual void Evaluate(double frame) = 0;
  // In the last pose.
  virtual std::array<float, 3> Position(int joint) const = 0;
};

// Null if the benchmarks were built without it. It has no Bézier keys, and plays them as linear.
std::unique_ptr<Peer> MakeOzzPeer(const Workload& workload, Keying keying, int layers);

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_PEER_H_
