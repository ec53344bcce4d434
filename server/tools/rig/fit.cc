#include "server/tools/rig/fit.h"

#include <algorithm>

#include "server/model/address.h"
#include "server/model/check.h"
#include "server/model/rig.h"

namespace pegbar::tools {
namespace {

using model::InvalidValue;
using model::Quoted;
using solve::Transform;

// Summed over the joints, in radians and shares of the body's span.
constexpr double kExact = 1e-5;
constexpr double kNoDifference = 1e-3;
constexpr int kMostCorrections = 6;

double Miss(const Transform& a, const Transform& b, double span) {
  return (a.location - b.location).norm() / span + a.rotation.angularDistance(b.rotation) +
         (a.scale - b.scale).norm();
}

// What `given` would have to be if the rig only added to it: after its own turn, or before it.
Transform Corrected(const Transform& given, const Transform& shown, const Transform& wanted,
                    bool after) {
  Transform corrected = solve::Combine(given, solve::Difference(shown, wanted));
  if (after) corrected.rotation = wanted.rotation * shown.rotation.conjugate() * given.rotation;
  return corrected;
}

// By path.
absl::StatusOr<std::map<std::string, int>> ControlWidths(const RigJob& job,
                                                         const eval::Member& owner,
                                                         const model::Id& id) {
  std::map<std::string, int> widths;
  if (id.empty()) return widths;
  v1::Reference head;
  head.set_data_block(id);
  ASSIGN_OR_RETURN(const model::Referent rig, owner.rig && owner.rig->block->id() == id
                                                  ? *owner.rig
                                                  : Follow(job.source().snapshot(), head));
  RETURN_IF_ERROR(CheckComplete(rig.snapshot, rig.block));
  RETURN_IF_ERROR(model::CheckRig(rig.block->settings()));
  for (const v1::RigControl& control : rig.block->settings().rig().controls())
    widths[model::CustomPath(control.name())] = control.rest_size();
  return widths;
}

absl::Status CheckValue(const v1::VisibleValue& value, const std::map<std::string, int>& widths) {
  ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(value.path()));
  const auto found = widths.find(path.property);
  if (found == widths.end()) {
    std::vector<std::string> paths;
    paths.reserve(widths.size());
    for (const auto& [each, width] : widths) paths.push_back(each);
    return model::NotFound(Quoted(value.path()), " is no control of the rig that will be active",
                           paths.empty() ? "" : "; there are " + model::ListNames(paths));
  }
  if (path.index.value_or(0) >= found->second)
    return InvalidValue(Quoted(path.property), " has no component ", *path.index);
  const int count = path.index ? 1 : found->second;
  if (value.has_name() || value.numbers_size() != count)
    return InvalidValue(Quoted(value.path()), " takes ", count,
                        count == 1 ? " number" : " numbers");
  return model::CheckFinite(value.numbers(), Quoted(value.path()));
}

}  // namespace

absl::StatusOr<RigFitter> RigFitter::Open(
    RigJob& job, int owner, const model::Id& rig,
    const google::protobuf::RepeatedPtrField<v1::VisibleValue>& values) {
  ASSIGN_OR_RETURN(const auto widths, ControlWidths(job, job.stage().members()[owner], rig));
  ASSIGN_OR_RETURN(std::unique_ptr<RigStage> stage, job.StageWith(owner, rig));
  RigFitter fitter(job, owner, std::move(stage));
  std::vector<int> changed = {owner};
  for (const eval::RigInstance& each : fitter.stage_->rigs()) {
    if (each.performer != owner) continue;
    if (each.rig == rig) fitter.rig_ = &each;
    changed.insert(changed.end(), each.changed.begin(), each.changed.end());
  }
  if (!job.source().scope().has_to_animation()) {
    std::erase_if(job.slots(), [&](const RiggedSlot& slot) {
      return std::ranges::count(changed, slot.performer) == 0;
    });
  }
  const auto& properties = fitter.stage_->performers()[owner].figure.properties;
  const auto add = [&](const std::string& path) -> absl::StatusOr<Control*> {
    const eval::Property& property = properties.at(path);
    if (model::HasNames(property.kind) || property.width < widths.at(path))
      return Unsolvable("the control ", Quoted(path), " is keyed as ",
                        model::KindName(property.kind));
    return &fitter.controls_.try_emplace(path, Control{&property, {}, widths.at(path) == 4})
                .first->second;
  };
  for (size_t i = 0; fitter.rig_ && i < fitter.rig_->matches.size(); ++i)
    RETURN_IF_ERROR(add(fitter.rig_->matches[i].path).status());
  for (const v1::VisibleValue& value : values) {
    RETURN_IF_ERROR(CheckValue(value, widths));
    const model::Path path = *model::ParsePath(value.path());
    ASSIGN_OR_RETURN(Control* const control, add(path.property));
    for (int c = path.index.value_or(0); const float number : value.numbers())
      control->given[c++] = number;
  }
  RETURN_IF_ERROR(job.ReadLayers(*fitter.stage_, [&](const RiggedSlot& slot, const auto& property) {
    return slot.performer == owner && fitter.controls_.contains(property.path);
  }));
  RETURN_IF_ERROR(job.KeyRig(*job.SlotOf(owner), rig));
  for (const RiggedSlot& slot : job.slots())
    fitter.spans_[slot.performer] = slot.before.body->Span(slot.before.poses.front());
  return fitter;
}

