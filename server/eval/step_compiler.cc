#include "server/eval/step_compiler.h"

#include <algorithm>
#include <map>

#include "server/eval/conversion.h"
#include "server/eval/kernels/kernels.h"
#include "server/eval/mixer.h"
#include "server/eval/placement.h"
#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::eval {
namespace {

using model::Text;
using ContentPtr = std::shared_ptr<const Content>;

// What some steps write, and the spare poses that they need.
struct Needs {
  Components components;
  int spare_poses = 0;

  void Add(const Components& more, int poses) {
    components.insert(components.end(), more.begin(), more.end());
    spare_poses = std::max(spare_poses, poses);
  }
};

// One layer while its strips are compiled. Those that play the same share what they can.
struct LayerWork {
  const Playing& playing;
  const Mask& mask;
  MixMode mode;
  Needs needs;
  absl::flat_hash_map<const Source*, std::shared_ptr<const Clip>> clips;
  std::map<std::tuple<const Content*, const Name*, bool>, std::shared_ptr<const Outcome>> outcomes;
};

// Whether a layer always sets all of a pose, but for its Euler hints.
bool Overwrites(const Step& step, const PoseShape& shape) {
  if (step.is_group || !step.track.is_plain() || step.keyed_influence || step.influence != 1)
    return false;
  const StripStep& strip = step.strips.front();
  if (!strip.clip || strip.mode != MixMode::kReplace || strip.keyed_influence ||
      strip.influence != 1) {
    return false;
  }
  // A location, a rotation and a scale for each block.
  return shape.rows == shape.blocks * kRowsInBlock &&
         std::ranges::count_if(strip.clip->parts(), &Part::full) == 3L * shape.blocks;
}

class StepCompiler {
 public:
  StepCompiler(const Figure& figure, Workshop& workshop, const Steps* precedent)
      : figure_(figure),
        workshop_(workshop),
        precedent_(precedent),
        stack_(workshop.stack),
        pages_(workshop.snapshot) {}

  absl::StatusOr<Steps> Compile(const Source& top) && {
    ASSIGN_OR_RETURN(const std::shared_ptr<Content> content,
                     MakeContent(top, false, stack_.top_is_audible()));
    steps_.start = RestOf(*top.scope->outer);
    steps_.components = content->components;
    steps_.poses_needed = 1 + content->spare_poses;
    steps_.need_euler_hints |= !figure_.ties.empty();
    if (workshop_.from_identity || (!content->additive && content->conversions.empty())) {
      if (workshop_.from_identity) steps_.start = Identity();
      steps_.list = std::move(content->layers);
      steps_.overwrite_start = content->overwrites_start;
      return std::move(steps_);
    }
    // It plays as an Animation strip would.
    Step& step = steps_.list.emplace_back();
    step.track = Track::Plain();
    step.strips.push_back({.mode = content->additive ? MixMode::kCombine : MixMode::kReplace,
                           .content = content,
                           .outcome = Keep(MakeOutcome(figure_, content->components, Mask()))});
    ++steps_.poses_needed;
    return std::move(steps_);
  }

 private:
  std::shared_ptr<const Outcome> Keep(Outcome outcome) {
    steps_.bytes += sizeof(Part) * outcome.parts.size();
    return std::make_shared<const Outcome>(std::move(outcome));
  }

  PosePtr Keep(std::vector<Row> pose) {
    pose.resize(figure_.rest.size());
    pose.shrink_to_fit();
    SplitRotations(figure_.ties, pose.data());
    steps_.bytes += sizeof(Row) * pose.size();
    return std::make_shared<const std::vector<Row>>(std::move(pose));
  }

  PosePtr Identity() {
    if (identity_) return identity_;
    std::vector<Row> pose(figure_.rest.size());
    Mixer(figure_, true, pages_)
        .WriteNeutral(MixMode::kCombine, true, figure_.rest.data(), pose.data());
    return identity_ = Keep(std::move(pose));
  }

