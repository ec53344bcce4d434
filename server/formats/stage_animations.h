#ifndef PEGBAR_SERVER_FORMATS_STAGE_ANIMATIONS_H_
#define PEGBAR_SERVER_FORMATS_STAGE_ANIMATIONS_H_

#include "absl/status/status.h"
#include "server/formats/stage_job.h"

namespace pegbar::formats {

// Makes the cache, or replaces its samples. The places must have their Skeletons.
absl::Status WriteCache(StageJob& job);

// Makes the Animation that plays the cache, or brings its slots and cache strips up to date.
absl::Status WriteShot(StageJob& job);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_STAGE_ANIMATIONS_H_
