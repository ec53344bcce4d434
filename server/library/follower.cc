#include "server/library/follower.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "server/library/key_spaces.h"
#include "server/library/locks.h"
#include "server/library/presences.h"
#include "server/library/tokens.h"
#include "server/model/error.h"

namespace pegbar::library {
namespace {

// That of the leases whose keys start with `prefix`.
storage::Mark MarkOf(const storage::SharedState& state, std::string_view prefix) {
  const auto found = state.leases.find(storage::LeaseFamily(prefix));
  return found == state.leases.end() ? 0 : found->second;
}

}  // namespace

absl::Status Follower::CatchUp() {
  const int64_t begun_before = polls_begun_;
  absl::MutexLock lock(&polling_);
  if (polls_begun_ > begun_before) return last_poll_;
  ++polls_begun_;
  const absl::StatusOr<storage::SharedState> state = sharing_.Poll();
  last_poll_ = state.ok() ? Reach(*state) : state.status();
  return last_poll_;
}

absl::Status Follower::TakeTurn() {
  ASSIGN_OR_RETURN(const storage::SharedState state, sharing_.TakeTurn());
  absl::Status status = Reach(state);
  if (!status.ok()) EndTurn();
  return status;
}

absl::Status Follower::Reload(const storage::SharedState& state, std::string_view prefix,
                              absl::FunctionRef<absl::Status()> load) {
  const storage::Mark mark = MarkOf(state, prefix);
  if (const auto known = leases_.find(prefix); known != leases_.end() && known->second >= mark) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(load());
  leases_[prefix] = mark;
  return absl::OkStatus();
}

absl::Status Follower::FollowLog(model::Revision head) {
  for (model::Revision at; (at = library_.Head().revision()) < head;) {
    ASSIGN_OR_RETURN(const std::vector<storage::Outline> outlines, sharing_.ReadOutlines(at, head));
    if (outlines.empty() || outlines.back().revision != at + std::ssize(outlines)) {
      return model::Error(v1::ERROR_REASON_DAMAGED, "the log has a gap after revision ", at);
    }
    std::vector<model::Id> changed;
    for (const storage::Outline& outline : outlines) {
      for (const std::string& scope : outline.scopes) {
        if (scope.starts_with(kLibraryScopes)) continue;
        source_.NoteChange(scope, outline.revision);
        changed.push_back(scope);
      }
      if (outline.key_spaces.find(kIndexSpace) != std::string::npos) {
        source_.NoteIndexChange(outline.revision);
      }
    }
    library_.AdvanceHead(outlines.back().revision, changed);
  }
  return absl::OkStatus();
}

absl::Status Follower::Reach(const storage::SharedState& state) {
  absl::MutexLock lock(&mutex_);
  // First, so that no stream is sent a commit that came after its token was revoked.
  RETURN_IF_ERROR(Reload(state, kTokenLeases, [&] {
    absl::Status loaded = library_.tokens().Load();
    library_.Announce({.tokens = true});
    return loaded;
  }));
  RETURN_IF_ERROR(FollowLog(state.head));
  const auto load_retained = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(Retained retained, Retained::Read(library_.store()));
    // It may be newer than `state`, and the head must never be a pruned revision.
    RETURN_IF_ERROR(FollowLog(retained.oldest));
    source_.retention().Set(std::move(retained));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(Reload(state, kRetainedLease, load_retained));
  if (state.chunk_removals > chunk_removals_) {
    source_.ForgetAllChunks();
    chunk_removals_ = state.chunk_removals;
  }
  RETURN_IF_ERROR(Reload(state, kLockLeases, [&] {
    absl::Status loaded = library_.locks().Load(absl::Now());
    library_.Announce({.team = true});
    return loaded;
  }));
  if (state.notices > notices_) {
    ASSIGN_OR_RETURN(const std::vector<storage::Record> notices, sharing_.ReadNotices(notices_));
    library_.presences().TakeIn(notices, absl::Now());
    notices_ = state.notices;
    library_.Announce({.team = true});
  }
  roll_call_ = std::max(roll_call_.load(), MarkOf(state, kRollCallLease));
  return absl::OkStatus();
}

}  // namespace pegbar::library
