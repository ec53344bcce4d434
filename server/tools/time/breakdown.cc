#include <algorithm>
#include <map>
#include <set>

#include "server/edit/channel_editor.h"
#include "server/eval/key_times.h"
#include "server/model/check.h"
#include "server/model/key_tree.h"
#include "server/solve/rotation.h"
#include "server/tools/channel_choice.h"
#include "server/tools/continuity.h"
#include "server/tools/key_visible.h"
#include "server/tools/motion/destination.h"
#include "server/tools/motion/settings.h"
#include "server/tools/planners.h"
#include "server/tools/visible_goal.h"

namespace pegbar::tools {
namespace {

using Eigen::VectorXd;
using model::Role;

// The numbers of a property, or of one component, in the previous pose, the breakdown and the next.
struct Tween {
  std::string path;
  std::optional<solve::EulerOrder> order;
  std::array<VectorXd, 3> values;
};

// What is animated and chosen in one slot, but for what is discrete.
class Tweener {
 public:
  static absl::StatusOr<Tweener> Open(const MotionSource& source, const model::Record& slot) {
    v1::PoseQuery query;
    query.set_subject(source.animation()->id());
    query.set_slot(slot.slot().id());
    *query.mutable_view() = source.view();
    // When overwriting, keys are solved for what shows.
    const bool from_identity =
        source.animation()->settings().animation().additive() && !source.scope().overwrite();
    ASSIGN_OR_RETURN(PropertyReader reader,
                     PropertyReader::Open(source.snapshot(), query,
                                          {.from_identity = from_identity, .without_rigs = true}));
    Tweener tweener(std::move(reader));
    const eval::Figure& figure = tweener.reader_.performer().figure;
    for (const int each : ChosenComponents(tweener.reader_, source.matcher(), slot.slot().id())) {
      const eval::Property& property = *figure.components[each];
      if (!model::IsDiscrete(property.kind))
        tweener.components_[property.path].push_back(each - property.first_component);
    }
    return tweener;
  }

  // `direction` is 1 or -1.
  absl::StatusOr<std::vector<double>> NearestKey(const model::Snapshot& snapshot, double frame,
                                                 double direction) const {
    const eval::KeyFilter filter{[&](size_t performer, const eval::BoundChannel& channel) {
      const auto found = components_.find(channel.name->outermost->path.property);
      const model::Path& path = channel.record->path;
      return &reader_.program().performers[performer] == &reader_.performer() &&
             found != components_.end() &&
             (!path.index || model::IsRotation(path.role) ||
              std::ranges::count(found->second, *path.index) > 0);
    }};
    ASSIGN_OR_RETURN(
        eval::NearestKeys keys,
        FindNearestKeys(snapshot, reader_.program(), frame + direction * edit::kSameKeyDistance,
                        direction, 1, filter));
    return std::move(keys.frames);
  }

  // Between neighbouring keys, angles turn as far as they are keyed to. Otherwise a whole turn may
  // be no more than a capture's way to write them.
  absl::StatusOr<std::vector<Tween>> Between(const v1::FrameRange& poses, double favor,
                                             bool neighbours) {
    ASSIGN_OR_RETURN(const std::vector<float> previous, reader_.At(poses.start()));
    ASSIGN_OR_RETURN(const std::vector<float> next, reader_.At(poses.end()));
    std::vector<Tween> tweens;
    std::set<int> turned;
    for (const auto& [path, components] : components_) {
      const PropertyReader::Column& column = *reader_.Find(path);
      const eval::Property& property = *column.property;
      const bool turns = model::IsRotation(property.role);
      if (turns && !turned.insert(property.transform).second) continue;
      const VectorXd from = ToVector(column.In(previous));
      VectorXd to = ToVector(column.In(next));
      const bool angles = property.role == Role::kEuler;
      if (angles && !neighbours)
        to = solve::NearestEuler(column.RotationOf(column.In(next)), column.order, from);
      VectorXd mixed = from + favor * (to - from);
      if (turns && !angles) {
        const Eigen::Quaterniond start = column.RotationOf(column.In(previous));
        const Eigen::Quaterniond way = start.conjugate() * column.RotationOf(column.In(next));
        mixed = NumbersNear(start * solve::Power(way, favor), property.role, column.order, from);
      }
      if (turns || std::ssize(components) == property.width) {
        tweens.push_back(
            {path, angles ? std::optional(column.order) : std::nullopt, {from, mixed, to}});
        continue;
      }
      for (const int c : components) {
        tweens.push_back({model::Path{.property = path, .index = c}.ToString(),
                          std::nullopt,
                          {from.segment(c, 1), mixed.segment(c, 1), to.segment(c, 1)}});
      }
    }
    return tweens;
  }

