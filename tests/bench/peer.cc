#include "tests/bench/peer.h"

#include <cmath>
#include <stdexcept>

#include "server/model/error.h"

namespace pegbar::bench {

PeerMotion MotionOf(const Workload& workload, Keying keying, int layers) {
  PeerMotion motion{.parents = workload.parents(), .last_frame = workload.frames() - 1};
  for (int layer = 0; layer < layers; ++layer) {
    std::vector<PeerJoint>& joints = motion.layers.emplace_back(workload.joints());
    for (int joint = 0; joint < workload.joints(); ++joint) {
      const auto add = [&](auto& keys, int first, auto... others) {
        const auto curve = [&](int c) { return workload.Curve(keying, layer, joint, c); };
        for (size_t i = 0; i < curve(first).size(); ++i)
          keys.push_back(
              {curve(first)[i].frame, {curve(first)[i].value, curve(others)[i].value...}});
      };
      add(joints[joint].locations, 0, 1, 2);
      add(joints[joint].rotations, 6, 3, 4, 5);
      add(joints[joint].scales, 7, 8, 9);
    }
  }
  return motion;
}

void CheckAgainstPeer(const Peer& peer, std::span<const float> matrices, float tolerance) {
  for (size_t joint = 0; joint < matrices.size() / 12; ++joint) {
    for (int axis = 0; axis < 3; ++axis) {
      const float apart =
          peer.Position(static_cast<int>(joint))[axis] - matrices[12 * joint + 4 * axis + 3];
      if (std::abs(apart) <= tolerance) continue;
      throw std::runtime_error(model::Text("joint ", joint, " is ", apart, " from the peer's"));
    }
  }
}

}  // namespace pegbar::bench
