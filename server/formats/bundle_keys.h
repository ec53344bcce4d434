#ifndef PEGBAR_SERVER_FORMATS_BUNDLE_KEYS_H_
#define PEGBAR_SERVER_FORMATS_BUNDLE_KEYS_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pegbar/v1/bundle.pb.h"
#include "server/model/key_run.h"
#include "server/model/snapshot.h"

// A channel's keys in a bundle. Each leaf of its tree is a run, and the cuts between runs keep the
// tree's shape, which decides the names of states and how the evaluator pages the keys.

namespace pegbar::formats {

// In time order. The first leaf's cut is 0.
using LeafVisitor = absl::FunctionRef<absl::Status(const records::KeyNode& leaf, uint32_t cut)>;
absl::Status ForEachLeaf(const model::Snapshot& snapshot, const records::KeyNode& root,
                         LeafVisitor visit);

absl::StatusOr<v1::Keys> LoadLeaf(const model::Snapshot& snapshot, const records::KeyNode& leaf);

// Like model::Unpack, but keeps all that model::Pack needs to give the same bytes again.
model::KeyRun UnpackExactly(const v1::Keys& keys, int width);

// The runs of a bundle that is being read.
class RunTable {
 public:
  // Checks the keys, which take the next position.
  absl::Status Add(const v1::Keys& keys, int width);
  uint32_t size() const { return static_cast<uint32_t>(runs_.size()); }

  // The channel with the tree of its runs, whose nodes go to `chunks`, and with its choices
  // counted. Checks that the keys are in order and suit its kind.
  absl::StatusOr<records::Channel> WriteChannel(const v1::BundleChannel& channel,
                                                model::ChunkMap& chunks) const;

 private:
  struct Run {
    int width = 0;
    // Several, if it is too long for one.
    std::vector<records::KeyNode> leaves;
    // Its first three frames and its last three, or all of them.
    std::vector<double> first_frames;
    std::vector<double> last_frames;
    curve::Interpolation highest_interpolation = curve::Interpolation::kConstant;
    bool has_zero_key = false;
  };

  void WriteLeaves(const model::KeyRun& keys, size_t begin, size_t end, Run& run);
  absl::Status CountValues(const records::KeyNode& leaf, records::Channel& channel) const;

  std::vector<Run> runs_;
  model::ChunkMap leaves_;
};

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BUNDLE_KEYS_H_
