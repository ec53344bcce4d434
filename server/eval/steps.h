#ifndef PEGBAR_SERVER_EVAL_STEPS_H_
#define PEGBAR_SERVER_EVAL_STEPS_H_

#include <memory>
#include <vector>

#include "server/eval/clip.h"
#include "server/eval/track.h"

// A score compiled for one figure. A pose is mixed by running its steps.

namespace pegbar::eval {

class Placer;
struct Step;

using PosePtr = std::shared_ptr<const std::vector<Row>>;

// What a strip plays, where that makes a pose of its own.
struct Content {
  std::shared_ptr<const Clip> clip;
  std::vector<Step> layers;
  // Of an Animation: what it starts from. Otherwise null, and it starts as a group does.
  PosePtr start;
  bool overwrites_start = false;  // On every frame, it leaves nothing of that but its Euler hints.
  bool additive = false;
  std::vector<Conversion> conversions;  // To the skeleton of what plays it.
  Components components;                // That it gives.
  int spare_poses = 0;                  // That it needs beside its own.
};

// One strip's work. Either its clip carries the mask and is mixed straight onto the pose, or its
// content is mixed through `outcome`.
struct StripStep {
  model::Timing timing;
  MixMode mode = MixMode::kReplace;
  float influence = 1;
  ControlPtr keyed_influence;
  ControlPtr keyed_time;

  std::shared_ptr<const Clip> clip;

  std::shared_ptr<const Content> content;
  std::shared_ptr<const Outcome> outcome;
  std::shared_ptr<const Placer> placer;
  PosePtr reference;  // To divide out.

  const ScoreStrip* origin = nullptr;
};

// One layer's work.
struct Step {
  MixMode mode = MixMode::kReplace;
  bool per_component = false;
  float influence = 1;
  ControlPtr keyed_influence;
  Track track;
  std::vector<StripStep> strips;
  std::vector<Tie> ties;  // Of all that they write.

  // False: the strips carry the mask and are mixed straight onto the pose. True: they and the
  // children make a pose of their own, which is then mixed through `outcome`.
  bool is_group = false;
  Outcome outcome;
  std::vector<Step> children;
  bool averages = false;
  float divisor = 0;  // Of an average. 0 means the sum of the weights, or at least 1.
  ControlPtr keyed_choice;
  std::vector<int> chosen;  // For each value of that, the child that plays or -1.

  const ScoreLayer* origin = nullptr;
};

template <typename StepOrStrip>
float InfluenceOf(const StepOrStrip& step, double frame) {
  return step.keyed_influence ? step.keyed_influence->WeightAt(frame) : step.influence;
}

inline model::Timing::Moment MomentOf(const StripStep& strip, double frame) {
  return strip.keyed_time ? strip.timing.AtCurveValue(strip.keyed_time->At(frame))
                          : strip.timing.At(frame);
}

struct Steps {
  std::vector<Step> list;
  PosePtr start;
  Components components;  // That the layers which play write.
  int poses_needed = 1;   // At once.
  bool need_euler_hints = false;
  bool overwrite_start = false;  // As in Content.
  // All that were made, in that order, each with what it plays.
  std::vector<std::pair<const Source*, std::shared_ptr<const Clip>>> clips;
  size_t bytes = 0;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_STEPS_H_
