#include "server/eval/steps.h"

#include <algorithm>
#include <map>

#include "server/model/error.h"

namespace pegbar::eval {
namespace {

using model::RecordPtr;

// By path, so that the result is the same on every run.
using Properties = std::map<std::string_view, const Property*>;

// Parts that carry the mask's weights for whole properties of a pose.
std::vector<Part> WeightedParts(const Figure& figure, const Properties& properties,
                                const Mask& mask) {
  std::map<int, Part> by_row;
  for (const auto& [path, property] : properties) {
    const bool rotation = model::IsRotation(property->role);
    for (int c = 0; c < (rotation ? 1 : property->width); ++c) {
      const auto [row, component, lane] = figure.Locate(*property, c);
      Part& part = by_row[row];
      part.first_row = row;
      if (rotation) part.form = Form::kArc;
      if (property->role == model::Role::kScale) part.form = Form::kScale;
      float& weight = part.weights[component].lane[lane];
      weight = std::max(weight, mask.WeightOf(*property, c));
      if (!rotation) continue;
      for (Row& hint : part.hint_weights) hint.lane[lane] = weight;
    }
  }
  std::vector<Part> parts;
  parts.reserve(by_row.size());
  for (const auto& [row, part] : by_row) parts.push_back(part);
  return parts;
}

class StepCompiler {
 public:
  StepCompiler(const model::DataBlock& animation, const model::Id& slot, const Figure& figure,
               ClipTable& table)
      : animation_(animation), slot_(slot), figure_(figure), table_(table) {}

  absl::StatusOr<Steps> Compile(std::span<const Playing> layers) && {
    RETURN_IF_ERROR(AddInOrder(layers, 1, steps_.list));
    return std::move(steps_);
  }

 private:
  std::span<const RecordPtr> ChannelsOf(const Playing& layer) const {
    if (!layer.strip) return {};
    return animation_.Scan(model::ChannelPrefix(layer.strip->strip().id(), slot_));
  }

  void CollectProperties(const Playing& layer, Properties& properties) const {
    for (const RecordPtr& channel : ChannelsOf(layer)) {
      const Property& property = figure_.properties.find(channel->path.property)->second;
      properties[property.path] = &property;
    }
    for (const Playing& child : layer.children) CollectProperties(child, properties);
  }

  int AddClip(Clip clip) {
    table_.clips.push_back(std::move(clip));
    return static_cast<int>(table_.clips.size()) - 1;
  }

  int InfluenceClip(const model::Id& layer) {
    const RecordPtr channel = animation_.InfluenceChannel(layer);
    if (!channel) return -1;
    const auto [at, is_new] = table_.influences.try_emplace(layer);
    if (is_new) at->second = AddClip(Clip(channel));
    return at->second;
  }

  absl::Status AddInOrder(std::span<const Playing> layers, int poses, std::vector<Step>& steps) {
    for (const Playing& layer : layers) {
      Properties properties;
      if (layer.is_group) CollectProperties(layer, properties);
      if (properties.empty() && ChannelsOf(layer).empty()) continue;
      ASSIGN_OR_RETURN(steps.emplace_back(), Make(layer, layer.is_group ? &properties : nullptr,
                                                  poses + (layer.is_group ? 1 : 0)));
    }
    return absl::OkStatus();
  }

  // A layer that makes a pose of its own passes `outcome` of it on. `poses` are in use meanwhile.
  absl::StatusOr<Step> Make(const Playing& playing, const Properties* outcome, int poses) {
    const v1::Layer& layer = playing.layer->layer();
    ASSIGN_OR_RETURN(const Mask mask, Mask::Make(animation_, layer, slot_, figure_));
    Step step{.mode = static_cast<MixMode>(layer.mix_mode()),
              .influence = layer.influence(),
              .influence_clip = InfluenceClip(layer.id()),
              .is_group = outcome != nullptr};
    if (outcome) step.outcome = WeightedParts(figure_, *outcome, mask);
    steps_.bytes += sizeof(step) + sizeof(Part) * step.outcome.size();
    steps_.poses_needed = std::max(steps_.poses_needed, poses);

    if (const std::span<const RecordPtr> channels = ChannelsOf(playing); !channels.empty()) {
      table_.channels.insert(table_.channels.end(), channels.begin(), channels.end());
      step.clip = AddClip(Clip(figure_, channels, outcome ? Mask() : mask, table_.overruled));
      const auto reads_beneath = [](const Part& p) {
        return p.form == Form::kEuler && p.partly_keyed;
      };
      steps_.need_euler_hints |= (outcome || step.mode == MixMode::kReplace) &&
                                 std::ranges::any_of(table_.clips.back().parts(), reads_beneath);
    }
    step.averages = layer.child_mode() >= v1::CHILD_MODE_AVERAGE && !playing.children.empty();
    if (!step.averages) {
      RETURN_IF_ERROR(AddInOrder(playing.children, poses, step.children));
      return step;
    }
    if (layer.child_mode() == v1::CHILD_MODE_AVERAGE_BY_COUNT) {
      step.divisor = static_cast<float>(playing.children.size());
    }
    // Each child has a weight wherever any has a channel. Three more poses hold the sums of values
    // and of weights, and one child's values.
    Properties averaged;
    for (const Playing& child : playing.children) CollectProperties(child, averaged);
    for (const Playing& child : playing.children) {
      ASSIGN_OR_RETURN(step.children.emplace_back(), Make(child, &averaged, poses + 3));
    }
    return step;
  }

  const model::DataBlock& animation_;
  const model::Id& slot_;
  const Figure& figure_;
  ClipTable& table_;
  Steps steps_;
};

}  // namespace

absl::StatusOr<Steps> CompileSteps(const model::DataBlock& animation,
                                   std::span<const Playing> layers, const model::Id& slot,
                                   const Figure& figure, ClipTable& table) {
  return StepCompiler(animation, slot, figure, table).Compile(layers);
}

}  // namespace pegbar::eval
