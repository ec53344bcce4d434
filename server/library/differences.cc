#include "server/library/differences.h"

#include <algorithm>

#include "server/model/error.h"
#include "server/model/key_difference.h"
#include "server/model/key_tree.h"

namespace pegbar::library {
namespace {

using model::KeyRun;
using model::KeySpan;
using model::KeyTree;
using model::Record;
using model::Snapshot;
using Interval = model::FrameInterval;

// These keep a channel's patches within 1 MiB.
constexpr int64_t kMostValues = 20'000;
constexpr int64_t kMostNamedKeys = 900;
constexpr size_t kMostPatches = 64;

// The frames from the first to the last key that differs. Nothing if none does.
std::optional<Interval> Differing(const KeyRun& a, const KeyRun& b) {
  const size_t both = std::min(a.size(), b.size());
  size_t head = 0;
  size_t tail = 0;
  while (head < both && a.SameKey(head, b, head)) ++head;
  while (head + tail < both && a.SameKey(a.size() - 1 - tail, b, b.size() - 1 - tail)) ++tail;
  std::optional<Interval> frames;
  for (const KeyRun* run : {&a, &b}) {
    if (head + tail == run->size()) continue;
    const Interval own = {run->frame(head), run->frame(run->size() - 1 - tail)};
    const Interval other = frames.value_or(own);
    frames = {std::min(own.first, other.first), std::max(own.second, other.second)};
  }
  return frames;
}

absl::StatusOr<std::optional<Interval>> Narrowed(const KeyTree& old, const KeyTree& now,
                                                 const Interval& frames, int64_t most_keys) {
  ASSIGN_OR_RETURN(const KeySpan old_span, old.Find(frames.first, frames.second));
  ASSIGN_OR_RETURN(const KeySpan span, now.Find(frames.first, frames.second));
  if (std::max(old_span.size(), span.size()) > most_keys) return frames;
  ASSIGN_OR_RETURN(const KeyRun old_keys, old.Read(old_span));
  ASSIGN_OR_RETURN(const KeyRun keys, now.Read(span));
  return Differing(old_keys, keys);
}

absl::Status AddPatches(const Snapshot& chunks, const Record* before, const Record& after,
                        int64_t& values_left, v1::Change& change) {
  const bool comparable = before && ReadAlike(*before, after);
  std::vector<Interval> intervals = {{after.keys().first_frame(), after.keys().last_frame()}};
  if (before) {
    ASSIGN_OR_RETURN(intervals,
                     model::UnsharedFrames({chunks, *before}, {chunks, after}, kMostPatches));
  } else if (after.keys().key_count() == 0) {
    intervals.clear();
  }
  const int width = after.channel().width();
  const KeyTree tree(chunks, after);
  int64_t keys_left =
      model::HasNames(after.channel().kind()) ? kMostNamedKeys : kMostValues / width;
  for (const Interval& leaves : intervals) {
    std::optional<Interval> frames = leaves;
    if (comparable) {
      ASSIGN_OR_RETURN(frames, Narrowed({chunks, *before}, tree, leaves, kMostValues / width));
    }
    if (!frames) continue;
    v1::KeyPatch& patch = *change.add_key_patches();
    patch.mutable_range()->set_start(frames->first);
    patch.mutable_range()->set_end(frames->second);
    ASSIGN_OR_RETURN(const KeySpan span, tree.Find(frames->first, frames->second));
    patch.set_omitted(span.size() > std::min(keys_left, values_left / width));
    if (patch.omitted() || span.size() == 0) continue;
    keys_left -= span.size();
    values_left -= span.size() * width;
    ASSIGN_OR_RETURN(const KeyRun keys, tree.Read(span));
    *patch.mutable_keys() = model::ToMessage(after, keys);
  }
  return absl::OkStatus();
}

v1::Change PartOf(const model::DataBlock& block, const Record& record, v1::ChangeKind kind) {
  v1::Change change;
  change.set_kind(kind);
  if (!block.is_entry()) change.set_data_block(block.id());
  const records::Record& value = record.value;
  if (value.header().has_library()) {
    *change.mutable_library() = value.header().library();
  } else if (value.header().has_trashed()) {
    *change.mutable_trash_item() = value.header().trashed().item();
  } else if (value.has_header()) {
    *change.mutable_settings() = block.settings();
  }
  if (value.has_slot()) *change.mutable_slot() = record.slot();
  if (value.has_layer()) *change.mutable_layer() = record.layer();
  if (value.has_strip()) *change.mutable_strip() = record.strip();
  if (value.has_channel_set()) *change.mutable_channel_set() = record.channel_set();
  if (value.has_named_range()) *change.mutable_named_range() = record.named_range();
  if (value.has_event()) *change.mutable_event() = record.event();
  if (value.has_version()) *change.mutable_version() = record.version();
  if (value.has_channel()) {
    *change.mutable_channel() = model::ToMessage(block, record);
    if (!record.channel().strip().empty()) change.mutable_channel()->clear_layer();
  }
  change.set_rank(value.has_slot() ? value.slot().rank() : value.layer().rank());
  return change;
}

// The header, then what others name, and channels last.
std::vector<model::RecordPtr> InOrder(const model::DataBlock& block) {
  std::vector<model::RecordPtr> records(block.Scan("").begin(), block.Scan("").end());
  std::ranges::stable_sort(records, {}, [](const auto& r) { return r->value.kind_case(); });
  return records;
}

}  // namespace

absl::Status AddDifferences(const Snapshot& chunks, const model::DataBlock* before,
                            const model::DataBlock* after, int64_t& values_left,
                            std::deque<v1::Change>& changes) {
  // What went with a detached library is not in its trash.
  if (before && before->header().trashed().detached()) before = nullptr;
  if (after && after->header().trashed().detached()) after = nullptr;
  if (before) {
    for (const model::RecordPtr& record : before->Scan(after ? "" : model::kHeaderKey)) {
      if (!after || !after->Find(record->key))
        changes.push_back(PartOf(*before, *record, v1::CHANGE_KIND_DELETED));
    }
  }
  if (!after) return absl::OkStatus();
  for (const model::RecordPtr& record : InOrder(*after)) {
    const model::RecordPtr old = before ? before->Find(record->key) : nullptr;
    if (old && old->digest == record->digest) continue;
    v1::Change& change = changes.emplace_back(
        PartOf(*after, *record, old ? v1::CHANGE_KIND_UPDATED : v1::CHANGE_KIND_CREATED));
    change.set_joints_changed(record->value.header().joints() !=
                              (old ? old->value.header().joints() : ""));
    if (record->value.has_channel())
      RETURN_IF_ERROR(AddPatches(chunks, old.get(), *record, values_left, change));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::library
