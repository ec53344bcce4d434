#ifndef PEGBAR_SERVER_EDIT_RELINK_H_
#define PEGBAR_SERVER_EDIT_RELINK_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "pegbar/v1/library_edit.pb.h"
#include "server/edit/transaction.h"
#include "server/model/index.h"

// Changes references that are already there, through the edits that a caller would use.

namespace pegbar::edit {

// What is to take a reference's place. Nothing: it stays. One without a data-block: it goes.
using Replacement = std::optional<v1::Reference>;
using Decide = absl::FunctionRef<absl::StatusOr<Replacement>(
    const model::DataBlock& user, const model::Record& record, const model::HeldReference& held)>;

// Asks about each reference in the records of those `uses` that lie in `scope`, and returns the
// users that changed. A slot's turn comes after the strips that may carry its skeleton along.
absl::StatusOr<std::vector<model::Id>> Relink(Transaction& transaction,
                                              std::vector<model::Use> uses,
                                              const v1::UserScope& scope, Decide decide);

// Likewise, putting `to` for each reference to the target of `uses`, which they share.
absl::StatusOr<std::vector<model::Id>> Redirect(Transaction& transaction,
                                                std::vector<model::Use> uses,
                                                const v1::UserScope& scope,
                                                const v1::Reference& to);

// Those of `uses` that lie in `scope`.
absl::StatusOr<std::vector<model::Use>> Narrow(const model::Snapshot& snapshot,
                                               std::vector<model::Use> uses,
                                               const v1::UserScope& scope);

// `to` with an id for its address, if it can stand for `old`.
absl::StatusOr<v1::Reference> ResolveReplacement(const model::Snapshot& snapshot,
                                                 const model::DataBlock& old, v1::Reference to);

// Has the keys whose references were emptied choose none.
void DropEmptyReferences(records::Channel& chooser);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_RELINK_H_
