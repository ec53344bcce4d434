#include <cmath>
#include <numbers>

#include "server/model/lookup.h"
#include "server/model/selection.h"
#include "tests/server/eval/plain/value.h"
#include "tests/support/dice.h"
#include "tests/support/poses.h"
#include "tests/support/random_stack.h"
#include "tests/support/sandbox.h"

namespace pegbar::tools {
namespace {

using model::Text;
using testing::Must;
using testing::Parse;
using testing::Shown;

// In radians. The order of Euler angles is not known here, so it is whichever suits them best.
double Angle(model::Role role, const std::vector<double>& a, const std::vector<double>& b) {
  double least = std::numbers::pi;
  for (int mode = v1::ROTATION_MODE_XYZ; mode <= v1::ROTATION_MODE_ZYX; ++mode) {
    const auto order = static_cast<solve::EulerOrder>(mode);
    const Eigen::Quaterniond turn = plain::ToTurn(role, order, a);
    least = std::min(least, turn.angularDistance(plain::ToTurn(role, order, b)));
  }
  return least;
}

// A channel of a random stack, and a frame at which to key its property.
class Trial {
 public:
  Trial(testing::Sandbox& sandbox, testing::Dice& dice)
      : sandbox_(sandbox),
        dice_(dice),
        shot_(Must(FindAnimation(sandbox.snapshot(), "shot"))),
        frame_(std::round(dice.Between(-60, 60))) {
    auto channels =
        Must(SelectChannels(sandbox.snapshot(), *shot_, Parse<v1::ChannelSelector>("slot: 'a'")));
    std::erase_if(channels, [&](const model::RecordPtr& channel) {
      return channel->channel().slot().empty() || !Plays(channel->channel().strip());
    });
    if (!channels.empty()) channel_ = dice.From(channels);
  }

  bool has_channel() const { return channel_ != nullptr; }

  // What shows once the channel's keys give way to one of some other value, unless nothing changes.
  std::optional<Shown> Reachable() {
    const model::Snapshot before = sandbox_.snapshot();
    const Shown old = Now();
    const std::string place =
        Text("animation: 'shot' slot: 'a' strip: '", channel_->channel().strip(), "' ");
    const std::string path = channel_->channel().path();
    sandbox_.Do({Text("set_keys { channel { ", place, "path: '", path, "' } keys { frames: 1000 ",
                      RandomValue(), " } }"),
                 Text("delete_keys { channels { ", place, "paths: '", path,
                      "' } range { start: -1000 end: 999 } }")});
    const Shown shown = Now();
    sandbox_.Restore(before);
    return Distance(old, shown) > 1e-3 ? std::optional(shown) : std::nullopt;
  }

  // Something near what shows now.
  Shown Nudged() {
    Shown shown = Now();
    if (model::IsDiscrete(channel_->channel().kind())) return shown;
    for (double& number : shown.numbers) number += dice_.Between(-0.1, 0.1);
    return shown;
  }

  // Lets the server find the strip.
  absl::Status KeyLayer(const Shown& wanted) {
    return Key(wanted, Text("layer: '", shot_->LayerOf(channel_->key), "'"));
  }

  // Through the channel's strip, or else through one that instances it.
  absl::Status KeyStrip(const Shown& wanted) {
    const model::Id& own = channel_->channel().strip();
    absl::Status status = Key(wanted, Text("strip: '", own, "'"));
    for (const model::RecordPtr& other : shot_->Scan(model::kStripPrefix)) {
      if (status.ok() || other->strip().reference().strip() != own) continue;
      status = Key(wanted, Text("strip: '", other->strip().id(), "'"));
    }
    return status;
  }

  // As promised: within 1e-5, relative to the value's size or to 1.
  void ExpectShows(const Shown& wanted) const {
    double size = 1;
    for (const double number : wanted.numbers) size = std::max(size, std::abs(number));
    const Shown shown = Now();
    double distance = Distance(wanted, shown);
    if (const model::Role role = channel_->path.role; IsRotation(role)) {
      // A quaternion's numbers follow half its angle.
      distance = std::min(distance, Angle(role, wanted.numbers, shown.numbers) / 2);
    }
    EXPECT_LE(distance, 1e-5 * size)
        << description_ << " shows " << ::testing::PrintToString(shown.numbers) << shown.name;
  }

 private:
  // Whether it and all that instance it lie in the stack, and in no key group or Meta strip that
  // also plays elsewhere.
  bool Plays(const model::Id& id) const {
    const model::RecordPtr record = shot_->LayerOrStrip(id);
    for (const model::RecordPtr& other : shot_->Scan(model::kStripPrefix)) {
      if (other->strip().reference().strip() == id && !Plays(other->strip().id())) return false;
    }
    const auto instances = [&](const model::RecordPtr& other) {
      return other->strip().reference().strip() == record->Holder();
    };
    if (!record->Holder().empty() &&
        std::ranges::any_of(shot_->Scan(model::kStripPrefix), instances)) {
      return false;
    }
    return record->Holder().empty() ? record->value.has_layer() : Plays(record->Holder());
  }

