#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>

#include "tests/e2e/cpp/playback_test_base.h"

namespace pegbar::client {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Playback : public PlaybackTestBase {
 protected:
  // An Object with joints of those names, none with a parent.
  void AddCharacter(const std::string& name, const std::vector<std::string>& joints) const {
    v1::DataBlock skeleton;
    skeleton.set_name(name);
    for (const std::string& joint : joints)
      skeleton.mutable_skeleton()->add_joints()->set_name(joint);
    v1::DataBlock object;
    object.set_name(name);
    object.mutable_object()->mutable_skeleton()->set_data_block(name);
    Commit(Edits().CreateDataBlock(skeleton).CreateDataBlock(object));
  }

  absl::StatusOr<Poses> Try(const std::vector<v1::Cue>& cues,
                            const std::string& subject = {}) const {
    return client().EvaluatePlayback(PoseOf(subject), cues, {0});
  }
};

double Eased(v1::FadeShape shape, double x) {
  if (shape == v1::FADE_SHAPE_SMOOTH) return 3 * x * x - 2 * x * x * x;
  if (shape == v1::FADE_SHAPE_EASE_IN) return x * x;
  return shape == v1::FADE_SHAPE_EASE_OUT ? 1 - (1 - x) * (1 - x) : x;
}

// Each cue fades in over all that came before, until the next one starts.
double PlainMix(const std::vector<v1::Cue>& cues, double time) {
  double mix = 0;
  for (size_t i = 0; i < cues.size() && cues[i].time() <= time; ++i) {
    const v1::Cue& cue = cues[i];
    const double faded =
        (i + 1 < cues.size() ? std::min(time, cues[i + 1].time()) : time) - cue.time();
    const double ramp = std::min(10 * (time - cue.time()) * cue.speed(), 20.0);
    const double value = cue.animation() == "ramp" ? ramp : cue.animation() == "b" ? 10 : 0;
    mix += Eased(cue.fade_shape(), faded >= cue.fade() ? 1 : faded / cue.fade()) * (value - mix);
  }
  return mix;
}

TEST_F(Playback, AnInterruptedFadeGoesOnFromTheCurrentMix) {
  EXPECT_THAT(Xs({CueOf("a"), CueOf("b", 1)}, {0, 0.5, 1, 9}), AreNear({0, 5, 10, 10}));
  EXPECT_THAT(
      Xs({CueOf("a"), CueOf("b", 1), CueOf("a", 0.4, 0.6)}, {0.5, 0.6, 0.7, 0.8, 0.9, 1, 2}),
      AreNear({5, 6, 4.5, 3, 1.5, 0, 0}));
  // The mix is 5 when "c" comes, and 5 + (100 − 5) / 4 when "a" does.
  EXPECT_THAT(Xs({CueOf("a"), CueOf("b", 1), CueOf("c", 2, 0.5), CueOf("a", 1, 1)}, {1.5, 1, 0.25}),
              AreNear({14.375, 28.75, 2.5}));
}

TEST_F(Playback, EachShapeIsExactAndCanBeInterrupted) {
  const auto mix = [&](v1::FadeShape shape) {
    return Xs({Shaped(CueOf("b", 4), shape), Shaped(CueOf("a", 4, 3), shape)}, {1, 3, 4});
  };
  EXPECT_THAT(mix(v1::FADE_SHAPE_SMOOTH), AreNear({1.5625, 8.4375, 8.4375 * 0.84375}));
  EXPECT_THAT(mix(v1::FADE_SHAPE_EASE_IN), AreNear({0.625, 5.625, 5.625 * 0.9375}));
  EXPECT_THAT(mix(v1::FADE_SHAPE_EASE_OUT), AreNear({4.375, 9.375, 9.375 * 0.5625}));
}

TEST_F(Playback, ACutFallsOnItsOwnTime) {
  EXPECT_THAT(Xs({CueOf("b", 0, 1), CueOf("c", 0, 1.0005), CueOf("b", 0, 2), CueOf("a", 0, 2)},
                 {0.9999, 1, 1.0004, 1.0005, 1.9999, 2}),
              AreNear({0, 10, 10, 100, 100, 0}));
}

TEST_F(Playback, RandomCuesMatchThePlainRule) {
  for (int seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    std::vector<v1::Cue> cues;
    double time = -1;
    for (int count = seed == 0 ? 256 : 8; count > 0; --count) {
      time += static_cast<double>(random() % 5) / 8;
      const char* clip = std::array{"a", "b", "ramp"}[random() % 3];
      v1::Cue& cue = cues.emplace_back(CueOf(clip, static_cast<double>(random() % 6) / 4, time));
      cue.set_fade_shape(static_cast<v1::FadeShape>(random() % 5));
      cue.set_speed(static_cast<double>(1 + random() % 4) / 2);
    }
    std::vector<double> times;
    std::vector<double> expected;
    for (int step = -70; step < 64 * (time + 2); ++step) {
      expected.push_back(PlainMix(cues, times.emplace_back(step / 64.0)));
    }
    EXPECT_THAT(Xs(cues, times), AreNear(expected)) << "seed " << seed;
  }
}

TEST_F(Playback, ACueChoosesItsPartSpeedAndEnding) {
  v1::Cue cue = CueOf("ramp", 0, 1);
  EXPECT_THAT(Xs({cue}, {1, 1.5, 9}), AreNear({0, 5, 20}));
  cue.set_speed(2);
  cue.set_loop(true);
  EXPECT_THAT(Xs({cue}, {0.9, 1.5, 2.25}), AreNear({0, 10, 5}));
  *cue.mutable_source_range() = Between(10, 20);
  EXPECT_THAT(Xs({cue}, {1, 1.6}), AreNear({5, 7}));
  Commit(Edits().CreateNamedRange("ramp", "end", Between(21, 25)));
  cue.set_named_range("end");
  EXPECT_THAT(Xs({cue}, {1, 1.25}), AreNear({16, 17}));
}

TEST_F(Playback, ALoopTravelsFromWhereItIsPlaced) {
  v1::Cue cue = CueOf("ramp");
  cue.set_loop(true);
  cue.mutable_placement()->set_travel(true);
  cue.mutable_placement()->set_heading(std::numbers::pi);
  for (const float part : {3, 0, 0}) cue.mutable_placement()->add_location(part);
  EXPECT_THAT(Xs({cue}, {0, 1, 5}), AreNear({3, -7, -47}));
}

TEST_F(Playback, ClipsKeepTheirSpeedAtTheSubjectsRate) {
  AddClip("fine", {0, 60}, {0, 1}, 60);
  const Poses poses = Must(client().EvaluatePlayback(PoseOf("a"), {CueOf("fine")}, {0.5}));
  EXPECT_THAT(poses.frames(), ElementsAre(5));
  EXPECT_NEAR(poses.Position(0, 0).x(), 0.5, 1e-6);
  EXPECT_THAT(Must(client().EvaluatePlayback({}, {CueOf("fine")}, {0.5})).frames(),
              ElementsAre(30));
}

TEST_F(Playback, AnObjectGivesItsRestAndIsLeftAsItWas) {
  v1::DataBlock object;
  object.set_name("hero");
  object.mutable_object();
  for (const float part : {4, 0, 0}) (*object.mutable_properties())["location"].add_numbers(part);
  v1::DataBlock additive;
  additive.mutable_animation()->set_additive(true);
  const int64_t revision = Commit(Edits()
                                      .CreateDataBlock(object)
                                      .Assign("hero", "c")
                                      .DeleteKeys(ChannelsOf("a"))
                                      .UpdateDataBlock("ramp", additive, {"animation.additive"}));
  EXPECT_THAT(Xs({}, {0}, "hero"), AreNear({4}));
  EXPECT_THAT(
      Xs({CueOf("b", 1, 1), CueOf("a", 1, 2), CueOf("ramp", 0, 4)}, {0, 1.5, 2.5, 3, 5}, "hero"),
      AreNear({4, 7, 7, 4, 14}));
  const Poses own = Must(client().Evaluate(PoseOf("hero"), 0));
  EXPECT_EQ(own.Position(0, 0).x(), 100);
  EXPECT_EQ(own.revision(), revision);
  EXPECT_EQ(Must(client().ListDataBlocks()).items.size(), 5);
}

TEST_F(Playback, RotationsTakeTheShortestArcAndNamesSwitchHalfWay) {
  const float turn = 170 * std::numbers::pi_v<float> / 180;
  Commit(Edits()
             .SetKey(ChannelAt("a", "", "rotation_euler"), 0, {0, 0, turn})
             .SetKey(ChannelAt("b", "", "rotation_euler"), 0, {0, 0, -turn})
             .SetKeys(ChannelAt("a", "", R"(["mood"])"), NamesAt({0}, {"calm"}))
             .SetKeys(ChannelAt("b", "", R"(["mood"])"), NamesAt({0}, {"cross"})));
  const std::vector cues = {CueOf("a"), CueOf("b", 1)};
  EXPECT_NEAR(Must(client().EvaluatePlayback({}, cues, {0.5})).Matrix(0, 0)(0, 0), -1, 1e-5);
  const Poses moods = Must(client().EvaluatePlayback(
      PoseOf("", v1::POSE_FORMAT_PROPERTY_VALUES, {R"(["mood"])"}), cues, {0.49, 0.5}));
  EXPECT_EQ(moods.Name(0, 0), "calm");
  EXPECT_EQ(moods.Name(1, 0), "cross");
}

TEST_F(Playback, SlotsAreMatchedByLabel) {
  Commit(
      Edits().CreateSlot("b", "other").SetKey(ChannelAt("b", "", "location[0]", "other"), 0, {7}));
  const Poses both = Must(client().EvaluatePlayback({}, {CueOf("b"), CueOf("c", 1)}, {0.5}));
  EXPECT_NEAR(both.Position(0, 0).x(), 55, 1e-4);
  EXPECT_NEAR(both.Position(0, 1).x(), 3.5, 1e-4);
  v1::PoseQuery one;
  one.set_slot("other");
  EXPECT_NEAR(
      Must(client().EvaluatePlayback(one, {CueOf("b"), CueOf("c", 1)}, {0.5})).Position(0, 0).x(),
      53.5, 1e-4);

  AddCharacter("hero", {"Hips"});
  ExpectRefusal(Try({CueOf("b")}, "hero"), v1::ERROR_REASON_NOT_FOUND,
                R"(cue 1 (animation "b"): it has no slot for object "hero")");
  Commit(Edits().Assign("object/hero", "b", "other"));
  EXPECT_THAT(Xs({CueOf("b")}, {0}, "hero"), AreNear({7}));
}

TEST_F(Playback, ReadsADraftOrThePast) {
  const Edits lower = Edits().SetKey(ChannelAt("b", "", "location[0]"), 0, {3});
  EXPECT_THAT(Xs({CueOf("b")}, {0}, {}, lower.AsDraft()), AreNear({3}));
  const int64_t revision = Commit(lower);
  EXPECT_THAT(Xs({CueOf("b")}, {0}, {}, AtRevision(revision - 1)), AreNear({10}));
}

TEST_F(Playback, PosesPastTheMessageLimitComeWhole) {
  std::vector<double> times(100'000);
  for (size_t i = 0; i < times.size(); ++i) times[i] = static_cast<double>(i) / 65'536;
  const std::vector<double> x = Xs({CueOf("ramp")}, times);
  ASSERT_EQ(x.size(), times.size());
  for (size_t i = 0; i < x.size(); ++i) ASSERT_NEAR(x[i], 10 * times[i], 2e-4) << i;
}

TEST_F(Playback, ABadCueIsNamed) {
  const auto second = [&](const auto& spoil) {
    v1::Cue cue = CueOf("b", 0, 1);
    spoil(cue);
    return Try({CueOf("a", 0, 1), cue});
  };
  const std::string named = R"(cue 2 (animation "b"): )";
  const auto invalid = [&](const std::string& words, const auto& spoil) {
    ExpectRefusal(second(spoil), v1::ERROR_REASON_INVALID_VALUE, named + words);
  };
  invalid("its fade is -1", [](v1::Cue& cue) { cue.set_fade(-1); });
  invalid("its fade is NaN", [](v1::Cue& cue) { cue.set_fade(NAN); });
  invalid("its fade's shape",
          [](v1::Cue& cue) { cue.set_fade_shape(static_cast<v1::FadeShape>(9)); });
  invalid("its speed is 0", [](v1::Cue& cue) { cue.set_speed(0); });
  invalid("the frame of its time is NaN", [](v1::Cue& cue) { cue.set_time(NAN); });
  invalid("it starts at 0 s, before cue 1", [](v1::Cue& cue) { cue.clear_time(); });
  invalid("the source range", [](v1::Cue& cue) { *cue.mutable_source_range() = Between(2, 1); });
  invalid("the placement's location",
          [](v1::Cue& cue) { cue.mutable_placement()->add_location(1); });
  ExpectRefusal(second([](v1::Cue& cue) { cue.set_fade(1e9); }), v1::ERROR_REASON_LIMIT_EXCEEDED,
                named);
  ExpectRefusal(second([](v1::Cue& cue) { cue.set_named_range("x"); }), v1::ERROR_REASON_NOT_FOUND,
                named);
  ExpectRefusal(second([](v1::Cue& cue) { cue.set_animation("x"); }), v1::ERROR_REASON_NOT_FOUND,
                "cue 2: ");
  ExpectRefusal(Try(std::vector(257, CueOf("a"))), v1::ERROR_REASON_LIMIT_EXCEEDED, "at most 256");
}

TEST_F(Playback, ABadQueryOrTimeIsRefused) {
  ImportReach();
  const std::vector cues = {CueOf("a")};
  ExpectRefusal(Try({}), v1::ERROR_REASON_INVALID_VALUE, "give a subject or a cue");
  ExpectRefusal(Try(cues, "nobody"), v1::ERROR_REASON_NOT_FOUND, "nobody");
  EXPECT_THAT(Try(cues, "skeleton/reach").status().ToString(), HasSubstr("an animation or object"));
  ExpectRefusal(client().EvaluatePlayback({}, cues, {}), v1::ERROR_REASON_INVALID_VALUE,
                "no times");
  ExpectRefusal(client().EvaluatePlayback({}, cues, {NAN}), v1::ERROR_REASON_INVALID_VALUE, "NaN");
  ExpectRefusal(client().EvaluatePlayback({}, cues, {1e9}), v1::ERROR_REASON_LIMIT_EXCEEDED, "1e9");
  v1::PoseQuery query = PoseOf("", v1::POSE_FORMAT_WORLD_POSITIONS, {"Tail"});
  ExpectRefusal(client().EvaluatePlayback(query, cues, {0}), v1::ERROR_REASON_NOT_FOUND,
                R"(the playback on animation "a")");
  query.mutable_view()->add_solo_layers("base");
  ExpectRefusal(client().EvaluatePlayback(query, cues, {0}), v1::ERROR_REASON_INVALID_VALUE,
                "view");
}

TEST_F(Playback, MessagesShowNothingOfHowItIsDone) {
  const auto an_id = ContainsRegex("[0-9a-f]{32}");
  ImportReach();
  AddCharacter("stump", {"rig:Hips"});
  const Poses poses =
      Must(client().EvaluatePlayback(PoseOf("object/stump"), {CueOf("reach")}, {0.2}));
  EXPECT_NEAR(poses.Position(0, 0).x(), 5, 1e-5);
  EXPECT_THAT(poses.layout().message().warnings(), testing::Contains(HasSubstr("LeftArm")));
  EXPECT_THAT(poses.layout().message().warnings(), testing::Each(Not(an_id)));

  v1::Cue misplaced = CueOf("reach");
  misplaced.mutable_placement()->set_joint("Tail");
  misplaced.mutable_placement()->set_travel(true);
  const auto refused = Try({misplaced});
  ExpectRefusal(refused, v1::ERROR_REASON_NOT_FOUND, "Tail");
  EXPECT_THAT(refused.status().ToString(), testing::AllOf(HasSubstr("cue 1"), Not(an_id)));

  AddCharacter("twins", {"a:Hips", "b:Hips"});
  const auto ambiguous = Try({CueOf("reach")}, "object/twins");
  ExpectRefusal(ambiguous, v1::ERROR_REASON_AMBIGUOUS, R"(cue 1 (animation "reach"))");
  EXPECT_THAT(ambiguous.status().ToString(), Not(an_id));
  Commit(Edits().Assign("object/twins", "reach", {}, "a"));
  EXPECT_THAT(Xs({CueOf("reach")}, {0.2}, "object/twins"), AreNear({5}));
}

}  // namespace
}  // namespace pegbar::client
