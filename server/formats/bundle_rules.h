#ifndef PEGBAR_SERVER_FORMATS_BUNDLE_RULES_H_
#define PEGBAR_SERVER_FORMATS_BUNDLE_RULES_H_

#include "absl/status/status.h"
#include "pegbar/v1/bundle.pb.h"
#include "server/model/data_block.h"

// The rules that edits keep by the way that they make records, and that a Transaction therefore
// does not check. A bundle brings its records ready made.

namespace pegbar::formats {

// Throughout: ids, finite numbers, known enums, times, and references that name something.
absl::Status CheckFields(const google::protobuf::Message& message);

// That its path, kind, width, place and choices suit each other.
absl::Status CheckChannelSettings(const v1::BundleChannel& channel);

// That the parts of a data-block name parts of the right kinds.
absl::Status CheckStructure(const model::DataBlock& block);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BUNDLE_RULES_H_
