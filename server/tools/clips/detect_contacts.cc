#include <algorithm>

#include "server/tools/motion/contacts.h"
#include "server/tools/motion/figure_slot.h"
#include "server/tools/motion/settings.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

// Those of other joints, such as hands, stay.
void DeleteOld(const MotionSource& source, const Body& body, const Contacts& contacts, Plan& plan) {
  for (const model::RecordPtr& record : source.animation()->Scan(model::kEventPrefix)) {
    const v1::Event& event = record->event();
    const auto is_its = [&](int foot) { return body.names[foot] == event.payload(); };
    if ((event.name() != kFootDown && event.name() != kFootUp) ||
        event.frame() < source.range().start() || event.frame() > source.range().end() ||
        (body.skeleton.Find(event.payload()) && std::ranges::none_of(contacts.feet, is_its))) {
      continue;
    }
    v1::DeleteEvent& remove = *plan.edits.Add()->mutable_delete_event();
    remove.set_animation(source.animation()->id());
    remove.set_event(event.id());
  }
}

// In a cycle, a foot that is down at the start may have landed before the end.
bool LandsEarlier(const Motion& motion, const Contacts& contacts, const Contact& contact) {
  return motion.closed && contact.first == 0 &&
         std::ranges::any_of(contacts.list, [&](const Contact& other) {
           return other.joint == contact.joint && other.first > 0 &&
                  other.last == motion.size() - 1;
         });
}

// A foot that is down at the end stays down, unless a cycle begins again without it.
bool IsLifted(const Motion& motion, const Contacts& contacts, const Contact& contact) {
  if (contact.last < motion.size() - 1) return true;
  return motion.loops && std::ranges::none_of(contacts.list, [&](const Contact& other) {
           return other.joint == contact.joint && other.first == 0;
         });
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::DetectContacts& tool) {
  ASSIGN_OR_RETURN(const MotionSource source,
                   OpenFigure(snapshot, tool.scope(), {.with_rigs = true, .read_only = true}));
  if (source.animation()->settings().animation().additive())
    return model::InvalidValue(Describe(*source.animation()),
                               " is additive, and stands on no floor");
  ASSIGN_OR_RETURN(Motion motion, source.Read(*source.slots().front()));
  RETURN_IF_ERROR(PlaceInStage(source, motion));
  ASSIGN_OR_RETURN(Contacts contacts, FindContacts(motion, tool.settings()));
  std::erase_if(contacts.feet, [&](int foot) { return !motion.chosen[foot].rotation; });
  if (contacts.feet.empty()) return model::InvalidValue("the chosen channels take in no foot");
  std::erase_if(contacts.list,
                [&](const Contact& each) { return !motion.chosen[each.joint].rotation; });

  Plan plan;
  DeleteOld(source, *motion.body, contacts, plan);
  for (const Contact& contact : contacts.list) {
    const auto add = [&](const char* name, int sample) {
      v1::CreateEvent& create = *plan.edits.Add()->mutable_create_event();
      create.set_animation(source.animation()->id());
      v1::Event& event = *create.mutable_event();
      event.set_id(model::NewId());
      event.set_name(name);
      event.set_frame(motion.frames[sample]);
      event.set_payload(motion.body->names[contact.joint]);
    };
    if (!LandsEarlier(motion, contacts, contact)) add(kFootDown, contact.first);
    if (IsLifted(motion, contacts, contact)) add(kFootUp, contact.last);
  }
  Measure(plan, "contacts", static_cast<double>(contacts.list.size()));
  Measure(plan, "floor", contacts.floor, "units");
  if (contacts.list.empty())
    plan.warnings.emplace_back("no foot is planted; give the floor, or a greater height or speed");
  return plan;
}

}  // namespace pegbar::tools
