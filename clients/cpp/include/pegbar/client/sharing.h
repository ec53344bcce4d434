#ifndef PEGBAR_CLIENT_SHARING_H_
#define PEGBAR_CLIENT_SHARING_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "pegbar/client/library.h"
#include "pegbar/v1/history.pb.h"

// What the calls about history and locks take and give.
namespace pegbar::client {

struct HistoryOptions {
  // The address of the one data-block whose commits are wanted. Empty means whole libraries.
  std::string data_block;
  Libraries libraries = Libraries::kWorking;
  // If set, only this author's.
  std::string author;
  // The most commits to give. 0 means all.
  int limit = 0;
};

struct HistoryListing {
  int64_t revision = 0;
  std::vector<v1::HistoryEntry> items;  // The newest first.
  // The revisions before this one are pruned.
  int64_t oldest_revision = 0;
};

struct LockOptions {
  // An id or name, of at most one of them. With neither, the whole data-block is locked.
  std::string layer;
  std::string slot;
  // For those whom it bars.
  std::string note;
  // From now. Zero means 15 minutes.
  absl::Duration lease;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_SHARING_H_
