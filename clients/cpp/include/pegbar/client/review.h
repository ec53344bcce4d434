#ifndef PEGBAR_CLIENT_REVIEW_H_
#define PEGBAR_CLIENT_REVIEW_H_

#include <string>
#include <vector>

#include "pegbar/client/edits.h"
#include "pegbar/v1/review_service.pb.h"

// What the calls that compare two states take.
namespace pegbar::client {

struct DiffSide {
  // On the earlier side, an empty address means the other's.
  v1::Reference source;
  // As in a PoseQuery. These two bear only on the motion.
  std::string slot;
  v1::View view;
  Edits draft;
};

struct DiffOptions {
  // The frames and tolerances.
  v1::Comparison comparison;
  // As in a PoseQuery, on the later side. They bear only on the motion.
  std::vector<std::string> subtrees;
  bool without_parts = false;
  bool without_motion = false;
};

struct ImpactOptions {
  // Edits over the head, which the candidate must then be.
  Edits draft;
  v1::Comparison comparison;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_REVIEW_H_
