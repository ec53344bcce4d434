#include <algorithm>
#include <cctype>
#include <numbers>
#include <utility>

#include "server/model/error.h"
#include "tests/server/formats/reading.h"
#include "tests/server/formats/samples.h"

namespace pegbar::formats {
namespace {

using model::Text;
using std::numbers::pi;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string With(std::string_view from, std::string_view to) { return Replaced(kBvh, from, to); }

std::string OneJoint(std::string_view channels, std::string_view row) {
  return Text("HIERARCHY\nROOT a\n{\nOFFSET 0 0 0\n", channels,
              "\n}\nMOTION\nFrames: 1\nFrame Time: 0.04\n", row, "\n");
}

std::string Utf16(std::u16string_view text, bool little) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(little ? unit : unit >> 8);
    bytes += static_cast<char>(little ? unit >> 8 : unit);
  }
  return bytes;
}

std::u16string Wide(std::string_view ascii) { return {ascii.begin(), ascii.end()}; }

TEST(Bvh, ReadsTheSkeleton) {
  const MotionFile file = Read(kBvh);
  ASSERT_THAT(JointNamesOf(file), ElementsAre("Hips", "Arm"));
  const v1::Joint& hips = file.skeleton.joints(0);
  const v1::Joint& arm = file.skeleton.joints(1);
  EXPECT_FALSE(hips.has_parent());
  EXPECT_TRUE(arm.has_parent());
  EXPECT_THAT(hips.location(), ElementsAre(1.5, 2, 3));
  EXPECT_THAT(hips.offset(), IsEmpty());
  EXPECT_THAT(hips.tip(), IsEmpty());
  EXPECT_THAT(arm.tip(), ElementsAre(0, 0, 4));
  EXPECT_THAT(file.warnings, IsEmpty());
}

TEST(Bvh, MakesPackedSamplesOfEachColumn) {
  const FileClip clip = Read(kBvh).clips.at(0);
  EXPECT_EQ(clip.name, "");
  ASSERT_EQ(clip.channels.size(), 9);
  const FileChannel& x = clip.channels[0];
  EXPECT_EQ(x.channel.path(), R"(pose.bones["Hips"].location[0])");
  EXPECT_EQ(x.channel.kind(), v1::CHANNEL_KIND_FCURVE);
  EXPECT_EQ(x.channel.euler_order(), v1::ROTATION_MODE_UNSPECIFIED);
  EXPECT_EQ(x.keys.ShortDebugString(), "first_frame: 0 values: 1 values: 4.5");
  EXPECT_EQ(clip.channels[3].channel.path(), R"(pose.bones["Hips"].rotation_euler[2])");
  EXPECT_THAT(clip.channels[3].keys.values(), Near({pi / 2, pi}));
  EXPECT_EQ(clip.channels[7].channel.path(), R"(pose.bones["Arm"].rotation_euler[0])");
  EXPECT_THAT(clip.channels[7].keys.values(), Near({0, -pi / 4}));
}

TEST(Bvh, KeepsEveryRowOfALongTakeInOrder) {
  std::string rows;
  for (int i = 0; i < 200; ++i) rows += Text(i, " ", -i, "\n");
  const FileClip clip = Read(OneJoint("CHANNELS 2 Xposition Zscale", rows)).clips.at(0);
  EXPECT_EQ(PathsOf(clip).at(1), R"(pose.bones["a"].scale[2])");
  ASSERT_EQ(clip.channels[1].keys.values_size(), 200);
  for (int i = 0; i < 200; ++i) {
    EXPECT_EQ(clip.channels[0].keys.values(i), i);
    EXPECT_EQ(clip.channels[1].keys.values(i), -i);
  }
}

