#include "server/edit/layer_settings.h"

namespace pegbar::edit {

void FillDefaults(v1::Layer& layer) {
  if (layer.mix_mode() == v1::MIX_MODE_UNSPECIFIED) layer.set_mix_mode(v1::MIX_MODE_REPLACE);
  if (layer.child_mode() == v1::CHILD_MODE_UNSPECIFIED) layer.set_child_mode(v1::CHILD_MODE_MIX);
  if (layer.rotation_blend() == v1::ROTATION_BLEND_UNSPECIFIED) {
    layer.set_rotation_blend(v1::ROTATION_BLEND_SHORTEST_ARC);
  }
  if (!layer.has_influence()) layer.set_influence(1);
}

}  // namespace pegbar::edit
