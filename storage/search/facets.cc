#include "storage/search/facets.h"

#include <algorithm>

namespace pegbar::storage::search {

Facets::TermId Facets::IdOf(const Term& term) {
  const auto [at, is_new] = ids_.try_emplace(Spelling(term.facet, term.value, term.label),
                                             static_cast<TermId>(ids_.size()));
  if (is_new) {
    ids_in_order_.insert(*at);
    slots_of_term_.emplace_back();
  }
  return at->second;
}

void Facets::Set(Slot slot, std::span<const Term> terms) {
  if (slot >= terms_of_slot_.size()) terms_of_slot_.resize(slot + size_t{1});
  std::vector<TermId> ids;
  ids.reserve(terms.size());
  for (const Term& term : terms) ids.push_back(IdOf(term));
  std::vector<TermId>& old = terms_of_slot_[slot];
  if (ids == old) return;
  for (const TermId id : old) {
    std::vector<Slot>& slots = slots_of_term_[id];
    slots.erase(std::ranges::lower_bound(slots, slot));
  }
  for (const TermId id : ids) {
    std::vector<Slot>& slots = slots_of_term_[id];
    const bool last = slots.empty() || slots.back() < slot;
    slots.insert(last ? slots.end() : std::ranges::lower_bound(slots, slot), slot);
  }
  old = std::move(ids);
}

Bitmap Facets::Meeting(const SearchQuery::Filter& filter) const {
  Bitmap met;
  for (const std::string& value : filter.values) {
    for (auto at = ids_in_order_.lower_bound({filter.facet, value, ""}); at != ids_in_order_.end();
         ++at) {
      if (std::get<0>(at->first) != filter.facet || std::get<1>(at->first) != value) break;
      for (const Slot slot : slots_of_term_[at->second]) met.Add(slot);
    }
  }
  return met;
}

Facets::Tally Facets::Count(const Bitmap& slots, const Bitmap& all) const {
  Bitmap rest = all;
  rest.Subtract(slots);
  const bool by_rest = rest.Count() < slots.Count();
  Tally tally(slots_of_term_.size());
  (by_rest ? rest : slots).ForEach([&](Slot slot) {
    for (const TermId id : terms_of_slot_[slot]) ++tally[id];
  });
  for (size_t id = 0; by_rest && id < tally.size(); ++id) {
    tally[id] = static_cast<uint32_t>(slots_of_term_[id].size()) - tally[id];
  }
  return tally;
}

SearchPage::Counts Facets::Commonest(const Tally& tally, uint8_t facet, size_t limit) const {
  struct Value {
    const std::string* value;
    const std::string* label = nullptr;
    uint32_t with_label = 0;
    int64_t count = 0;
  };
  std::vector<Value> values;
  for (auto at = ids_in_order_.lower_bound({facet, "", ""}); at != ids_in_order_.end(); ++at) {
    const auto& [its_facet, value, label] = at->first;
    if (its_facet != facet) break;
    const uint32_t count = tally[at->second];
    if (count == 0) continue;
    if (values.empty() || *values.back().value != value) values.push_back({&value});
    Value& sum = values.back();
    sum.count += count;
    if (count > sum.with_label) sum = {&value, &label, count, sum.count};
  }
  const std::span<Value> shown = std::span(values).first(std::min(limit, values.size()));
  std::ranges::partial_sort(values, values.begin() + std::ssize(shown),
                            [](const Value& a, const Value& b) {
                              return a.count != b.count ? a.count > b.count : *a.value < *b.value;
                            });
  SearchPage::Counts counts{.truncated = shown.size() < values.size()};
  for (const Value& value : shown) counts.values.push_back({*value.label, value.count});
  return counts;
}

}  // namespace pegbar::storage::search
