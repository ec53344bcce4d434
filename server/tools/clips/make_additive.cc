#include <algorithm>

#include "absl/strings/str_join.h"
#include "server/eval/figure.h"
#include "server/model/check.h"
#include "server/solve/rotation.h"
#include "server/tools/motion/kept_curves.h"
#include "server/tools/motion/scratch.h"
#include "server/tools/motion/track_rotations.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

using Eigen::Quaterniond;
using model::Quoted;
using model::Role;

// Another Animation on this slot's skeleton, as a strip would play it: one frame, or one for each
// of the motion's.
absl::StatusOr<Motion> ReadOther(const v1::MakeAdditive& tool, const MotionSource& source,
                                 const model::Record& slot, const Motion& motion, Plan& plan) {
  const v1::Reference& reference = tool.has_clip() ? tool.clip() : tool.pose().animation();
  ASSIGN_OR_RETURN(const MotionSource other,
                   MotionSource::Open(source.snapshot(), reference, "", {.allow_one_frame = true}));
  const double ratio = source.frames_per_second() / other.frames_per_second();
  std::vector<double> frames = {tool.pose().frame() * ratio};
  if (tool.has_clip()) {
    frames = motion.frames;
    for (double& frame : frames) frame += other.range().start() * ratio - motion.frames.front();
    if (frames.back() > other.range().end() * ratio + 0.5) {
      plan.warnings.push_back(model::Text(
          Describe(*other.animation()), " is shorter than the range, and is read beyond its keys"));
    }
  }
  for (const double frame : {frames.front(), frames.back()})
    RETURN_IF_ERROR(model::CheckFrame(frame, "the reference's frame"));
  Scratch scratch(source, slot, false);
  v1::CreateStrip& create = *scratch.edits().Add()->mutable_create_strip();
  create.set_animation(scratch.address().animation());
  create.mutable_strip()->set_layer(scratch.address().layer());
  *create.mutable_strip()->mutable_animation()->mutable_source() = reference;
  return scratch.Read(std::move(frames));
}

absl::StatusOr<Motion> ReadReference(const v1::MakeAdditive& tool, const MotionSource& source,
                                     const model::Record& slot, const Motion& motion, Plan& plan) {
  if (tool.rest()) return Motion::AtRest(motion.body, {0}, motion.frames_per_second);
  RETURN_IF_ERROR(model::CheckFrame(tool.pose().frame(), "the reference's frame"));
  if (tool.has_clip() || tool.pose().has_animation())
    return ReadOther(tool, source, slot, motion, plan);
  return source.Read(slot, {tool.has_pose() ? tool.pose().frame() : motion.frames.front()});
}

// The reference's track of the same property or rotation. May be null.
const PropertyTrack* Counterpart(const PropertyTrack& track, const Motion& reference) {
  if (const PropertyTrack* same = reference.Track(track.path)) return same;
  const auto found = std::ranges::find_if(
      reference.properties, [&](const auto& other) { return IsSameRotation(track, other); });
  return found == reference.properties.end() ? nullptr : &*found;
}

void WarnOfRest(const Motion& motion, const Motion& reference, Plan& plan) {
  constexpr size_t kMostNamed = 4;
  std::vector<std::string> lacking;
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    const Parts& has = motion.animated[joint];
    const Parts& given = reference.animated[joint];
    const Parts& chosen = motion.chosen[joint];
    const auto add = [&](Role role, std::optional<int> index) {
      const model::Path path{.property = motion.body->PathOf(joint, role), .index = index};
      lacking.push_back(Quoted(path.ToString()));
    };
    for (int c = 0; c < 3; ++c) {
      if (has.location[c] && chosen.location[c] && !given.location[c]) add(Role::kLocation, c);
      if (has.scale[c] && chosen.scale[c] && !given.scale[c]) add(Role::kScale, c);
    }
    if (has.rotation && chosen.rotation && !given.rotation) add(motion.forms[joint].role, {});
  }
  for (const PropertyTrack& track : motion.properties) {
    if (track.chosen && !track.is_discrete() && !Counterpart(track, reference))
      lacking.push_back(Quoted(track.path));
  }
  if (lacking.empty()) return;
  const size_t more = lacking.size() - std::min(lacking.size(), kMostNamed);
  lacking.resize(lacking.size() - more);
  plan.warnings.push_back(model::Text("the reference lacks ", absl::StrJoin(lacking, ", "),
                                      more > 0 ? model::Text(" and ", more, " more") : "",
                                      ", so rest is used"));
}

