#include "server/eval/mixer.h"

#include <algorithm>

#include "server/eval/kernels/kernels.h"
#include "server/eval/placement.h"

namespace pegbar::eval {
namespace {

void FillRows(Row* rows, size_t count, float value) {
  for (Row& row : std::span(rows, count)) std::ranges::fill(row.lane, value);
}

}  // namespace

void Mixer::WriteNeutral(MixMode mode, bool per_component, const Row* beneath, Row* pose) const {
  const PoseShape& shape = figure_.shape;
  const bool multiplies = mode == MixMode::kMultiply;
  FillRows(pose, rows_, multiplies ? 1 : 0);
  for (Row* block = pose; block < pose + shape.blocks * kRowsInBlock; block += kRowsInBlock) {
    FillRows(block + kRotationRow, 1, 1);
    FillRows(block + kRotationRow + 1, 3, 0);
    FillRows(block + kScaleRow, 3, multiplies || mode == MixMode::kCombine ? 1 : 0);
    FillRows(block + kEulerHintRow, 3, 0);
  }
  std::copy(beneath + shape.discrete, beneath + shape.separate, pose + shape.discrete);
  if (mode == MixMode::kCombine) {
    for (const int row : figure_.quaternion_rows) FillRows(pose + row, 1, 1);
  }
  // Where they are left unsettled, the numbers become those of no rotation when next read.
  for (const Tie& tie : figure_.ties) {
    FillRows(pose + tie.settled_row, 4, 0);
    if (per_component) FillRows(pose + tie.settled_row, 1, 1);
  }
}

void Mixer::PlayClip(const Clip& clip, double frame, MixMode mode, Strength strength,
                     Row* pose) const {
  const double held = clip.Hold(frame);
  const ClipPage* page = pages_.Find(clip, held);
  if (!page) return;
  SplitRotations(clip.ties(), pose);
  MixClip({clip.parts(), page->views.data(), page->start, clip.page_length(), clip.pages_in_frame(),
           page->arc_terms, held, mode, strength.weight, strength.fade, hints_},
          pose);
  JoinRotations(clip.ties(), pose);
}

void Mixer::MixOutcome(const Outcome& outcome, Row* values, MixMode mode, Strength strength,
                       Row* pose) const {
  SplitRotations(outcome.ties, values);
  SplitRotations(outcome.ties, pose);
  MixPose({outcome.parts, values, mode, strength.weight, strength.fade, hints_}, pose);
  JoinRotations(outcome.ties, pose);
}

void Mixer::Begin(const Content& content, MixMode mode, bool per_component, const Row* beneath,
                  Row* pose) const {
  if (content.start || mode == MixMode::kReplace) {
    std::copy_n(content.start ? content.start->data() : beneath, rows_, pose);
  } else {
    WriteNeutral(mode, per_component, beneath, pose);
  }
}

void Mixer::Begin(const Step& group, const Row* beneath, Row* pose) const {
  if (group.mode == MixMode::kReplace) {
    std::copy_n(beneath, rows_, pose);
  } else {
    WriteNeutral(group.mode, group.per_component, beneath, pose);
  }
}

void Mixer::Render(const Content& content, MixMode mode, bool per_component, double frame,
                   const Row* beneath, Row* pose, Row* spare) const {
  if (hints_ || !content.overwrites_start) Begin(content, mode, per_component, beneath, pose);
  if (content.clip) PlayClip(*content.clip, frame, MixMode::kReplace, {1, 1}, pose);
  for (const Step& layer : content.layers) Apply(layer, frame, pose, spare);
  if (!content.conversions.empty()) Convert(content.conversions, content.additive, pose);
}

void Mixer::RenderStrip(const Step& layer, const StripStep& strip,
                        const model::Timing::Moment& moment, const Row* beneath, Row* values,
                        Row* spare) const {
  Render(*strip.content, strip.mode, layer.per_component, moment.frame, beneath, values, spare);
  if (strip.placer) strip.placer->Apply(moment.cycle, values);
  if (!strip.reference) return;
  SplitRotations(strip.outcome->ties, values);
  DivideOut(strip.outcome->parts, strip.reference->data(), hints_, values);
}

void Mixer::PlayStrip(const Step& layer, const Track::Hit& hit, Strength strength, Row* pose,
                      Row* spare) const {
  const StripStep& strip = layer.strips[hit.strip];
  strength.weight *= InfluenceOf(strip, hit.frame);
  if (strength.weight == 0) return;
  const model::Timing::Moment moment = MomentOf(strip, hit.frame);
  if (strip.clip) {
    PlayClip(*strip.clip, moment.frame, strip.mode, strength, pose);
    return;
  }
  RenderStrip(layer, strip, moment, pose, spare, spare + rows_);
  MixOutcome(*strip.outcome, spare, strip.mode, strength, pose);
}

void Mixer::CrossFade(const Step& layer, const Track::Hits& hits, float weight, Row* pose,
                      Row* spare) const {
  Row* beneath = spare;
  Row* next = spare + rows_;
  spare += 2 * rows_;
  SplitRotations(layer.ties, pose);
  std::copy_n(pose, rows_, beneath);
  float total = 0;
  float greatest = 0;
  for (const Track::Hit& hit : hits) {
    const bool first = total == 0;
    total += hit.fade;
    // The last strip may use up the pose beneath, if nothing of that is to remain.
    Row* mixed = &hit == &hits.back() && total >= 1 ? beneath : next;
    if (first) mixed = pose;
    if (mixed == next) std::copy_n(beneath, rows_, next);
    PlayStrip(layer, hit, {weight, 1}, mixed, spare);
    SplitRotations(layer.ties, mixed);
    if (!first)
      BlendPoses({figure_.shape, mixed, hit.fade / total, hit.fade > greatest, hints_}, pose);
    greatest = std::max(greatest, hit.fade);
  }
  // Fades that add up to 1 may fall short by rounding.
  if (const float left = 1 - total; left > 2e-7F) {
    BlendPoses({figure_.shape, beneath, left, left > greatest, hints_}, pose);
  }
  JoinRotations(layer.ties, pose);
}

void Mixer::PlayStrips(const Step& layer, double frame, float weight, Row* pose, Row* spare) const {
  if (layer.track.is_plain()) {
    PlayStrip(layer, {0, frame, 1}, {weight, 1}, pose, spare);
    return;
  }
  const Track::Hits hits = layer.track.At(frame);
  if (hits.size() == 1) PlayStrip(layer, hits[0], {weight, hits[0].fade}, pose, spare);
  if (hits.size() > 1) CrossFade(layer, hits, weight, pose, spare);
}

void Mixer::TakeAverage(const Step& group, double frame, Row* pose, Row* spare) const {
  const Outcome& averaged = group.children.front().outcome;
  const Average average{.start = pose, .sums = spare, .weights = spare + rows_};
  Row* values = spare + 2 * rows_;
  std::fill(spare, values, Row{});
  SplitRotations(averaged.ties, pose);
  for (const Step& child : group.children) {
    const float influence = InfluenceOf(child, frame);
    if (influence == 0) continue;
    std::copy_n(pose, rows_, values);
    Fill(child, frame, values, values + rows_);
    SplitRotations(averaged.ties, values);
    AddToAverage({child.outcome.parts, values, MixMode::kReplace, influence}, average);
  }
  FinishAverage(averaged.parts, group.divisor, average);
  JoinRotations(averaged.ties, pose);
}

void Mixer::Fill(const Step& group, double frame, Row* pose, Row* spare) const {
  PlayStrips(group, frame, 1, pose, spare);
  if (group.averages) {
    TakeAverage(group, frame, pose, spare);
  } else if (group.keyed_choice) {
    const int child = group.chosen[static_cast<size_t>(group.keyed_choice->At(frame))];
    if (child >= 0) Apply(group.children[child], frame, pose, spare);
  } else {
    for (const Step& child : group.children) Apply(child, frame, pose, spare);
  }
}

void Mixer::Apply(const Step& step, double frame, Row* pose, Row* spare) const {
  const float influence = InfluenceOf(step, frame);
  if (influence == 0) return;
  if (!step.is_group) {
    PlayStrips(step, frame, influence, pose, spare);
    return;
  }
  Begin(step, pose, spare);
  Fill(step, frame, spare, spare + rows_);
  MixOutcome(step.outcome, spare, step.mode, {influence, 1}, pose);
}

}  // namespace pegbar::eval
