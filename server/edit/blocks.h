#ifndef PEGBAR_SERVER_EDIT_BLOCKS_H_
#define PEGBAR_SERVER_EDIT_BLOCKS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/edit.pb.h"
#include "server/edit/transaction.h"

// What the edits of whole data-blocks and libraries have in common. Each notes its footprint.

namespace pegbar::edit {

// Makes a data-block of these records, in the place of any with its id. Its header comes first.
// Whatever it pins must be there already.
absl::Status WriteBlock(Transaction& transaction, std::vector<records::Record> records);

// Gives a new data-block its creation time, and an author if it has none. Clears what is output
// only.
void MarkAsNew(const Transaction& transaction, v1::DataBlock& settings);

// Deletes a data-block or entry, without the trash.
absl::Status EraseBlock(Transaction& transaction, const model::Id& id);

// Writes one field of a data-block's settings, such as "info.tags".
absl::Status WriteSetting(Transaction& transaction, const model::Id& id,
                          const v1::DataBlock& values, const std::string& path);

// Makes a library's entry, or writes the fields in which it differs.
absl::Status WriteLibrary(Transaction& transaction, const v1::Library& library);

// `settings` are from PlaceholderFor. Its library is made, as absent, if there is none.
absl::Status WritePlaceholder(Transaction& transaction, const v1::DataBlock& settings);

// Brings back the data-blocks of these entries of the trash or of a detached library, as
// RestoreDataBlocks does, and returns the ids of all that came.
absl::StatusOr<std::vector<model::Id>> Restore(Transaction& transaction,
                                               std::vector<model::BlockPtr> entries);

// Fails with LIBRARY_ABSENT if it is a placeholder.
absl::Status CheckPresent(const model::DataBlock& block);

// Fails if one edit may not change so many data-blocks.
absl::Status CheckBlockCount(size_t count);

v1::EditResult BlocksChanged(const std::vector<model::Id>& ids);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_BLOCKS_H_
