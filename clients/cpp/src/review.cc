#include "pegbar/client/review.h"

#include <algorithm>

#include "clients/cpp/src/calls.h"

namespace pegbar::client {
namespace {

void Fill(const DiffSide& side, v1::DiffSide& message) {
  *message.mutable_source() = side.source;
  message.set_slot(side.slot);
  *message.mutable_view() = side.view;
  *message.mutable_draft() = side.draft.list();
}

void JoinDiff(const v1::DiffResponse& page, v1::DiffResponse& all) {
  if (page.has_motion()) *all.mutable_motion() = page.motion();
  all.mutable_parts()->MergeFrom(page.parts());
  all.mutable_targets()->MergeFrom(page.targets());
  all.mutable_properties()->MergeFrom(page.properties());
  for (const std::string& warning : page.warnings()) {
    if (std::ranges::count(all.warnings(), warning) == 0) all.add_warnings(warning);
  }
}

}  // namespace

absl::StatusOr<v1::DiffResponse> Client::Diff(const DiffSide& before, const DiffSide& after,
                                              const DiffOptions& options,
                                              const v1::ReadOptions& read) const {
  v1::DiffRequest request;
  Fill(before, *request.mutable_before());
  Fill(after, *request.mutable_after());
  *request.mutable_comparison() = options.comparison;
  request.mutable_subtrees()->Assign(options.subtrees.begin(), options.subtrees.end());
  request.set_without_parts(options.without_parts);
  request.set_without_motion(options.without_motion);
  return JoinPages<v1::DiffResponse>(*connection_, request, read, JoinDiff);
}

absl::StatusOr<Listing<v1::Impact>> Client::ListImpacts(const v1::Reference& candidate,
                                                        const ImpactOptions& options,
                                                        const v1::ReadOptions& read) const {
  v1::ListImpactsRequest request;
  *request.mutable_candidate() = candidate;
  *request.mutable_draft() = options.draft.list();
  *request.mutable_comparison() = options.comparison;
  return ListAll(*connection_, request, read, &v1::ListImpactsResponse::mutable_impacts);
}

absl::StatusOr<v1::ExplainResponse> Client::Explain(const v1::PoseQuery& query,
                                                    const std::string& path, double frame,
                                                    const v1::ReadOptions& read) const {
  v1::ExplainRequest request;
  *request.mutable_query() = query;
  request.set_path(path);
  request.set_frame(frame);
  *request.mutable_read() = connection_->Reading(read);
  return Call<v1::ExplainResponse>(*connection_, request);
}

}  // namespace pegbar::client
