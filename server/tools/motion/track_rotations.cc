#include "server/tools/motion/track_rotations.h"

#include "server/eval/figure.h"
#include "server/solve/rotation.h"

namespace pegbar::tools {

RotationForm TrackForm(const model::DataBlock& animation, const model::Path& path) {
  RotationForm form{.role = path.role};
  for (const model::RecordPtr& channel : animation.Scan(model::kChannelPrefix)) {
    if (channel->path.property == path.property && channel->channel().euler_order())
      form.order = eval::EulerOrderOf(channel->channel().euler_order());
  }
  return form;
}

Eigen::Quaterniond RotationIn(const RotationForm& form, const Eigen::VectorXd& numbers) {
  if (form.role == model::Role::kEuler) return solve::FromEuler(numbers, form.order);
  if (form.role == model::Role::kAxisAngle) return solve::FromAxisAngle(numbers);
  return solve::Normalized({numbers[0], numbers[1], numbers[2], numbers[3]});
}

}  // namespace pegbar::tools
