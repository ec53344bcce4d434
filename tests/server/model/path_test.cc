#include "server/model/path.h"

#include "server/model/text.h"
#include "tests/support/status.h"

namespace pegbar::model {
namespace {

using testing::Fails;
using testing::Must;

TEST(Path, TellsJointRoleAndIndex) {
  const Path path = Must(ParsePath(R"(pose.bones["arm.L[0]"].rotation_euler[2])"));
  EXPECT_EQ(path.property, R"(pose.bones["arm.L[0]"].rotation_euler)");
  EXPECT_EQ(path.Owner(), R"(pose.bones["arm.L[0]"])");
  EXPECT_EQ(path.joint, "arm.L[0]");
  EXPECT_EQ(path.index, 2);
  EXPECT_EQ(path.role, Role::kEuler);
  EXPECT_TRUE(path.moves_joint);
}

TEST(Path, OnlyAJointsOwnTransformMovesIt) {
  EXPECT_FALSE(Must(ParsePath(R"(pose.bones["arm"]["location"])")).moves_joint);
  EXPECT_FALSE(Must(ParsePath(R"(pose.bones["arm"].constraints[0].location)")).moves_joint);
  EXPECT_EQ(Must(ParsePath(R"(["scale"])")).role, Role::kOther);
  EXPECT_EQ(Must(ParsePath("scale")).Owner(), "");
}

TEST(Path, AnyJointNameSurvives) {
  for (const char* name : {"a\"b", "back\\slash", "tab\there", "手.左", "x\"].scale"}) {
    EXPECT_EQ(Must(ParsePath(JointPath(name) + ".scale")).joint, name);
  }
}

TEST(Path, HasOneSpelling) {
  EXPECT_EQ(Must(ParsePath("a[007][\"x\ty\"][01]")).ToString(), R"(a[7]["x\ty"][1])");
}

TEST(Path, RefusesWhatDoesNotParseAndSaysWhere) {
  const auto invalid = [](const char* words) {
    return Fails(v1::ERROR_REASON_INVALID_PATH, words);
  };
  EXPECT_THAT(ParsePath(""), invalid("a property name"));
  EXPECT_THAT(ParsePath("[0]"), invalid("a property name"));
  EXPECT_THAT(ParsePath("a..b"), invalid("character 3"));
  EXPECT_THAT(ParsePath("pose.bones['arm']"), invalid("double quotes"));
  EXPECT_THAT(ParsePath(R"(a["b)"), invalid("closing quote"));
  EXPECT_THAT(ParsePath(R"(a[""])"), invalid("a name"));
  EXPECT_THAT(ParsePath("a[-1]"), invalid("an index"));
  EXPECT_THAT(ParsePath("location[3]"), invalid("past the last, which is 2"));
  EXPECT_THAT(ParsePath("[\"\xff\"]"), invalid("not UTF-8"));
}

TEST(Pattern, HasOnlyStarsAndQuestionMarks) {
  EXPECT_TRUE(Fits(R"(["é"][1])", R"(["?"][*])"));
  EXPECT_FALSE(Fits("é", "??"));
  EXPECT_TRUE(Fits("a.L.a.L.scale", "*.L.s*e**"));
  EXPECT_FALSE(Fits("a.L.scale", "*.L"));
  EXPECT_FALSE(Fits("a", "[a]"));
}

TEST(Path, LiesWithinItsAncestorsOnly) {
  EXPECT_TRUE(IsWithin(R"(pose.bones["arm"].scale)", "pose.bones"));
  EXPECT_FALSE(IsWithin("scale_x", "scale"));
}

}  // namespace
}  // namespace pegbar::model
