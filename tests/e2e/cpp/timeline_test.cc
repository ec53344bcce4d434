#include "tests/e2e/cpp/server_test_base.h"

namespace pegbar::client {
namespace {

using testing::ElementsAre;
using testing::Optional;
using testing::Property;

// "step" has keys at frames 0, 8 and 20, and "shot" plays it three times from frame 0.
class Timeline : public ServerTestBase {
 protected:
  void SetUp() override {
    ServerTestBase::SetUp();
    v1::Strip steps = StripPlaying("step", "clips", "steps");
    steps.set_repeat(3);
    Commit(Edits()
               .CreateAnimation("step")
               .CreateSlot("step", "ball")
               .CreateLayer("step", "base")
               .SetKeys(ChannelAt("step", "", "location[0]"),
                        KeysAt({0, 8, 20}, {0, 8, 20}, v1::INTERPOLATION_LINEAR))
               .CreateAnimation("shot")
               .CreateLayer("shot", "clips")
               .CreateStrip("shot", steps, /*fit=*/true));
  }

  v1::CommitResponse Commit(const Edits& edits) const { return Must(client().Commit(edits)); }
  Client Paged() const { return Connect({.page_size = 1}); }

  static v1::ChannelAddress Mood() { return ChannelAt("step", "", R"(["mood"])"); }
};
using Strips = Timeline;
using DiscreteKeys = Timeline;

auto OccursAt(double frame) { return Property(&v1::Occurrence::frame, frame); }

TEST_F(Timeline, EventsAreFoundThroughRepeatsAndPages) {
  Commit(Edits().CreateEvent("step", "left", 0).CreateEvent("step", "right", 8));
  EXPECT_THAT(Must(Paged().FindEvents("shot", 0, 48)).items,
              ElementsAre(OccursAt(0), OccursAt(8), OccursAt(20), OccursAt(28), OccursAt(40)));
  EXPECT_EQ(Must(Paged().ListEvents("step")).items.size(), 2);
  EXPECT_TRUE(Must(Paged().ListEvents("shot")).items.empty());
  EXPECT_TRUE(Must(client().FindEvents("shot", 0, 48, AtRevision(1))).items.empty());
}

TEST_F(Timeline, ASummaryHasMarksAndBars) {
  Commit(Edits().SetKeys(Mood(), NamesAt({0, 5}, {"calm", "cross"})));
  const auto rows =
      Must(Paged().SummarizeKeys(ChannelsOf("shot"), {.range = Between(21, 39)})).items;
  ASSERT_THAT(rows, ElementsAre(Property(&v1::SummaryRow::path, Mood().path()),
                                Property(&v1::SummaryRow::path, "location")));
  EXPECT_THAT(rows[0].bars(), ElementsAre(Property(&v1::ValueBar::name, "calm"),
                                          Property(&v1::ValueBar::name, "cross")));
  ASSERT_EQ(rows[1].marks_size(), 1);
  EXPECT_EQ(rows[1].marks(0).frames().start(), 28);

  const auto all =
      Must(client().SummarizeKeys(ChannelsOf("step"), {.bucket = 10, .grouping = v1::GROUPING_ALL}))
          .items;
  ASSERT_EQ(all.size(), 1);
  EXPECT_THAT(all[0].marks(), ElementsAre(Property(&v1::KeyMark::key_count, 2),
                                          Property(&v1::KeyMark::key_count, 1)));
}

TEST_F(Strips, AreNamedInAddressesAndSelectors) {
  Commit(Edits().SetKey(ChannelInStrip("shot", "steps", "strip.influence"), 0, {0.5}));
  EXPECT_NEAR(Must(client().Evaluate(PoseOf("shot"), 28)).Position(0, 0).x(), 4, 1e-5);
  EXPECT_THAT(Must(client().ListChannels(ChannelsInStrip("shot", "steps"))).items,
              ElementsAre(Property(&v1::Channel::path, "strip.influence")));
  EXPECT_EQ(Refusal(client().ListChannels(ChannelsInStrip("shot", "other"))),
            v1::ERROR_REASON_NOT_FOUND);
}

TEST_F(Strips, PlayANamedRange) {
  Commit(Edits()
             .CreateNamedRange("step", "late", Between(8, 20))
             .CreateNamedRange("step", "early", Between(0, 8))
             .CreateStrip("shot", StripPlaying("step", "clips", "part"), /*fit=*/true, "late"));
  EXPECT_THAT(Must(Paged().ListNamedRanges("step")).items,
              ElementsAre(Property(&v1::NamedRange::name, "early"),
                          Property(&v1::NamedRange::name, "late")));
  const v1::Strip part = Must(client().ListStrips("shot")).items.back();
  EXPECT_EQ(part.name(), "part");
  EXPECT_EQ(part.source_range().start(), 8);
}

TEST_F(Strips, AnAssignmentSaysWhatBinds) {
  ImportReach();
  v1::DataBlock skeleton;
  skeleton.set_name("stump");
  skeleton.mutable_skeleton()->add_joints()->set_name("a:Hips");
  skeleton.mutable_skeleton()->add_joints()->set_name("b:Hips");
  v1::DataBlock object;
  object.set_name("hero");
  object.mutable_object()->mutable_skeleton()->set_data_block("stump");
  Commit(Edits().CreateDataBlock(skeleton).CreateDataBlock(object));
  EXPECT_EQ(Refusal(client().Commit(Edits().Assign("hero", "reach"))), v1::ERROR_REASON_AMBIGUOUS);

  const v1::BindingReport told =
      Commit(Edits().Assign("hero", "reach", {}, "b")).results(0).binding();
  EXPECT_GT(told.bound_count(), 0);
  EXPECT_GT(told.unbound_size(), 0);
  EXPECT_EQ(Must(client().GetBinding("hero")).DebugString(), told.DebugString());
  const Poses poses = Must(client().Evaluate(PoseOf("hero"), 5));
  EXPECT_NEAR(poses.Position(0, 0).x(), 0, 1e-5);
  EXPECT_NEAR(poses.Position(0, 1).x(), 5, 1e-5);
}

TEST_F(DiscreteKeys, ComeBackAsNames) {
  v1::DataBlock material;
  material.set_name("red");
  material.mutable_material();
  const std::string red = Commit(Edits().CreateDataBlock(material)).results(0).id();
  Commit(Edits()
             .SetKeys(Mood(), NamesAt({0, 5, 9}, {"calm", "怒", ""}))
             .SetKeys(ChannelAt("step", "", R"(["lit"])"), KeysAt({0, 5}, {0, 1}),
                      v1::CHANNEL_KIND_BOOL)
             .SetKeys(ChannelAt("step", "", R"(["paint"])"), NamesAt({0, 5}, {"", "red"}),
                      v1::CHANNEL_KIND_ID_CHOOSER, 0, v1::DATA_BLOCK_TYPE_MATERIAL));
  EXPECT_THAT(Must(Paged().ListKeys(Mood())).keys().names(), ElementsAre("calm", "怒", ""));

  const v1::PoseQuery query = PoseOf("shot", v1::POSE_FORMAT_PROPERTY_VALUES,
                                     {Mood().path(), R"(["lit"])", R"(["paint"])", "location"});
  const Poses poses = Must(client().Evaluate(query, AtFrames({24.9, 25, 29})));
  EXPECT_THAT(poses.Name(0, 0), Optional(std::string_view("calm")));
  EXPECT_THAT(poses.Name(1, 0), Optional(std::string_view("怒")));
  EXPECT_THAT(poses.Name(2, 0), Optional(std::string_view()));
  EXPECT_THAT(poses.Name(1, 2), Optional(std::string_view(red)));
  EXPECT_EQ(poses.layout().kind(1), v1::CHANNEL_KIND_BOOL);
  EXPECT_THAT(poses.Components(1, 1), ElementsAre(1));
  EXPECT_EQ(poses.Name(1, 1), std::nullopt);
  EXPECT_EQ(poses.Name(1, 3), std::nullopt);
}

}  // namespace
}  // namespace pegbar::client
