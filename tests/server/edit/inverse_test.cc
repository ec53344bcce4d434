#include "server/edit/inverse.h"

#include "server/model/index.h"
#include "tests/support/random_edits.h"
#include "tests/support/sandbox.h"

namespace pegbar::edit {
namespace {

using model::Snapshot;
using testing::Must;
using testing::Sandbox;

// Every record as text, with keys in place of the hashes of their chunks, and the whole index.
std::string Dump(const Snapshot& snapshot) {
  std::string text;
  for (const std::string& entry : Must(snapshot.ScanIndex("", "", 1000))) {
    text += entry;
    for (const auto& record : Must(snapshot.Block(model::BlockOfIndexEntry(entry)))->Scan("")) {
      records::Record value = record->value;
      if (value.has_channel()) value.mutable_channel()->clear_keys();
      text += value.DebugString();
      if (!value.has_channel()) continue;
      const model::KeyTree tree(snapshot, *record);
      const model::KeyRun keys = Must(tree.Read({0, tree.size()}));
      for (int c = 0; c < keys.width(); ++c) {
        for (const auto& [frame, number] : testing::Points(keys, c)) {
          text += model::Text(frame, "=", number, " ");
        }
      }
    }
  }
  return text;
}

Edits RandomBatch(std::mt19937& random) {
  std::vector<std::string> texts(1 + random() % 2);
  for (std::string& text : texts) text = testing::RandomEdit(random);
  return testing::Edits(texts);
}

TEST(Inverse, RestoresTheBytesOfAnyBatch) {
  std::mt19937 random(11);
  Sandbox sandbox;
  sandbox.Do(testing::NewShot());
  int applied = 0;
  for (int round = 0; round < 400; ++round) {
    const Snapshot before = sandbox.snapshot();
    const absl::StatusOr<Change> change = sandbox.Try(RandomBatch(random));
    if (!change.ok()) continue;
    ++applied;
    Transaction undo(sandbox.snapshot());
    Must(ApplyInverse(undo, change->footprint, before, sandbox.snapshot()));
    const Snapshot undone = before.With(Must(std::move(undo).Finish()).overlay);
    ASSERT_EQ(Must(undone.ScanIndex("", "", 100)), Must(before.ScanIndex("", "", 100)));
    for (const auto& [id, block] : change->overlay->blocks) {
      const auto digest = [&](const Snapshot& snapshot) {
        const model::BlockPtr found = Must(snapshot.Block(id));
        return found ? found->digest() : model::Digest();
      };
      ASSERT_EQ(digest(undone), digest(before)) << "round " << round;
    }
  }
  EXPECT_GT(applied, 150);
}

// Undoing A after B must give what B alone gives, whenever their footprints are apart.
TEST(Inverse, LeavesALaterKeyOrSettingAlone) {
  std::mt19937 random(12);
  int compared = 0;
  for (int round = 0; round < 150; ++round) {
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
    const Change second = Must(sandbox.Try(later));
    if (!first.ok() || FindOverlap(first->footprint, second.footprint)) continue;
    ++compared;
    Transaction undo(sandbox.snapshot());
    Must(ApplyInverse(undo, first->footprint, before, after));
    Must(sandbox.Finish(std::move(undo)));
    ASSERT_EQ(Dump(sandbox.snapshot()), Dump(Must(WithDraft(before, later)))) << "round " << round;
  }
  EXPECT_GT(compared, 40);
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
