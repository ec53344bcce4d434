#ifndef PEGBAR_CLIENT_TOOLS_H_
#define PEGBAR_CLIENT_TOOLS_H_

#include <functional>
#include <optional>
#include <string>

#include "pegbar/v1/tool_service.pb.h"

namespace pegbar::client {

// For a tool that writes to a new layer. No range means the Animation's key range.
v1::ToolScope ScopeOf(std::string animation, const std::optional<v1::FrameRange>& range = {});
v1::ToolScope ScopeOf(v1::ChannelSelector channels,
                      const std::optional<v1::FrameRange>& range = {});

// The same scope with another destination. An empty layer means the only one.
v1::ToolScope ToLayer(v1::ToolScope scope, std::string name);
v1::ToolScope ToAnimation(v1::ToolScope scope, std::string name);
v1::ToolScope Overwriting(v1::ToolScope scope, std::string layer = {});

// Returns false to cancel the work.
using ToolProgress = std::function<bool(const v1::Progress&)>;

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_TOOLS_H_
