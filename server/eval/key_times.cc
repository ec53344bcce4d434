#include "server/eval/key_times.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "server/eval/mask.h"
#include "server/eval/timeline.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/key_tree.h"
#include "server/model/limits.h"

namespace pegbar::eval {
namespace {

constexpr double kMaxStepsInSearch = 300'000;
constexpr int64_t kMostKeysRead = 20'000'000;
constexpr int64_t kValuesInRead = 16'384;

// One channel in one passage.
struct Stretch {
  size_t performer;
  const BoundChannel& channel;
  const Passage& passage;
  model::KeyTree tree;
  model::KeySpan unread;
};

// Whether any of its components gets through all the masks.
bool Passes(const BoundChannel& channel, std::span<const Mask* const> masks, const Figure& figure) {
  if (masks.empty()) return true;
  const Property* property = figure.Find(*channel.name);
  if (!property) return false;
  const int first = channel.record->path.index.value_or(0);
  const int end = std::min<int>(first + channel.record->channel().width(), property->width);
  for (int c = first; c < end; ++c) {
    const auto weight = [&](const Mask* m) { return m->WeightOf(property->first_component + c); };
    if (std::ranges::count(masks, 0.0F, weight) == 0) return true;
  }
  return false;
}

// One for a joint that is not there shows only among property values.
bool IsPosed(const Name& name, const Figure& figure) {
  const std::string& joint = name.path.joint;
  return joint.empty() || (figure.joints && figure.joints->position_by_name.contains(joint));
}

// The passage's frame that evaluation reaches from one at the top, or NaN outside its strips.
double FromTop(const Passage& passage, double frame) {
  if (passage.outer) frame = FromTop(*passage.outer, frame);
  if (!passage.strip) return frame;
  const model::Timing& timing = passage.strip->timing;
  if (std::isnan(frame) || frame < timing.start || frame > timing.end) return NAN;
  return (passage.curve ? timing.AtCurveValue(passage.curve->At(frame)) : timing.At(frame)).frame;
}

// A mapped frame is rounded. For a key at an end of a repeat or strip, it may so fall just outside,
// where another pose shows.
double Settle(const Passage& passage, double key, double frame) {
  for (const double nudge : {0.0, 0x1p-27, -0x1p-27, 0x1p-20, -0x1p-20, 0x1p-16, -0x1p-16}) {
    if (std::abs(FromTop(passage, frame + nudge) - key) <= 0.01) return frame + nudge;
  }
  return frame;
}

class KeyReader {
 public:
  KeyReader(const model::Snapshot& snapshot, const Program& program, const KeyFilter& filter)
      : snapshot_(snapshot), program_(program), filter_(filter) {}

  absl::Status Walk(double start, double end, double max_steps,
                    absl::FunctionRef<absl::Status(Stretch&)> visit) {
    const bool of_values = program_.layout.format() == v1::POSE_FORMAT_PROPERTY_VALUES;
    for (size_t i = 0; i < program_.performers.size(); ++i) {
      const Performer& performer = program_.performers[i];
      const auto counts = [&](const BoundChannel& channel) {
        const Name* name = channel.name->outermost;
        return name && (of_values || IsPosed(*name, performer.figure)) &&
               (!filter_.channels || filter_.channels(i, channel));
      };
      const auto has_any = [&](const Source& s) { return std::ranges::any_of(s.channels, counts); };
      if (!performer.score || std::ranges::none_of(performer.score->sources, has_any)) continue;
      const auto on_source = [&](const Source& source, const Passage& passage) -> absl::Status {
        if (source.channels.empty()) return absl::OkStatus();
        ASSIGN_OR_RETURN(const std::vector<const Mask*> masks, MasksAbove(passage, performer));
        for (const BoundChannel& channel : source.channels) {
          if (!counts(channel) || !Passes(channel, masks, performer.figure)) continue;
          Stretch stretch{i, channel, passage, {snapshot_, *channel.record}};
          ASSIGN_OR_RETURN(stretch.unread, KeysWithin(stretch.tree, passage));
          RETURN_IF_ERROR(visit(stretch));
        }
        return model::CheckCancelled();
      };
      RETURN_IF_ERROR(WalkTimeline(snapshot_, *performer.score, performer.OwnFrame(start),
                                   performer.OwnFrame(end),
                                   {&program_.stack, on_source, nullptr, max_steps}));
    }
    return absl::OkStatus();
  }

