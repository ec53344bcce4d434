#ifndef PEGBAR_STORAGE_SEARCH_TERM_PACKING_H_
#define PEGBAR_STORAGE_SEARCH_TERM_PACKING_H_

#include <span>
#include <string>
#include <vector>

#include "storage/search/item.h"
#include "storage/search/packing.h"

// An item's terms, which have no count and so end their row of bytes. Part of the stored format.
namespace pegbar::storage::search {

inline void PackTerms(std::span<const Term> terms, std::string& bytes) {
  for (const Term& term : terms) {
    PackNumber(term.facet, bytes);
    PackText(term.value, bytes);
    PackText(term.label, bytes);
  }
}

// Replaces `terms` with all that is left in `bytes`.
inline void UnpackTerms(Unpacker& bytes, std::vector<Term>& terms) {
  terms.clear();
  while (!bytes.done()) {
    terms.push_back(
        {bytes.Number<uint8_t>(), std::string(bytes.Text()), std::string(bytes.Text())});
  }
}

}  // namespace pegbar::storage::search

#endif  // PEGBAR_STORAGE_SEARCH_TERM_PACKING_H_
