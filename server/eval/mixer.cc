#include "server/eval/mixer.h"

#include <algorithm>

#include "server/eval/kernels/kernels.h"

namespace pegbar::eval {
namespace {

// A step works on one pose, and may use all those after it as scratch.
class Mixer {
 public:
  Mixer(const Program& program, const Performer& performer, double frame,
        const ClipPage* const* pages)
      : clips_(program.clips),
        figure_(performer.figure),
        rows_(performer.figure.rest.size()),
        hints_(performer.steps.need_euler_hints),
        frame_(frame),
        pages_(pages) {}

  void Apply(const Step& step, Row* pose) const {
    const float influence = InfluenceOf(step);
    if (influence == 0) return;
    if (!step.is_group) {
      Play(step.clip, step.mode, influence, pose);
      return;
    }
    Row* outcome = pose + rows_;
    if (step.mode == MixMode::kReplace) {
      std::copy_n(pose, rows_, outcome);
    } else {
      WriteNeutral(step.mode, outcome);
    }
    Fill(step, outcome);
    MixPose({step.outcome, outcome, step.mode, influence}, pose);
  }

 private:
  void Play(int index, MixMode mode, float weight, Row* pose) const {
    const Clip& clip = clips_[index];
    const ClipPage& page = *pages_[index];
    MixClip({clip.parts(), page.views.data(), page.start, clip.page_length(), clip.Hold(frame_),
             mode, weight, hints_},
            pose);
  }

  float InfluenceOf(const Step& step) const {
    if (step.influence_clip < 0) return step.influence;
    std::array<Row, 3> sampled{};
    Play(step.influence_clip, MixMode::kReplace, 1, sampled.data());
    return std::clamp(sampled[0].lane[0], 0.0F, 1.0F);
  }

  // The values that mixing in that mode leaves unchanged.
  void WriteNeutral(MixMode mode, Row* pose) const {
    const auto fill = [](Row* rows, size_t count, float value) {
      for (Row& row : std::span(rows, count)) std::ranges::fill(row.lane, value);
    };
    const bool multiplies = mode == MixMode::kMultiply;
    fill(pose, rows_, multiplies ? 1 : 0);
    for (Row* block = pose; block < pose + figure_.blocks * kRowsInBlock; block += kRowsInBlock) {
      fill(block + kRotationRow, 1, 1);
      fill(block + kRotationRow + 1, 3, 0);
      fill(block + kScaleRow, 3, multiplies || mode == MixMode::kCombine ? 1 : 0);
      fill(block + kEulerHintRow, 3, 0);
    }
  }

  // Goes on from `pose` with a group's own keys and then its children.
  void Fill(const Step& group, Row* pose) const {
    if (group.clip >= 0) Play(group.clip, MixMode::kReplace, 1, pose);
    if (!group.averages) {
      for (const Step& child : group.children) Apply(child, pose);
      return;
    }
    const Average average{.start = pose, .sums = pose + rows_, .weights = pose + 2 * rows_};
    Row* values = pose + 3 * rows_;
    std::fill(average.sums, values, Row{});
    for (const Step& child : group.children) {
      const float influence = InfluenceOf(child);
      if (influence == 0) continue;
      std::copy_n(pose, rows_, values);
      Fill(child, values);
      AddToAverage({child.outcome, values, MixMode::kReplace, influence}, average);
    }
    FinishAverage(group.children.front().outcome, group.divisor, average);
  }

  const std::vector<Clip>& clips_;
  const Figure& figure_;
  const size_t rows_;
  const bool hints_;
  const double frame_;
  const ClipPage* const* pages_;
};

}  // namespace

void MixLayers(const Program& program, const Performer& performer, double frame,
               const ClipPage* const* pages, Row* poses) {
  std::ranges::copy(performer.figure.rest, poses);
  const Mixer mixer(program, performer, frame, pages);
  for (const Step& step : performer.steps.list) mixer.Apply(step, poses);
}

}  // namespace pegbar::eval
