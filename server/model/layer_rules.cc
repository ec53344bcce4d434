#include "server/model/layer_rules.h"

#include "server/model/error.h"
#include "server/model/instancing.h"
#include "server/model/limits.h"

namespace pegbar::model {
namespace {

// The layer that a layer lies in, perhaps by way of a Meta strip. May be null.
RecordPtr LayerAround(const DataBlock& animation, const Record& layer) {
  const RecordPtr holder = animation.LayerOrStrip(layer.Holder());
  return holder && holder->value.has_strip() ? animation.Find(LayerKey(holder->Holder())) : holder;
}

// The layer and then its ancestors. It ends past the limit, or where it meets the layer again.
std::vector<RecordPtr> Chain(const DataBlock& animation, const Id& layer) {
  std::vector<RecordPtr> chain;
  RecordPtr at = animation.LayerOrStrip(layer);
  if (at && at->value.has_strip()) at = animation.Find(LayerKey(at->Holder()));
  for (; at && std::ssize(chain) <= kMaxNesting; at = LayerAround(animation, *at)) {
    chain.push_back(at);
    if (chain.size() > 1 && at == chain.front()) break;
  }
  return chain;
}

std::string Describe(const std::vector<RecordPtr>& chain) {
  std::vector<std::string> names;
  names.reserve(chain.size());
  for (const RecordPtr& layer : chain) names.push_back(Quoted(layer->layer().name()));
  return DescribeChain(names, " in ");
}

}  // namespace

absl::Status CheckNesting(const DataBlock& animation, const Id& layer) {
  const std::vector<RecordPtr> chain = Chain(animation, layer);
  if (chain.size() > 1 && chain.back() == chain.front()) {
    return InvalidValue("a layer would lie within itself: ", Describe(chain));
  }
  if (std::ssize(chain) > kMaxNesting) {
    return LimitExceeded("layers would nest more than ", kMaxNesting, " deep: ", Describe(chain));
  }
  if (chain.empty() || chain.back()->Holder().empty() ||
      animation.LayerOrStrip(chain.back()->Holder())) {
    return absl::OkStatus();
  }
  return Error(v1::ERROR_REASON_CONFLICT, Describe(animation, chain.back()->key),
               " would be left without its parent");
}

absl::Status CheckUnprotected(const DataBlock& animation, const Id& layer) {
  for (const RecordPtr& each : Chain(animation, layer)) {
    if (!each->layer().protect()) continue;
    return Error(v1::ERROR_REASON_PROTECTED, Describe(animation, each->key),
                 " is protected; switch that off to change it or its children");
  }
  return absl::OkStatus();
}

}  // namespace pegbar::model
