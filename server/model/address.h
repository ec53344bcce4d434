#ifndef PEGBAR_SERVER_MODEL_ADDRESS_H_
#define PEGBAR_SERVER_MODEL_ADDRESS_H_

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/snapshot.h"

// Finds data-blocks by their addresses.

namespace pegbar::model {

// One way to read an address. An empty library or an unspecified type means any.
struct Reading {
  std::string_view library;
  v1::DataBlockType type;
  std::string_view name;

  bool Fits(const v1::DataBlockName& block) const;
};
// In rounds. The first round that fits anything decides.
std::vector<std::vector<Reading>> ReadingsOf(std::string_view address,
                                             std::string_view working_library);

// `library/type/name`.
std::string AddressOf(const v1::DataBlockName& block);

// The data-block of this type with exactly this name in the working library, or null.
absl::StatusOr<BlockPtr> BlockNamed(const Snapshot& snapshot, v1::DataBlockType type,
                                    std::string_view name);

// `name`, or else one such as name.001 that is free in the working library.
absl::StatusOr<std::string> FreeName(const Snapshot& snapshot, v1::DataBlockType type,
                                     const std::string& name);

// An unspecified type allows any.
absl::StatusOr<BlockPtr> FindBlock(const Snapshot& snapshot, std::string_view address,
                                   v1::DataBlockType type = v1::DATA_BLOCK_TYPE_UNSPECIFIED);

// Of any type, but where several fit, of the first of `preferred` that one has.
absl::StatusOr<BlockPtr> FindPreferring(const Snapshot& snapshot, std::string_view address,
                                        std::initializer_list<v1::DataBlockType> preferred);

inline absl::StatusOr<BlockPtr> FindAnimation(const Snapshot& snapshot, std::string_view address) {
  return FindBlock(snapshot, address, v1::DATA_BLOCK_TYPE_ANIMATION);
}

// `"a", "b" and 7 more`. Those that contain `like`, in any letter case, come first.
std::string ListNames(std::vector<std::string> names, std::string_view like = {});

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_ADDRESS_H_
