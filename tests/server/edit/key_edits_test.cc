#include <random>

#include "server/curve/handles.h"
#include "server/model/lookup.h"
#include "tests/support/sandbox.h"

namespace pegbar::edit {
namespace {

using model::Text;
using ::testing::ElementsAre;
using testing::Fails;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::Must;
using ::testing::Pair;
using testing::SetKeys;

class KeyEdits : public ::testing::Test, protected testing::Sandbox {
 protected:
  KeyEdits() { Do(testing::NewShot()); }

  void Set(const std::string& path, const std::string& keys) { Do({SetKeys("base", path, keys)}); }
  model::KeyRun Keys(const std::string& path) { return testing::KeysOf(snapshot(), "base", path); }
  auto Points(const std::string& path, int c = 0) { return testing::Points(Keys(path), c); }

  std::vector<std::string> Channels() {
    std::vector<std::string> channels;
    for (const auto& channel :
         Must(FindAnimation(snapshot(), "shot"))->Scan(model::kChannelPrefix)) {
      channels.push_back(Text(channel->channel().path(), " ", channel->channel().kind()));
    }
    return channels;
  }

  // A noisy Bézier curve at "x", with a key on every other frame.
  void SetLongCurve(int count) {
    Edits edits = testing::Edits({SetKeys("base", "x", "")});
    std::mt19937 random(3);
    for (int i = 0; i < count; ++i) {
      edits[0].mutable_set_keys()->mutable_keys()->add_frames(2 * i);
      edits[0].mutable_set_keys()->mutable_keys()->add_values(static_cast<float>(i + random() % 3));
    }
    Must(Try(edits));
  }
};

TEST_F(KeyEdits, ThePathChoosesTheKindOfChannel) {
  Set("location", "frames: 0 values: [1, 2, 3]");
  Set("rotation_euler", "frames: 0 values: [1, 2, 3]");
  Set("a.rotation_quaternion", "frames: 0 values: [1, 0, 0, 0]");
  Set("b.rotation_quaternion", "frames: 0 values: [1, 0, 0, 0] interpolations: 3");
  Set(R"(["mood"])", "frames: 0 values: 1");
  EXPECT_THAT(Channels(),
              ElementsAre(R"(["mood"] 1)", "a.rotation_quaternion 3", "b.rotation_quaternion 2",
                          "location 2", "rotation_euler[0] 1", "rotation_euler[1] 1",
                          "rotation_euler[2] 1"));
}

TEST_F(KeyEdits, AKeyNearAnOldOneReplacesItAndKeepsTheRest) {
  Set("x", "frames: [0, 10] values: [1, 2] interpolations: 1 types: KEY_TYPE_EXTREME");
  Set("x", "frames: [0.02, 10.005] values: [3, 4]");
  EXPECT_THAT(Points("x"), ElementsAre(Pair(0, 1), Pair(0.02, 3), Pair(10, 4)));
  const model::KeyRun keys = Keys("x");
  EXPECT_EQ(keys.curve(0)[2].interpolation, curve::Interpolation::kConstant);
  EXPECT_EQ(keys.curve(0)[2].type, curve::KeyType::kExtreme);
  EXPECT_EQ(keys.curve(0)[1].interpolation, curve::Interpolation::kBezier);
}

TEST_F(KeyEdits, KeysGivenTogetherNeverReplaceEachOther) {
  Set("x", "frames: 1.005 values: 9");
  Set("x", "frames: [1, 1.005, 2, 2] values: [1, 2, 3, 4]");
  EXPECT_THAT(Points("x"), ElementsAre(Pair(1, 1), Pair(1.005, 2), Pair(2, 3), Pair(2, 4)));
  Set("x", "frames: 2 values: 5");
  EXPECT_THAT(Points("x"), ElementsAre(Pair(1, 1), Pair(1.005, 2), Pair(2, 3), Pair(2, 5)));
}

TEST_F(KeyEdits, KeyingOneComponentOfAVectorKeepsTheOthersValues) {
  Set("location", "frames: [0, 10] values: [0, 0, 0, 10, 20, 30] interpolations: 2");
  Set("location[1]", "frames: 5 values: 7");
  EXPECT_THAT(Points("location", 1), ElementsAre(Pair(0, 0), Pair(5, 7), Pair(10, 20)));
  EXPECT_THAT(Points("location", 2), ElementsAre(Pair(0, 0), Pair(5, 15), Pair(10, 30)));
  EXPECT_EQ(Keys("location").curve(2)[1].interpolation, curve::Interpolation::kLinear);
}

TEST_F(KeyEdits, SamplesStayLinearUntilAKeyIsMadeBezier) {
  Set("x", "first_frame: 0 values: [0, 1, 4, 9]");
  Set("x", "frames: [1, 1.5] values: [2, 3]");
  const model::KeyRun linear = Keys("x");
  for (const curve::Key& key : linear.curve(0)) {
    EXPECT_EQ(key.interpolation, curve::Interpolation::kLinear);
  }
  Set("x", "frames: 1 values: 2 interpolations: 3");
  const model::KeyRun curved = Keys("x");
  EXPECT_GT(curved.curve(0)[1].right.frames, 0);
  EXPECT_LT(curved.curve(0)[2].left.frames, 0);
}

TEST_F(KeyEdits, MovedKeysReplaceThoseTheyLandOn) {
  Set("x", "frames: [0, 1, 2, 3, 9] values: [10, 11, 12, 13, 19]");
  Do({"move_keys { channels { animation: 'shot' } range { start: 1 end: 2 } offset: 7 }"});
  EXPECT_THAT(Points("x"), ElementsAre(Pair(0, 10), Pair(3, 13), Pair(8, 11), Pair(9, 12)));
}

TEST_F(KeyEdits, DeletingTheLastKeyDeletesTheChannel) {
  Set("rotation_euler", "frames: [0, 5] values: [1, 2, 3, 4, 5, 6]");
  Do({"delete_keys { channels { animation: 'shot' paths: 'rotation_euler[1]' } }",
      "delete_keys { channels { animation: 'shot' } range { start: 0 end: 0 } }"});
  EXPECT_THAT(Channels(), ElementsAre("rotation_euler[0] 1", "rotation_euler[2] 1"));
  EXPECT_THAT(Points("rotation_euler[2]"), ElementsAre(Pair(5, 6)));
  Do({"delete_keys { channels { animation: 'shot' } range { start: 6 end: 7 } }"});
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("no keys from frame 6 to 7")));
}

