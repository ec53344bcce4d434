#include <numbers>

#include "server/model/address.h"
#include "tests/server/tools/clip_test_base.h"
#include "tests/support/random_stack.h"

namespace pegbar::tools {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;

constexpr double kPi = std::numbers::pi;

// In "shot", x of the hips is the frame, from 0 to 20. "pose" has no keys yet.
class ApplyPose : public ClipTestBase {
 protected:
  ApplyPose() {
    Key("shot", Bone("hips", "location[0]"), "frames: [0, 20] values: [0, 20]");
    AddAnimation("pose");
  }

  absl::Status Apply(const std::string& settings, const std::string& place = "layer: 'base'",
                     const std::string& pose = "data_block: 'pose'") {
    return Try({Text("apply_pose { pose { ", pose, " } channels { animation: 'shot' ", place, " } ",
                     settings, " }")})
        .status();
  }

  std::vector<std::pair<double, float>> Points(const std::string& layer, const std::string& path,
                                               int component = 0) const {
    return testing::Points(testing::KeysOf(snapshot(), layer, path), component);
  }
};

TEST_F(ApplyPose, BlendsTowardsThePoseAndLeavesNoTraceOfIt) {
  Key("shot", Bone("arm", "rotation_euler"), "frames: 0 values: [0, 0, 0.2]");
  Key("pose", Bone("hips", "location[0]"), "frames: 3 values: 30");
  Key("pose", Bone("arm", "rotation_quaternion"), "frames: 3 " + AboutZ(1));
  Key("pose", Bone("hand", "rotation_euler"), "frames: 3 values: [0, 0, 2]");
  Must(Apply("frame: 10 weight: 0.25"));
  EXPECT_THAT(warnings(), IsEmpty());
  EXPECT_THAT(Points("base", Bone("hips", "location")),
              ElementsAre(Pair(0, 0), Pair(10, 15), Pair(20, 20)));
  EXPECT_NEAR(Points("base", Bone("arm", "rotation_euler[2]")).back().second, 0.4, 1e-5);
  EXPECT_LT(OffZ("shot", "hand", 10, 0.5), 1e-4);
  EXPECT_THAT(Paths("shot"), Contains(Bone("hand", "rotation_quaternion")));
  EXPECT_EQ(Animation("shot")->Layers().size(), 1);
  EXPECT_EQ(Must(snapshot().UserCount(Animation("pose")->id())), 0);
}

TEST_F(ApplyPose, AWeightOfZeroKeysWhatIsShown) {
  Key("pose", Bone("hips", "location[0]"), "frames: 0 values: 30");
  Must(Apply("frame: 8 weight: 0"));
  EXPECT_THAT(Points("base", Bone("hips", "location")),
              ElementsAre(Pair(0, 0), Pair(8, 8), Pair(20, 20)));
}

TEST_F(ApplyPose, SolvesThroughTheLayersAroundACombineLayer) {
  Key("shot", Bone("hand", "rotation_quaternion"), "frames: 0 " + AboutZ(0.2));
  Do({testing::AddLayer("fix", "mix_mode: MIX_MODE_COMBINE influence: 0.5"),
      testing::AddLayer("top", "mix_mode: MIX_MODE_COMBINE"),
      testing::SetKeys("top", Bone("hips", "location[0]"), "frames: 0 values: 1")});
  Key("pose", Bone("hips", "location[0]"), "frames: 0 values: 13");
  Key("pose", Bone("hand", "rotation_quaternion"), "frames: 0 " + AboutZ(0.7));
  Must(Apply("frame: 10", "layer: 'fix'"));
  EXPECT_NEAR(Points("fix", Bone("hips", "location"))[0].second, 4, 1e-4);
  EXPECT_NEAR(Points("fix", Bone("hand", "rotation_quaternion"), 3)[0].second, std::sin(0.5), 1e-4);
}

TEST_F(ApplyPose, AnAdditivePoseGoesOntoWhatIsShown) {
  AddAnimation("lean", "additive: true");
  Key("lean", Bone("hips", "location[0]"), "frames: 0 values: 4");
  Must(Apply("frame: 10 weight: 0.5", "", "data_block: 'lean'"));
  EXPECT_NEAR(X("shot", "hips", 10), 12, 1e-5);
  EXPECT_THAT(Try({"apply_pose { pose { data_block: 'shot' } channels { animation: 'lean' } }"}),
              Fails(v1::ERROR_REASON_INVALID_VALUE, "holds differences"));
}

TEST_F(ApplyPose, AChannelSetNarrowsItDown) {
  for (const char* joint : {"hips", "arm", "hand"})
    Key("pose", Bone(joint, "location"), "frames: 0 values: [7, 8, 9]");
  Do({"create_channel_set { animation: 'shot' channel_set { name: 'upper' channels { "
      "subtrees: 'hand' patterns: '*arm*location[1]' } } }"});
  Must(Apply("frame: 5", "sets: 'upper'"));
  EXPECT_THAT(At("shot", Bone("hips", "location"), 5).numbers, ElementsAre(5, 0, 0));
  EXPECT_THAT(At("shot", Bone("arm", "location"), 5).numbers, ElementsAre(0, 8, 0));
  EXPECT_THAT(At("shot", Bone("hand", "location"), 5).numbers, ElementsAre(7, 8, 9));
  EXPECT_THAT(Apply("", "subtrees: 'leg'"), Fails(v1::ERROR_REASON_NOT_FOUND, "is chosen"));
}

TEST_F(ApplyPose, ASnippetAtAnotherRateKeepsItsSpeedAndReplacesTheKeysInItsSpan) {
  AddAnimation("hop", "rate { numerator: 48 denominator: 1 }");
  Key("hop", Bone("hips", "location[0]"), "frames: [100, 105] values: [50, 60]");
  Key("shot", Bone("hips", "location[0]"), "frames: [4.5, 6, 6, 8.5] values: [1, 2, 3, 4]");
  Key("shot", Bone("leg", "location[0]"), "frames: 6.5 values: 1");
  Must(Apply("frame: 5", "", "data_block: 'hop'"));
  EXPECT_THAT(warnings(), IsEmpty());
  EXPECT_THAT(Points("base", Bone("hips", "location")),
              ElementsAre(Pair(0, 0), Pair(4.5, 1), Pair(5, 50), Pair(6, 54), Pair(7, 58),
                          Pair(8, 60), Pair(8.5, 4), Pair(20, 20)));
  EXPECT_NEAR(X("shot", "hips", 7.25), 58.5, 1e-5);
  EXPECT_THAT(Points("base", Bone("leg", "location")), ElementsAre(Pair(6.5, 1)));
}

TEST_F(ApplyPose, AVectorsOtherComponentsGoOnAsTheyWere) {
  Key("shot", Bone("arm", "location"), "frames: [0, 1.5, 4] values: [0, 0, 0, 9, 3, 0, 0, 8, 0]");
  Key("pose", Bone("arm", "location[0]"), "frames: [0, 1] values: [1, 2]");
  Must(Apply("frame: 1"));
  EXPECT_THAT(Points("base", Bone("arm", "location"), 0),
              ElementsAre(Pair(0, 0), Pair(1, 1), Pair(2, 2), Pair(4, 0)));
  EXPECT_NEAR(At("shot", Bone("arm", "location"), 2).numbers[1], 4, 1e-5);
}

TEST_F(ApplyPose, EulerCurvesKeepTheirTurnsAndDoNotFlip) {
  Key("shot", Bone("arm", "rotation_euler"), Text("frames: 0 values: [0, 0, ", 4 * kPi + 2, "]"));
  Key("pose", Bone("arm", "rotation_quaternion"), "frames: [0, 40] " + AboutZ(2) + AboutZ(4));
  Must(Apply("frame: 1"));
  const auto angles = Points("base", Bone("arm", "rotation_euler[2]"));
  ASSERT_EQ(angles.size(), 42);
  for (const auto& [frame, angle] : std::span(angles).subspan(1))
    EXPECT_NEAR(angle, 4 * kPi + 2 + (frame - 1) / 20, 1e-4) << frame;
}

TEST_F(ApplyPose, EulerAnglesOfAnotherOrderGiveTheSameRotation) {
  // A quarter turn about z and then one about x.
  Key("pose", Bone("arm", "rotation_euler"),
      Text("frames: 0 values: [", kPi / 2, ", 0, ", kPi / 2, "]"));
  Do({"update_channels { channels { animation: 'pose' } values { euler_order: ROTATION_MODE_ZYX } "
      "update_mask { paths: 'euler_order' } }",
      testing::AddLayer("apart", "rotation_blend: ROTATION_BLEND_PER_COMPONENT")});
  const model::Snapshot before = snapshot();
  for (const char* layer : {"layer: 'base'", "layer: 'apart'"}) {
    Restore(before);
    Must(Apply("", layer));
    EXPECT_LT(Off("shot", "arm", 0, {0.5, 0.5, -0.5, 0.5}), 1e-4) << layer;
  }
}

TEST_F(ApplyPose, DiscreteChannelsKeepTheirKindsAndAreKeyedWhereTheyChange) {
  Do({"create_data_block { data_block { name: 'gold' material {} } }"});
  Key("pose", "mouth", "frames: [0, 2, 4] names: ['a', 'o', 'o']");
  Key("pose", "visible", "frames: 0 values: 1", "kind: CHANNEL_KIND_BOOL");
  Key("pose", "skin", "frames: 0 names: 'gold'", "kind: CHANNEL_KIND_ID_CHOOSER");
  Key("pose", "tint[2]", "frames: 0 values: 0.5");
  Key("shot", "mouth", "frames: [0, 11, 20] names: ['m', 'e', 'm']");
  Must(Apply("frame: 10"));
  EXPECT_THAT(Points("base", "mouth"),
              ElementsAre(Pair(0, ::testing::_), Pair(10, ::testing::_), Pair(12, ::testing::_),
                          Pair(14, ::testing::_), Pair(20, ::testing::_)));
  EXPECT_EQ(At("shot", "mouth", 11.5).name, "a");
  EXPECT_EQ(At("shot", "mouth", 12).name, "o");
  EXPECT_EQ(At("shot", "skin", 10).name, Must(FindBlock(snapshot(), "gold"))->id());
  EXPECT_EQ(Channels("shot", "paths: 'skin'")[0]->channel().kind(), v1::CHANNEL_KIND_ID_CHOOSER);
  EXPECT_EQ(Channels("shot", "paths: 'visible'")[0]->channel().kind(), v1::CHANNEL_KIND_BOOL);
  EXPECT_THAT(At("shot", "tint", 10).numbers, ElementsAre(0, 0, 0.5));
}

TEST_F(ApplyPose, JointsBindAcrossNamespacesAndByMappings) {
  AddRig("other rig", "mocap:");
  AddAnimation("take", "", "other rig");
  Key("take", Bone("mocap:arm", "location[0]"), "frames: 0 values: 3");
  Key("take", Bone("mocap:hand", "location[0]"), "frames: 0 values: 4");
  Key("take", Bone("mocap:tail", "location[0]"), "frames: 0 values: 5");
  Must(Apply(R"(paths { source_path: 'pose.bones["mocap:hand"]' path: 'pose.bones["leg"]' })", "",
             "data_block: 'take'"));
  EXPECT_EQ(X("shot", "arm", 0), 3);
  EXPECT_EQ(X("shot", "leg", 0), 4);
  EXPECT_THAT(Paths("shot"), Not(Contains(HasSubstr("mocap"))));
  EXPECT_EQ(results()[0].binding().bound_count(), 2);
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("2 of 3 channels bound to slot")));
}

