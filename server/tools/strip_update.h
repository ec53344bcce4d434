#ifndef PEGBAR_SERVER_TOOLS_STRIP_UPDATE_H_
#define PEGBAR_SERVER_TOOLS_STRIP_UPDATE_H_

#include <initializer_list>

#include "pegbar/v1/edit.pb.h"
#include "server/model/id.h"

namespace pegbar::tools {

// Makes `edit` an update of those fields of a strip, and returns where their values go.
inline v1::Strip& UpdateStrip(const model::Id& animation, const model::Id& strip,
                              std::initializer_list<const char*> fields, v1::Edit& edit) {
  v1::UpdateStrip& update = *edit.mutable_update_strip();
  update.set_animation(animation);
  update.set_strip(strip);
  for (const char* field : fields) update.mutable_update_mask()->add_paths(field);
  return *update.mutable_values();
}

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_STRIP_UPDATE_H_
