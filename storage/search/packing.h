#ifndef PEGBAR_STORAGE_SEARCH_PACKING_H_
#define PEGBAR_STORAGE_SEARCH_PACKING_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

// Numbers, and texts after their sizes, in a row of bytes. Part of the file format.
namespace pegbar::storage::search {

static_assert(std::endian::native == std::endian::little);

template <typename T>
void PackNumber(const T& number, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

inline void PackText(std::string_view text, std::string& bytes) {
  PackNumber(static_cast<uint32_t>(text.size()), bytes);
  bytes.append(text);
}

// Reading past the end gives zeros and empty texts, and leaves it not ok.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <typename T>
  T Number() {
    T number{};
    const std::string_view bytes = Take(sizeof(T));
    if (ok_) std::memcpy(&number, bytes.data(), bytes.size());
    return number;
  }
  std::string_view Text() { return Take(Number<uint32_t>()); }

  bool done() const { return rest_.empty(); }
  bool ok() const { return ok_; }

 private:
  std::string_view Take(size_t size) {
    ok_ = ok_ && size <= rest_.size();
    const std::string_view taken = rest_.substr(0, ok_ ? size : 0);
    rest_.remove_prefix(ok_ ? size : rest_.size());
    return taken;
  }

  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace pegbar::storage::search

#endif  // PEGBAR_STORAGE_SEARCH_PACKING_H_