TEST_F(ApplyPose, APoseFromAnotherLibraryPlaysAsItsReferenceSays) {
  AddStockWalk();
  const auto x_from = [&](const std::string& when) {
    const model::Snapshot before = snapshot();
    Must(Apply("frame: 3 source_range { start: 10 end: 10 }", "", "data_block: 'walk' " + when));
    const double x = X("shot", "hips", 3);
    Restore(before);
    return x;
  };
  Do({"publish { data_block: 'walk' }"});
  Key("walk", Bone("hips", "location[0]"), "frames: 10 values: 77");
  EXPECT_EQ(x_from(""), 77);
  EXPECT_EQ(x_from("latest: LATEST_PUBLISHED"), 10);
  Do({"publish { data_block: 'walk' }"});
  EXPECT_EQ(x_from("latest: LATEST_PUBLISHED"), 77);
  EXPECT_EQ(x_from("version: 1"), 10);
}

TEST_F(ApplyPose, AnAnimationCanBeItsOwnPose) {
  Must(Apply("frame: 15 source_range { start: 2 end: 3 }", "", "data_block: 'shot'"));
  EXPECT_THAT(Points("base", Bone("hips", "location")),
              ElementsAre(Pair(0, 0), Pair(15, 2), Pair(16, 3), Pair(20, 20)));
}

