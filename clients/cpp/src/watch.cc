#include "pegbar/client/watch.h"

#include <utility>

#include "absl/time/clock.h"
#include "clients/cpp/src/resuming_stream.h"
#include "pegbar/client/client.h"

namespace pegbar::client {
namespace {

v1::WatchRequest ToRequest(const WatchOptions& options, const std::string& library) {
  v1::WatchRequest request;
  if (options.after_revision) request.set_after_revision(*options.after_revision);
  if (options.history_id) request.set_history_id(*options.history_id);
  request.mutable_libraries()->Assign(options.libraries.begin(), options.libraries.end());
  request.mutable_data_blocks()->Assign(options.data_blocks.begin(), options.data_blocks.end());
  request.set_without_dependencies(options.without_dependencies);
  request.set_without_changes(options.without_changes);
  request.set_with_team(options.with_team);
  request.set_progress_seconds(absl::ToDoubleSeconds(options.progress_every));
  request.set_max_lag(options.max_lag);
  request.set_library(library);
  return request;
}

void Gather(v1::WatchResponse& reply, WatchUpdate& update) {
  update.revision = reply.revision();
  update.head_revision = reply.head_revision();
  if (reply.has_entry()) update.commit = std::move(*reply.mutable_entry());
  if (reply.has_team()) update.team = std::move(*reply.mutable_team());
  for (v1::Change& change : *reply.mutable_changes()) update.changes.push_back(std::move(change));
}

}  // namespace

absl::StatusOr<WatchStream> Client::Watch(const WatchOptions& options) const {
  WatchStream watch(
      std::make_unique<WatchStream::Call>(*connection_, ToRequest(options, library())), options);
  auto first = watch.Next(connection_->options().timeout);
  RETURN_IF_ERROR(first.status());
  if (!first->has_value()) {
    return absl::DeadlineExceededError("The watch did not start within the client's timeout.");
  }
  watch.first_ = *std::move(first);
  return watch;
}

WatchStream::WatchStream(std::unique_ptr<Call> call, WatchOptions options)
    : call_(std::move(call)), options_(std::move(options)) {}
WatchStream::WatchStream(WatchStream&&) noexcept = default;
WatchStream& WatchStream::operator=(WatchStream&&) noexcept = default;
WatchStream::~WatchStream() = default;

absl::StatusOr<std::optional<WatchUpdate>> WatchStream::Next(absl::Duration timeout) {
  if (first_) return std::exchange(first_, std::nullopt);
  const absl::Time deadline = absl::Now() + timeout;
  while (true) {
    v1::WatchResponse reply;
    const auto arrival = call_->Read(reply, deadline);
    RETURN_IF_ERROR(arrival.status());
    if (*arrival == Arrival::kTimeout) return std::nullopt;
    if (*arrival == Arrival::kBroken) {
      parts_ = {};
      opening_ = true;
      continue;
    }
    Gather(reply, parts_);
    if (reply.continued()) continue;
    const bool first = std::exchange(opening_, false);
    call_->Amend([&](v1::WatchRequest& request) {
      request.set_after_revision(reply.revision());
      if (!first) return;
      request.set_history_id(reply.history_id());
      *request.mutable_data_blocks() = reply.data_blocks();
    });
    return std::exchange(parts_, {});
  }
}

void WatchStream::Cancel() { call_->Cancel(); }

WatchOptions WatchStream::Bookmark() const {
  const v1::WatchRequest request = call_->opening();
  WatchOptions options = options_;
  options.after_revision = request.after_revision();
  options.history_id = request.history_id();
  options.data_blocks.assign(request.data_blocks().begin(), request.data_blocks().end());
  return options;
}

}  // namespace pegbar::client
