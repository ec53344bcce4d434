#include "tests/e2e/cpp/editing_test_base.h"

namespace pegbar::client {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::FloatNear;
using testing::Property;

class EveryEdit : public EditingTestBase {
 protected:
  // Parts of the one test. Each goes on from the one before.
  void EditStrips();
  void EditMarkers();
  void UseTools();
  void UsePoses();
  void EditLibraries();
  void EditLinks();
  void EditTrash();
  void GoBack();
};

float XOf(const Client& client, const std::string& animation, double frame) {
  return Must(client.Evaluate(PoseOf(animation), frame)).Position(0, 0).x();
}

void EveryEdit::EditStrips() {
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

void EveryEdit::EditMarkers() {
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

void EveryEdit::UseTools() {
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

void EveryEdit::UsePoses() {
  Commit(Edits()
             .ExtractClip(ChannelsOf("flat"), Between(110, 110), "still")
             .ApplyPose(HeadOf("still"), ChannelsOf("ramp"), 3, 0.5));
  EXPECT_EQ(Must(client().GetDataBlock("still")).info().kind(), v1::MOTION_KIND_POSE);
  EXPECT_NEAR(XOf(client(), "ramp", 3), (3 + 23) / 2.0, 1e-3);
  Commit(Edits().AdjustPoses(ChannelsOf("flat"), {110}, {MoveBy("", {0, 2, 0})}));
  EXPECT_NEAR(Must(client().Evaluate(PoseOf("flat"), 110)).Position(0, 0).y(), 2, 1e-3);
}

void EveryEdit::EditLibraries() {
  v1::Library described;
  described.set_description("Approved");
  Commit(Edits()
             .CreateLibrary("stock")
             .CreateLibrary("spare")
             .UpdateLibrary("stock", described, {"description"})
             .DeleteLibrary("spare")
             .TagDataBlock("ramp", {"slope", "spare"})
             .TagDataBlock("ramp", {}, {"SPARE"})
             .SetPreview("ramp", "GIF89a...")
             .Publish("ramp")
             .SetVersionStatus("ramp", 1, v1::VERSION_STATUS_APPROVED)
             .SetKey(ChannelAt("ramp", "", "location[0]"), 40, {80})
             .Publish("ramp")
             .MoveDataBlocks({"ramp"}, "stock"));
  const auto libraries = Must(client().ListLibraries()).items;
  ASSERT_EQ(libraries.size(), 2);
  EXPECT_EQ(libraries[1].description(), "Approved");
  EXPECT_THAT(Must(client().GetDataBlock("stock/ramp")).info().tags(), ElementsAre("slope"));
  EXPECT_EQ(Must(client().GetPreview("ramp")).image, "GIF89a...");
  EXPECT_EQ(Must(client().GetPreview("ramp")).media_type, "image/gif");
}

void EveryEdit::EditLinks() {
  Commit(Edits().CreateAnimation("cut").CreateLink(VersionOf("ramp", 1), "cut"));
  EXPECT_EQ(XOf(client(), "cut", 40), 40);
  Commit(Edits().UpdateLinks());
  EXPECT_EQ(XOf(client(), "cut", 40), 80);
  Commit(Edits().RemapUsers("ramp", LatestApprovedOf("ramp"), OnlyUser("cut")));
  EXPECT_EQ(XOf(client(), "cut", 40), 40);
  Commit(Edits().DetachLibrary("stock"));
  EXPECT_EQ(XOf(client(), "cut", 40), 0);
  Commit(Edits().AttachLibrary("stock").RemapUsers("ramp", HeadOf("ramp")));
  EXPECT_EQ(XOf(client(), "cut", 40), 80);

  Commit(Edits().Duplicate(VersionOf("ramp", 1)).RelocateLinks("stock", "main"));
  EXPECT_EQ(XOf(client(), "cut", 40), 40);
  Commit(Edits().Unlink("main/ramp").CreateOverride(HeadOf("stock/ramp"), "mine"));
  EXPECT_EQ(Must(client().GetDataBlock("main/ramp")).user_count(), 0);
  EXPECT_EQ(Must(client().GetDataBlock("stock/ramp")).user_count(), 1);
  Commit(Edits().MakeLocal("stock/ramp"));
  EXPECT_EQ(Must(client().GetDataBlock("stock/ramp")).user_count(), 0);
  EXPECT_EQ(XOf(client(), "mine", 40), 80);
}

void EveryEdit::EditTrash() {
  Commit(Edits().SetFakeUser("mine").PurgeOrphans());
  EXPECT_EQ(Must(client().ListDataBlocks()).items.size(), 2);
  Commit(Edits().RestoreDataBlocks({"flat"}).EmptyTrash());
  EXPECT_NEAR(XOf(client(), "flat", 110), 23, 1e-3);
  EXPECT_THAT(Must(client().ListTrash()).items, testing::IsEmpty());
}

void EveryEdit::GoBack() {
  const int64_t before = Commit(Edits().CreateLayer("flat", "kept")).revision();
  Commit(Edits().DeleteKeys(ChannelsOf("flat")).CreateAnimation("later"));
  Commit(Edits().RestoreRevision(before, {"flat"}));
  EXPECT_NEAR(XOf(client(), "flat", 110), 23, 1e-3);
  EXPECT_TRUE(client().GetDataBlock("later").ok());
  Commit(Edits().RestoreRevision(before));
  EXPECT_EQ(Refusal(client().GetDataBlock("later")), v1::ERROR_REASON_NOT_FOUND);
}

TEST_F(EveryEdit, TakesEffect) {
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
  UsePoses();
  EditLibraries();
  EditLinks();
  EditTrash();
  GoBack();
  // Those that follow are added by Run, which has a test of its own.
  EXPECT_EQ(kinds_used_.size(),
            v1::Edit::descriptor()->FindFieldByNumber(v1::Edit::kFilterRotations)->index());
}

}  // namespace
}  // namespace pegbar::client
