#include <atomic>
#include <thread>

#include "server/edit/fields.h"
#include "server/library/pruning.h"
#include "server/library/staged_chunks.h"
#include "tests/server/library/replica.h"
#include "tests/server/library/scratch_library.h"
#include "tests/support/postgres_server.h"
#include "tests/support/random_edits.h"

namespace pegbar::library {
namespace {

using model::Text;
using testing::CommitOf;
using ::testing::ElementsAre;
using testing::Fails;
using ::testing::IsEmpty;
using testing::Must;
using ::testing::Pair;

std::string Samples(int count, int seed) {
  std::string keys = "first_frame: 0";
  for (int i = 0; i < count; ++i) keys += Text(" values: ", (i * 7 + seed) % 101);
  return testing::SetKeys("base", "x", keys);
}

class SeveralServers : public ::testing::Test {
 protected:
  SeveralServers() {
    testing::PostgresServer::Get().Empty();
    one_ = Must(Library::Open(address_));
    other_ = Must(Library::Open(address_));
    Commit(*one_, testing::NewShot());
  }

  void TearDown() override { EXPECT_THAT(Must(CheckStore(address_)).faults, IsEmpty()); }

  static void Commit(Library& library, const std::vector<std::string>& edits) {
    Must(library.Commit({"ana"}, CommitOf(edits)));
  }

  static Library& CaughtUp(Library& library) {
    EXPECT_EQ(library.CatchUp(), absl::OkStatus());
    return library;
  }

  static v1::PruneHistoryResponse PruneAll(Library& library) {
    v1::PruneHistoryRequest request;
    request.set_from_revision(CaughtUp(library).Head().revision());
    return Must(PruneHistory(library, {"admin"}, request));
  }

  const StoreAddress address_ =
      Must(StoreAddress::Parse(testing::PostgresServer::Get().url().secret));
  std::unique_ptr<Library> one_;
  std::unique_ptr<Library> other_;
};

TEST_F(SeveralServers, AWatcherOfOneKnowsEveryKeyOfTheOtherAfterRandomEditsOnBoth) {
  testing::Replica replica{Reader(*one_)};
  std::mt19937 random(7);
  for (int step = 0; step < 200; ++step) {
    Library& library = random() % 2 == 0 ? *one_ : *other_;
    const std::string edit = testing::RandomEdit(random);
    if (random() % 6 == 0 ? !library.Undo({"ana"}, {}).ok()
                          : !library.Commit({"ana"}, CommitOf({edit})).ok()) {
      continue;
    }
    replica.CatchUp(Reader(CaughtUp(*one_)));
    ASSERT_THAT(replica.DifferencesFrom(CaughtUp(*other_).Head()), IsEmpty()) << step << edit;
  }
  EXPECT_GT(one_->Head().revision(), 60);
}

TEST_F(SeveralServers, PruningKeepsWhatAnotherServerIsReading) {
  Commit(*one_, {Samples(1, 1)});
  {
    const Reader reader(CaughtUp(*other_));
    const model::Snapshot open = reader.Head();
    Commit(*one_, {Samples(1, 2)});
    EXPECT_EQ(PruneAll(*one_).kept_revision_count(), 1);
    EXPECT_THAT(testing::Points(testing::KeysOf(open, "base", "x")), ElementsAre(Pair(0, 1)));
  }
  EXPECT_EQ(PruneAll(*one_).chunk_count(), 1);
  EXPECT_THAT(other_->Head().At(2), Fails(v1::ERROR_REASON_REVISION_UNAVAILABLE, "pruned"));
}

TEST_F(SeveralServers, AReadThatThePrunerDidNotHearOfFailsAndShowsNothingWrong) {
  Commit(*one_, {Samples(1, 1)});
  const model::Snapshot not_held = CaughtUp(*other_).Head();
  const model::Id shot = Must(edit::FindSubject(one_->Head(), "shot"))->id();
  Commit(*one_, {Samples(1, 2)});
  PruneAll(*one_);
  EXPECT_THAT(not_held.Block(shot), Fails(v1::ERROR_REASON_REVISION_UNAVAILABLE, "pruned"));
}

TEST_F(SeveralServers, AChunkThatIsPrunedLeavesEveryCacheAndAStagedOneComesBack) {
  const auto bytes = std::make_shared<const std::string>("staged");
  const std::string hash = model::Sha256(*bytes);
  StagedChunks staged(*other_);
  const auto plan = [&](model::ChunkMap& chunks) {
    chunks[hash] = bytes;
    return absl::OkStatus();
  };
  ASSERT_EQ(staged.Stage(plan), absl::OkStatus());
  ASSERT_TRUE(other_->Head().Chunk(hash).ok());
  EXPECT_EQ(PruneAll(*one_).chunk_count(), 1);
  const auto commit = [&] {
    EXPECT_FALSE(other_->Head().Chunk(hash).ok());
    RETURN_IF_ERROR(staged.Secure());
    return other_->Head().Chunk(hash).status();
  };
  EXPECT_EQ(other_->BetweenCommits("ana", commit), absl::OkStatus());
}

// The writer goes back and forth between a few states, so it keeps reviving chunks that were dead.
TEST_F(SeveralServers, PruningOnBothBesideCommitsLosesNoChunk) {
  std::atomic<bool> done = false;
  std::thread writer([&] {
    for (int step = 0; !done; ++step)
      Commit(step % 5 == 0 ? *one_ : *other_, {Samples(600, step % 3)});
  });
  const auto prune = [&](Library& library) {
    for (int round = 0; round < 3; ++round) {
      PruneAll(library);
      EXPECT_THAT(Must(CheckStore(address_)).faults, IsEmpty());
    }
  };
  std::thread rival(prune, std::ref(*other_));
  prune(*one_);
  rival.join();
  done = true;
  writer.join();
}

}  // namespace
}  // namespace pegbar::library