 private:
  explicit Tweener(PropertyReader reader) : reader_(std::move(reader)) {}

  PropertyReader reader_;
  std::map<std::string, std::vector<int>> components_;  // By property.
};

absl::StatusOr<double> PoseFrame(const v1::Breakdown& tool, const MotionSource& source,
                                 std::span<const Tweener> tweeners, double direction) {
  const bool next = direction > 0;
  const std::string side = next ? "after" : "before";
  if (next ? tool.has_next_frame() : tool.has_previous_frame()) {
    const double given = next ? tool.next_frame() : tool.previous_frame();
    const std::string what = next ? "the next pose's frame" : "the previous pose's frame";
    RETURN_IF_ERROR(model::CheckFrame(given, what));
    if ((given - tool.frame()) * direction > edit::kSameKeyDistance) return given;
    return model::InvalidValue(what, ", ", given, ", must lie ", side, " frame ", tool.frame());
  }
  double away = HUGE_VAL;
  for (const Tweener& tweener : tweeners) {
    ASSIGN_OR_RETURN(const auto keys,
                     tweener.NearestKey(source.snapshot(), tool.frame(), direction));
    for (const double key : keys) away = std::min(away, key * direction);
  }
  if (away < HUGE_VAL) return away * direction;
  return Unsolvable("the chosen channels have no key ", side, " frame ", tool.frame(),
                    "; give the frame of the ", next ? "next" : "previous", " pose");
}

// A breakdown among stepped or straight keys moves on as they do.
absl::Status MatchNeighbour(const model::Snapshot& snapshot, const KeyTarget& target,
                            v1::SetKeys& set) {
  ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(set.channel().path()));
  for (const model::RecordPtr& channel : target.Channels(path.property)) {
    if (path.index && channel->path.index && path.index != channel->path.index) continue;
    const model::KeyTree tree(snapshot, *channel);
    ASSIGN_OR_RETURN(const model::KeySpan on, tree.Find(target.frame, target.frame));
    if (on.end == 0) continue;
    ASSIGN_OR_RETURN(const model::KeyRun key, tree.Read({on.end - 1, on.end}));
    const curve::Interpolation interpolation = key.curve(0).front().interpolation;
    if (interpolation > curve::Interpolation::kLinear) break;
    set.mutable_keys()->clear_interpolations();
    set.mutable_keys()->add_interpolations(static_cast<v1::Interpolation>(interpolation));
    break;
  }
  return absl::OkStatus();
}

// Angles that have curves of their own get no new ones for those that stand still.
void AddValues(const Tween& tween, const KeyTarget& target, v1::KeyVisible& keys) {
  const auto add = [&](const std::string& path, const VectorXd& numbers) {
    v1::VisibleValue& value = *keys.add_values();
    value.set_path(path);
    for (const double number : numbers) value.add_numbers(static_cast<float>(number));
  };
  const auto& [previous, mixed, next] = tween.values;
  const std::vector<model::RecordPtr> channels = target.Channels(tween.path);
  if (!tween.order || channels.empty() || channels.size() == 3 || !channels[0]->Component()) {
    add(tween.path, mixed);
    return;
  }
  for (int c = 0; c < 3; ++c) {
    const auto holds = [&](const model::RecordPtr& each) { return each->Component() == c; };
    if (std::abs(next[c] - previous[c]) > 1e-6 || std::ranges::any_of(channels, holds))
      add(model::Path{.property = tween.path, .index = c}.ToString(), mixed.segment(c, 1));
  }
}

absl::Status OverwriteKeys(const MotionSource& source, const model::Record& slot, double frame,
                           std::span<const Tween> tweens, Plan& plan) {
  if (tweens.empty()) return absl::OkStatus();
  v1::KeyVisible keys;
  v1::ChannelSelector& place = *keys.mutable_channels();
  place.set_animation(source.animation()->id());
  place.set_layer(source.scope().channels().layer());
  place.set_strip(source.scope().channels().strip());
  place.set_slot(slot.slot().id());
  keys.set_frame(frame);
  keys.set_type(v1::KEY_TYPE_BREAKDOWN);
  ASSIGN_OR_RETURN(const KeyTarget target, FindKeyTarget(source.snapshot(), place, frame));
  for (const Tween& tween : tweens) AddValues(tween, target, keys);
  ASSIGN_OR_RETURN(Plan solved, PlanKeys(source.snapshot(), keys, target, source.view()));
  for (v1::Edit& edit : solved.edits) {
    if (edit.has_set_keys())
      RETURN_IF_ERROR(MatchNeighbour(source.snapshot(), target, *edit.mutable_set_keys()));
    *plan.edits.Add() = std::move(edit);
  }
  return absl::OkStatus();
}

// With the two poses, which a layer of its own needs to lead in and out.
ChannelKeys ThreeKeys(const Tween& tween, const v1::FrameRange& poses, double frame) {
  ChannelKeys made{.path = tween.path, .order = tween.order};
  for (const double each : {poses.start(), frame, poses.end()}) made.keys.add_frames(each);
  for (const v1::KeyType type : {v1::KEY_TYPE_KEY, v1::KEY_TYPE_BREAKDOWN, v1::KEY_TYPE_KEY})
    made.keys.add_types(type);
  for (const VectorXd& value : tween.values) {
    for (const double number : value) made.keys.add_values(static_cast<float>(number));
  }
  return made;
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::Breakdown& tool) {
  const double favor = tool.has_favor() ? tool.favor() : 0.5;
  RETURN_IF_ERROR(CheckWithin(favor, -1, 2, "the favor"));
  RETURN_IF_ERROR(model::CheckFrame(tool.frame(), "the frame"));
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(snapshot, tool.scope()));
  if (!source.is_whole())
    RETURN_IF_ERROR(
        CheckWithin(tool.frame(), source.range().start(), source.range().end(), "the frame"));
  std::vector<Tweener> tweeners;
  for (const model::RecordPtr& slot : source.slots()) {
    ASSIGN_OR_RETURN(Tweener tweener, Tweener::Open(source, *slot));
    tweeners.push_back(std::move(tweener));
  }
  ASSIGN_OR_RETURN(const double previous, PoseFrame(tool, source, tweeners, -1));
  ASSIGN_OR_RETURN(const double next, PoseFrame(tool, source, tweeners, 1));
  v1::FrameRange poses;
  poses.set_start(previous);
  poses.set_end(next);
  ASSIGN_OR_RETURN(Destination destination,
                   Destination::Open(source, {.layer_name = "Breakdown", .with_events = false}));
  if (!destination.is_new_animation()) destination.Cover(poses);
  Measure(destination.plan(), "previous_frame", previous);
  Measure(destination.plan(), "next_frame", next);
  const bool neighbours = !tool.has_previous_frame() && !tool.has_next_frame();
  for (size_t i = 0; i < tweeners.size(); ++i) {
    const model::Record& slot = *source.slots()[i];
    ASSIGN_OR_RETURN(const std::vector<Tween> tweens,
                     tweeners[i].Between(poses, favor, neighbours));
    if (destination.overwrite()) {
      RETURN_IF_ERROR(OverwriteKeys(source, slot, tool.frame(), tweens, destination.plan()));
      continue;
    }
    ASSIGN_OR_RETURN(const Motion pose, source.Read(slot, {tool.frame()}));
    for (const Tween& tween : tweens) {
      ChannelKeys keys = ThreeKeys(tween, poses, tool.frame());
      // A control may leave its order to what plays it.
      if (const PropertyTrack* track = pose.Track(tween.path)) keys.order = track->order;
      RETURN_IF_ERROR(destination.Put(pose.slot, std::move(keys)));
    }
  }
  if (destination.overwrite() && !destination.plan().edits.empty())
    return std::move(destination.plan());
  return std::move(destination).Finish();
}

}  // namespace pegbar::tools
