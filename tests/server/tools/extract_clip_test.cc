#include "server/model/timing.h"
#include "server/tools/playback.h"
#include "tests/server/tools/clip_test_base.h"

namespace pegbar::tools {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// From frame 0 to 20, x of the hips is the frame, and x of the hand twice that plus 1 from a layer
// above. The arm turns about z by 0.1 a frame.
class ExtractClip : public ClipTestBase {
 protected:
  ExtractClip() {
    Key("shot", Bone("hips", "location[0]"), "frames: [0, 20] values: [0, 20]");
    Key("shot", Bone("hand", "location[0]"), "frames: [0, 20] values: [0, 40]");
    Key("shot", Bone("arm", "rotation_euler"), "frames: [0, 20] values: [0, 0, 0, 0, 0, 2]");
    Do({testing::AddLayer("nudge", "mix_mode: MIX_MODE_COMBINE influence: 0.5"),
        testing::SetKeys("nudge", Bone("hand", "location[0]"), "frames: 0 values: 2")});
  }

  absl::Status Extract(const std::string& settings, const std::string& lists = "") {
    return Try({Text("extract_clip { channels { animation: 'shot' ", lists, " } ", settings, " }")})
        .status();
  }

  std::pair<double, double> Range(const std::string& animation) const {
    const v1::FrameRange range =
        Must(KeyRangeOf(snapshot(), *Animation(animation))).value_or(v1::FrameRange());
    return {range.start(), range.end()};
  }
};

TEST_F(ExtractClip, TakesSomeJointsOverARangeAndShiftsThem) {
  Do({"create_event { animation: 'shot' event { name: 'early' frame: 4 } }",
      "create_event { animation: 'shot' event { name: 'grab' frame: 12 } }"});
  Must(Extract("name: 'wave' sampling { range { start: 5 end: 12 } } start: 100 info { tags: 'a' }",
               "subtrees: 'arm'"));
  const model::BlockPtr wave = Animation("wave");
  EXPECT_EQ(results()[0].id(), wave->id());
  EXPECT_EQ(wave->settings().info().kind(), v1::MOTION_KIND_CLIP);
  EXPECT_THAT(wave->settings().info().tags(), ElementsAre("a"));
  EXPECT_EQ(Range("wave"), std::pair(100.0, 107.0));
  EXPECT_THAT(Paths("wave"), Not(Contains(HasSubstr("hips"))));
  EXPECT_NEAR(X("wave", "hand", 102.5), 2 * 7.5 + 1, 1e-4);
  EXPECT_LT(OffZ("wave", "arm", 107, 1.2), 1e-4);
  const auto events = wave->Scan(model::kEventPrefix);
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0]->event().name(), "grab");
  EXPECT_EQ(events[0]->event().frame(), 107);
  EXPECT_EQ(Must(snapshot().UserCount(Animation("shot")->id())), 0);
}

TEST_F(ExtractClip, OneFrameMakesAPose) {
  Must(Extract("name: 'still' sampling { range { start: 7.5 end: 7.5 } }"));
  EXPECT_EQ(Animation("still")->settings().info().kind(), v1::MOTION_KIND_POSE);
  EXPECT_EQ(Range("still"), std::pair(0.0, 0.0));
  EXPECT_EQ(results()[0].key_count(), 5);
  EXPECT_NEAR(X("still", "hand", 50), 16, 1e-5);
}

TEST_F(ExtractClip, ARotationComesWholeUnderAnyOfItsNames) {
  Must(Extract("name: 'turn'", "patterns: '*.rotation_quaternion[3]'"));
  EXPECT_THAT(Paths("turn"),
              ElementsAre(Bone("arm", "rotation_euler[0]"), Bone("arm", "rotation_euler[1]"),
                          Bone("arm", "rotation_euler[2]")));
}

TEST_F(ExtractClip, KeepsOnlyTheSlotsNeededAndADiscreteClipsLength) {
  Do({"create_slot { animation: 'shot' slot { label: 'lamp' } }",
      "set_keys { channel { animation: 'shot' layer: 'base' slot: 'lamp' path: 'state' } "
      "keys { frames: [0, 6] names: ['off', 'on'] } }",
      "create_named_range { animation: 'shot' named_range { name: 'lit' range { start: 4 end: 9 } "
      "} }"});
  Must(Extract("name: 'blink' named_range: 'lit'", "paths: 'state'"));
  ASSERT_EQ(Animation("blink")->Slots().size(), 1);
  EXPECT_EQ(Animation("blink")->Slots()[0]->slot().label(), "lamp");
  EXPECT_EQ(Range("blink"), std::pair(0.0, 5.0));
  EXPECT_EQ(At("blink", "state", 1.9).name, "off");
  EXPECT_EQ(At("blink", "state", 2).name, "on");
}

TEST_F(ExtractClip, PublishesInTheSameStepAndTakesAChosenId) {
  const std::string id(32, 'a');
  Must(Extract(
      Text("name: 'all' id: '", id, "' publish { note: 'ok' status: VERSION_STATUS_APPROVED }")));
  EXPECT_EQ(results()[0].id(), id);
  EXPECT_EQ(results()[0].version(), 1);
  EXPECT_EQ(Animation("all")->Find(model::VersionKey(1))->version().note(), "ok");
}

