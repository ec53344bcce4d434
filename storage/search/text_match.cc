#include "storage/search/text_match.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "storage/search/characters.h"
#include "storage/search/words.h"

namespace pegbar::storage::search {
namespace {

constexpr size_t kShortestStart = 4;
constexpr size_t kMostCorrections = 64;
// Sorts after all UTF-8.
constexpr char kPastAll = '\xff';

// Damerau distances between the starts of a typed word and those of a path through the index words.
class Distances {
 public:
  explicit Distances(std::u32string typed) : typed_(std::move(typed)), rows_(typed_.size() + 1) {
    std::iota(rows_.begin(), rows_.end(), 0);
  }

  const std::u32string& path() const { return path_; }
  // From all of the typed word to the path, and the least that a longer path could have.
  int whole() const { return rows_.back(); }
  int least() const { return *std::min_element(rows_.end() - std::ssize(typed_) - 1, rows_.end()); }

  void Cut(size_t size) {
    path_.resize(size);
    rows_.resize((size + 1) * (typed_.size() + 1));
  }

  void Extend(char32_t letter) {
    const size_t width = typed_.size() + 1;
    path_ += letter;
    rows_.push_back(static_cast<int>(path_.size()));
    for (size_t i = 1; i < width; ++i) {
      const size_t at = rows_.size();
      int distance = std::min({rows_[at - 1] + 1, rows_[at - width] + 1,
                               rows_[at - width - 1] + (typed_[i - 1] == letter ? 0 : 1)});
      if (i > 1 && path_.size() > 1 && typed_[i - 2] == letter &&
          typed_[i - 1] == path_[path_.size() - 2]) {
        distance = std::min(distance, rows_[at - 2 * width - 2] + 1);
      }
      rows_.push_back(distance);
    }
  }

  // Where to go on when the path's last letter is a typo too many. Only a typed one can do better.
  std::string NextHope(int typos) {
    const size_t stem = path_.size() - 1;
    const char32_t failed = path_.back();
    std::optional<char32_t> best;
    for (const char32_t letter : typed_) {
      if (letter <= failed || (best && letter >= *best)) continue;
      Cut(stem);
      Extend(letter);
      if (least() <= typos) best = letter;
    }
    Cut(stem);
    return best ? Encode(path_ + *best) : Encode(path_) + kPastAll;
  }

 private:
  const std::u32string typed_;
  std::u32string path_;
  std::vector<int> rows_;
};

struct NearWords {
  std::vector<std::string> prefixes;
  std::vector<std::string> examples;  // The first word with each.
};

// Walks the index words in order, and leaps over all those with a start that is decided.
absl::StatusOr<NearWords> FindNear(const std::string& typed, int typos, WordSeeker seek,
                                   WordTest in_scope) {
  NearWords near;
  Distances distances(Decode(typed));
  for (std::string from; near.prefixes.size() < kMostCorrections;) {
    const absl::StatusOr<std::string> word = seek(from);
    if (!word.ok()) return word.status();
    if (word->empty()) break;
    from = *word + '\0';
    const std::u32string letters = Decode(*word);
    // Only a damaged word could lead the walk backwards.
    if (Encode(letters) != *word) continue;
    distances.Cut(0);
    for (const char32_t letter : letters) {
      distances.Extend(letter);
      if (distances.least() > typos) {
        from = distances.NextHope(typos);
        break;
      }
      if (distances.whole() <= typos &&
          distances.path().size() >= std::min(kShortestStart, letters.size())) {
        const absl::StatusOr<bool> counts = in_scope(*word, false);
        if (!counts.ok()) return counts.status();
        if (!*counts) break;
        near.prefixes.push_back(Encode(distances.path()));
        near.examples.push_back(*word);
        from = near.prefixes.back() + kPastAll;
        break;
      }
    }
  }
  return near;
}

absl::Status AddNeed(const std::string& word, std::span<const std::string> parts, WordSeeker seek,
                     WordTest in_scope, TextPlan& plan) {
  const absl::StatusOr<std::string> next = seek(word);
  if (!next.ok()) return next.status();
  const absl::StatusOr<bool> counts = next->starts_with(word) ? in_scope(word, true) : false;
  if (!counts.ok()) return counts.status();
  const bool known = *counts;
  if (!known && !parts.empty()) {
    absl::Status status;
    for (const std::string& part : parts) status.Update(AddNeed(part, {}, seek, in_scope, plan));
    return status;
  }
  for (int typos = 1; !known && typos <= TyposAllowed(word); ++typos) {
    absl::StatusOr<NearWords> near = FindNear(word, typos, seek, in_scope);
    if (!near.ok()) return near.status();
    if (near->prefixes.empty()) continue;
    plan.needs.push_back(std::move(near->prefixes));
    plan.corrections.push_back({word, std::move(near->examples)});
    return absl::OkStatus();
  }
  plan.needs.push_back({word});
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TextPlan> PlanText(std::string_view text, WordSeeker seek, WordTest in_scope) {
  TextPlan plan;
  for (const QueryWord& word : QueryWords(text)) {
    for (const std::string& prefix : word.prefixes) {
      if (absl::Status status = AddNeed(prefix, word.parts, seek, in_scope, plan); !status.ok()) {
        return status;
      }
    }
  }
  std::ranges::sort(plan.needs);
  plan.needs.erase(std::ranges::unique(plan.needs).begin(), plan.needs.end());
  return plan;
}

}  // namespace pegbar::storage::search
