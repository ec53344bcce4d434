#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_replace.h"
#include "server/model/address.h"
#include "server/model/cancellation.h"
#include "server/model/check.h"
#include "server/tools/clips/reflection.h"
#include "server/tools/events.h"
#include "server/tools/motion/joint_names.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"
#include "server/tools/rig/overrule.h"

namespace pegbar::tools {
namespace {

using Paths = absl::flat_hash_set<std::string>;

bool IsAllChosen(const Motion& motion) {
  constexpr std::array<bool, 3> kAll = {true, true, true};
  return std::ranges::all_of(motion.properties, &PropertyTrack::chosen) &&
         std::ranges::all_of(motion.chosen, [&](const Parts& parts) {
           return parts.rotation && parts.location == kAll && parts.scale == kAll;
         });
}

class Mirrorer {
 public:
  Mirrorer(const v1::Mirror& tool, const MotionSource& source, Destination& destination)
      : tool_(tool),
        source_(source),
        destination_(destination),
        additive_(source.animation()->settings().animation().additive()) {}

  absl::Status MirrorSlot(const model::Record& slot) {
    ASSIGN_OR_RETURN(Motion before, source_.Read(slot));
    const Body& body = *before.body;
    ASSIGN_OR_RETURN(const std::vector<int> partners, PartnersOf(body, PairsFor(body)));
    std::optional<Eigen::Vector3d> axis;
    if (tool_.axis() != v1::AXIS_UNSPECIFIED)
      axis = Eigen::Vector3d::Unit(tool_.axis() - v1::AXIS_X);
    const Reflection reflection(before, partners, axis, additive_);
    Report(body, partners);
    for (const std::string& warning : reflection.warnings()) Warn(warning);

    Motion after = before;
    for (int i = 0; i < after.size(); ++i) {
      RETURN_IF_ERROR(model::ReportProgress("mirroring", i, after.size()));
      after.poses[i] = reflection.Of(before.poses[i]);
    }
    RETURN_IF_ERROR(
        WarnIfRigIsLeftBehind(source_.snapshot(), source_.scope(), after, destination_.plan()));
    after.animated = reflection.Of(before.animated);
    // A copy has keys only where the image has, so that a pose of one hand is one of the other.
    const bool is_copy = destination_.is_new_animation() && IsAllChosen(before);
    RETURN_IF_ERROR(SwapProperties(after, !is_copy));
    all_chosen_ &= IsAllChosen(before);
    if (is_copy) {
      before.animated = after.animated;
      before.properties.clear();
      before.poses.assign(before.size(),
                          additive_ ? solve::Pose(body.size()) : body.hierarchy.rest);
    }
    return WriteMotion(before, after, destination_);
  }

  // Adds what swaps the events to the finished plan.
  absl::Status SwapEvents(Plan& plan) const {
    if (!all_chosen_) return absl::OkStatus();
    for (v1::Edit& edit : plan.edits) {
      if (edit.has_create_event()) Swap(*edit.mutable_create_event()->mutable_event());
    }
    if (source_.scope().has_to_animation()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::vector<Occurrence> events,
                     FindEventsWithin({source_.snapshot(), source_.animation()}, source_.range()));
    bool has_others = false;
    Paths done;
    for (const Occurrence& each : events) {
      v1::Event event = each.event->event();
      if (!Swap(event) || !done.insert(event.id()).second) continue;
      if (each.animation->id() != source_.animation()->id()) {
        has_others = true;
        continue;
      }
      v1::UpdateEvent& update = *plan.edits.Add()->mutable_update_event();
      update.set_animation(each.animation->id());
      update.set_event(event.id());
      *update.mutable_values() = std::move(event);
      for (const char* field : {"name", "payload"}) update.mutable_update_mask()->add_paths(field);
    }
    if (has_others)
      plan.warnings.emplace_back(
          "the events of its strips' sources keep their sides; write to a new Animation");
    return absl::OkStatus();
  }

 private:
  void Warn(std::string warning) { destination_.plan().warnings.push_back(std::move(warning)); }

  // Given pairs are for the slots that have a skeleton.
  const GivenPairs& PairsFor(const Body& body) const {
    return body.skeleton || source_.slots().size() == 1 ? tool_.pairs()
                                                        : v1::Mirror::default_instance().pairs();
  }

