// Random histories of a studio's library, held against a recount from scratch after every step, and
// against what watchers make of them.

#include "server/eval/evaluator.h"
#include "server/formats/bundle_export.h"
#include "server/library/pruning.h"
#include "server/model/libraries.h"
#include "tests/server/library/recount.h"
#include "tests/server/library/replica.h"
#include "tests/server/library/scratch_library.h"
#include "tests/support/random_library_edits.h"
#include "tests/support/status.h"

namespace pegbar::library {
namespace {

using model::Id;
using model::Snapshot;
using model::Text;
using ::testing::IsEmpty;
using testing::Must;
using testing::Recount;
using testing::ScratchLibrary;

constexpr int kHistories = 12;
constexpr int kSteps = 400;

std::vector<float> PosesOf(const Snapshot& snapshot, const Id& id) {
  v1::PoseQuery query;
  query.set_subject(id);
  const auto program = Must(eval::Compile(snapshot, query));
  const std::vector<double> frames = {0, 2.5, 7};
  std::vector<float> numbers(frames.size() * program->layout.pose_size());
  Must(eval::Evaluator(snapshot, program).Evaluate(frames, numbers.data()));
  return numbers;
}

bool HasPoses(const model::DataBlock& block) {
  return !block.is_placeholder() &&
         (block.settings().has_object() || !block.Scan(model::kSlotPrefix).empty());
}

std::string ExportAll(const Snapshot& snapshot, bool json) {
  v1::ExportBundleRequest request;
  request.set_json(json);
  for (const v1::Library& library : Must(model::ListLibraries(snapshot))) {
    if (!library.absent()) request.add_libraries(library.name());
  }
  std::string bytes;
  Must(formats::ExportBundle(snapshot, request, [&](const v1::ExportBundleResponse& piece) {
    bytes += piece.data();
    return true;
  }));
  return bytes;
}

void ExpectToTravel(const Snapshot& snapshot, bool json) {
  const std::string bytes = ExportAll(snapshot, json);
  const ScratchLibrary other("other");
  v1::ImportBundleRequest request;
  request.mutable_file()->set_size(std::ssize(bytes));
  constexpr size_t kPiece = size_t{1} << 20;
  for (size_t at = 0; at < bytes.size(); at += kPiece) {
    request.mutable_file()->add_pieces(Must(other->UploadPiece({}, bytes.substr(at, kPiece))));
  }
  Must(other->ImportBundle({"ana"}, request));
  EXPECT_TRUE(ExportAll(other->Head(), json) == bytes);
  EXPECT_THAT(other.Faults(), IsEmpty());
  for (const auto& [id, block] : Recount(snapshot).blocks) {
    if (HasPoses(*block)) {
      EXPECT_EQ(PosesOf(other->Head(), id), PosesOf(snapshot, id)) << block->name();
    }
  }
}

// An editor of "main", who reads no other library.
Caller Outsider() {
  const auto token = testing::Parse<v1::Token>("grants { library: 'main' role: ROLE_EDITOR }");
  return {"cy", std::make_shared<const model::Access>(token.grants())};
}

// The digests of the data-blocks, and their poses.
using Contents = std::map<Id, std::pair<uint64_t, std::vector<float>>>;
Contents ContentsAt(const Snapshot& snapshot) {
  Contents contents;
  for (const v1::DataBlockName& name : Must(model::ListBlocks(snapshot, ""))) {
    const model::BlockPtr block = Must(snapshot.Block(name.id()));
    contents[name.id()].first = block->digest().low;
    if (HasPoses(*block)) contents[name.id()].second = PosesOf(snapshot, name.id());
  }
  return contents;
}

class History {
 public:
  explicit History(unsigned seed) : random_(seed) {
    for (const Caller& caller : {Caller{"ana"}, Outsider()})
      watchers_.emplace_back(caller, Reader(*library_, caller));
  }

  // The server draws ids at random, so a seed alone does not tell what happened.
  ~History() {
    if (::testing::Test::HasFailure() || std::uncaught_exceptions() > 0) std::cerr << story_;
  }

  void Step(std::map<std::string, int>& done) {
    const Recount before(library_->Head());
    const Caller author = random_() % 6 == 0 ? Outsider() : Caller{random_() % 3 ? "ana" : "ben"};
    std::string kind;
    std::string edits;
    absl::Status status;
    if (const unsigned roll = random_() % 100; roll < 2) {
      kind = "restart";
      library_.Restart();
    } else if (roll < 14) {
      kind = "undo";
      status = library_->Undo(author, {}).status();
    } else if (roll < 19) {
      kind = "redo";
      status = library_->Redo(author, {}).status();
    } else if (roll < 20) {
      kind = "prune";
      Prune();
    } else if (roll < 23) {
      kind = "restore_revision";
      status = library_
                   ->Commit(author, testing::CommitOf({Text(
                                        "restore_revision { revision: ", RecentRevision(), " }")}))
                   .status();
    } else {
      const v1::CommitRequest request = testing::RandomLibraryCommit(random_, library_->Head());
      kind = v1::Edit::descriptor()->FindFieldByNumber(request.edits(0).kind_case())->name();
      edits = request.ShortDebugString();
      SCOPED_TRACE(edits);
      status = library_->Commit(author, request).status();
      if (status.ok() && !author.access) CheckNothingIsLost(before, request);
    }
    if (status.ok() && author.access && kind != "restart" && kind != "prune") {
      ++done["by the outsider"];
      CheckOnlyMainChanged(before);
    }
    if (status.ok()) {
      story_ += Text(library_->Head().revision(), " ", author.name, " ", kind, " ", edits, "\n");
    }
    SCOPED_TRACE(kind);
    ASSERT_TRUE(status.ok() || !(absl::IsInternal(status) || absl::IsDataLoss(status))) << status;
    if (status.ok()) ++done[kind];
    if (status.ok()) CheckCounts();
    if (status.ok()) CheckWatchers();
  }