// What a property of the reference is on one sample, in `width` numbers.
Eigen::RowVectorXd Beneath(const Motion& reference, const model::Path& path, int sample,
                           Eigen::Index width) {
  Eigen::RowVectorXd numbers =
      Eigen::RowVectorXd::Constant(width, path.role == Role::kScale ? 1 : 0);
  if (const PropertyTrack* track = reference.Track(path.property); track && !track->is_discrete()) {
    const Eigen::Index shared = std::min(width, track->values.cols());
    numbers.head(shared) = track->values.row(std::min(sample, reference.size() - 1)).head(shared);
  }
  return numbers;
}

// For a transform that is no joint of the skeleton, such as a control's.
void DivideRotations(const Motion& reference, PropertyTrack& track) {
  std::vector<Quaterniond> turns = RotationsOf(track);
  if (const PropertyTrack* base = Counterpart(track, reference)) {
    const std::vector<Quaterniond> under = RotationsOf(*base);
    for (size_t i = 0; i < turns.size(); ++i)
      turns[i] = under[std::min(i, under.size() - 1)].conjugate() * turns[i];
  }
  track.values.row(0).setZero();
  if (RoleOf(track) == Role::kQuaternion) track.values(0, 0) = 1;
  SetRotations(turns, track);
}

// What only the reference animates has a difference too.
void AddWhatReferenceAnimates(const Motion& reference, Motion& motion) {
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    Parts& parts = motion.animated[joint];
    for (int c = 0; c < 3; ++c) {
      parts.location[c] |= reference.animated[joint].location[c];
      parts.scale[c] |= reference.animated[joint].scale[c];
    }
    parts.rotation |= reference.animated[joint].rotation;
  }
}

void DivideOut(const Motion& reference, Motion& motion) {
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    const Parts& chosen = motion.chosen[joint];
    for (int i = 0; i < motion.size(); ++i) {
      solve::Transform& now = motion.poses[i][joint];
      now = solve::Difference(reference.poses[std::min(i, reference.size() - 1)][joint], now);
      for (int c = 0; c < 3; ++c) {
        if (!chosen.location[c]) now.location[c] = 0;
        if (!chosen.scale[c]) now.scale[c] = 1;
      }
    }
    motion.forms[joint].first_angles.setZero();
  }
  for (PropertyTrack& track : motion.properties) {
    const absl::StatusOr<model::Path> path = model::ParsePath(track.path);
    if (track.is_discrete() || !path.ok()) continue;
    if (IsWholeRotation(track) || path->role == Role::kQuaternion) {
      DivideRotations(reference, track);
      continue;
    }
    for (int i = 0; i < motion.size(); ++i) {
      const Eigen::RowVectorXd base = Beneath(reference, *path, i, track.values.cols());
      for (int c = 0; c < base.size(); ++c) {
        double& value = track.values(i, c);
        value = path->role != Role::kScale ? value - base[c] : base[c] == 0 ? 1 : value / base[c];
      }
    }
  }
}

void TurnKeys(const Quaterniond& turn, model::KeyRun& keys) {
  for (size_t i = 0; i < keys.size(); ++i) {
    const Quaterniond q = turn * Quaterniond(keys.curve(0)[i].value, keys.curve(1)[i].value,
                                             keys.curve(2)[i].value, keys.curve(3)[i].value);
    const Eigen::Vector4d numbers(q.w(), q.x(), q.y(), q.z());
    for (int c = 0; c < 4; ++c) keys.curve(c)[i].value = static_cast<float>(numbers[c]);
  }
}

// Takes one pose out of a channel's keys. For angles that is exact only at times, as about one
// axis.
bool DivideKeys(const Motion& pose, const model::Record& channel, model::KeyRun& keys) {
  const model::Path& path = channel.path;
  const int joint = JointMovedBy(*pose.body, path);
  const int first = path.index.value_or(0);
  Eigen::VectorXd base = Beneath(pose, path, 0, first + keys.width());
  if (joint >= 0) {
    const solve::Transform& at = pose.poses[0][joint];
    if (channel.channel().kind() == v1::CHANNEL_KIND_ROTATION) {
      TurnKeys(at.rotation.conjugate(), keys);
      return true;
    }
    if (path.role == Role::kLocation) base = at.location;
    if (path.role == Role::kScale) base = at.scale;
    if (path.role == Role::kEuler) base = pose.forms[joint].first_angles;
  } else if (channel.channel().kind() == v1::CHANNEL_KIND_ROTATION) {
    TurnKeys(solve::Normalized({base[0], base[1], base[2], base[3]}).conjugate(), keys);
    return true;
  }
  for (int c = 0; c < keys.width(); ++c) {
    const auto beneath = static_cast<float>(base[first + c]);
    for (curve::Key& key : keys.curve(c)) {
      if (path.role != Role::kScale) {
        key.value -= beneath;
        continue;
      }
      for (float* each : {&key.value, &key.left.value, &key.right.value}) *each /= beneath;
    }
  }
  return true;
}