TEST(Bvh, TheLastListedRotationAppliesFirst) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"ZYX", "XYZ"}, {"YZX", "XZY"}, {"ZXY", "YXZ"}, {"XZY", "YZX"}, {"YXZ", "ZXY"},
      {"XYZ", "ZYX"}, {"XY", "YXZ"},  {"YZ", "XZY"},  {"Y", "XYZ"}};
  for (const auto& [listed, mode] : cases) {
    std::string channels = Text("CHANNELS ", listed.size());
    std::string row;
    for (const char axis : listed) {
      channels += Text(" ", std::string(1, axis), "rotation");
      row += "0 ";
    }
    const MotionFile file = Read(OneJoint(channels, row));
    const v1::RotationMode order = file.clips.at(0).channels.at(0).channel.euler_order();
    EXPECT_EQ(v1::RotationMode_Name(order), "ROTATION_MODE_" + mode) << listed;
    EXPECT_EQ(file.skeleton.joints(0).rotation_mode(), order);
  }
}

TEST(Bvh, AFrameTimeMeansTheStandardRateThatWasCutToIt) {
  const std::vector<std::pair<std::string, std::string>> cases = {{".0083333", "120/1"},
                                                                  {"0.008333", "120/1"},
                                                                  {"8.33333e-3", "120/1"},
                                                                  {"0.0083", "120/1"},
                                                                  {"0.008342", "120000/1001"},
                                                                  {"0.033333", "30/1"},
                                                                  {"0.033", "30/1"},
                                                                  {"0.03333300", "30/1"},
                                                                  {"0.0333333351", "30/1"},
                                                                  {"0.033367", "30000/1001"},
                                                                  {"0.041667", "24/1"},
                                                                  {"0.041666", "24/1"},
                                                                  {"0.041708", "24000/1001"},
                                                                  {"0.0167", "60/1"},
                                                                  {"0.0399999991", "25/1"},
                                                                  {"0.04", "25/1"},
                                                                  {"0.010000", "100/1"},
                                                                  {"0.03", "100/3"},
                                                                  {"0.008", "125/1"},
                                                                  {"0.033000", "1000/33"},
                                                                  {"0.0335", "2000/67"},
                                                                  {"0.055", "200/11"},
                                                                  {"0.0125", "80/1"},
                                                                  {"2", "1/2"},
                                                                  {"0.142857142857142857", "7/1"}};
  for (const auto& [time, rate] : cases) {
    EXPECT_EQ(RateOf(Read(With("0.033333", time)).clips.at(0)), rate) << time;
  }
  EXPECT_EQ(RateOf(Read(Replaced(OneJoint("CHANNELS 1 Xscale", "1"), "0.04", "0")).clips.at(0)),
            "30/1");
}

TEST(Bvh, DialectsReadAlike) {
  std::string lower = kBvh;
  std::ranges::transform(lower, lower.begin(), [](char c) { return std::tolower(c); });
  const std::string text = kBvh;
  const size_t motion = text.find("MOTION");
  const std::vector<std::string> dialects = {
      With("\n", "\r\n"),
      With("\n", "\r"),
      With("\n", " \t\n\n"),
      With(" ", "\t"),
      With(".", ","),
      With("7.25\n", "7.25"),
      With("Hips\n{", "Hips{"),
      With("End Site", "EndSite tip"),
      With("OFFSET 0 0 4", "OFFSET 0 0 4 CHANNELS 0"),
      With("Frames: 2\nFrame Time: ", "Frames :2\nFrameTime:"),
      With("4.5 5 6 180 0", "+4.5 5. 0.6E+1 1.8e2 1e-999"),
      With(" 0 0 0 ", " 0\n0 0 "),
      Replaced(Replaced(lower, "hips", "Hips"), "arm", "Arm"),
      Replaced(text.substr(0, motion), "\n", " ") + text.substr(motion),
      text + std::string("\x1a\0", 2),
      "\xef\xbb\xbf\n" + text,
      Utf16(u"\ufeff" + Wide(text), true),
      Utf16(u"\ufeff" + Wide(text), false),
      Utf16(Wide(text), true),
      Utf16(Wide(text), false)};
  const std::string clean = Dump(Read(kBvh));
  for (const std::string& dialect : dialects) {
    SCOPED_TRACE(dialect);
    const MotionFile file = Read(dialect);
    EXPECT_EQ(Dump(file), clean);
    EXPECT_THAT(file.warnings, IsEmpty());
  }
}

