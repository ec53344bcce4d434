#include "server/edit/channel_editor.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "server/curve/handles.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/modifiers.h"

namespace pegbar::edit {
namespace {

using curve::HandleType;
using curve::Key;
using model::KeyRun;
using model::KeySpan;

// A change moves automatic handles this many keys away; further out it is below rounding.
constexpr int64_t kHandleReach = 32;
// Up to this many keys enter the footprint one by one, and more as one range.
constexpr size_t kKeysTouchedApart = 256;

constexpr std::array kSettings = {"extrapolation", "smoothing", "euler_order", "modifiers",
                                  "round_to_integer"};

bool Loops(const v1::Channel& settings) { return curve::MakesLoop(model::ModifiersOf(settings)); }

void GiveHandlesWhereNeeded(std::span<Key> keys) {
  for (size_t i = 0; i < keys.size(); ++i) {
    Key& key = keys[i];
    const bool curve_after = key.interpolation == curve::Interpolation::kBezier;
    const bool curve_before = i > 0 && keys[i - 1].interpolation == curve::Interpolation::kBezier;
    if ((curve_after && key.right_type == HandleType::kNone) ||
        (curve_before && key.left_type == HandleType::kNone)) {
      if (key.left_type == HandleType::kNone) key.left_type = HandleType::kAutoClamped;
      if (key.right_type == HandleType::kNone) key.right_type = HandleType::kAutoClamped;
    }
  }
}

// `has_ends` says that the run starts and ends as the channel does.
void PlaceHandles(const v1::Channel& settings, bool has_ends, KeyRun& run) {
  const curve::HandleRules rules{
      .extrapolation = static_cast<curve::Extrapolation>(settings.extrapolation()),
      .smoothing = static_cast<curve::Smoothing>(settings.smoothing()),
      .cyclic = has_ends && Loops(settings)};
  const auto has_handles = [](const Key& key) {
    return key.left_type != HandleType::kNone || key.right_type != HandleType::kNone;
  };
  for (int c = 0; c < run.width(); ++c) {
    GiveHandlesWhereNeeded(run.curve(c));
    if (std::ranges::any_of(run.curve(c), has_handles)) RecalculateHandles(run.curve(c), rules);
  }
}

// The old key from `first` on that a new key at `frame` replaces, or else the end. It is the
// nearest, unless the next new key is nearer to it still.
size_t FindReplaced(const KeyRun& old, size_t first, double frame, double next_frame) {
  size_t nearest = old.size();
  double distance = std::nextafter(kSameKeyDistance, 1.0);
  for (size_t i = first; i < old.size() && old.frame(i) <= frame + kSameKeyDistance; ++i) {
    if (std::abs(old.frame(i) - frame) >= distance) continue;
    distance = std::abs(old.frame(i) - frame);
    nearest = i;
  }
  const bool taken = nearest < old.size() && std::abs(old.frame(nearest) - next_frame) < distance;
  return taken ? old.size() : nearest;
}

}  // namespace

void FillDefaults(v1::Channel& channel) {
  if (channel.extrapolation() == v1::EXTRAPOLATION_UNSPECIFIED) {
    channel.set_extrapolation(v1::EXTRAPOLATION_CONSTANT);
  }
  if (channel.smoothing() == v1::SMOOTHING_UNSPECIFIED) {
    channel.set_smoothing(v1::SMOOTHING_CONTINUOUS_ACCELERATION);
  }
}

ChannelEditor::ChannelEditor(Transaction& transaction, model::Id block,
                             const model::Record& channel)
    : transaction_(transaction),
      block_(std::move(block)),
      key_(channel.key),
      settings_(channel.channel()),
      tree_(transaction.snapshot(), channel),
      choices_(channel) {}

void ChannelEditor::Touch(std::span<const double> frames) {
  if (frames.size() > kKeysTouchedApart) {
    transaction_.footprint().AddFrames(block_, key_, frames.front(), frames.back());
    return;
  }
  for (const double frame : frames) transaction_.footprint().AddFrames(block_, key_, frame, frame);
}

absl::Status ChannelEditor::Insert(std::span<const double> frames, MakeKey make) {
  return frames.empty() ? absl::OkStatus() : InsertPart(frames, 0, make);
}

absl::Status ChannelEditor::InsertPart(std::span<const double> frames, size_t first_index,
                                       MakeKey make) {
  ASSIGN_OR_RETURN(KeySpan span,
                   tree_.Find(frames.front() - kSameKeyDistance, frames.back() + kSameKeyDistance));
  // A few keys spread over a long channel go in separately, so that what is between stays unread.
  const size_t half = frames.size() / 2;
  if (half > 0 && span.size() > 512 + 8 * std::ssize(frames) &&
      frames[half] - frames[half - 1] > 2 * kSameKeyDistance) {
    RETURN_IF_ERROR(InsertPart(frames.first(half), first_index, make));
    return InsertPart(frames.subspan(half), first_index + half, make);
  }
  span = tree_.Widen(span, 2);
  ASSIGN_OR_RETURN(const KeyRun old, tree_.Read(span));
  KeyRun merged(old.width());
  std::vector<double> landed;
  size_t next_old = 0;
  for (size_t i = 0, group_end = 0; i < frames.size(); i = group_end) {
    while (group_end < frames.size() && frames[group_end] == frames[i]) ++group_end;
    const size_t kept = next_old;
    while (next_old < old.size() && old.frame(next_old) < frames[i] - kSameKeyDistance) ++next_old;
    const double next_frame = group_end < frames.size() ? frames[group_end] : HUGE_VAL;
    const size_t replaced = FindReplaced(old, next_old, frames[i], next_frame);
    const double frame = replaced < old.size() ? old.frame(replaced) : frames[i];
    while (next_old < old.size() && old.frame(next_old) < frame) ++next_old;
    // One key on a jump replaces the later of its two, from which the curve goes on.
    if (group_end == i + 1 && next_old + 1 < old.size() && old.frame(next_old + 1) == frame)
      ++next_old;
    merged.Append(old, kept, next_old);
    for (size_t k = i; k < group_end; ++k) {
      const bool replaces = next_old < old.size() && old.frame(next_old) == frame;
      make({first_index + k, old, next_old, replaces}, merged);
      for (int c = 0; c < merged.width(); ++c) merged.curve(c).back().frame = frame;
      next_old += replaces ? 1 : 0;
    }

    landed.push_back(frame);
  }
  merged.Append(old, next_old, old.size());
  Touch(landed);
  return Replace(span, merged);
}

absl::Status ChannelEditor::Erase(KeySpan span) {
  if (span.size() == 0) return absl::OkStatus();
  if (std::cmp_less_equal(span.size(), kKeysTouchedApart)) {
    ASSIGN_OR_RETURN(const KeyRun erased, tree_.Read(span));
    for (const Key& key : erased.curve(0)) Touch({&key.frame, 1});
  } else {
    ASSIGN_OR_RETURN(const KeyRun first, tree_.Read({span.begin, span.begin + 1}));
    ASSIGN_OR_RETURN(const KeyRun last, tree_.Read({span.end - 1, span.end}));
    transaction_.footprint().AddFrames(block_, key_, first.frame(0), last.frame(0));
  }
  return Replace(span, KeyRun(settings_.width()));
}

absl::Status ChannelEditor::Overwrite(KeySpan span, const KeyRun& keys) {
  std::vector<double> frames(keys.size());
  std::ranges::transform(keys.curve(0), frames.begin(), &Key::frame);
  Touch(frames);
  return Replace(span, keys);
}

absl::Status ChannelEditor::Replace(KeySpan span, const KeyRun& keys) {
  if (model::HasNames(settings_.kind())) {
    ASSIGN_OR_RETURN(const KeyRun replaced, tree_.Read(span));
    choices_.Count(replaced, -1);
    choices_.Count(keys, 1);
  }
  const KeySpan window = tree_.Widen(span, 2 * kHandleReach);
  const bool reaches_an_end = window.begin == 0 || window.end == tree_.size();
  RETURN_IF_ERROR(ReplaceNear(span, keys));
  return reaches_an_end && Loops(settings_) ? SmoothSeam() : absl::OkStatus();
}

// Solves the two ends of a loop together, as if what lies far between them were not there.
absl::Status ChannelEditor::SmoothSeam() {
  const int64_t size = tree_.size();
  if (size <= 4 * kHandleReach) {
    ASSIGN_OR_RETURN(const KeyRun all, tree_.Read({0, size}));
    return ReplaceNear({0, size}, all);
  }
  ASSIGN_OR_RETURN(KeyRun ends, tree_.Read({0, 2 * kHandleReach}));
  ASSIGN_OR_RETURN(const KeyRun last, tree_.Read({size - 2 * kHandleReach, size}));
  ends.Append(last);
  PlaceHandles(settings_, true, ends);
  for (const bool at_start : {true, false}) {
    KeyRun solved(ends.width());
    solved.Append(ends, at_start ? 0 : 3 * kHandleReach, at_start ? kHandleReach : ends.size());
    const int64_t begin = at_start ? 0 : size - kHandleReach;
    RETURN_IF_ERROR(tree_.Splice({begin, begin + kHandleReach}, solved, transaction_.chunks()));
  }
  return absl::OkStatus();
}

absl::Status ChannelEditor::ReplaceNear(KeySpan span, const KeyRun& keys) {
  // The window is solved as if it were the whole curve, which is wrong only near its cut ends.
  const KeySpan window = tree_.Widen(span, 2 * kHandleReach);
  ASSIGN_OR_RETURN(const KeyRun before, tree_.Read({window.begin, span.begin}));
  ASSIGN_OR_RETURN(const KeyRun after, tree_.Read({span.end, window.end}));
  KeyRun run = before;
  run.Append(keys);
  run.Append(after);
  PlaceHandles(settings_, window.size() == tree_.size(), run);

  const size_t reach = kHandleReach;
  size_t kept_before = before.size() - std::min(before.size(), reach);
  while (kept_before < before.size() && run.SameKey(kept_before, before, kept_before)) {
    ++kept_before;
  }
  size_t kept_after = after.size() - std::min(after.size(), reach);
  while (kept_after < after.size() &&
         run.SameKey(run.size() - 1 - kept_after, after, after.size() - 1 - kept_after)) {
    ++kept_after;
  }
  KeyRun changed(run.width());
  changed.Append(run, kept_before, run.size() - kept_after);
  const KeySpan replaced{window.begin + static_cast<int64_t>(kept_before),
                         window.end - static_cast<int64_t>(kept_after)};
  return tree_.Splice(replaced, changed, transaction_.chunks());
}

absl::Status ChannelEditor::SetField(const v1::Channel& values, const std::string& path) {
  const v1::Channel old = settings_;
  CopyField(values, path, settings_);
  FillDefaults(settings_);
  transaction_.footprint().AddField(block_, key_, "channel.settings." + path);
  if (old.smoothing() != settings_.smoothing()) {
    const KeySpan all{0, tree_.size()};
    ASSIGN_OR_RETURN(const KeyRun keys, tree_.Read(all));
    return Replace(all, keys);
  }
  if (old.extrapolation() == settings_.extrapolation() && Loops(old) == Loops(settings_)) {
    return absl::OkStatus();
  }
  // These two bear on the handles at the ends alone.
  const KeyRun none(settings_.width());
  RETURN_IF_ERROR(Replace({0, 0}, none));
  return Replace({tree_.size(), tree_.size()}, none);
}

absl::Status ChannelEditor::TakeSettings(const v1::Channel& values) {
  for (const char* path : kSettings) {
    v1::Channel changed = settings_;
    CopyField(values, path, changed);
    if (model::Serialize(changed) != model::Serialize(settings_))
      RETURN_IF_ERROR(SetField(values, path));
  }
  return absl::OkStatus();
}

absl::Status ChannelEditor::Save() {
  if (tree_.size() == 0) {
    for (const char* path : kSettings) {
      transaction_.footprint().AddField(block_, key_, model::Text("channel.settings.", path));
    }
    return transaction_.Remove(block_, key_);
  }
  if (tree_.size() > model::kMaxKeysInChannel) {
    return model::LimitExceeded("channel ", model::Quoted(settings_.path()), " would have ",
                                tree_.size(), " keys; the limit is ", model::kMaxKeysInChannel);
  }
  records::Record record;
  *record.mutable_channel()->mutable_settings() = settings_;
  *record.mutable_channel()->mutable_keys() = tree_.root();
  RETURN_IF_ERROR(choices_.WriteTo(*record.mutable_channel()));
  return transaction_.Put(block_, std::move(record));
}

}  // namespace pegbar::edit
