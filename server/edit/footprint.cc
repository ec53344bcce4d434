#include "server/edit/footprint.h"

#include <algorithm>
#include <tuple>

#include "server/model/record.h"

namespace pegbar::edit {
namespace {

using records::Touch;

// Beyond this many, the ranges of a channel count as one, which bounds the log's entries.
constexpr int kMaxRanges = 256;

void MergeRanges(google::protobuf::RepeatedPtrField<v1::FrameRange>& ranges) {
  std::sort(ranges.pointer_begin(), ranges.pointer_end(),
            [](const auto* a, const auto* b) { return a->start() < b->start(); });
  google::protobuf::RepeatedPtrField<v1::FrameRange> merged;
  for (const v1::FrameRange& range : ranges) {
    if (merged.empty() || (ranges.size() <= kMaxRanges && range.start() > merged.rbegin()->end())) {
      *merged.Add() = range;
    } else {
      merged.rbegin()->set_end(std::max(range.end(), merged.rbegin()->end()));
    }
  }
  ranges.Swap(&merged);
}

std::optional<Touch> OverlapInRecord(const Touch& a, const Touch& b) {
  Touch overlap;
  overlap.set_data_block(a.data_block());
  overlap.set_record(a.record());
  if (IsWhole(a) || IsWhole(b)) return overlap;
  for (const std::string& field : a.fields()) {
    if (std::find(b.fields().begin(), b.fields().end(), field) == b.fields().end()) continue;
    overlap.add_fields(field);
    return overlap;
  }
  for (auto x = a.frames().begin(), y = b.frames().begin();
       x != a.frames().end() && y != b.frames().end(); ++(x->end() < y->end() ? x : y)) {
    if (x->start() > y->end() || y->start() > x->end()) continue;
    v1::FrameRange& range = *overlap.add_frames();
    range.set_start(std::max(x->start(), y->start()));
    range.set_end(std::min(x->end(), y->end()));
    return overlap;
  }
  return std::nullopt;
}

Footprint::const_iterator LowerBound(const Footprint& footprint, const std::string& block,
                                     const std::string& record) {
  return std::ranges::partition_point(footprint, [&](const Touch& touch) {
    return std::tie(touch.data_block(), touch.record()) < std::tie(block, record);
  });
}

// A touch of `inner` that lies beneath a record that `outer` added or removed.
std::optional<Touch> FindEnclosed(const Footprint& outer, const Footprint& inner) {
  for (const Touch& whole : outer) {
    if (!IsWhole(whole) || whole.record().starts_with(model::kChannelPrefix)) continue;
    for (auto touch = LowerBound(inner, whole.data_block(), "");
         touch != inner.end() && touch->data_block() == whole.data_block(); ++touch) {
      if (model::Encloses(whole.record(), touch->record())) return OverlapInRecord(*touch, whole);
    }
  }
  return std::nullopt;
}

}  // namespace

void FootprintBuilder::AddWhole(const model::Id& block, std::string_view record) {
  entries_[{block, std::string(record)}].whole = true;
}

void FootprintBuilder::AddField(const model::Id& block, std::string_view record,
                                std::string_view field) {
  Touch& touch = entries_[{block, std::string(record)}].touch;
  if (std::find(touch.fields().begin(), touch.fields().end(), field) == touch.fields().end()) {
    touch.add_fields(std::string(field));
  }
}

void FootprintBuilder::AddFrames(const model::Id& block, std::string_view record, double start,
                                 double end) {
  v1::FrameRange& range = *entries_[{block, std::string(record)}].touch.add_frames();
  range.set_start(start);
  range.set_end(end);
}

void FootprintBuilder::Add(const Touch& touch) {
  Entry& entry = entries_[{touch.data_block(), touch.record()}];
  entry.whole |= IsWhole(touch);
  entry.touch.MergeFrom(touch);
}

Footprint FootprintBuilder::Build() && {
  Footprint footprint;
  for (auto& [place, entry] : entries_) {
    const auto& [block, record] = place;
    // A data-block that came or went needs no detail.
    const auto header = entries_.find({block, std::string(model::kHeaderKey)});
    if (record != model::kHeaderKey && header != entries_.end() && header->second.whole) continue;
    Touch& touch = *footprint.Add();
    if (!entry.whole) touch = std::move(entry.touch);
    touch.set_data_block(block);
    touch.set_record(record);
    MergeRanges(*touch.mutable_frames());
  }
  return footprint;
}

std::optional<Touch> FindOverlap(const Footprint& a, const Footprint& b) {
  for (const Touch& touch : a) {
    const auto same = LowerBound(b, touch.data_block(), touch.record());
    if (same == b.end() || same->data_block() != touch.data_block() ||
        same->record() != touch.record()) {
      continue;
    }
    if (std::optional<Touch> overlap = OverlapInRecord(touch, *same)) return overlap;
  }
  if (std::optional<Touch> overlap = FindEnclosed(a, b)) return overlap;
  return FindEnclosed(b, a);
}

}  // namespace pegbar::edit
