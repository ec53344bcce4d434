#ifndef PEGBAR_SERVER_FORMATS_STAGE_OBJECTS_H_
#define PEGBAR_SERVER_FORMATS_STAGE_OBJECTS_H_

#include "absl/status/status.h"
#include "server/formats/stage_job.h"

namespace pegbar::formats {

// Gives each part an Object or a Camera that plays its slot of the shot.
absl::Status WriteObjects(StageJob& job);

// With a new shot, the Objects that played the old one give way to those that play it.
absl::Status WriteCollection(StageJob& job, bool shot_is_new);

// What the file no longer has goes, unless someone has keyed or used it.
absl::Status DropVanished(StageJob& job);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_STAGE_OBJECTS_H_
