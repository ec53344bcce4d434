#ifndef PEGBAR_STORAGE_SEARCH_ITEM_H_
#define PEGBAR_STORAGE_SEARCH_ITEM_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What a search finds, and how it is asked for. Facets and numbers mean what the caller likes.
namespace pegbar::storage {

inline constexpr size_t kItemNumbers = 4;
// None is NaN.
using ItemNumbers = std::array<double, kItemNumbers>;

// One value that an item has for a facet.
struct Term {
  uint8_t facet = 0;
  std::string value;  // Compared bytewise.
  std::string label;  // How this item spells it.

  friend bool operator==(const Term&, const Term&) = default;
};

struct Item {
  std::string name;
  std::vector<std::string> texts;  // Searched like the name, but less relevant.
  std::vector<Term> terms;         // No two with the same facet and value.
  ItemNumbers numbers{};
  std::string summary;  // Only handed back.

  friend bool operator==(const Item&, const Item&) = default;
};

struct ItemWrite {
  std::string key;
  std::optional<Item> item;  // Nothing: it is removed.
};

struct SearchQuery {
  // Met by any of the values, and so with none by nothing.
  struct Filter {
    uint8_t facet = 0;
    std::vector<std::string> values;
  };
  // Both ends are included.
  struct Range {
    size_t number = 0;
    double min = 0;
    double max = 0;
  };
  struct Count {
    uint8_t facet = 0;
    bool without_own_filters = false;
  };
  enum class Order : uint8_t { kRelevance, kName, kNumber };

  // If set, other items count for nothing, not even in correcting a word.
  std::optional<Filter> scope;
  std::string text;  // See words.h and text_match.h.
  std::vector<Filter> filters;
  std::vector<Range> ranges;

  // Ties go by name and then key.
  Order order = Order::kRelevance;
  size_t order_number = 0;
  bool descending = false;
  std::string after;  // The cursor of the last hit of the page before.
  size_t limit = 50;  // At least 1.

  std::vector<Count> counts;
  size_t values_in_count = 20;
};

struct SearchPage {
  struct Hit {
    std::string key;
    ItemNumbers numbers{};
    std::string summary;
    std::string cursor;  // For a page that goes on after this hit.
  };
  struct ValueCount {
    std::string label;  // The commonest among those counted.
    int64_t count = 0;

    friend bool operator==(const ValueCount&, const ValueCount&) = default;
  };
  struct Counts {
    std::vector<ValueCount> values;  // The commonest first, and then by value.
    bool truncated = false;
  };
  struct Correction {
    std::string word;
    std::vector<std::string> taken_for;
  };

  int64_t revision = 0;  // All of the page is as it was then.
  std::vector<Hit> hits;
  bool more = false;
  int64_t total = 0;
  std::vector<Counts> counts;  // One for each in the query.
  std::vector<Correction> corrections;
};

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_SEARCH_ITEM_H_
