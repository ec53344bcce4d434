#ifndef PEGBAR_SERVER_MODEL_LIBRARIES_H_
#define PEGBAR_SERVER_MODEL_LIBRARIES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/snapshot.h"

namespace pegbar::model {

// The ids of the entries that stand for a library, and for a data-block in the trash.
Id LibraryId(std::string_view name);
Id TrashId(const Id& block);

// The library of a data-block, or that which an entry is about.
const std::string& HomeOf(const DataBlock& block);

absl::Status CheckLibraryName(std::string_view name);

// Fails with NOT_FOUND, naming those that there are. An empty name means the working library.
absl::StatusOr<v1::Library> FindLibrary(const Snapshot& snapshot, std::string_view name);
// Also fails, with LIBRARY_ABSENT, if it is absent.
absl::StatusOr<v1::Library> FindPresentLibrary(const Snapshot& snapshot, std::string_view name);

// By name.
absl::StatusOr<std::vector<v1::Library>> ListLibraries(const Snapshot& snapshot);

// The data-blocks of a library by type and name, or with an empty name those of all. Loads none.
absl::StatusOr<std::vector<v1::DataBlockName>> ListBlocks(const Snapshot& snapshot,
                                                          std::string_view library);

// The settings of a placeholder for a data-block: its id, library, name, type and rate.
v1::DataBlock PlaceholderFor(const v1::DataBlock& settings);
// Likewise with the default rate.
v1::DataBlock PlaceholderFor(const v1::DataBlockName& name);

// The entry in the trash with this address.
absl::StatusOr<BlockPtr> FindInTrash(const Snapshot& snapshot, std::string_view address);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_LIBRARIES_H_
