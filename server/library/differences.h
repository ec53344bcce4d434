#ifndef PEGBAR_SERVER_LIBRARY_DIFFERENCES_H_
#define PEGBAR_SERVER_LIBRARY_DIFFERENCES_H_

#include <cstdint>
#include <deque>

#include "absl/status/status.h"
#include "pegbar/v1/history.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::library {

// Adds to `changes` how two forms of one data-block or entry differ. Either may be null. The keys
// that it sends are taken off `values_left`, and those that do not fit are omitted.
absl::Status AddDifferences(const model::Snapshot& chunks, const model::DataBlock* before,
                            const model::DataBlock* after, int64_t& values_left,
                            std::deque<v1::Change>& changes);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_DIFFERENCES_H_
