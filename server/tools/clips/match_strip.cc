#include <algorithm>
#include <cmath>
#include <numbers>

#include "server/model/address.h"
#include "server/model/check.h"
#include "server/model/main_root.h"
#include "server/tools/clips/upright.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/floor_frame.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/source.h"
#include "server/tools/planners.h"
#include "server/tools/strip_update.h"

namespace pegbar::tools {
namespace {

using model::DataBlock;
using model::RecordPtr;

double StartOf(const v1::Strip& strip) { return strip.has_start() ? strip.start() : -HUGE_VAL; }
double EndOf(const v1::Strip& strip) { return strip.has_end() ? strip.end() : HUGE_VAL; }

absl::StatusOr<RecordPtr> FindPlaying(const DataBlock& animation, const std::string& name) {
  ASSIGN_OR_RETURN(RecordPtr strip, FindStrip(animation, name));
  RecordPtr holder = animation.LayerOrStrip(strip->Holder());
  while (holder && holder->value.has_layer()) {
    if (holder->Holder().empty()) return strip;
    holder = animation.LayerOrStrip(holder->Holder());
  }
  return Unsolvable(Describe(animation, strip->key),
                    " is a key group or lies in a Meta strip; match the strip that plays it");
}

absl::StatusOr<RecordPtr> FindPrevious(const DataBlock& animation, const RecordPtr& strip,
                                       const std::string& name) {
  RecordPtr previous;
  if (!name.empty()) {
    ASSIGN_OR_RETURN(previous, FindPlaying(animation, name));
    if (previous == strip) return model::InvalidValue("a strip cannot be matched to itself");
    return previous;
  }
  for (const RecordPtr& each : animation.StripsOf(strip->Holder())) {
    const v1::Strip& other = each->strip();
    const bool empty =
        other.has_keyframe() && animation.Scan(model::ChannelPrefix(other.id())).empty();
    if (!other.mute() && !empty && StartOf(other) < StartOf(strip->strip())) previous = each;
  }
  if (previous) return previous;
  return model::NotFound("no strip of its layer starts before ", Describe(animation, strip->key),
                         "; name the one to match");
}

// In the previous strip, and in the one that is to move.
absl::StatusOr<std::array<double, 2>> FramesOf(const v1::MatchStrip& tool,
                                               const v1::Strip& previous, const v1::Strip& strip) {
  RETURN_IF_ERROR(model::CheckFrame(tool.frame(), "the frame"));
  const double middle =
      (std::max(StartOf(previous), StartOf(strip)) + std::min(EndOf(previous), EndOf(strip))) / 2;
  const double frame = tool.has_frame() ? tool.frame() : middle;
  if (!std::isfinite(frame))
    return model::InvalidValue("the strips overlap without end; give the frame to match them on");
  return std::array{std::clamp(frame, StartOf(previous), EndOf(previous)),
                    std::clamp(frame, StartOf(strip), EndOf(strip))};
}

void DeleteOwnKeys(const DataBlock& animation, const model::Record& owner, std::string_view path,
                   edit::Edits& edits) {
  const bool of_layer = owner.value.has_layer();
  const model::Id& id = of_layer ? owner.layer().id() : owner.strip().id();
  if (!animation.OwnChannel(id, path)) return;
  v1::ChannelSelector& channel = *edits.Add()->mutable_delete_keys()->mutable_channels();
  channel.set_animation(animation.id());
  of_layer ? channel.set_layer(id) : channel.set_strip(id);
  channel.add_paths(std::string(path));
}

// Edits after which its layer plays only that strip, and at full weight.
edit::Edits Isolate(const DataBlock& animation, const model::Record& strip) {
  edit::Edits edits;
  std::vector<RecordPtr> layers;
  for (RecordPtr at = animation.LayerOrStrip(strip.Holder()); at;
       at = animation.LayerOrStrip(at->Holder()))
    layers.insert(layers.begin(), at);
  for (const RecordPtr& layer : layers) {
    for (const char* field : {"protect", "influence"}) {
      v1::UpdateLayer& update = *edits.Add()->mutable_update_layer();
      update.set_animation(animation.id());
      update.set_layer(layer->layer().id());
      update.mutable_values()->set_influence(1);
      update.mutable_update_mask()->add_paths(field);
    }
    DeleteOwnKeys(animation, *layer, model::kInfluencePath, edits);
  }
  for (const RecordPtr& other : animation.StripsOf(strip.Holder()))
    UpdateStrip(animation.id(), other->strip().id(), {"mute"}, *edits.Add())
        .set_mute(other.get() != &strip);
  UpdateStrip(animation.id(), strip.strip().id(), {"influence", "fade_in", "fade_out"},
              *edits.Add())
      .set_influence(1);
  for (const std::string_view path : {model::kStripInfluencePath, model::kFadePath})
    DeleteOwnKeys(animation, strip, path, edits);
  return edits;
}

// What a strip gives by itself on a frame, and on a few after it, which show what moves.
absl::StatusOr<Motion> ReadAlone(const MotionSource& source, const model::Record& strip,
                                 double frame, const edit::Edits& changes = {}) {
  constexpr double kFramesAhead = 12;
  const DataBlock& animation = *source.animation();
  edit::Edits edits = Isolate(animation, strip);
  edits.MergeFrom(changes);
  ASSIGN_OR_RETURN(model::Snapshot alone, TryOut(source.snapshot(), edits));
  v1::View view;
  view.add_solo_layers(strip.Holder());
  for (const RecordPtr& child : animation.ChildrenOf(strip.Holder()))
    view.add_muted_layers(child->layer().id());
  return source.With(std::move(alone))
      .With(std::move(view))
      .Read(*source.slots().front(),
            FramesWithin(frame, std::min(frame + kFramesAhead, EndOf(strip.strip()))));
}

bool OwnTransformTravels(const Motion& motion) {
  return std::ranges::any_of(motion.poses, [&](const solve::Pose& pose) {
    return !(pose[0].location - motion.poses[0][0].location).isZero(1e-6);
  });
}

// What the placement moves already, or else the slot's own transform if that travels, or else the
// highest joint on the way down whose location is keyed.
absl::StatusOr<int> PlacedJoint(const v1::Placement& placement, const Motion& motion, int matched) {
  const Body& body = *motion.body;
  if (body.size() == 1 || placement.own_transform()) return 0;
  if (placement.ByteSizeLong() == 0 && (matched == 0 || OwnTransformTravels(motion))) return 0;
  int placed = 0;
  int root = matched;
  for (int joint = matched; joint > 0; joint = body.hierarchy.parents[joint]) {
    if (motion.animated[joint].location != Parts().location) placed = joint;
    root = joint;
  }
  if (placement.ByteSizeLong() == 0) return placed > 0 ? placed : std::max(root, 1);
  ASSIGN_OR_RETURN(placed, placement.joint().empty() ? 1 + model::MainRootOf(*body.skeleton.joints) : body.Find(placement.joint()));
  if (body.hierarchy.IsWithin(matched, placed)) return placed;
  return Unsolvable("the strip's placement moves ", body.Describe(placed), ", from which ",
                    body.Describe(matched), " does not hang");
}

// What takes the joint from where it is in one pose to where it is in the other, in the world.
Eigen::Isometry3d MoveBetween(const v1::MatchStrip& tool, const Body& body, int joint,
                              const solve::Pose& from, const solve::Pose& to) {
  const FloorFrame start = FloorFrameOf(body, from, joint);
  FloorFrame end = FloorFrameOf(body, to, joint);
  if (tool.without_heading()) end.heading = start.heading;
  if (tool.with_height()) {
    const auto height = [&](const solve::Pose& pose) {
      return body.hierarchy.WorldOf(pose, joint).translation().dot(body.up);
    };
    end.position += (height(to) - height(from)) * body.up;
  }
  return end.Matrix(body.up) * start.Matrix(body.up).inverse();
}

v1::Placement Moved(v1::Placement placement, const Eigen::Isometry3d& move, const Body& body,
                    int placed, const solve::Pose& pose) {
  // A placement acts as if the joint's ancestors were at rest.
  const Eigen::Affine3d to_rest = body.hierarchy.SpaceOf(body.hierarchy.rest, placed) *
                                  body.hierarchy.SpaceOf(pose, placed).inverse();
  const Eigen::Affine3d step = to_rest * move * to_rest.inverse();
  Eigen::Vector3d location = Eigen::Vector3d::Zero();
  for (int c = 0; c < placement.location_size(); ++c) location[c] = placement.location(c);
  location = step * location;
  placement.clear_location();
  for (const double number : location) placement.add_location(static_cast<float>(number));
  const double turn = solve::HeadingOf(solve::RotationOf(step), body.up);
  placement.set_heading(std::remainder(placement.heading() + turn, 2 * std::numbers::pi));
  placement.set_joint(body.names[placed]);
  if (placed == 0 && body.size() > 1) placement.set_own_transform(true);
  return placement;
}

absl::StatusOr<MotionSource> OpenSource(const model::Snapshot& snapshot,
                                        const v1::MatchStrip& tool) {
  v1::ToolScope scope;
  scope.mutable_channels()->set_animation(tool.animation());
  scope.mutable_channels()->set_slot(tool.slot());
  scope.mutable_range();
  return MotionSource::Open(snapshot, scope, {.one_slot = true, .allow_one_frame = true});
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::MatchStrip& tool) {
  ASSIGN_OR_RETURN(const MotionSource source, OpenSource(snapshot, tool));
  const DataBlock& animation = *source.animation();
  ASSIGN_OR_RETURN(const RecordPtr strip, FindPlaying(animation, tool.strip()));
  ASSIGN_OR_RETURN(const RecordPtr previous, FindPrevious(animation, strip, tool.previous()));
  ASSIGN_OR_RETURN(const auto frames, FramesOf(tool, previous->strip(), strip->strip()));
  ASSIGN_OR_RETURN(const Motion goal, ReadAlone(source, *previous, frames[0]));
  ASSIGN_OR_RETURN(const Motion now, ReadAlone(source, *strip, frames[1]));
  const v1::Placement& old = strip->strip().placement();
  if (!old.up_axis()) RETURN_IF_ERROR(CheckUpright(now));
  Body body = *now.body;
  if (old.up_axis()) body.up = Eigen::Vector3d::Unit(old.up_axis() - v1::UP_AXIS_X);
  ASSIGN_OR_RETURN(const int joint, tool.joint().empty() ? CarrierOf(now) : body.Find(tool.joint()));
  ASSIGN_OR_RETURN(const int placed, PlacedJoint(old, now, joint));
  const auto gap_of = [&](const Motion& motion) {
    const Eigen::Isometry3d move = MoveBetween(tool, body, joint, motion.poses[0], goal.poses[0]);
    const Eigen::Vector3d at = body.hierarchy.WorldOf(motion.poses[0], joint).translation();
    return std::pair((move * at - at).norm(),
                     solve::HeadingOf(Eigen::Quaterniond(move.linear()), body.up));
  };

  Plan plan;
  const Eigen::Isometry3d move = MoveBetween(tool, body, joint, now.poses[0], goal.poses[0]);
  *UpdateStrip(animation.id(), strip->strip().id(), {"placement"}, *plan.edits.Add())
       .mutable_placement() = Moved(old, move, body, placed, now.poses[0]);
  ASSIGN_OR_RETURN(const Motion matched, ReadAlone(source, *strip, frames[1], plan.edits));
  const auto [distance, turn] = gap_of(now);
  const auto [distance_left, turn_left] = gap_of(matched);
  if (!(distance_left < 1e-3 * (body.Span(now.poses[0]) + distance) &&
        std::abs(turn_left) < 1e-3)) {
    return Unsolvable("no placement of ", Describe(animation, strip->key), " brings ",
                      body.Describe(joint),
                      " there, as under a mask, a tilted ancestor, or a mode that is not Replace");
  }
  if (placed > 0 && now.animated[0].location != Parts().location) {
    plan.warnings.emplace_back(
        "the placement moves a joint, which does not turn the travel of the slot's own transform; "
        "have it move the own transform, and match again");
  }
  v1::Measurement& moved = Measure(plan, "moved", distance, "units");
  moved.set_frame(frames[1]);
  moved.set_joint(body.names[joint]);
  Measure(plan, "turned", turn, "radians");
  return plan;
}

}  // namespace pegbar::tools
