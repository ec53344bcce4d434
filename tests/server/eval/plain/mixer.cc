#include "tests/server/eval/plain/mixer.h"

#include <algorithm>

#include "tests/server/eval/plain/keys.h"
#include "tests/support/status.h"

namespace pegbar::plain {
namespace {

using model::Role;

// What layers have made of a rotation has all its angles.
void Join(const Components& more, Components& has) {
  has.numbers |= more.numbers;
  if (more.any()) has.angles.set();
}

double Influence(const std::optional<Channel>& keys, double frame, double setting) {
  return keys ? std::clamp(CurveAt(*keys, frame), 0.0, 1.0) : setting;
}

// Without a frame, all that may play at some frame.
std::vector<const Layer*> PlayingChildren(const Layer& layer, std::optional<double> frame) {
  const bool chooses =
      layer.settings.child_mode() == v1::CHILD_MODE_CHOICE && (frame || !layer.choice);
  const std::string chosen =
      layer.choice && frame ? NameAt(*layer.choice, *frame) : layer.settings.chosen_child();
  std::vector<const Layer*> children;
  for (const Layer& child : layer.children) {
    if (child.settings.mute()) continue;
    if (!chooses || (chosen.empty() ? children.empty() : child.settings.id() == chosen)) {
      children.push_back(&child);
    }
  }
  return children;
}

// The property as it is within a source, where it has the path `inner`.
Property Within(const Source& source, Property property, model::Path inner) {
  if (const auto conversion = ConversionOf(source, inner)) {
    property.rest = Moved(property, conversion->inverse(), property.rest);
  }
  if (IsRotation(inner.role) && inner.role != property.path.role) {
    inner = testing::Must(model::ParsePath(TransformPath(inner.Owner(), property.path.role)));
  }
  property.path = std::move(inner);
  return property;
}

// What a source has before any of its channels have played.
Value StartOf(const Source& source, const Property& property, Mixing mixing, const Value& beneath) {
  if (source.type != Source::Type::kAnimation) return Start(property, mixing, beneath);
  return source.is_additive ? Start(property, {v1::MIX_MODE_COMBINE, true}, property.rest)
                            : property.rest;
}

}  // namespace

Value Mixer::Play(const Source& animation, double frame) const {
  const Value& rest = property_.rest;
  const Given given = Give(animation, {}, frame, rest);
  if (!animation.is_additive) return given.value;
  return Mix(property_, {v1::MIX_MODE_COMBINE}, rest, given, Weights(rest.numbers.size(), 1));
}

std::optional<Mixer> Mixer::Enter(const Source& source) const {
  const auto inner = source.inner_paths.find(NameOf(property_.path));
  if (inner == source.inner_paths.end()) return std::nullopt;
  const auto find = [this, &source](const model::Path& path) {
    return Within(source, scope_.find(source.OuterPath(path).value_or(path)), path);
  };
  return Mixer({source.joints, source.up_axis, find}, Within(source, property_, inner->second),
               rounding_);
}

// Random masks never tell a rotation's components, or its ways of writing, apart.
Weights Mixer::MaskOf(const Layer& layer) const {
  const model::Path& path = property_.path;
  Weights mask(property_.rest.numbers.size(), layer.mask.empty() ? 1 : 0);
  for (int entry = 0; entry < std::ssize(layer.mask); ++entry) {
    for (int c = 0; c < std::ssize(mask); ++c) {
      if (layer.mask[entry].TakesIn(
              {layer.slot, scope_.joints.get(), path.property, path.joint, c})) {
        mask[c] = layer.settings.mask(entry).weight();
      }
    }
  }
  return mask;
}

Weights Mixer::WeightsOf(const Layer& layer, double frame) const {
  const double influence =
      rounding_.Weight(Influence(layer.influence, frame, layer.settings.influence()));
  Weights weights = MaskOf(layer);
  for (double& weight : weights) weight *= influence;
  return weights;
}

Components Mixer::Has(const Layer& layer) const {
  Components has;
  if (layer.settings.mute()) return has;
  for (const Strip& strip : layer.strips) {
    const Components own = Has(strip.source, layer.per_component());
    Join(own, has);
    const v1::MixMode mode =
        strip.settings.mix_mode() ? strip.settings.mix_mode() : layer.settings.mix_mode();
    if (own.any() && mode == v1::MIX_MODE_COMBINE && property_.path.role == Role::kQuaternion) {
      has.numbers.set();
    }
    if (Places(strip, own.any())) Join({.numbers = std::bitset<64>().set()}, has);
  }
  for (const Layer* child : PlayingChildren(layer, std::nullopt)) Join(Has(*child), has);
  const Weights mask = MaskOf(layer);
  if (std::ranges::max(mask) == 0) return {};
  for (size_t c = 0; c < has.numbers.size(); ++c) {
    if (c >= mask.size() || mask[c] == 0) has.numbers.reset(c);
  }
  if (has.any() && property_.kind == Kind::kRotation && !layer.per_component()) has.numbers.set();
  return has;
}

Components Mixer::Has(const Source& source, bool per_component) const {
  const std::optional<Mixer> inner = Enter(source);
  if (!inner) return {};
  if (source.type == Source::Type::kKeys) {
    const Property& property = inner->property_;
    return KeyedComponents(source.channels.at(NameOf(property.path)), property, per_component);
  }
  Components has;
  for (const Layer& layer : source.layers) Join(inner->Has(layer), has);
  const auto conversion = ConversionOf(source, inner->property_.path);
  if (has.any() && property_.path.role != Role::kScale && conversion &&
      !conversion->linear().isDiagonal()) {
    has.numbers.set();
  }
  return has;
}

Value Mixer::Apply(const Layer& layer, double frame, const Value& beneath) const {
  if (layer.settings.mute()) return beneath;
  const Mixing mixing{layer.settings.mix_mode(), layer.per_component()};
  const Weights weights = WeightsOf(layer, frame);
  if (layer.children.empty()) return MixStrips(layer, mixing.mode, weights, frame, beneath);
  const Given outcome{Fill(layer, frame, Start(property_, mixing, beneath)), Has(layer)};
  return rounding_.Whole(property_, Mix(property_, mixing, beneath, outcome, weights));
}

// A layer's own strips and then its children, without its own mode and weight.
Value Mixer::Fill(const Layer& layer, double frame, const Value& start) const {
  const Weights full(start.numbers.size(), 1);
  Value value = MixStrips(layer, v1::MIX_MODE_REPLACE, full, frame, start);
  const std::vector<const Layer*> children = PlayingChildren(layer, frame);
  if (layer.settings.child_mode() < v1::CHILD_MODE_AVERAGE) {
    for (const Layer* child : children) value = Apply(*child, frame, value);
    return value;
  }
  if (children.empty()) return value;
  std::vector<Weighted> parts;
  parts.reserve(children.size());
  for (const Layer* child : children) {
    parts.push_back({Fill(*child, frame, value), WeightsOf(*child, frame)});
  }
  return Average(property_, layer.per_component(), value, parts,
                 layer.settings.child_mode() == v1::CHILD_MODE_AVERAGE_BY_COUNT);
}

Value Mixer::MixStrips(const Layer& layer, v1::MixMode mode, const Weights& weights, double frame,
                       const Value& beneath) const {
  std::vector<Weighted> parts;
  bool changes = false;
  for (const auto& [strip, at, fade] : StripsAt(layer, frame)) {
    const v1::Strip& settings = strip->settings;
    const Mixing mixing{settings.mix_mode() ? settings.mix_mode() : mode, layer.per_component()};
    const double influence = rounding_.Weight(
        Influence(strip->influence, at, settings.has_influence() ? settings.influence() : 1));
    Weights own = weights;
    for (double& weight : own) weight *= influence;
    Given given = Give(*strip, mixing, at, beneath);
    given.value = rounding_.Whole(property_, given.value);
    const Value mixed = Mix(property_, mixing, beneath, given, own);
    changes |= fade > 0 && (mixed.numbers != beneath.numbers || mixed.name != beneath.name ||
                            mixed.angles != beneath.angles || mixed.turn != beneath.turn);
    parts.push_back({mixed, Weights(own.size(), rounding_.Weight(fade))});
  }
  // A rotation that does not change keeps its numbers and its sign.
  if (!changes) return beneath;
  return rounding_.Whole(property_, CrossFade(property_, layer.per_component(), beneath, parts));
}

Given Mixer::Give(const Strip& strip, Mixing mixing, double frame, const Value& beneath) const {
  const SourceTime time = SourceTimeOf(strip, frame);
  Given given = Give(strip.source, mixing, time.frame, beneath);
  if (Places(strip, given.has.any())) Place(strip, mixing, time.repeats, given);
  if (mixing.mode == v1::MIX_MODE_COMBINE && strip.source.type == Source::Type::kAnimation &&
      !strip.source.is_additive) {
    const double pose_frame = strip.settings.animation().reference_pose().frame();
    const Value reference =
        strip.reference_pose ? Play(*strip.reference_pose, pose_frame) : property_.rest;
    given.value = DivideOut(property_, mixing.per_component, given.value,
                            rounding_.Whole(property_, reference));
  }
  return given;
}

Given Mixer::Give(const Source& source, Mixing mixing, double frame, const Value& beneath) const {
  const std::optional<Mixer> inner = Enter(source);
  if (!inner) return {StartOf(source, property_, mixing, beneath)};
  const Property& property = inner->property_;
  if (source.type == Source::Type::kKeys) {
    return SampleKeys(source.channels.at(NameOf(property.path)), property, mixing, frame, beneath,
                      rounding_);
  }
  const Components has = Has(source, mixing.per_component);
  if (!has.any()) return {StartOf(source, property_, mixing, beneath)};
  Value value = StartOf(source, property, mixing, beneath);
  for (const Layer& layer : source.layers) value = inner->Apply(layer, frame, value);
  if (auto conversion = ConversionOf(source, property.path)) {
    // A difference in rotation or scale is in the joint's own space, which both skeletons share.
    if (source.is_additive) conversion->translation().setZero();
    if (!source.is_additive || property_.path.role == Role::kLocation) {
      value = Moved(property_, *conversion, rounding_.Whole(property_, value));
    }
  }
  return {value, has};
}

bool Mixer::Places(const Strip& strip, bool has_it) const {
  const v1::Placement& placement = strip.settings.placement();
  if (!strip.settings.has_placement()) return false;
  if (property_.path.Owner() != PlacedOwner(scope_.joints, placement)) return false;
  if (property_.kind == Kind::kRotation) return has_it || Turns(placement);
  return property_.path.role == Role::kLocation;
}

void Mixer::Place(const Strip& strip, Mixing mixing, int repeats, Given& given) const {
  const auto motion = [&](const model::Path& path, double frame) {
    const Property property = scope_.find(path);
    return Mixer(scope_, property, rounding_)
        .Give(strip.source, mixing, frame, property.rest)
        .value;
  };
  given.value =
      Moved(property_, PlacementOf(AtOwnRest(scope_), strip, repeats, motion), given.value);
  if (!given.has.any()) given.has.angles.set();
  given.has.numbers.set();
}

}  // namespace pegbar::plain
