#ifndef PEGBAR_SERVER_MODEL_MODIFIERS_H_
#define PEGBAR_SERVER_MODEL_MODIFIERS_H_

#include <vector>

#include "absl/status/status.h"
#include "pegbar/v1/channel.pb.h"
#include "server/curve/modifiers.h"

namespace pegbar::model {

absl::Status CheckModifiers(const v1::Channel& channel);

// Those of a channel that passed the check.
std::vector<curve::Modifier> ModifiersOf(const v1::Channel& channel);

// For keys that have moved by so many frames.
v1::CurveModifier Shifted(v1::CurveModifier modifier, double offset);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_MODIFIERS_H_