TEST(Bvh, KeepsNames) {
  for (const char* name :
       {"Left  Arm", "rig:arm.L", "左腕", "a\"b\\", "arm{2}", "End", "End Site"}) {
    EXPECT_THAT(JointNamesOf(Read(With("Arm", Text(name, " ")))), ElementsAre("Hips", name));
  }
  const MotionFile windows = Read(With("Arm", "\xc9paule \x80"));
  EXPECT_THAT(JointNamesOf(windows), ElementsAre("Hips", "Épaule €"));
  EXPECT_THAT(windows.warnings, ElementsAre(HasSubstr("Windows-1252")));

  std::u16string wide = Wide(kBvh);
  wide.replace(wide.find(u"Arm"), 3, std::u16string(u"é腕🦴") + char16_t{0xd800});
  EXPECT_THAT(JointNamesOf(Read(Utf16(wide, true))), ElementsAre("Hips", "é腕🦴\ufffd"));
}

TEST(Bvh, RepairsNames) {
  EXPECT_THAT(JointNamesOf(Read(With("Arm", ""))), ElementsAre("Hips", "#1"));
  const MotionFile repeated = Read(With("Arm", "Hips"));
  EXPECT_THAT(JointNamesOf(repeated), ElementsAre("#0", "#1"));
  EXPECT_THAT(repeated.warnings, ElementsAre(HasSubstr("2 joints")));
  EXPECT_THAT(JointNamesOf(Read(With("Arm", "a\tb\xc2\x85"))), ElementsAre("Hips", "a_b_"));
  const std::string start(1023, 'a');
  EXPECT_THAT(JointNamesOf(Read(With("Arm", start + "é"))), ElementsAre("Hips", start));
}

TEST(Bvh, ReadsSeveralRootsAndJointsWithoutChannels) {
  const MotionFile file = Read(
      With("HIERARCHY", "HIERARCHY ROOT a { OFFSET 0 0 0 CHANNELS 0 JOINT b { OFFSET 1 1 1 } }"));
  ASSERT_THAT(JointNamesOf(file), ElementsAre("a", "b", "Hips", "Arm"));
  EXPECT_FALSE(file.skeleton.joints(2).has_parent());
  EXPECT_EQ(file.skeleton.joints(3).parent(), 2);
  EXPECT_EQ(PathsOf(file.clips.at(0)), PathsOf(Read(kBvh).clips.at(0)));
}

TEST(Bvh, WarnsOfAWrongFrameCount) {
  for (const int frames : {0, 1, 3, 10'000'000}) {
    const MotionFile file = Read(With("Frames: 2", Text("Frames: ", frames)));
    const auto& values = file.clips.at(0).channels.at(0).keys.values();
    EXPECT_EQ(values.size(), 2);
    EXPECT_LT(values.Capacity(), 100);
    EXPECT_THAT(file.warnings, ElementsAre(HasSubstr(Text("declares ", frames, " frame"))));
  }
  EXPECT_THAT(Read(Replaced(With("Frames: 2", "Frames: 3"), "7.25\n", "7.2")).warnings,
              ElementsAre(HasSubstr("last number may be cut short")));
}

TEST(Bvh, AFileOfNoFramesIsASkeleton) {
  const MotionFile file = Read(Replaced(OneJoint("CHANNELS 1 Xscale", ""), ": 1", ": 0"));
  EXPECT_THAT(file.clips, IsEmpty());
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("no motion")));
}

