#ifndef PEGBAR_SERVER_MODEL_REFERENCES_H_
#define PEGBAR_SERVER_MODEL_REFERENCES_H_

#include <string_view>
#include <vector>

#include "server/model/records.pb.h"

namespace pegbar::model {

inline bool FollowsHead(const v1::Reference& reference) {
  return reference.when_case() == v1::Reference::WHEN_NOT_SET;
}

// A reference that a record holds.
struct HeldReference {
  const v1::Reference* reference;
  v1::DataBlockType type;  // That its target must have. Unspecified for an Object's data.
  v1::UseKind kind;
  std::string_view field;  // As an update mask names it.

  // Evaluation reads its target, and does not just name it.
  bool is_played() const {
    return kind == v1::USE_KIND_CHOSEN ? type == v1::DATA_BLOCK_TYPE_RIG
                                       : kind != v1::USE_KIND_CAMERA;
  }
};
std::vector<HeldReference> ReferencesOf(const records::Record& record);

// Likewise, to be changed in place.
struct MutableReference {
  HeldReference held;
  v1::Reference* reference;
};
std::vector<MutableReference> MutableReferencesOf(records::Record& record);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_REFERENCES_H_
