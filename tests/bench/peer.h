#ifndef PEGBAR_TESTS_BENCH_PEER_H_
#define PEGBAR_TESTS_BENCH_PEER_H_

#include <array>
#include <memory>

#include "tests/bench/workload.h"

namespace pegbar::bench {

// Linear keys of one property.
template <size_t kWidth>
using PeerKeys = std::vector<std::pair<float, std::array<float, kWidth>>>;  // By frame.

struct PeerJoint {
  PeerKeys<3> locations;
  PeerKeys<4> rotations;  // w, x, y, z
  PeerKeys<3> scales;
};

struct PeerMotion {
  std::vector<int> parents;  // Depth first.
  int last_frame = 0;
  std::vector<std::vector<PeerJoint>> layers;  // They count as kLayerShares says.
};

// Bézier keys become linear ones.
PeerMotion MotionOf(const Workload& workload, Keying keying, int layers);

// Another runtime, playing a motion.
class Peer {
 public:
  virtual ~Peer() = default;
  // Computes all model-space matrices.
  virtual void Evaluate(double frame) = 0;
  // Sets the X of one of the first joint's location keys, and makes the clip playable again.
  virtual void SetKey(size_t key, float value) = 0;
  // In the last pose.
  virtual std::array<float, 3> Position(int joint) const = 0;
};

// Null if the benchmarks were built without it.
std::unique_ptr<Peer> MakeOzzPeer(const PeerMotion& motion);

inline const char* NameOfOzz(const Peer* peer) {
  return peer ? "ozz-animation" : "ozz-animation (absent)";
}

// Throws if a joint of `matrices` is further than `tolerance` from where the peer last had it.
void CheckAgainstPeer(const Peer& peer, std::span<const float> matrices, float tolerance);

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_PEER_H_
