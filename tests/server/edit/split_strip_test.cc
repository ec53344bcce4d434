#include <cmath>

#include "server/model/lookup.h"
#include "tests/support/poses.h"
#include "tests/support/random_keys.h"
#include "tests/support/random_stack.h"
#include "tests/support/sandbox.h"

namespace pegbar::edit {
namespace {

using model::Text;
using testing::Must;

// Those of the stack's own making, whose ids come from the seed.
std::vector<v1::Strip> StripsInLayers(const model::Snapshot& snapshot) {
  std::vector<v1::Strip> strips;
  for (const auto& record : Must(FindAnimation(snapshot, "shot"))->Scan(model::kStripPrefix)) {
    const v1::Strip& strip = record->strip();
    if (!strip.layer().empty() && !strip.name().empty()) strips.push_back(strip);
  }
  return strips;
}

double FrameWithin(const v1::Strip& strip, testing::Dice& dice) {
  const double start = strip.has_start() ? strip.start() : strip.end() - 40;
  const double frame = dice.Between(start + 1, (strip.has_end() ? strip.end() : start + 60) - 1);
  return dice.OneIn(2) ? std::round(frame) : frame;
}

// A cut within a fade or within another strip may change the result, and says so.
TEST(SplitStrip, ChangesNoPoseOrWarns) {
  int unchanged = 0;
  int warned = 0;
  for (unsigned seed = 0; seed < 120; ++seed) {
    const testing::RandomStack stack = MakeRandomStack(seed, testing::kEverything);
    testing::Sandbox sandbox;
    Must(sandbox.Try(stack.edits));
    const model::Snapshot whole = sandbox.snapshot();
    const std::vector<v1::Strip> strips = StripsInLayers(whole);
    testing::Dice dice(seed);
    for (int i = 0; i < 3 && !strips.empty(); ++i) {
      const v1::Strip& strip = dice.From(strips);
      const double cut = FrameWithin(strip, dice);
      SCOPED_TRACE(Text("seed ", seed, ", at frame ", cut, " of ", strip.ShortDebugString()));
      sandbox.Restore(whole);
      sandbox.Do(
          {Text("split_strip { animation: 'shot' strip: '", strip.id(), "' frame: ", cut, " }")});
      ++(sandbox.warnings().empty() ? unchanged : warned);
      if (!sandbox.warnings().empty()) continue;
      std::vector<double> frames = {cut, cut - 0.01, cut + 0.01, strip.start(), strip.end()};
      for (int i = 0; i <= 40; ++i) frames.push_back(-90.25 + 4.5 * i);
      const auto before = testing::Show(whole, stack.query, frames);
      const auto after = testing::Show(sandbox.snapshot(), stack.query, frames);
      for (size_t f = 0; f < frames.size(); ++f) {
        const auto [path, distance] = testing::Furthest(before[f], after[f]);
        EXPECT_LE(distance, 1e-5) << path << " at frame " << frames[f];
        if (distance > 1e-5) break;
      }
    }
  }
  // The random stacks' strips overlap on purpose.
  EXPECT_GT(unchanged, warned / 2);
  RecordProperty("unchanged", unchanged);
  RecordProperty("warned", warned);
}

}  // namespace
}  // namespace pegbar::edit