  void Finish(bool json) {
    EXPECT_THAT(library_.Faults(), IsEmpty());
    ExpectToTravel(library_->Head(), json);
  }

 private:
  model::Revision RecentRevision() {
    return std::max<model::Revision>(
        0, library_->Head().revision() - static_cast<int>(random_() % 12));
  }

  // Without the cache, what stays reads and plays as it did.
  void Prune() {
    v1::PruneHistoryRequest request;
    request.set_from_revision(RecentRevision());
    const model::Revision oldest =
        Must(PruneHistory(*library_, {"ana"}, request)).oldest_revision();
    library_.Restart();
    ASSERT_THAT(library_.Faults(), IsEmpty());
    for (const auto& [revision, contents] : past_) {
      const absl::StatusOr<Snapshot> then = library_->Head().At(revision);
      ASSERT_TRUE(then.ok() || revision < oldest) << revision;
      if (then.ok()) {
        ASSERT_EQ(ContentsAt(*then), contents) << revision;
      }
    }
  }

  void CheckWatchers() {
    for (auto& [caller, replica] : watchers_) {
      const Reader reader(*library_, caller);
      replica.CatchUp(reader);
      ASSERT_THAT(replica.DifferencesFrom(reader.Head()), IsEmpty()) << caller.name;
    }
  }

  void CheckOnlyMainChanged(const Recount& before) const {
    const auto elsewhere = [](const Recount& recount) {
      std::map<Id, uint64_t> digests;
      for (const auto& [id, block] : recount.blocks) {
        if (block->library() != "main") digests[id] = block->digest().low;
      }
      return digests;
    };
    EXPECT_EQ(elsewhere(Recount(library_->Head())), elsewhere(before));
  }

  void CheckCounts() {
    const Snapshot head = library_->Head();
    Recount recount(head);
    ASSERT_THAT(recount.dangling, IsEmpty());
    for (const auto& [id, block] : recount.blocks) ever_.insert(id);
    // First, so that nothing that is cached for the outsider can pass for the whole.
    ContentsAt(head.SeenBy(Outsider().access));
    past_[head.revision()] = ContentsAt(head);
    for (const Id& id : ever_) ASSERT_EQ(Must(head.UserCount(id)), recount.counts[id]) << id;
  }

  // Only the edits that say so take a data-block away, and then it is in the trash.
  void CheckNothingIsLost(const Recount& before, const v1::CommitRequest& request) const {
    const Snapshot head = library_->Head();
    const v1::Edit& edit = request.edits(0);
    std::set<Id> gone;
    for (const auto& [id, block] : before.blocks) {
      if (Must(head.Block(id))) continue;
      gone.insert(id);
      EXPECT_TRUE(block->is_placeholder() || Must(head.Block(model::TrashId(id)))) << id;
    }
    if (edit.has_purge_orphans()) {
      EXPECT_EQ(gone,
                before.Orphans(edit.purge_orphans().all_libraries() ? "" : request.library()));
    } else if (edit.has_delete_data_block()) {
      EXPECT_EQ(gone, std::set{edit.delete_data_block().data_block()});
    } else if (!edit.has_detach_library()) {
      EXPECT_THAT(gone, IsEmpty());
    }
  }

  std::mt19937 random_;
  ScratchLibrary library_{"model"};
  std::string story_;
  std::set<Id> ever_;
  std::map<model::Revision, Contents> past_;
  std::vector<std::pair<Caller, testing::Replica>> watchers_;
};

TEST(References, AreCountedAndNeverDangleInRandomHistories) {
  std::map<std::string, int> done;
  // Each repeat, with --gtest_repeat, has new seeds.
  static unsigned seed = 0;
  for (int i = 0; i < kHistories; ++i) {
    History history(++seed);
    for (int step = 0; step < kSteps; ++step) {
      SCOPED_TRACE(Text("seed ", seed, ", step ", step));
      history.Step(done);
      if (HasFailure()) return;
    }
    SCOPED_TRACE(Text("seed ", seed));
    history.Finish(/*json=*/seed % 2 == 0);
  }
  for (const char* kind :
       {"create_data_block", "create_link", "remap_users", "publish", "delete_data_block",
        "restore_data_blocks", "purge_orphans", "detach_library", "make_local", "undo", "redo",
        "restart", "prune", "restore_revision", "by the outsider"}) {
    EXPECT_GE(done[kind], 10) << kind;
  }
}

}  // namespace
}  // namespace pegbar::library
