#include <set>

#include "tests/e2e/cpp/server_test_base.h"

namespace pegbar::client {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Property;

class Editing : public ServerTestBase {
 protected:
  void SetUp() override {
    ServerTestBase::SetUp();
    Commit(Edits().CreateAnimation("a", 30).CreateSlot("a", "ball").CreateLayer("a", "base"));
  }

  v1::CommitResponse Commit(const Edits& edits, const CommitOptions& options = {}) {
    for (const v1::Edit& edit : edits.list()) kinds_used_.insert(edit.kind_case());
    return Must(client().Commit(edits, options));
  }

  float MoodAt(double frame, const v1::ReadOptions& read = {}) const {
    const v1::PoseQuery query = PoseOf("a", v1::POSE_FORMAT_PROPERTY_VALUES);
    return Must(client().Evaluate(query, frame, read)).values()(0, 0);
  }

  static v1::ChannelAddress Mood() { return ChannelAt("a", "base", R"(["mood"])"); }

  // Parts of EveryKindOfEditTakesEffect. Each goes on from the one before.
  void EditStrips();
  void EditMarkers();
  void UseTools();

  std::set<int> kinds_used_;
};

auto LayerNamed(const std::string& name) { return Property(&v1::Layer::name, name); }

float XOf(const Client& client, const std::string& animation, double frame) {
  return Must(client.Evaluate(PoseOf(animation), frame)).Position(0, 0).x();
}

void Editing::EditStrips() {
  Commit(Edits()
             .CreateAnimation("ramp")
             .CreateSlot("ramp", "ball")
             .CreateLayer("ramp", "base")
             .SetKeys(ChannelAt("ramp", "", "location[0]"),
                      KeysAt({0, 40}, {0, 40}, v1::INTERPOLATION_LINEAR))
             .CreateAnimation("shot")
             .CreateLayer("shot", "spare")
             .CreateLayer("shot", "clips")
             .CreateStrip("shot", StripPlaying("ramp", "spare", "first"), /*fit=*/true));
  EXPECT_NEAR(XOf(client(), "shot", 8), 8, 1e-5);

  v1::Strip faster;
  faster.set_speed(2);
  Commit(Edits()
             .UpdateStrip("shot", "first", faster, {"speed"}, /*fit=*/true)
             .MoveStrip("shot", "first", 100, "clips")
             .DeleteLayer("shot", "spare")
             .SplitStrip("shot", "first", 105, "second")
             .SplitStrip("shot", "second", 115, "third")
             .DeleteStrip("shot", "third"));
  auto strips = Must(client().ListStrips("shot")).items;
  std::erase_if(strips, [](const v1::Strip& strip) { return !strip.has_animation(); });
  ASSERT_THAT(strips, ElementsAre(Property(&v1::Strip::name, "first"),
                                  Property(&v1::Strip::name, "second")));
  EXPECT_EQ(strips[1].start(), 105);
  EXPECT_EQ(strips[1].end(), 115);
  EXPECT_NEAR(XOf(client(), "shot", 108), 16, 1e-5);
}

void Editing::EditMarkers() {
  v1::NamedRange range;
  *range.mutable_range() = Between(3, 4);
  v1::Event event;
  event.set_frame(7);
  Commit(Edits()
             .CreateNamedRange("ramp", "rise", Between(1, 2))
             .CreateNamedRange("ramp", "spare", Between(0, 0))
             .UpdateNamedRange("ramp", "rise", range, {"range"})
             .DeleteNamedRange("ramp", "spare")
             .CreateEvent("ramp", "step", 1, "left")
             .CreateEvent("ramp", "spare", 2)
             .UpdateEvent("ramp", "step", event, {"frame"})
             .DeleteEvent("ramp", "spare"));
  const auto ranges = Must(client().ListNamedRanges("ramp")).items;
  ASSERT_THAT(ranges, ElementsAre(Property(&v1::NamedRange::name, "rise")));
  EXPECT_EQ(ranges[0].range().end(), 4);
  EXPECT_THAT(
      Must(client().ListEvents("ramp")).items,
      ElementsAre(AllOf(Property(&v1::Event::frame, 7), Property(&v1::Event::payload, "left"))));
}

void Editing::UseTools() {
  const v1::ChannelAddress nudge = ChannelAt("shot", "nudge", "location[0]");
  Commit(
      Edits().CreateLayer("shot", "nudge", v1::MIX_MODE_COMBINE, 0.5).KeyVisible(nudge, 108, {19}));
  EXPECT_THAT(Must(client().ListKeys(nudge)).keys().values(), ElementsAre(FloatNear(6, 1e-4)));

  v1::Sampling sampling;
  *sampling.mutable_range() = Between(100, 115);
  Commit(Edits()
             .BakeToAnimation("shot", "flat", sampling)
             .MergeLayers("shot", {"clips", "nudge"}, "merged", sampling)
             .BakeToLayer("shot", "baked", sampling));
  EXPECT_THAT(Must(client().ListLayers("shot")).items,
              ElementsAre(LayerNamed("merged"), LayerNamed("baked")));
  EXPECT_NEAR(XOf(client(), "shot", 110), 23, 1e-3);
  EXPECT_NEAR(XOf(client(), "flat", 110), 23, 1e-3);
}

TEST_F(Editing, EveryKindOfEditTakesEffect) {
  v1::Slot slot;
  slot.set_label("prop");
  Commit(Edits()
             .CreateSlot("a", "spare")
             .UpdateSlot("a", "ball", slot, {"label"})
             .DeleteSlot("a", "spare"));
  EXPECT_THAT(Must(client().ListSlots("a")).items, ElementsAre(Property(&v1::Slot::label, "prop")));

  v1::Layer layer;
  layer.set_name("under");
  layer.set_mute(true);
  Commit(Edits()
             .CreateLayer("a", "top", v1::MIX_MODE_ADD, 0.25)
             .CreateLayer("a", "spare")
             .CreateLayer("a", layer, 0)
             .MoveLayer("a", "top", 1)
             .UpdateLayer("a", "top", layer, {"mute"})
             .DeleteLayer("a", "spare"));
  const auto layers = Must(client().ListLayers("a")).items;
  ASSERT_THAT(layers, ElementsAre(LayerNamed("under"), LayerNamed("top"), LayerNamed("base")));
  EXPECT_EQ(layers[1].mix_mode(), v1::MIX_MODE_ADD);
  EXPECT_EQ(layers[1].influence(), 0.25);
  EXPECT_TRUE(layers[1].mute());

  v1::Channel channel;
  channel.set_extrapolation(v1::EXTRAPOLATION_LINEAR);
  Commit(Edits()
             .SetKeys(Mood(), KeysAt({0, 1, 2}, {0, 9, 4}, v1::INTERPOLATION_LINEAR))
             .DeleteKeys(ChannelsOf("a"), Between(1, 1))
             .MoveKeys(ChannelsOf("a", "base", {Mood().path()}), 2, Between(2, 2))
             .UpdateChannels(ChannelsOf("a"), channel, {"extrapolation"}));
  EXPECT_THAT(Must(client().ListKeys(Mood())).keys().frames(), ElementsAre(0, 4));
  EXPECT_NEAR(MoodAt(6), 6, 1e-5);

  v1::ChannelSet set;
  set.set_name("face");
  Commit(Edits()
             .CreateChannelSet("a", "mood", ChannelsOf("a", "", {Mood().path()}))
             .CreateChannelSet("a", "spare", {})
             .UpdateChannelSet("a", "mood", set, {"name"})
             .DeleteChannelSet("a", "spare"));
  EXPECT_THAT(Must(client().ListChannelSets("a")).items,
              ElementsAre(Property(&v1::ChannelSet::name, "face")));

  v1::ChannelSelector face = ChannelsOf("a");
  face.add_sets("face");
  v1::ScaleKeys scale;
  v1::CopyKeys copy;
  v1::UpdateKeys update;
  *scale.mutable_channels() = *copy.mutable_channels() = *update.mutable_channels() = face;
  scale.set_time_factor(2);
  copy.set_offset(10);
  update.set_interpolation(v1::INTERPOLATION_CONSTANT);
  Commit(
      Edits().ScaleKeys(scale).CopyKeys(copy).UpdateKeys(update).MoveLayer("a", "top", {}, "base"));
  EXPECT_THAT(Must(client().ListKeys(Mood())).keys().frames(), ElementsAre(0, 8, 10, 18));
  EXPECT_EQ(MoodAt(9), 4);
  EXPECT_EQ(Must(client().ListLayers("a")).items.back().parent(), layers[2].id());

  v1::DataBlock renamed;
  renamed.set_name("b");
  Commit(Edits().UpdateDataBlock("a", renamed, {"name"}));
  EXPECT_EQ(Must(client().GetDataBlock("b")).animation().rate().numerator(), 30);
  Commit(Edits().DeleteDataBlock("b"));
  EXPECT_EQ(Refusal(client().GetDataBlock("b")), v1::ERROR_REASON_NOT_FOUND);

  EditStrips();
  EditMarkers();
  UseTools();
  EXPECT_EQ(kinds_used_.size(), v1::Edit::descriptor()->field_count());
}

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