  Shown Now() const {
    auto query = Parse<v1::PoseQuery>("subject: 'shot' slot: 'a'");
    query.add_targets(channel_->path.property);
    const auto [layout, numbers] = testing::Evaluate(sandbox_.snapshot(), query,
                                                     v1::POSE_FORMAT_PROPERTY_VALUES, {&frame_, 1});
    if (!model::HasNames(channel_->channel().kind())) return {numbers};
    return {.name = layout.names(static_cast<int>(numbers[0]))};
  }

  absl::Status Key(const Shown& wanted, const std::string& place) {
    edit::Edits edits =
        testing::Edits({Text("key_visible { channels { animation: 'shot' slot: 'a' ", place,
                             " } frame: ", frame_, " }")});
    v1::VisibleValue& value = *edits[0].mutable_key_visible()->add_values();
    value.set_path(channel_->path.property);
    value.mutable_numbers()->Add(wanted.numbers.begin(), wanted.numbers.end());
    if (wanted.numbers.empty()) value.set_name(wanted.name);
    description_ = edits[0].ShortDebugString();
    return sandbox_.Try(edits).status();
  }

  std::string RandomValue() {
    const v1::ChannelKind kind = channel_->channel().kind();
    if (kind == v1::CHANNEL_KIND_ID_CHOOSER) return "names: 'red'";
    if (model::HasNames(kind)) return "names: 'new'";
    if (model::IsDiscrete(kind)) return Text("values: ", dice_.Below(2));
    std::string values;
    for (int c = 0; c < channel_->channel().width(); ++c) {
      values += Text(" values: ", dice_.Between(0.5, 1.5));
    }
    return values;
  }

  testing::Sandbox& sandbox_;
  testing::Dice& dice_;
  model::BlockPtr shot_;
  double frame_;
  model::RecordPtr channel_;
  std::string description_;
};

class KeyVisible : public ::testing::TestWithParam<testing::Features> {
 protected:
  // Each trial starts from its stack as it was made.
  template <typename Run>
  void ForTrials(int trials_a_stack, Run run) {
    for (unsigned seed = 0; seed < 30; ++seed) {
      SCOPED_TRACE(Text("seed ", seed));
      testing::Sandbox sandbox;
      edit::Edits edits = MakeRandomStack(seed, GetParam()).edits;
      // A held strip shows its keys at frames where none can be set.
      for (v1::Edit& edit : edits) {
        if (edit.has_create_strip()) edit.mutable_create_strip()->mutable_strip()->clear_hold();
      }
      Must(sandbox.Try(edits));
      const model::Snapshot made = sandbox.snapshot();
      testing::Dice dice(seed);
      for (int i = 0; i < trials_a_stack; ++i) {
        Trial trial(sandbox, dice);
        if (trial.has_channel()) run(trial);
        sandbox.Restore(made);
      }
    }
    RecordProperty("solved", solved_);
    RecordProperty("refused", refused_);
  }

  void Check(const Trial& trial, const Shown& wanted, const absl::Status& status) {
    ++(status.ok() ? solved_ : refused_);
    if (status.ok()) return trial.ExpectShows(wanted);
    EXPECT_THAT(model::ReasonOf(status),
                ::testing::AnyOf(v1::ERROR_REASON_UNSOLVABLE, v1::ERROR_REASON_AMBIGUOUS))
        << status;
    EXPECT_FALSE(absl::IsInternal(status)) << status;
    refusals_ += Text(status.ToString(), "\n");
  }

  int solved_ = 0;
  int refused_ = 0;
  std::string refusals_;
};

TEST_P(KeyVisible, FindsAValueThatSomeKeysGive) {
  ForTrials(12, [&](Trial& trial) {
    if (const auto wanted = trial.Reachable()) Check(trial, *wanted, trial.KeyStrip(*wanted));
  });
  EXPECT_GT(solved_, 40);
  EXPECT_LT(refused_, solved_ / 10) << refusals_;
}

TEST_P(KeyVisible, ShowsAnyValueOrRefuses) {
  ForTrials(6, [&](Trial& trial) {
    const Shown wanted = trial.Nudged();
    Check(trial, wanted, trial.KeyLayer(wanted));
  });
  EXPECT_GT(solved_, 30) << refusals_;
}

INSTANTIATE_TEST_SUITE_P(RandomStacks, KeyVisible, ::testing::ValuesIn(testing::kFeatureSets),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace pegbar::tools
