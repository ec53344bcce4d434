#include "server/library/authors.h"

#include <algorithm>
#include <map>
#include <set>

#include "server/edit/footprint.h"
#include "server/library/history_reads.h"
#include "server/model/error.h"
#include "server/model/frozen.h"
#include "server/model/key_tree.h"

namespace pegbar::library {
namespace {

using model::Revision;
using tools::ChangedPart;

constexpr int kMostAuthors = 16;
constexpr size_t kMostEntries = 100;

// As VisitCommits, but without those that were taken back by `through`, and those that took them
// back. A commit that takes back one up to `since` is a change like any other.
absl::Status VisitLasting(const Reader& reader, const model::Id& block, Revision since,
                          Revision through,
                          absl::FunctionRef<bool(Revision, const records::LogEntry&)> visit) {
  std::set<Revision> reverted;
  return VisitCommits(reader, block, through,
                      [&](Revision revision, const records::LogEntry& entry) {
                        if (revision <= since) return false;
                        if (reverted.erase(revision) > 0) return true;
                        if (entry.reverts() <= since) return visit(revision, entry);
                        reverted.insert(entry.reverts());
                        return true;
                      });
}

// `touched` is a path within a Record, and `field` one within its settings.
bool Bears(std::string_view touched, const v1::FieldDifference& field) {
  constexpr std::string_view kSettings = ".settings.";
  const size_t start = touched.find(kSettings);
  if (start == std::string_view::npos) {
    if (touched.ends_with(".rank")) return field.field() == "position";
    return !touched.starts_with("header.joint") || field.field() == "skeleton.joints";
  }
  const std::string own = model::Text(touched.substr(start + kSettings.size()), ".");
  const std::string other = field.field() + ".";
  return own.starts_with(other) || other.starts_with(own);
}

bool Bears(const records::Touch& touch, const ChangedPart& part) {
  const v1::PartDifference& difference = part.difference;
  if (std::ranges::binary_search(part.within, touch.record())) return true;
  if (edit::IsWhole(touch)) return model::Encloses(touch.record(), part.record);
  if (touch.record() != part.record) return false;
  if (difference.kind() != v1::CHANGE_KIND_UPDATED) return true;
  for (const std::string& touched : touch.fields()) {
    if (std::ranges::any_of(difference.fields(), [&](const auto& f) { return Bears(touched, f); }))
      return true;
  }
  return std::ranges::any_of(difference.key_frames(), [&](const v1::FrameRange& keys) {
    const auto range =
        std::ranges::lower_bound(touch.frames(), keys.start(), {}, &v1::FrameRange::end);
    return range != touch.frames().end() && range->start() <= keys.end();
  });
}

void AddAuthor(const v1::HistoryEntry& entry, v1::PartDifference& part) {
  if (entry.author().empty()) return;
  if (part.revision() == 0) part.set_revision(entry.revision());
  if (part.authors_size() < kMostAuthors && std::ranges::count(part.authors(), entry.author()) == 0)
    part.add_authors(entry.author());
}

using PartsByRecord = std::multimap<std::string, ChangedPart*, std::less<>>;

// Those that a commit bears on. It may have removed a layer or strip with their channels.
std::set<ChangedPart*> TouchedBy(const records::LogEntry& entry, const model::Id& block,
                                 const PartsByRecord& parts) {
  std::set<ChangedPart*> touched;
  for (const records::Touch& touch : entry.footprint()) {
    if (touch.data_block() != block) continue;
    auto [first, last] = parts.equal_range(touch.record());
    if (edit::IsWhole(touch) && !touch.record().starts_with(model::kChannelPrefix))
      std::tie(first, last) = std::pair(parts.begin(), parts.end());
    for (; first != last; ++first) {
      if (Bears(touch, *first->second)) touched.insert(first->second);
    }
  }
  return touched;
}

// The keys on either side of a frame, or those on it.
absl::StatusOr<model::KeySpan> KeysAround(const model::KeyTree& tree, double frame) {
  ASSIGN_OR_RETURN(const model::KeySpan on,
                   tree.Find(frame - curve::kOnKeyDistance, frame + curve::kOnKeyDistance));
  return on.size() > 0 ? on : tree.Widen(on, 1);
}

// Credits the step to the latest change of the channels' keys around a frame, unless it has a later
// one. Adds their frames, and returns whether a draft has changed any.
absl::StatusOr<bool> CreditAround(const Reader& reader, const model::Referent& animation,
                                  std::span<const model::RecordPtr> channels, double frame,
                                  Revision through, v1::ExplanationStep& step,
                                  std::set<double>& frames) {
  bool drafted = false;
  for (const model::RecordPtr& channel : channels) {
    ASSIGN_OR_RETURN(model::KeySpan span, KeysAround({animation.snapshot, *channel}, frame));
    // A discrete channel's next key has no part in its value.
    if (model::IsDiscrete(channel->channel().kind())) span.end = std::min(span.end, span.begin + 1);
    ASSIGN_OR_RETURN(
        const v1::BlameKeysResponse blame,
        BlameKeys(reader, animation.snapshot, through, animation.block->id(), *channel, span));
    frames.insert(blame.frames().begin(), blame.frames().end());
    drafted |= std::ranges::count(blame.revisions(), 0) > 0;
    if (blame.entries().empty() || blame.entries(0).revision() < step.revision()) continue;
    step.set_revision(blame.entries(0).revision());
    step.set_author(blame.entries(0).author());
  }
  return drafted;
}

// A strip that plays keys has the author of those. Another step has that of its settings, among
// which its keyed influence counts.
absl::Status CreditKeys(const Reader& reader, const tools::StepOrigin& origin, Revision through,
                        v1::ExplanationStep& step) {
  const bool plays = !origin.channels.empty();
  const model::RecordPtr influence =
      step.strip().empty()
          ? origin.animation.block->OwnChannel(step.layer(), model::kInfluencePath)
          : origin.animation.block->OwnChannel(step.strip(), model::kStripInfluencePath);
  if (!plays && (!influence || step.author().empty())) return absl::OkStatus();
  std::set<double> frames;
  ASSIGN_OR_RETURN(
      const bool drafted,
      CreditAround(reader, origin.animation, plays ? std::span(origin.channels) : std::span(&influence, 1),
                   plays ? step.source_frame() : step.frame(), through, step, frames));
  if (drafted || step.author().empty()) {
    step.clear_author();
    step.clear_revision();
  }
  if (!plays) return absl::OkStatus();
  const auto later = frames.upper_bound(step.source_frame() + curve::kOnKeyDistance);
  const bool on_key =
      later != frames.begin() && *std::prev(later) >= step.source_frame() - curve::kOnKeyDistance;
  if (later != frames.begin()) step.add_key_frames(*std::prev(later));
  if (later != frames.end() && !on_key) step.add_key_frames(*later);
  return absl::OkStatus();
}

absl::StatusOr<bool> IsDrafted(const tools::StepOrigin& origin) {
  const model::Snapshot& snapshot = origin.animation.snapshot;
  if (!snapshot.overlay() || !snapshot.state().empty()) return false;
  ASSIGN_OR_RETURN(const model::BlockPtr stored,
                   snapshot.With(nullptr).Block(origin.animation.block->id()));
  const model::RecordPtr old = stored ? stored->Find(origin.part->key) : nullptr;
  return !old || old->digest != origin.part->digest;
}

// Steps of one Animation, each with the key of its layer or strip.
using OpenSteps = std::vector<std::pair<std::string, v1::ExplanationStep*>>;

// In one pass through the log.
absl::Status CreditSettings(const Reader& reader, const model::Id& animation, Revision through,
                            OpenSteps& open) {
  const auto visit = [&](Revision revision, const records::LogEntry& entry) {
    std::erase_if(open, [&](const auto& each) {
      const auto touches = [&](const records::Touch& touch) {
        return touch.data_block() == animation &&
               (edit::IsWhole(touch) ? model::Encloses(touch.record(), each.first)
                                     : touch.record() == each.first);
      };
      if (std::ranges::none_of(entry.footprint(), touches)) return false;
      each.second->set_author(Outline(reader, revision, entry).author());
      if (!each.second->author().empty()) each.second->set_revision(revision);
      return true;
    });
    return !open.empty();
  };
  return VisitLasting(reader, animation, 0, through, visit);
}

}  // namespace

absl::StatusOr<std::optional<Revision>> RevisionShownBy(const Reader& reader,
                                                        const model::Snapshot& snapshot,
                                                        int number) {
  const model::Overlay* overlay = snapshot.overlay().get();
  while (overlay && overlay->state.empty()) overlay = overlay->beneath.get();
  if (!overlay) return snapshot.revision();
  ASSIGN_OR_RETURN(const records::State state, model::LoadState(snapshot, overlay->state));
  const model::Snapshot head = reader.Head();
  ASSIGN_OR_RETURN(const model::BlockPtr root, head.Block(state.root()));
  std::set<std::string, std::less<>> versions;
  for (const model::RecordPtr& record :
       root ? root->Scan(model::kVersionPrefix) : std::span<const model::RecordPtr>()) {
    if (record->version().state() == overlay->state &&
        (number == 0 || number == record->version().number()))
      versions.insert(record->key);
  }
  std::optional<Revision> published;
  const auto visit = [&](Revision revision, const records::LogEntry& entry) {
    for (const records::Touch& touch : entry.footprint()) {
      if (touch.data_block() == state.root() && edit::IsWhole(touch) &&
          versions.contains(touch.record()))
        published = revision;
    }
    return !published;
  };
  if (!versions.empty())
    RETURN_IF_ERROR(VisitLasting(reader, state.root(), 0, head.revision(), visit));
  return published;
}

absl::StatusOr<std::vector<v1::HistoryEntry>> Credit(const Reader& reader,
                                                     std::optional<Revision> before, Revision after,
                                                     const model::Id& unrelated,
                                                     std::vector<ChangedPart>& parts) {
  std::map<model::Id, PartsByRecord> blocks;
  for (ChangedPart& part : parts) {
    PartsByRecord& by_record = blocks[part.difference.data_block().id()];
    by_record.emplace(part.record, &part);
    for (const std::string& record : part.within) by_record.emplace(record, &part);
  }
  std::map<Revision, v1::HistoryEntry, std::greater<>> entries;
  for (auto& each : blocks) {
    const model::Id& block = each.first;
    PartsByRecord& open = each.second;
    const bool only_last = block == unrelated;
    if (!only_last && !before) continue;
    const auto visit = [&](Revision revision, const records::LogEntry& entry) {
      const std::set<ChangedPart*> touched = TouchedBy(entry, block, open);
      if (touched.empty()) return true;
      const v1::HistoryEntry shown = Outline(reader, revision, entry);
      for (ChangedPart* part : touched) AddAuthor(shown, part->difference);
      if (!shown.author().empty()) entries[revision] = shown;
      if (entries.size() > kMostEntries) entries.erase(std::prev(entries.end()));
      if (only_last)
        std::erase_if(open, [&](const auto& pair) { return touched.contains(pair.second); });
      return !open.empty();
    };
    const Revision other = only_last ? 0 : before.value_or(0);
    RETURN_IF_ERROR(
        VisitLasting(reader, block, std::min(other, after), std::max(other, after), visit));
  }
  std::vector<v1::HistoryEntry> newest;
  newest.reserve(entries.size());
  for (auto& [revision, entry] : entries) newest.push_back(std::move(entry));
  return newest;
}

absl::Status Credit(const Reader& reader, tools::Explanation& explanation) {
  absl::flat_hash_map<model::Digest, std::optional<Revision>> revisions;
  std::map<std::pair<model::Id, Revision>, OpenSteps> open;
  auto& steps = *explanation.response.mutable_steps();
  for (int i = 0; i < steps.size(); ++i) {
    const tools::StepOrigin& origin = explanation.origins[i];
    const auto [shown, is_new] = revisions.try_emplace(origin.animation.snapshot.identity());
    if (is_new) {
      ASSIGN_OR_RETURN(shown->second, RevisionShownBy(reader, origin.animation.snapshot));
    }
    ASSIGN_OR_RETURN(const bool drafted, IsDrafted(origin));
    if (drafted || !origin.channels.empty()) continue;
    open[{origin.animation.block->id(), shown->second.value_or(0)}].emplace_back(origin.part->key,
                                                                                 &steps[i]);
  }
  for (auto& [place, its_steps] : open)
    RETURN_IF_ERROR(CreditSettings(reader, place.first, place.second, its_steps));
  for (int i = 0; i < steps.size(); ++i) {
    const tools::StepOrigin& origin = explanation.origins[i];
    const Revision through = revisions[origin.animation.snapshot.identity()].value_or(0);
    RETURN_IF_ERROR(CreditKeys(reader, origin, through, steps[i]));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::library
