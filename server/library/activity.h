#ifndef PEGBAR_SERVER_LIBRARY_ACTIVITY_H_
#define PEGBAR_SERVER_LIBRARY_ACTIVITY_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>

#include "server/model/id.h"

// What a library tells its operator.
namespace pegbar::library {

struct StoredCommit {
  model::Revision revision = 0;
  std::string_view author;
  std::string_view message;
  int64_t data_blocks = 0;          // That it changed.
  std::chrono::nanoseconds time{};  // From when it was queued.
};

using CommitObserver = std::function<void(const StoredCommit&)>;

struct Activity {
  int64_t commit_queue = 0;  // How many wait for the commit thread.
  int64_t cache_bytes = 0;
  // Of data-blocks and chunks, since the start.
  int64_t cache_hits = 0;
  int64_t cache_misses = 0;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_ACTIVITY_H_
