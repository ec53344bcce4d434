#include "tests/e2e/cpp/editing_test_base.h"

namespace pegbar::client {
namespace {

using testing::ElementsAre;

using Editing = EditingTestBase;

TEST_F(Editing, ARefusalHasACodeAReasonAndASentence) {
  const auto result = client().Commit(Edits().CreateLayer("a", "new").CreateLayer("a", "base"));
  EXPECT_TRUE(absl::IsAlreadyExists(result.status()));
  EXPECT_EQ(Refusal(result), v1::ERROR_REASON_ALREADY_EXISTS);
  EXPECT_THAT(std::string(result.status().message()), testing::HasSubstr("base"));
  EXPECT_THAT(Must(client().ListLayers("a")).items, ElementsAre(LayerNamed("base")));
}

TEST_F(Editing, ARequestIdAppliesOnce) {
  const Edits edits = Edits().CreateLayer("a", "once");
  const int64_t revision = Commit(edits, {.request_id = "r"}).revision();
  EXPECT_EQ(Commit(edits, {.request_id = "r"}).revision(), revision);
  EXPECT_EQ(Refusal(client().Commit(edits)), v1::ERROR_REASON_ALREADY_EXISTS);
}

TEST_F(Editing, ABaseRevisionRevealsAConflict) {
  const int64_t base = Commit(Edits().SetKey(Mood(), 1, {1})).revision();
  Commit(Edits().SetKey(Mood(), 1, {2}));
  EXPECT_EQ(Refusal(client().Commit(Edits().SetKey(Mood(), 1, {3}), {.base_revision = base})),
            v1::ERROR_REASON_CONFLICT);
}

TEST_F(Editing, UndoAndRedoBelongToTheAuthor) {
  Commit(Edits().SetKey(Mood(), 1, {1}));
  const Client zoe = Connect({.author = "Zoë 絵"});
  EXPECT_EQ(Refusal(zoe.Undo()), v1::ERROR_REASON_HISTORY_EMPTY);
  Must(zoe.Commit(Edits().SetKey(Mood(), 1, {2}), {.message = "Cheer up"}));
  const v1::UndoResponse undone = Must(zoe.Undo("u"));
  EXPECT_EQ(undone.message(), "Cheer up");
  EXPECT_EQ(Must(zoe.Undo("u")).revision(), undone.revision());
  EXPECT_EQ(MoodAt(1), 1);
  Must(zoe.Redo());
  EXPECT_EQ(MoodAt(1), 2);
}

TEST_F(Editing, ReadsSeeADraftOrThePast) {
  const int64_t first = Commit(Edits().SetKey(Mood(), 1, {1})).revision();
  Commit(Edits().SetKey(Mood(), 1, {2}));
  EXPECT_EQ(MoodAt(1, Edits().SetKey(Mood(), 1, {3}).AsDraft()), 3);
  EXPECT_EQ(MoodAt(1, AtRevision(first)), 1);
  EXPECT_EQ(MoodAt(1), 2);
}

TEST_F(Editing, AJointPathTakesAnyName) {
  const std::string name = R"(a "b" \c)";
  v1::DataBlock skeleton;
  skeleton.set_name("bones");
  skeleton.mutable_skeleton()->add_joints()->set_name(name);
  Commit(Edits()
             .CreateDataBlock(skeleton)
             .CreateSlot("a", "rig", "bones")
             .DeleteSlot("a", "ball")
             .SetKey(ChannelAt("a", "base", JointPath(name, "location"), "rig"), 0, {1, 2, 3})
             .SetKey(ChannelAt("a", "base", JointPath(name, R"(["grip"])")), 0, {1}));
  EXPECT_EQ(Must(client().Evaluate(PoseOf("a"), 0)).Position(0, 0), Eigen::Vector3f(1, 2, 3));
}

TEST_F(Editing, ListsFollowPages) {
  ImportReach();
  const int64_t revision =
      Commit(Edits().CreateLayer("a", "b").CreateLayer("a", "c").CreateSlot("a", "d")).revision();
  const Client paged = Connect({.page_size = 1});
  EXPECT_EQ(Must(paged.ListDataBlocks()).revision, revision);
  EXPECT_EQ(Must(paged.ListDataBlocks(v1::DATA_BLOCK_TYPE_ANIMATION)).items.size(), 2);
  EXPECT_EQ(Must(paged.ListJoints("skeleton/reach")).items.size(), 3);
  EXPECT_EQ(Must(paged.ListSlots("a")).items.size(), 2);
  EXPECT_THAT(Must(paged.ListLayers("a")).items,
              ElementsAre(LayerNamed("base"), LayerNamed("b"), LayerNamed("c")));
  EXPECT_EQ(Must(paged.ListLayers("a", AtRevision(revision - 1))).items.size(), 1);
  EXPECT_EQ(Must(paged.ListStrips("a")).items.size(), 3);
  EXPECT_EQ(Must(paged.ListStrips("a", "b")).items.size(), 1);
  const size_t channels = Must(client().ListChannels(ChannelsOf("reach"))).items.size();
  EXPECT_GT(channels, 1);
  EXPECT_EQ(Must(paged.ListChannels(ChannelsOf("reach"))).items.size(), channels);
}

TEST_F(Editing, PagesOfKeysJoinIntoWhatOnePageHolds) {
  // Some pages have handles and some none, and the interpolation changes on the way.
  v1::Keys samples;
  samples.set_first_frame(0);
  for (const float value : {0, 1, 4, 9, 16, 25, 36, 49, 64}) samples.add_values(value);
  Commit(Edits()
             .SetKeys(Mood(), samples)
             .SetKeys(Mood(), KeysAt({4, 4.5}, {3, 7}, v1::INTERPOLATION_BEZIER)));
  const v1::ListKeysResponse whole = Must(client().ListKeys(Mood()));
  ASSERT_EQ(whole.keys().interpolations_size(), 10);
  ASSERT_EQ(whole.keys().right_handles_size(), 20);
  for (const int page_size : {1, 2, 3}) {
    EXPECT_EQ(Must(Connect({.page_size = page_size}).ListKeys(Mood())).DebugString(),
              whole.DebugString());
  }
  EXPECT_THAT(Must(client().ListKeys(Mood(), Between(1, 2))).keys().values(), ElementsAre(1, 4));
}

}  // namespace
}  // namespace pegbar::client
