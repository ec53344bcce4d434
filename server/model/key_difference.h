#ifndef PEGBAR_SERVER_MODEL_KEY_DIFFERENCE_H_
#define PEGBAR_SERVER_MODEL_KEY_DIFFERENCE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/key_run.h"
#include "server/model/snapshot.h"

// How the keys of two forms of a channel differ.

namespace pegbar::model {

using FrameInterval = std::pair<double, double>;

// A channel, and where its chunks are.
struct ChannelIn {
  const Snapshot& snapshot;
  const Record& record;
};

// Whether equal stored keys mean the same in both.
bool ReadAlike(const Record& a, const Record& b);

// At most `most` intervals, sorted and apart, outside which the keys are the same. It reads nothing
// that the two share.
absl::StatusOr<std::vector<FrameInterval>> UnsharedFrames(const ChannelIn& a, const ChannelIn& b,
                                                          size_t most);

// Keys with the channel that gives their names. They compare by what an artist set, which leaves
// out the handles that follow from other keys. Both have one kind and width.
struct NamedKeys {
  const Record& channel;
  const KeyRun& run;

  bool Same(size_t own, const NamedKeys& other, size_t key) const;
  // Whether any on that frame is the same.
  bool Has(const NamedKeys& other, size_t key) const;
};

// Gathers ascending frames into runs. The 64th takes in all later ones.
class FrameRuns {
 public:
  void Add(double frame);
  void Break() { open_ = false; }
  const google::protobuf::RepeatedPtrField<v1::FrameRange>& ranges() const { return ranges_; }

 private:
  google::protobuf::RepeatedPtrField<v1::FrameRange> ranges_;
  bool open_ = false;
};

struct KeyDifference {
  int64_t added = 0;
  int64_t removed = 0;
  int64_t changed = 0;
  FrameRuns frames;
};
// As NamedKeys compare. Of another kind or width, no key is the same.
absl::StatusOr<KeyDifference> CompareKeys(const ChannelIn& before, const ChannelIn& after);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_KEY_DIFFERENCE_H_
