#ifndef PEGBAR_TESTS_SUPPORT_STATUS_H_
#define PEGBAR_TESTS_SUPPORT_STATUS_H_

#include <gmock/gmock.h>

#include <stdexcept>
#include <string>

#include "server/model/error.h"

namespace pegbar::testing {

// Fails the test by throwing, so that it works in helpers too.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// An error with that reason, whose message has those words.
MATCHER_P2(Fails, reason, words, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << status;
  return !status.ok() && model::ReasonOf(status) == reason &&
         std::string(status.message()).find(words) != std::string::npos;
}

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SUPPORT_STATUS_H_
