#ifndef PEGBAR_SERVER_TOOLS_FIELD_DIFF_H_
#define PEGBAR_SERVER_TOOLS_FIELD_DIFF_H_

#include <google/protobuf/message.h>

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "pegbar/v1/diff.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::tools {

// How the ids in one side's settings are to be read.
struct Glossary {
  // Where its references resolve, and the head that has the versions.
  const model::Snapshot& snapshot;
  const model::Snapshot& head;
  // For the ids of its parts, and of its sources' slots: their names, and the ids that they have on
  // the other side.
  absl::flat_hash_map<model::Id, std::string> names;
  absl::flat_hash_map<model::Id, model::Id> counterparts;
  // The frozen states of what references mean, as far as they were needed.
  mutable absl::flat_hash_map<std::string, std::string> states;

  const model::Id& Translated(const model::Id& id) const {
    const auto found = counterparts.find(id);
    return found == counterparts.end() ? id : found->second;
  }
};

// The two messages are of one type.
std::vector<v1::FieldDifference> CompareFields(const google::protobuf::Message& before,
                                               const Glossary& of_before,
                                               const google::protobuf::Message& after,
                                               const Glossary& of_after);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_FIELD_DIFF_H_
