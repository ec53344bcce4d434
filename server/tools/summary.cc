#include "server/tools/summary.h"

#include <algorithm>
#include <array>
#include <map>

#include "server/eval/cast.h"
#include "server/eval/key_times.h"
#include "server/eval/timeline.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/selection.h"

namespace pegbar::tools {
namespace {

using eval::Passage;
using model::RecordPtr;

constexpr size_t kMaxInRow = 20'000;
constexpr size_t kMaxRowBytes = size_t{1} << 20;
constexpr int64_t kMaxInSheet = 2'000'000;
constexpr int64_t kMaxValuesRead = 100'000'000;
constexpr int64_t kValuesInRead = 65'536;

struct Mark {
  double first;
  double last;
  int64_t key_count;
  curve::KeyType type;
};

// By bucket.
struct Row {
  std::map<double, Mark> marks;
  std::map<std::pair<std::string, double>, v1::ValueBar> bars;
};

class Sheet {
 public:
  Sheet(const model::Referent& animation, const v1::SummarizeKeysRequest& request,
        const v1::FrameRange& range, model::ChannelMatcher matcher)
      : animation_(animation),
        request_(request),
        range_(range),
        matcher_(std::move(matcher)),
        layers_(animation.block->Layers()),
        slots_(animation.block->Slots()) {
    for (int i = 0; i < std::ssize(layers_); ++i) layer_positions_[layers_[i]->key] = i;
  }

