#include "storage/sqlite/searcher.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "storage/search/text_match.h"
#include "storage/sqlite/item_table.h"

namespace pegbar::storage::sqlite {
namespace {

using search::Slot;

constexpr std::string_view kMatchingIds =
    "SELECT rowid FROM item_words WHERE item_words MATCH CAST(? AS TEXT)";

absl::StatusOr<std::string> SeekWord(Connection& connection, const std::string& from) {
  Query query =
      connection.Select("SELECT word FROM words WHERE word >= ? ORDER BY word LIMIT 1", from);
  if (query.Next()) return std::string(query.Blob(0));
  if (!query.status().ok()) return query.status();
  return "";
}

absl::Status Match(Connection& connection, const std::string& expression, int64_t last_id,
                   search::Bitmap& slots) {
  Query query = connection.Select(kMatchingIds, expression);
  while (query.Next()) {
    const int64_t id = query.Integer(0);
    if (id > 0 && id <= last_id) slots.Add(static_cast<Slot>(id));
  }
  return query.status();
}

absl::StatusOr<bool> MatchesAny(Connection& connection, const std::string& expression,
                                const search::Bitmap& slots) {
  Query query = connection.Select(kMatchingIds, expression);
  while (query.Next()) {
    if (slots.Has(static_cast<Slot>(query.Integer(0)))) return true;
  }
  if (!query.status().ok()) return query.status();
  return false;
}

// Nothing for a text without words.
absl::StatusOr<std::optional<search::TextMatches>> MatchText(
    Connection& connection, const SearchQuery& query, int64_t last_id,
    const std::optional<search::Bitmap>& scope, std::vector<SearchPage::Correction>& corrections) {
  const auto in_scope = [&](const std::string& word, bool as_prefix) -> absl::StatusOr<bool> {
    if (!scope) return true;
    return MatchesAny(connection, absl::StrCat("\"", word, as_prefix ? "\"*" : "\""), *scope);
  };
  absl::StatusOr<search::TextPlan> plan = search::PlanText(
      query.text, [&](const std::string& from) { return SeekWord(connection, from); }, in_scope);
  if (!plan.ok()) return plan.status();
  if (plan->needs.empty()) return std::nullopt;
  corrections = std::move(plan->corrections);
  // Words hold no quotes.
  const std::string expression =
      absl::StrJoin(plan->needs, " AND ", [](std::string* out, const auto& prefixes) {
        absl::StrAppend(out, "(\"", absl::StrJoin(prefixes, "\"* OR \""), "\"*)");
      });
  search::TextMatches matches;
  absl::Status status = Match(connection, expression, last_id, matches.anywhere);
  if (status.ok() && query.order == SearchQuery::Order::kRelevance) {
    status = Match(connection, absl::StrCat("name: (", expression, ")"), last_id, matches.in_name);
  }
  if (!status.ok()) return status;
  return matches;
}

}  // namespace

absl::Status Searcher::CatchUp(Connection& connection, const Age& age) {
  if (age == age_) return absl::OkStatus();
  const bool afresh = age.reset != age_.reset || age_.written < 0;
  if (afresh) mirror_ = {};
  // After a failure the mirror is at no revision, and is loaded again.
  const Revision since = std::exchange(age_, {}).written;
  constexpr std::string_view kAll = "SELECT id, key, checksum, facts FROM items ORDER BY id";
  constexpr std::string_view kSince =
      "SELECT id, key, checksum, facts FROM items WHERE revision > ?";
  Query rows = afresh ? connection.Select(kAll) : connection.Select(kSince, since);
  for (Item item; rows.Next();) {
    const absl::StatusOr<bool> live = ReadFacts(rows, item);
    if (!live.ok()) return live.status();
    mirror_.Set(static_cast<Slot>(rows.Integer(0)), rows.Blob(1), *live ? &item : nullptr);
  }
  if (rows.status().ok()) age_ = age;
  return rows.status();
}

absl::StatusOr<std::optional<SearchPage>> Searcher::Attempt(Connection& connection,
                                                            const SearchQuery& query,
                                                            std::unique_lock<std::mutex> lock) {
  // While this query is open, all others on the connection read the same revision.
  Query state = connection.Select(R"sql(
      SELECT (SELECT max(revision) FROM items_reset), (SELECT max(revision) FROM items),
             (SELECT max(revision) FROM log), (SELECT max(id) FROM items))sql");
  if (!state.Next()) return state.status();
  const Age age{state.Integer(0), state.Integer(1)};
  const bool locked_throughout = lock.owns_lock();
  std::optional<search::Bitmap> scope;
  if (query.scope) {
    if (absl::Status status = CatchUp(connection, age); !status.ok()) return status;
    scope = mirror_.Meeting(*query.scope);
  }
  std::vector<SearchPage::Correction> corrections;
  const auto text = MatchText(connection, query, state.Integer(3), scope, corrections);
  if (!text.ok()) return text.status();

  if (!locked_throughout) lock.lock();
  if (age < age_ && !locked_throughout) return std::nullopt;
  if (absl::Status status = CatchUp(connection, age); !status.ok()) return status;
  std::vector<Slot> slots;
  absl::StatusOr<SearchPage> page = mirror_.Search(query, *text, slots);
  lock.unlock();
  if (!page.ok()) return page.status();

  page->revision = state.Integer(2);
  page->corrections = std::move(corrections);
  Item item;
  for (size_t i = 0; i < slots.size(); ++i) {
    absl::Status status = ReadDetails(connection, slots[i], page->hits[i].key, item);
    if (!status.ok()) return status;
    page->hits[i].summary = std::move(item.summary);
  }
  return *std::move(page);
}

absl::StatusOr<SearchPage> Searcher::Search(Connection& connection, const SearchQuery& query) {
  if (absl::Status status = search::CheckQuery(query); !status.ok()) return status;
  // The second attempt cannot be overtaken. A scope needs the mirror from the start.
  for (bool first = !query.scope;; first = false) {
    auto page =
        Attempt(connection, query,
                first ? std::unique_lock(mutex_, std::defer_lock) : std::unique_lock(mutex_));
    if (!page.ok()) return page.status();
    std::optional<SearchPage>& found = *page;
    if (found) return *std::move(found);
  }
}

}  // namespace pegbar::storage::sqlite
