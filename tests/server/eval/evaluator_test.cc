#include "server/eval/evaluator.h"

#include <numbers>

#include "server/eval/ghost_frames.h"
#include "server/eval/times.h"
#include "tests/support/sandbox.h"

namespace pegbar::eval {
namespace {

using model::Text;
using testing::AddLayer;
using ::testing::Each;
using ::testing::ElementsAre;
using testing::Fails;
using ::testing::HasSubstr;
using testing::Must;
using testing::Parse;
using testing::SetKeys;

constexpr double kDegree = std::numbers::pi / 180;

auto Near(const std::vector<float>& values) {
  return ::testing::Pointwise(::testing::FloatNear(1e-5F), values);
}

class EvaluatorTest : public ::testing::Test, protected testing::Sandbox {
 protected:
  EvaluatorTest() { Do(testing::NewShot()); }

  std::shared_ptr<const Program> ProgramOf(const std::string& query) {
    return Must(Compile(snapshot(), Parse<v1::PoseQuery>(query)));
  }
  std::vector<float> Pose(const std::string& query, double frame = 0) {
    const auto program = ProgramOf(query);
    std::vector<float> pose(program->layout.pose_size());
    Must(Evaluator(snapshot(), program).Evaluate({&frame, 1}, pose.data()));
    return pose;
  }
  std::vector<float> Value(const std::string& path, double frame = 0) {
    return Pose(Text("subject: 'shot' format: POSE_FORMAT_PROPERTY_VALUES targets: '", path, "'"),
                frame);
  }
  std::shared_ptr<const Clip> FirstClip() {
    return ProgramOf("subject: 'shot'")->performers[0].steps.list[0].strips[0].clip;
  }
  void Hold(const std::string& layer, const std::string& path, const std::string& values) {
    Do({SetKeys(layer, path, Text("frames: 0 values: [", values, "]"))});
  }
  void GiveArm() {
    Do({"create_data_block { data_block { name: 'arm' skeleton { joints { name: 'upper' } "
        "joints { name: 'lower' parent: 0 location: [1, 0, 0] } "
        "joints { name: 'hand' parent: 1 location: [1, 0, 0] } } } }",
        "update_slot { animation: 'shot' values { skeleton { data_block: 'arm' } } "
        "update_mask { paths: 'skeleton' } }"});
  }
};

TEST_F(EvaluatorTest, CombineMultipliesScalesByAPower) {
  Hold("base", "scale", "4, 4, 4");
  Do({AddLayer("top", "mix_mode: MIX_MODE_COMBINE influence: 0.5")});
  Hold("top", "scale", "1.5, -4, 0");
  EXPECT_THAT(Value("scale"), Near({4.898979F, -8, 0}));
}

TEST_F(EvaluatorTest, CombineTurnsInTheSpaceBeneathAndAcrossWaysOfWriting) {
  Hold("base", "rotation_euler[2]", Text(90 * kDegree));
  Do({AddLayer("top", "mix_mode: MIX_MODE_COMBINE")});
  Hold("top", "rotation_quaternion", "1, 1, 0, 0");
  EXPECT_THAT(Value("rotation_quaternion"), Near({0.5, 0.5, 0.5, 0.5}));
}

TEST_F(EvaluatorTest, ReplaceTakesTheShortestArc) {
  Hold("base", "rotation_euler[2]", Text(170 * kDegree));
  Do({AddLayer("top", "influence: 0.5")});
  Hold("top", "rotation_euler[2]", Text(-170 * kDegree));
  EXPECT_THAT(Pose("subject: 'shot'"), Near({-1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 0}));
}

TEST_F(EvaluatorTest, EulerValuesKeepTheirTurnsAndUnkeyedComponents) {
  Hold("base", "rotation_euler", "0.25, 2, 7");
  Do({AddLayer("top")});
  Hold("top", "rotation_euler[0]", "-9");
  EXPECT_THAT(Value("rotation_euler"), Near({-9, 2, 7}));
  Do({AddLayer("more", "mix_mode: MIX_MODE_COMBINE influence: 0.5")});
  Hold("more", "rotation_euler[0]", "1");
  EXPECT_THAT(Value("rotation_euler"), Near({-8.5, 2, 7}));
}

TEST_F(EvaluatorTest, EulerValuesAreInTheOrderOfTheirChannels) {
  Hold("base", "rotation_euler", "0.5, 1, 7");
  Do({"update_channels { channels { animation: 'shot' } values { euler_order: ROTATION_MODE_ZYX } "
      "update_mask { paths: 'euler_order' } }"});
  EXPECT_THAT(Value("rotation_euler"), Near({0.5, 1, 7}));
}

TEST_F(EvaluatorTest, ASoloedLayerPlaysAloneWithinItsParents) {
  Hold("base", "x", "1");
  Do({AddLayer("takes", "mix_mode: MIX_MODE_ADD child_mode: CHILD_MODE_CHOICE"),
      AddLayer("first", "parent: 'takes' mix_mode: MIX_MODE_ADD"),
      AddLayer("second", "parent: 'takes' mix_mode: MIX_MODE_ADD mute: true")});
  Hold("takes", "x", "10");
  Hold("first", "x", "100");
  Hold("second", "x", "1000");
  const auto seen = [&](const char* view) {
    return Pose(Text("subject: 'shot' format: POSE_FORMAT_PROPERTY_VALUES view { ", view, " }"))[0];
  };
  EXPECT_EQ(seen(""), 111);
  EXPECT_EQ(seen("solo_layers: 'takes'"), 110);
  EXPECT_EQ(seen("solo_layers: 'second'"), 1000);
  EXPECT_EQ(seen("solo_layers: ['base', 'takes', 'second']"), 1011);
  EXPECT_EQ(seen("muted_layers: 'first'"), 11);
  EXPECT_EQ(seen("solo_layers: 'first' muted_layers: 'takes'"), 0);
}

TEST_F(EvaluatorTest, PagesStayShortWhenOneKeyIsFarOff) {
  Do({SetKeys("base", "x", "first_frame: 0 values: [0, 1, 2, 3, 4]"),
      SetKeys("base", "y", "frames: 1e8 values: 0")});
  EXPECT_EQ(FirstClip()->page_length(), 64);
}

TEST_F(EvaluatorTest, ALoopIsCompiledLikePlainKeys) {
  Do({SetKeys("base", "x", "frames: [0, 5, 10] values: [0, 3, 4]"),
      "update_channels { channels { animation: 'shot' } values { modifiers { cycles { mode_before: "
      "3 mode_after: 3 } } } update_mask { paths: 'modifiers' } }"});
  EXPECT_THAT(Value("x", -15), Near({-5}));
  EXPECT_TRUE(Must(FirstClip()->LoadPage(snapshot(), 0))->parts[0]->exact.empty());
}

TEST_F(EvaluatorTest, ASubsetHasTheOrderAskedForAndItsNearestAncestors) {
  GiveArm();
  Hold("base", R"(pose.bones["lower"].rotation_euler[2])", Text(90 * kDegree));
  Hold("base", "location", "0, 0, 5");
  const std::string query =
      "subject: 'shot' format: POSE_FORMAT_WORLD_POSITIONS targets: ['hand', 'upper']";
  EXPECT_THAT(Pose(query), Near({1, 1, 5, 0, 0, 5}));
  EXPECT_THAT(ProgramOf(query)->layout.parents(), ElementsAre(1, -1));
  EXPECT_THAT(Pose("subject: 'shot' format: POSE_FORMAT_LOCAL_TRANSFORMS targets: 'lower'"),
              Near({1, 0, 0, 0.7071068F, 0, 0, 0.7071068F, 1, 1, 1}));
  EXPECT_THAT(Compile(snapshot(), Parse<v1::PoseQuery>("subject: 'shot' targets: 'foot'")),
              Fails(v1::ERROR_REASON_NOT_FOUND, R"("foot"; there are "upper")"));
  EXPECT_THAT(Compile(snapshot(), Parse<v1::PoseQuery>("subject: 'shot' targets: 'HAND'")),
              Fails(v1::ERROR_REASON_NOT_FOUND, R"(there are "hand")"));
}

TEST_F(EvaluatorTest, AnObjectsStoredValuesAreItsRest) {
  GiveArm();
  Hold("base", "location[0]", "3");
  Do({R"(create_data_block { data_block { name: 'hero' object {}
           assignment { animation { data_block: 'shot' } }
           properties { key: 'location' value { numbers: [9, 2, 0] } }
           properties { key: 'pose.bones["upper"].scale' value { numbers: [2, 2, 2] } } } })"});
  EXPECT_THAT(Pose("subject: 'hero' format: POSE_FORMAT_WORLD_POSITIONS targets: 'hand'"),
              Near({7, 2, 0}));
}

TEST_F(EvaluatorTest, SeveralSlotsAreNamedByTheirLabels) {
  GiveArm();
  Do({"create_slot { animation: 'shot' slot { label: 'ball' } }",
      "set_keys { channel { animation: 'shot' slot: 'ball' path: 'location[1]' } "
      "keys { frames: 0 values: 4 } }"});
  const std::string query = "subject: 'shot' format: POSE_FORMAT_WORLD_POSITIONS";
  EXPECT_THAT(ProgramOf(query)->layout.targets(),
              ElementsAre("Slot:upper", "Slot:lower", "Slot:hand", "ball"));
  EXPECT_THAT(Pose(query), Near({0, 0, 0, 1, 0, 0, 2, 0, 0, 0, 4, 0}));
  EXPECT_THAT(Pose(query + " slot: 'ball'"), Near({0, 4, 0}));
}

TEST_F(EvaluatorTest, AChannelThatMovesNoJointIsReportedAndStillHasValues) {
  GiveArm();
  Hold("base", R"(pose.bones["control"].scale[1])", "3");
  EXPECT_THAT(ProgramOf("subject: 'shot'")->layout.warnings(), ElementsAre(HasSubstr("control")));
  EXPECT_THAT(Value("control"), Near({1, 3, 1}));
}

TEST_F(EvaluatorTest, HugeValuesGiveNoInfinity) {
  GiveArm();
  Hold("base", R"(pose.bones["upper"].scale)", "3e38, 3e38, 0");
  Hold("base", R"(pose.bones["lower"].scale)", "3e38, -3e38, 3e38");
  Hold("base", R"(pose.bones["lower"].rotation_euler)", "3e38, 1, 1");
  EXPECT_THAT(Pose("subject: 'shot'"),
              Each(::testing::Truly([](float x) { return std::isfinite(x); })));
}

TEST_F(EvaluatorTest, FramesFarFromZeroLoseNoPrecision) {
  Do({SetKeys("base", "x",
              "frames: [-999999990, 999999990, 999999991] values: [0, 1, 3] interpolations: 2")});
  EXPECT_THAT(Value("x", 999'999'990.25), Near({1.5}));
  EXPECT_THAT(Value("x", 0), Near({0.5}));
}

TEST_F(EvaluatorTest, AnEditRecompilesOnlyThePartThatItTouched) {
  Hold("base", "location", "1, 2, 3");
  Hold("base", "scale", "1, 2, 3");
  const auto page = [&] { return Must(FirstClip()->LoadPage(snapshot(), 0)); };
  const std::shared_ptr<const ClipPage> before = page();
  Hold("base", "scale", "4, 5, 6");
  EXPECT_EQ(page()->parts[0], before->parts[0]);
  EXPECT_NE(page()->parts[1], before->parts[1]);
}

TEST_F(EvaluatorTest, DenseKeysPlayAfterTheirNeighboursAreEditedAndExtended) {
  const auto samples = [](int count, int rise) {
    std::string keys = "first_frame: 0";
    for (int i = 0; i < 3 * count; ++i) keys += Text(" values: ", i / 3 * rise);
    return keys;
  };
  Do({SetKeys("base", "location", samples(20, 1)), SetKeys("base", "scale", samples(20, 2))});
  EXPECT_EQ(Must(FirstClip()->LoadPage(snapshot(), 0))->dense.size(), 6 * 23);
  for (const int count : {20, 50, 70}) {
    Do({SetKeys("base", "scale", samples(count, count))});
    for (const double frame : {0.0, 7.5, 19.0, 48.25, 63.5, 64.0, 500.0}) {
      EXPECT_FLOAT_EQ(Value("location", frame)[2], std::min(frame, 19.0));
      EXPECT_FLOAT_EQ(Value("scale", frame)[0], count * std::min(frame, count - 1.0));
    }
  }
}

TEST_F(EvaluatorTest, EulerSamplesLeaveNothingBehindForTheNextPose) {
  GiveArm();
  Do({AddLayer("top", "influence: 0.5")});
  const auto samples = [](int width, double rise, double first) {
    std::string keys = "first_frame: 0";
    for (int i = 0; i < 10 * width; ++i) keys += Text(" values: ", i % width ? i * rise : first);
    return keys;
  };
  for (const std::string joint : {"upper", "lower", "hand"}) {
    const std::string owner = model::JointPath(joint);
    for (const char* property : {".location", ".scale", ".rotation_euler"})
      Do({SetKeys("base", owner + property, samples(3, 0.013, 0.3))});
    Do({SetKeys("top", owner + ".rotation_quaternion", samples(4, 0.007, 1))});
  }
  const auto program = ProgramOf("subject: 'shot'");
  Evaluator evaluator(snapshot(), program);
  for (const double frame : {2.5, 2.5, 4.25, 7.75})
    EXPECT_EQ(Must(evaluator.Evaluate(std::array{frame})), Pose("subject: 'shot'", frame));
}

TEST_F(EvaluatorTest, GhostsSkipThePlayheadAndMayFollowKeys) {
  Do({SetKeys("base", "x", "frames: [0, 4, 10, 20] values: [0, 0, 0, 0]"), AddLayer("top"),
      SetKeys("top", "y", "frames: [4, 7.5, 30] values: [0, 0, 0]"), AddLayer("off", "mute: true"),
      SetKeys("off", "y", "frames: 9 values: 0")});
  const auto frames = [&](const char* series) {
    return Must(FindGhostFrames(snapshot(), *ProgramOf("subject: 'shot'"),
                                Parse<v1::GhostSeries>(series), 10))
        .frames;
  };
  EXPECT_THAT(frames("before: 2 after: 1 step: 0.5"), ElementsAre(9, 9.5, 10.5));
  EXPECT_THAT(frames("before: 2 after: 5 keys_only: true"), ElementsAre(4, 7.5, 20, 30));
  EXPECT_THAT(frames("before: 5 after: 5 step: 2 keys_only: true"), ElementsAre(4, 30));
}

TEST(FrameSequence, ARangeHasBothEndsWhateverItsStep) {
  const auto frames = [](const char* times, int numerator = 24, int denominator = 1) {
    const auto rate =
        Parse<v1::FrameRate>(Text("numerator: ", numerator, " denominator: ", denominator));
    return Must(FrameSequence::From(Parse<v1::Times>(times), rate)).Slice(0, 1000);
  };
  EXPECT_EQ(frames("range { end: 2 } in_seconds: true").size(), 49);
  EXPECT_THAT(frames("range { end: 0.25 step: 0.1 } in_seconds: true", 10),
              ElementsAre(0, 1, 2, 2.5));
  EXPECT_EQ(frames("range { end: 2.1 step: 0.3 }").size(), 8);
  EXPECT_THAT(frames("range { start: 3 end: 3 }"), ElementsAre(3));
  EXPECT_NEAR(frames("list { values: 10.01 } in_seconds: true", 30000, 1001)[0], 300, 1e-9);
}

}  // namespace
}  // namespace pegbar::eval
