#ifndef PEGBAR_TESTS_BENCH_WORKLOAD_H_
#define PEGBAR_TESTS_BENCH_WORKLOAD_H_

#include <array>
#include <span>
#include <string>
#include <vector>

#include "server/library/library.h"

namespace pegbar::bench {

// Of a joint, in this order: location x y z, rotation x y z w, scale x y z.
inline constexpr int kChannelsInJoint = 10;

// How much each of four layers counts in the result.
inline constexpr std::array<float, 4> kLayerShares = {0.4F, 0.3F, 0.2F, 0.1F};

enum class Keying : uint8_t { kDense, kThirds, kFree };

enum class Pace : uint8_t {
  kInOrder,  // A pose a frame.
  kRandom,
  kSlowMotion,  // Four poses a frame.
};

inline constexpr std::array<std::pair<Pace, const char*>, 3> kPaces = {
    {{Pace::kInOrder, "in_order"}, {Pace::kRandom, "random"}, {Pace::kSlowMotion, "slow_motion"}}};

// Four times within each frame of a clip, in the order of a pace.
std::vector<double> SampleFrames(int frame_count, Pace pace);

struct WorkloadKey {
  float frame;
  float value;
  std::array<float, 2> left;  // Positions, not distances.
  std::array<float, 2> right;
};

// A humanoid whose every channel moves, keyed in each of the three ways, in four layers.
class Workload {
 public:
  explicit Workload(const std::string& path);

  const std::vector<int>& parents() const { return parents_; }
  int joints() const { return static_cast<int>(parents_.size()); }
  int frames() const { return frames_; }
  std::span<const WorkloadKey> Curve(Keying keying, int layer, int joint, int channel) const;

  // Commits an Animation of the lowest `layers` layers, and returns its id.
  std::string AddTo(library::Library& library, Keying keying, int layers) const;

  // The parts of that. The first two return the id of what they add.
  std::string AddSkeleton(v1::CommitRequest& request) const;
  static std::string AddAnimation(const std::string& skeleton, v1::CommitRequest& request);
  // Keys one of the workload's layers into a layer of an Animation.
  void AddKeys(Keying keying, int layer, const std::string& animation, const std::string& to_layer,
               v1::CommitRequest& request) const;

  // Commits dense clips of which no two share a key. With `staggered`, each but the first starts
  // up to half its length before frame 0.
  std::vector<std::string> AddDenseClips(library::Library& library, int count,
                                         bool staggered = false) const;

  std::vector<double> SampleFrames(Pace pace) const { return bench::SampleFrames(frames_, pace); }

 private:
  v1::Keys KeysOf(Keying keying, int layer, int joint, std::span<const int> channels) const;

  std::vector<int> parents_;
  int frames_ = 0;
  int layers_ = 0;
  std::vector<std::vector<WorkloadKey>> curves_;  // [keying, layer, joint, channel]
};

// Throws unless `matrices` is the known pose of one dense layer at kKnownFrame.
inline constexpr double kKnownFrame = 100.375;
void CheckKnownPose(std::span<const float> matrices, float tolerance);

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_WORKLOAD_H_