  // The figure's rest, in the terms of the scope's skeleton.
  PosePtr RestOf(const Scope& scope) {
    if (const auto known = rests_.find(&scope); known != rests_.end()) return known->second;
    PosePtr rest = scope.outer ? RestOf(*scope.outer) : Keep(figure_.rest);
    if (scope.outer) {
      if (const SkeletonChange change(scope, figure_); !change.inward.empty()) {
        std::vector<Row> converted = *rest;
        Convert(change.inward, false, converted.data());
        rest = Keep(std::move(converted));
      }
    }
    return rests_[&scope] = rest;
  }

  absl::StatusOr<ControlPtr> Own(const ScoreLayer& layer, const model::Id& owner,
                                 std::string_view path) {
    ASSIGN_OR_RETURN(ControlPtr control,
                     Control::Load(workshop_.snapshot, layer.animation().OwnChannel(owner, path)));
    if (control) steps_.bytes += control->Bytes();
    return control;
  }

  std::shared_ptr<const Clip> BindClip(const Source& source, const Mask& mask, bool per_component) {
    std::vector<model::RecordPtr> overruled;
    auto clip = std::make_shared<const Clip>(
        figure_, source.channels,
        Clip::Options{mask, per_component, workshop_.names, workshop_.snapshot.cache(), overruled});
    for (const model::RecordPtr& channel : overruled) {
      workshop_.warnings.push_back(
          Text(Describe(*source.scope->played.block, channel->key), " does not play: ",
               model::IsRotation(channel->path.role)
                   ? "the layer also keys that rotation in another way"
                   : "its path is also keyed by another kind of channel, or under another name"));
    }
    return clip;
  }

  std::shared_ptr<const Clip> MakeClip(const Source& source, const Mask& mask, bool per_component) {
    std::shared_ptr<const Clip> clip;
    if (precedent_) {
      const auto& [before, lent] = precedent_->clips[steps_.clips.size()];
      clip =
          lent->Rekeyed(before->channels, source.channels, workshop_.snapshot.overlay() != nullptr);
      if (!clip) clip = lent;
    } else {
      clip = BindClip(source, mask, per_component);
    }
    steps_.clips.emplace_back(&source, clip);
    steps_.need_euler_hints |= std::ranges::any_of(
        clip->parts(), [](const Part& p) { return p.form == Form::kEuler && p.partly_keyed; });
    steps_.bytes += clip->Bytes();
    return clip;
  }

  absl::StatusOr<std::shared_ptr<Content>> MakeContent(const Source& source, bool per_component,
                                                       bool audible) {
    auto content = std::make_shared<Content>();
    if (source.kind == Source::Kind::kKeys) {
      content->clip = MakeClip(source, Mask(), per_component);
      content->components = content->clip->components();
      return content;
    }
    Needs needs;
    RETURN_IF_ERROR(AddInOrder(stack_.LayersOf(source, audible), content->layers, needs));
    Tidy(needs.components);
    content->components = std::move(needs.components);
    content->spare_poses = needs.spare_poses;
    content->overwrites_start =
        !content->layers.empty() && Overwrites(content->layers[0], figure_.shape);
    if (source.kind == Source::Kind::kMeta) return content;
    SkeletonChange change(*source.scope, figure_);
    content->additive = source.scope->played.block->settings().animation().additive();
    content->start = content->additive ? Identity() : RestOf(*source.scope);
    content->components = change.Widen(figure_, std::move(content->components));
    content->conversions = std::move(change.outward);
    return content;
  }

  absl::StatusOr<ContentPtr> ContentOf(const Source& source, bool per_component, bool audible) {
    const std::tuple key(&source, per_component && source.kind == Source::Kind::kKeys, audible);
    if (const auto known = contents_.find(key); known != contents_.end()) return known->second;
    ASSIGN_OR_RETURN(const ContentPtr content, MakeContent(source, per_component, audible));
    steps_.bytes += sizeof(Content) + sizeof(int) * content->components.size() +
                    sizeof(Conversion) * content->conversions.size();
    return contents_[key] = content;
  }

  // The content's pose at one frame, with rest beneath it.
  absl::StatusOr<std::vector<Row>> Sample(const Content& content, MixMode mode, const Scope& around,
                                          double frame) {
    const size_t rows = figure_.rest.size();
    std::vector<Row> poses(rows * (1 + content.spare_poses));
    Mixer(figure_, true, pages_)
        .Render(content, mode, false, frame, RestOf(around)->data(), poses.data(),
                poses.data() + rows);
    RETURN_IF_ERROR(pages_.status());
    pages_.Trim();
    return poses;
  }

