#ifndef PEGBAR_SERVER_FORMATS_BUDGET_H_
#define PEGBAR_SERVER_FORMATS_BUDGET_H_

#include <cstddef>

#include "absl/status/status.h"
#include "server/formats/json.h"

namespace pegbar::formats {

// Bounds the memory and time that a file can ask for. Shared, sparse and compressed data let a few
// bytes stand for any amount, so a reader pays for each thing before making it.
class Budget {
 public:
  explicit Budget(size_t file_bytes) : left_(kForAnyFile + kGrowth * file_bytes) {}

  absl::Status Spend(size_t bytes, const Json& place) {
    if (bytes > left_) {
      return model::LimitExceeded("At ", place.place(), " the animation unpacks to more than ",
                                  kGrowth, " times the size of the file. Export it with fewer ",
                                  "shared, sparse or compressed accessors.");
    }
    left_ -= bytes;
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kForAnyFile = size_t{128} << 20;
  static constexpr size_t kGrowth = 64;

  size_t left_;
};

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BUDGET_H_
