#ifndef PEGBAR_SERVER_FORMATS_BUNDLE_IMPORT_H_
#define PEGBAR_SERVER_FORMATS_BUNDLE_IMPORT_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/file_service.pb.h"
#include "server/edit/transaction.h"
#include "server/formats/bundle_plan.h"

namespace pegbar::formats {

// The quick half of an import: settles what the server already has, and writes the rest. The
// transaction must be free to change any library, and able to load the plan's chunks.
absl::StatusOr<v1::ImportBundleResponse> ApplyBundle(edit::Transaction& transaction,
                                                     const BundlePlan& plan,
                                                     const v1::ImportBundleRequest& request);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BUNDLE_IMPORT_H_
