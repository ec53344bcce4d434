#include "server/tools/channel_choice.h"

#include "server/model/error.h"

namespace pegbar::tools {

absl::StatusOr<model::ChannelMatcher> MatcherFor(const model::Snapshot& snapshot,
                                                 const model::DataBlock& animation,
                                                 v1::ChannelSelector selector) {
  RETURN_IF_ERROR(ResolveSelector(snapshot, animation, selector));
  return model::ChannelMatcher::Make(animation, selector);
}

std::vector<int> ChosenComponents(const PropertyReader& reader,
                                  const model::ChannelMatcher& matcher, std::string_view slot) {
  using model::Role;
  const eval::Figure& figure = reader.performer().figure;
  const auto takes_in = [&](const eval::Property& property, std::string_view path, int index) {
    return matcher.TakesIn({slot, figure.joints.get(), path, property.joint, index});
  };
  const auto takes_in_rotation = [&](const eval::Property& property) {
    const model::Path path = *model::ParsePath(property.path);
    for (const Role role : {Role::kQuaternion, Role::kEuler, Role::kAxisAngle}) {
      const std::string name = model::TransformPath(path.Owner(), role);
      for (int index = 0; index < model::WidthOf(role); ++index) {
        if (takes_in(property, name, index)) return true;
      }
    }
    return false;
  };
  std::vector<int> chosen;
  for (const int component : reader.performer().steps.components) {
    const eval::Property& property = *figure.components[component];
    if (model::IsRotation(property.role)
            ? takes_in_rotation(property)
            : takes_in(property, property.path, component - property.first_component)) {
      chosen.push_back(component);
    }
  }
  return chosen;
}

}  // namespace pegbar::tools