Eigen::MatrixXd& RigFitter::ValuesOf(const Control& control, Motion RiggedSlot::* motion) {
  return (job_.SlotOf(owner_)->*motion).Track(control.property->path)->values;
}

void RigFitter::SetGiven() {
  for (const auto& [path, control] : controls_) {
    for (const auto& [c, number] : control.given)
      stage_->NumberOf(owner_, *control.property, c) = number;
  }
}

absl::Status RigFitter::MatchControls(int sample) {
  if (!rig_) return absl::OkStatus();
  // What is not keyed here shows as its own rigs leave it.
  RETURN_IF_ERROR(job_.Play(*stage_, sample));
  stage_->Pose();
  for (const RiggedSlot& slot : job_.slots()) stage_->SetPose(slot.performer, slot.wanted[sample]);
  SetGiven();
  for (const eval::RigInstance::Match& match : rig_->matches) {
    stage_->Run(match.ops);
    if (!controls_.at(match.path).given.empty()) SetGiven();
  }
  for (const auto& [path, control] : controls_) {
    Eigen::MatrixXd& values = ValuesOf(control, &RiggedSlot::after);
    const Eigen::RowVectorXd last = values.row(std::max(sample - 1, 0));
    for (int c = 0; c < values.cols(); ++c)
      values(sample, c) = stage_->NumberOf(owner_, *control.property, c);
    // Its numbers are mixed one by one, so they must stay on one side.
    if (control.is_rotation && control.given.empty() && last.dot(values.row(sample)) < 0)
      values.row(sample) *= -1;
  }
  return absl::OkStatus();
}

absl::StatusOr<double> RigFitter::Try(int sample) {
  RETURN_IF_ERROR(job_.Play(*stage_, sample));
  for (const auto& [path, control] : controls_) {
    const Eigen::MatrixXd& values = ValuesOf(control, &RiggedSlot::after);
    for (int c = 0; c < values.cols(); ++c)
      stage_->NumberOf(owner_, *control.property, c) = static_cast<float>(values(sample, c));
  }
  for (const RiggedSlot& slot : job_.slots())
    stage_->SetPose(slot.performer, slot.after.poses[sample]);
  stage_->Pose();
  double miss = 0;
  for (const RiggedSlot& slot : job_.slots()) {
    const solve::Pose shown = stage_->PoseOf(slot.performer);
    for (size_t joint = 0; joint < shown.size(); ++joint)
      miss += Miss(shown[joint], slot.wanted[sample][joint], spans_[slot.performer]);
  }
  return miss;
}

absl::Status RigFitter::Fit(int sample) {
  RETURN_IF_ERROR(MatchControls(sample));
  for (RiggedSlot& slot : job_.slots()) slot.after.poses[sample] = slot.wanted[sample];
  for (int round = 0; round < kMostCorrections; ++round) {
    ASSIGN_OR_RETURN(const double miss, Try(sample));
    if (miss <= kNoDifference) break;
    std::vector<solve::Pose> old;
    for (RiggedSlot& slot : job_.slots()) {
      solve::Pose& pose = slot.after.poses[sample];
      old.push_back(pose);
      const solve::Pose shown = stage_->PoseOf(slot.performer);
      for (size_t joint = 0; joint < pose.size(); ++joint) {
        const Transform& wanted = slot.wanted[sample][joint];
        if (Miss(shown[joint], wanted, spans_[slot.performer]) > kExact)
          pose[joint] = Corrected(pose[joint], shown[joint], wanted, round % 2 == 0);
      }
    }
    ASSIGN_OR_RETURN(const double corrected, Try(sample));
    if (corrected < 0.75 * miss) continue;
    for (size_t s = 0; s < old.size(); ++s) job_.slots()[s].after.poses[sample] = old[s];
  }
  return absl::OkStatus();
}

absl::Status RigFitter::DropNeedless(int sample) {
  ASSIGN_OR_RETURN(const double least, Try(sample));
  // Keeps `value` at `old` if the pose can do with that.
  const auto put_back = [&](auto&& value, const auto& old) -> absl::StatusOr<bool> {
    const std::remove_cvref_t<decltype(old)> fitted = value;
    value = old;
    ASSIGN_OR_RETURN(const double miss, Try(sample));
    if (miss <= least + kNoDifference) return true;
    value = fitted;
    return false;
  };
  for (const auto& [path, control] : controls_) {
    if (!control.given.empty()) continue;
    const Eigen::RowVectorXd old = ValuesOf(control, &RiggedSlot::before).row(sample);
    RETURN_IF_ERROR(put_back(ValuesOf(control, &RiggedSlot::after).row(sample), old).status());
  }
  for (RiggedSlot& slot : job_.slots()) {
    solve::Pose& pose = slot.after.poses[sample];
    const solve::Pose& layered = slot.before.poses[sample];
    for (int joint = 0; joint < std::ssize(pose); ++joint) {
      if (Miss(pose[joint], layered[joint], spans_[slot.performer]) < kExact) {
        pose[joint] = layered[joint];
        continue;
      }
      // The joints of a limb may do only together.
      solve::Pose without = pose;
      for (const int within : slot.before.hierarchy().Subtree(joint))
        without[within] = layered[within];
      ASSIGN_OR_RETURN(const bool needless, put_back(pose, without));
      if (!needless) RETURN_IF_ERROR(put_back(pose[joint], layered[joint]).status());
    }
  }
  return absl::OkStatus();
}

}  // namespace pegbar::tools