std::vector<Parts> PartsToWrite(const Motion& motion) {
  std::vector<Parts> parts = motion.animated;
  for (size_t joint = 0; joint < parts.size(); ++joint) {
    for (int c = 0; c < 3; ++c) {
      parts[joint].location[c] &= motion.chosen[joint].location[c];
      parts[joint].scale[c] &= motion.chosen[joint].scale[c];
    }
    parts[joint].rotation &= motion.chosen[joint].rotation;
  }
  return parts;
}

bool EndsWhereItBegins(const Motion& motion) {
  for (const PropertyTrack& track : motion.properties) {
    if (!track.is_discrete() && !EndsAsItBegins(track, 1e-4)) return false;
  }
  return std::ranges::equal(motion.poses.front(), motion.poses.back(),
                            [](const solve::Transform& a, const solve::Transform& b) {
                              return (a.location - b.location).isZero(1e-4) &&
                                     a.rotation.angularDistance(b.rotation) < 1e-4;
                            });
}

bool SamplesMove(const Motion& motion, std::span<const Parts> parts) {
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    const solve::Transform& first = motion.poses[0][joint];
    for (const solve::Pose& pose : motion.poses) {
      if ((parts[joint].location != Parts().location && pose[joint].location != first.location) ||
          (parts[joint].scale != Parts().scale && pose[joint].scale != first.scale) ||
          (parts[joint].rotation && pose[joint].rotation != first.rotation)) {
        return true;
      }
    }
  }
  return std::ranges::any_of(motion.properties, [](const PropertyTrack& track) {
    return track.chosen && !(track.values.rowwise() - track.values.row(0)).isZero(0);
  });
}

absl::Status WriteSlot(const v1::MakeAdditive& tool, const model::Record& slot,
                       Destination& destination) {
  const MotionSource& source = destination.source();
  ASSIGN_OR_RETURN(Motion motion, source.Read(slot));
  ASSIGN_OR_RETURN(const Motion reference,
                   ReadReference(tool, source, slot, motion, destination.plan()));
  if (!tool.rest()) WarnOfRest(motion, reference, destination.plan());
  AddWhatReferenceAnimates(reference, motion);
  DivideOut(reference, motion);
  const bool closes = EndsWhereItBegins(motion);
  if (motion.loops && closes) destination.Loop(source.range(), std::nullopt);
  if (reference.size() == 1 && source.is_whole()) {
    const auto divide = [&](const model::Record& channel, model::KeyRun& keys) {
      return DivideKeys(reference, channel, keys);
    };
    ASSIGN_OR_RETURN(const KeptCurves kept, KeptCurves::Find(source, slot, motion, true, divide));
    kept.LeaveOut(motion);
    RETURN_IF_ERROR(kept.Put(motion.slot, destination));
  }
  const std::vector<Parts> parts = PartsToWrite(motion);
  // Curves that were kept go on by their own modifiers.
  if (motion.loops && !closes && SamplesMove(motion, parts)) {
    destination.plan().warnings.emplace_back(
        "the result plays once and does not repeat, as the difference does not end as it begins; "
        "leave out what travels, or make a loop of the result");
  }
  return WriteSamples(motion, parts, destination);
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::MakeAdditive& tool) {
  ASSIGN_OR_RETURN(const MotionSource source,
                   MotionSource::Open(snapshot, tool.scope(), {.allow_one_frame = true}));
  v1::Animation settings = source.animation()->settings().animation();
  if (settings.additive())
    return model::InvalidValue(Describe(*source.animation()), " is additive already");
  settings.set_additive(true);
  ASSIGN_OR_RETURN(
      Destination destination,
      Destination::Open(source, {.animation_name = source.animation()->name() + " additive",
                                 .settings = settings}));
  for (const model::RecordPtr& slot : source.slots())
    RETURN_IF_ERROR(WriteSlot(tool, *slot, destination));
  return std::move(destination).Finish();
}

}  // namespace pegbar::tools
