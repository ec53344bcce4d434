// What programs, pages and threads share, and that they share nothing else.

#include <algorithm>

#include "server/eval/evaluator.h"
#include "server/eval/together.h"
#include "tests/support/sandbox.h"

namespace pegbar::eval {
namespace {

using model::Text;
using testing::Must;
using testing::Parse;
using testing::SetKeys;

class SharingTest : public ::testing::Test, protected testing::Sandbox {
 protected:
  SharingTest() {
    Do(testing::NewShot());
    Do({SetKeys("base", "location[0]", "first_frame: 0 values: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]")});
  }

  ProgramPtr ProgramOf(const std::string& subject) {
    return Must(Compile(snapshot(), Parse<v1::PoseQuery>(Text("subject: '", subject, "'"))));
  }

  // It plays "shot", at its own Y.
  static std::string NewObject(const std::string& name, int y) {
    return Text("create_data_block { data_block { name: '", name,
                "' object {} assignment { animation { data_block: 'shot' } } ",
                "properties { key: 'location' value { numbers: [0, ", y, ", 0] } } } }");
  }

  static const Clip& ClipOf(const Program& program) {
    return *program.performers[0].steps.list[0].strips[0].clip;
  }
};

TEST_F(SharingTest, OnlyPerformersThatAreAlikeShareAFigure) {
  Do({NewObject("one", 1), NewObject("twin", 1), NewObject("other", 2)});
  const ProgramPtr one = ProgramOf("one");
  const ProgramPtr twin = ProgramOf("twin");
  const ProgramPtr other = ProgramOf("other");
  EXPECT_EQ(&one->performers[0].figure, &twin->performers[0].figure);
  EXPECT_NE(&one->performers[0].figure, &other->performers[0].figure);
  EXPECT_EQ(one->performers[0].score->names, other->performers[0].score->names);
  EXPECT_EQ(ClipOf(*one).parts().data(), ClipOf(*other).parts().data());
  const std::vector<float> pose = Must(Evaluator(snapshot(), other).Evaluate(std::array{2.5}));
  EXPECT_EQ(pose[3], 2.5);
  EXPECT_EQ(pose[7], 2);
}

TEST_F(SharingTest, ADragLeavesOnlyItsLastMovesInTheCache) {
  const auto page = [&] {
    return std::weak_ptr(Must(ClipOf(*ProgramOf("shot")).LoadPage(snapshot(), 0)));
  };
  const auto before = page();
  const auto bytes_after = [&](int first_move, int end_move) {
    for (int move = first_move; move < end_move; ++move) {
      Do({SetKeys("base", "location[0]", Text("frames: 4 values: ", 100 + move))});
      EXPECT_FALSE(page().expired());
    }
    return snapshot().cache().used_bytes();
  };
  const size_t early = bytes_after(0, 10);
  EXPECT_EQ(bytes_after(10, 50), early);
  EXPECT_FALSE(before.expired());
}

TEST_F(SharingTest, AHelperTakesTroupesOfACrowdAndALateOneTouchesNothing) {
  std::vector<std::string> edits;
  std::string members;
  for (int i = 0; i < 600; ++i) {
    edits.push_back(NewObject(Text("extra", i), i));
    members += Text("objects { data_block: 'extra", i, "' } ");
  }
  edits.push_back(
      Text("create_data_block { data_block { name: 'crowd' collection { ", members, "} } }"));
  Do(edits);
  const ProgramPtr crowd = ProgramOf("crowd");
  const std::vector<double> frames(40, 2.5);
  const std::vector<float> alone = Must(Evaluator(snapshot(), crowd).Evaluate(frames));

  std::vector<float> poses(alone.size());
  std::vector<float> by_helper;
  Must(EvaluateTogether(snapshot(), crowd, frames, poses.data(), 1, [&](const auto& job) {
    job();
    by_helper = poses;
  }));
  EXPECT_EQ(by_helper, alone);

  std::function<void()> late;
  std::ranges::fill(poses, 0);
  Must(EvaluateTogether(snapshot(), crowd, frames, poses.data(), 1,
                        [&](std::function<void()> job) { late = std::move(job); }));
  EXPECT_EQ(poses, alone);
  std::ranges::fill(poses, 0);
  late();
  EXPECT_EQ(std::ranges::count(poses, 0), poses.size());
}

}  // namespace
}  // namespace pegbar::eval
