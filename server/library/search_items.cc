#include "server/library/search_items.h"

#include <numeric>
#include <set>

#include "absl/strings/ascii.h"
#include "server/model/error.h"
#include "server/model/follow.h"
#include "server/model/text.h"
#include "server/model/timing.h"

namespace pegbar::library {
namespace {

using model::DataBlock;
using model::RecordPtr;
using model::Snapshot;

constexpr int64_t kMicrosInSecond = 1'000'000;

std::string WithoutPrefix(const std::string& name, std::string_view prefix) {
  return absl::AsciiStrToLower(name.substr(std::min(prefix.size(), name.size())));
}

void AddStatuses(const DataBlock& block, v1::SearchResult& result) {
  bool approved = false;
  v1::VersionStatus newest = v1::VERSION_STATUS_UNPUBLISHED;
  for (const RecordPtr& record : block.Scan(model::kVersionPrefix)) {
    const v1::VersionStatus status = record->version().status();
    approved = approved || status == v1::VERSION_STATUS_APPROVED;
    if (status != v1::VERSION_STATUS_RETIRED || newest == v1::VERSION_STATUS_UNPUBLISHED) {
      newest = status;
    }
  }
  result.add_statuses(newest);
  if (approved && newest != v1::VERSION_STATUS_APPROVED) {
    result.add_statuses(v1::VERSION_STATUS_APPROVED);
  }
}

// What may come from other data-blocks: an override's source, and those of strips.
absl::Status AddPlayed(const Snapshot& snapshot, const model::BlockPtr& stored,
                       v1::SearchResult& result) {
  ASSIGN_OR_RETURN(const model::Referent played, model::ResolveOverride({snapshot, stored}));
  const DataBlock& block = *played.block;
  const v1::DataBlock& settings = block.settings();
  std::set<model::Id> skeletons = {settings.object().skeleton().data_block()};
  for (const RecordPtr& slot : block.Scan(model::kSlotPrefix)) {
    skeletons.insert(slot->slot().skeleton().data_block());
  }
  skeletons.erase("");
  result.mutable_skeletons()->Assign(skeletons.begin(), skeletons.end());
  if (!settings.has_animation() && !settings.has_scene()) return absl::OkStatus();

  *result.mutable_rate() = model::RateOf(block);
  if (settings.scene().has_range()) *result.mutable_range() = settings.scene().range();
  ASSIGN_OR_RETURN(const auto keyed, model::KeyRangeOf(played.snapshot, block));
  if (keyed) *result.mutable_range() = *keyed;
  if (result.has_range()) {
    result.set_seconds((result.range().end() - result.range().start()) *
                       result.rate().denominator() / result.rate().numerator());
  }
  return absl::OkStatus();
}

std::vector<storage::Term> TermsOf(const v1::SearchResult& result) {
  std::vector<storage::Term> terms;
  const auto add = [&](uint8_t facet, const std::string& value) {
    terms.push_back({facet, value, value});
  };
  const auto add_folded = [&](uint8_t facet, const std::string& label) {
    if (!label.empty()) terms.push_back({facet, model::FoldCase(label), label});
  };
  add(v1::FACET_LIBRARY, result.data_block().library());
  add(v1::FACET_TYPE, FacetValue(result.data_block().type()));
  const v1::Info& info = result.info();
  for (const std::string& tag : info.tags()) add_folded(v1::FACET_TAG, tag);
  for (size_t end = 0; end != std::string::npos;) {
    end = info.catalogue().find('/', end + 1);
    add_folded(v1::FACET_CATALOGUE, info.catalogue().substr(0, end));
  }
  add_folded(v1::FACET_AUTHOR, info.author());
  for (const int status : result.statuses()) {
    add(v1::FACET_STATUS, FacetValue(static_cast<v1::VersionStatus>(status)));
  }
  if (result.has_rate()) add(v1::FACET_RATE, FacetValue(result.rate()));
  if (result.data_block().type() == v1::DATA_BLOCK_TYPE_ANIMATION) {
    add(v1::FACET_KIND, FacetValue(info.kind()));
    for (const model::Id& id : result.skeletons()) terms.push_back({kSkeletonFacet, id, ""});
  }
  return terms;
}

std::vector<std::string> TextsOf(const DataBlock& block) {
  const v1::Info& info = block.settings().info();
  std::vector<std::string> texts = {info.catalogue(), info.description(), info.author()};
  texts.insert(texts.end(), info.tags().begin(), info.tags().end());
  for (const RecordPtr& record : block.Scan(model::kVersionPrefix)) {
    texts.insert(texts.end(), {record->version().name(), record->version().note()});
  }
  std::erase(texts, "");
  return texts;
}

}  // namespace

std::string FacetValue(v1::DataBlockType type) {
  return WithoutPrefix(v1::DataBlockType_Name(type), "DATA_BLOCK_TYPE_");
}

std::string FacetValue(v1::VersionStatus status) {
  return WithoutPrefix(v1::VersionStatus_Name(status), "VERSION_STATUS_");
}

std::string FacetValue(v1::MotionKind kind) {
  if (kind == v1::MOTION_KIND_UNSPECIFIED) kind = v1::MOTION_KIND_CLIP;
  return WithoutPrefix(v1::MotionKind_Name(kind), "MOTION_KIND_");
}

std::string FacetValue(const v1::FrameRate& rate) {
  const int64_t denominator = std::max<int64_t>(rate.denominator(), 1);
  const int64_t common = std::gcd(int64_t{rate.numerator()}, denominator);
  return denominator == common ? model::Text(rate.numerator() / common)
                               : model::Text(rate.numerator() / common, "/", denominator / common);
}

absl::StatusOr<std::optional<storage::Item>> ItemOf(const Snapshot& snapshot,
                                                    const model::BlockPtr& block,
                                                    double update_time) {
  if (!block || block->is_entry() || block->is_placeholder()) return std::nullopt;
  const v1::DataBlock& settings = block->settings();
  v1::SearchResult result;
  *result.mutable_data_block() = model::NameOf(*block);
  *result.mutable_info() = settings.info();
  if (settings.has_create_time()) *result.mutable_create_time() = settings.create_time();
  result.set_fake_user(settings.fake_user());
  result.set_newest_version(model::NewestVersion(*block));
  AddStatuses(*block, result);
  RETURN_IF_ERROR(AddPlayed(snapshot, block, result));

  storage::Item item{.name = block->name(),
                     .texts = TextsOf(*block),
                     .terms = TermsOf(result),
                     .summary = model::Serialize(result)};
  item.numbers[kSecondsNumber] = result.seconds();
  item.numbers[kCreateTimeNumber] =
      static_cast<double>(settings.create_time().seconds()) * kMicrosInSecond +
      settings.create_time().nanos() / 1e3;
  item.numbers[kUpdateTimeNumber] = update_time;
  return item;
}

absl::StatusOr<v1::SearchResult> ResultOf(const std::string& summary,
                                          const storage::ItemNumbers& numbers) {
  v1::SearchResult result;
  if (!result.ParseFromString(summary)) {
    return model::Error(v1::ERROR_REASON_DAMAGED,
                        "a search item does not parse; run pegbard reindex");
  }
  const auto micros = static_cast<int64_t>(numbers[kUpdateTimeNumber]);
  result.mutable_update_time()->set_seconds(micros / kMicrosInSecond);
  result.mutable_update_time()->set_nanos(static_cast<int32_t>(micros % kMicrosInSecond * 1000));
  return result;
}

}  // namespace pegbar::library