  void Report(const Body& body, const std::vector<int>& partners) {
    v1::JointMap& map = *destination_.plan().result.mutable_joint_map();
    const std::vector<std::string> parts = Anatomy::Of(body).parts;
    for (int joint = 1; joint < body.size(); ++joint) {
      const int partner = partners[joint];
      partner_names_[body.names[joint]] = body.names[partner < 0 ? joint : partner];
      if (partner < 0) map.add_unmapped_sources(body.names[joint]);
      if (partner <= joint) continue;
      const bool is_right = JointName::Of(body.names[joint]).side == 1;
      v1::JointPair& pair = *map.add_pairs();
      pair.set_source(body.names[is_right ? partner : joint]);
      pair.set_target(body.names[is_right ? joint : partner]);
      pair.set_body_part(parts[is_right ? partner : joint]);
    }
    if (body.size() > 2 && map.pairs().empty())
      Warn(
          "no joints pair by their names, so each was mirrored by itself; give pairs if it has "
          "sides");
  }

  std::string OtherPath(const model::Path& path, const Paths& all) const {
    const size_t owner = path.joint.empty() ? 0 : model::JointPath(path.joint).size();
    const auto partner = partner_names_.find(path.joint);
    const std::string start = partner == partner_names_.end()
                                  ? WithSidesSwapped(path.property.substr(0, owner))
                                  : model::JointPath(partner->second);
    const std::string rest = path.property.substr(owner);
    // Beside a "_g", an "_r" is red.
    const std::string green = absl::StrReplaceAll(rest, {{"r\"]", "g\"]"}, {"R\"]", "G\"]"}});
    const bool is_red = green != rest && all.contains(path.property.substr(0, owner) + green);
    return start + (is_red ? rest : WithSidesSwapped(rest));
  }

  // With `clears`, one whose other side has no keys goes to 0.
  absl::Status SwapProperties(Motion& motion, bool clears) {
    Paths all;
    for (const PropertyTrack& track : motion.properties) all.insert(track.path);
    std::vector<PropertyTrack> swapped;
    std::vector<std::string> unbound;
    for (PropertyTrack& track : motion.properties) {
      ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(track.path));
      // Nothing tells how the axes of a joint lie that the skeleton lacks.
      if (path.moves_joint) unbound.push_back(track.path);
      std::string other = path.moves_joint || !track.chosen ? track.path : OtherPath(path, all);
      if (clears && !all.contains(other) && !model::HasNames(track.kind))
        swapped.emplace_back(track).values.setZero();
      track.path = std::move(other);
      swapped.push_back(std::move(track));
    }
    Paths seen;
    std::erase_if(swapped,
                  [&](const PropertyTrack& track) { return !seen.insert(track.path).second; });
    motion.properties = std::move(swapped);
    if (!unbound.empty())
      Warn(model::Text("these move no joint of a skeleton, and were not mirrored: ",
                       model::ListNames(std::move(unbound))));
    return absl::OkStatus();
  }

  // Whether that changes it.
  bool Swap(v1::Event& event) const {
    bool changed = false;
    for (std::string* text : {event.mutable_name(), event.mutable_payload()}) {
      const auto partner = partner_names_.find(*text);
      std::string other =
          partner == partner_names_.end() ? WithSidesSwapped(*text) : partner->second;
      changed |= other != *text;
      *text = std::move(other);
    }
    return changed;
  }

  const v1::Mirror& tool_;
  const MotionSource& source_;
  Destination& destination_;
  const bool additive_;
  bool all_chosen_ = true;
  absl::flat_hash_map<std::string, std::string> partner_names_;
};

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::Mirror& tool) {
  RETURN_IF_ERROR(model::CheckEnum(tool.axis(), v1::Axis_MAX, "the axis"));
  ASSIGN_OR_RETURN(const MotionSource source,
                   MotionSource::Open(snapshot, tool.scope(), {.allow_one_frame = true}));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(source, {"Mirror"}));
  Mirrorer mirrorer(tool, source, destination);
  for (const model::RecordPtr& slot : source.slots()) RETURN_IF_ERROR(mirrorer.MirrorSlot(*slot));
  Plan plan = std::move(destination).Finish();
  RETURN_IF_ERROR(mirrorer.SwapEvents(plan));
  return plan;
}

}  // namespace pegbar::tools
