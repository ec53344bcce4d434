#include <fstream>
#include <sstream>

#include "tests/e2e/cpp/server_test_base.h"

namespace pegbar::client {
namespace {

namespace fs = std::filesystem;

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Property;
using testing::SizeIs;

// "main" and "stock" each have a clip "walk". At frame 10, x is 10 in the first and 20 in the
// other.
class Library : public ServerTestBase {
 protected:
  void SetUp() override {
    ServerTestBase::SetUp();
    Must(client().Commit(Clip("walk", 10).CreateLibrary("stock")));
    Must(Stock().Commit(Clip("walk", 20)));
  }

  Client Stock() const { return client().In("stock"); }

  static Edits Clip(const std::string& name, float x) {
    Edits edits;
    edits.CreateAnimation(name).CreateSlot(name, "Slot").CreateLayer(name, "keys");
    return edits.SetKeys(ChannelAt(name, "keys", "location[0]"),
                         KeysAt({0, 10}, {0, x}, v1::INTERPOLATION_LINEAR));
  }

  static Edits Rekey(float x) {
    return Edits().SetKey(ChannelAt("walk", "keys", "location[0]"), 10, {x});
  }

  static Edits Shot(const std::string& name, const v1::Reference& source) {
    return Edits()
        .CreateAnimation(name)
        .CreateLayer(name, "clips")
        .CreateStrip(name, StripPlaying(source, "clips"), /*fit=*/true);
  }

  static float X(const Client& from, const std::string& subject, const v1::ReadOptions& read = {}) {
    return Must(from.Evaluate(PoseOf(subject), 10, read)).Position(0, 0).x();
  }

