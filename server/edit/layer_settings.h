#ifndef PEGBAR_SERVER_EDIT_LAYER_SETTINGS_H_
#define PEGBAR_SERVER_EDIT_LAYER_SETTINGS_H_

#include "pegbar/v1/layer.pb.h"

namespace pegbar::edit {

// Gives unset modes and influence the values that they stand for. The mask is left as it is.
void FillDefaults(v1::Layer& layer);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_LAYER_SETTINGS_H_
