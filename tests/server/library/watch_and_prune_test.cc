#include <atomic>
#include <thread>

#include "server/library/pruning.h"
#include "server/model/cancellation.h"
#include "tests/server/library/replica.h"
#include "tests/server/library/scratch_library.h"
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

std::string Key(double frame, double value) {
  return testing::SetKeys("base", "x", Text("frames: ", frame, " values: ", value));
}

std::string Samples(int first, int count, int seed) {
  std::string keys = Text("first_frame: ", first);
  for (int i = 0; i < count; ++i) keys += Text(" values: ", (i * 7 + seed) % 101);
  return testing::SetKeys("base", "x", keys);
}

class SharedLibrary : public ::testing::Test {
 protected:
  SharedLibrary() { library_.Commit(testing::NewShot()); }

  v1::PruneHistoryResponse PruneAll(bool dry_run = false) {
    v1::PruneHistoryRequest request;
    request.set_from_revision(library_->Head().revision());
    request.set_dry_run(dry_run);
    return Must(PruneHistory(*library_, {"admin"}, request));
  }

  testing::ScratchLibrary library_{"shared"};
};

TEST_F(SharedLibrary, AWatcherKnowsEveryKeyAndHandleAfterRandomEdits) {
  library_.Commit({"create_data_block { data_block { name: 'red' material {} } }",
                   "create_data_block { data_block { name: 'blue' material {} } }"});
  testing::Replica replica{Reader(*library_)};
  std::mt19937 random(11);
  for (int step = 0; step < 800; ++step) {
    const std::string edit =
        step % 4 == 0 ? testing::RandomDiscreteEdit(random) : testing::RandomEdit(random);
    const bool undoes = random() % 6 == 0;
    if (undoes ? !library_->Undo({"ana"}, {}).ok()
               : !library_->Commit({"ana"}, CommitOf({edit})).ok()) {
      continue;
    }
    const Reader reader(*library_);
    replica.CatchUp(reader);
    ASSERT_THAT(replica.DifferencesFrom(reader.Head()), IsEmpty()) << step << ": " << edit;
  }
  EXPECT_GT(library_->Head().revision(), 300);
}

TEST_F(SharedLibrary, AWatcherIsSentFewKeysOfALongChannelAndToldToReadMany) {
  testing::Replica replica{Reader(*library_)};
  const auto omitted_after = [&](const std::vector<std::string>& edits) {
    library_.Commit(edits);
    const Reader reader(*library_);
    replica.CatchUp(reader);
    EXPECT_THAT(replica.DifferencesFrom(reader.Head()), IsEmpty());
    return replica.omitted_patches();
  };
  EXPECT_EQ(omitted_after({Samples(0, 30'000, 0)}), 1);
  EXPECT_EQ(omitted_after({Key(10.5, 1), Key(29'000, 2), Key(40'000, 3)}), 1);
  EXPECT_EQ(omitted_after({"delete_keys { channels { animation: 'shot' } "
                           "range { start: 100 end: 28000 } }"}),
            1);
}

TEST_F(SharedLibrary, PruningFreesWhatADryRunCountedAndNoMore) {
  for (int seed = 0; seed < 5; ++seed) library_.Commit({Samples(0, 2'000, seed)});
  const auto keys = testing::Points(testing::KeysOf(library_->Head(), "base", "x"));
  const v1::PruneHistoryResponse counted = PruneAll(/*dry_run=*/true);
  EXPECT_TRUE(library_->Head().At(2).ok());
  EXPECT_GT(counted.byte_count(), 4 * 2'000 * 4);
  EXPECT_EQ(PruneAll().DebugString(), counted.DebugString());
  EXPECT_EQ(PruneAll().byte_count(), 0);
  library_.Restart();
  EXPECT_EQ(testing::Points(testing::KeysOf(library_->Head(), "base", "x")), keys);
  EXPECT_THAT(library_->Head().At(5), Fails(v1::ERROR_REASON_REVISION_UNAVAILABLE, "pruned"));
  EXPECT_THAT(library_->Undo({"ana"}, {}), Fails(v1::ERROR_REASON_REVISION_UNAVAILABLE, "pruned"));
}

TEST_F(SharedLibrary, PruningKeepsWhatACallIsReading) {
  library_.Commit({Key(0, 1)});
  {
    const Reader reader(*library_);
    const model::Snapshot open = reader.Head();
    library_.Commit({Key(0, 2)});
    EXPECT_EQ(PruneAll().kept_revision_count(), 1);
    EXPECT_THAT(testing::Points(testing::KeysOf(open, "base", "x")), ElementsAre(Pair(0, 1)));
  }
  const v1::PruneHistoryResponse later = PruneAll();
  EXPECT_EQ(later.kept_revision_count(), 0);
  EXPECT_EQ(later.chunk_count(), 1);
}

// The writer goes back and forth between a few states, so it keeps reviving chunks that were dead.
TEST_F(SharedLibrary, PruningBesideCommitsLosesNoChunk) {
  std::atomic<bool> done = false;
  std::thread writer([&] {
    for (int step = 0; step < 150; ++step) library_.Commit({Samples(0, 600, step % 3)});
    done = true;
  });
  int64_t freed = 0;
  while (!done) {
    freed += PruneAll().chunk_count();
    EXPECT_THAT(library_.Faults(), IsEmpty());
  }
  writer.join();
  EXPECT_GT(freed + PruneAll().chunk_count(), 0);
  EXPECT_THAT(library_.Faults(), IsEmpty());
}

TEST_F(SharedLibrary, ACommitThatIsNoLongerWantedLeavesNoTrace) {
  model::Cancellation cancellation([] { return model::Error(v1::ERROR_REASON_CANCELLED, "gone"); });
  while (cancellation.Check().ok()) std::this_thread::yield();
  const model::Cancellation::Scope scope(&cancellation);
  EXPECT_THAT(library_->Commit({"ana"}, CommitOf({Key(0, 1)})),
              Fails(v1::ERROR_REASON_CANCELLED, "gone"));
  EXPECT_EQ(library_->Head().revision(), 1);
}

}  // namespace
}  // namespace pegbar::library
