#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "tests/storage/store_contract.h"

namespace pegbar::storage {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Names = std::vector<std::string>;

// Each under its name.
Commit Named(const Names& names) {
  Commit commit;
  for (const std::string& name : names) commit.items.push_back({name, Item{.name = name}});
  return commit;
}

Names Found(Store& store, const std::string& text) {
  Names keys;
  for (const SearchPage::Hit& hit : Must(store.Search({.text = text})).hits)
    keys.push_back(hit.key);
  return keys;
}

TEST_P(StoreContract, FindsWordsInAnyScriptAndLetterCase) {
  const std::vector<std::pair<std::string, Names>> queries_by_name = {
      {"heroWalk_007", {"HEROWALK", "walk", "hero 007", "7", "walk007"}},
      {"IKFoot2Plant", {"ik", "foot", "plant", "foot2p"}},
      {"Épée Straße", {"epee", "E\u0301PE\u0301E", "STRASSE"}},
      {"Işık İstanbul", {"isik", "IŞIK", "istanbul"}},
      {"Łódź Bjørn Æsir", {"lodz", "bjorn", "aesir"}},
      {"ＦＵＬＬ ﬁght", {"full", "fight"}},
      {"Ходьба ёжика", {"ХОДЬ", "ежик"}},
      {"Οδός", {"ΟΔΟΣ", "οδοσ"}},
      {"主人公の歩行アニメーション", {"歩行", "公", "ｱﾆﾒ", "主人公の歩行アニメーション"}},
      {"เดินช้าๆ", {"ช้า"}},
      {"빠른걷기", {"걷기", "빠르"}},
      {"مَشْي", {"مشي"}},
      {"चलना", {"चल"}},
      {"dance💃🏽☀️", {"💃", "☀", "dance"}},
      {"???", {"?", "???"}},
      {"\"", {"\""}}};
  for (const auto& [name, queries] : queries_by_name) Append({Named({name})});
  for (const auto& [name, queries] : queries_by_name) {
    EXPECT_THAT(Found(*store_, name), ElementsAre(name));
    for (const std::string& query : queries) {
      EXPECT_THAT(Found(*store_, query), ElementsAre(name)) << query;
    }
  }
  for (const char* query : {"行歩", "主人公の歩行アニメーシャン", "ero", "*", "🕺"}) {
    EXPECT_THAT(Found(*store_, query), IsEmpty()) << query;
  }
}

TEST_P(StoreContract, OperatorsAndSqlAreText) {
  const std::string sql = "x'); DROP TABLE items; --";
  Append({Named({"walk", "run", "walk or run", "not near", sql})});
  EXPECT_THAT(Found(*store_, "walk OR run"), ElementsAre("walk or run"));
  EXPECT_THAT(Found(*store_, "NEAR(NOT"), ElementsAre("not near"));
  EXPECT_THAT(Found(*store_, "\"run\" -walk*^"), ElementsAre("walk or run"));
  EXPECT_THAT(Found(*store_, "name:walk"), IsEmpty());
  EXPECT_THAT(Found(*store_, sql), ElementsAre(sql));
  EXPECT_THAT(Found(*store_, std::string("not\0\xff", 5)), ElementsAre("not near"));
  EXPECT_EQ(Found(*store_, " ").size(), 5);
}

TEST_P(StoreContract, ForgivesTyposOnlyInWordsThatStartNone) {
  Append({Named({"walking", "talk", "locomotion", "run 1234"})});
  for (const char* query : {"wlak", "waalk", "walkng", "wolking"}) {
    EXPECT_THAT(Found(*store_, query), ElementsAre("walking")) << query;
  }
  EXPECT_THAT(Found(*store_, "lcoomtoion"), ElementsAre("locomotion"));
  EXPECT_THAT(Found(*store_, "talk"), ElementsAre("talk"));
  for (const char* query : {"rnu", "wolkung", "1235"}) {
    EXPECT_THAT(Found(*store_, query), IsEmpty()) << query;
  }
  const SearchPage page = Must(store_->Search({.text = "Balk"}));
  ASSERT_EQ(page.corrections.size(), 1);
  EXPECT_EQ(page.corrections[0].word, "balk");
  EXPECT_THAT(page.corrections[0].taken_for, ElementsAre("talk", "walking"));
  Append({{.items = {{"talk", std::nullopt}}}});
  EXPECT_THAT(Found(*store_, "talk"), ElementsAre("walking"));
}

TEST_P(StoreContract, SortsNamesWithNumbersByValue) {
  Append({Named({"take 10", "Take 9", "take 011", "Émile", "alpha", "take"})});
  EXPECT_THAT(Found(*store_, ""),
              ElementsAre("alpha", "Émile", "take", "Take 9", "take 10", "take 011"));
}

TEST_P(StoreContract, ItemsComeAndGoWithTheirCommit) {
  const Item item{"walk", {"slow", ""}, {{3, "v", "V"}}, {1, -2, 3.5, 4}, std::string("a\0b", 3)};
  Append({{.request_id = "once", .items = {{"k", item}}}});
  EXPECT_FALSE(TryAppend({Named({"run"}), {.request_id = "once"}}).ok());
  EXPECT_THAT(Found(*store_, "run"), IsEmpty());
  EXPECT_EQ(Must(store_->ReadItem("k")), item);
  EXPECT_EQ(Must(store_->Search({})).hits.at(0).summary, item.summary);

  Commit reset = Named({"jump"});
  reset.resets_items = true;
  Append({reset});
  EXPECT_THAT(Found(*store_, ""), ElementsAre("jump"));
  EXPECT_EQ(Must(store_->ReadItem("k")), std::nullopt);
}

TEST_P(StoreContract, RefusesAMalformedSearch) {
  for (const SearchQuery& query :
       {SearchQuery{.after = "nonsense"}, SearchQuery{.limit = 0},
        SearchQuery{.order_number = kItemNumbers}, SearchQuery{.ranges = {{kItemNumbers, 0, 1}}}}) {
    EXPECT_TRUE(absl::IsInvalidArgument(store_->Search(query).status()));
  }
}

TEST_P(StoreContract, ASearchSeesOneRevisionWhileCommitsGoOn) {
  std::atomic<bool> done = false;
  const auto search = [&] {
    while (!done) {
      const SearchPage page = Must(store_->Search({.text = "walk", .limit = 1, .counts = {{0}}}));
      if (page.revision == 0) continue;
      ASSERT_EQ(page.total, page.revision + 1);
      ASSERT_EQ(page.counts[0].values.at(0).count, page.revision);
      ASSERT_EQ(page.hits.at(0).summary, std::to_string(page.revision));
    }
  };
  const std::jthread first(search);
  const std::jthread second(search);
  for (int revision = 1; revision <= 100; ++revision) {
    const std::string number = std::to_string(revision);
    EXPECT_TRUE(TryAppend({{.items = {{number, Item{.name = "walk on", .terms = {{0, "a", "a"}}}},
                                      {"top", Item{.name = "walk", .summary = number}}}}})
                    .ok());
  }
  done = true;
}

}  // namespace
}  // namespace pegbar::storage