TEST_F(KeyEdits, HandlesNearAnEditAreThoseOfTheWholeCurve) {
  SetLongCurve(1000);
  Set("x", "frames: [1, 901, 1997] values: [5, 440, 1010]");
  Do({"delete_keys { channels { animation: 'shot' } range { start: 300 end: 500 } }"});
  const model::KeyRun stored = Keys("x");
  model::KeyRun whole = stored;
  curve::RecalculateHandles(whole.curve(0), {});
  for (size_t i = 0; i < whole.size(); ++i) {
    ASSERT_NEAR(stored.curve(0)[i].left.value, whole.curve(0)[i].left.value, 1e-5) << i;
    ASSERT_NEAR(stored.curve(0)[i].right.frames, whole.curve(0)[i].right.frames, 1e-5) << i;
  }
}

TEST_F(KeyEdits, TheSeamOfALoopIsSmoothedWhateverItsLength) {
  const auto set_modifiers = [&](const char* modifiers) {
    Do({Text("update_channels { channels { animation: 'shot' } values { ", modifiers,
             " } update_mask { paths: 'modifiers' } }")});
  };
  const auto expect_handles_of_whole = [&](bool cyclic) {
    const model::KeyRun stored = Keys("x");
    model::KeyRun whole = stored;
    curve::RecalculateHandles(whole.curve(0), {.cyclic = cyclic});
    for (size_t i = 0; i < whole.size(); ++i) {
      ASSERT_NEAR(stored.curve(0)[i].left.value, whole.curve(0)[i].left.value, 1e-5)
          << i << " of " << whole.size();
    }
  };
  for (const int count : {5, 60, 120, 500}) {
    SetLongCurve(count);
    set_modifiers("modifiers { cycles { mode_before: 3 mode_after: 3 } }");
    expect_handles_of_whole(true);
    Set("x", "frames: 0 values: -7");
    Set("x", Text("frames: ", 2 * count, " values: ", count + 5));
    expect_handles_of_whole(true);
    EXPECT_GT(Keys("x").curve(0).front().right.value, 0);
    set_modifiers("");
    expect_handles_of_whole(false);
  }
}

