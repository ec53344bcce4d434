#ifndef PEGBAR_SERVER_FORMATS_STAGE_JOB_H_
#define PEGBAR_SERVER_FORMATS_STAGE_JOB_H_

#include <map>
#include <string>
#include <utility>

#include "pegbar/v1/file_service.pb.h"
#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/formats/import_blocks.h"
#include "server/formats/stage_group.h"
#include "server/model/error.h"

namespace pegbar::formats {

// What the steps of one stage's import share.
struct StageJob {
  edit::Transaction& transaction;
  const ImportPlan& plan;
  const PlannedStage& stage;
  v1::Info info;
  v1::ImportFilesResponse& response;
  StageGroup group;

  const model::Snapshot& snapshot() const { return transaction.snapshot(); }
  void Warn(const std::string& sentence) { response.add_warnings(plan.Warning(sentence)); }

  template <typename Edit>
  absl::Status Apply(const Edit& one) {
    return edit::Apply(transaction, one).status();
  }

  // Makes the cache, the shot or the Collection with the file's origin, or if it is there notes
  // the new origin.
  absl::Status WriteHeader(model::Id& id, v1::DataBlock block, const std::string& name) {
    const v1::MotionKind kind = block.info().kind();
    (*block.mutable_info() = info).set_kind(kind);
    block.mutable_info()->mutable_origin()->set_cache(group.cache.empty() ? block.id()
                                                                          : group.cache);
    if (!id.empty()) return edit::WriteSetting(transaction, id, block, "info.origin");
    ASSIGN_OR_RETURN(const model::BlockPtr created,
                     CreateBlock(transaction, std::move(block), name));
    id = created->id();
    return absl::OkStatus();
  }

  // The places of what the file no longer has, by label.
  std::map<std::string, StageGroup::Place> Vanished() const {
    std::map<std::string, StageGroup::Place> vanished = group.places;
    for (const PlannedStage::Part& part : stage.parts) vanished.erase(part.label);
    return vanished;
  }
};

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_STAGE_JOB_H_