TEST_F(ApplyPose, KeysLandWhereAStripPlaysThem) {
  Key("pose", Bone("hips", "location[0]"), "frames: [0, 2] values: [50, 52]");
  Do({"update_strip { animation: 'shot' strip: 'base' values { reverse: true loop: true "
      "source_range { start: 0 end: 20 } } update_mask { paths: ['reverse', 'loop', "
      "'source_range'] } }"});
  Must(Apply("frame: 5"));
  EXPECT_THAT(Points("base", Bone("hips", "location")),
              ElementsAre(Pair(0, 0), Pair(13, 52), Pair(14, 51), Pair(15, 50), Pair(20, 20)));
  EXPECT_THAT(Apply("frame: 5 source_range { end: 25 }"),
              Fails(v1::ERROR_REASON_UNSOLVABLE, "plays the same keys"));
}

TEST_F(ApplyPose, WhatALayerAboveHidesIsPassedOverAndNamed) {
  Do({testing::AddLayer("top"),
      testing::SetKeys("top", Bone("hips", "location[0]"), "frames: 0 values: 1")});
  Key("pose", Bone("hips", "location[0]"), "frames: 0 values: 30");
  EXPECT_THAT(Apply(""), Fails(v1::ERROR_REASON_UNSOLVABLE, "replaces it from above"));
  Key("pose", Bone("leg", "location[0]"), "frames: 0 values: 2");
  Must(Apply(""));
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("layer \"top\"")));
  EXPECT_EQ(X("shot", "leg", 0), 2);
}

