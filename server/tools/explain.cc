#include "server/tools/explain.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "server/eval/mixer.h"
#include "server/model/cancellation.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/tools/probe.h"

namespace pegbar::tools {
namespace {

using eval::ScoreLayer;
using eval::ScoreStrip;
using eval::Step;
using eval::StripStep;
using model::Text;
using Pose = std::vector<eval::Row>;
using Line = v1::ExplanationStep;

constexpr int kMaxSteps = 5'000;

// Where the walk is.
struct Place {
  model::Referent animation;
  double frame;
  int depth = 0;

  Place Deeper() const { return {animation, frame, depth + 1}; }
};

void Silence(Line& line, v1::Silence silence, std::string reason) {
  line.set_silence(silence);
  line.set_reason(std::move(reason));
  line.clear_value();
}

bool Gives(const Line& line) { return line.silence() == v1::SILENCE_UNSPECIFIED; }

template <typename StepOrStrip, typename Origin>
const StepOrStrip* CompiledFrom(const Origin& origin, const std::vector<StepOrStrip>& steps) {
  const auto found = std::ranges::find(steps, &origin, &StepOrStrip::origin);
  return found == steps.end() ? nullptr : &*found;
}

class Explainer {
 public:
  Explainer(const model::Snapshot& snapshot, const Probe& probe)
      : probe_(probe),
        performer_(probe.performer()),
        cache_(snapshot.cache()),
        pages_(snapshot),
        mixer_(performer_.figure, performer_.steps.need_euler_hints, pages_),
        spare_(performer_.figure.rest.size() * (performer_.steps.poses_needed + 1)) {
    for (const std::string& name : probe.program().layout.names()) names_.CodeOf(name);
  }

  absl::StatusOr<Explanation> Run(double frame) && {
    const eval::Steps& steps = performer_.steps;
    v1::ExplainResponse& response = explanation_.response;
    Pose start = *steps.start;
    const std::vector<Step>* layers = &steps.list;
    if (!layers->empty() && !layers->front().origin) {
      const eval::Content& content = *layers->front().strips.front().content;
      start = *content.start;
      layers = &content.layers;
      response.add_warnings(
          content.additive
              ? "the animation is additive, so its outcome is combined onto rest"
              : "the animation is made for another skeleton, so its outcome is converted");
    }
    *response.mutable_rest() = probe_.Read(start);
    if (const auto& played = probe_.played()) {
      RETURN_IF_ERROR(
          AddLayers(performer_.score->top->layers, *layers, {*played, frame}, start).status());
    }
    Pose pose = *steps.start;
    for (const Step& step : steps.list) mixer_.Apply(step, frame, pose.data(), spare_.data());
    *response.mutable_value() = probe_.Read(pose);
    RETURN_IF_ERROR(pages_.status());
    response.mutable_warnings()->MergeFrom(probe_.program().layout.warnings());
    return std::move(explanation_);
  }

 private:
  absl::StatusOr<Line*> AddLine(const Place& place, const ScoreLayer& layer,
                                const model::RecordPtr& part) {
    RETURN_IF_ERROR(model::CheckCancelled());
    if (explanation_.response.steps_size() == kMaxSteps)
      return model::LimitExceeded("the explanation has over ", kMaxSteps,
                                  " steps; solo the layers of interest");
    explanation_.origins.push_back({place.animation, part});
    Line* line = explanation_.response.add_steps();
    line->set_depth(place.depth);
    *line->mutable_animation() = model::NameOf(*place.animation.block);
    line->set_layer(layer.settings().id());
    line->set_layer_name(layer.settings().name());
    line->set_strip(part->strip().id());
    line->set_strip_name(part->strip().name());
    line->set_frame(place.frame);
    return line;
  }

  // These take `pose` on as the evaluator does, and say whether anything gave to the property.

  absl::StatusOr<bool> AddLayers(std::span<const ScoreLayer> layers, const std::vector<Step>& steps,
                                 const Place& place, Pose& pose, const Step* parent = nullptr) {
    const Step* chosen = nullptr;
    if (parent && parent->keyed_choice) {
      const int child = parent->chosen[static_cast<size_t>(parent->keyed_choice->At(place.frame))];
      if (child >= 0) chosen = &steps[child];
    }
    const bool averaged = parent && parent->averages;
    bool gave = false;
    for (const ScoreLayer& layer : layers) {
      const Step* step = CompiledFrom(layer, steps);
      const bool passed_over =
          parent && (step ? parent->keyed_choice && step != chosen : !IsChosen(layer, *parent));
      Pose own = pose;
      ASSIGN_OR_RETURN(Line* const line, AddLine(place, layer, layer.record));
      RETURN_IF_ERROR(Weigh(layer, step, passed_over, place, *line));
      if (step && !passed_over) RETURN_IF_ERROR(PlayLayer(*step, averaged, place, own, *line));
      if (averaged && step && !Gives(*line) && line->weight() > 0)
        line->mutable_reason()->append(", so it counts in the average with the value beneath");
      *line->mutable_result() = probe_.Read(own);
      if (!averaged) pose = std::move(own);
      gave |= Gives(*line);
    }
    return gave;
  }

