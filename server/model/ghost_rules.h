#ifndef PEGBAR_SERVER_MODEL_GHOST_RULES_H_
#define PEGBAR_SERVER_MODEL_GHOST_RULES_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "pegbar/v1/data_block.pb.h"

namespace pegbar::model {

// Ghosts on keys reach over at most this many.
inline constexpr int64_t kMaxKeysPassed = 65'536;

absl::Status CheckGhostCount(double count);

// All that can be told from the settings alone.
absl::Status CheckGhostSettings(const v1::GhostSettings& settings);
absl::Status CheckSavedGhosts(const v1::Scene& scene);

inline bool FollowsKeys(const v1::GhostSeries& series) {
  return series.keys_only() || !series.key_types().empty();
}

// For messages: `series "yesterday"`, or by its position.
std::string DescribeSeries(const v1::GhostSettings& settings, int position);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_GHOST_RULES_H_
