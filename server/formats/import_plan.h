#ifndef PEGBAR_SERVER_FORMATS_IMPORT_PLAN_H_
#define PEGBAR_SERVER_FORMATS_IMPORT_PLAN_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/file_service.pb.h"
#include "server/edit/transaction.h"
#include "server/formats/motion_file.h"

namespace pegbar::formats {

// A file made ready for a commit. Its keys are in chunks, which it only names, so it is small.
struct ImportPlan {
  struct Clip {
    std::string name;
    v1::FrameRate rate;
    std::vector<records::Channel> channels;
  };

  std::string name;  // The file's, less folders and extension.
  v1::Skeleton skeleton;
  std::string joints_hash;
  std::vector<Clip> clips;
  std::vector<std::string> warnings;
};

// The slow half of an import, which needs no snapshot. Errors and warnings start with `file_name`.
absl::StatusOr<ImportPlan> PlanImport(std::string_view file_name, std::string_view bytes,
                                      const Resources& resources, model::ChunkMap& chunks);

// The quick half: chooses names and the Skeleton, and makes the data-blocks. The transaction's
// snapshot must be able to load the plan's chunks.
absl::Status ApplyImport(edit::Transaction& transaction, const ImportPlan& plan,
                         const v1::Info& info, v1::ImportFilesResponse& response);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_IMPORT_PLAN_H_
