#include <algorithm>

#include "server/model/lookup.h"
#include "server/model/selection.h"
#include "tests/support/dice.h"
#include "tests/support/poses.h"
#include "tests/support/random_stack.h"
#include "tests/support/sandbox.h"

namespace pegbar::tools {
namespace {

using model::Snapshot;
using model::Text;
using testing::Must;

constexpr double kStart = -6;
constexpr double kEnd = 6;
constexpr double kJumpWidth = 0.001;

v1::PoseQuery QueryOf(const std::string& animation) {
  return testing::Parse<v1::PoseQuery>(Text("subject: '", animation, "' slot: 'a'"));
}

// The frames of the keys within the range, by the path at which they show.
using KeyFrames = std::map<std::string, std::set<double>>;

void AddKeyFrames(const Snapshot& snapshot, const model::DataBlock& animation,
                  const v1::Strip& strip, KeyFrames& frames) {
  const model::Id slot = Must(FindSlot(animation, "a"))->slot().id();
  for (const model::RecordPtr& channel : animation.Scan(model::ChannelPrefix(strip.id(), slot))) {
    const model::KeyTree tree(snapshot, *channel);
    const model::KeyRun keys = Must(tree.Read(Must(tree.Find(kStart, kEnd))));
    const model::Path& path = channel->path;
    std::set<double>& list =
        frames[IsRotation(path.role) ? TransformPath(path.Owner(), model::Role::kQuaternion)
                                     : path.property];
    for (size_t key = 0; key < keys.size(); ++key) list.insert(keys.frame(key));
  }
}

// Of the strips that play their keys on the Animation's own frames, at full influence or not.
KeyFrames OldKeyFrames(const Snapshot& snapshot, const std::vector<model::RecordPtr>& layers) {
  const model::BlockPtr shot = Must(FindAnimation(snapshot, "shot"));
  KeyFrames frames;
  for (const model::RecordPtr& layer : layers) {
    for (const model::RecordPtr& strip : shot->StripsOf(layer->layer().id())) {
      if (strip->strip().name().empty()) AddKeyFrames(snapshot, *shot, strip->strip(), frames);
    }
  }
  return frames;
}

// The new keys, three frames between any two that are not a jump, and the old keys.
KeyFrames PromisedFrames(const KeyFrames& new_keys, KeyFrames old_keys) {
  KeyFrames frames = new_keys;
  for (const auto& [path, keys] : new_keys) {
    for (auto key = keys.begin(); key != keys.end() && std::next(key) != keys.end(); ++key) {
      const double length = *std::next(key) - *key;
      if (length <= kJumpWidth) continue;
      for (const double share : {0.25, 0.5, 0.75}) frames[path].insert(*key + share * length);
    }
    frames[path].merge(old_keys[path]);
  }
  return frames;
}

class MergeAndBake : public ::testing::TestWithParam<testing::Features> {
 protected:
  // The part of an edit that is not its sampling, and the top-level layers that it takes in.
  struct Tool {
    std::string edit;
    std::vector<model::RecordPtr> layers;
    std::string animation = "shot";
  };

  template <typename Choose>
  void Check(Choose choose) {
    for (unsigned seed = 0; seed < 10; ++seed) {
      SCOPED_TRACE(Text("seed ", seed));
      testing::Sandbox sandbox;
      Must(sandbox.Try(MakeRandomStack(seed, GetParam()).edits));
      auto layers = Must(FindAnimation(sandbox.snapshot(), "shot"))->ChildrenOf({});
      std::erase_if(layers, [](const model::RecordPtr& layer) { return layer->layer().mute(); });
      testing::Dice dice(seed);
      if (!layers.empty()) Run(sandbox, choose(layers, dice), dice);
    }
    EXPECT_GT(promised_, 1000);
    ASSERT_FALSE(elsewhere_.empty());
    std::ranges::sort(elsewhere_);
    const auto beyond = elsewhere_.end() - std::ranges::upper_bound(elsewhere_, 1);
    EXPECT_LT(beyond, std::ssize(elsewhere_) / 100);
    RecordProperty("refused", refused_);
    RecordProperty("promised_samples", promised_);
    RecordProperty("other_samples", static_cast<int>(elsewhere_.size()));
    RecordProperty("others_beyond_tolerance", static_cast<int>(beyond));
    RecordProperty("worst_other_in_tolerances", Text(elsewhere_.back()));
  }

