#include "server/rpc/review.h"

#include <algorithm>

#include "server/edit/fields.h"
#include "server/eval/cast.h"
#include "server/library/authors.h"
#include "server/library/background.h"
#include "server/model/references.h"
#include "server/rpc/paging.h"
#include "server/tools/apply.h"
#include "server/tools/impact.h"
#include "server/tools/motion_diff.h"

namespace pegbar::rpc {
namespace {

using library::Reader;
using model::Snapshot;

constexpr int64_t kUsualImpacts = 50;

absl::Status CheckPlain(const v1::ReadOptions& read) {
  if (read.draft().empty() && !read.has_within()) return absl::OkStatus();
  return model::InvalidValue(
      "this call takes drafts and versions in its own fields, and not in `read`");
}

// Turns its address, which is as a subject's, into an id.
absl::StatusOr<model::Referent> Resolve(const Reader& reader, const Snapshot& snapshot,
                                        v1::Reference& reference) {
  absl::StatusOr<model::BlockPtr> block = eval::FindSubject(snapshot, reference.data_block());
  if (reference.has_revision()) {
    ASSIGN_OR_RETURN(const Snapshot then, snapshot.At(reference.revision()));
    RETURN_IF_ERROR(reader.Hold(then.revision()));
    // It may have been renamed, deleted or replaced by a namesake since.
    if (block.ok() ? !then.Block((*block)->id()).value_or(nullptr)
                   : absl::IsNotFound(block.status())) {
      auto earlier = eval::FindSubject(then, reference.data_block());
      if (earlier.ok()) block = std::move(earlier);
    }
  }
  RETURN_IF_ERROR(block.status());
  reference.set_data_block((*block)->id());
  if (reference.has_revision()) return model::FollowPin(snapshot, reference);
  return edit::ResolveSource(snapshot, reference);
}

struct Side {
  model::Referent stored;
  int version;  // 0 unless it was asked for by number.
  v1::PoseQuery query;
};

absl::StatusOr<Side> FindSide(const Reader& reader, const Snapshot& snapshot,
                              const v1::DiffSide& side, const std::string& usual_address) {
  v1::Reference reference = side.source();
  if (reference.data_block().empty()) reference.set_data_block(usual_address);
  ASSIGN_OR_RETURN(model::Referent stored, Resolve(reader, snapshot, reference));
  ASSIGN_OR_RETURN(stored.snapshot, tools::WithDraft(stored.snapshot, side.draft()));
  ASSIGN_OR_RETURN(stored.block, eval::FindSubject(stored.snapshot, reference.data_block()));
  Side found{std::move(stored), reference.version()};
  found.query.set_subject(reference.data_block());
  found.query.set_slot(side.slot());
  *found.query.mutable_view() = side.view();
  return found;
}

absl::StatusOr<std::vector<tools::ChangedPart>> CreditedParts(const Reader& reader,
                                                              const Snapshot& head,
                                                              const Side& before, const Side& after,
                                                              v1::DiffResponse& response) {
  ASSIGN_OR_RETURN(auto parts, tools::CompareParts(head, before.stored, after.stored));
  ASSIGN_OR_RETURN(const auto from,
                   RevisionShownBy(reader, before.stored.snapshot, before.version));
  ASSIGN_OR_RETURN(const auto to, RevisionShownBy(reader, after.stored.snapshot, after.version));
  if (!to) return parts;
  const bool related = before.query.subject() == after.query.subject();
  ASSIGN_OR_RETURN(auto entries, library::Credit(reader, from, *to, related ? "" : after.query.subject(), parts));
  response.mutable_entries()->Add(entries.begin(), entries.end());
  return parts;
}

absl::StatusOr<v1::DiffResponse> Diff(const Reader& reader, const Page& page,
                                      const v1::DiffRequest& request) {
  ASSIGN_OR_RETURN(Side after, FindSide(reader, page.snapshot, request.after(), ""));
  ASSIGN_OR_RETURN(const Side before,
                   FindSide(reader, page.snapshot, request.before(), after.query.subject()));
  v1::DiffResponse response;
  response.set_revision(page.snapshot.revision());
  *response.mutable_before() = model::NameOf(*before.stored.block);
  *response.mutable_after() = model::NameOf(*after.stored.block);
  std::vector<tools::ChangedPart> parts;
  if (!request.without_parts()) {
    ASSIGN_OR_RETURN(parts, CreditedParts(reader, page.snapshot, before, after, response));
  }
  if (!request.page_token().empty()) response.clear_entries();
  tools::MotionDiff motion;
  if (!request.without_motion()) {
    *after.query.mutable_subtrees() = request.subtrees();
    ASSIGN_OR_RETURN(
        motion, tools::CompareMotion({before.stored.snapshot, before.query},
                                     {after.stored.snapshot, after.query}, request.comparison()));
    *response.mutable_motion() = motion.summary;
    for (const auto* texts : {&motion.warnings, &motion.new_warnings})
      response.mutable_warnings()->Add(texts->begin(), texts->end());
  }
  int64_t position = 0;
  size_t bytes = 0;
  const auto add = [&](auto& item, auto& list) {
    if (position++ < page.position || !response.next_page_token().empty()) return;
    if (bytes > kFullPageBytes) return response.set_next_page_token(page.NextToken(position - 1));
    bytes += (*list.Add() = std::move(item)).ByteSizeLong();
  };
  for (tools::ChangedPart& part : parts) add(part.difference, *response.mutable_parts());
  for (v1::TargetDifference& target : motion.targets) add(target, *response.mutable_targets());
  for (v1::PropertyDifference& property : motion.properties)
    add(property, *response.mutable_properties());
  return response;
}

absl::StatusOr<v1::ListImpactsResponse> ListImpacts(const Reader& reader, const Page& page,
                                                    const v1::ListImpactsRequest& request) {
  ASSIGN_OR_RETURN(const int64_t size, PageSize(request.page_size(), kUsualImpacts, kUsualPage));
  v1::Reference candidate = request.candidate();
  RETURN_IF_ERROR(Resolve(reader, page.snapshot, candidate).status());
  if (!request.draft().empty() && !model::FollowsHead(candidate))
    return model::InvalidValue(
        "a draft lies over the head, so the candidate cannot be a version or revision");
  ASSIGN_OR_RETURN(const Snapshot drafted, tools::WithDraft(page.snapshot, request.draft()));
  ASSIGN_OR_RETURN(const auto survey, tools::ImpactSurvey::Make(page.snapshot, drafted, candidate));
  ASSIGN_OR_RETURN(
      v1::ListImpactsResponse response,
      PageOf(
          page, static_cast<int32_t>(size), survey.impacts(),
          &v1::ListImpactsResponse::mutable_impacts,
          [&](const v1::Impact& impact) { return survey.Measure(impact, request.comparison()); }));
  response.set_total_count(static_cast<int>(survey.impacts().size()));
  return response;
}

// These evaluate whole ranges, so they give way to those who scrub.
template <typename Request, typename Response>
absl::StatusOr<Response> InBackground(const Reader& reader, const Request& request,
                                      absl::StatusOr<Response> (*work)(const Reader&, const Page&,
                                                                       const Request&)) {
  RETURN_IF_ERROR(CheckPlain(request.read()));
  RETURN_IF_ERROR(tools::CheckComparison(request.comparison()));
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  absl::StatusOr<Response> response;
  library::RunInBackground([&] { response = work(reader, page, request); });
  return response;
}

}  // namespace

absl::StatusOr<v1::DiffResponse> Answer(const Reader& reader, const v1::DiffRequest& request) {
  return InBackground(reader, request, Diff);
}

absl::StatusOr<v1::ListImpactsResponse> Answer(const Reader& reader,
                                               const v1::ListImpactsRequest& request) {
  return InBackground(reader, request, ListImpacts);
}

absl::StatusOr<v1::ExplainResponse> Answer(const Reader& reader,
                                           const v1::ExplainRequest& request) {
  ASSIGN_OR_RETURN(const Snapshot snapshot, reader.Read(request.read()));
  ASSIGN_OR_RETURN(tools::Explanation explanation, tools::Explain(snapshot, request));
  RETURN_IF_ERROR(library::Credit(reader, explanation));
  explanation.response.set_revision(snapshot.revision());
  if (explanation.response.ByteSizeLong() <= kMaxReplyBytes) return std::move(explanation.response);
  return model::Error(
      v1::ERROR_REASON_REPLY_TOO_LARGE,
      "the explanation would pass 4 MiB; explain one component, or solo some layers");
}

}  // namespace pegbar::rpc
