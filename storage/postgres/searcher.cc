#include "storage/postgres/searcher.h"

#include <utility>

#include "storage/postgres/codec.h"

namespace pegbar::storage::postgres {
namespace {

absl::Status AddSummaries(Connection& connection, SearchPage& page) {
  if (page.hits.empty()) return absl::OkStatus();
  Batch query;
  for (const SearchPage::Hit& hit : page.hits) {
    query.AddRow(R"sql(
        SELECT summary_checksum, summary FROM unnest($1) WITH ORDINALITY AS hit (key, place)
        LEFT JOIN LATERAL (SELECT * FROM items WHERE key = hit.key LIMIT 1) AS item ON true
        ORDER BY place)sql",
                 hit.key);
  }
  auto hit = page.hits.begin();
  return connection.ForEach(query, [&](const Row& row) {
    SearchPage::Hit& next = *hit++;
    return ReadSummary(row, 0, next.key, next.summary);
  });
}

}  // namespace

absl::Status Searcher::CatchUp(Connection& connection, Revision head, Revision reset) {
  if (head == revision_) return absl::OkStatus();
  // After a failure they are at no revision, and are loaded again.
  Revision since = std::exchange(revision_, -1);
  if (since < reset || since > head) {
    since = -1;
    slots_.clear();
    mirror_ = {};
    words_ = {};
  }
  Item item;
  const auto take = [&](const Row& row) {
    const absl::StatusOr<bool> live = ReadFacts(row, item);
    if (!live.ok()) return live.status();
    const search::Slot slot =
        slots_.try_emplace(std::string(row.Bytes(0)), slots_.size()).first->second;
    mirror_.Set(slot, row.Bytes(0), *live ? &item : nullptr);
    words_.Set(slot, *live ? &item : nullptr);
    return absl::OkStatus();
  };
  absl::Status status = connection.ForEach(
      Batch().Add("SELECT key, checksum, facts FROM items WHERE revision > $1", since), take);
  if (status.ok()) revision_ = head;
  return status;
}

absl::StatusOr<SearchPage> Searcher::Find(Connection& connection, const SearchQuery& query) {
  Batch start;
  if (!connection.in_transaction()) start.Add("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  const absl::StatusOr<Result> head =
      connection.Run(start.Add("SELECT revision, items_reset FROM head"));
  if (!head.ok()) return head.status();
  absl::Status status = CatchUp(connection, (*head)[0].Integer(0), (*head)[0].Integer(1));
  if (!status.ok()) return status;

  std::optional<search::Bitmap> scope;
  if (query.scope) scope = mirror_.Meeting(*query.scope);
  std::vector<SearchPage::Correction> corrections;
  const auto text = words_.Match(query.text, scope, corrections);
  if (!text.ok()) return text.status();
  std::vector<search::Slot> slots;
  absl::StatusOr<SearchPage> page = mirror_.Search(query, *text, slots);
  if (!page.ok()) return page;
  page->revision = revision_;
  page->corrections = std::move(corrections);
  return page;
}

absl::StatusOr<SearchPage> Searcher::Search(Pool& pool, const SearchQuery& query) {
  if (absl::Status status = search::CheckQuery(query); !status.ok()) return status;
  // First, so that searches that wait hold no connection, and snapshots are taken in order.
  std::unique_lock lock(mutex_);
  absl::StatusOr<SearchPage> page;
  absl::Status status = pool.Use([&](Connection& connection) {
    // Only a second attempt finds it unlocked, and must not wait while it holds a connection.
    if (!lock.owns_lock() && !lock.try_lock()) {
      return absl::UnavailableError("The connection to the database was lost. Try again.");
    }
    const bool frozen = connection.in_transaction();
    page = Find(connection, query);
    if (connection.lost()) return page.status();
    lock.unlock();
    absl::Status found = page.ok() ? AddSummaries(connection, *page) : page.status();
    if (!frozen) found.Update(connection.ExecuteScript("ROLLBACK"));
    return found;
  });
  if (!status.ok()) return status;
  return page;
}

}  // namespace pegbar::storage::postgres
