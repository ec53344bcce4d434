#ifndef PEGBAR_SERVER_MODEL_INDEX_H_
#define PEGBAR_SERVER_MODEL_INDEX_H_

#include <string>
#include <string_view>
#include <vector>

#include "server/model/record.h"

// The index finds data-blocks by something other than their id. Its entries are bare keys, derived
// from records and versioned with them. Each ends with the id of the data-block that gave it.

namespace pegbar::model {

// As the limit of a scan.
inline constexpr size_t kAllEntries = size_t{1} << 40;

// A reference that a record holds.
struct HeldReference {
  const v1::Reference* reference;
  v1::DataBlockType type;  // That its target must have. Unspecified for an Object's data.
  bool is_played;          // Evaluation reads its target, and does not just name it.
};
std::vector<HeldReference> ReferencesOf(const records::Record& record);

std::vector<std::string> IndexEntriesOf(const Id& block, const Record& record);

Id BlockOfIndexEntry(std::string_view entry);

// Of all data-blocks in a library, by type and then name; or those of one type.
std::string NamesPrefix(std::string_view library, v1::DataBlockType type);
// Of the data-block with this name.
std::string NamePrefix(std::string_view library, v1::DataBlockType type, std::string_view name);
// Of the data-blocks that refer to `target`, once for each record that does.
std::string ReferrersPrefix(const Id& target);
// Of the Skeletons whose joints have this hash.
std::string JointsPrefix(std::string_view hash);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_INDEX_H_