  // Reads up to `count` more keys from one end of the stretch, and returns those that count.
  absl::StatusOr<std::vector<KeyTime>> Read(Stretch& stretch, int64_t count, bool from_start) {
    model::KeySpan& unread = stretch.unread;
    count =
        std::min({count, unread.size(), kValuesInRead / stretch.channel.record->channel().width()});
    read_ += count;
    if (read_ > kMostKeysRead)
      return model::LimitExceeded("the range holds too many keys; ask for fewer frames");
    const int64_t begin = from_start ? unread.begin : unread.end - count;
    from_start ? unread.begin += count : unread.end -= count;
    ASSIGN_OR_RETURN(const model::KeyRun keys, stretch.tree.Read({begin, begin + count}));
    std::vector<KeyTime> times;
    for (const curve::Key& key : keys.curve(0)) {
      if (filter_.types != 0 && (filter_.types >> static_cast<int>(key.type) & 1) == 0) continue;
      const std::optional<double> frame = stretch.passage.Plays(key.frame);
      if (!frame) continue;
      const double settled = Settle(stretch.passage, key.frame, *frame);
      times.push_back({program_.performers[stretch.performer].QueryFrame(settled), key.type});
    }
    return times;
  }

 private:
  absl::StatusOr<std::vector<const Mask*>> MasksAbove(const Passage& passage,
                                                      const Performer& performer) {
    std::vector<const Mask*> masks;
    for (const Passage* at = &passage; at; at = at->outer) {
      if (!at->layer || at->layer->settings().mask().empty()) continue;
      const auto [entry, is_new] = masks_.try_emplace(at->layer);
      if (is_new) {
        ASSIGN_OR_RETURN(entry->second, Mask::Make(*at->layer, performer.figure));
      }
      masks.push_back(&entry->second);
    }
    return masks;
  }

  const model::Snapshot& snapshot_;
  const Program& program_;
  const KeyFilter& filter_;
  std::map<const ScoreLayer*, Mask> masks_;
  int64_t read_ = 0;
};

// Keeps the `count` nearest frames of one side, nearest first. Frames that count as one are one.
void KeepNearest(std::vector<double>& frames, double from, size_t count) {
  std::ranges::sort(frames, {}, [&](double frame) { return std::abs(frame - from); });
  const auto same = [](double a, double b) { return std::abs(a - b) <= curve::kOnKeyDistance; };
  frames.erase(std::ranges::unique(frames, same).begin(), frames.end());
  frames.resize(std::min(frames.size(), count));
}

}  // namespace

curve::KeyType MoreProminent(curve::KeyType a, curve::KeyType b) {
  constexpr std::array kByType = {0, 4, 3, 5, 2, 1};
  return kByType[static_cast<size_t>(b)] > kByType[static_cast<size_t>(a)] ? b : a;
}

absl::Status VisitKeys(
    const model::Snapshot& snapshot, const Program& program, double start, double end,
    const KeyFilter& filter,
    absl::FunctionRef<absl::Status(size_t performer, const BoundChannel&, std::span<const KeyTime>)>
        visit) {
  KeyReader reader(snapshot, program, filter);
  return reader.Walk(start, end, TimelineWalk().max_steps, [&](Stretch& stretch) -> absl::Status {
    while (stretch.unread.size() > 0) {
      ASSIGN_OR_RETURN(const std::vector<KeyTime> times, reader.Read(stretch, kValuesInRead, true));
      RETURN_IF_ERROR(visit(stretch.performer, stretch.channel, times));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<NearestKeys> FindNearestKeys(const model::Snapshot& snapshot, const Program& program,
                                            double frame, double direction, size_t count,
                                            const KeyFilter& filter) {
  NearestKeys nearest;
  KeyReader reader(snapshot, program, filter);
  const auto add_nearest = [&](Stretch& stretch) -> absl::Status {
    const Passage& passage = stretch.passage;
    const bool from_start =
        (passage.ToTop(passage.end) - passage.ToTop(passage.start)) * direction >= 0;
    std::vector<double> found;
    for (auto more = static_cast<int64_t>(count) + 2;
         stretch.unread.size() > 0 && found.size() < count;
         more = std::min(2 * more, kValuesInRead)) {
      ASSIGN_OR_RETURN(const std::vector<KeyTime> times, reader.Read(stretch, more, from_start));
      for (const KeyTime& time : times) {
        if ((time.frame - frame) * direction > curve::kOnKeyDistance) found.push_back(time.frame);
      }
      KeepNearest(found, frame, count);
    }
    nearest.frames.insert(nearest.frames.end(), found.begin(), found.end());
    KeepNearest(nearest.frames, frame, count);
    return absl::OkStatus();
  };
  // It looks ever further out, since a loop has no end.
  for (double near = 0; nearest.frames.size() < count && near < 2 * model::kMaxFrame;) {
    const double far = std::max(256.0, 8 * near);
    const auto frame_at = [&](double distance) {
      return std::clamp(frame + direction * distance, -model::kMaxFrame, model::kMaxFrame);
    };
    const std::vector<double> sure = nearest.frames;
    const absl::Status status =
        reader.Walk(std::min(frame_at(near), frame_at(far)),
                    std::max(frame_at(near), frame_at(far)), kMaxStepsInSearch, add_nearest);
    // A loop without such keys in it would be followed for ever.
    if (near > 0 && absl::IsOutOfRange(status)) return NearestKeys{sure, true};
    RETURN_IF_ERROR(status);
    near = far;
  }
  return nearest;
}

}  // namespace pegbar::eval
