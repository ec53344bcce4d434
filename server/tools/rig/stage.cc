#include "server/tools/rig/stage.h"

#include "server/eval/figure_builder.h"
#include "server/model/error.h"

namespace pegbar::tools {
namespace {

// For each joint of its Body.
std::vector<int> TransformsOf(const eval::Figure& figure) {
  std::vector<int> transforms = figure.transforms;
  if (figure.joints) transforms.insert(transforms.begin(), figure.root_transform);
  return transforms;
}

}  // namespace

absl::StatusOr<std::unique_ptr<RigStage>> RigStage::Open(const model::Snapshot& snapshot,
                                                         const v1::PoseQuery& query) {
  // So that each has an own transform to set.
  const eval::CompileOptions options{.also = {*model::ParsePath("location")}};
  ASSIGN_OR_RETURN(eval::ProgramPtr program, eval::Compile(snapshot, query, options));
  ASSIGN_OR_RETURN(const model::Referent subject, eval::SubjectOf(snapshot, query));
  ASSIGN_OR_RETURN(eval::Cast cast, eval::FindCast(subject, ""));
  return std::unique_ptr<RigStage>(new RigStage(snapshot, std::move(program), std::move(cast)));
}

RigStage::RigStage(const model::Snapshot& snapshot, eval::ProgramPtr program, eval::Cast cast)
    : program_(std::move(program)), cast_(std::move(cast)), pages_(snapshot) {
  if (program_->rigging) runner_.emplace(*program_);
  for (const eval::Performer& each : performers())
    spare_.resize(std::max(spare_.size(), each.figure.rest.size() * each.steps.poses_needed));
}

std::span<const eval::RigInstance> RigStage::rigs() const {
  if (!program_->rigging) return {};
  return program_->rigging->instances;
}

eval::Row* RigStage::RowsOf(int performer) {
  if (eval::Row* rows = runner_ ? runner_->PoseOf(performer) : nullptr) return rows;
  return unrigged_.try_emplace(performer, performers()[performer].figure.rest).first->second.data();
}

absl::Status RigStage::Play(double frame, std::span<const int> wanted) {
  pages_.Trim();
  if (runner_) runner_->Play(frame, pages_, spare_.data());
  for (const int performer : wanted) {
    if (runner_ && runner_->PoseOf(performer)) continue;
    PlayLayers(performers()[performer], frame, pages_, RowsOf(performer), spare_.data());
  }
  return pages_.status();
}

void RigStage::Pose() {
  if (runner_) runner_->Pose();
}

model::Id RigStage::ActiveRig(int performer) {
  if (const eval::Property* chooser = ChooserOf(performers()[performer].figure))
    return program_->names.names()[static_cast<size_t>(NumberOf(performer, *chooser, 0))];
  const std::optional<model::Referent>& rig = members()[performer].rig;
  return rig ? rig->block->id() : model::Id();
}

solve::Pose RigStage::PoseOf(int performer) {
  const eval::Row* rows = RowsOf(performer);
  solve::Pose pose;
  for (const int transform : TransformsOf(performers()[performer].figure))
    pose.push_back(eval::ReadTransform(rows, eval::PlaceOf(transform, 0)));
  return pose;
}

void RigStage::SetPose(int performer, const solve::Pose& pose) {
  eval::Row* rows = RowsOf(performer);
  const std::vector<int> transforms = TransformsOf(performers()[performer].figure);
  for (size_t joint = 0; joint < pose.size(); ++joint) {
    const solve::Transform& each = pose[joint];
    Eigen::Vector<double, eval::kEulerHintRow> numbers;
    numbers << each.location, each.rotation.w(), each.rotation.vec(), each.scale;
    for (int row = 0; row < numbers.size(); ++row)
      At(rows, eval::PlaceOf(transforms[joint], row)) = static_cast<float>(numbers[row]);
  }
}

float& RigStage::NumberOf(int performer, const eval::Property& property, int component) {
  return At(RowsOf(performer), property.place + component);
}

}  // namespace pegbar::tools
