#ifndef PEGBAR_SERVER_FORMATS_BUNDLE_EXPORT_H_
#define PEGBAR_SERVER_FORMATS_BUNDLE_EXPORT_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "pegbar/v1/file_service.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::formats {

// Sends the bundle in pieces as it is written, and stops when `send` returns false. It holds the
// names of what goes in, and the contents of one data-block at a time.
absl::Status ExportBundle(const model::Snapshot& snapshot, const v1::ExportBundleRequest& request,
                          absl::FunctionRef<bool(const v1::ExportBundleResponse&)> send);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BUNDLE_EXPORT_H_
