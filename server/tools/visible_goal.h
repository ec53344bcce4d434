#ifndef PEGBAR_SERVER_TOOLS_VISIBLE_GOAL_H_
#define PEGBAR_SERVER_TOOLS_VISIBLE_GOAL_H_

#include <optional>
#include <string>
#include <vector>

#include "pegbar/v1/tool.pb.h"
#include "server/edit/apply.h"
#include "server/tools/key_target.h"
#include "server/tools/property_reader.h"
#include "server/tools/visible_solver.h"

namespace pegbar::tools {

inline Eigen::VectorXd ToVector(std::span<const float> numbers) {
  return Eigen::VectorXf::Map(numbers.data(), std::ssize(numbers)).cast<double>();
}

// One property that is to show a value, and the key that is to make it.
struct Goal {
  model::Path path;  // Without an index.
  bool required = true;
  // The components that are given, in ascending order, and their values. Both are empty for a name.
  std::vector<int> components;
  std::vector<float> numbers;
  std::optional<std::string> name;

  // Chooses the channels to key, in the way that the strip writes the property. `now` is the pose.
  void ChooseChannels(const KeyTarget& target, const PropertyReader& reader,
                      std::span<const float> now);
  Unknown MakeUnknown(const KeyTarget& target, const PropertyReader& reader,
                      std::span<const float> now) const;
  // What a layer in that mode stores to change nothing.
  Eigen::VectorXd Neutral(const KeyTarget& target) const;

  Eigen::VectorXd Miss(const PropertyReader& reader, std::span<const float> pose) const;
  void AddEdits(const KeyTarget& target, const v1::KeyVisible& edit, const Eigen::VectorXd& value,
                edit::Edits& edits) const;

  // Set by ChooseChannels.
  bool discrete = false;
  bool whole = true;         // All the components are stored, and not only those given.
  bool as_rotation = false;  // Any numbers that give the same rotation will do.
  bool with_sign = false;    // But a quaternion is to keep its sign.
  model::Path stored;
  v1::RotationMode new_order = v1::ROTATION_MODE_UNSPECIFIED;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_VISIBLE_GOAL_H_