  static std::string Contents(const fs::path& file) {
    std::ostringstream text;
    text << std::ifstream(file, std::ios::binary).rdbuf();
    return text.str();
  }
};

TEST_F(Library, EveryCallAndStreamWorksInTheClientsLibrary) {
  const Client stock = Connect({.library = "stock"});
  const v1::PoseQuery walk = PoseOf("walk");
  EXPECT_EQ(X(client(), "walk"), 10);
  EXPECT_EQ(X(stock, "walk"), 20);
  EXPECT_EQ(Must(stock.GetDataBlock("walk")).library(), "stock");
  EXPECT_THAT(Must(stock.ListKeys(ChannelAt("walk", "", "location[0]"))).keys().values(),
              ElementsAre(0, 20));
  EXPECT_EQ(Must(Must(stock.StreamPoses(walk, AtFrames({10}))).Rest()).Position(0, 0).x(), 20);
  const auto set = Must(stock.StreamGhosts(GhostsAround(walk, 11, 1, 0)).Next(kPatience));
  EXPECT_EQ(set ? set->Position(0, 0).x() : 0, 20);
  EXPECT_EQ(Must(stock.EvaluatePlayback({}, {CueOf("walk", 0, 0)}, {1})).Position(0, 0).x(), 20);
  PlaybackStream playback = stock.StreamPlayback(walk);
  playback.Play(CueOf("walk", 0, 0));
  EXPECT_EQ(Must(playback.PoseAt(1)).Position(0, 0).x(), 20);

  v1::ReadOptions in_main;
  in_main.set_library("main");
  EXPECT_EQ(X(stock, "walk", in_main), 10);
  EXPECT_EQ(Refusal(stock.Commit(Edits().CreateLayer("main/walk", "new"))),
            v1::ERROR_REASON_READ_ONLY);
  EXPECT_THAT(Must(stock.ListDataBlocks()).items, SizeIs(1));
  EXPECT_THAT(Must(stock.ListDataBlocks(Libraries::kAll)).items, SizeIs(2));
}

TEST_F(Library, EachKindOfReferencePlaysWhatItSays) {
  Must(Stock().Commit(Edits().Publish("walk")));
  Must(Stock().Commit(Rekey(21).Publish("walk", "final", "good", v1::VERSION_STATUS_APPROVED)));
  Must(Stock().Commit(Rekey(22).Publish("walk")));
  const int64_t revision = Must(Stock().Commit(Rekey(23))).revision();
  Must(Stock().Commit(Rekey(24)));
  const std::string id = Must(Stock().GetDataBlock("walk")).id();
  float x = 20;
  for (const v1::Reference& source : {VersionOf(id, 1), LatestApprovedOf(id), LatestOf(id),
                                      RevisionOf(id, revision), HeadOf(id)}) {
    SCOPED_TRACE(source.DebugString());
    EXPECT_EQ(X(client(), "shot", Shot("shot", source).AsDraft()), x);
    EXPECT_EQ(X(client(), id, Within(source)), x);
    EXPECT_EQ(X(client(), "walk", Edits().ApplyPose(source, ChannelsOf("walk"), 0).AsDraft()), x);
    x += 1;
  }
  const VersionListing versions = Must(Connect({.page_size = 1}).ListVersions(id));
  ASSERT_THAT(versions.items, SizeIs(3));
  EXPECT_EQ(versions.items[1].name(), "final");
  EXPECT_EQ(versions.items[1].note(), "good");
  EXPECT_TRUE(versions.changed_since);
}

TEST_F(Library, ListsUsersAndLinks) {
  Must(Stock().Commit(Edits().Publish("walk")));
  Must(client().Commit(Shot("shot", VersionOf("stock/walk", 1))));
  Must(client().Commit(Shot("reel", HeadOf("shot"))));
  const Client paged = Connect({.page_size = 1});
  EXPECT_THAT(Must(paged.ListUsers("stock/walk")).items,
              ElementsAre(Property(&v1::User::layer_name, "clips")));
  EXPECT_THAT(Must(paged.ListUsers("stock/walk", /*transitive=*/true)).items, SizeIs(2));
  EXPECT_THAT(Must(paged.ListLinks()).items, SizeIs(1));
  EXPECT_THAT(Must(paged.ListLinks({.outdated = true})).items, IsEmpty());
  Must(Stock().Commit(Rekey(21).Publish("walk")));
  EXPECT_THAT(Must(paged.ListLinks({.data_block = "shot", .outdated = true})).items,
              ElementsAre(Property(&v1::Link::newer_version, 2)));
  EXPECT_THAT(Must(paged.ListLinks({.outdated = true, .approved_only = true})).items, IsEmpty());

  Must(client().Commit(Edits().DetachLibrary("stock")));
  EXPECT_THAT(Must(paged.ListLinks({.missing = true})).items, SizeIs(1));
  EXPECT_EQ(Refusal(client().Commit(Edits().Publish("shot"))), v1::ERROR_REASON_LIBRARY_ABSENT);
}

TEST_F(Library, DeletingWhatIsInUseNeedsAChoice) {
  Must(client().Commit(Shot("shot", HeadOf("walk"))));
  EXPECT_EQ(Refusal(client().Commit(Edits().DeleteDataBlock("walk"))), v1::ERROR_REASON_IN_USE);
  Must(client().Commit(Edits().DeleteAndRemap("walk", HeadOf("stock/walk"))));
  EXPECT_EQ(X(client(), "shot"), 20);
  Must(Stock().Commit(Edits().DeleteAndUnlink("walk")));
  EXPECT_EQ(X(client(), "shot"), 0);
  EXPECT_THAT(Must(client().ListTrash()).items, SizeIs(1));
  EXPECT_THAT(Must(client().ListTrash(Libraries::kAll)).items, SizeIs(2));
  EXPECT_THAT(Must(Stock().ListOrphans()).items, IsEmpty());
  EXPECT_THAT(Must(Stock().ListOrphans(Libraries::kAll)).items,
              ElementsAre(Property(&v1::DataBlockName::name, "shot")));
}

TEST_F(Library, AnAppendCopiesWhatTheSourceUsesAndAnOverrideFollowsIt) {
  v1::DataBlock hero;
  hero.set_name("hero");
  hero.mutable_object();
  Must(Stock().Commit(Edits().CreateDataBlock(hero).Assign("hero", HeadOf("walk"))));
  Must(client().Commit(
      Edits().Append(HeadOf("hero"), "copy").CreateOverride(HeadOf("hero"), "follower")));
  Must(Stock().Commit(Rekey(21)));
  EXPECT_EQ(X(client(), "copy"), 20);
  EXPECT_EQ(X(client(), "follower"), 21);
  EXPECT_FALSE(Must(client().GetDataBlock("follower")).has_assignment());
  EXPECT_TRUE(Must(client().ResolveOverride("follower")).has_assignment());
}

TEST_F(Library, AnImportIsFiledAndFound) {
  ImportOptions options;
  options.info.add_tags("Greeting");
  Must(Stock().Import({WriteReach()}, options));
  v1::SearchRequest request;
  request.set_text("greet");
  const v1::SearchResponse found = Must(client().Search(request));
  ASSERT_THAT(found.results(), SizeIs(1));
  EXPECT_EQ(found.results(0).data_block().name(), "reach");
  EXPECT_EQ(found.results(0).data_block().library(), "stock");

  request.set_text("walk");
  request.set_page_size(1);
  const v1::SearchResponse first = Must(client().Search(request));
  request.set_page_token(first.next_page_token());
  const v1::SearchResponse second = Must(client().Search(request));
  ASSERT_THAT(second.results(), SizeIs(1));
  EXPECT_NE(second.results(0).data_block().id(), first.results(0).data_block().id());
}

TEST_F(Library, ABundleInEitherFormBringsBackWhatItHeld) {
  for (const char* name : {"walk.bundle", "walk.json"}) {
    const fs::path file = folder() / name;
    const ExportedBundle bundle = Must(Stock().ExportBundle(file, {.data_blocks = {"walk"}}));
    EXPECT_EQ(bundle.size, fs::file_size(file));
    EXPECT_EQ(Contents(file).starts_with('{'), file.extension() == ".json");
    Must(Stock().Commit(Rekey(21)));
    EXPECT_EQ(Refusal(client().ImportBundle(file)), v1::ERROR_REASON_ALREADY_EXISTS);
    int64_t sent = 0;
    const v1::ImportBundleResponse imported = Must(client().ImportBundle(
        file, {.on_conflict = v1::BUNDLE_CONFLICT_REPLACE,
               .progress = [&](int64_t so_far, int64_t /*total*/) { sent = so_far; }}));
    EXPECT_EQ(imported.replaced_count(), 1);
    EXPECT_EQ(sent, bundle.size);
    EXPECT_EQ(X(Stock(), "walk"), 20);
  }
}

TEST_F(Library, AFailedExportLeavesTheOldFileAndNoOther) {
  const fs::path file = WriteFile("out/old", "precious");
  EXPECT_EQ(Refusal(client().ExportBundle(file, {.data_blocks = {"none"}})),
            v1::ERROR_REASON_NOT_FOUND);
  EXPECT_EQ(Contents(file), "precious");
  EXPECT_EQ(std::distance(fs::directory_iterator(file.parent_path()), {}), 1);
  for (const fs::path& bad : {folder() / "no/such", file.parent_path()}) {
    EXPECT_EQ(Refusal(client().ExportBundle(bad, {.libraries = {"stock"}})),
              v1::ERROR_REASON_INVALID_FILE);
  }
  EXPECT_EQ(Refusal(client().ImportBundle(file)), v1::ERROR_REASON_INVALID_FILE);
  EXPECT_EQ(Refusal(client().ImportBundle(folder() / "none")), v1::ERROR_REASON_NOT_FOUND);
}

}  // namespace
}  // namespace pegbar::client