  static bool IsChosen(const ScoreLayer& child, const Step& parent) {
    return std::ranges::count(eval::Stack().ChildrenOf({parent.origin, true}), &child,
                              &eval::Playing::layer) > 0;
  }

  // Fills in the layer's settings, and what in them silences it.
  absl::Status Weigh(const ScoreLayer& layer, const Step* step, bool passed_over,
                     const Place& place, Line& line) const {
    ASSIGN_OR_RETURN(const eval::Mask mask, eval::Mask::Make(layer, performer_.figure));
    line.set_mix_mode(layer.settings().mix_mode());
    line.set_influence(step ? eval::InfluenceOf(*step, place.frame) : layer.settings().influence());
    line.set_mask(probe_.WeightIn(mask));
    line.set_weight(line.influence() * line.mask());
    if (!probe_.Concerns(layer) && !(step && Widens(*step))) {
      SayWhyAbsent(layer, place, line);
    } else if (!step && layer.settings().mute()) {
      Silence(line, v1::SILENCE_MUTED, "the layer is muted");
    } else if (passed_over) {
      Silence(line, v1::SILENCE_NOT_CHOSEN, "its parent plays another child");
    } else if (!step) {
      Silence(line, v1::SILENCE_VIEW, "your view mutes it, or solos another layer");
    } else if (line.influence() == 0) {
      Silence(line, v1::SILENCE_ZERO_INFLUENCE,
              step->keyed_influence ? "the layer's influence is keyed to 0 here"
                                    : "the layer's influence is 0");
    } else if (line.mask() == 0) {
      Silence(line, v1::SILENCE_MASKED, "the layer's mask leaves it out");
    }
    return absl::OkStatus();
  }

  // A change of skeleton may have an instance give what it does not key.
  bool Widens(const StripStep& strip) const {
    return strip.content && probe_.Concerns(strip.content->components);
  }
  bool Widens(const Step& layer) const {
    const auto widens = [&](const auto& part) { return Widens(part); };
    return std::ranges::any_of(layer.strips, widens) || std::ranges::any_of(layer.children, widens);
  }

  // The problem of a channel that has the property's path where it is stored, but gets nowhere.
  absl::Status Unbound(const ScoreLayer& layer, int depth = 0) const {
    for (const ScoreStrip& strip : layer.strips) {
      for (const eval::BoundChannel& channel : strip.source->channels) {
        if (channel.name->path.property == probe_.path().property)
          RETURN_IF_ERROR(channel.name->problem);
      }
      if (depth > 0) continue;
      for (const ScoreLayer& inner : strip.source->layers) RETURN_IF_ERROR(Unbound(inner, 1));
    }
    return absl::OkStatus();
  }

  // Whether a strip of the layer, within `reach` of the frame, has a placeholder for its source.
  static bool SayIfMissing(const ScoreLayer& layer, const Place& place, double reach, Line& line) {
    for (const model::RecordPtr& record : layer.animation().StripsOf(layer.settings().id())) {
      const v1::Strip& strip = record->strip();
      if (!strip.has_animation() || (strip.has_start() && strip.start() > place.frame + reach) ||
          (strip.has_end() && strip.end() < place.frame - reach))
        continue;
      const auto source = model::Follow(place.animation.snapshot, strip.animation().source());
      if (!source.ok() || !source->block->is_placeholder()) continue;
      Silence(line, v1::SILENCE_SOURCE_MISSING, model::DescribeAbsence(*source->block));
      return true;
    }
    return false;
  }

  void SayWhyAbsent(const ScoreLayer& layer, const Place& place, Line& line) const {
    if (SayIfMissing(layer, place, HUGE_VAL, line)) return;
    if (const absl::Status problem = Unbound(layer); !problem.ok())
      return Silence(line, v1::SILENCE_UNBOUND,
                     Text("its channel does not play: ", problem.message()));
    Silence(line, v1::SILENCE_NO_CHANNEL, "nothing in the layer keys it");
  }

