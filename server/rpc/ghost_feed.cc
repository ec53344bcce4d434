#include "server/rpc/ghost_feed.h"

#include "server/model/error.h"

namespace pegbar::rpc {
namespace {

// The same however the ghosts are cut into messages.
void AddToDigest(const v1::Poses& ghosts, model::Digest& digest) {
  const std::string_view values = ghosts.values();
  for (int i = 0; i < ghosts.frames_size(); ++i) {
    const size_t size = values.size() / ghosts.frames_size();
    digest = model::DigestOf(digest, ghosts.frames(i), values.substr(i * size, size));
  }
}

}  // namespace

void GhostFeed::SetQuery(v1::GhostQuery query) {
  if (!subject_.empty() && query.pose().subject() == subject_) {
    query.mutable_pose()->set_subject(query_.pose().subject());
  } else {
    subject_.clear();
  }
  query_ = std::move(query);
}

absl::StatusOr<bool> GhostFeed::Start(const model::Snapshot& snapshot, bool always) {
  if (!subject_.empty()) {
    ASSIGN_OR_RETURN(const model::BlockPtr subject, snapshot.Block(query_.pose().subject()));
    if (!subject) return model::NotFound(model::Quoted(subject_), " has been deleted");
  }
  ASSIGN_OR_RETURN(GhostSet set, GhostSet::Find(snapshot, query_));
  if (subject_.empty()) subject_ = query_.pose().subject();
  dependencies_ = set.program().dependencies;
  query_.mutable_pose()->set_subject(dependencies_.front());
  const v1::PoseLayout& layout = set.program().layout;
  const bool with_layout = layout.fingerprint() != layout_sent_;

  // A set of several messages is evaluated twice, so that no more than one of them is ever held.
  ASSIGN_OR_RETURN(v1::Poses first, set.Evaluate(0, with_layout));
  model::Digest digest;
  AddToDigest(first, digest);
  for (size_t seen = first.frames_size(); seen < set.size();) {
    ASSIGN_OR_RETURN(const v1::Poses part, set.Evaluate(seen, false));
    AddToDigest(part, digest);
    seen += part.frames_size();
  }
  if (!always && !with_layout && digest == digest_sent_) return false;

  digest_sent_ = digest;
  layout_sent_ = layout.fingerprint();
  message_.clear_layout();
  if (with_layout) *message_.mutable_layout() = layout;
  message_.set_revision(set.revision());
  message_.set_set_number(message_.set_number() + 1);
  message_.set_playhead(query_.playhead());
  set_ = std::move(set);
  ghosts_sent_ = 0;
  SetPart(std::move(first));
  return true;
}

absl::Status GhostFeed::Continue() {
  ASSIGN_OR_RETURN(v1::Poses part, set_->Evaluate(ghosts_sent_, false));
  message_.clear_layout();
  SetPart(std::move(part));
  return absl::OkStatus();
}

void GhostFeed::SetPart(v1::Poses ghosts) {
  ghosts_sent_ += ghosts.frames_size();
  *message_.mutable_ghosts() = std::move(ghosts);
  message_.set_continued(ghosts_sent_ < set_->size());
  if (!message_.continued()) set_.reset();
}

}  // namespace pegbar::rpc
