#include "server/model/key_difference.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/key_tree.h"

namespace pegbar::model {
namespace {

using Nodes = std::vector<records::KeyNode>;

constexpr int kMostRuns = 64;
constexpr int64_t kValuesInRead = 16'384;

void DropShared(Nodes& a, Nodes& b) {
  absl::flat_hash_set<std::string> in_a;
  absl::flat_hash_set<std::string> shared;
  for (const records::KeyNode& node : a) in_a.insert(node.hash());
  for (const records::KeyNode& node : b) {
    if (in_a.contains(node.hash())) shared.insert(node.hash());
  }
  for (Nodes* nodes : {&a, &b}) {
    std::erase_if(*nodes,
                  [&](const auto& n) { return n.key_count() == 0 || shared.contains(n.hash()); });
  }
}

absl::Status Descend(const Snapshot& chunks, int height, Nodes& nodes) {
  Nodes lower;
  for (records::KeyNode& node : nodes) {
    if (node.height() < height) {
      lower.push_back(std::move(node));
      continue;
    }
    ASSIGN_OR_RETURN(const ChunkPtr chunk, chunks.Chunk(node.hash()));
    records::IndexPage page;
    if (!page.ParseFromString(*chunk))
      return Error(v1::ERROR_REASON_DAMAGED, "an index page of keys does not parse");
    lower.insert(lower.end(), page.children().begin(), page.children().end());
  }
  nodes = std::move(lower);
  return absl::OkStatus();
}

// Sorted and apart.
std::vector<FrameInterval> FramesOf(const Nodes& a, const Nodes& b, size_t most) {
  std::vector<FrameInterval> all;
  for (const Nodes* nodes : {&a, &b}) {
    for (const records::KeyNode& node : *nodes) {
      if (node.key_count() > 0) all.emplace_back(node.first_frame(), node.last_frame());
    }
  }
  std::ranges::sort(all);
  std::vector<FrameInterval> merged;
  for (const auto& [start, end] : all) {
    if (merged.empty() || (start > merged.back().second && merged.size() < most)) {
      merged.emplace_back(start, end);
    }
    merged.back().second = std::max(merged.back().second, end);
  }
  return merged;
}

// What an artist set of a key, which leaves out the handles that follow from other keys.
curve::Key Authored(curve::Key key) {
  const auto is_set = [](curve::HandleType type) {
    return type == curve::HandleType::kFree || type == curve::HandleType::kAligned;
  };
  if (!is_set(key.left_type)) key.left = {};
  if (!is_set(key.right_type)) key.right = {};
  return key;
}

bool SameShape(const Record& a, const Record& b) {
  return a.channel().kind() == b.channel().kind() && a.channel().width() == b.channel().width();
}

// Goes through some of a channel's keys, reading a few at once.
class KeyCursor {
 public:
  explicit KeyCursor(const ChannelIn& channel)
      : record_(channel.record),
        tree_(channel.snapshot, record_),
        run_(record_.channel().width()) {}

  absl::Status Seek(const FrameInterval& frames) {
    ASSIGN_OR_RETURN(unread_, tree_.Find(frames.first, frames.second));
    return Refill();
  }
  absl::Status Next() { return ++key_ < run_.size() ? absl::OkStatus() : Refill(); }

  // Infinite at the end.
  double frame() const { return key_ < run_.size() ? run_.frame(key_) : HUGE_VAL; }
  bool SameAs(const KeyCursor& other) const {
    return SameShape(record_, other.record_) &&
           NamedKeys{record_, run_}.Same(key_, {other.record_, other.run_}, other.key_);
  }

 private:
  absl::Status Refill() {
    RETURN_IF_ERROR(CheckCancelled());
    const int64_t end = std::min(unread_.end, unread_.begin + kValuesInRead / run_.width());
    ASSIGN_OR_RETURN(run_, tree_.Read({std::exchange(unread_.begin, end), end}));
    key_ = 0;
    return absl::OkStatus();
  }

