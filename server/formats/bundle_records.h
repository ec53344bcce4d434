#ifndef PEGBAR_SERVER_FORMATS_BUNDLE_RECORDS_H_
#define PEGBAR_SERVER_FORMATS_BUNDLE_RECORDS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "server/formats/bundle_keys.h"
#include "server/model/frozen.h"

// Between a data-block's records and its message in a bundle.

namespace pegbar::formats {

using Records = std::vector<records::Record>;

// Its records in key order, as another server can hold them: with states for revisions, and without
// `kept`.
absl::StatusOr<Records> PortableRecords(const model::Snapshot& snapshot,
                                        const model::DataBlock& block, model::Freezer& freezer);

struct PackedBlock {
  v1::BundleDataBlock message;  // Without keys.
  std::vector<model::RecordPtr> channels;
};
absl::StatusOr<PackedBlock> PackBlock(const model::Snapshot& snapshot, const Records& records);

// Fills in defaults, and checks all that can be told from the data-block alone but for what a
// Transaction checks. Its keys, joints and preview go to `chunks`.
absl::StatusOr<std::shared_ptr<model::DataBlock>> UnpackBlock(v1::BundleDataBlock message,
                                                              const RunTable& runs,
                                                              model::ChunkMap& chunks);

// In key order.
Records RecordsOf(const model::DataBlock& block);
// As edit::WriteBlock takes them.
Records HeaderFirst(Records records);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BUNDLE_RECORDS_H_
