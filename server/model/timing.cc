#include "server/model/timing.h"

#include <algorithm>
#include <numeric>

#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"

namespace pegbar::model {
namespace {

struct Extent {
  double start = HUGE_VAL;
  double end = -HUGE_VAL;

  bool empty() const { return start > end; }
  void Add(const Extent& other) {
    start = std::min(start, other.start);
    end = std::max(end, other.end);
  }
  void Add(std::span<const RecordPtr> channels) {
    for (const RecordPtr& c : channels) Add({c->keys().first_frame(), c->keys().last_frame()});
  }

  std::optional<v1::FrameRange> ToRange() const {
    if (empty()) return std::nullopt;
    v1::FrameRange range;
    range.set_start(std::clamp(start, -kMaxFrame, kMaxFrame));
    range.set_end(std::clamp(end, -kMaxFrame, kMaxFrame));
    return range;
  }
};

// Measures what is instanced many times only once. A cycle, which a batch of edits may pass
// through, adds nothing.
class Surveyor {
 public:
  absl::StatusOr<Extent> OfLayers(const Snapshot& snapshot, const DataBlock& animation,
                                  const Id& parent, int depth) {
    const Digest key = DigestOf(animation.digest(), snapshot.identity(), parent);
    if (const auto [known, is_new] = known_.try_emplace(key); !is_new) return known->second;
    Extent extent;
    if (depth > kMaxNesting) return extent;
    for (const RecordPtr& layer : animation.ChildrenOf(parent)) {
      const Id& id = layer->layer().id();
      extent.Add(animation.Scan(ChannelPrefix(id, kOfLayer)));
      for (const RecordPtr& strip : animation.StripsOf(id)) {
        ASSIGN_OR_RETURN(const Extent own, OfStrip(snapshot, animation, strip->strip(), depth));
        extent.Add(own);
      }
      ASSIGN_OR_RETURN(const Extent children, OfLayers(snapshot, animation, id, depth + 1));
      extent.Add(children);
    }
    return known_[key] = extent;
  }

  absl::StatusOr<Extent> OfSource(const Snapshot& snapshot, const DataBlock& animation,
                                  const v1::Strip& strip, int depth) {
    if (strip.has_animation()) {
      ASSIGN_OR_RETURN(const Referent source, Follow(snapshot, strip.animation().source()));
      return OfLayers(source.snapshot, *source.block, {}, depth + 1);
    }
    const Id& holder = strip.has_reference() ? strip.reference().strip() : strip.id();
    ASSIGN_OR_RETURN(Extent extent, OfLayers(snapshot, animation, holder, depth + 1));
    for (const RecordPtr& slot : animation.Scan(kSlotPrefix)) {
      extent.Add(animation.Scan(ChannelPrefix(holder, slot->slot().id())));
    }
    return extent;
  }

 private:
  absl::StatusOr<Extent> OfStrip(const Snapshot& snapshot, const DataBlock& animation,
                                 const v1::Strip& strip, int depth) {
    ASSIGN_OR_RETURN(const Extent source, OfSource(snapshot, animation, strip, depth));
    if (source.empty()) return source;
    if (strip.has_start() && strip.has_end()) return Extent{strip.start(), strip.end()};
    ASSIGN_OR_RETURN(const Timing timing, TimingOf(snapshot, animation, strip));
    Extent extent;
    extent.Add(animation.Scan(ChannelPrefix(strip.id(), kOfStrip)));
    if (!animation.OwnChannel(strip.id(), kTimePath)) {
      const Extent played = timing.ranged ? Extent{0, timing.length * timing.repeat} : source;
      extent.Add({timing.FrameAfter(played.start), timing.FrameAfter(played.end)});
    }
    if (strip.has_start()) extent.Add({strip.start(), strip.start()});
    if (strip.has_end()) extent.Add({strip.end(), strip.end()});
    return Extent{std::clamp(extent.start, timing.start, timing.end),
                  std::clamp(extent.end, timing.start, timing.end)};
  }

