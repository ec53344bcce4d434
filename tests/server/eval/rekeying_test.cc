#include <algorithm>

#include "server/eval/evaluator.h"
#include "tests/support/dice.h"
#include "tests/support/random_keys.h"
#include "tests/support/random_stack.h"
#include "tests/support/sandbox.h"

namespace pegbar::eval {
namespace {

using testing::Dice;
using testing::Must;

// Sets the keys of one of the stack's channels again, on other frames, which may lie further out.
edit::Edits Rekey(const edit::Edits& stack, Dice& dice) {
  std::vector<const v1::Edit*> keyings;
  for (const v1::Edit& edit : stack) {
    if (edit.has_set_keys()) keyings.push_back(&edit);
  }
  edit::Edits edits;
  if (keyings.empty()) return edits;
  v1::Edit& edit = *edits.Add() = *keyings[dice.Below(keyings.size())];
  const double shift = std::round(dice.Between(-200, 200)) / 4;
  for (double& frame : *edit.mutable_set_keys()->mutable_keys()->mutable_frames()) frame += shift;
  return edits;
}

// Only a program that builds on another takes over the clips whose keys are unchanged.
bool ShareAClip(const Program& a, const Program& b) {
  const auto clip_of = [](const auto& entry) { return entry.second; };
  const auto& clips = a.performers.back().steps.clips;
  return std::ranges::find_first_of(clips, b.performers.back().steps.clips, {}, clip_of, clip_of) !=
         clips.end();
}

TEST(Rekeying, AProgramThatBuildsOnAnotherEqualsOneMadeAnew) {
  constexpr unsigned kStacks = 60;
  constexpr unsigned kEdits = 12;
  std::vector<double> frames;
  for (int i = -12; i <= 12; ++i) frames.push_back(i * (testing::kRandomKeyReach + 53) / 12);
  unsigned built_on = 0;
  unsigned moved = 0;
  for (unsigned seed = 0; seed < kStacks; ++seed) {
    SCOPED_TRACE(seed);
    testing::RandomStack stack = MakeRandomStack(seed, testing::kEverything);
    stack.query.set_format(seed % 2 ? v1::POSE_FORMAT_WORLD_MATRICES
                                    : v1::POSE_FORMAT_PROPERTY_VALUES);
    testing::Sandbox sandbox;
    Must(sandbox.Try(stack.edits));
    ProgramPtr program = Must(Compile(sandbox.snapshot(), stack.query));
    std::vector<float> poses = Must(Evaluator(sandbox.snapshot(), program).Evaluate(frames));
    const std::vector<float> first_poses = poses;
    Dice dice(seed);
    for (unsigned i = 0; i < kEdits; ++i) {
      if (!sandbox.Try(Rekey(stack.edits, dice)).ok()) continue;
      const ProgramPtr before =
          std::exchange(program, Must(Compile(sandbox.snapshot(), stack.query)));
      built_on += program != before && ShareAClip(*program, *before);
      poses = Must(Evaluator(sandbox.snapshot(), program).Evaluate(frames));
    }
    moved += poses != first_poses;

    // With other options there is no earlier program to build on.
    const ProgramPtr anew = Must(Compile(sandbox.snapshot(), stack.query, {.lenient_view = true}));
    EXPECT_FALSE(ShareAClip(*anew, *program));
    EXPECT_EQ(program->layout.DebugString(), anew->layout.DebugString());
    EXPECT_EQ(poses, Must(Evaluator(sandbox.snapshot(), anew).Evaluate(frames)));
  }
  EXPECT_GT(built_on, kStacks * kEdits / 3);
  EXPECT_GT(moved, kStacks / 3);
}

}  // namespace
}  // namespace pegbar::eval
