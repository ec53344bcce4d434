#include "server/library/library.h"

#include <unistd.h>

#include <atomic>
#include <map>
#include <thread>

#include "server/library/commit_group.h"
#include "server/model/lookup.h"
#include "storage/sqlite/sqlite_store.h"
#include "tests/support/random_edits.h"
#include "tests/support/sandbox.h"

namespace pegbar::library {
namespace {

using model::Text;
using ::testing::ElementsAre;
using testing::Fails;
using ::testing::IsEmpty;
using testing::Must;
using ::testing::Pair;

std::string Key(const std::string& path, double frame, double value) {
  return testing::SetKeys("base", path, Text("frames: ", frame, " values: ", value));
}

v1::CommitRequest Request(const std::vector<std::string>& edits, const std::string& rest = "") {
  auto request = testing::Parse<v1::CommitRequest>(rest);
  *request.mutable_edits() = testing::Edits(edits);
  return request;
}

class LibraryTest : public ::testing::Test {
 protected:
  LibraryTest() {
    Reopen();
    Commit("setup", testing::NewShot());
  }
  ~LibraryTest() override {
    library_.reset();
    std::filesystem::remove_all(folder_);
  }

  void Reopen(size_t memory_budget = kDefaultMemoryBudget) {
    library_.reset();
    library_ = Must(Library::Open(folder_, memory_budget));
  }
  model::Revision Commit(const std::string& author, const std::vector<std::string>& edits) {
    return Must(library_->Commit({author}, Request(edits))).revision();
  }
  auto Points(const std::string& path) const {
    return testing::Points(testing::KeysOf(library_->Head(), "base", path));
  }
  model::Digest DigestAt(model::Revision revision) const {
    return Must(FindAnimation(Must(library_->Head().At(revision)), "shot"))->digest();
  }

