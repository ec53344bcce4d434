// Random histories of a studio's library, held against a recount from scratch after every step.

#include <unistd.h>

#include "server/eval/evaluator.h"
#include "server/formats/bundle_export.h"
#include "server/library/library.h"
#include "server/library/store_check.h"
#include "server/model/libraries.h"
#include "tests/server/library/recount.h"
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

constexpr int kHistories = 12;
constexpr int kSteps = 400;

class ScratchLibrary {
 public:
  explicit ScratchLibrary(const std::string& name)
      : folder_(std::filesystem::path(::testing::TempDir()) / Text("pegbar-", name, getpid())) {
    Restart();
  }
  ~ScratchLibrary() {
    library_.reset();
    std::filesystem::remove_all(folder_);
  }

  void Restart() {
    library_.reset();
    library_ = Must(Library::Open(folder_));
  }
  Library* operator->() const { return library_.get(); }
  std::vector<std::string> Faults() const { return Must(CheckStore(folder_)).faults; }

 private:
  const std::filesystem::path folder_;
  std::unique_ptr<Library> library_;
};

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

class History {
 public:
  explicit History(unsigned seed) : random_(seed) {}

  void Step(std::map<std::string, int>& done) {
    const Recount before(library_->Head());
    const std::string author = random_() % 3 ? "ana" : "ben";
    std::string kind;
    absl::Status status;
    if (const unsigned roll = random_() % 100; roll < 2) {
      kind = "restart";
      library_.Restart();
    } else if (roll < 14) {
      kind = "undo";
      status = library_->Undo({author}, {}).status();
    } else if (roll < 19) {
      kind = "redo";
      status = library_->Redo({author}, {}).status();
    } else {
      const v1::CommitRequest request = testing::RandomLibraryCommit(random_, library_->Head());
      kind = v1::Edit::descriptor()->FindFieldByNumber(request.edits(0).kind_case())->name();
      SCOPED_TRACE(request.ShortDebugString());
      status = library_->Commit({author}, request).status();
      if (status.ok()) CheckNothingIsLost(before, request);
    }
    SCOPED_TRACE(kind);
    ASSERT_TRUE(status.ok() || !(absl::IsInternal(status) || absl::IsDataLoss(status))) << status;
    if (status.ok()) ++done[kind];
    if (status.ok()) CheckCounts();
  }

  void Finish(bool json) {
    EXPECT_THAT(library_.Faults(), IsEmpty());
    ExpectToTravel(library_->Head(), json);
  }

 private:
  void CheckCounts() {
    const Snapshot head = library_->Head();
    Recount recount(head);
    ASSERT_THAT(recount.dangling, IsEmpty());
    for (const auto& [id, block] : recount.blocks) {
      ever_.insert(id);
      if (HasPoses(*block)) PosesOf(head, id);
    }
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
  std::set<Id> ever_;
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
  for (const char* kind : {"create_data_block", "create_link", "remap_users", "publish",
                           "delete_data_block", "restore_data_blocks", "purge_orphans",
                           "detach_library", "make_local", "undo", "redo", "restart"}) {
    EXPECT_GE(done[kind], 10) << kind;
  }
}

}  // namespace
}  // namespace pegbar::library
