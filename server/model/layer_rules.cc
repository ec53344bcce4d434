#include "server/model/layer_rules.h"

#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::model {
namespace {

// The layer and then its ancestors. It ends past the limit, or where it meets the layer again.
std::vector<RecordPtr> Chain(const DataBlock& animation, const Id& layer) {
  std::vector<RecordPtr> chain;
  for (RecordPtr at = animation.Find(LayerKey(layer)); at && std::ssize(chain) <= kMaxNesting;
       at = animation.Find(LayerKey(at->layer().parent()))) {
    chain.push_back(at);
    if (chain.size() > 1 && at == chain.front()) break;
  }
  return chain;
}

std::string Describe(const std::vector<RecordPtr>& chain) {
  constexpr size_t kShownAtEachEnd = 3;
  std::string text;
  for (size_t i = 0; i < chain.size(); ++i) {
    const bool shown = i < kShownAtEachEnd || i + kShownAtEachEnd >= chain.size();
    if (shown) text += Text(i ? " in " : "", Quoted(chain[i]->layer().name()));
    if (!shown && i == kShownAtEachEnd) text += " in ...";
  }
  return text;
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
  if (chain.empty() || chain.back()->layer().parent().empty()) return absl::OkStatus();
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
