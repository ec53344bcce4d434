#ifndef PEGBAR_SERVER_LIBRARY_PROPOSAL_H_
#define PEGBAR_SERVER_LIBRARY_PROPOSAL_H_

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/edit/transaction.h"

namespace pegbar::library {

// What a proposal's revision turns out to be.
struct Outcome {
  model::Revision revision = 0;
  model::Revision reverts = 0;  // For an undo, redo or skip.
  std::string message;
};

// A commit that waits for its turn.
struct Proposal {
  enum class Kind : uint8_t { kEdits, kUndo, kRedo, kSkip };

  Kind kind = Kind::kEdits;
  std::string author;
  model::AccessPtr access;
  std::string message;
  std::string request_id;
  // Tells a retry from another request with the same id.
  std::string request_digest;
  std::optional<model::Revision> base_revision;
  // The working library, to which the change is confined. Unset: it may change any.
  std::optional<std::string> library;

  // For kEdits: makes the change, on the commit thread and so at the head. Slow work comes before.
  std::function<absl::Status(edit::Transaction&)> apply;
  // The serialised reply, which is stored for retries.
  std::function<std::string(const Outcome&)> reply;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_PROPOSAL_H_
