#ifndef PEGBAR_SERVER_EDIT_LINK_SURVEY_H_
#define PEGBAR_SERVER_EDIT_LINK_SURVEY_H_

#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/library_service.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::edit {

// The first `limit` links that the request asks for, or a few more.
absl::StatusOr<std::vector<v1::Link>> SurveyLinks(const model::Snapshot& snapshot,
                                                  const v1::ListLinksRequest& request,
                                                  size_t limit);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_LINK_SURVEY_H_
