#ifndef PEGBAR_SERVER_TOOLS_VISIBLE_REQUEST_H_
#define PEGBAR_SERVER_TOOLS_VISIBLE_REQUEST_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "server/model/snapshot.h"
#include "server/tools/key_target.h"
#include "server/tools/property_reader.h"
#include "server/tools/visible_goal.h"

namespace pegbar::tools {

// What an edit asks to key, by property: its values, and what its selector takes in. A goal that
// is to keep what it shows has no value yet. With a player, it fills in `target.own_joints`.
absl::StatusOr<std::map<std::string, Goal>> RequestedGoals(const model::Snapshot& snapshot,
                                                           const v1::KeyVisible& edit,
                                                           const v1::PoseQuery& query,
                                                           KeyTarget& target);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_VISIBLE_REQUEST_H_
