#include "server/tools/explain.h"

#include <algorithm>
#include <cmath>

#include "server/model/error.h"
#include "tests/support/dice.h"
#include "tests/support/poses.h"
#include "tests/support/random_keys.h"
#include "tests/support/random_stack.h"
#include "tests/support/sandbox.h"

namespace pegbar::tools {
namespace {

using testing::Must;

constexpr unsigned kStacks = 20;
constexpr int kProbes = 8;

v1::PropertyValue Evaluated(const model::Snapshot& snapshot, v1::PoseQuery query,
                            const std::string& path, double frame) {
  query.add_targets(path);
  const testing::Poses poses =
      testing::Evaluate(snapshot, query, v1::POSE_FORMAT_PROPERTY_VALUES, {&frame, 1});
  v1::PropertyValue value;
  if (!poses.layout.kinds().empty() && model::HasNames(poses.layout.kinds(0))) {
    value.set_name(poses.layout.names(static_cast<int>(poses.numbers[0])));
  } else {
    for (const double number : poses.numbers) value.add_numbers(static_cast<float>(number));
  }
  return value;
}

::testing::AssertionResult Same(const v1::PropertyValue& a, const v1::PropertyValue& b) {
  const auto near = [](float x, float y) {
    return std::abs(x - y) <= 1e-4 * std::max(1.0F, std::abs(x));
  };
  if (a.name() == b.name() && std::ranges::equal(a.numbers(), b.numbers(), near))
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << a.ShortDebugString() << " is not " << b.ShortDebugString();
}

// Each top layer's result must be what evaluation gives without the layers above it, and one that
// is silent must leave the value as it was.
void CheckTopLayers(const model::Snapshot& snapshot, const v1::ExplainRequest& request,
                    const v1::ExplainResponse& why) {
  std::vector<const v1::ExplanationStep*> top;
  for (const v1::ExplanationStep& step : why.steps()) {
    if (step.depth() == 0) top.push_back(&step);
  }
  const bool is_rotation = request.path().find("rotation_") != std::string::npos;
  v1::PoseQuery query = request.query();
  for (size_t i = top.size(); i-- > 0;) {
    SCOPED_TRACE(top[i]->ShortDebugString());
    EXPECT_TRUE(
        Same(top[i]->result(), Evaluated(snapshot, query, request.path(), request.frame())));
    query.mutable_view()->add_muted_layers(top[i]->layer());
    if (top[i]->silence() == v1::SILENCE_UNSPECIFIED) continue;
    const v1::PropertyValue& beneath = i == 0 ? why.rest() : top[i - 1]->result();
    // A rotation that passes through a layer may come out as other numbers that mean the same.
    if (is_rotation && top[i]->silence() == v1::SILENCE_NOTHING_PLAYS) continue;
    EXPECT_TRUE(Same(top[i]->result(), beneath));
  }
}

class Explanations : public ::testing::TestWithParam<testing::Features> {};

TEST_P(Explanations, RetraceTheEvaluation) {
  int giving = 0;
  for (unsigned seed = 0; seed < kStacks; ++seed) {
    const testing::RandomStack stack = MakeRandomStack(seed, GetParam());
    testing::Sandbox sandbox;
    Must(sandbox.Try(stack.edits));
    const model::Snapshot& snapshot = sandbox.snapshot();
    const v1::PoseLayout layout =
        testing::Evaluate(snapshot, stack.query, v1::POSE_FORMAT_PROPERTY_VALUES, {}).layout;
    testing::Dice dice(seed);
    for (int i = 0; i < std::min(kProbes, layout.targets_size()); ++i) {
      v1::ExplainRequest request;
      *request.mutable_query() = stack.query;
      request.set_path(
          layout.targets(i * layout.targets_size() / std::min(kProbes, layout.targets_size())));
      request.set_frame(std::round(4 * dice.Between(-1, 1) * testing::kRandomKeyReach) / 4);
      SCOPED_TRACE(model::Text("seed ", seed, ", ", request.path(), " at ", request.frame()));
      const v1::ExplainResponse why = Must(Explain(snapshot, request)).response;
      EXPECT_TRUE(
          Same(why.value(), Evaluated(snapshot, stack.query, request.path(), request.frame())));
      for (const v1::ExplanationStep& step : why.steps()) {
        const bool silent = step.silence() != v1::SILENCE_UNSPECIFIED;
        EXPECT_EQ(silent, !step.reason().empty());
        EXPECT_FALSE(silent && step.has_value());
        giving += silent ? 0 : 1;
      }
      const auto ends_otherwise = [](const std::string& warning) {
        return warning.find("so its outcome is") != std::string::npos;
      };
      if (std::ranges::none_of(why.warnings(), ends_otherwise))
        CheckTopLayers(snapshot, request, why);
    }
  }
  EXPECT_GT(giving, 100);
}

INSTANTIATE_TEST_SUITE_P(RandomStacks, Explanations, ::testing::ValuesIn(testing::kFeatureSets),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pegbar::tools
