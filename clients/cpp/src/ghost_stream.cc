#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "clients/cpp/src/calls.h"
#include "clients/cpp/src/join.h"
#include "clients/cpp/src/resuming_stream.h"
#include "clients/cpp/src/sent_layout.h"
#include "pegbar/client/ghosts.h"
#include "pegbar/v1/library_service.pb.h"

namespace pegbar::client {
namespace {

using GhostCall = ResumingStream<v1::StreamGhostsRequest, v1::StreamGhostsResponse>;

// Puts the rows that were left out of `numbers` back in, from `before`, which then becomes a copy.
absl::Status FillIn(const google::protobuf::RepeatedPtrField<v1::Ghost>& ghosts,
                    const Layout* layout, std::string& numbers, std::string& before) {
  const size_t row = layout ? sizeof(float) * layout->message().pose_size() : 0;
  std::string whole;
  whole.reserve(numbers.size() + before.size());
  size_t taken = 0;
  for (const v1::Ghost& ghost : ghosts) {
    const std::string_view from = ghost.has_same_as() ? before : numbers;
    const size_t start = row * (ghost.has_same_as() ? ghost.same_as() : taken++);
    if (ghost.same_as() < 0 || start + row > from.size()) {
      return absl::InternalError("The server left out a ghost that it has not sent before.");
    }
    whole.append(from.substr(start, row));
  }
  if (taken * row != numbers.size()) {
    return absl::InternalError("The server sent poses that do not fit their layout.");
  }
  before = whole;
  numbers = std::move(whole);
  return absl::OkStatus();
}

// Applies `change` to the series that may have a lock, or to the one with that name.
absl::Status ChangeLocks(v1::GhostQuery& query, const std::string& name,
                         absl::FunctionRef<void(v1::GhostSeries&)> change) {
  if (query.has_saved_settings()) {
    return InvalidValue(
        absl::StrCat("The settings \"", query.saved_settings(),
                     "\" are the Scene's. Put a copy in the query to change its locks."));
  }
  bool found = name.empty();
  for (v1::GhostSeries& series : *query.mutable_settings()->mutable_series()) {
    if (!name.empty() && series.name() != name) continue;
    found = true;
    if (!series.has_shared_draft()) {
      change(series);
    } else if (!name.empty()) {
      return InvalidValue(
          absl::StrCat("The series \"", name, "\" shows a shared draft, which cannot be locked."));
    }
  }
  if (found) return absl::OkStatus();
  return NotFound(absl::StrCat("The query has no series \"", name, "\"."));
}

absl::Status SendLocks(GhostCall& call, const std::string& name,
                       absl::FunctionRef<void(v1::GhostSeries&)> change) {
  return call.Revise([&](v1::StreamGhostsRequest& opening, v1::StreamGhostsRequest& request) {
    RETURN_IF_ERROR(ChangeLocks(*opening.mutable_query(), name, change));
    *request.mutable_query() = opening.query();
    return absl::OkStatus();
  });
}

}  // namespace

GhostStream Client::StreamGhosts(const v1::GhostQuery& query, const Edits& draft) const {
  v1::StreamGhostsRequest request;
  *request.mutable_query() = query;
  request.set_library(library());
  request.set_acknowledged_set(0);
  if (!draft.list().empty()) *request.mutable_draft()->mutable_edits() = draft.list();
  return GhostStream(std::make_unique<GhostCall>(*connection_, std::move(request)));
}

GhostStream::GhostStream(std::unique_ptr<Call> call) : call_(std::move(call)) {}
GhostStream::GhostStream(GhostStream&&) noexcept = default;
GhostStream& GhostStream::operator=(GhostStream&&) noexcept = default;
GhostStream::~GhostStream() = default;

void GhostStream::MovePlayhead(double frame) {
  v1::StreamGhostsRequest request;
  request.set_playhead(frame);
  call_->Write(request, [&](auto& opening) { opening.mutable_query()->set_playhead(frame); });
}

void GhostStream::SetQuery(const v1::GhostQuery& query) {
  v1::StreamGhostsRequest request;
  *request.mutable_query() = query;
  call_->Write(request, [&](auto& opening) { *opening.mutable_query() = query; });
}

void GhostStream::SetDraft(const Edits& draft, const std::string& request_id) {
  v1::StreamGhostsRequest request;
  *request.mutable_draft()->mutable_edits() = draft.list();
  request.mutable_draft()->set_request_id(request_id);
  call_->Write(request, [&](auto& opening) { *opening.mutable_draft() = request.draft(); });
}

v1::GhostQuery GhostStream::query() const { return call_->opening().query(); }

absl::Status GhostStream::Lock(int64_t revision, const std::string& series) {
  return SendLocks(*call_, series, [&](auto& each) { each.set_locked_revision(revision); });
}

absl::Status GhostStream::Refresh(const std::string& series) {
  // The latest set may be from before the head, since a stale ghost is not sent again.
  v1::ListLibrariesRequest request;
  request.set_page_size(1);
  *request.mutable_read() = call_->connection().Reading({});
  v1::ListLibrariesResponse head;
  RETURN_IF_ERROR(call_->connection().Call(request, head));
  return SendLocks(*call_, series, [&](auto& each) {
    if (each.has_locked_revision()) each.set_locked_revision(head.revision());
  });
}

absl::Status GhostStream::Unlock(const std::string& series) {
  return SendLocks(*call_, series, [](auto& each) { each.clear_locked_revision(); });
}

void GhostStream::Cancel() { call_->Cancel(); }

absl::StatusOr<std::optional<GhostSet>> GhostStream::Next(absl::Duration timeout) {
  RETURN_IF_ERROR(failure_);
  const absl::Time deadline = absl::Now() + timeout;
  // Acknowledging any earlier would let the next set grow stale while the caller is busy.
  if (const auto set = std::exchange(unacknowledged_, std::nullopt)) {
    v1::StreamGhostsRequest request;
    request.set_acknowledged_set(*set);
    call_->Write(request, [](auto& /*opening*/) {});
  }
  for (bool more = true; more;) {
    v1::StreamGhostsResponse reply;
    const auto arrival = call_->Read(reply, deadline);
    RETURN_IF_ERROR(arrival.status());
    if (*arrival == Arrival::kTimeout) return std::nullopt;
    if (*arrival == Arrival::kBroken) {
      parts_.reset();
      value_layout_.reset();
      poses_before_.clear();
      values_before_.clear();
      continue;
    }
    more = reply.continued();
    if (parts_) {
      Append(reply.set(), *parts_->mutable_set());
    } else {
      parts_ = std::move(reply);
    }
  }
  unacknowledged_ = parts_->set_number();
  absl::StatusOr<GhostSet> set = Complete(*parts_);
  parts_.reset();
  failure_ = set.status();
  RETURN_IF_ERROR(failure_);
  return std::optional<GhostSet>(*std::move(set));
}

absl::StatusOr<GhostSet> GhostStream::Complete(v1::StreamGhostsResponse& whole) {
  v1::GhostSet& set = *whole.mutable_set();
  if (set.has_layout()) RETURN_IF_ERROR(AdoptLayout(*set.mutable_layout(), layout_));
  if (set.has_value_layout()) {
    RETURN_IF_ERROR(AdoptLayout(*set.mutable_value_layout(), value_layout_));
  }
  RETURN_IF_ERROR(FillIn(set.ghosts(), layout_.get(), *set.mutable_poses(), poses_before_));
  RETURN_IF_ERROR(FillIn(set.ghosts(), value_layout_.get(), *set.mutable_values(), values_before_));
  return GhostSet::Create(whole.revision(), whole.playhead(), layout_, value_layout_,
                          std::move(set));
}

}  // namespace pegbar::client
