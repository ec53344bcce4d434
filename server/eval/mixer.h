#ifndef PEGBAR_SERVER_EVAL_MIXER_H_
#define PEGBAR_SERVER_EVAL_MIXER_H_

#include "server/eval/page_set.h"
#include "server/eval/steps.h"

namespace pegbar::eval {

// Runs steps on a figure's poses. `spare` is room for as many more poses as they need. If a page
// cannot be loaded, the result is void and the page set says why.
class Mixer {
 public:
  Mixer(const Figure& figure, bool keep_euler_hints, PageSet& pages)
      : figure_(figure), rows_(figure.shape.rows), hints_(keep_euler_hints), pages_(pages) {}

  void Apply(const Step& step, double frame, Row* pose, Row* spare) const;

  // Writes the pose that a strip in that mode gives to mix onto `beneath`.
  void Render(const Content& content, MixMode mode, bool per_component, double frame,
              const Row* beneath, Row* pose, Row* spare) const;

  // The values that mixing in that mode leaves unchanged. Discrete ones are those beneath.
  void WriteNeutral(MixMode mode, bool per_component, const Row* beneath, Row* pose) const;

  // The rest are parts of those, by which an explanation retraces them.

  struct Strength {
    float weight;
    float fade;
  };
  // What Render starts from.
  void Begin(const Content& content, MixMode mode, bool per_component, const Row* beneath,
             Row* pose) const;
  void PlayClip(const Clip& clip, double frame, MixMode mode, Strength strength, Row* pose) const;
  // Writes what a strip with content mixes onto `beneath`.
  void RenderStrip(const Step& layer, const StripStep& strip, const model::Timing::Moment& moment,
                   const Row* beneath, Row* values, Row* spare) const;
  void PlayStrip(const Step& layer, const Track::Hit& hit, Strength strength, Row* pose,
                 Row* spare) const;
  void PlayStrips(const Step& layer, double frame, float weight, Row* pose, Row* spare) const;
  // What a group's own pose starts from.
  void Begin(const Step& group, const Row* beneath, Row* pose) const;
  // Goes on from `pose` with a group's own strips and then its children.
  void Fill(const Step& group, double frame, Row* pose, Row* spare) const;

 private:
  void MixOutcome(const Outcome& outcome, Row* values, MixMode mode, Strength strength,
                  Row* pose) const;
  void CrossFade(const Step& layer, const Track::Hits& hits, float weight, Row* pose,
                 Row* spare) const;
  void TakeAverage(const Step& group, double frame, Row* pose, Row* spare) const;

  const Figure& figure_;
  const size_t rows_;
  const bool hints_;
  PageSet& pages_;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_MIXER_H_
