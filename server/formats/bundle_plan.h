#ifndef PEGBAR_SERVER_FORMATS_BUNDLE_PLAN_H_
#define PEGBAR_SERVER_FORMATS_BUNDLE_PLAN_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/library.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::formats {

// A bundle that has been read and found sound. It names its keys, previews and states by their
// chunks.
struct BundlePlan {
  std::map<std::string, v1::Library> libraries;
  std::map<model::Id, model::BlockPtr> blocks;
  std::vector<model::Id> requested;
  std::vector<std::string> warnings;
};

// Whether the file says that it is a bundle, of either form.
bool IsBundle(std::string_view bytes);

// The slow part of an import, which needs no library. What must be stored first goes to `chunks`.
// Whatever is wrong with the file, it fails with INVALID_FILE.
absl::StatusOr<BundlePlan> PlanBundleImport(std::string_view file_name, std::string_view bytes,
                                            model::ChunkMap& chunks);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BUNDLE_PLAN_H_
