#ifndef PEGBAR_STORAGE_CHECKSUM_H_
#define PEGBAR_STORAGE_CHECKSUM_H_

#include <xxhash.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace pegbar::storage {

// Part of the stored format. It covers a row's identity as well as its value, so that sound bytes
// in the wrong row fail too, and tells an absent value from an empty one.
inline int64_t Checksum(int64_t number, std::string_view name,
                        std::optional<std::string_view> value) {
  const uint64_t seed = XXH3_64bits_withSeed(name.data(), name.size(), number);
  return static_cast<int64_t>(value ? XXH3_64bits_withSeed(value->data(), value->size(), seed)
                                    : seed);
}

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_CHECKSUM_H_
