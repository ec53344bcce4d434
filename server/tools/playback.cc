#include "server/tools/playback.h"

#include <algorithm>

#include "server/edit/blocks.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"
#include "server/model/strip_rules.h"

namespace pegbar::tools {
namespace {

using model::BlockPtr;
using model::Describe;
using model::InvalidValue;
using model::RecordPtr;
using model::Snapshot;
using model::Text;

absl::StatusOr<BlockPtr> FindSubject(const Snapshot& snapshot, const std::string& address) {
  absl::StatusOr<BlockPtr> subject = model::FindPreferring(
      snapshot, address, {v1::DATA_BLOCK_TYPE_ANIMATION, v1::DATA_BLOCK_TYPE_OBJECT});
  const bool can_play = subject.ok() && ((*subject)->settings().has_animation() ||
                                         (*subject)->settings().has_object());
  if (can_play) return subject;
  // That says what there is instead.
  if (subject.ok()) subject = model::FindAnimation(snapshot, address);
  if (subject.ok()) return subject;
  return model::WithContext(subject.status(), "the subject must be an animation or object");
}

absl::Status CheckCue(const v1::Cue& cue, const v1::FrameRate& rate) {
  RETURN_IF_ERROR(model::CheckFrame(ToFrames(cue.time(), rate), "the frame of its time"));
  if (!std::isfinite(cue.fade()) || cue.fade() < 0) {
    return InvalidValue("its fade is ", cue.fade(), "; it must be 0 or more seconds");
  }
  RETURN_IF_ERROR(model::CheckFrame(ToFrames(cue.time() + cue.fade(), rate),
                                    "the frame on which its fade ends"));
  RETURN_IF_ERROR(model::CheckEnum(cue.fade_shape(), v1::FadeShape_MAX, "its fade's shape"));
  const double speed = cue.has_speed() ? cue.speed() : 1;
  if (const bool fits = speed >= 1 / model::kMaxSpeed && speed <= model::kMaxSpeed; !fits) {
    return InvalidValue("its speed is ", speed, "; it must be from 1e-6 to 1e6");
  }
  // The rest is as in a strip.
  v1::Strip strip;
  strip.set_layer("any");
  strip.set_speed(1);
  strip.set_repeat(1);
  *strip.mutable_source_range() = cue.source_range();
  *strip.mutable_placement() = cue.placement();
  return model::CheckStrip(strip);
}

absl::Status ReadAssignment(const Snapshot& snapshot, const v1::Assignment& assignment,
                            Stage& stage) {
  ASSIGN_OR_RETURN(const model::Referent played, model::Follow(snapshot, assignment.animation()));
  stage.joint_namespace = assignment.joint_namespace();
  // The cues take its place, so it need not be there.
  if (played.block->is_placeholder()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const RecordPtr slot, model::FindSlot(*played.block, assignment.slot()));
  stage.assigned_label = slot->slot().label();
  if (!slot->slot().has_rig()) return absl::OkStatus();
  ASSIGN_OR_RETURN(*stage.slots.front().mutable_rig(),
                   model::Rebase(snapshot, played.snapshot, slot->slot().rig()));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Playback> Playback::Create(const Snapshot& snapshot, v1::PoseQuery query) {
  if (!query.view().solo_layers().empty() || !query.view().muted_layers().empty()) {
    return InvalidValue("a playback has no layers to solo or mute; leave out the view");
  }
  Playback playback(std::move(query));
  if (!playback.has_subject()) return playback;
  ASSIGN_OR_RETURN(const BlockPtr subject, FindSubject(snapshot, playback.query_.subject()));
  playback.query_.set_subject(subject->id());
  playback.subject_name_ = Describe(*subject);
  RETURN_IF_ERROR(playback.FindStage(snapshot).status());
  return playback;
}

absl::StatusOr<Stage> Playback::FindStage(const Snapshot& snapshot) const {
  if (!has_subject()) return InvalidValue("there is nothing to pose; give a subject or a cue");
  Stage stage;
  ASSIGN_OR_RETURN(stage.subject, snapshot.Block(query_.subject()));
  if (!stage.subject) return model::NotFound("the subject, ", subject_name_, ", has been deleted");
  RETURN_IF_ERROR(edit::CheckPresent(*stage.subject));
  ASSIGN_OR_RETURN(const model::Referent whole, model::ResolveOverride({snapshot, stage.subject}));
  const v1::DataBlock& settings = whole.block->settings();
  if (settings.has_animation()) {
    stage.rate = settings.animation().rate();
    std::vector<RecordPtr> slots = stage.subject->Slots();
    if (!query_.slot().empty()) {
      slots.resize(1);
      ASSIGN_OR_RETURN(slots[0], model::FindSlot(*stage.subject, query_.slot()));
    }
    for (const RecordPtr& slot : slots) stage.slots.push_back(slot->slot());
    for (RecordPtr above = query_.slot().empty() ? nullptr : slots.front();
         above && (above = stage.subject->Find(model::SlotKey(above->slot().parent())));) {
      stage.parents.push_back(above->slot());
    }
    return stage;
  }
  if (!query_.slot().empty()) return InvalidValue(subject_name_, " has no slots to choose from");
  stage.rate.set_numerator(model::kDefaultFrameRate);
  stage.rate.set_denominator(1);
  if (first_rate_) stage.rate = *first_rate_;
  v1::Slot& slot = stage.slots.emplace_back();
  slot.set_id(settings.id());
  slot.set_label(settings.name());
  slot.set_type(v1::DATA_BLOCK_TYPE_OBJECT);
  if (settings.object().has_skeleton()) {
    *slot.mutable_skeleton() = settings.object().skeleton();
  } else if (first_skeleton_) {
    *slot.mutable_skeleton() = *first_skeleton_;
  }
  if (first_rig_) *slot.mutable_rig() = *first_rig_;
  if (settings.has_assignment()) {
    RETURN_IF_ERROR(ReadAssignment(snapshot, settings.assignment(), stage));
  }
  return stage;
}

absl::Status Playback::Add(const Snapshot& snapshot, v1::Cue cue, double now) {
  if (!cue.has_time()) cue.set_time(now);
  // The latest cue is never forgotten.
  const int64_t number = voices_.empty() ? 1 : voices_.back().number + 1;
  Voice voice{.cue = std::move(cue), .name = Text("cue ", number), .number = number};
  const absl::Status admitted = Admit(snapshot, voice);
  RETURN_IF_ERROR(model::WithContext(admitted, voice.name));
  if (!voices_.empty()) voices_.back().until = voice.cue.time();
  voices_.push_back(std::move(voice));
  return absl::OkStatus();
}

absl::Status Playback::Admit(const Snapshot& snapshot, Voice& voice) {
  v1::Cue& cue = voice.cue;
  if (std::ssize(voices_) >= kMaxCues) {
    return model::LimitExceeded("at most ", kMaxCues, " cues may be in the mix or still to come");
  }
  ASSIGN_OR_RETURN(const BlockPtr clip, model::FindAnimation(snapshot, cue.animation()));
  voice.name += Text(" (", Describe(*clip), ")");
  RETURN_IF_ERROR(edit::CheckPresent(*clip));
  cue.set_animation(clip->id());
  cue.DiscardUnknownFields();
  if (cue.has_named_range()) {
    ASSIGN_OR_RETURN(const RecordPtr named, model::FindNamedRange(*clip, cue.named_range()));
    cue.set_named_range(named->named_range().id());
  }
  if (!has_subject()) {
    query_.set_subject(clip->id());
    subject_name_ = Describe(*clip);
  }
  if (voices_.empty()) first_rate_ = model::RateOf(*clip);
  ASSIGN_OR_RETURN(const Stage stage, FindStage(snapshot));
  RETURN_IF_ERROR(CheckCue(cue, stage.rate));
  ASSIGN_OR_RETURN(const std::vector<v1::SlotMapping> slots, MapSlots(stage, *clip));
  if (voices_.empty()) {
    ASSIGN_OR_RETURN(const RecordPtr slot, model::FindSlot(*clip, slots.front().source_slot()));
    if (slot->slot().has_skeleton()) first_skeleton_ = slot->slot().skeleton();
    if (slot->slot().has_rig()) first_rig_ = slot->slot().rig();
  } else if (const Voice& before = voices_.back(); cue.time() < before.cue.time()) {
    return InvalidValue("it starts at ", cue.time(), " s, before ", before.name, " at ",
                        before.cue.time(), " s; give cues in time order");
  }
  return absl::OkStatus();
}

void Playback::Reach(double time) {
  double start = -HUGE_VAL;
  for (const Voice& voice : voices_) {
    if (voice.cue.time() <= time) start = voice.cue.time();
  }
  ForgetBefore(start);
}

void Playback::ForgetBefore(double time) {
  earliest_ = std::max(earliest_, time);
  const std::vector<double> shares = SharesAt(voices_, earliest_);
  size_t position = 0;
  for (const double share : shares) {
    if (share >= kSpentShare || voices_[position].until > earliest_) {
      ++position;
      continue;
    }
    Silence(voices_[position]);
    voices_.erase(voices_.begin() + static_cast<ptrdiff_t>(position));
  }
}

// A property goes back to rest when its last clip has faded out, and does not leave the layout.
void Playback::Silence(const Voice& voice) {
  if (query_.format() != v1::POSE_FORMAT_PROPERTY_VALUES) return;
  const std::string& clip = voice.cue.animation();
  const auto plays_clip = [&](const Voice& other) { return other.cue.animation() == clip; };
  if (std::ranges::any_of(silent_, plays_clip)) return;
  if (std::ssize(silent_) >= kMaxCues) silent_.erase(silent_.begin());
  silent_.push_back({.name = voice.name, .number = voice.number});
  silent_.back().cue.set_animation(clip);
}

absl::StatusOr<Performance> Playback::Compile(const Snapshot& snapshot) const {
  ASSIGN_OR_RETURN(const Stage stage, FindStage(snapshot));
  std::vector<Voice> silent;
  for (const Voice& voice : silent_) {
    ASSIGN_OR_RETURN(const BlockPtr clip, snapshot.Block(voice.cue.animation()));
    if (clip && MapSlots(stage, *clip).ok()) silent.push_back(voice);
  }
  return Perform(snapshot, stage, {voices_, silent, earliest_}, query_);
}

}  // namespace pegbar::tools