TEST_F(ApplyPose, RefusesWhatItCannotDo) {
  EXPECT_THAT(Apply(""), Fails(v1::ERROR_REASON_INVALID_VALUE, "has no keys"));
  Key("pose", Bone("hand", "rotation_quaternion"), "frames: 0 " + AboutZ(3));
  EXPECT_THAT(Apply("weight: 1.5"), Fails(v1::ERROR_REASON_INVALID_VALUE, "weight"));
  EXPECT_THAT(Apply("frame: nan"), Fails(v1::ERROR_REASON_INVALID_VALUE, "frame"));
  EXPECT_THAT(Apply("source_range { start: 2 }"),
              Fails(v1::ERROR_REASON_INVALID_VALUE, "source range"));
  EXPECT_THAT(Apply("source_range { end: 1001 }"), Fails(v1::ERROR_REASON_LIMIT_EXCEEDED, "1000"));
  EXPECT_THAT(Apply("pose_slot: 'none'"), Fails(v1::ERROR_REASON_NOT_FOUND, "none"));
  Do({testing::AddLayer("faint", "influence: 0.1"), testing::AddLayer("locked", "protect: true")});
  EXPECT_THAT(Apply("", "layer: 'faint'"), Fails(v1::ERROR_REASON_UNSOLVABLE, "reach"));
  EXPECT_THAT(Apply("", "layer: 'locked'"), Fails(v1::ERROR_REASON_PROTECTED, "locked"));
}

class PosesOfRandomStacks : public ::testing::TestWithParam<testing::Features> {};

TEST_P(PosesOfRandomStacks, AnExtractedSnippetShowsTheSameAtAnotherTime) {
  const auto query = testing::Parse<v1::PoseQuery>("subject: 'shot' slot: 'a'");
  int compared = 0;
  for (unsigned seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(Text("seed ", seed));
    testing::Sandbox sandbox;
    Must(sandbox.Try(MakeRandomStack(seed, GetParam()).edits));
    // A snippet of differences is added to what shows, and does not replace it.
    if (Must(FindAnimation(sandbox.snapshot(), "shot"))->settings().animation().additive())
      continue;
    const auto expected = testing::Show(sandbox.snapshot(), query, std::array{2.0, 3.0});
    const auto extracted = sandbox.Try(
        {"extract_clip { channels { animation: 'shot' slot: 'a' } name: 'snippet' sampling { "
         "range { start: 2 end: 3 } } }"});
    if (model::ReasonOf(extracted.status()) == v1::ERROR_REASON_NOT_FOUND) continue;
    Must(extracted);
    sandbox.Do({testing::AddLayer("posed"),
                "apply_pose { pose { data_block: 'snippet' } frame: -9 channels { animation: "
                "'shot' slot: 'a' layer: 'posed' } }"});
    const auto shown = testing::Show(sandbox.snapshot(), query, std::array{-9.0, -8.0});
    for (size_t i = 0; i < shown.size(); ++i, ++compared) {
      const auto [path, distance] = testing::Furthest(expected[i], shown[i]);
      EXPECT_LT(distance, 2e-4) << path;
    }
  }
  EXPECT_GE(compared, 6);
}

INSTANTIATE_TEST_SUITE_P(RandomStacks, PosesOfRandomStacks,
                         ::testing::ValuesIn(testing::kFeatureSets),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pegbar::tools
