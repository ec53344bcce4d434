#ifndef PEGBAR_SERVER_EDIT_PINS_H_
#define PEGBAR_SERVER_EDIT_PINS_H_

#include <optional>
#include <string>

#include "server/edit/transaction.h"
#include "server/model/frozen.h"

// Which pins are outdated, and how a slot's skeleton is pinned along with its sources.

namespace pegbar::edit {

class PinJudge {
 public:
  PinJudge(model::Snapshot snapshot, bool approved_only)
      : snapshot_(std::move(snapshot)), approved_only_(approved_only) {}

  struct Verdict {
    model::RecordPtr version;             // That it plays, if any.
    std::optional<v1::Reference> update;  // Set if it is outdated.
  };
  // Of a reference that `record` holds.
  absl::StatusOr<Verdict> Judge(const model::DataBlock& user, const model::Record& record,
                                const v1::Reference& reference);

  // Whether two references mean the same contents.
  absl::StatusOr<bool> Same(const v1::Reference& a, const v1::Reference& b);

  // The skeleton, as each source of the Animation that has it and does not follow the head has it.
  absl::StatusOr<std::vector<v1::Reference>> AsInPinnedSources(const model::DataBlock& animation,
                                                               const model::Id& skeleton) const;

 private:
  const model::Snapshot snapshot_;
  const bool approved_only_;
  model::ChunkMap unused_chunks_;
  model::Freezer freezer_{unused_chunks_};
};

// After a strip has got its source, in the place of `old_source` if that is set: pins or unpins the
// skeletons that its slots share with the source likewise, where nothing else needs them as they
// are.
absl::Status PinSkeletonsAlong(Transaction& transaction, const model::Id& animation,
                               const v1::Strip& strip, const v1::Reference& old_source);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_PINS_H_
