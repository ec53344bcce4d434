#ifndef PEGBAR_SERVER_TOOLS_MOTION_MOTION_H_
#define PEGBAR_SERVER_TOOLS_MOTION_MOTION_H_

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/solve/euler_order.h"
#include "server/tools/motion/body.h"

namespace pegbar::tools {

// Some of a transform's properties.
struct Parts {
  std::array<bool, 3> location{};
  bool rotation = false;
  std::array<bool, 3> scale{};
};

// How a joint's rotation is best keyed.
struct RotationForm {
  model::Role role = model::Role::kQuaternion;  // Or kEuler.
  solve::EulerOrder order = solve::EulerOrder::kXyz;
  Eigen::Vector3d first_angles = Eigen::Vector3d::Zero();  // Which tell its turn and branch.
};

// The samples of a property that moves no joint.
struct PropertyTrack {
  std::string path;
  v1::ChannelKind kind = v1::CHANNEL_KIND_UNSPECIFIED;  // Unless it is discrete.
  v1::DataBlockType id_type = v1::DATA_BLOCK_TYPE_UNSPECIFIED;
  bool chosen = true;
  Eigen::MatrixXd values;          // [sample, component]
  std::vector<std::string> names;  // For an enum, cel or ID chooser: what the values count into.
  // For Euler angles, unless their channels leave that to what plays them.
  std::optional<solve::EulerOrder> order;
  bool per_component = false;  // It is a rotation that a layer mixes as separate numbers.

  bool is_discrete() const { return model::IsDiscrete(kind); }
};

// One slot's motion as samples, which is what most tools read and change.
struct Motion {
  model::Id slot;
  std::shared_ptr<const Body> body;
  double frames_per_second = 0;
  // Ascending. Whole and one apart, but for the two ends, unless asked.
  std::vector<double> frames;
  std::vector<solve::Pose> poses;
  std::vector<PropertyTrack> properties;
  // For each joint: what has channels, what the selector takes in, and how to key it.
  std::vector<Parts> animated;
  std::vector<Parts> chosen;
  std::vector<RotationForm> forms;
  // It is all of a clip that ends as it begins, apart from travel, so a tool should keep it so.
  bool closed = false;
  // It goes on beyond its frames by repeating them, perhaps further over the floor each time.
  bool loops = false;

  // At rest, with nothing animated and all chosen.
  static Motion AtRest(std::shared_ptr<const Body> body, std::vector<double> frames,
                       double frames_per_second);

  int size() const { return static_cast<int>(frames.size()); }
  const solve::Hierarchy& hierarchy() const { return body->hierarchy; }
  double SecondsAt(int sample) const { return (frames[sample] - frames[0]) / frames_per_second; }
  int NearestSample(double frame) const;
  // Null if the property has none.
  const PropertyTrack* Track(std::string_view path) const;
  PropertyTrack* Track(std::string_view path);

  // Straight between the samples, and held beyond them.
  solve::Transform At(int joint, double frame) const;
  solve::Pose At(double frame) const;
  // A joint's world position on each sample.
  std::vector<Eigen::Vector3d> TrailOf(int joint) const;
  // A joint's location or scale, as [sample, component].
  Eigen::MatrixXd NumbersOf(int joint, Eigen::Vector3d solve::Transform::* member) const;
  std::vector<Eigen::Quaterniond> RotationsOf(int joint) const;

  // The same motion on `new_frames`, each of which shows what its entry of `old_frames` did.
  Motion Warped(std::span<const double> old_frames, std::vector<double> new_frames) const;
};

// The ends, and the frames between them that are whole multiples of `step`.
std::vector<double> FramesWithin(double start, double end, double step = 1);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_MOTION_H_
