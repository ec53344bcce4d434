#include "server/rpc/ghost_feed.h"

#include <algorithm>

#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/rpc/ghosts.h"

namespace pegbar::rpc {
namespace {

constexpr size_t kBytesOfSameAs = 4;

}  // namespace

void GhostFeed::SetQuery(v1::GhostQuery query) {
  if (!subject_.empty() && query.pose().subject() == subject_) {
    query.mutable_pose()->set_subject(query_.pose().subject());
  } else {
    subject_.clear();
  }
  query_ = std::move(query);
  was_shown_ = false;
}

absl::StatusOr<bool> GhostFeed::Start(const library::Reader& reader, const model::Snapshot& head,
                                      bool always) {
  if (!query_.drafts().empty() && query_.ByteSizeLong() > model::kMaxStreamDraftBytes)
    return model::LimitExceeded("the drafts have ", query_.ByteSizeLong(),
                                " bytes, and a stream keeps at most 4 MiB");
  if (!subject_.empty()) {
    ASSIGN_OR_RETURN(const model::BlockPtr subject, head.Block(query_.pose().subject()));
    if (!subject) return model::NotFound(model::Quoted(subject_), " has been deleted");
  }
  ASSIGN_OR_RETURN(ghosts_, FindGhosts(reader, head.With(nullptr), head, query_, was_shown_));
  was_shown_ = true;
  RETURN_IF_ERROR(HoldRevisions(reader));
  const tools::GhostSet& set = *ghosts_.set;
  if (subject_.empty()) subject_ = query_.pose().subject();
  dependencies_ = set.Dependencies();
  knows_dependencies_ = set.knows_dependencies();
  query_.mutable_pose()->set_subject(dependencies_.front());

  v1::GhostSet& first = *message_.mutable_set() = set.outline();
  Held next{.layout = set.layout().fingerprint(), .value_layout = set.value_layout().fingerprint()};
  // Equal bytes in another format are another pose.
  next.format = set.layout().format();
  if (next.format != held_.format) held_ = {};
  next.all = model::DigestOf(next.layout, next.value_layout, first.SerializeAsString());
  if (next.layout != held_.layout) *first.mutable_layout() = set.layout();
  if (next.value_layout != held_.value_layout || held_.layout == 0)
    *first.mutable_value_layout() = set.value_layout();
  ASSIGN_OR_RETURN(const int room,
                   GhostsThatFit(set, first.ByteSizeLong() + kBytesOfSameAs * set.size()));
  RETURN_IF_ERROR(Compare(room, next));
  const bool is_new = always || next.all != held_.all;
  held_ = std::move(next);
  if (!is_new) return false;
  message_.set_revision(head.revision());
  message_.set_set_number(message_.set_number() + 1);
  message_.set_playhead(query_.playhead());
  message_.set_continued(!unsent_.empty());
  return true;
}

absl::Status GhostFeed::HoldRevisions(const library::Reader& reader) {
  auto keeper =
      ghosts_.revisions.empty() ? nullptr : std::make_unique<library::Reader>(reader.library());
  for (const model::Revision revision : ghosts_.revisions) RETURN_IF_ERROR(keeper->Hold(revision));
  keeper_ = std::move(keeper);
  return absl::OkStatus();
}

absl::Status GhostFeed::Compare(int room, Held& next) {
  tools::GhostSet& set = *ghosts_.set;
  v1::GhostSet& first = *message_.mutable_set();
  absl::flat_hash_map<model::Digest, int> by_numbers;
  for (int i = 0; i < std::ssize(held_.numbers); ++i) by_numbers.try_emplace(held_.numbers[i], i);
  unsent_.clear();
  model::Digester all;
  for (int i = 0; i < set.size(); ++i) {
    const model::Digest key = set.KeyOf(i);
    next.by_key.try_emplace(key, i);
    if (const auto known = held_.by_key.find(key); known != held_.by_key.end()) {
      first.mutable_ghosts(i)->set_same_as(known->second);
      all.Add(next.numbers.emplace_back(held_.numbers[known->second]));
      continue;
    }
    const size_t poses = first.poses().size();
    const size_t values = first.values().size();
    RETURN_IF_ERROR(set.Append(i, first));
    all.Add(next.numbers.emplace_back(
        model::DigestOf(std::string_view(first.poses()).substr(poses),
                        std::string_view(first.values()).substr(values))));
    // What does not fit is evaluated again later, so that no more than one message is ever held.
    if (const auto same = by_numbers.find(next.numbers.back()); same != by_numbers.end()) {
      first.mutable_ghosts(i)->set_same_as(same->second);
    } else if (room-- > 0) {
      continue;
    } else {
      unsent_.push_back(i);
    }
    first.mutable_poses()->resize(poses);
    first.mutable_values()->resize(values);
  }
  next.all = all.Add(next.all).Finish();
  return absl::OkStatus();
}

absl::Status GhostFeed::Continue() {
  ASSIGN_OR_RETURN(int room, GhostsThatFit(*ghosts_.set, 0));
  message_.mutable_set()->Clear();
  for (; room > 0 && !unsent_.empty(); --room, unsent_.pop_front())
    RETURN_IF_ERROR(ghosts_.set->Append(unsent_.front(), *message_.mutable_set()));
  message_.set_continued(!unsent_.empty());
  return absl::OkStatus();
}

void GhostFeed::Rest() {
  ghosts_.set.reset();
  message_.clear_set();
}

}  // namespace pegbar::rpc