  // A child that is averaged goes on from the pose, whatever its mode and weight.
  absl::Status PlayLayer(const Step& step, bool averaged, const Place& place, Pose& pose,
                         Line& line) {
    Pose made = pose;
    if (step.is_group && !averaged) mixer_.Begin(step, pose.data(), made.data());
    if (Gives(line)) RETURN_IF_ERROR(AddContents(step, place.Deeper(), made, line));
    if (step.is_group && Gives(line)) {
      mixer_.Fill(step, place.frame, made.data(), spare_.data());
      *line.mutable_value() = probe_.Read(made);
    }
    if (averaged) {
      pose = std::move(made);
    } else {
      mixer_.Apply(step, place.frame, pose.data(), spare_.data());
    }
    return absl::OkStatus();
  }

  absl::Status AddContents(const Step& step, const Place& place, Pose pose, Line& line) {
    const ScoreLayer& layer = *step.origin;
    const eval::Track::Hits hits =
        step.track.is_plain() ? eval::Track::Hits{{0, place.frame, 1}} : step.track.At(place.frame);
    bool gave = false;
    const Line* silent = nullptr;
    for (const ScoreStrip& strip : layer.strips) {
      const auto hit = std::ranges::find(
          hits, &strip, [&](const auto& h) { return step.strips[h.strip].origin; });
      const bool covers = strip.timing.start <= place.frame && place.frame <= strip.timing.end;
      if (hit == hits.end() && !(covers && probe_.Concerns(strip))) continue;
      ASSIGN_OR_RETURN(Line* const own, AddLine(place, layer, strip.record));
      own->set_mix_mode(strip.settings().mix_mode() == v1::MIX_MODE_UNSPECIFIED && !step.is_group
                            ? layer.settings().mix_mode()
                            : std::max(strip.settings().mix_mode(), v1::MIX_MODE_REPLACE));
      Pose mixed = pose;
      if (hit == hits.end()) {
        SayWhyIdle(strip, step, place, *own);
      } else {
        RETURN_IF_ERROR(PlayStrip(step, *hit, hits.size() > 1, place, mixed, line, *own));
      }
      *own->mutable_result() = probe_.Read(std::move(mixed));
      gave |= Gives(*own);
      if (!Gives(*own) && own->silence() != v1::SILENCE_NO_CHANNEL) silent = own;
      if (hits.size() == 1 && own->has_value()) *line.mutable_value() = own->value();
    }
    if (!layer.children.empty()) {
      mixer_.PlayStrips(step, place.frame, 1, pose.data(), spare_.data());
      ASSIGN_OR_RETURN(const bool child_gave,
                       AddLayers(layer.children, step.children, place, pose, &step));
      if (!gave && !child_gave)
        Silence(line, v1::SILENCE_NOTHING_PLAYS, "nothing within the layer gives it here");
    } else if (!gave && silent) {
      Silence(line, silent->silence(), silent->reason());
    } else if (!gave && !SayIfMissing(layer, place, 0, line)) {
      Silence(line, v1::SILENCE_OUT_OF_RANGE,
              Text("no strip that keys it lies on frame ", place.frame));
    }
    return absl::OkStatus();
  }

  static void SayWhyIdle(const ScoreStrip& strip, const Step& layer, const Place& place,
                         Line& line) {
    line.set_influence(strip.settings().influence());
    const auto takes_over = [&](const StripStep& other) {
      return other.origin != &strip && other.timing.start == place.frame;
    };
    if (!CompiledFrom(strip, layer.strips)) {
      strip.settings().mute() ? Silence(line, v1::SILENCE_MUTED, "the strip is muted")
                              : Silence(line, v1::SILENCE_VIEW, "your view solos another layer");
    } else if (strip.timing.end == place.frame && std::ranges::any_of(layer.strips, takes_over)) {
      Silence(line, v1::SILENCE_OUT_OF_RANGE,
              "the strip ends on the frame on which the next starts");
    } else {
      Silence(line, v1::SILENCE_FADED_OUT, "the strip's fade is 0 here");
    }
  }

  absl::Status PlayStrip(const Step& layer, const eval::Track::Hit& hit, bool crosses,
                         const Place& place, Pose& pose, const Line& of_layer, Line& line) {
    const StripStep& step = layer.strips[hit.strip];
    const ScoreStrip& strip = *step.origin;
    const model::Timing::Moment moment = eval::MomentOf(step, hit.frame);
    line.set_source_frame(moment.frame);
    line.set_repeat(static_cast<int64_t>(std::clamp(moment.cycle, -1e18, 1e18)));
    line.set_held(hit.frame != place.frame);
    line.set_influence(eval::InfluenceOf(step, hit.frame));
    line.set_fade(hit.fade);
    line.set_weight(line.influence() * hit.fade * (layer.is_group ? 1 : of_layer.weight()));
    if (!probe_.Concerns(strip) && !Widens(step)) {
      Silence(line, v1::SILENCE_NO_CHANNEL, "nothing in the strip keys it");
    } else if (line.influence() == 0) {
      Silence(line, v1::SILENCE_ZERO_INFLUENCE,
              step.keyed_influence ? "the strip's influence is keyed to 0 here"
                                   : "the strip's influence is 0");
    } else {
      RETURN_IF_ERROR(AddSource(layer, step, moment, place, pose, line));
    }
    mixer_.PlayStrip(layer, hit,
                     {layer.is_group ? 1 : of_layer.influence(), crosses ? 1 : hit.fade},
                     pose.data(), spare_.data());
    return absl::OkStatus();
  }

