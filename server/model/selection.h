#ifndef PEGBAR_SERVER_MODEL_SELECTION_H_
#define PEGBAR_SERVER_MODEL_SELECTION_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/skeleton.h"
#include "server/model/snapshot.h"

namespace pegbar::model {

// A selector less its layer and strip, with its names resolved. Requests, masks and sets all choose
// by it.
class ChannelMatcher {
 public:
  static absl::StatusOr<ChannelMatcher> Make(const DataBlock& animation,
                                             const v1::ChannelSelector& selector);

  // Something that is or could be keyed.
  struct Candidate {
    std::string_view slot;
    const Joints* joints;  // Of the slot, or null.
    std::string_view property;
    const std::string& joint;      // That the property lies beneath, or empty.
    std::optional<int> component;  // Nothing: all of them together.
  };
  bool TakesIn(const Candidate& candidate) const;

 private:
  Id slot_;
  std::vector<Path> paths_;
  std::vector<std::string> subtrees_;
  std::vector<std::string> patterns_;
  std::vector<ChannelMatcher> sets_;
};

// Takes the selector's entries, and those of the sets that it names, from `room`. One mask's
// selectors share kMaxSelectorEntries.
absl::Status CountEntries(const DataBlock& animation, const v1::ChannelSelector& selector,
                          int& room);

// Gives a selector the form in which a mask or set keeps it, with ids for names. Like
// SelectChannels, it refuses a subtree at a joint that no chosen slot has.
absl::Status ResolveSelector(const Snapshot& snapshot, const DataBlock& animation,
                             v1::ChannelSelector& selector);

// Refuses a mask or channel set that names a layer or strip, which a matcher would pass over.
absl::Status CheckKeptSelectors(const records::Record& record);

// By layer as they are listed, then strip, slot and path. A layer's or strip's own come first. May
// be empty.
absl::StatusOr<std::vector<RecordPtr>> SelectChannels(const Snapshot& snapshot,
                                                      const DataBlock& animation,
                                                      const v1::ChannelSelector& selector);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_SELECTION_H_
