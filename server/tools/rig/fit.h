#ifndef PEGBAR_SERVER_TOOLS_RIG_FIT_H_
#define PEGBAR_SERVER_TOOLS_RIG_FIT_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "pegbar/v1/tool.pb.h"
#include "server/tools/rig/job.h"

namespace pegbar::tools {

// Finds controls and joints with which a rig gives the poses that a job wants.
class RigFitter {
 public:
  // Leaves the job the slots that this bears on, reads their layers, and keys the rig, which may be
  // none. `values` are of controls, which then stay as they are given.
  static absl::StatusOr<RigFitter> Open(
      RigJob& job, int owner, const model::Id& rig,
      const google::protobuf::RepeatedPtrField<v1::VisibleValue>& values);

  // Sets that sample of each slot's `after`.
  absl::Status Fit(int sample);
  // Then puts back each control and joint whose change makes no difference.
  absl::Status DropNeedless(int sample);

 private:
  struct Control {
    const eval::Property* property;
    std::map<int, float> given;  // By component.
    bool is_rotation = false;
  };

  RigFitter(RigJob& job, int owner, std::unique_ptr<RigStage> stage)
      : job_(job), owner_(owner), stage_(std::move(stage)) {}

  Eigen::MatrixXd& ValuesOf(const Control& control, Motion RiggedSlot::* motion);
  void SetGiven();
  absl::Status MatchControls(int sample);
  // Leaves the stage with what `after` gives, and says how far that is from what is wanted.
  absl::StatusOr<double> Try(int sample);

  RigJob& job_;
  int owner_;
  std::unique_ptr<RigStage> stage_;
  const eval::RigInstance* rig_ = nullptr;
  std::map<std::string, Control> controls_;  // By path.
  std::map<int, double> spans_;              // By performer.
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_RIG_FIT_H_
