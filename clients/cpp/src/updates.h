#ifndef PEGBAR_CLIENTS_CPP_SRC_UPDATES_H_
#define PEGBAR_CLIENTS_CPP_SRC_UPDATES_H_

#include <utility>

#include "pegbar/client/edits.h"

namespace pegbar::client {

// Fills in an edit that changes the named fields of something.
template <typename Update, typename Values>
void SetValues(Update& update, Values values, const Edits::Fields& fields) {
  *update.mutable_values() = std::move(values);
  update.mutable_update_mask()->mutable_paths()->Assign(fields.begin(), fields.end());
}

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_UPDATES_H_
