#include "server/formats/import_stage.h"

#include <cmath>

#include "server/formats/stage_animations.h"
#include "server/formats/stage_objects.h"
#include "server/model/address.h"
#include "server/model/lookup.h"
#include "server/model/timing.h"

namespace pegbar::formats {
namespace {

using model::BlockPtr;
using model::Id;
using model::Text;
using Part = PlannedStage::Part;

absl::Status WarnOfNamesake(StageJob& job) {
  ASSIGN_OR_RETURN(const BlockPtr namesake,
                   BlockNamed(job.snapshot(), v1::DATA_BLOCK_TYPE_ANIMATION, job.plan.file_name));
  if (namesake && namesake->settings().info().origin().cache() == namesake->id()) {
    job.Warn(Text("The cache ", model::Quoted(namesake->name()),
                  " came from another path, so it was ",
                  "left alone. To replace its samples, name it as the one to refresh."));
  }
  return absl::OkStatus();
}

// What the file does not say stays as it was declared.
void CompareSpace(StageJob& job, const v1::Origin& old) {
  v1::Origin& now = *job.info.mutable_origin();
  if (now.meters_per_unit() == 0) now.set_meters_per_unit(old.meters_per_unit());
  if (now.up_axis() == v1::UP_AXIS_UNSPECIFIED) now.set_up_axis(old.up_axis());
  constexpr const char* kKept = ", and keys in layers over or under the cache were not converted.";
  if (old.meters_per_unit() != 0 &&
      std::abs(now.meters_per_unit() / old.meters_per_unit() - 1) > 1e-6)
    job.Warn(Text("Its unit has changed from ", old.meters_per_unit(), " m to ",
                  now.meters_per_unit(), " m", kKept));
  if (old.up_axis() != v1::UP_AXIS_UNSPECIFIED && now.up_axis() != old.up_axis())
    job.Warn(Text("Its up axis has changed", kKept));
}

absl::Status WriteSkeletons(StageJob& job) {
  for (const Part& part : job.stage.parts) {
    if (!part.skeleton) continue;
    ASSIGN_OR_RETURN(BlockPtr skeleton, ShareSkeleton(job.transaction, *part.skeleton));
    if (!skeleton) {
      ASSIGN_OR_RETURN(skeleton, CreateSkeleton(job.transaction, *part.skeleton, job.plan.name));
    }
    job.group.places[part.label].skeleton = skeleton->id();
    ASSIGN_OR_RETURN(*job.response.add_skeletons(), ToMessage(job.snapshot(), *skeleton));
  }
  return absl::OkStatus();
}

// All but the cache.
absl::Status WriteCompanions(StageJob& job) {
  const bool is_new = job.group.shot.empty();
  ASSIGN_OR_RETURN(const BlockPtr shot, is_new ? BlockPtr() : job.snapshot().Block(job.group.shot));
  if (shot && shot->settings().library() != job.snapshot().library()) {
    job.Warn(Text("Only the cache was refreshed, as ", Describe(*shot), " is in library ",
                  model::Quoted(shot->settings().library()),
                  ". It plays the new samples, but its slots and Objects are as they were."));
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(WriteShot(job));
  RETURN_IF_ERROR(WriteObjects(job));
  RETURN_IF_ERROR(WriteCollection(job, is_new));
  return DropVanished(job);
}

}  // namespace

absl::Status ImportStage(edit::Transaction& transaction, const ImportPlan& plan,
                         const v1::Info& info, v1::ImportFilesResponse& response,
                         v1::ImportedFile& file) {
  StageJob job{.transaction = transaction,
               .plan = plan,
               .stage = std::get<PlannedStage>(plan.contents),
               .info = info,
               .response = response};
  ASSIGN_OR_RETURN(const BlockPtr earlier, EarlierCache(job.snapshot(), plan));
  if (earlier) {
    file.set_outcome(v1::IMPORT_OUTCOME_REFRESHED);
    ASSIGN_OR_RETURN(job.group, FindGroup(job.snapshot(), *earlier));
    CompareSpace(job, earlier->settings().info().origin());
  } else {
    RETURN_IF_ERROR(WarnOfNamesake(job));
  }
  RETURN_IF_ERROR(WriteSkeletons(job));
  RETURN_IF_ERROR(WriteCache(job));
  RETURN_IF_ERROR(WriteCompanions(job));
  for (const Id& id : {job.group.shot, job.group.cache, job.group.collection}) {
    if (id.empty()) continue;
    ASSIGN_OR_RETURN(const BlockPtr block, job.snapshot().Block(id));
    *file.add_data_blocks() = NameOf(*block);
    if (id != job.group.shot) continue;
    ASSIGN_OR_RETURN(*response.add_animations(), ToMessage(job.snapshot(), *block));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::formats
