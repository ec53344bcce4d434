#include "server/library/search.h"

#include <unistd.h>

#include "server/library/store_check.h"
#include "storage/sqlite/sqlite_store.h"
#include "tests/server/library/counting_store.h"
#include "tests/support/sandbox.h"

namespace pegbar::library {
namespace {

using model::Text;
using ::testing::ElementsAre;
using testing::Fails;
using ::testing::IsEmpty;
using testing::Must;
using ::testing::Pair;
using Edits = std::vector<std::string>;

std::string Create(const std::string& name, const std::string& rest) {
  return Text("create_data_block { data_block { name: '", name, "' ", rest, " } }");
}

std::string Key(const std::string& clip, double frame) {
  return Text("set_keys { channel { animation: '", clip, "' layer: 'Base' path: '[\"x\"]' }",
              " keys { frames: ", frame, " values: 1 } }");
}

std::string Layer(const std::string& clip) {
  return Text("create_layer { animation: '", clip, "' layer { name: 'Base' } }");
}

// With keys from frame 0 to `end`.
Edits Clip(const std::string& name, double end, const std::string& info = "",
           const std::string& slot = "") {
  return {Create(name, Text("animation {} info { ", info, " }")),
          Text("create_slot { animation: '", name, "' slot { ", slot, " } }"), Layer(name),
          Key(name, 0), Key(name, end)};
}

// With a strip that has no ends, and so is as long as its source.
Edits Shot(const std::string& name, const std::string& source) {
  return {Create(name, "animation {}"), Text("create_slot { animation: '", name, "' }"),
          Layer(name),
          Text("create_strip { animation: '", name, "' strip { layer: 'Base' animation { source { ",
               source, " } } } }")};
}

class SearchTest : public ::testing::Test {
 protected:
  SearchTest() { Reopen(); }
  void TearDown() override { EXPECT_THAT(Must(CheckStore(folder_)).faults, IsEmpty()); }
  ~SearchTest() override {
    library_.reset();
    std::filesystem::remove_all(folder_);
  }

  void Reopen() {
    library_.reset();
    auto store = std::make_unique<testing::CountingStore>(Must(storage::OpenSqliteStore(folder_)));
    store_ = store.get();
    library_ = Must(Library::Open(std::move(store)));
  }
  void Commit(const Edits& edits) {
    v1::CommitRequest request;
    *request.mutable_edits() = testing::Edits(edits);
    Must(library_->Commit({"ana"}, request));
  }
  absl::StatusOr<v1::SearchResponse> Try(const std::string& request) const {
    return Search(Reader(*library_), testing::Parse<v1::SearchRequest>(request));
  }
  std::vector<std::string> Names(const std::string& request) const {
    const v1::SearchResponse response = Must(Try(request));
    std::vector<std::string> names;
    for (const auto& result : response.results()) names.push_back(result.data_block().name());
    return names;
  }
  v1::SearchResult Named(const std::string& name) const {
    return Must(Try(Text("text: '", name, "'"))).results().at(0);
  }
  std::vector<std::pair<std::string, int64_t>> Counts(const std::string& request) const {
    const v1::SearchResponse response = Must(Try(request));
    std::vector<std::pair<std::string, int64_t>> counts;
    for (const auto& each : response.facets().at(0).values()) {
      counts.emplace_back(each.value(), each.count());
    }
    return counts;
  }

