#ifndef PEGBAR_SERVER_TOOLS_SUMMARY_H_
#define PEGBAR_SERVER_TOOLS_SUMMARY_H_

#include <vector>

#include "pegbar/v1/timeline_service.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::tools {

// All the rows of the dope sheet that is asked for.
absl::StatusOr<std::vector<v1::SummaryRow>> SummarizeKeys(const model::Snapshot& snapshot,
                                                          const v1::SummarizeKeysRequest& request);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_SUMMARY_H_
