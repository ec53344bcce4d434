#ifndef PEGBAR_SERVER_FORMATS_BUNDLE_KEY_ROWS_H_
#define PEGBAR_SERVER_FORMATS_BUNDLE_KEY_ROWS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/formats/bundle_keys.h"

// Keys one by one, as the JSON form has them so that each is a line.

namespace pegbar::formats {

// Turns the leaves of a stored channel into rows, without what is at its default.
class RowMaker {
 public:
  explicit RowMaker(const model::Record& channel);

  v1::BundleKey RowOf(const model::KeyRun& run, size_t index) const;

 private:
  const model::Record& channel_;
  // The value that each name stands for: the first, if two choices have it.
  absl::flat_hash_map<std::string, float> values_;
};

// Moves the channel's `keys` into runs, which it then names. A name that it lacks becomes a choice.
absl::Status RowsToRuns(v1::BundleChannel& channel, RunTable& runs);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BUNDLE_KEY_ROWS_H_
