#include "storage/search/mirror.h"

#include <algorithm>
#include <cmath>

#include "storage/search/packing.h"
#include "storage/search/words.h"

namespace pegbar::storage::search {

absl::Status CheckQuery(const SearchQuery& query) {
  const auto is_unknown = [](const auto& range) { return range.number >= kItemNumbers; };
  if (query.limit == 0 || query.order_number >= kItemNumbers ||
      std::ranges::any_of(query.ranges, is_unknown)) {
    return absl::InvalidArgumentError("The search has a limit of 0, or names an unknown number.");
  }
  return absl::OkStatus();
}

void Mirror::Set(Slot slot, std::string_view key, const Item* item) {
  if (slot >= keys_.size()) {
    keys_.resize(slot + size_t{1});
    names_.resize(keys_.size());
    for (std::vector<double>& column : numbers_) column.resize(keys_.size());
  }
  std::string name = item ? SortKey(item->name) : "";
  const bool moves_in_all = !item || !live_.Has(slot) || name != names_[slot];
  for (size_t i = 0; i < kItemNumbers; ++i) {
    const double number = item ? item->numbers[i] : 0;
    if (moves_in_all || number != numbers_[i][slot]) orders_[i].moved.Add(slot);
    numbers_[i][slot] = number;
  }
  if (moves_in_all) orders_[kByName].moved.Add(slot);
  keys_[slot] = key;
  names_[slot] = std::move(name);
  facets_.Set(slot, item ? item->terms : std::span<const Term>());
  if (item) {
    live_.Add(slot);
  } else {
    live_.Remove(slot);
  }
}

Mirror::Place Mirror::PlaceOf(Slot slot, size_t order) const {
  return {order == kByName ? 0 : numbers_[order][slot], names_[slot], keys_[slot]};
}

std::span<const Slot> Mirror::Sorted(size_t order) {
  std::vector<Slot>& slots = orders_[order].slots;
  Bitmap moved = std::exchange(orders_[order].moved, {});
  if (moved.Count() == 0) return slots;
  std::erase_if(slots, [&](Slot slot) { return moved.Has(slot); });
  moved.Intersect(live_);
  std::vector<Slot> arrivals;
  moved.ForEach([&](Slot slot) { arrivals.push_back(slot); });
  const auto place = [&](Slot slot) { return PlaceOf(slot, order); };
  std::ranges::sort(arrivals, {}, place);

  std::vector<Slot> merged;
  merged.reserve(slots.size() + arrivals.size());
  auto rest = slots.begin();
  for (const Slot slot : arrivals) {
    const auto next = std::ranges::lower_bound(rest, slots.end(), place(slot), {}, place);
    merged.insert(merged.end(), rest, next);
    merged.push_back(slot);
    rest = next;
  }
  merged.insert(merged.end(), rest, slots.end());
  slots = std::move(merged);
  return slots;
}

std::vector<Bitmap> Mirror::Tiers(const SearchQuery& query, const std::optional<TextMatches>& text,
                                  Bitmap matches) {
  if (query.order != SearchQuery::Order::kRelevance || !text) return {std::move(matches)};
  Bitmap exact;
  const auto name = [&](Slot slot) -> const std::string& { return names_[slot]; };
  for (const Slot slot : std::ranges::equal_range(Sorted(kByName), SortKey(query.text), {}, name)) {
    if (matches.Has(slot)) exact.Add(slot);
  }
  matches.Subtract(exact);
  Bitmap in_name = text->in_name;
  in_name.Intersect(matches);
  matches.Subtract(in_name);
  if (query.descending) std::swap(exact, matches);
  return {std::move(exact), std::move(in_name), std::move(matches)};
}

SearchPage::Hit Mirror::HitOf(Slot slot, size_t tier, size_t order) const {
  SearchPage::Hit hit{.key = keys_[slot]};
  for (size_t i = 0; i < kItemNumbers; ++i) hit.numbers[i] = numbers_[i][slot];
  const auto [number, name, key] = PlaceOf(slot, order);
  PackNumber(static_cast<uint8_t>(tier), hit.cursor);
  PackNumber(number, hit.cursor);
  PackText(name, hit.cursor);
  PackText(key, hit.cursor);
  return hit;
}

absl::Status Mirror::List(const SearchQuery& query, std::span<const Bitmap> tiers, SearchPage& page,
                          std::vector<Slot>& slots) {
  const size_t order = query.order == SearchQuery::Order::kNumber ? query.order_number : kByName;
  const std::span<const Slot> sorted = Sorted(order);
  size_t tier = 0;
  size_t passed = 0;
  if (!query.after.empty()) {
    Unpacker cursor(query.after);
    tier = cursor.Number<uint8_t>();
    const Place last{cursor.Number<double>(), cursor.Text(), cursor.Text()};
    if (!cursor.ok() || !cursor.done() || tier >= tiers.size() || std::isnan(std::get<0>(last))) {
      return absl::InvalidArgumentError("The cursor is not from this search.");
    }
    const auto same =
        std::ranges::equal_range(sorted, last, {}, [&](Slot slot) { return PlaceOf(slot, order); });
    passed = query.descending ? sorted.end() - same.begin() : same.end() - sorted.begin();
  }
  for (; tier < tiers.size() && !page.more; ++tier) {
    size_t unseen = tiers[tier].Count();
    for (size_t i = std::exchange(passed, 0); i < sorted.size() && unseen > 0; ++i) {
      const Slot slot = sorted[query.descending ? sorted.size() - 1 - i : i];
      if (!tiers[tier].Has(slot)) continue;
      page.more = slots.size() == query.limit;
      if (page.more) break;
      slots.push_back(slot);
      page.hits.push_back(HitOf(slot, tier, order));
      --unseen;
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<SearchPage> Mirror::Search(const SearchQuery& query,
                                          const std::optional<TextMatches>& text,
                                          std::vector<Slot>& slots) {
  Bitmap unfiltered = live_;
  if (query.scope) unfiltered.Intersect(Meeting(*query.scope));
  if (text) unfiltered.Intersect(text->anywhere);
  for (const SearchQuery::Range& range : query.ranges) {
    const std::vector<double>& column = numbers_[range.number];
    unfiltered.ForEach([&](Slot slot) {
      if (column[slot] < range.min || column[slot] > range.max) unfiltered.Remove(slot);
    });
  }
  std::map<uint8_t, Bitmap> met_by_facet;
  for (const SearchQuery::Filter& filter : query.filters) {
    met_by_facet.try_emplace(filter.facet, live_).first->second.Intersect(facets_.Meeting(filter));
  }
  const auto matches_without = [&](std::optional<uint8_t> left_out) {
    Bitmap matches = unfiltered;
    for (const auto& [facet, met] : met_by_facet) {
      if (facet != left_out) matches.Intersect(met);
    }
    return matches;
  };

  Bitmap matches = matches_without(std::nullopt);
  SearchPage page{.total = static_cast<int64_t>(matches.Count())};
  std::map<std::optional<uint8_t>, Facets::Tally> tallies;
  for (const SearchQuery::Count& count : query.counts) {
    std::optional<uint8_t> left_out;
    if (count.without_own_filters && met_by_facet.contains(count.facet)) left_out = count.facet;
    const auto [tally, is_new] = tallies.try_emplace(left_out);
    if (is_new) tally->second = facets_.Count(matches_without(left_out), live_);
    page.counts.push_back(facets_.Commonest(tally->second, count.facet, query.values_in_count));
  }
  absl::Status listed = List(query, Tiers(query, text, std::move(matches)), page, slots);
  if (!listed.ok()) return listed;
  return page;
}

}  // namespace pegbar::storage::search