  // An additive one counts as combined onto rest.
  absl::StatusOr<PosePtr> ReferencePose(const Content& content, const Scope& around, double frame) {
    PosePtr& known = references_[{&content, frame}];
    if (known) return known;
    ASSIGN_OR_RETURN(std::vector<Row> pose, Sample(content, MixMode::kReplace, around, frame));
    if (!content.additive) return known = Keep(std::move(pose));
    std::vector<Row> combined = *RestOf(around);
    const Outcome outcome = MakeOutcome(figure_, content.components, Mask());
    SplitRotations(outcome.ties, pose.data());
    MixPose({outcome.parts, pose.data(), MixMode::kCombine, 1}, combined.data());
    JoinRotations(outcome.ties, combined.data());
    return known = Keep(std::move(combined));
  }

  absl::Status AddPlacer(const ScoreLayer& layer, const ScoreStrip& strip, StripStep& step) {
    const v1::Placement& settings = strip.settings().placement();
    const Skeleton& skeleton = layer.scope->skeleton;
    auto placer =
        std::make_shared<Placer>(settings, skeleton, skeleton.Find(strip.placed->path.joint),
                                 figure_.Find(*strip.placed)->transform);
    if (settings.travel() || settings.from_origin()) {
      const model::Timing& timing = strip.timing;
      const auto stance_at = [&](double frame) -> absl::StatusOr<Placer::Stance> {
        const std::tuple key(step.content.get(), strip.placed, step.mode, frame);
        if (const auto known = stances_.find(key); known != stances_.end()) return known->second;
        ASSIGN_OR_RETURN(const std::vector<Row> pose,
                         Sample(*step.content, step.mode, *layer.scope, frame));
        return stances_[key] = placer->StanceIn(pose.data());
      };
      ASSIGN_OR_RETURN(const Placer::Stance first, stance_at(timing.first));
      ASSIGN_OR_RETURN(const Placer::Stance last, stance_at(timing.first + timing.length));
      timing.reverse && !step.keyed_time ? placer->Measure(last, first)
                                         : placer->Measure(first, last);
    }
    steps_.bytes += sizeof(Placer);
    step.placer = std::move(placer);
    return absl::OkStatus();
  }

  absl::Status AddReference(const ScoreLayer& layer, const ScoreStrip& strip, StripStep& step) {
    step.reference = RestOf(*layer.scope);
    if (!strip.reference_pose) return absl::OkStatus();
    ASSIGN_OR_RETURN(const ContentPtr posed, ContentOf(*strip.reference_pose, false, true));
    const double frame = strip.settings().animation().reference_pose().frame();
    ASSIGN_OR_RETURN(step.reference, ReferencePose(*posed, *layer.scope, frame));
    const auto place_of = [&](int component) {
      const Property& property = *figure_.components[component];
      return model::IsRotation(property.role) ? -1 - property.transform : component;
    };
    absl::flat_hash_set<int> given;
    for (const int component : posed->components) given.insert(place_of(component));
    for (const int component : step.content->components) {
      const Property& property = *figure_.components[component];
      if (model::IsDiscrete(property.kind) || !given.insert(place_of(component)).second) continue;
      const bool whole = model::IsRotation(property.role) || property.width == 1;
      workshop_.warnings.push_back(Text(
          "the reference pose of ", Describe(layer.animation(), strip.record->key), " lacks ",
          model::Quoted(whole
                            ? property.path
                            : Text(property.path, "[", component - property.first_component, "]")),
          ", so rest is divided out of it"));
    }
    return absl::OkStatus();
  }

  std::shared_ptr<const Outcome> OutcomeOf(const ScoreStrip& strip, const Content& content,
                                           LayerWork& work) {
    auto& outcome = work.outcomes[{&content, strip.placed, strip.turned}];
    if (outcome) return outcome;
    Components components = content.components;
    if (strip.placed) {
      const Property& location = *figure_.Find(*strip.placed);
      for (int c = 0; c < 3; ++c) components.push_back(location.first_component + c);
      // What turns it about one axis may change all its angles.
      const Property* rotation = figure_.PosingRotation(location);
      if (rotation && (strip.turned || std::ranges::any_of(content.components, [&](int c) {
                         return figure_.components[c] == rotation;
                       }))) {
        components.push_back(rotation->whole());
      }
    }
    components =
        work.mask.Passing(InBlend(figure_, components, work.playing.layer->per_component()));
    work.needs.Add(components, 1 + content.spare_poses);
    return outcome = Keep(MakeOutcome(figure_, components, work.mask));
  }

