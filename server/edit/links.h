#ifndef PEGBAR_SERVER_EDIT_LINKS_H_
#define PEGBAR_SERVER_EDIT_LINKS_H_

#include <string_view>

#include "pegbar/v1/edit.pb.h"
#include "server/edit/transaction.h"
#include "server/eval/binding_report.h"

// What the edits that link data-blocks have in common.

namespace pegbar::edit {

// Refuses an ambiguous binding. Otherwise puts its report in the result, and warns if that is
// short.
absl::Status Report(Transaction& transaction, const eval::BindingOutcome& outcome,
                    std::string_view player, v1::EditResult& result);

// Refuses an Object that cannot be a Scene's camera.
absl::Status CheckCarriesCamera(const model::Referent& object);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_LINKS_H_