  const Record& record_;
  KeyTree tree_;
  KeySpan unread_;
  KeyRun run_;
  size_t key_ = 0;
};

}  // namespace

bool ReadAlike(const Record& a, const Record& b) {
  if (!SameShape(a, b)) return false;
  const auto& old = a.value.channel().choices();
  const auto& now = b.value.channel().choices();
  for (int i = 0; i < std::min(old.size(), now.size()); ++i) {
    if (old[i].key_count() > 0 && now[i].key_count() > 0 && NameOf(old[i]) != NameOf(now[i])) {
      return false;
    }
  }
  return true;
}

absl::StatusOr<std::vector<FrameInterval>> UnsharedFrames(const ChannelIn& a, const ChannelIn& b,
                                                          size_t most) {
  Nodes of_a = {a.record.keys()};
  Nodes of_b = {b.record.keys()};
  if (!ReadAlike(a.record, b.record)) return FramesOf(of_a, of_b, 1);
  while (true) {
    DropShared(of_a, of_b);
    int height = 0;
    for (const Nodes* nodes : {&of_a, &of_b}) {
      for (const records::KeyNode& node : *nodes) height = std::max(height, node.height());
    }
    if (height == 0 || of_a.empty() || of_b.empty()) return FramesOf(of_a, of_b, most);
    RETURN_IF_ERROR(Descend(a.snapshot, height, of_a));
    RETURN_IF_ERROR(Descend(b.snapshot, height, of_b));
  }
}

bool NamedKeys::Has(const NamedKeys& other, size_t key) const {
  const auto same_frame =
      std::ranges::equal_range(run.curve(0), other.run.frame(key), {}, &curve::Key::frame);
  return std::ranges::any_of(same_frame, [&](const curve::Key& each) {
    return Same(&each - run.curve(0).data(), other, key);
  });
}

bool NamedKeys::Same(size_t own, const NamedKeys& other, size_t key) const {
  for (int c = 0; c < run.width(); ++c) {
    curve::Key a = Authored(run.curve(c)[own]);
    const curve::Key b = Authored(other.run.curve(c)[key]);
    if (HasNames(channel.channel().kind())) {
      if (channel.NameOf(a.value) != other.channel.NameOf(b.value)) return false;
      a.value = b.value;
    }
    if (a != b) return false;
  }
  return true;
}

void FrameRuns::Add(double frame) {
  if (!std::exchange(open_, true) && ranges_.size() < kMostRuns) ranges_.Add()->set_start(frame);
  ranges_.rbegin()->set_end(frame);
}

absl::StatusOr<KeyDifference> CompareKeys(const ChannelIn& before, const ChannelIn& after) {
  ASSIGN_OR_RETURN(const std::vector<FrameInterval> intervals,
                   UnsharedFrames(before, after, SIZE_MAX));
  KeyDifference difference;
  KeyCursor old(before);
  KeyCursor now(after);
  int64_t read_up_to = 0;
  for (const FrameInterval& interval : intervals) {
    // Neighbouring leaves are intervals of their own, and a run goes on across them.
    ASSIGN_OR_RETURN(const KeySpan span,
                     KeyTree(after.snapshot, after.record).Find(interval.first, interval.second));
    if (span.begin > std::exchange(read_up_to, span.end)) difference.frames.Break();
    RETURN_IF_ERROR(old.Seek(interval));
    RETURN_IF_ERROR(now.Seek(interval));
    for (double frame = 0; (frame = std::min(old.frame(), now.frame())) < HUGE_VAL;) {
      const bool was = old.frame() == frame;
      const bool is = now.frame() == frame;
      if (was && is && old.SameAs(now)) {
        difference.frames.Break();
      } else {
        difference.frames.Add(frame);
        difference.added += was ? 0 : 1;
        difference.removed += is ? 0 : 1;
        difference.changed += was && is ? 1 : 0;
      }
      if (was) RETURN_IF_ERROR(old.Next());
      if (is) RETURN_IF_ERROR(now.Next());
    }
  }
  return difference;
}

}  // namespace pegbar::model
