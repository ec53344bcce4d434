#ifndef PEGBAR_SERVER_TOOLS_CHANNEL_CHOICE_H_
#define PEGBAR_SERVER_TOOLS_CHANNEL_CHOICE_H_

#include <string_view>
#include <vector>

#include "server/model/selection.h"
#include "server/tools/property_reader.h"

namespace pegbar::tools {

// Refuses sets and subtrees that the Animation does not have. The layer and strip are ignored.
absl::StatusOr<model::ChannelMatcher> MatcherFor(const model::Snapshot& snapshot,
                                                 const model::DataBlock& animation,
                                                 v1::ChannelSelector selector);

// Those of the figure's components that the reader's layers write and the matcher takes in. A
// rotation comes whole, if any part of it is taken in under any of its names.
std::vector<int> ChosenComponents(const PropertyReader& reader,
                                  const model::ChannelMatcher& matcher, std::string_view slot);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CHANNEL_CHOICE_H_
