#include "storage/search/word_index.h"

#include <algorithm>
#include <utility>

#include "storage/checksum.h"
#include "storage/search/text_match.h"
#include "storage/search/words.h"

namespace pegbar::storage::search {
namespace {

int64_t ChecksumOfTexts(const Item& item) {
  int64_t checksum = Checksum(0, item.name, std::nullopt);
  for (const std::string& text : item.texts) checksum = Checksum(checksum, text, std::nullopt);
  return checksum;
}

}  // namespace

void WordIndex::Add(Slot slot, const std::string& word, bool in_name) {
  const Words::iterator entry = words_.try_emplace(word).first;
  std::vector<Posting>& postings = entry->second;
  const auto at = std::ranges::lower_bound(postings, 2 * slot);
  if (at != postings.end() && *at / 2 == slot) return;
  postings.insert(at, 2 * slot + (in_name ? 1 : 0));
  slots_[slot].words.push_back(entry);
}

void WordIndex::Set(Slot slot, const Item* item) {
  if (slot >= slots_.size()) slots_.resize(slot + size_t{1});
  // Most writes change only an item's numbers.
  const int64_t checksum = item ? ChecksumOfTexts(*item) : 0;
  if (std::exchange(slots_[slot].texts_checksum, checksum) == checksum) return;
  for (const Words::iterator entry : std::exchange(slots_[slot].words, {})) {
    entry->second.erase(std::ranges::lower_bound(entry->second, 2 * slot));
    if (entry->second.empty()) words_.erase(entry);
  }
  if (!item) return;
  for (const std::string& word : IndexWords({&item->name, 1})) Add(slot, word, true);
  for (const std::string& word : IndexWords(item->texts)) Add(slot, word, false);
}

bool WordIndex::Occurs(const std::string& word, bool as_prefix, const Bitmap& scope) const {
  const auto in_scope = [&](Posting posting) { return scope.Has(posting / 2); };
  for (auto at = words_.lower_bound(word); at != words_.end(); ++at) {
    if (as_prefix ? !at->first.starts_with(word) : at->first != word) break;
    if (std::ranges::any_of(at->second, in_scope)) return true;
  }
  return false;
}

TextMatches WordIndex::Starting(const std::vector<std::string>& prefixes) const {
  TextMatches matches;
  for (const std::string& prefix : prefixes) {
    for (auto at = words_.lower_bound(prefix); at != words_.end() && at->first.starts_with(prefix);
         ++at) {
      for (const Posting posting : at->second) {
        matches.anywhere.Add(posting / 2);
        if (posting % 2 == 1) matches.in_name.Add(posting / 2);
      }
    }
  }
  return matches;
}

absl::StatusOr<std::optional<TextMatches>> WordIndex::Match(
    std::string_view text, const std::optional<Bitmap>& scope,
    std::vector<SearchPage::Correction>& corrections) const {
  const auto seek = [&](const std::string& from) -> absl::StatusOr<std::string> {
    const auto next = words_.lower_bound(from);
    return next == words_.end() ? "" : next->first;
  };
  const auto in_scope = [&](const std::string& word, bool as_prefix) -> absl::StatusOr<bool> {
    return !scope || Occurs(word, as_prefix, *scope);
  };
  absl::StatusOr<TextPlan> plan = PlanText(text, seek, in_scope);
  if (!plan.ok()) return plan.status();
  corrections = std::move(plan->corrections);
  std::optional<TextMatches> all;
  for (const std::vector<std::string>& prefixes : plan->needs) {
    TextMatches matches = Starting(prefixes);
    if (all) {
      matches.anywhere.Intersect(all->anywhere);
      matches.in_name.Intersect(all->in_name);
    }
    all = std::move(matches);
  }
  return all;
}

}  // namespace pegbar::storage::search
