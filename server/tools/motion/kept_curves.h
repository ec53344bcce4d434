#ifndef PEGBAR_SERVER_TOOLS_MOTION_KEPT_CURVES_H_
#define PEGBAR_SERVER_TOOLS_MOTION_KEPT_CURVES_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "server/model/key_run.h"
#include "server/tools/motion/destination.h"

namespace pegbar::tools {

// The joint whose location, rotation or scale is at that path, or -1.
int JointMovedBy(const Body& body, const model::Path& path);

// The artist's own keys, changed, for the properties where they give a tool's result exactly and so
// can stand in for samples.
class KeptCurves {
 public:
  // Changes all the keys of a channel. False passes its property over.
  using Change = absl::FunctionRef<bool(const model::Record& channel, model::KeyRun& keys)>;

  // Tries the chosen properties that one strip keys, against the samples of `wanted`.
  static absl::StatusOr<KeptCurves> Find(const MotionSource& source, const model::Record& slot,
                                         const Motion& wanted, bool additive, Change change);

  // Takes their properties out of what is animated and chosen, so that no samples are written.
  void LeaveOut(Motion& motion) const;

  absl::Status Put(const model::Id& slot, Destination& destination) const;

 private:
  struct Curve {
    model::RecordPtr channel;
    ChannelKeys keys;
  };

  std::vector<Curve> curves_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_KEPT_CURVES_H_
