#ifndef PEGBAR_SERVER_TOOLS_MOTION_SCRATCH_H_
#define PEGBAR_SERVER_TOOLS_MOTION_SCRATCH_H_

#include <vector>

#include "server/edit/apply.h"
#include "server/tools/motion/source.h"

namespace pegbar::tools {

// An Animation that is never stored, in which a tool sees how keys or strips would play. It has
// the source's rate, one of its slots, and one layer.
class Scratch {
 public:
  Scratch(const MotionSource& source, const model::Record& slot, bool additive);

  // Without a path.
  const v1::ChannelAddress& address() const { return address_; }
  edit::Edits& edits() { return edits_; }

  absl::StatusOr<Motion> Read(std::vector<double> frames) const;

 private:
  model::Snapshot snapshot_;
  v1::ChannelAddress address_;
  edit::Edits edits_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_SCRATCH_H_