  const std::filesystem::path folder_ =
      std::filesystem::path(::testing::TempDir()) / Text("pegbar-library-", getpid());
  std::unique_ptr<Library> library_;
};

TEST_F(LibraryTest, EveryRevisionReadsTheSameAfterReopeningWithoutACache) {
  std::mt19937 random(5);
  std::map<model::Revision, model::Digest> digests;
  for (int round = 0; round < 250; ++round) {
    const std::string author = round % 3 ? "ana" : "ben";
    if (random() % 5 == 0) {
      library_->Undo({author}, {}).IgnoreError();
    } else {
      library_->Commit({author}, Request({testing::RandomEdit(random)})).IgnoreError();
    }
    digests[library_->Head().revision()] = DigestAt(library_->Head().revision());
  }
  ASSERT_GT(digests.size(), 100);
  const auto keys = Points("x");
  Reopen(/*memory_budget=*/0);
  for (const auto& [revision, digest] : digests) ASSERT_EQ(DigestAt(revision), digest) << revision;
  EXPECT_EQ(Points("x"), keys);
}

TEST_F(LibraryTest, UndoWalksBackThroughAnAuthorsCommitsAndRedoForward) {
  std::vector<model::Digest> states = {DigestAt(1)};
  for (int value = 1; value <= 3; ++value)
    states.push_back(DigestAt(Commit("ana", {Key("x", 0, value)})));
  for (int pass = 0; pass < 2; ++pass) {
    for (int i = 2; i >= 0; --i)
      EXPECT_EQ(DigestAt(Must(library_->Undo({"ana"}, {})).revision()), states[i]);
    EXPECT_THAT(library_->Undo({"ana"}, {}),
                Fails(v1::ERROR_REASON_HISTORY_EMPTY, "nothing to undo"));
    Reopen();
    for (int i = 1; i <= 3; ++i)
      EXPECT_EQ(DigestAt(Must(library_->Redo({"ana"}, {})).revision()), states[i]);
  }
  Must(library_->Undo({"ana"}, {}));
  Commit("ana", {Key("y", 0, 1)});
  EXPECT_THAT(library_->Redo({"ana"}, {}),
              Fails(v1::ERROR_REASON_HISTORY_EMPTY, "nothing to redo"));
}

TEST_F(LibraryTest, UndoTakesBackOnlyItsAuthorsWork) {
  Commit("setup", {Key("hand", 0, 1)});
  Commit("ana", {Key("hand", 0, 2)});
  Commit("ben", {Key("hand", 9, 7), Key("jaw", 0, 5)});
  Must(library_->Undo({"ana"}, {}));
  EXPECT_THAT(Points("hand"), ElementsAre(Pair(0, 1), Pair(9, 7)));
  EXPECT_THAT(Points("jaw"), ElementsAre(Pair(0, 5)));
}

TEST_F(LibraryTest, UndoIsRefusedWhileAnothersChangeToTheKeyStands) {
  Commit("ana", {Key("hand", 0, 2)});
  Commit("ben", {Key("hand", 0, 3)});
  EXPECT_THAT(
      library_->Undo({"ana"}, {}),
      Fails(v1::ERROR_REASON_CONFLICT, R"("ben" changed the key at frame 0 of channel "hand")"));
  EXPECT_THAT(Points("hand"), ElementsAre(Pair(0, 3)));
  Must(library_->Undo({"ben"}, {}));
  Must(library_->Undo({"ana"}, {}));
  EXPECT_THAT(Points("hand"), IsEmpty());
}

TEST_F(LibraryTest, AChannelsSettingsComeAndGoWithItsKeys) {
  const std::string set_slope =
      "update_channels { channels { animation: 'shot' } values { extrapolation: 2 } update_mask { "
      "paths: 'extrapolation' } }";
  const std::string delete_all = "delete_keys { channels { animation: 'shot' } }";
  Commit("ana", {Key("x", 0, 1)});
  Commit("ben", {set_slope});
  EXPECT_THAT(library_->Undo({"ana"}, {}), Fails(v1::ERROR_REASON_CONFLICT, "settings"));
  EXPECT_THAT(library_->Commit({"ana"}, Request({delete_all}, "base_revision: 2")),
              Fails(v1::ERROR_REASON_CONFLICT, "extrapolation"));

  Commit("ana", {delete_all});
  Commit("ben", {Key("x", 50, 2)});
  Must(library_->Undo({"ana"}, {}));
  const model::BlockPtr shot = Must(FindAnimation(library_->Head(), "shot"));
  EXPECT_EQ(shot->Scan(model::kChannelPrefix)[0]->channel().extrapolation(),
            v1::EXTRAPOLATION_LINEAR);
  EXPECT_THAT(Points("x"), ElementsAre(Pair(0, 1), Pair(50, 2)));
}

TEST_F(LibraryTest, UndoRespectsProtection) {
  const auto update = [](const char* field, const char* value) {
    return Text("update_layer { animation: 'shot' layer: 'base' values { ", field, ": ", value,
                " } update_mask { paths: '", field, "' } }");
  };
  Commit("ana", {update("influence", "0.5")});
  Commit("ben", {testing::AddLayer("child", "parent: 'base'")});
  Commit("cy", {Key("x", 0, 1)});
  Commit("lead", {update("protect", "true")});
  for (const char* author : {"ana", "ben", "cy"}) {
    EXPECT_THAT(library_->Undo({author}, {}), Fails(v1::ERROR_REASON_PROTECTED, "base")) << author;
  }
  Must(library_->Undo({"lead"}, {}));
  for (const char* author : {"ana", "ben", "cy"}) Must(library_->Undo({author}, {}));
}

TEST_F(LibraryTest, UndoLeavesASkeletonThatAnotherHasComeToShare) {
  const auto create = [](const char* name, const char* data) {
    return Text("create_data_block { data_block { name: '", name, "' ", data, " } }");
  };
  const char* on_skeleton = "object { skeleton { data_block: 'bones' } }";
  Commit("ana", {create("bones", "skeleton {}"), create("hers", on_skeleton)});
  Commit("ben", {create("his", on_skeleton)});
  Must(library_->Undo({"ana"}, {}));
  const auto exists = [&](const char* name) {
    return FindBlock(library_->Head(), name, v1::DATA_BLOCK_TYPE_UNSPECIFIED).ok();
  };
  EXPECT_TRUE(exists("bones") && exists("his") && !exists("hers"));
  Must(library_->Redo({"ana"}, {}));
  EXPECT_TRUE(exists("hers"));
}

TEST_F(LibraryTest, ABaseRevisionRefusesOnlyWhatOverlaps) {
  Commit("ben", {Key("x", 0, 1)});
  Must(library_->Commit({"ana"}, Request({Key("x", 1, 2)}, "base_revision: 1")));
  EXPECT_THAT(library_->Commit({"ana"}, Request({Key("x", 0, 2)}, "base_revision: 1")),
              Fails(v1::ERROR_REASON_CONFLICT, "at revision 2"));
  EXPECT_THAT(library_->Commit({"ana"}, Request({Key("x", 0, 2)}, "base_revision: 9")),
              Fails(v1::ERROR_REASON_REVISION_UNAVAILABLE, "revision 9"));
}

TEST_F(LibraryTest, ARetryGetsTheFirstReplyEvenAfterReopening) {
  const v1::CommitRequest request = Request({testing::AddLayer("a")}, "request_id: 'r'");
  const v1::CommitResponse first = Must(library_->Commit({"ana"}, request));
  Reopen();
  EXPECT_EQ(Must(library_->Commit({"ana"}, request)).DebugString(), first.DebugString());
  EXPECT_EQ(library_->Head().revision(), first.revision());
  const v1::CommitRequest other = Request({testing::AddLayer("b")}, "request_id: 'r'");
  EXPECT_THAT(library_->Commit({"ana"}, other), Fails(v1::ERROR_REASON_REQUEST_ID_REUSED, "\"r\""));
  EXPECT_TRUE(library_->Commit({"ben"}, other).ok());
}

TEST_F(LibraryTest, ConcurrentWritersLoseNothingAndReadersSeeWholeCommits) {
  constexpr int kWriters = 8;
  constexpr int kCommits = 25;
  std::atomic<bool> done = false;
  std::jthread reader([&] {
    while (!done) {
      const model::Snapshot snapshot = library_->Head();
      EXPECT_EQ(testing::KeysOf(snapshot, "base", "x").size(), snapshot.revision() - 1);
      EXPECT_EQ(testing::KeysOf(snapshot, "base", "y").size(), snapshot.revision() - 1);
    }
  });
  std::vector<std::jthread> writers;
  writers.reserve(kWriters);
  for (int writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([&, writer] {
      for (int frame = writer * kCommits; frame < (writer + 1) * kCommits; ++frame) {
        Commit(Text("writer", writer), {Key("x", frame, 1), Key("y", frame, 1)});
      }
    });
  }
  writers.clear();
  done = true;
  reader.join();
  Reopen();
  EXPECT_EQ(Points("x").size(), kWriters * kCommits);
}

TEST_F(LibraryTest, CommitsInOneGroupSeeEachOther) {
  library_.reset();
  const auto store = Must(storage::OpenSqliteStore(folder_));
  StoredSource source(*store, 1, kDefaultMemoryBudget);
  CommitGroup group(*store, source, 1);
  const auto add = [&](Proposal proposal, const std::string& edit = "") {
    proposal.apply = [&](edit::Transaction& transaction) {
      return edit::Apply(transaction, testing::Edits({edit})).status();
    };
    proposal.reply = [](const Outcome& outcome) { return Text(outcome.revision); };
    return group.Add(proposal);
  };
  EXPECT_EQ(Must(add({.author = "ana", .request_id = "r"}, Key("x", 0, 1))), "2");
  EXPECT_EQ(Must(add({.author = "ana", .request_id = "r"}, Key("x", 0, 1))), "2");
  EXPECT_THAT(add({.author = "ben", .base_revision = 1}, Key("x", 0, 2)),
              Fails(v1::ERROR_REASON_CONFLICT, "ana"));
  EXPECT_EQ(Must(add({.author = "ben"}, Key("x", 5, 2))), "3");
  EXPECT_EQ(Must(add({.kind = Proposal::Kind::kUndo, .author = "ana"})), "4");
  EXPECT_EQ(Must(store->Head()), 1);
  Must(group.Store());
  StoredSource fresh(*store, 4, kDefaultMemoryBudget);
  EXPECT_THAT(testing::Points(testing::KeysOf({fresh, 4}, "base", "x")), ElementsAre(Pair(5, 2)));
}

TEST_F(LibraryTest, APinnedReferenceKeepsItsRevision) {
  const model::Revision pin = Commit("ana", {Key("x", 0, 1)});
  Commit("ana", {Text("create_data_block { data_block { name: 'hero' object {} assignment { "
                      "animation { data_block: 'shot' revision: ",
                      pin, " } } } }"),
                 Key("x", 0, 2)});
  const model::Snapshot head = library_->Head();
  const auto hero = Must(FindBlock(head, "hero", v1::DATA_BLOCK_TYPE_OBJECT));
  EXPECT_EQ(Must(Follow(head, hero->settings().assignment().animation())).block->digest(),
            DigestAt(pin));
}

TEST_F(LibraryTest, ListenersAreToldOnceTheHeadShowsTheCommit) {
  std::vector<std::pair<model::Revision, model::Id>> told;
  library_->SetListener([&](const News& news) {
    told.emplace_back(library_->Head().revision(), news.changed.front());
  });
  Commit("ana", {Key("x", 0, 1)});
  library_->Commit({"ana"}, Request({Key("[", 0, 1)})).IgnoreError();
  EXPECT_THAT(told, ElementsAre(Pair(2, Must(FindAnimation(library_->Head(), "shot"))->id())));
}

}  // namespace
}  // namespace pegbar::library