  absl::Status AddSource(const Step& layer, const StripStep& step,
                         const model::Timing::Moment& moment, const Place& place,
                         const Pose& beneath, Line& line) {
    const ScoreStrip& strip = *step.origin;
    std::vector<eval::BoundChannel> channels;
    for (const eval::BoundChannel& channel : strip.source->channels) {
      if (probe_.Concerns(performer_.figure.Find(*channel.name), std::nullopt))
        channels.push_back(channel);
      if (probe_.Concerns(channel)) explanation_.origins.back().channels.push_back(channel.record);
    }
    Pose start = beneath;
    const eval::Content keys;
    mixer_.Begin(step.content ? *step.content : keys, step.mode, layer.per_component,
                 beneath.data(), start.data());
    Pose values = start;
    if (step.clip) {
      // The strip's own clip carries the mask.
      std::vector<model::RecordPtr> overruled;
      const eval::Mask everything;
      clips_.emplace_back(
          performer_.figure, channels,
          eval::Clip::Options{everything, layer.per_component, names_, cache_, overruled});
      mixer_.PlayClip(clips_.back(), moment.frame, eval::MixMode::kReplace, {1, 1}, values.data());
    } else {
      mixer_.RenderStrip(layer, step, moment, beneath.data(), values.data(), spare_.data());
    }
    *line.mutable_value() = probe_.Read(std::move(values));
    const bool placed = probe_.IsPlacedBy(strip);
    const eval::Components& unmasked =
        step.clip ? clips_.back().components() : step.content->components;
    const bool has_it = placed || probe_.Concerns(unmasked);
    if (has_it && !placed && !layer.is_group) {
      // The mask may pass only other components of the property than the strip has.
      ASSIGN_OR_RETURN(const eval::Mask mask, eval::Mask::Make(*layer.origin, performer_.figure));
      if (!probe_.Concerns(step.clip ? step.clip->components()
                                     : mask.Passing(eval::InBlend(performer_.figure, unmasked,
                                                                  layer.per_component)))) {
        Silence(line, v1::SILENCE_MASKED, "the layer's mask leaves out what the strip keys of it");
        return absl::OkStatus();
      }
    }
    if (strip.source->kind == eval::Source::Kind::kKeys) {
      if (!has_it)
        Silence(line, v1::SILENCE_UNBOUND,
                "its channel loses to another that writes the same path");
      return absl::OkStatus();
    }
    Place within{place.animation, moment.frame, place.depth + 1};
    if (strip.settings().has_animation()) {
      ASSIGN_OR_RETURN(within.animation, model::Follow(place.animation.snapshot,
                                                       strip.settings().animation().source()));
    }
    ASSIGN_OR_RETURN(const bool gave,
                     AddLayers(strip.source->layers, step.content->layers, within, start));
    // An instance gives its rest for a channel of an unmuted layer, even where that plays nothing.
    if (strip.settings().has_animation() ? !has_it : !gave && !placed)
      Silence(line, v1::SILENCE_NOTHING_PLAYS, "nothing within the strip gives it here");
    return absl::OkStatus();
  }

  const Probe& probe_;
  const eval::Performer& performer_;
  model::Cache& cache_;
  eval::PageSet pages_;
  const eval::Mixer mixer_;
  Pose spare_;
  eval::NameTable names_;
  std::deque<eval::Clip> clips_;  // The pages know them by address.
  Explanation explanation_;
};

}  // namespace

absl::StatusOr<Explanation> Explain(const model::Snapshot& snapshot,
                                    const v1::ExplainRequest& request) {
  RETURN_IF_ERROR(model::CheckFrame(request.frame(), "the frame"));
  ASSIGN_OR_RETURN(const Probe probe, Probe::Find(snapshot, request.query(), request.path()));
  return Explainer(snapshot, probe).Run(probe.performer().OwnFrame(request.frame()));
}

}  // namespace pegbar::tools