  absl::flat_hash_map<Digest, Extent> known_;
};

}  // namespace

RateChange::RateChange(const v1::FrameRate& from, const v1::FrameRate& to) {
  const int64_t numerator = int64_t{to.numerator()} * from.denominator();
  const int64_t denominator = int64_t{to.denominator()} * from.numerator();
  const int64_t common = std::gcd(numerator, denominator);
  numerator_ = static_cast<double>(numerator / common);      // NOLINT(bugprone-integer-division)
  denominator_ = static_cast<double>(denominator / common);  // NOLINT(bugprone-integer-division)
}

Timing::Timing(const v1::Strip& strip, const RateChange& to_source)
    : start(strip.has_start() ? strip.start() : -HUGE_VAL),
      end(strip.has_end() ? strip.end() : HUGE_VAL),
      offset(strip.offset()),
      speed(strip.speed()),
      rate(to_source),
      ranged(strip.has_source_range()),
      first(strip.source_range().start()),
      length(strip.source_range().end() - first),
      repeat(strip.repeat()),
      loop(strip.loop()),
      reverse(strip.reverse()),
      plain(!ranged && offset == 0 && speed == 1 && rate.none()) {}

Timing::Moment Timing::Wrap(double progress) const {
  const double cycle = std::floor((progress + 1e-9) / length);
  return {std::clamp(progress - cycle * length, 0.0, length), cycle};
}

Timing::Moment Timing::Map(double frame) const {
  const double progress = rate.Forward((frame - offset) * speed);
  if (!ranged) return {Snap(std::clamp(progress, -kMaxFrame, kMaxFrame))};
  if (length <= 1e-6) return {first};
  Moment phase = Wrap(loop ? progress : std::clamp(progress, 0.0, length * repeat));
  if (!loop && phase.cycle >= repeat) phase = {length, phase.cycle - 1};
  return {Snap(first + (reverse ? length - phase.frame : phase.frame)), phase.cycle};
}

Timing::Moment Timing::AtCurveValue(double value) const {
  const double frame = Snap(std::clamp(rate.Forward(value), -kMaxFrame, kMaxFrame));
  if (!ranged) return {frame};
  if (!loop || length <= 1e-6) return {std::clamp(frame, first, first + length)};
  const Moment phase = Wrap(frame - first);
  return {Snap(first + phase.frame), phase.cycle};
}

absl::StatusOr<Timing> TimingOf(const Snapshot& snapshot, const DataBlock& animation,
                                const v1::Strip& strip) {
  if (!strip.has_animation()) return Timing(strip, {});
  ASSIGN_OR_RETURN(const Referent source, Follow(snapshot, strip.animation().source()));
  return Timing(strip, {RateOf(animation), RateOf(*source.block)});
}

RecordPtr HolderOfContent(const DataBlock& animation, const RecordPtr& strip) {
  if (!strip->strip().has_reference()) return strip;
  return animation.Find(StripKey(strip->strip().reference().strip()));
}

absl::StatusOr<std::optional<v1::FrameRange>> KeyRangeOf(const Snapshot& snapshot,
                                                         const DataBlock& animation) {
  ASSIGN_OR_RETURN(const Extent extent, Surveyor().OfLayers(snapshot, animation, {}, 1));
  return extent.ToRange();
}

absl::StatusOr<std::optional<v1::FrameRange>> SourceKeyRange(const Snapshot& snapshot,
                                                             const DataBlock& animation,
                                                             const v1::Strip& strip) {
  ASSIGN_OR_RETURN(const Extent extent, Surveyor().OfSource(snapshot, animation, strip, 0));
  return extent.ToRange();
}

absl::StatusOr<v1::DataBlock> ToMessage(const Snapshot& snapshot, const DataBlock& block) {
  v1::DataBlock message = block.settings();
  ASSIGN_OR_RETURN(const std::optional<v1::FrameRange> range, KeyRangeOf(snapshot, block));
  if (range) *message.mutable_animation()->mutable_key_range() = *range;
  ASSIGN_OR_RETURN(const int64_t users, snapshot.UserCount(block.id()));
  message.set_user_count(users);
  message.set_newest_version(NewestVersion(block));
  return message;
}

}  // namespace pegbar::model