  absl::StatusOr<StripStep> MakeStrip(const ScoreStrip& strip, LayerWork& work) {
    const ScoreLayer& layer = *work.playing.layer;
    const v1::Strip& settings = strip.settings();
    const bool own_mode = settings.mix_mode() != v1::MIX_MODE_UNSPECIFIED;
    StripStep step{.timing = strip.timing,
                   .mode = own_mode ? static_cast<MixMode>(settings.mix_mode()) : work.mode,
                   .influence = settings.influence(),
                   .origin = &strip};
    ASSIGN_OR_RETURN(step.keyed_influence, Own(layer, settings.id(), model::kStripInfluencePath));
    ASSIGN_OR_RETURN(step.keyed_time, Own(layer, settings.id(), model::kTimePath));
    if (strip.source->kind == Source::Kind::kKeys && !strip.placed) {
      std::shared_ptr<const Clip>& clip = work.clips[strip.source];
      if (!clip) {
        clip = MakeClip(*strip.source, work.mask, layer.per_component());
        work.needs.Add(clip->components(), 0);
      }
      step.clip = clip;
      return step;
    }
    ASSIGN_OR_RETURN(step.content,
                     ContentOf(*strip.source, layer.per_component(), work.playing.audible));
    step.outcome = OutcomeOf(strip, *step.content, work);
    if (strip.placed) RETURN_IF_ERROR(AddPlacer(layer, strip, step));
    if (step.content->start && !step.content->additive && step.mode == MixMode::kCombine) {
      RETURN_IF_ERROR(AddReference(layer, strip, step));
    }
    return step;
  }

  absl::Status AddStrips(LayerWork& work, Step& step) {
    const ScoreLayer& layer = *work.playing.layer;
    std::vector<const ScoreStrip*> strips;
    std::vector<ControlPtr> fades;
    for (const ScoreStrip& strip : layer.strips) {
      if (!stack_.Plays(strip, work.playing.audible)) continue;
      strips.push_back(&strip);
      ASSIGN_OR_RETURN(fades.emplace_back(), Own(layer, strip.settings().id(), model::kFadePath));
      ASSIGN_OR_RETURN(step.strips.emplace_back(), MakeStrip(strip, work));
      if (steps_.bytes > model::kMaxCompiledBytes) {
        return model::LimitExceeded("the strips of ", Describe(layer.animation()),
                                    " would take over 1 GiB to play");
      }
    }
    step.track = Track(strips, fades);
    step.ties = TiesOf(figure_, work.needs.components);
    if (step.track.has_overlaps()) work.needs.spare_poses += 2;
    for (const auto& [outer, inner] : step.track.averaged()) {
      workshop_.warnings.push_back(
          Text(Describe(layer.animation(), strips[inner]->record->key),
               " overlaps another without a fade, so the two are averaged; to play one over the "
               "other, give it a layer of its own"));
    }
    steps_.bytes += sizeof(Step) + sizeof(StripStep) * step.strips.size() + step.track.Bytes();
    return absl::OkStatus();
  }

