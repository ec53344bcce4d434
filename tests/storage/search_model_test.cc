// Holds search against a plain model that looks at every item and every word.

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include "tests/storage/store_contract.h"

namespace pegbar::storage {
namespace {

using Words = std::vector<std::string>;
using Items = std::map<std::string, Item>;
using Order = SearchQuery::Order;

Words Split(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

Words AllWords(const Item& item) { return Split(item.name + " " + item.texts[0]); }

bool IsWithin(int typos, std::string_view a, std::string_view b) {
  if (typos < 0) return false;
  if (a.empty() || b.empty()) return std::ssize(a) + std::ssize(b) <= typos;
  if (a[0] == b[0]) return IsWithin(typos, a.substr(1), b.substr(1));
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return IsWithin(typos - 1, a.substr(1), b) || IsWithin(typos - 1, a, b.substr(1)) ||
         IsWithin(typos - 1, a.substr(1), b.substr(1)) ||
         (swapped && IsWithin(typos - 1, a.substr(2), b.substr(2)));
}

// The prefixes that a typed word stands for.
std::set<std::string> Meanings(const Items& items, const std::string& typed) {
  const int allowed = (typed.size() >= 4 ? 1 : 0) + (typed.size() >= 8 ? 1 : 0);
  std::set<std::string> prefixes;
  for (int typos = 0; typos <= allowed && prefixes.empty(); ++typos) {
    for (const auto& [key, item] : items) {
      for (const std::string& word : AllWords(item)) {
        for (size_t n = typos == 0 ? 1 : std::min<size_t>(4, word.size()); n <= word.size(); ++n) {
          if (IsWithin(typos, typed, word.substr(0, n))) prefixes.insert(word.substr(0, n));
        }
      }
    }
  }
  return prefixes;
}

class Model {
 public:
  Model(const Items& items, const SearchQuery& query) : items_(items), query_(query) {
    for (const std::string& word : Split(query.text)) needs_.push_back(Meanings(items, word));
  }

  Words Keys() const {
    std::set<std::tuple<double, std::string, std::string>> places;
    for (const auto& [key, item] : items_) {
      if (!Matches(item, -1)) continue;
      double first = query_.order == Order::kNumber ? item.numbers[query_.order_number] : 0;
      if (query_.order == Order::kRelevance && item.name != query_.text) {
        first = HasAll(Split(item.name)) ? 1 : 2;
      }
      places.emplace(first, item.name, key);
    }
    Words keys;
    for (const auto& place : places) keys.push_back(std::get<2>(place));
    if (query_.descending) std::ranges::reverse(keys);
    return keys;
  }

  std::vector<SearchPage::ValueCount> Count(const SearchQuery::Count& count) const {
    std::map<std::string, std::multiset<std::string>> labels;
    for (const auto& [key, item] : items_) {
      if (!Matches(item, count.without_own_filters ? count.facet : -1)) continue;
      for (const Term& term : item.terms) {
        if (term.facet == count.facet) labels[term.value].insert(term.label);
      }
    }
    std::vector<SearchPage::ValueCount> values;
    for (const auto& entry : labels) {
      const auto uses = [&](const std::string& label) { return entry.second.count(label); };
      values.push_back({std::ranges::max(entry.second, {}, uses), std::ssize(entry.second)});
    }
    std::ranges::stable_sort(values, std::greater(), &SearchPage::ValueCount::count);
    return values;
  }

 private:
  bool HasAll(const Words& words) const {
    return std::ranges::all_of(needs_, [&](const std::set<std::string>& prefixes) {
      const auto starts = [](const auto& word, const auto& p) { return word.starts_with(p); };
      return std::ranges::find_first_of(words, prefixes, starts) != words.end();
    });
  }

  bool Matches(const Item& item, int facet_left_out) const {
    const auto meets = [&](const SearchQuery::Filter& filter) {
      return filter.facet == facet_left_out || std::ranges::any_of(item.terms, [&](const Term& t) {
               return t.facet == filter.facet && std::ranges::count(filter.values, t.value) > 0;
             });
    };
    const auto within = [&](const SearchQuery::Range& range) {
      return item.numbers[range.number] >= range.min && item.numbers[range.number] <= range.max;
    };
    return HasAll(AllWords(item)) && std::ranges::all_of(query_.filters, meets) &&
           std::ranges::all_of(query_.ranges, within);
  }

  const Items& items_;
  const SearchQuery& query_;
  std::vector<std::set<std::string>> needs_;
};

// With few letters and values, so that much is alike.
class Maker {
 public:
  explicit Maker(unsigned seed) : random_(seed) {}

  size_t Below(size_t count) { return random_() % count; }

  Item MakeItem() {
    Item item{.name = Text(1 + Below(2)), .texts = {Text(Below(3))}, .summary = Text(1)};
    for (double& number : item.numbers) number = static_cast<double>(Below(6));
    for (uint8_t facet = 0; facet < 3; ++facet) {
      for (const std::string value : {"0", "1", "2", "3"}) {
        if (Below(2) == 0) item.terms.push_back({facet, value, value + (Below(2) ? "a" : "A")});
      }
    }
    return item;
  }

  SearchQuery MakeQuery() {
    SearchQuery query{.text = Text(Below(5) / 2),
                      .order = static_cast<Order>(Below(3)),
                      .order_number = Below(kItemNumbers),
                      .descending = Below(2) == 0,
                      .limit = 1 + Below(30),
                      .values_in_count = 1 + Below(5)};
    for (size_t i = Below(3); i > 0; --i) {
      query.filters.push_back(
          {static_cast<uint8_t>(Below(3)), {std::to_string(Below(5)), std::to_string(Below(5))}});
    }
    if (Below(4) == 0) query.ranges.push_back({Below(kItemNumbers), 1, 4});
    for (uint8_t facet = 0; facet < 3; ++facet) query.counts.push_back({facet, Below(2) == 0});
    return query;
  }

 private:
  std::string Text(size_t words) {
    std::string text;
    for (size_t word = 0; word < words; ++word) {
      if (word > 0) text += ' ';
      for (size_t i = 1 + Below(9); i > 0; --i) text += "abcd"[Below(4)];
    }
    return text;
  }

  std::mt19937 random_;
};

// Returns how many words were taken for typos, if that found anything.
size_t ExpectAsInModel(Store& store, const Items& items, const SearchQuery& query) {
  SCOPED_TRACE(query.text);
  const Model model(items, query);
  const Words expected = model.Keys();
  const SearchPage first = Must(store.Search(query));
  EXPECT_EQ(first.total, expected.size());
  for (size_t i = 0; i < query.counts.size(); ++i) {
    std::vector<SearchPage::ValueCount> values = model.Count(query.counts[i]);
    EXPECT_EQ(first.counts[i].truncated, values.size() > query.values_in_count);
    values.resize(std::min(values.size(), query.values_in_count));
    EXPECT_EQ(first.counts[i].values, values);
  }
  Words found;
  SearchQuery next = query;
  for (SearchPage page = first; found.size() <= expected.size(); page = Must(store.Search(next))) {
    for (const SearchPage::Hit& hit : page.hits) {
      found.push_back(hit.key);
      EXPECT_EQ(hit.summary, items.at(hit.key).summary);
      next.after = hit.cursor;
    }
    if (!page.more) break;
    EXPECT_EQ(page.hits.size(), query.limit);
  }
  EXPECT_EQ(found, expected);
  return found.empty() ? 0 : first.corrections.size();
}

TEST_P(StoreContract, SearchesAsAPlainModelDoes) {
  Maker maker(41);
  Items items;
  size_t corrections = 0;
  for (int round = 0; round < 120 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    std::map<std::string, std::optional<Item>> writes;
    for (size_t i = maker.Below(20); i > 0; --i) {
      const std::string key = std::to_string(maker.Below(200));
      Item item = maker.MakeItem();
      if (items.contains(key) && maker.Below(2) == 0) item.name = items[key].name;
      writes[key] = maker.Below(5) == 0 ? std::nullopt : std::optional(item);
    }
    Commit commit;
    for (const auto& [key, item] : writes) {
      commit.items.push_back({key, item});
      items.erase(key);
      if (item) items[key] = *item;
    }
    Append({commit});
    if (maker.Below(20) == 0) Reopen();
    for (size_t i = maker.Below(16); i > 0; --i) {
      corrections += ExpectAsInModel(*store_, items, maker.MakeQuery());
    }
  }
  EXPECT_GT(corrections, 30);
}

}  // namespace
}  // namespace pegbar::storage
