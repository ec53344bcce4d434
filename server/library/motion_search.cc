#include "server/library/motion_search.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "server/library/background.h"
#include "server/library/compatible_skeletons.h"
#include "server/library/search.h"
#include "server/model/address.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/tools/motion_features.h"
#include "server/tools/problem.h"

namespace pegbar::library {
namespace {

using model::InvalidValue;
using model::Snapshot;
using Request = v1::SearchMotionRequest;
using Results = std::vector<v1::MotionResult>;

constexpr int kMostLookedAt = 5000;
constexpr int kUsualPage = 50;
constexpr int kLargestPage = 500;
constexpr int kMostWarnings = 50;
// A page ends once the reply is past this, and so stays within gRPC's default limit.
constexpr size_t kFullReplyBytes = size_t{3} << 20;

struct Bounds {
  double least;
  double most;

  bool Hold(double value) const { return value >= least && value <= most; }
};

Bounds SpeedOf(const Request& request) {
  return {request.min_speed(), request.has_max_speed() ? request.max_speed() : HUGE_VAL};
}

Bounds TurningOf(const Request& request) {
  return {request.min_turning(), request.has_max_turning() ? request.max_turning() : HUGE_VAL};
}

absl::Status Check(const Request& request) {
  for (const auto& [bounds, what] :
       {std::pair(SpeedOf(request), "speed"), {TurningOf(request), "turning"}}) {
    if (bounds.least >= 0 && bounds.least <= bounds.most) continue;
    return InvalidValue("the limits of ", what, ", ", bounds.least, " to ", bounds.most,
                        ", must be numbers from 0 up, the least first");
  }
  if (!Bounds{0, 1}.Hold(request.min_loop_quality()))
    return InvalidValue("the least loop quality, ", request.min_loop_quality(),
                        ", must be from 0 to 1");
  if (!request.subtrees().empty() && !request.has_like())
    return InvalidValue("subtrees choose the joints of a pose to look for; give that pose");
  const v1::ReadOptions& read = request.read();
  if (read.has_revision() || !read.draft().empty() || read.has_within())
    return InvalidValue("a search reads the head, and takes no revision, draft or version");
  if (request.page_size() >= 0) return absl::OkStatus();
  return InvalidValue("the page size, ", request.page_size(), ", is negative");
}

// By name.
absl::StatusOr<Results> Candidates(const Reader& reader, const Request& request,
                                   const model::Id& skeleton) {
  v1::SearchRequest among = request.among();
  Results found;
  if (!among.types().empty() &&
      std::ranges::count(among.types(), v1::DATA_BLOCK_TYPE_ANIMATION) == 0)
    return found;
  among.clear_types();
  among.add_types(v1::DATA_BLOCK_TYPE_ANIMATION);
  if (among.compatible_with().empty()) among.set_compatible_with(skeleton);
  among.set_order(v1::SEARCH_ORDER_NAME);
  among.clear_descending();
  among.clear_facets();
  among.clear_facet_size();
  among.clear_page_token();
  among.set_page_size(kLargestPage);
  *among.mutable_read() = request.read();
  do {
    ASSIGN_OR_RETURN(v1::SearchResponse page, Search(reader, among));
    if (page.total_count() > kMostLookedAt) {
      return model::LimitExceeded("a search by motion looks at up to ", kMostLookedAt,
                                  " Animations, and this has ", page.total_count(),
                                  "; narrow it by library, catalogue, tag or text");
    }
    for (v1::SearchResult& each : *page.mutable_results())
      *found.emplace_back().mutable_animation() = std::move(each);
    among.set_page_token(page.next_page_token());
  } while (!among.page_token().empty());
  return found;
}

absl::Status KeepCompatible(const Snapshot& snapshot, const v1::SearchRequest& among,
                            const model::Id& skeleton, Results& results) {
  const double share = among.has_min_joint_share() ? among.min_joint_share() : 1;
  ASSIGN_OR_RETURN(const std::vector<model::Id> fit,
                   CompatibleSkeletons(snapshot, skeleton, share));
  std::erase_if(results, [&](const v1::MotionResult& result) {
    const auto& own = result.animation().skeletons();
    return std::ranges::find_first_of(own, fit) == own.end();
  });
  return absl::OkStatus();
}

// Whether it meets the conditions.
absl::StatusOr<bool> Measure(const Snapshot& snapshot, const Request& request,
                             const std::optional<tools::WantedPose>& like,
                             v1::MotionResult& result) {
  ASSIGN_OR_RETURN(const model::BlockPtr block,
                   snapshot.Block(result.animation().data_block().id()));
  if (!block || block->is_placeholder() || block->settings().animation().additive()) return false;
  ASSIGN_OR_RETURN(const tools::MotionFeatures features, tools::FeaturesOf(snapshot, block));
  if (!SpeedOf(request).Hold(features.speed) ||
      !TurningOf(request).Hold(std::abs(features.turning)) ||
      features.loop_quality < request.min_loop_quality()) {
    return false;
  }
  result.set_speed(features.speed);
  result.set_turning(features.turning);
  result.set_loop_quality(features.loop_quality);
  if (!like) return true;
  ASSIGN_OR_RETURN(const auto match, like->NearestIn(snapshot, block));
  result.set_frame(match.frame);
  result.set_distance(match.distance);
  return true;
}

// Ties a page token to the conditions.
std::string TokenPrefix(Request request) {
  request.clear_read();
  request.clear_page_size();
  request.clear_page_token();
  return model::Text(model::DigestOf(model::Serialize(request)).low);
}

// A page goes on after the last result of the one before, or from its place if that is gone.
struct Cursor {
  size_t place = 0;
  model::Id last;
};

absl::StatusOr<Cursor> CursorOf(const Request& request) {
  Cursor cursor;
  if (request.page_token().empty()) return cursor;
  std::string token;
  absl::WebSafeBase64Unescape(request.page_token(), &token);
  const std::vector<std::string> words = absl::StrSplit(token, ' ');
  if (words.size() != 3 || words[0] != TokenPrefix(request) ||
      !absl::SimpleAtoi(words[1], &cursor.place))
    return InvalidValue("the page token is not from this search; start again without one");
  cursor.last = words[2];
  return cursor;
}

void AddPage(const Request& request, const Cursor& cursor, const Results& results,
             v1::SearchMotionResponse& response) {
  const auto id_of = [](const v1::MotionResult& result) {
    return result.animation().data_block().id();
  };
  const auto last = std::ranges::find(results, cursor.last, id_of);
  const int size =
      request.page_size() == 0 ? kUsualPage : std::min(request.page_size(), kLargestPage);
  size_t bytes = 0;
  for (size_t i = last == results.end() ? cursor.place : last - results.begin() + 1;
       i < results.size(); ++i) {
    bytes += (*response.add_results() = results[i]).ByteSizeLong();
    if (i + 1 == results.size() || (response.results_size() < size && bytes < kFullReplyBytes))
      continue;
    response.set_next_page_token(absl::WebSafeBase64Escape(
        model::Text(TokenPrefix(request), " ", i, " ", id_of(results[i]))));
    return;
  }
}

absl::StatusOr<v1::SearchMotionResponse> Find(const Reader& reader, const Request& request) {
  ASSIGN_OR_RETURN(const Cursor cursor, CursorOf(request));
  ASSIGN_OR_RETURN(const Snapshot snapshot, reader.Read(request.read()));
  std::optional<tools::WantedPose> like;
  if (request.has_like()) {
    ASSIGN_OR_RETURN(like, tools::WantedPose::Of(snapshot, request.like(), request.subtrees()));
  }
  ASSIGN_OR_RETURN(Results candidates, Candidates(reader, request, like ? like->skeleton() : ""));
  if (like && !request.among().compatible_with().empty())
    RETURN_IF_ERROR(KeepCompatible(snapshot, request.among(), like->skeleton(), candidates));

  v1::SearchMotionResponse response;
  Results results;
  int unmeasured = 0;
  for (v1::MotionResult& each : candidates) {
    RETURN_IF_ERROR(model::CheckCancelled());
    const absl::StatusOr<bool> meets = Measure(snapshot, request, like, each);
    if (meets.ok()) {
      if (*meets) results.push_back(std::move(each));
    } else if (!tools::IsProblem(meets.status()) &&
               model::ReasonOf(meets.status()) != v1::ERROR_REASON_LIMIT_EXCEEDED) {
      return meets.status();
    } else if (++unmeasured <= kMostWarnings) {
      response.add_warnings(
          model::Text(model::Quoted(each.animation().data_block().name()),
                      " was not measured: ", std::string(meets.status().message())));
    }
  }
  if (unmeasured > kMostWarnings)
    response.add_warnings(model::Text("nor were ", unmeasured - kMostWarnings, " more"));
  std::ranges::stable_sort(results, {}, &v1::MotionResult::distance);
  response.set_revision(snapshot.revision());
  response.set_total_count(std::ssize(results));
  AddPage(request, cursor, results, response);
  return response;
}

}  // namespace

absl::StatusOr<v1::SearchMotionResponse> SearchMotion(const Reader& reader,
                                                      const Request& request) {
  RETURN_IF_ERROR(Check(request));
  absl::StatusOr<v1::SearchMotionResponse> response;
  RunInBackground([&] { response = Find(reader, request); });
  return response;
}

}  // namespace pegbar::library
