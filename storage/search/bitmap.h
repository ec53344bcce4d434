#ifndef PEGBAR_STORAGE_SEARCH_BITMAP_H_
#define PEGBAR_STORAGE_SEARCH_BITMAP_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace pegbar::storage::search {

// A small number that a back end gives an item's key for good.
using Slot = uint32_t;

// A set of slots, which grows as needed.
class Bitmap {
 public:
  bool Has(Slot slot) const {
    return slot / 64 < words_.size() && (words_[slot / 64] >> (slot % 64) & 1) != 0;
  }
  void Add(Slot slot) {
    if (slot / 64 >= words_.size()) words_.resize(slot / 64 + 1);
    words_[slot / 64] |= uint64_t{1} << (slot % 64);
  }
  void Remove(Slot slot) {
    if (slot / 64 < words_.size()) words_[slot / 64] &= ~(uint64_t{1} << (slot % 64));
  }

  void Intersect(const Bitmap& other) {
    words_.resize(std::min(words_.size(), other.words_.size()));
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
  }
  void Subtract(const Bitmap& other) {
    const size_t size = std::min(words_.size(), other.words_.size());
    for (size_t i = 0; i < size; ++i) words_[i] &= ~other.words_[i];
  }

  size_t Count() const {
    size_t count = 0;
    for (const uint64_t word : words_) count += std::popcount(word);
    return count;
  }

  // In rising order. `visit` may remove the slot that it is given.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (size_t i = 0; i < words_.size(); ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1) {
        visit(static_cast<Slot>(64 * i + std::countr_zero(word)));
      }
    }
  }

 private:
  std::vector<uint64_t> words_;
};

}  // namespace pegbar::storage::search

#endif  // PEGBAR_STORAGE_SEARCH_BITMAP_H_
