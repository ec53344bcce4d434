#include "server/library/search.h"

#include <cmath>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "server/library/compatible_skeletons.h"
#include "server/library/search_items.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/info.h"
#include "server/model/libraries.h"
#include "server/model/text.h"
#include "storage/search/words.h"
#include "storage/store.h"

namespace pegbar::library {
namespace {

using model::InvalidValue;
using model::LimitExceeded;
using model::Snapshot;
using storage::SearchQuery;

constexpr size_t kMaxTextBytes = 1024;
constexpr size_t kMaxWords = 32;
constexpr int kMaxListed = 1000;
constexpr int kUsualPage = 50;
constexpr int kLargestPage = 500;
constexpr int kUsualFacetSize = 20;
constexpr int kLargestFacetSize = 1000;
// A page ends once the reply is past this, and so stays within gRPC's default limit.
constexpr size_t kFullReplyBytes = size_t{3} << 20;

absl::Status CheckEnums(const google::protobuf::RepeatedField<int>& values, int max,
                        std::string_view what) {
  for (const int value : values) {
    RETURN_IF_ERROR(model::CheckEnum(value, max, what));
    if (value == 0) return InvalidValue(what, " is unspecified; leave it out to take in all");
  }
  return absl::OkStatus();
}

absl::Status CheckConditions(const v1::SearchRequest& request) {
  if (request.text().size() > kMaxTextBytes) {
    return LimitExceeded("the search text is longer than ", kMaxTextBytes, " bytes");
  }
  if (storage::search::QueryWords(request.text()).size() > kMaxWords) {
    return LimitExceeded("the search text has more than ", kMaxWords, " words");
  }
  if (std::max({request.libraries_size(), request.types_size(), request.tags_size(),
                request.catalogues_size(), request.statuses_size(), request.authors_size(),
                request.kinds_size(), request.rates_size()}) > kMaxListed) {
    return LimitExceeded("a condition of the search lists more than ", kMaxListed, " values");
  }
  RETURN_IF_ERROR(CheckEnums(request.types(), v1::DataBlockType_MAX, "a type"));
  RETURN_IF_ERROR(CheckEnums(request.statuses(), v1::VersionStatus_MAX, "a status"));
  RETURN_IF_ERROR(CheckEnums(request.kinds(), v1::MotionKind_MAX, "a kind"));
  for (const v1::FrameRate& rate : request.rates()) {
    if (rate.numerator() > 0 && rate.denominator() >= 0) continue;
    return InvalidValue("the rate ", rate.numerator(), "/", rate.denominator(), " is not positive");
  }
  if (std::isnan(request.min_seconds()) || std::isnan(request.max_seconds())) {
    return InvalidValue("a limit of the length in seconds is not a number");
  }
  if (request.has_min_seconds() && request.has_max_seconds() &&
      request.min_seconds() > request.max_seconds()) {
    return InvalidValue("the least length, ", request.min_seconds(), " s, is above the greatest, ",
                        request.max_seconds(), " s");
  }
  if (!request.has_min_joint_share()) return absl::OkStatus();
  if (request.compatible_with().empty()) {
    return InvalidValue("a share of joints needs a skeleton to be compatible with");
  }
  if (request.min_joint_share() > 0 && request.min_joint_share() <= 1) return absl::OkStatus();
  return InvalidValue("the share of joints, ", request.min_joint_share(),
                      ", must be above 0 and at most 1");
}

absl::Status CheckPresentation(const v1::SearchRequest& request) {
  const v1::ReadOptions& read = request.read();
  if (read.has_revision() || !read.draft().empty() || read.has_within()) {
    return InvalidValue("a search reads the head, and takes no revision, draft or version");
  }
  RETURN_IF_ERROR(model::CheckEnum(request.order(), v1::SearchOrder_MAX, "the order"));
  RETURN_IF_ERROR(CheckEnums(request.facets(), v1::Facet_MAX, "a facet"));
  if (std::ssize(std::set(request.facets().begin(), request.facets().end())) <
      request.facets_size()) {
    return InvalidValue("a facet is asked for twice");
  }
  if (request.page_size() < 0) {
    return InvalidValue("the page size, ", request.page_size(), ", is negative");
  }
  if (request.facet_size() < 0) {
    return InvalidValue("the facet size, ", request.facet_size(), ", is negative");
  }
  return absl::OkStatus();
}

template <typename Enum>
std::string EnumValue(int value) {
  return FacetValue(static_cast<Enum>(value));
}

std::string CatalogueValue(const std::string& catalogue) {
  v1::Info info;
  info.set_catalogue(catalogue);
  model::Normalize(info);
  return model::FoldCase(info.catalogue());
}

std::vector<SearchQuery::Filter> FiltersOf(const v1::SearchRequest& request) {
  std::vector<SearchQuery::Filter> filters;
  const auto any_of = [&](uint8_t facet, const auto& entries, const auto& value_of) {
    std::set<std::string> values;
    for (const auto& entry : entries) values.insert(value_of(entry));
    // All lies beneath the catalogue without a name.
    if (values.empty() || (facet == v1::FACET_CATALOGUE && values.contains(""))) return;
    filters.push_back({facet, {values.begin(), values.end()}});
  };
  any_of(v1::FACET_LIBRARY, request.libraries(), std::identity());
  any_of(v1::FACET_TYPE, request.types(), EnumValue<v1::DataBlockType>);
  any_of(v1::FACET_CATALOGUE, request.catalogues(), CatalogueValue);
  any_of(v1::FACET_STATUS, request.statuses(), EnumValue<v1::VersionStatus>);
  any_of(v1::FACET_AUTHOR, request.authors(), model::FoldCase);
  any_of(v1::FACET_KIND, request.kinds(), EnumValue<v1::MotionKind>);
  any_of(v1::FACET_RATE, request.rates(), [](const v1::FrameRate& r) { return FacetValue(r); });
  v1::Info tagged;
  *tagged.mutable_tags() = request.tags();
  model::Normalize(tagged);
  for (const std::string& tag : tagged.tags()) {
    filters.push_back({v1::FACET_TAG, {model::FoldCase(tag)}});
  }
  return filters;
}

void SetOrder(v1::SearchOrder order, SearchQuery& query) {
  if (order == v1::SEARCH_ORDER_NAME) query.order = SearchQuery::Order::kName;
  for (const auto& [by, number] : {std::pair(v1::SEARCH_ORDER_LENGTH, kSecondsNumber),
                                   {v1::SEARCH_ORDER_CREATE_TIME, kCreateTimeNumber},
                                   {v1::SEARCH_ORDER_UPDATE_TIME, kUpdateTimeNumber}}) {
    if (order != by) continue;
    query.order = SearchQuery::Order::kNumber;
    query.order_number = number;
  }
}

// A page token is this and a cursor, which ties it to the conditions and the order.
std::string TokenPrefix(v1::SearchRequest request) {
  request.clear_facets();
  request.clear_facet_size();
  request.clear_read();
  request.clear_page_size();
  request.clear_page_token();
  return model::Text(model::DigestOf(model::Serialize(request)).low, " ");
}

absl::Status ForeignToken() {
  return InvalidValue("the page token is not from this search; start again without one");
}

absl::StatusOr<SearchQuery> QueryOf(const Snapshot& snapshot, const v1::SearchRequest& request) {
  const auto size = [](int asked, int usual, int most) {
    return static_cast<size_t>(asked == 0 ? usual : std::min(asked, most));
  };
  SearchQuery query{
      .text = request.text(),
      .filters = FiltersOf(request),
      .descending = request.descending(),
      .limit = size(request.page_size(), kUsualPage, kLargestPage),
      .values_in_count = size(request.facet_size(), kUsualFacetSize, kLargestFacetSize)};
  SetOrder(request.order(), query);
  if (snapshot.veiled()) query.scope = {v1::FACET_LIBRARY, snapshot.access().Libraries()};
  if (request.has_min_seconds() || request.has_max_seconds()) {
    query.ranges.push_back({kSecondsNumber, request.min_seconds(),
                            request.has_max_seconds() ? request.max_seconds() : HUGE_VAL});
  }
  if (!request.compatible_with().empty()) {
    const double share = request.has_min_joint_share() ? request.min_joint_share() : 1;
    ASSIGN_OR_RETURN(std::vector<model::Id> skeletons,
                     CompatibleSkeletons(snapshot, request.compatible_with(), share));
    query.filters.push_back({kSkeletonFacet, std::move(skeletons)});
  }
  if (request.page_token().empty()) {
    for (const int facet : request.facets()) {
      query.counts.push_back({static_cast<uint8_t>(facet), facet != v1::FACET_TAG});
    }
    return query;
  }
  std::string token;
  absl::WebSafeBase64Unescape(request.page_token(), &token);
  const std::string prefix = TokenPrefix(request);
  if (!token.starts_with(prefix) || token == prefix) return ForeignToken();
  query.after = token.substr(prefix.size());
  return query;
}

// The store shows a commit once it is on disk, an instant before the head moves to it.
absl::StatusOr<Snapshot> SnapshotAt(const Reader& reader, model::Revision revision) {
  const Library& library = reader.library();
  if (library.Head().revision() < revision) RETURN_IF_ERROR(library.CatchUp());
  const absl::Time deadline = absl::Now() + absl::Seconds(10);
  while (library.Head().revision() < revision && absl::Now() < deadline) {
    absl::SleepFor(absl::Microseconds(50));
  }
  absl::StatusOr<Snapshot> snapshot = reader.At(revision);
  // It has been pruned just now.
  return snapshot.ok() ? *std::move(snapshot) : reader.Head();
}

void AddCounts(const SearchQuery& query, const storage::SearchPage& page,
               v1::SearchResponse& response) {
  for (size_t i = 0; i < page.counts.size(); ++i) {
    v1::FacetCounts& counts = *response.add_facets();
    counts.set_facet(static_cast<v1::Facet>(query.counts[i].facet));
    counts.set_truncated(page.counts[i].truncated);
    for (const auto& [label, count] : page.counts[i].values) {
      v1::FacetValue& value = *counts.add_values();
      value.set_value(label);
      value.set_count(count);
    }
  }
}

}  // namespace

absl::StatusOr<v1::SearchResponse> Search(const Reader& reader, const v1::SearchRequest& request) {
  RETURN_IF_ERROR(CheckConditions(request));
  RETURN_IF_ERROR(CheckPresentation(request));
  ASSIGN_OR_RETURN(const Snapshot head, reader.Read(request.read()));
  for (const std::string& name : request.libraries())
    RETURN_IF_ERROR(model::FindLibrary(head, name).status());
  ASSIGN_OR_RETURN(const SearchQuery query, QueryOf(head, request));
  const absl::StatusOr<storage::SearchPage> page = reader.library().store().Search(query);
  if (!page.ok()) return absl::IsInvalidArgument(page.status()) ? ForeignToken() : page.status();
  ASSIGN_OR_RETURN(const Snapshot snapshot, SnapshotAt(reader, page->revision));

  v1::SearchResponse response;
  response.set_revision(page->revision);
  response.set_total_count(page->total);
  AddCounts(query, *page, response);
  for (const auto& [word, taken_for] : page->corrections) {
    v1::Correction& correction = *response.add_corrections();
    correction.set_word(word);
    correction.mutable_taken_for()->Assign(taken_for.begin(), taken_for.end());
  }
  size_t bytes = response.ByteSizeLong();
  for (const storage::SearchPage::Hit& hit : page->hits) {
    v1::SearchResult& result = *response.add_results();
    ASSIGN_OR_RETURN(result, ResultOf(hit.summary, hit.numbers));
    ASSIGN_OR_RETURN(const int64_t users, snapshot.UserCount(hit.key));
    result.set_user_count(users);
    bytes += hit.summary.size();
    const bool last = &hit == &page->hits.back();
    if (last ? page->more : bytes > kFullReplyBytes) {
      response.set_next_page_token(absl::WebSafeBase64Escape(TokenPrefix(request) + hit.cursor));
      break;
    }
  }
  return response;
}

}  // namespace pegbar::library