  // A layer's strips and children, without its outcome. Those of a group play unmasked.
  absl::StatusOr<Step> MakeLayer(const Playing& playing, const Mask* mask_of_strips, Needs& needs) {
    const ScoreLayer& layer = *playing.layer;
    const v1::Layer& settings = layer.settings();
    Step step{.mode = static_cast<MixMode>(settings.mix_mode()),
              .per_component = layer.per_component(),
              .influence = settings.influence(),
              .is_group = mask_of_strips == nullptr,
              .origin = &layer};
    ASSIGN_OR_RETURN(step.keyed_influence, Own(layer, settings.id(), model::kInfluencePath));
    const Mask everything;
    LayerWork work{playing, step.is_group ? everything : *mask_of_strips,
                   step.is_group ? MixMode::kReplace : step.mode};
    RETURN_IF_ERROR(AddStrips(work, step));
    needs = std::move(work.needs);
    const std::vector<Playing> children = stack_.ChildrenOf(playing);
    step.averages = settings.child_mode() >= v1::CHILD_MODE_AVERAGE && !children.empty();
    RETURN_IF_ERROR(step.averages ? AddAveraged(layer, children, step, needs)
                                  : AddInOrder(children, step.children, needs));
    ASSIGN_OR_RETURN(step.keyed_choice,
                     Control::Load(workshop_.snapshot, stack_.KeyedChoice(layer)));
    if (step.keyed_choice) step.chosen = Choices(step.keyed_choice->channel(), children);
    Tidy(needs.components);
    return step;
  }

  // None means the lowest child.
  static std::vector<int> Choices(const model::Record& channel, std::span<const Playing> children) {
    std::vector<int> chosen = {children.empty() ? -1 : 0};
    for (const records::Choice& choice : channel.value.channel().choices()) {
      const auto child = std::ranges::find_if(
          children, [&](const Playing& c) { return c.layer->settings().id() == choice.name(); });
      chosen.push_back(child == children.end() ? -1 : static_cast<int>(child - children.begin()));
    }
    return chosen;
  }

  absl::Status AddInOrder(std::span<const Playing> layers, std::vector<Step>& steps, Needs& needs) {
    for (const Playing& playing : layers) {
      const ScoreLayer& layer = *playing.layer;
      ASSIGN_OR_RETURN(const Mask mask, Mask::Make(layer, figure_));
      Needs own;
      ASSIGN_OR_RETURN(Step step, MakeLayer(playing, layer.children.empty() ? &mask : nullptr, own));
      if (step.is_group) {
        own.components = mask.Passing(InBlend(figure_, own.components, step.per_component));
        step.outcome = MakeOutcome(figure_, own.components, mask);
        steps_.bytes += sizeof(Part) * step.outcome.parts.size();
      }
      needs.Add(own.components, own.spare_poses + (step.is_group ? 1 : 0));
      steps.push_back(std::move(step));
    }
    return absl::OkStatus();
  }

  // Each child has a weight wherever any has a channel. Three more poses hold the sums of values
  // and of weights, and one child's values.
  absl::Status AddAveraged(const ScoreLayer& parent, std::span<const Playing> children, Step& step,
                           Needs& needs) {
    if (parent.settings().child_mode() == v1::CHILD_MODE_AVERAGE_BY_COUNT) {
      step.divisor = static_cast<float>(children.size());
    }
    std::vector<Mask> masks;
    Needs all;
    for (const Playing& child : children) {
      Needs own;
      ASSIGN_OR_RETURN(masks.emplace_back(), Mask::Make(*child.layer, figure_));
      ASSIGN_OR_RETURN(step.children.emplace_back(), MakeLayer(child, nullptr, own));
      all.Add(masks.back().Passing(InBlend(figure_, own.components, step.per_component)),
              own.spare_poses);
    }
    Tidy(all.components);
    for (size_t i = 0; i < children.size(); ++i) {
      step.children[i].outcome = MakeOutcome(figure_, all.components, masks[i]);
      steps_.bytes += sizeof(Part) * step.children[i].outcome.parts.size();
    }
    needs.Add(all.components, all.spare_poses + 3);
    return absl::OkStatus();
  }

  const Figure& figure_;
  Workshop& workshop_;
  const Steps* const precedent_;
  const Stack& stack_;
  PageSet pages_;
  Steps steps_;
  PosePtr identity_;
  absl::flat_hash_map<const Scope*, PosePtr> rests_;
  std::map<std::tuple<const Source*, bool, bool>, ContentPtr> contents_;
  std::map<std::pair<const Content*, double>, PosePtr> references_;
  std::map<std::tuple<const Content*, const Name*, MixMode, double>, Placer::Stance> stances_;
};

}  // namespace

absl::StatusOr<Steps> CompileSteps(const Score& score, const Figure& figure, Workshop& workshop,
                                   const Steps* precedent) {
  return StepCompiler(figure, workshop, precedent).Compile(*score.top);
}

}  // namespace pegbar::eval
