#include "server/eval/mask.h"

#include <algorithm>

#include "server/model/error.h"
#include "server/model/selection.h"

namespace pegbar::eval {

void Tidy(Components& components) {
  if (!std::ranges::is_sorted(components)) std::ranges::sort(components);
  components.erase(std::ranges::unique(components).begin(), components.end());
}

absl::StatusOr<Mask> Mask::Make(const ScoreLayer& layer, const Figure& figure) {
  Mask mask;
  const auto& entries = layer.settings().mask();
  if (entries.empty()) return mask;
  std::vector<model::ChannelMatcher> matchers;
  for (const v1::MaskEntry& entry : entries) {
    ASSIGN_OR_RETURN(model::ChannelMatcher matcher,
                     model::ChannelMatcher::Make(layer.animation(), entry.channels()));
    matchers.push_back(std::move(matcher));
  }
  const Scope& scope = *layer.scope;
  const auto weight_of = [&](const model::Path& path, int component) {
    for (int i = entries.size() - 1; i >= 0; --i) {
      if (matchers[i].TakesIn(
              {scope.slot, scope.skeleton.joints.get(), path.property, path.joint, component})) {
        return entries[i].weight();
      }
    }
    return 0.0F;
  };
  mask.weights_.resize(figure.components.size());
  for (const auto& [text, name] : scope.names) {
    const Property* property = figure.Find(name);
    if (!property) continue;
    float* weights = &mask.weights_[property->first_component];
    for (int c = 0; c < property->width; ++c)
      weights[c] = std::max(weights[c], weight_of(name.path, c));
    if (!model::IsRotation(property->role)) continue;
    std::fill_n(weights, property->width + 1,
                *std::max_element(weights, weights + property->width));
  }
  return mask;
}

Components Mask::Passing(Components components) const {
  std::erase_if(components, [&](int component) { return WeightOf(component) == 0; });
  return components;
}

Components InBlend(const Figure& figure, const Components& components, bool per_component) {
  Components seen;
  for (const int component : components) {
    const Property* property = figure.components[component];
    const bool whole = component == property->whole();
    const bool stays = whole ? !per_component
                             : property->role != model::Role::kQuaternion &&
                                   (per_component || !model::IsRotation(property->role) ||
                                    !figure.Poses(*property));
    if (stays) {
      seen.push_back(component);
    } else if (!per_component && figure.Poses(*property)) {
      seen.push_back(property->whole());
    } else {
      if (whole) property = figure.PosingRotation(*property);
      for (int c = 0; c < property->width; ++c) seen.push_back(property->first_component + c);
    }
  }
  Tidy(seen);
  return seen;
}

std::vector<Tie> TiesOf(const Figure& figure, const Components& components) {
  if (figure.ties.empty()) return {};
  std::map<int, Row> written;
  for (const int component : components) {
    const Property& property = *figure.components[component];
    if (property.separate_row >= 0 && component != property.whole()) {
      written[property.separate_row].lane[property.transform % kLanes] = 1;
    }
  }
  std::vector<Tie> ties;
  for (Tie tie : figure.ties) {
    const Row& lanes = written[tie.separate_row];
    for (int lane = 0; lane < kLanes; ++lane) tie.lanes.lane[lane] *= lanes.lane[lane];
    if (std::ranges::count(tie.lanes.lane, 1) > 0) ties.push_back(tie);
  }
  return ties;
}

Outcome MakeOutcome(const Figure& figure, const Components& components, const Mask& mask) {
  Outcome outcome{.ties = TiesOf(figure, components)};
  std::map<int, Part> by_row;
  for (const int component : components) {
    const Property& property = *figure.components[component];
    const bool rotation = model::IsRotation(property.role);
    const bool whole = rotation && component == property.whole();
    auto [row, c, lane] = figure.Locate(property, whole ? 0 : component - property.first_component);
    if (rotation && !whole) row = property.separate_row;
    Part& part = by_row[row];
    part.first_row = row;
    part.form = whole ? Form::kArc : FormOf(property);
    part.separate = rotation && !whole;
    part.keyed[c] |= 1 << lane;
    float& weight = part.weights[rotation ? 0 : c].lane[lane];
    weight = std::max(weight, mask.WeightOf(component));
    for (Row& hint : part.hint_weights) hint.lane[lane] = weight;
  }
  outcome.parts.reserve(by_row.size());
  for (auto& [row, part] : by_row) {
    part.unmasked = std::ranges::all_of(part.weights, [](const Row& weights) {
      return std::ranges::all_of(weights.lane, [](float w) { return w == 0 || w == 1; });
    });
    outcome.parts.push_back(part);
  }
  return outcome;
}

}  // namespace pegbar::eval