TEST_F(ExtractClip, TheSameRequestMakesAnotherClipInEachWorkingLibrary) {
  Do({"create_library { library { name: 'other' } }"});
  for (const char* library : {"main", "other"}) {
    Restore(snapshot().In(library));
    Must(Extract("name: 'clip'"));
    Do({"bake { animation: 'shot' to_animation: 'baked' }"});
  }
  EXPECT_NE(Animation("main/clip")->id(), Animation("other/clip")->id());
  for (const char* made : {"main/clip", "other/clip", "main/baked", "other/baked"})
    EXPECT_NEAR(X(made, "hips", 3), 3, 1e-5) << made;
}

TEST_F(ExtractClip, ACachedPlanDoesNotBringBackAnId) {
  Must(Extract("name: 'clip'"));
  const model::Id first = results()[0].id();
  Do({"delete_data_block { data_block: 'clip' }"});
  Must(Extract("name: 'clip'"));
  EXPECT_NE(results()[0].id(), first);
}

TEST_F(ExtractClip, RefusesWhatItCannotDo) {
  const auto invalid = [](const char* words) {
    return Fails(v1::ERROR_REASON_INVALID_VALUE, words);
  };
  EXPECT_THAT(Extract("name: 'shot'"), Fails(v1::ERROR_REASON_ALREADY_EXISTS, "another name"));
  EXPECT_THAT(Extract(""), invalid("the clip's name"));
  EXPECT_THAT(Extract("name: 'a'", "layer: 'base'"), invalid("leave out the layer"));
  EXPECT_THAT(Extract("name: 'a' named_range: 'b' sampling { range {} }"), invalid("not both"));
  EXPECT_THAT(Extract("name: 'a' start: nan"), invalid("first frame"));
  EXPECT_THAT(std::string(Extract("name: 'a' start: 1e9").message()), HasSubstr("last frame"));
  EXPECT_THAT(Extract("name: 'a'", "subtrees: 'leg'"),
              Fails(v1::ERROR_REASON_NOT_FOUND, "is chosen"));
  EXPECT_THAT(Extract("name: 'a'", "subtrees: 'tail'"), Fails(v1::ERROR_REASON_NOT_FOUND, "tail"));
}

class AbsentSource : public ClipTestBase, public ::testing::WithParamInterface<const char*> {};

TEST_P(AbsentSource, MakesNoKeysThatWouldLoseItsMotion) {
  AddStockWalk();
  Key("shot", Bone("leg", "location[0]"), "frames: [0, 10] values: [0, 1]");
  Do({"publish { data_block: 'walk' }", testing::AddLayer("clips"),
      Text("create_strip { animation: 'shot' strip { layer: 'clips' animation { source { "
           "data_block: 'walk' ",
           GetParam(), " } } } }"),
      "publish { data_block: 'shot' }"});
  AddAnimation("other");
  Do({"detach_library { library: 'stock' }"});
  for (const char* tool :
       {"bake { animation: 'shot' }", "merge_layers { animation: 'shot' }",
        "extract_clip { channels { animation: 'shot' } name: 'a' }",
        "apply_pose { pose { data_block: 'walk' } channels { animation: 'other' } }",
        "apply_pose { pose { data_block: 'shot' } channels { animation: 'other' } }"}) {
    EXPECT_THAT(Try({tool}), Fails(v1::ERROR_REASON_LIBRARY_ABSENT, "walk")) << tool;
  }
  EXPECT_THAT(Playback::Create(snapshot(), testing::Parse<v1::PoseQuery>("subject: 'walk'")),
              Fails(v1::ERROR_REASON_LIBRARY_ABSENT, "walk"));
  Do({"key_visible { channels { animation: 'shot' layer: 'base' } frame: 3 }"});
  EXPECT_THAT(warnings(), Contains(HasSubstr("may show other values")));

  Do({"attach_library { library: 'stock' }", "bake { animation: 'shot' to_animation: 'baked' }"});
  EXPECT_NEAR(X("baked", "hips", 4), 4, 1e-5);
}

INSTANTIATE_TEST_SUITE_P(FollowedAndPinned, AbsentSource, ::testing::Values("", "version: 1"));

using OverrideAsPlayer = ClipTestBase;

TEST_F(OverrideAsPlayer, HasItsSourcesAssignmentAndRest) {
  Do({"create_data_block { data_block { name: 'hero' object { skeleton { data_block: 'rig' } } "
      "properties { key: 'location' value { numbers: [5, 0, 0] } } "
      "assignment { animation { data_block: 'shot' } } } }",
      "create_override { source { data_block: 'hero' } name: 'double' }",
      testing::AddLayer("nudge", "mix_mode: MIX_MODE_COMBINE"),
      "key_visible { channels { animation: 'shot' layer: 'nudge' } player: 'double' "
      "values { path: 'location[0]' numbers: 7 } }"});
  EXPECT_THAT(testing::Points(testing::KeysOf(snapshot(), "nudge", "location")),
              ElementsAre(std::pair(0.0, 2.0F)));

  AddAnimation("hop");
  Key("hop", Bone("hips", "location[1]"), "frames: 0 values: 1");
  Playback playback =
      Must(Playback::Create(snapshot(), testing::Parse<v1::PoseQuery>("subject: 'double'")));
  Must(playback.Add(snapshot(), testing::Parse<v1::Cue>("animation: 'hop'"), 0));
  const Performance performance = Must(playback.Compile(snapshot()));
  const double frame = 0;
  const testing::Poses poses =
      testing::Evaluate(performance.snapshot, testing::Parse<v1::PoseQuery>("subject: 'double'"),
                        v1::POSE_FORMAT_WORLD_MATRICES, {&frame, 1});
  EXPECT_NEAR(poses[0][3], 5, 1e-6);
  EXPECT_NEAR(poses[0][7], 1, 1e-6);
}

}  // namespace
}  // namespace pegbar::tools
