#ifndef PEGBAR_SERVER_MODEL_LAYER_RULES_H_
#define PEGBAR_SERVER_MODEL_LAYER_RULES_H_

#include "absl/status/status.h"
#include "server/model/data_block.h"

// What a layer's ancestors demand of it. A strip's id stands for its layer, and any other passes.

namespace pegbar::model {

// Refuses a layer that lies within itself, too deep, or within one that is gone, naming the chain.
absl::Status CheckNesting(const DataBlock& animation, const Id& layer);

// Refuses a layer that is protected or lies within one that is.
absl::Status CheckUnprotected(const DataBlock& animation, const Id& layer);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_LAYER_RULES_H_