 private:
  void Run(testing::Sandbox& sandbox, const Tool& tool, testing::Dice& dice) {
    const Snapshot before = sandbox.snapshot();
    const double tolerance = dice.OneOf({0.001, 0.01});
    const auto change = sandbox.Try({Text(tool.edit, " sampling { range { start: ", kStart,
                                          " end: ", kEnd, " } tolerance: ", tolerance, " } }")});
    if (!change.ok()) {
      // A Reference in another layer may need a merged strip, or the layers around defeat any keys.
      EXPECT_THAT(model::ReasonOf(change.status()),
                  ::testing::AnyOf(v1::ERROR_REASON_IN_USE, v1::ERROR_REASON_UNSOLVABLE));
      EXPECT_TRUE(tool.edit.starts_with("merge") && ++refused_ <= 2) << change.status();
      return;
    }
    EXPECT_LE(sandbox.results()[0].deviation(), tolerance);
    const Snapshot& after = sandbox.snapshot();
    const model::BlockPtr made = Must(FindAnimation(after, tool.animation));
    const auto layer = Must(FindLayer(*made, tool.animation == "shot" ? "new" : ""));
    KeyFrames new_keys;
    for (const model::RecordPtr& strip : made->StripsOf(layer->layer().id())) {
      AddKeyFrames(after, *made, strip->strip(), new_keys);
    }
    const auto show = [&](const std::vector<double>& frames) {
      return std::pair(testing::Show(before, QueryOf("shot"), frames),
                       testing::Show(after, QueryOf(tool.animation), frames));
    };
    for (const auto& [path, set] : PromisedFrames(new_keys, OldKeyFrames(before, tool.layers))) {
      const std::vector<double> frames(set.begin(), set.end());
      const auto [old_values, new_values] = show(frames);
      for (size_t f = 0; f < frames.size() && old_values[f].contains(path); ++f, ++promised_) {
        // The evaluator itself is good for 1e-5.
        ASSERT_LE(Distance(old_values[f].at(path), new_values[f].at(path)), tolerance + 1e-5)
            << path << " at frame " << Text(frames[f]);
      }
    }
    std::vector<double> frames(40);
    for (double& frame : frames) frame = dice.Between(kStart, kEnd);
    const auto [old_values, new_values] = show(frames);
    for (size_t f = 0; f < frames.size(); ++f) {
      for (const auto& value : old_values[f]) {
        elsewhere_.push_back(testing::Furthest({value}, new_values[f]).second / tolerance);
      }
    }
  }

  int refused_ = 0;
  int promised_ = 0;
  std::vector<double> elsewhere_;  // Distances at random frames, as multiples of the tolerance.
};

TEST_P(MergeAndBake, AMergeKeepsTheResult) {
  Check([](std::vector<model::RecordPtr> layers, testing::Dice& dice) {
    if (dice.OneIn(2)) layers.erase(layers.begin(), layers.begin() + dice.Below(layers.size()));
    if (dice.OneIn(2)) layers.resize(1 + dice.Below(layers.size()));
    std::string edit = "merge_layers { animation: 'shot' name: 'new'";
    for (const auto& layer : layers) edit += Text(" layers: '", layer->layer().name(), "'");
    return Tool{edit, layers};
  });
}

TEST_P(MergeAndBake, ABakeKeepsTheResult) {
  Check([](const std::vector<model::RecordPtr>& layers, testing::Dice& dice) {
    if (dice.OneIn(2)) return Tool{"bake { animation: 'shot' to_layer: 'new'", layers};
    return Tool{"bake { animation: 'shot' to_animation: 'baked'", layers, "baked"};
  });
}

INSTANTIATE_TEST_SUITE_P(RandomStacks, MergeAndBake, ::testing::ValuesIn(testing::kFeatureSets),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pegbar::tools
