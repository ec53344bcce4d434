#include "tests/support/poses.h"

#include <cmath>

#include "server/eval/evaluator.h"
#include "tests/support/status.h"

namespace pegbar::testing {
namespace {

using model::Role;

void AddJoints(const v1::PoseLayout& layout, std::span<const double> pose, Showing& showing) {
  for (const std::string& joint : layout.targets()) {
    for (const Role role : {Role::kLocation, Role::kQuaternion, Role::kScale}) {
      const std::span<const double> numbers = pose.first(WidthOf(role));
      showing[TransformPath(model::JointPath(joint), role)] = {
          .numbers = {numbers.begin(), numbers.end()}, .is_rotation = IsRotation(role)};
      pose = pose.subspan(numbers.size());
    }
  }
}

void AddProperties(const v1::PoseLayout& layout, std::span<const double> pose, Showing& showing) {
  for (int i = 0; i < layout.targets_size(); pose = pose.subspan(layout.widths(i++))) {
    if (Must(model::ParsePath(layout.targets(i))).role != Role::kOther) continue;
    Shown& shown = showing[layout.targets(i)];
    if (!layout.kinds().empty() && model::HasNames(layout.kinds(i))) {
      shown.name = layout.names(static_cast<int>(pose[0]));
    } else {
      shown.numbers.assign(pose.begin(), pose.begin() + layout.widths(i));
    }
  }
}

double Angle(const std::vector<double>& a, const std::vector<double>& b) {
  double apart = 0;
  double together = 0;
  for (int c = 0; c < 4; ++c) {
    apart = std::hypot(apart, a[c] - b[c]);
    together = std::hypot(together, a[c] + b[c]);
  }
  return 4 * std::atan2(std::min(apart, together), std::max(apart, together));
}

}  // namespace

Poses Evaluate(const model::Snapshot& snapshot, v1::PoseQuery query, v1::PoseFormat format,
               std::span<const double> frames) {
  query.set_format(format);
  const auto program = Must(eval::Compile(snapshot, query));
  std::vector<float> numbers(frames.size() * program->layout.pose_size());
  Must(eval::Evaluator(snapshot, program).Evaluate(frames, numbers.data()));
  return {program->layout, {numbers.begin(), numbers.end()}};
}

std::vector<Showing> Show(const model::Snapshot& snapshot, const v1::PoseQuery& query,
                          std::span<const double> frames) {
  const Poses joints = Evaluate(snapshot, query, v1::POSE_FORMAT_LOCAL_TRANSFORMS, frames);
  const Poses properties = Evaluate(snapshot, query, v1::POSE_FORMAT_PROPERTY_VALUES, frames);
  std::vector<Showing> showings(frames.size());
  for (size_t f = 0; f < frames.size(); ++f) {
    AddJoints(joints.layout, joints[f], showings[f]);
    AddProperties(properties.layout, properties[f], showings[f]);
  }
  return showings;
}

double Distance(const Shown& a, const Shown& b) {
  if (a.is_rotation) return Angle(a.numbers, b.numbers);
  double distance = a.name == b.name ? 0 : 1;
  for (size_t c = 0; c < a.numbers.size(); ++c) {
    const double rounding = 4 * std::numeric_limits<float>::epsilon() * std::abs(a.numbers[c]);
    const double other = c < b.numbers.size() ? b.numbers[c] : 0;
    distance = std::max(distance, std::abs(a.numbers[c] - other) - rounding);
  }
  return distance;
}

std::pair<std::string, double> Furthest(const Showing& before, const Showing& after) {
  std::pair<std::string, double> furthest;
  for (const auto& [path, shown] : before) {
    const double distance = Distance(shown, after.contains(path) ? after.at(path) : Shown());
    if (distance > furthest.second) furthest = {path, distance};
  }
  return furthest;
}

}  // namespace pegbar::testing
