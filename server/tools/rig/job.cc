#include "server/tools/rig/job.h"

#include <algorithm>

#include "server/model/address.h"
#include "server/model/cancellation.h"
#include "server/model/references.h"
#include "server/model/rig.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"

namespace pegbar::tools {
namespace {

using model::InvalidValue;
using model::Quoted;
using model::Text;

// As a share of the body's span, and in radians. A limb that is nearly straight turns rounding into
// as much as this.
constexpr double kNear = 1e-3;
constexpr double kNearAngle = 5e-3;

bool IsGroup(const model::BlockPtr& block) {
  return block && (block->settings().has_collection() || block->settings().has_scene());
}

v1::Edit Assign(const model::Id& player, v1::Assignment assignment, const std::string& animation) {
  v1::Edit edit;
  v1::UpdateDataBlock& update = *edit.mutable_update_data_block();
  update.set_data_block(player);
  update.mutable_update_mask()->add_paths("assignment");
  assignment.mutable_animation()->set_data_block(animation);
  *update.mutable_values()->mutable_assignment() = std::move(assignment);
  return edit;
}

edit::Edits GiveSlot(const model::DataBlock& animation, const model::DataBlock& group) {
  edit::Edits edits;
  v1::CreateSlot& create = *edits.Add()->mutable_create_slot();
  create.set_animation(animation.id());
  v1::Slot& slot = *create.mutable_slot();
  slot.set_id(model::NewId());
  slot.set_type(group.type());
  slot.set_label(FindSlot(animation, group.name()).ok() ? slot.id() : group.name());
  v1::Assignment assignment;
  assignment.set_slot(slot.id());
  *edits.Add() = Assign(group.id(), assignment, animation.id());
  return edits;
}

PropertyTrack& TrackFor(Motion& motion, const PropertyTrack& blank, int width) {
  PropertyTrack* track = motion.Track(blank.path);
  if (!track) track = &motion.properties.emplace_back(blank);
  track->chosen = true;
  track->values.resize(motion.size(), width);
  return *track;
}

}  // namespace

absl::StatusOr<RigJob> RigJob::Open(const model::Snapshot& snapshot, v1::ToolScope scope,
                                    const std::string& address, bool chooses) {
  ASSIGN_OR_RETURN(const auto animation, FindAnimation(snapshot, scope.channels().animation()));
  if (animation->settings().animation().additive())
    return InvalidValue(model::Describe(*animation), " holds differences, and a rig needs poses");
  model::BlockPtr player;
  edit::Edits setup;
  if (!address.empty()) {
    ASSIGN_OR_RETURN(player, FindPreferring(snapshot, address, {v1::DATA_BLOCK_TYPE_OBJECT}));
    RETURN_IF_ERROR(CheckComplete(snapshot, player));
  }
  if (IsGroup(player)) {
    if (scope.has_to_animation())
      return InvalidValue(model::Describe(*player),
                          " would not play a new Animation; write to a layer");
    ASSIGN_OR_RETURN(const model::Referent whole, model::ResolveOverride({snapshot, player}));
    const v1::DataBlock& settings = whole.block->settings();
    if (!settings.has_assignment() && (chooses || !model::RigOf(settings).data_block().empty()))
      setup = GiveSlot(*animation, *player);
  } else if (player) {
    RETURN_IF_ERROR(
        FindPlayer(snapshot, player->id(), *animation, *scope.mutable_channels()).status());
  }
  ASSIGN_OR_RETURN(const model::Snapshot ready, setup.empty() ? snapshot : TryOut(snapshot, setup));
  ASSIGN_OR_RETURN(MotionSource source,
                   MotionSource::Open(ready, scope, {.allow_one_frame = true}));
  RigJob job(std::move(source), std::move(player), std::move(setup));
  ASSIGN_OR_RETURN(job.stage_, RigStage::Open(ready, job.Query()));
  RETURN_IF_ERROR(job.FindSlots());
  return job;
}

v1::PoseQuery RigJob::Query() const {
  v1::PoseQuery query;
  query.set_subject((player_ ? player_ : source_.animation())->id());
  query.set_format(v1::POSE_FORMAT_PROPERTY_VALUES);
  *query.mutable_view() = source_.view();
  return query;
}

std::string RigJob::Describe(int performer) const {
  const eval::Member& member = stage_->members()[performer];
  return member.block ? model::Describe(*member.block) : Text("slot ", Quoted(member.label));
}

absl::Status RigJob::AddSlot(const model::Record& slot) {
  std::vector<int> players;
  for (int i = 0; i < std::ssize(stage_->members()); ++i) {
    const eval::Member& member = stage_->members()[i];
    if (member.shown && member.casting && member.casting->slot == slot.slot().id() &&
        member.casting->played.block->digest() == source_.animation()->digest() &&
        (!member.block || model::FollowsHead(member.block->settings().assignment().animation()))) {
      players.push_back(i);
    }
  }
  if (players.empty() || SlotOf(players[0])) return absl::OkStatus();
  if (players.size() > 1) {
    return Unsolvable(Describe(players[0]), " and ", Describe(players[1]), " both play slot ",
                      Quoted(slot.slot().label()), ", whose keys cannot suit the two");
  }
  ASSIGN_OR_RETURN(Motion motion, source_.Read(slot));
  const eval::Skeleton& played = stage_->members()[players[0]].skeleton;
  const eval::Skeleton& own = motion.body->skeleton;
  if (played && !(own && played.block->header().joints() == own.block->header().joints())) {
    return Unsolvable(Describe(players[0]), " has another skeleton than slot ",
                      Quoted(slot.slot().label()), "; give the slot that one, or retarget it");
  }
  slots_.push_back({players[0], stage_->performers()[players[0]].id, std::move(motion)});
  return absl::OkStatus();
}

absl::Status RigJob::FindSlots() {
  for (const model::RecordPtr& slot : source_.slots()) RETURN_IF_ERROR(AddSlot(*slot));
  if (const auto& casting = IsGroup(player_) ? stage_->members().front().casting : std::nullopt) {
    if (const model::RecordPtr slot = source_.animation()->Find(model::SlotKey(casting->slot)))
      RETURN_IF_ERROR(AddSlot(*slot));
  }
  if (!slots_.empty()) return absl::OkStatus();
  return InvalidValue("nothing in ", Describe(0), " plays ", model::Describe(*source_.animation()),
                      " at the head");
}

RiggedSlot* RigJob::SlotOf(int performer) {
  const auto found = std::ranges::find(slots_, performer, &RiggedSlot::performer);
  return found == slots_.end() ? nullptr : &*found;
}

absl::StatusOr<int> RigJob::FindOwner() {
  if (player_) {
    const auto own = std::ranges::find(slots_, player_->id(), &RiggedSlot::player);
    if (own != slots_.end()) return own->performer;
    return InvalidValue(model::Describe(*player_), " does not play ",
                        model::Describe(*source_.animation()), " at the head");
  }
  if (slots_.size() == 1) return slots_.front().performer;
  std::vector<std::string> labels;
  std::vector<int> rigged;
  for (const RiggedSlot& slot : slots_) {
    labels.push_back(stage_->members()[slot.performer].label);
    if (std::ranges::count(stage_->rigs(), slot.performer, &eval::RigInstance::performer) > 0)
      rigged.push_back(slot.performer);
  }
  if (rigged.size() == 1) return rigged.front();
  return InvalidValue("name the slot whose rig is meant: ", model::ListNames(labels));
}

absl::StatusOr<std::unique_ptr<RigStage>> RigJob::StageWith(int performer, const model::Id& rig) {
  edit::Edits edits;
  v1::CreateLayer& create = *edits.Add()->mutable_create_layer();
  create.set_animation(source_.animation()->id());
  create.mutable_layer()->set_name(model::NewId());
  v1::SetKeys& set = *edits.Add()->mutable_set_keys();
  set.mutable_channel()->set_animation(create.animation());
  set.mutable_channel()->set_layer(create.layer().name());
  set.mutable_channel()->set_slot(SlotOf(performer)->before.slot);
  set.mutable_channel()->set_path(std::string(model::kRigPath));
  set.set_id_type(v1::DATA_BLOCK_TYPE_RIG);
  set.mutable_keys()->add_frames(0);
  set.mutable_keys()->add_names(rig);
  ASSIGN_OR_RETURN(const model::Snapshot trial, TryOut(source_.snapshot(), edits));
  return RigStage::Open(trial, Query());
}

absl::Status RigJob::Play(RigStage& stage, int sample) const {
  RETURN_IF_ERROR(model::CheckCancelled());
  std::vector<int> performers(slots_.size());
  std::ranges::transform(slots_, performers.begin(), &RiggedSlot::performer);
  const double frame = slots_.front().before.frames[sample];
  return stage.Play(stage.performers()[performers.front()].QueryFrame(frame), performers);
}

absl::Status RigJob::ReadLayers(
    RigStage& stage, absl::FunctionRef<bool(const RiggedSlot&, const eval::Property&)> takes) {
  std::vector<std::pair<RiggedSlot*, const eval::Property*>> taken;
  for (RiggedSlot& slot : slots_) {
    for (const auto& [path, property] : stage.performers()[slot.performer].figure.properties) {
      if (property.role != model::Role::kOther || model::HasNames(property.kind) ||
          !takes(slot, property)) {
        continue;
      }
      TrackFor(slot.before, {path, property.kind}, property.width);
      taken.emplace_back(&slot, &property);
    }
  }
  for (int i = 0; i < size(); ++i) {
    RETURN_IF_ERROR(Play(stage, i));
    for (RiggedSlot& slot : slots_) slot.before.poses[i] = stage.PoseOf(slot.performer);
    for (const auto& [slot, property] : taken) {
      Eigen::MatrixXd& values = slot->before.Track(property->path)->values;
      for (int c = 0; c < property->width; ++c)
        values(i, c) = stage.NumberOf(slot->performer, *property, c);
    }
  }
  for (RiggedSlot& slot : slots_) slot.after = slot.before;
  return absl::OkStatus();
}

absl::Status RigJob::KeyRig(RiggedSlot& slot, const model::Id& rig) {
  const PropertyTrack blank{std::string(model::kRigPath), v1::CHANNEL_KIND_ID_CHOOSER,
                            v1::DATA_BLOCK_TYPE_RIG};
  PropertyTrack& old = TrackFor(slot.before, blank, 1);
  if (old.id_type != v1::DATA_BLOCK_TYPE_RIG)
    return Unsolvable("the path `rig` of ", Describe(slot.performer),
                      " is keyed as something else");
  const auto code_of = [&](const model::Id& id) {
    const auto code = std::ranges::find(old.names, id) - old.names.begin();
    if (code == std::ssize(old.names)) old.names.push_back(id);
    return static_cast<double>(code);
  };
  const double chosen = code_of(rig);
  for (int i = 0; i < size(); ++i) {
    RETURN_IF_ERROR(Play(*stage_, i));
    old.values(i, 0) = code_of(stage_->ActiveRig(slot.performer));
  }
  (TrackFor(slot.after, blank, 1) = old).values.setConstant(chosen);
  return absl::OkStatus();
}

absl::Status RigJob::Write(Destination& destination) const {
  for (const RiggedSlot& slot : slots_)
    RETURN_IF_ERROR(WriteMotion(slot.before, slot.after, destination));
  return absl::OkStatus();
}

absl::StatusOr<Plan> RigJob::Finish(Destination destination,
                                    absl::FunctionRef<void(edit::Edits&)> amend) const {
  const std::string made = destination.is_new_animation() ? destination.animation() : "";
  const model::Id layer = made.empty() && !destination.overwrite() ? destination.layer() : "";
  Plan plan = std::move(destination).Finish();
  if (!plan.edits.empty()) amend(plan.edits);
  edit::Edits tried = plan.edits;
  v1::PoseQuery query = Query();
  if (!made.empty() && player_) {
    const auto own = std::ranges::find(slots_, player_->id(), &RiggedSlot::player);
    const v1::DataBlock& settings = stage_->members()[own->performer].block->settings();
    *tried.Add() = Assign(player_->id(), settings.assignment(), made);
  }
  if (!made.empty() && !player_) query.set_subject(made);
  ASSIGN_OR_RETURN(const model::Snapshot after, TryOut(source_.snapshot(), tried));
  ASSIGN_OR_RETURN(const std::unique_ptr<RigStage> result, RigStage::Open(after, query));
  // A rig whose nodes find no joints keeps any pose.
  for (const std::string& warning : result->layout().warnings()) plan.warnings.push_back(warning);
  RETURN_IF_ERROR(Measure(*result, plan));
  if (plan.edits.empty() || setup_.empty()) return plan;
  tried = setup_;
  tried.MergeFrom(plan.edits);
  plan.edits = std::move(tried);
  plan.result.set_id(layer);
  plan.warnings.push_back(Text(model::Describe(*player_), " now plays a new slot of ",
                               model::Describe(*source_.animation()), ", which keys its rig"));
  return plan;
}

absl::Status RigJob::Measure(RigStage& result, Plan& plan) const {
  const std::vector<eval::Performer>& all = result.performers();
  std::vector<int> performers;
  performers.reserve(slots_.size());
  for (const RiggedSlot& slot : slots_) {
    performers.push_back(
        static_cast<int>(std::ranges::find(all, slot.player, &eval::Performer::id) - all.begin()));
  }
  v1::SolverReport& report = *plan.result.mutable_solver();
  v1::Measurement& angle = tools::Measure(plan, "angle", 0, "radians");
  bool near = true;
  for (int i = 0; i < size(); ++i) {
    RETURN_IF_ERROR(model::ReportProgress("checking the result", i, size()));
    const double frame = slots_.front().before.frames[i];
    RETURN_IF_ERROR(result.Play(all[performers.front()].QueryFrame(frame), performers));
    result.Pose();
    for (size_t s = 0; s < slots_.size(); ++s) {
      const Body& body = *slots_[s].before.body;
      const auto wanted = body.hierarchy.World(slots_[s].wanted[i]);
      const auto shown = body.hierarchy.World(result.PoseOf(performers[s]));
      const double span = body.Span(slots_[s].wanted[i]);
      for (int joint = 0; joint < body.size(); ++joint) {
        const double distance = (wanted[joint].translation() - shown[joint].translation()).norm();
        const double turn =
            solve::RotationOf(wanted[joint]).angularDistance(solve::RotationOf(shown[joint]));
        near &= distance <= kNear * span && turn <= kNearAngle;
        if (distance > report.residual()) {
          report.set_residual(distance);
          report.set_frame(frame);
          report.set_constraint(body.Describe(joint));
        }
        if (turn <= angle.value()) continue;
        angle.set_value(turn);
        angle.set_frame(frame);
        angle.set_joint(body.names[joint]);
      }
    }
  }
  report.set_converged(near);
  if (near) return absl::OkStatus();
  plan.warnings.push_back(Text("the pose is not kept: joints are up to ",
                               static_cast<float>(report.residual()), " units and ",
                               static_cast<float>(angle.value()), " radians off"));
  return absl::OkStatus();
}

}  // namespace pegbar::tools
