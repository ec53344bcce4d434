#include <cmath>

#include "server/model/error.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/peer.h"
#include "tests/bench/player.h"

namespace pegbar::bench {
namespace {

// The peer quantises, averages its rotations, and goes straight between sparse keys.
void CheckAgainstPeer(const Peer& peer, std::span<const float> matrices, Keying keying,
                      int layers) {
  float tolerance = layers == 1 ? 0.003F : 0.02F;
  if (keying != Keying::kDense) tolerance = 0.6F;
  for (size_t joint = 0; joint < matrices.size() / 12; ++joint) {
    for (int axis = 0; axis < 3; ++axis) {
      const float apart =
          peer.Position(static_cast<int>(joint))[axis] - matrices[12 * joint + 4 * axis + 3];
      if (std::abs(apart) <= tolerance) continue;
      throw std::runtime_error(model::Text("joint ", joint, " is ", apart, " from the peer's"));
    }
  }
}

}  // namespace

std::vector<Result> BenchPoses(const Settings& settings, const Workload& workload, Keying keying) {
  const auto library = Must(library::Library::Open(settings.scratch));
  std::vector<Result> results;
  for (const int layers : {1, 4}) {
    Player player(library->Head(), workload.AddTo(*library, keying, layers));
    const std::unique_ptr<Peer> peer = MakeOzzPeer(workload, keying, layers);

    const std::span<const float> matrices = player.Evaluate(kKnownFrame);
    // Sparse keys follow the same motion, but only so closely.
    if (layers == 1) CheckKnownPose(matrices, keying == Keying::kDense ? 1e-4F : 0.1F);
    if (peer) {
      peer->Evaluate(kKnownFrame);
      CheckAgainstPeer(*peer, matrices, keying, layers);
    }
    for (const auto& [pace, pace_name] : kPaces) {
      const std::vector<double> frames = workload.SampleFrames(pace);
      const Operation theirs = [&](size_t i) { peer->Evaluate(frames[i % frames.size()]); };
      results.push_back({model::Text(layers, layers == 1 ? "_layer_" : "_layers_", pace_name),
                         peer ? "ozz-animation" : "ozz-animation (absent)",
                         Compare(
                             settings, 4 * frames.size(),
                             [&](size_t i) { player.Evaluate(frames[i % frames.size()]); },
                             peer ? theirs : Operation())});
    }
  }
  return results;
}

}  // namespace pegbar::bench