TEST_F(KeyEdits, ScalingStretchesHandlesAndRefusesToCrushKeys) {
  Set("x", "frames: [2, 4, 6] values: [1, 2, 3] right_handles: [1, 1, 1, 1, 1, 1]");
  Do({"scale_keys { channels { animation: 'shot' } time_factor: 2 pivot_frame: 4 value_factor: -3 "
      "pivot_value: 1 }"});
  EXPECT_THAT(Points("x"), ElementsAre(Pair(0, 1), Pair(4, -2), Pair(8, -5)));
  EXPECT_EQ(Keys("x").curve(0)[0].right, (curve::Handle{2, -3}));
  EXPECT_THAT(
      Try({"scale_keys { channels { animation: 'shot' } time_factor: 1e-30 pivot_frame: 4 }"}),
      Fails(v1::ERROR_REASON_INVALID_VALUE, "more than two keys"));
}

TEST_F(KeyEdits, ChangingAttributesMergesNoKeys) {
  Set("x", "frames: [0, 0.005, 0.01] values: [0, 1, 2]");
  Do({"update_keys { channels { animation: 'shot' } range { start: 0.01 end: 1 } interpolation: 2 "
      "}"});
  EXPECT_THAT(Points("x"), ElementsAre(Pair(0, 0), Pair(0.005, 1), Pair(0.01, 2)));
}

TEST_F(KeyEdits, ACopyThatWouldPlayDifferentlyIsRefused) {
  Set("location[0]", "frames: 0 values: 1");
  Set("rotation_euler", "frames: 0 values: [1, 2, 3]");
  Do({testing::AddLayer("to"), SetKeys("to", "location", "frames: 0 values: [1, 2, 3]"),
      SetKeys("to", "rotation_euler", "frames: 0 values: [1, 2, 3]"),
      "update_channels { channels { animation: 'shot' layer: 'to' } values { euler_order: 6 } "
      "update_mask { paths: 'euler_order' } }"});
  const auto copy = [&](const char* path) {
    return Try({Text("copy_keys { channels { animation: 'shot' layer: 'base' paths: '", path,
                     "' } to_layer: 'to' }")});
  };
  EXPECT_THAT(copy("location"), Fails(v1::ERROR_REASON_INVALID_VALUE, "together"));
  EXPECT_THAT(copy("rotation_euler"), Fails(v1::ERROR_REASON_INVALID_VALUE, "Euler order"));
}

TEST_F(KeyEdits, FarApartKeysInALongChannelWriteLittle) {
  SetLongCurve(200'000);
  const Change change = Do({SetKeys("base", "x", "frames: [1001, 300001] values: [0, 0]")});
  size_t bytes = 0;
  for (const auto& [hash, chunk] : change.overlay->chunks) bytes += chunk->size();
  EXPECT_LT(bytes, 32'000);
  EXPECT_EQ(change.records.size(), 1);
  EXPECT_EQ(Keys("x").size(), 200'002);
}

TEST_F(KeyEdits, BadKeysAreRefusedByName) {
  const auto refused = [&](const char* path, const char* keys, const char* words,
                           v1::ErrorReason reason = v1::ERROR_REASON_INVALID_VALUE) {
    EXPECT_THAT(Try({SetKeys("base", path, keys)}), Fails(reason, words));
  };
  refused("x", "frames: 0 values: nan", "NaN");
  refused("x", "frames: inf values: 0", "finite");
  refused("x", "frames: 2e9 values: 0", "1e9", v1::ERROR_REASON_LIMIT_EXCEEDED);
  refused("x", "frames: [2, 1] values: [0, 0]", "time order");
  refused("x", "frames: [1, 1, 1] values: [0, 0, 0]", "more than two");
  refused("x", "frames: 0", "no key values");
  refused("x", "frames: 0 values: 0 interpolations: 99", "unknown value 99");
  refused("x", "frames: 0 values: 0 left_handles: 1", "left_handles");
  refused("location", "frames: 0 values: [1, 2]", "takes 3 numbers");
  refused("rotation_quaternion", "frames: 0 values: [0, 0, 0, 0]", "all zeros");
  EXPECT_THAT(Channels(), IsEmpty());
  Set("rotation_quaternion", "frames: 0 values: [1, 0, 0, 0]");
  refused("rotation_quaternion[1]", "frames: 0 values: 1", "all four");
  refused("rotation_quaternion", "frames: 0 values: [1, 0, 0, 0] interpolations: 3", "or linear");
}

}  // namespace
}  // namespace pegbar::edit