TEST(Bvh, RefusesBadMotion) {
  ExpectRefused(With(" 7.25\n", ""), "Line 20: the file is cut short in row 2, after 8 of its 9");
  ExpectRefused(OneJoint("CHANNELS 1 Xscale", ""),
                "cut short; it declares 1 frame but has no rows");
  ExpectRefused(With("90 0", "90"), "Line 19: the row has 8 numbers but the hierarchy has 9");
  ExpectRefused(With("90 0", "90 0 0 0"), "Line 19: the row has 11 numbers");
  ExpectRefused(Replaced(With("90 0", "90"), "7.25", "7 25"), "Line 19: the row has 8 numbers");
  ExpectRefused(Replaced(OneJoint("CHANNELS 2 Xscale Yscale", "1\n2"), ": 1", ": 2"),
                "Line 10: the row has 1 number ");
  for (const char* word : {"nan", "-inf", "1.#QNAN"}) {
    ExpectRefused(With("-45", word), Text("Line 20: \"", word, "\" is not a finite number"));
  }
  for (const char* word : {"1e39", "1e999"}) ExpectRefused(With("-45", word), "is too large");
  for (const char* word : {"4x", "1,2,3", "0x10", "+-1", "-"}) {
    ExpectRefused(With("-45", word), Text("Line 20: expected a number but found \"", word));
  }
  ExpectRefused(Replaced(With("\n", "\r\n"), "-45", "x"), "Line 20:");
  ExpectRefused(Replaced(With("\n", "\r"), "-45", "x"), "Line 20:");
  ExpectRefused(With("Frames: 2", "Frames: -2"), "Line 17: Frames is -2");
  ExpectRefused(With("Frames: 2", "Frames: 4000000000"), "10000000 frames",
                v1::ERROR_REASON_LIMIT_EXCEEDED);
  ExpectRefused(With("0.033333", "0"), "Line 18: Frame Time is \"0\"");
  ExpectRefused(With("0.033333", ""), "Line 18: Frame Time has no value");
}

TEST(Bvh, RefusesABadHierarchy) {
  ExpectRefused(std::string_view(kBvh, 32), "Line 4: the file is cut short");
  ExpectRefused(With("CHANNELS 3", "CHANNELS 2"), "Line 9: joint \"Arm\" declares 2 CHANNELS");
  ExpectRefused(With("CHANNELS 3", "CHANNELS 2000000000"), "Line 10: expected channel 4 of");
  ExpectRefused(With("Xposition", "Wposition"), "found \"Wposition\"");
  ExpectRefused(With("Xrotation Yrotation", "Xrotation Zrotation"), "\"Zrotation\" twice");
  ExpectRefused(With("OFFSET 0 10 0", ""), "Line 14: joint \"Arm\" has no OFFSET");
  ExpectRefused(With("OFFSET 0 10 0", "OFFSET 0 10"), "Line 9: expected a number");
  ExpectRefused(With("0 10 0", "0 10 0 OFFSET 1 1 1"), "second OFFSET");
  ExpectRefused(With("}\nMOTION", "MOTION"), R"(the } of joint "Hips" but found "MOTION")");
  ExpectRefused(With("MOTION", "} MOTION"), "Line 16: expected \"MOTION\"");
  ExpectRefused(With("0 0 4", "0 0 4 CHANNELS 1 Xrotation"), "End Site of joint \"Arm\"");
  ExpectRefused(OneJoint("JOINT b { OFFSET 0 0 0 CHANNELS 1 Xscale } CHANNELS 1 Yscale", "1 2"),
                "before its children");
}

TEST(Bvh, NestsAsDeepAsTheJointLimit) {
  const auto chain = [](int children) {
    std::string joints;
    for (int i = 0; i < children; ++i) joints += "JOINT { OFFSET 0 0 0 ";
    return OneJoint(joints + std::string(children, '}'), "");
  };
  EXPECT_EQ(Read(chain(65'534)).skeleton.joints_size(), 65'535);
  ExpectRefused(chain(65'535), "65535 joints", v1::ERROR_REASON_LIMIT_EXCEEDED);
}

}  // namespace
}  // namespace pegbar::formats
