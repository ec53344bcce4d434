#include "server/library/reader.h"

#include "server/edit/fields.h"
#include "server/library/history.h"
#include "server/library/library.h"
#include "server/library/retention.h"
#include "server/model/error.h"
#include "server/model/libraries.h"
#include "server/model/limits.h"
#include "server/tools/apply.h"

namespace pegbar::library {

using model::Snapshot;

Reader::~Reader() {
  for (const model::Revision revision : held_) library_.retention().Release(revision);
}

absl::Status Reader::Hold(model::Revision revision) const {
  RETURN_IF_ERROR(library_.retention().Hold(revision));
  held_.push_back(revision);
  return absl::OkStatus();
}

Snapshot Reader::Head() const {
  while (true) {
    // This fails only if the head moves on, and is pruned to, between the two lines.
    const Snapshot head = library_.Head();
    if (Hold(head.revision()).ok()) return head.SeenBy(caller_.access);
  }
}

absl::StatusOr<Snapshot> Reader::At(model::Revision revision) const {
  ASSIGN_OR_RETURN(Snapshot past, Head().At(revision));
  RETURN_IF_ERROR(Hold(revision));
  return past;
}

absl::StatusOr<Snapshot> Reader::In(const std::string& library) const {
  Snapshot head = Head();
  if (library.empty() || library == model::kMainLibrary) return head;
  RETURN_IF_ERROR(model::FindLibrary(head, library).status());
  return head.In(library);
}

absl::StatusOr<Snapshot> Reader::Preview(const std::string& library, const v1::Draft& draft) const {
  ASSIGN_OR_RETURN(Snapshot head, In(library));
  if (draft.edits().empty()) return head;
  if (draft.ByteSizeLong() > model::kMaxStreamDraftBytes) {
    return model::LimitExceeded("the draft has ", draft.ByteSizeLong(),
                                " bytes, and a stream keeps at most 4 MiB");
  }
  ASSIGN_OR_RETURN(
      const bool committed,
      History(library_.store(), head.revision()).HasStored(caller_.name, draft.request_id()));
  if (committed) return head;
  return tools::WithDraft(head, draft.edits());
}

absl::StatusOr<Snapshot> Reader::Read(const v1::ReadOptions& options) const {
  ASSIGN_OR_RETURN(Snapshot snapshot, In(options.library()));
  RETURN_IF_ERROR(snapshot.CheckReached(options.min_revision()));
  if (options.has_revision()) {
    ASSIGN_OR_RETURN(snapshot, snapshot.At(options.revision()));
    RETURN_IF_ERROR(Hold(snapshot.revision()));
  }
  if (options.has_within()) {
    v1::Reference within = options.within();
    ASSIGN_OR_RETURN(model::Referent seen, edit::ResolveSource(snapshot, within));
    snapshot = std::move(seen.snapshot);
    RETURN_IF_ERROR(Hold(snapshot.revision()));
  }
  return tools::WithDraft(snapshot, options.draft());
}

}  // namespace pegbar::library
