#include "server/edit/inverse.h"

#include "server/model/index.h"
#include "tests/support/random_edits.h"
#include "tests/support/random_library_edits.h"
#include "tests/support/sandbox.h"

namespace pegbar::edit {
namespace {

using model::Snapshot;
using testing::Must;
using testing::Sandbox;

// With its keys in place of the hashes of their chunks, and names in place of their positions.
std::string DumpChannel(const Snapshot& snapshot, const model::Record& record) {
  std::string text = record.channel().DebugString();
  const model::KeyTree tree(snapshot, record);
  const model::KeyRun keys = Must(tree.Read({0, tree.size()}));
  const bool has_names = model::HasNames(record.channel().kind());
  std::map<std::string, int64_t> uses;
  for (int c = 0; c < keys.width(); ++c) {
    for (const auto& [frame, number] : testing::Points(keys, c)) {
      const std::string value = has_names ? record.NameOf(number) : model::Text(number);
      text += model::Text(frame, "=", value, " ");
      if (has_names && !value.empty()) ++uses[value];
    }
  }
  std::map<std::string, int64_t> counted;
  for (const records::Choice& choice : record.value.channel().choices()) {
    if (choice.value_case()) counted[model::NameOf(choice)] += choice.key_count();
  }
  EXPECT_EQ(counted, uses);
  return text;
}

// Every record as text, and the whole index.
std::string Dump(const Snapshot& snapshot) {
  std::string text;
  for (const std::string& entry : Must(snapshot.ScanIndex("", "", 1000))) {
    text += entry;
    for (const auto& record : Must(snapshot.Block(model::BlockOfIndexEntry(entry)))->Scan("")) {
      text += record->value.has_channel() ? DumpChannel(snapshot, *record)
                                          : record->value.DebugString();
    }
  }
  return text;
}

Edits RandomBatch(std::mt19937& random) {
  std::vector<std::string> texts(1 + random() % 2);
  for (std::string& text : texts) text = testing::RandomEdit(random);
  return testing::Edits(texts);
}

void ExpectUndoToRestore(const Snapshot& before, const Snapshot& after, const Change& change) {
  Transaction undo(after);
  Must(ApplyInverse(undo, change.footprint, before, after));
  const Snapshot undone = before.With(Must(std::move(undo).Finish()).overlay);
  ASSERT_EQ(Must(undone.ScanIndex("", "", model::kAllEntries)),
            Must(before.ScanIndex("", "", model::kAllEntries)));
  for (const auto& [id, block] : change.overlay->blocks) {
    const auto digest = [&](const Snapshot& snapshot) {
      const model::BlockPtr found = Must(snapshot.Block(id));
      return found ? found->digest() : model::Digest();
    };
    ASSERT_EQ(digest(undone), digest(before));
  }
}

TEST(Inverse, RestoresTheBytesOfAnyBatch) {
  std::mt19937 random(11);
  std::map<int, int> applied;  // By kind of edit.
  for (int history = 0; history < 65; ++history) {
    const bool of_library = history >= 50;
    Sandbox sandbox;
    sandbox.Do(testing::NewShot());
    for (int round = 0; round < 200; ++round) {
      v1::CommitRequest request;
      if (of_library) request = testing::RandomLibraryCommit(random, sandbox.snapshot());
      if (!request.library().empty()) sandbox.Restore(sandbox.snapshot().In(request.library()));
      const Snapshot before = sandbox.snapshot();
      const Edits batch = of_library ? request.edits() : RandomBatch(random);
      SCOPED_TRACE(
          model::Text("history ", history, ", round ", round, ": ", batch[0].ShortDebugString()));
      const absl::StatusOr<Change> change = sandbox.Try(batch);
      ASSERT_TRUE(change.ok() || model::ReasonOf(change.status()) != v1::ERROR_REASON_INTERNAL);
      if (!change.ok()) continue;
      for (const v1::Edit& edit : batch) ++applied[edit.kind_case()];
      ASSERT_NO_FATAL_FAILURE(ExpectUndoToRestore(before, sandbox.snapshot(), *change));
    }
  }
  const google::protobuf::Descriptor& kinds = *v1::Edit::descriptor();
  for (int i = 0; i < kinds.field_count(); ++i) {
    // A sandbox has no revisions. The library's random histories undo that one.
    if (kinds.field(i)->number() == v1::Edit::kRestoreRevision) continue;
    // The tools on motion only plan edits of the other kinds, and are undone in tests/e2e.
    if (kinds.field(i)->number() >= v1::Edit::kFilterRotations) continue;
    EXPECT_GE(applied[kinds.field(i)->number()], 3) << kinds.field(i)->name();
  }
}

// Undoing A after B must give what B alone gives, whenever their footprints are apart.
TEST(Inverse, LeavesALaterKeyOrSettingAlone) {
  std::mt19937 random(12);
  int compared = 0;
  for (int round = 0; round < 250; ++round) {
    Sandbox sandbox;
    sandbox.Do(testing::NewShot());
    for (int i = 0; i < 12; ++i) sandbox.Try(RandomBatch(random)).IgnoreError();
    const Snapshot before = sandbox.snapshot();
    const absl::StatusOr<Change> first = sandbox.Try(RandomBatch(random));
    const Snapshot after = sandbox.snapshot();
    const Edits later = testing::Edits(
        {testing::SetKeys("base", "x", model::Text("frames: ", random() % 30, " values: 99")),
         "update_layer { animation: 'shot' layer: 'base' values { mix_mode: MIX_MODE_ADD } "
         "update_mask { paths: 'mix_mode' } }"});
    const absl::StatusOr<Change> second = sandbox.Try(later);
    if (!first.ok() || !second.ok() || FindOverlap(first->footprint, second->footprint)) continue;
    ++compared;
    Transaction undo(sandbox.snapshot());
    Must(ApplyInverse(undo, first->footprint, before, after));
    Must(sandbox.Finish(std::move(undo)));
    ASSERT_EQ(Dump(sandbox.snapshot()), Dump(Must(WithDraft(before, later)))) << "round " << round;
  }
  EXPECT_GT(compared, 40);
}

// Later keys may take the place in the channel's list of a name that the undo brings back.
TEST(Inverse, LeavesLaterKeysOfTheSameDiscreteChannelAlone) {
  std::mt19937 random(13);
  const auto any_edit = [&] { return testing::Edits({testing::RandomDiscreteEdit(random)}); };
  int compared = 0;
  for (int round = 0; round < 500; ++round) {
    Sandbox sandbox;
    sandbox.Do(testing::NewShot());
    sandbox.Do({"create_data_block { data_block { name: 'red' material {} } }",
                "create_data_block { data_block { name: 'blue' material {} } }"});
    for (int i = 0; i < 8; ++i) sandbox.Try(any_edit()).IgnoreError();
    const Snapshot before = sandbox.snapshot();
    const absl::StatusOr<Change> first = sandbox.Try(any_edit());
    const Snapshot after = sandbox.snapshot();
    Edits later;
    while (later.size() < 3) {
      const Edits edit = any_edit();
      if (edit[0].has_set_keys()) later.MergeFrom(edit);
    }
    const absl::StatusOr<Change> second = sandbox.Try(later);
    if (!first.ok() || !second.ok() || FindOverlap(first->footprint, second->footprint)) continue;
    ++compared;
    Transaction undo(sandbox.snapshot());
    Must(ApplyInverse(undo, first->footprint, before, after));
    Must(sandbox.Finish(std::move(undo)));
    ASSERT_EQ(Dump(sandbox.snapshot()), Dump(Must(WithDraft(before, later)))) << "round " << round;
  }
  EXPECT_GT(compared, 150);
}

TEST(Footprint, OverlapsOnlyOnTheSameKeySettingOrStructure) {
  const auto overlap = [](const std::string& a, const std::string& b) {
    Sandbox sandbox;
    sandbox.Do(testing::NewShot());
    sandbox.Do({testing::SetKeys("base", "x", "frames: [0, 5, 10] values: [0, 1, 0]")});
    const Footprint first = sandbox.Do({a}).footprint;
    const Footprint second = sandbox.Do({b}).footprint;
    EXPECT_EQ(FindOverlap(first, second).has_value(), FindOverlap(second, first).has_value());
    return FindOverlap(first, second).has_value();
  };
  const auto key = [](const char* layer, const char* keys) {
    return testing::SetKeys(layer, "x", keys);
  };
  const auto setting = [](const char* field) {
    return model::Text("update_layer { animation: 'shot' update_mask { paths: '", field, "' } }");
  };
  const std::string ends = key("base", "frames: [0, 10] values: [2, 2]");
  EXPECT_FALSE(overlap(ends, key("base", "frames: 5 values: 3")));
  EXPECT_TRUE(overlap(ends, key("base", "frames: 10.005 values: 3")));
  EXPECT_FALSE(overlap(setting("mute"), setting("influence")));
  EXPECT_TRUE(overlap(setting("mute"), setting("mute")));
  EXPECT_FALSE(overlap(testing::AddLayer("a"), testing::AddLayer("b")));
  EXPECT_TRUE(overlap(testing::AddLayer("a"), key("a", "frames: 0 values: 0")));
  EXPECT_TRUE(overlap(ends, "delete_layer { animation: 'shot' }"));
  EXPECT_TRUE(overlap(ends, "delete_data_block { data_block: 'shot' }"));
}

}  // namespace
}  // namespace pegbar::edit
