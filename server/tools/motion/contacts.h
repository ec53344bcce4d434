#ifndef PEGBAR_SERVER_TOOLS_MOTION_CONTACTS_H_
#define PEGBAR_SERVER_TOOLS_MOTION_CONTACTS_H_

#include <vector>

#include "pegbar/v1/tool_scope.pb.h"
#include "server/tools/motion/motion.h"

namespace pegbar::tools {

// The names of the events that mark a contact. Their payload is the joint's name.
inline constexpr char kFootDown[] = "foot_down";
inline constexpr char kFootUp[] = "foot_up";

// Samples over which some part of a foot is planted, both included.
struct Contact {
  int joint;
  int first;
  int last;
};

struct Contacts {
  std::vector<int> feet;
  double floor = 0;           // Along the body's up axis.
  std::vector<Contact> list;  // By first sample.
};

// Fails with INVALID_VALUE if the settings name no joints and the body has no feet.
absl::StatusOr<Contacts> FindContacts(const Motion& motion, const v1::ContactSettings& settings);

// Those that a request gives, cut to the motion's frames, or without any those that are found.
absl::StatusOr<Contacts> ContactsFrom(const Motion& motion,
                                      const google::protobuf::RepeatedPtrField<v1::Contact>& given,
                                      const v1::ContactSettings& settings);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_CONTACTS_H_
