#ifndef PEGBAR_STORAGE_SEARCH_MIRROR_H_
#define PEGBAR_STORAGE_SEARCH_MIRROR_H_

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/search/bitmap.h"
#include "storage/search/facets.h"
#include "storage/search/item.h"

namespace pegbar::storage::search {

// What a back end's full-text index found for a query's text.
struct TextMatches {
  Bitmap anywhere;
  Bitmap in_name;
};

// InvalidArgument if a mirror could not answer it.
absl::Status CheckQuery(const SearchQuery& query);

// All items in memory but for their texts and summaries, to filter, count and sort them without a
// row read for each match. For one thread at a time.
class Mirror {
 public:
  // Null removes what is there.
  void Set(Slot slot, std::string_view key, const Item* item);

  Bitmap Meeting(const SearchQuery::Filter& filter) { return facets_.Meeting(filter); }

  // The page without its revision, corrections and summaries. `slots` gets those of its hits.
  // InvalidArgument for a cursor that no search gave.
  absl::StatusOr<SearchPage> Search(const SearchQuery& query,
                                    const std::optional<TextMatches>& text,
                                    std::vector<Slot>& slots);

 private:
  // An item's place in an order: a number, its name's sort key, and its key.
  using Place = std::tuple<double, std::string_view, std::string_view>;

  // The slots sorted by a number, or in the last such by name. It is mended when next used.
  struct Order {
    std::vector<Slot> slots;
    Bitmap moved;
  };
  static constexpr size_t kByName = kItemNumbers;

  Place PlaceOf(Slot slot, size_t order) const;
  std::span<const Slot> Sorted(size_t order);
  // The matches in the groups that are listed one after another.
  std::vector<Bitmap> Tiers(const SearchQuery& query, const std::optional<TextMatches>& text,
                            Bitmap matches);
  absl::Status List(const SearchQuery& query, std::span<const Bitmap> tiers, SearchPage& page,
                    std::vector<Slot>& slots);
  SearchPage::Hit HitOf(Slot slot, size_t tier, size_t order) const;

  Bitmap live_;
  std::vector<std::string> keys_;
  std::vector<std::string> names_;  // As sort keys.
  std::array<std::vector<double>, kItemNumbers> numbers_;
  std::array<Order, kItemNumbers + 1> orders_;
  Facets facets_;
};

}  // namespace pegbar::storage::search

#endif  // PEGBAR_STORAGE_SEARCH_MIRROR_H_