  const std::filesystem::path folder_ =
      std::filesystem::path(::testing::TempDir()) / Text("pegbar-search-", getpid());
  testing::CountingStore* store_ = nullptr;
  std::unique_ptr<Library> library_;
};

TEST_F(SearchTest, TheFirstFiftyByTagTakeOneQueryAndReadNoKeys) {
  constexpr int kClips = 20'000;
  for (int first = 0; first < kClips; first += 1000) {
    Edits edits;
    for (int i = first; i < first + 1000; ++i) {
      const std::string name = Text("clip ", i);
      // All that the page lists have keys.
      const Edits clip =
          i < 200
              ? Clip(name, 24, i % 2 ? "tags: 'odd'" : "")
              : Edits{Create(name, i % 2 ? "animation {} info { tags: 'odd' }" : "animation {}")};
      edits.insert(edits.end(), clip.begin(), clip.end());
    }
    Commit(edits);
  }
  Reopen();
  const v1::SearchResponse page = Must(Try("tags: 'ODD' facets: FACET_TAG"));
  EXPECT_EQ(page.total_count(), kClips / 2);
  ASSERT_EQ(page.results_size(), 50);
  EXPECT_EQ(page.results(49).data_block().name(), "clip 99");
  EXPECT_EQ(page.results(49).seconds(), 1);
  // These are since before the library was opened.
  EXPECT_EQ(store_->searches, 1);
  EXPECT_EQ(store_->chunk_reads, 0);
  EXPECT_EQ(store_->scans, 0);
  // A user count for each.
  EXPECT_EQ(store_->record_reads, 50);
}

TEST_F(SearchTest, AShotsLengthFollowsItsSourcesButKeepsItsDate) {
  Commit(Clip("walk", 24));
  Commit({"publish { data_block: 'walk' }"});
  Commit(Shot("shot", "data_block: 'walk'"));
  Commit(Shot("reel", "data_block: 'shot'"));
  Commit(Shot("latest", "data_block: 'walk' latest: LATEST_PUBLISHED"));
  const v1::SearchResult before = Named("reel");
  EXPECT_EQ(before.seconds(), 1);

  const int written = store_->item_writes;
  Commit({Key("walk", 12)});
  EXPECT_EQ(store_->item_writes, written + 1);
  EXPECT_THAT(Names("order: SEARCH_ORDER_UPDATE_TIME"),
              ElementsAre("shot", "reel", "latest", "walk"));

  Commit({Key("walk", 48)});
  EXPECT_THAT(Names("min_seconds: 2 max_seconds: 2"), ElementsAre("reel", "shot", "walk"));
  EXPECT_EQ(Named("reel").update_time().nanos(), before.update_time().nanos());
  Commit({"publish { data_block: 'walk' }"});
  EXPECT_EQ(Named("latest").seconds(), 2);
  Must(library_->Undo({"ana"}, {}));
  Must(library_->Undo({"ana"}, {}));
  EXPECT_THAT(Names("min_seconds: 1.5"), IsEmpty());
}

TEST_F(SearchTest, CountsFacetsWithoutTheirOwnCondition) {
  Commit(Clip("a", 1, "catalogue: 'Hero/walk' tags: ['loop', 'slow'] author: 'Ben'"));
  Commit(Clip("b", 1, "catalogue: 'Hero/run' tags: 'loop' kind: MOTION_KIND_POSE"));
  Commit(Clip("c", 1, "catalogue: 'heroine' tags: 'fast'"));
  Commit({"publish { data_block: 'a' status: VERSION_STATUS_APPROVED note: 'for the trailer' }",
          "publish { data_block: 'a' }",
          "publish { data_block: 'b' status: VERSION_STATUS_RETIRED }"});
  EXPECT_THAT(Names("catalogues: ' HERO/ '"), ElementsAre("a", "b"));
  EXPECT_THAT(Names("tags: ['loop', 'SLOW'] authors: 'ben' text: 'trailer'"), ElementsAre("a"));
  EXPECT_THAT(Names("kinds: MOTION_KIND_CLIP rates { numerator: 48 denominator: 2 }"),
              ElementsAre("a", "c"));
  EXPECT_THAT(
      Counts("catalogues: 'heroine' facets: FACET_CATALOGUE"),
      ElementsAre(Pair("Hero", 2), Pair("Hero/run", 1), Pair("Hero/walk", 1), Pair("heroine", 1)));
  EXPECT_THAT(Counts("tags: 'loop' facets: FACET_TAG"),
              ElementsAre(Pair("loop", 2), Pair("slow", 1)));
  EXPECT_THAT(Counts("facets: FACET_STATUS"),
              ElementsAre(Pair("approved", 1), Pair("retired", 1), Pair("unpublished", 1),
                          Pair("work_in_progress", 1)));
}

TEST_F(SearchTest, FindsClipsWhoseJointsASkeletonHas) {
  Commit({Create("body", "skeleton { joints { name: 'a:hip' } joints { name: 'a:arm' } }"),
          Create("hips", "skeleton { joints { name: 'b:hip' } }"),
          Create("hero", "object { skeleton { data_block: 'hips' } }"),
          Create("prop", "object {}")});
  Commit(Clip("wave", 1, "", "skeleton { data_block: 'body' }"));
  Commit(Clip("sway", 1, "", "skeleton { data_block: 'hips' }"));
  EXPECT_THAT(Names("compatible_with: 'body'"), ElementsAre("sway", "wave"));
  EXPECT_THAT(Names("compatible_with: 'hero'"), ElementsAre("sway"));
  EXPECT_THAT(Names("compatible_with: 'sway' min_joint_share: 0.5"), ElementsAre("sway", "wave"));
  EXPECT_THAT(Try("compatible_with: 'prop'"), Fails(v1::ERROR_REASON_INVALID_VALUE, "no skeleton"));
  EXPECT_EQ(Named("hips").user_count(), 2);
}

TEST_F(SearchTest, APageGoesOnAfterTheLastResultThoughThatIsGone) {
  for (const char* name : {"b", "d", "f"}) Commit({Create(name, "object {}")});
  const std::string token = Text("page_token: '", Must(Try("page_size: 2")).next_page_token(), "'");
  Commit({"delete_data_block { data_block: 'd' }", Create("a", "object {}"),
          Create("e", "object {}")});
  EXPECT_THAT(Names(token), ElementsAre("e", "f"));
  EXPECT_THAT(Try(token + " text: 'e'"), Fails(v1::ERROR_REASON_INVALID_VALUE, "page token"));
}

TEST_F(SearchTest, RefusesBadRequestsByName) {
  for (const auto& [request, words] : {std::pair("min_seconds: nan", "not a number"),
                                       {"min_seconds: 2 max_seconds: 1", "above the greatest"},
                                       {"rates {}", "not positive"},
                                       {"types: DATA_BLOCK_TYPE_UNSPECIFIED", "a type"},
                                       {"facets: [FACET_TAG, FACET_TAG]", "twice"},
                                       {"min_joint_share: 1", "needs a skeleton"},
                                       {"compatible_with: 'a' min_joint_share: 0", "above 0"},
                                       {"page_size: -1", "negative"},
                                       {"page_token: '?'", "page token"},
                                       {"read { revision: 0 }", "reads the head"}}) {
    EXPECT_THAT(Try(request), Fails(v1::ERROR_REASON_INVALID_VALUE, words)) << request;
  }
  std::string words;
  for (int i = 0; i < 33; ++i) words += "a ";
  EXPECT_THAT(Try(Text("text: '", words, "'")), Fails(v1::ERROR_REASON_LIMIT_EXCEEDED, "32 words"));
  EXPECT_THAT(Try(Text("text: '", std::string(1025, 'a'), "'")),
              Fails(v1::ERROR_REASON_LIMIT_EXCEEDED, "1024 bytes"));
}

}  // namespace
}  // namespace pegbar::library