  // Only what lies in the layer and the strip is taken. Either may be null.
  absl::Status Fill(RecordPtr layer, RecordPtr strip) {
    only_layer_ = std::move(layer);
    only_strip_ = std::move(strip);
    RETURN_IF_ERROR(AddOwnChannels());
    for (int slot = 0; slot < std::ssize(slots_); ++slot) RETURN_IF_ERROR(AddSlot(slot));
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<v1::SummaryRow>> Finish() && {
    std::vector<v1::SummaryRow> rows;
    for (auto& [place, row] : rows_) {
      if (row.marks.empty() && row.bars.empty()) continue;
      const auto& [layer, slot, path] = place;
      v1::SummaryRow& message = rows.emplace_back();
      if (layer >= 0) message.set_layer(layers_[layer]->layer().id());
      if (slot >= 0) message.set_slot(slots_[slot]->slot().id());
      message.set_path(path);
      for (const auto& [bucket, mark] : row.marks) {
        v1::KeyMark& added = *message.add_marks();
        added.mutable_frames()->set_start(mark.first);
        added.mutable_frames()->set_end(mark.last);
        added.set_key_count(mark.key_count);
        added.set_type(static_cast<v1::KeyType>(mark.type));
      }
      for (auto& [bucket, bar] : row.bars) *message.add_bars() = std::move(bar);
      if (message.ByteSizeLong() > kMaxRowBytes) return TooFine();
    }
    return rows;
  }

 private:
  static absl::Status TooFine() {
    return model::LimitExceeded("the summary would have too many marks: a row may have ", kMaxInRow,
                                " within 1 MiB, and all rows ", kMaxInSheet,
                                "; ask for wider buckets, fewer frames or fewer channels");
  }

  absl::Status AddOwnChannels() {
    const model::DataBlock& animation = *animation_.block;
    const auto add_all = [&](const std::string& prefix, const Passage& passage,
                             const RecordPtr& strip) -> absl::Status {
      for (const RecordPtr& channel : animation.Scan(prefix)) {
        if (!IsWanted(passage, strip)) break;
        RETURN_IF_ERROR(AddChannel(*channel, channel->path, -1, nullptr, passage));
      }
      return absl::OkStatus();
    };
    const auto on_layer = [&](const Passage& passage) -> absl::Status {
      if (!passage.layer->scope->is_subject) return absl::OkStatus();
      RETURN_IF_ERROR(add_all(model::ChannelPrefix(passage.layer->settings().id(), model::kOfLayer),
                              passage, nullptr));
      for (const eval::ScoreStrip& strip : passage.layer->strips) {
        RETURN_IF_ERROR(add_all(model::ChannelPrefix(strip.settings().id(), model::kOfStrip),
                                passage, strip.record));
      }
      return absl::OkStatus();
    };
    const auto on_source = [](const eval::Source&, const Passage&) { return absl::OkStatus(); };
    ASSIGN_OR_RETURN(const auto score, eval::ReadScore({animation_}, room_));
    return WalkTimeline(animation_.snapshot, *score, range_.start(), range_.end(),
                        {nullptr, on_source, on_layer});
  }

  absl::Status AddSlot(int slot) {
    ASSIGN_OR_RETURN(const eval::Member member, eval::MemberFor(animation_, slots_[slot]->slot()));
    ASSIGN_OR_RETURN(const auto score, eval::ReadScore(*member.casting, room_));
    const auto on_source = [&](const eval::Source& source, const Passage& passage) -> absl::Status {
      if (!IsWanted(passage, nullptr)) return absl::OkStatus();
      for (const auto& [channel, name] : source.channels) {
        if (!name->outermost) continue;
        RETURN_IF_ERROR(AddChannel(*channel, name->outermost->path, slot,
                                   member.skeleton.joints.get(), passage));
      }
      return absl::OkStatus();
    };
    return WalkTimeline(animation_.snapshot, *score, range_.start(), range_.end(),
                        {nullptr, on_source});
  }

  // `strip` is one more that it lies in, or null.
  bool IsWanted(const Passage& passage, const RecordPtr& strip) const {
    bool in_layer = !only_layer_;
    bool in_strip = !only_strip_ || only_strip_ == strip;
    for (const Passage* at = &passage; at; at = at->outer) {
      in_layer |= at->layer && at->layer->record == only_layer_;
      in_strip |= at->strip && only_strip_ &&
                  (at->strip->record == only_strip_ ||
                   at->strip->settings().reference().strip() == only_strip_->strip().id());
    }
    return in_layer && in_strip;
  }

  Row& RowFor(const model::Path& path, int slot, const Passage* passage) {
    if (request_.grouping() == v1::GROUPING_ALL) return rows_[{-1, -1, ""}];
    while (!passage->layer || !passage->layer->scope->is_subject) passage = passage->outer;
    const int layer = layer_positions_.at(passage->layer->record->key);
    if (request_.grouping() == v1::GROUPING_LAYER) return rows_[{layer, -1, ""}];
    if (request_.grouping() != v1::GROUPING_JOINT) return rows_[{layer, slot, path.property}];
    return rows_[{layer, slot, path.joint.empty() ? "" : model::JointPath(path.joint)}];
  }

  absl::Status AddChannel(const model::Record& channel, const model::Path& path, int slot,
                          const model::Joints* joints, const Passage& passage) {
    const std::string_view slot_id = slot < 0 ? model::kOfLayer : slots_[slot]->slot().id();
    if (!matcher_.TakesIn({slot_id, joints, path.property, path.joint, channel.Component()}))
      return absl::OkStatus();
    const bool discrete = model::IsDiscrete(channel.channel().kind());
    const model::KeyTree tree(animation_.snapshot, channel);
    ASSIGN_OR_RETURN(model::KeySpan span, KeysWithin(tree, passage));
    // The key before it holds its value into the passage.
    if (discrete) span.begin = std::max<int64_t>(span.begin - 1, 0);
    const int width = channel.channel().width();
    values_read_ += 64 + span.size() * width;
    if (values_read_ > kMaxValuesRead) {
      return model::LimitExceeded(
          "the range holds too many keys; ask for fewer frames or channels");
    }
    Row& row = RowFor(path, slot, &passage);
    for (int64_t first = span.begin, end = 0; first < span.end; first = end) {
      end = std::min(first + kValuesInRead / width, span.end);
      ASSIGN_OR_RETURN(const model::KeyRun run, tree.Read({first, end + 1}));
      const std::span<const curve::Key> keys = run.curve(0);
      for (int64_t i = 0; i < end - first; ++i) {
        const double next = i + 1 < std::ssize(keys) ? keys[i + 1].frame : HUGE_VAL;
        discrete ? AddBar(channel, path, keys[i], next, passage, row)
                 : AddMark(keys[i], passage, row);
      }
      if (row.marks.size() + row.bars.size() > kMaxInRow || in_sheet_ > kMaxInSheet)
        return TooFine();
    }
    return absl::OkStatus();
  }

  double BucketOf(double frame) const {
    if (request_.bucket() == 0) return std::nearbyint(frame / curve::kOnKeyDistance);
    return std::floor(frame / request_.bucket());
  }

  void AddMark(const curve::Key& key, const Passage& passage, Row& row) {
    const std::optional<double> frame = passage.Plays(key.frame);
    if (!frame) return;
    const auto [at, is_new] =
        row.marks.try_emplace(BucketOf(*frame), Mark{*frame, *frame, 0, key.type});
    Mark& mark = at->second;
    mark = {std::min(mark.first, *frame), std::max(mark.last, *frame), mark.key_count + 1,
            eval::MoreProminent(mark.type, key.type)};
    in_sheet_ += is_new ? 1 : 0;
  }

  void AddBar(const model::Record& channel, const model::Path& path, const curve::Key& key,
              double next, const Passage& passage, Row& row) {
    const double from = std::max(key.frame, passage.start);
    const double to = std::min(next, passage.end);
    // Only a key that plays can give a bar without length.
    if (from > to || (from == to && (key.frame != from || next == from || !passage.Plays(from))))
      return;
    const auto [start, end] =
        std::minmax({std::clamp(passage.ToTop(from), range_.start(), range_.end()),
                     std::clamp(passage.ToTop(to), range_.start(), range_.end())});
    const auto [at, is_new] = row.bars.try_emplace({path.property, BucketOf(start)});
    v1::ValueBar& bar = at->second;
    if (is_new || start < bar.frames().start()) {
      bar.set_path(path.property);
      bar.set_kind(channel.channel().kind());
      model::HasNames(bar.kind()) ? bar.set_name(channel.NameOf(key.value))
                                  : bar.set_number(key.value);
      bar.mutable_frames()->set_start(start);
    }
    bar.mutable_frames()->set_end(is_new ? end : std::max(end, bar.frames().end()));
    bar.set_mixed(!is_new);
    in_sheet_ += is_new ? 1 : 0;
  }

  const model::Referent& animation_;
  const v1::SummarizeKeysRequest& request_;
  const v1::FrameRange& range_;
  const model::ChannelMatcher matcher_;
  const std::vector<RecordPtr> layers_;
  const std::vector<RecordPtr> slots_;
  absl::flat_hash_map<std::string, int> layer_positions_;
  RecordPtr only_layer_;
  RecordPtr only_strip_;
  std::map<std::tuple<int, int, std::string>, Row> rows_;
  int64_t room_ = model::kMaxChannelsInEvaluation;
  int64_t values_read_ = 0;
  int64_t in_sheet_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<v1::SummaryRow>> SummarizeKeys(const model::Snapshot& snapshot,
                                                          const v1::SummarizeKeysRequest& request) {
  RETURN_IF_ERROR(model::CheckEnum(request.grouping(), v1::Grouping_MAX, "the grouping"));
  RETURN_IF_ERROR(model::CheckRange(request.range()));
  if (request.bucket() != 0 && !(std::isfinite(request.bucket()) && request.bucket() >= 1e-6)) {
    return model::InvalidValue("the bucket is ", request.bucket(),
                               " frames; it must be 0, or at least 1e-6");
  }
  v1::ChannelSelector selector = request.channels();
  ASSIGN_OR_RETURN(const model::BlockPtr animation, FindAnimation(snapshot, selector.animation()));
  RecordPtr layer;
  RecordPtr strip;
  if (!selector.layer().empty()) {
    ASSIGN_OR_RETURN(layer, FindLayer(*animation, selector.layer()));
  }
  if (!selector.strip().empty()) {
    ASSIGN_OR_RETURN(strip, FindStrip(*animation, selector.strip()));
  }
  RETURN_IF_ERROR(ResolveSelector(snapshot, *animation, selector));
  ASSIGN_OR_RETURN(model::ChannelMatcher matcher,
                   model::ChannelMatcher::Make(*animation, selector));
  std::optional<v1::FrameRange> range = request.range();
  if (!request.has_range()) {
    ASSIGN_OR_RETURN(range, KeyRangeOf(snapshot, *animation));
  }
  if (!range) return std::vector<v1::SummaryRow>();
  const model::Referent subject{snapshot, animation};
  Sheet sheet(subject, request, *range, std::move(matcher));
  RETURN_IF_ERROR(sheet.Fill(layer, strip));
  return std::move(sheet).Finish();
}

}  // namespace pegbar::tools
