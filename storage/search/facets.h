#ifndef PEGBAR_STORAGE_SEARCH_FACETS_H_
#define PEGBAR_STORAGE_SEARCH_FACETS_H_

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "storage/search/bitmap.h"
#include "storage/search/item.h"

namespace pegbar::storage::search {

// The terms of each slot, and the slots of each term.
class Facets {
 public:
  // How many of some slots have each term.
  using Tally = std::vector<uint32_t>;

  void Set(Slot slot, std::span<const Term> terms);

  Bitmap Meeting(const SearchQuery::Filter& filter) const;

  // `all` has every slot with terms. Takes time in step with `slots` or the rest, whichever is
  // fewer.
  Tally Count(const Bitmap& slots, const Bitmap& all) const;
  SearchPage::Counts Commonest(const Tally& tally, uint8_t facet, size_t limit) const;

 private:
  using TermId = uint32_t;
  using Spelling = std::tuple<uint8_t, std::string, std::string>;

  TermId IdOf(const Term& term);

  absl::flat_hash_map<Spelling, TermId> ids_;
  std::map<Spelling, TermId> ids_in_order_;
  std::vector<std::vector<Slot>> slots_of_term_;  // Sorted.
  std::vector<std::vector<TermId>> terms_of_slot_;
};

}  // namespace pegbar::storage::search

#endif  // PEGBAR_STORAGE_SEARCH_FACETS_H_
