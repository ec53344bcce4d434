#ifndef PEGBAR_SERVER_TOOLS_PROPERTY_READER_H_
#define PEGBAR_SERVER_TOOLS_PROPERTY_READER_H_

#include <Eigen/Geometry>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "server/eval/evaluator.h"

namespace pegbar::tools {

// Evaluates the property values of one slot, or of one data-block's own.
class PropertyReader {
 public:
  // The query's format is ignored.
  static absl::StatusOr<PropertyReader> Open(const model::Snapshot& snapshot, v1::PoseQuery query,
                                             const eval::CompileOptions& options = {});

  // Where a pose has one property.
  struct Column {
    const eval::Property* property;
    int offset;
    solve::EulerOrder order;
    bool poses = false;       // It is the rotation of its transform.
    bool as_numbers = false;  // Even if it is a rotation.

    bool is_whole_rotation() const { return model::IsRotation(property->role) && !as_numbers; }
    std::span<const float> In(std::span<const float> pose) const {
      return pose.subspan(offset, property->width);
    }
    Eigen::Quaterniond RotationOf(std::span<const float> numbers) const;
  };
  // Null if the query's targets do not include it.
  const Column* Find(std::string_view path) const;

  absl::StatusOr<std::vector<float>> At(double frame);

  const eval::Program& program() const { return *program_; }
  const eval::Performer& performer() const { return *performer_; }
  const std::string& NameOf(float code) const {
    return program_->layout.names(static_cast<int>(code));
  }

 private:
  PropertyReader(const model::Snapshot& snapshot, std::shared_ptr<const eval::Program> program);

  std::shared_ptr<const eval::Program> program_;
  const eval::Performer* performer_;
  eval::Evaluator evaluator_;
  absl::flat_hash_map<std::string_view, Column> columns_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PROPERTY_READER_H_
