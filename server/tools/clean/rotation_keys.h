#ifndef PEGBAR_SERVER_TOOLS_CLEAN_ROTATION_KEYS_H_
#define PEGBAR_SERVER_TOOLS_CLEAN_ROTATION_KEYS_H_

#include <vector>

#include "server/model/key_run.h"
#include "server/tools/motion/source.h"

// The keys of rotations as they are stored, and the other numbers that would say the same.

namespace pegbar::tools {

// Channels of one rotation, in one strip, that have keys on the same frames.
struct RotationKeys {
  std::vector<model::RecordPtr> channels;
  model::KeyRun keys{1};  // With the components of all of them.
  solve::EulerOrder order = solve::EulerOrder::kXyz;

  const model::Record& first() const { return *channels.front(); }
  model::Role role() const { return first().path.role; }
  // Otherwise it is one Euler angle, or some components.
  bool is_whole() const { return keys.width() == model::WidthOf(role()); }
  Eigen::VectorXd ValueOf(size_t key) const;
};

// Those of a slot that the source's selector takes any part of, in the Animation's own strips.
absl::StatusOr<std::vector<RotationKeys>> ReadRotationKeys(const MotionSource& source,
                                                           const model::Record& slot,
                                                           const Body& body);

// A change of numbers that changes no rotation, nor the way from one key to another if both get it.
struct Respelling {
  // It leaves them as they are.
  static Respelling None(int width);
  // That which brings a value of these keys nearest to `hint`.
  static Respelling Nearest(const RotationKeys& rotation, const Eigen::VectorXd& value,
                            const Eigen::VectorXd& hint);

  Eigen::VectorXd signs;
  Eigen::VectorXd offsets;

  Eigen::VectorXd Of(const Eigen::VectorXd& value) const;
  bool changes() const { return !signs.isOnes() || !offsets.isZero(); }
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLEAN_ROTATION_KEYS_H_
