#include "server/tools/property_reader.h"

#include <algorithm>

#include "server/model/error.h"
#include "server/solve/rotation.h"

namespace pegbar::tools {

Eigen::Quaterniond PropertyReader::Column::RotationOf(std::span<const float> n) const {
  if (property->role == model::Role::kEuler) return solve::FromEuler({n[0], n[1], n[2]}, order);
  if (property->role == model::Role::kAxisAngle)
    return solve::FromAxisAngle({n[0], n[1], n[2], n[3]});
  return solve::Normalized({n[0], n[1], n[2], n[3]});
}

absl::StatusOr<PropertyReader> PropertyReader::Open(const model::Snapshot& snapshot,
                                                    v1::PoseQuery query,
                                                    const eval::CompileOptions& options) {
  query.set_format(v1::POSE_FORMAT_PROPERTY_VALUES);
  ASSIGN_OR_RETURN(auto program, eval::Compile(snapshot, query, options));
  return PropertyReader(snapshot, std::move(program));
}

PropertyReader::PropertyReader(const model::Snapshot& snapshot,
                               std::shared_ptr<const eval::Program> program)
    : program_(std::move(program)),
      performer_(&*std::ranges::find(program_->performers, "", &eval::Performer::prefix)),
      evaluator_(snapshot, program_) {
  for (const eval::Pick& pick : performer_->picks) {
    const int transform = pick.property->transform;
    columns_[pick.property->path] = {
        pick.property, pick.offset,
        transform < 0 ? solve::EulerOrder::kXyz : performer_->figure.euler_orders[transform],
        model::IsRotation(pick.property->role) &&
            (pick.property->separate_row < 0 || performer_->figure.Poses(*pick.property)),
        pick.property->separate_row >= 0};
  }
}

const PropertyReader::Column* PropertyReader::Find(std::string_view path) const {
  const auto found = columns_.find(path);
  return found == columns_.end() ? nullptr : &found->second;
}

absl::StatusOr<std::vector<float>> PropertyReader::At(double frame) {
  return evaluator_.Evaluate({&frame, 1});
}

}  // namespace pegbar::tools
