#ifndef PEGBAR_SERVER_EDIT_TRANSACTION_H_
#define PEGBAR_SERVER_EDIT_TRANSACTION_H_

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/edit/footprint.h"
#include "server/model/frozen.h"
#include "server/model/snapshot.h"

namespace pegbar::edit {

struct RecordChange {
  model::Id block;
  std::string key;
  model::RecordPtr record;  // Null: removed.
};

// A finished, consistent change to a snapshot.
struct Change {
  // Over that of the snapshot it was made on. Its chunks are those that the change needs.
  std::shared_ptr<const model::Overlay> overlay;
  // By data-block and key.
  std::vector<RecordChange> records;
  // The user counts that differ, as they now are.
  std::map<model::Id, int64_t> user_counts;
  Footprint footprint;
};

// The commit that a transaction is to become. A draft's is empty.
struct Stamp {
  model::Revision revision = 0;
  std::string author;
  google::protobuf::Timestamp time;
};

// Gathers changes over a snapshot, which it leaves alone. After an error, drop it.
//
// Edits read only what the snapshot's caller may, and each write needs their role: an editor's, an
// admin's for a library itself, or in a draft a reader's. The result must be consistent for
// everyone.
class Transaction {
 public:
  explicit Transaction(model::Snapshot base, Stamp stamp = {});

  // With the changes so far. A data-block that was changed goes on changing in place, so hold its
  // records across a write, and not a span of them.
  const model::Snapshot& snapshot() const { return snapshot_; }

  // A copy that later writes leave alone. What is cached from it may outlive the transaction.
  model::Snapshot Frozen() const;

  const Stamp& stamp() const { return stamp_; }
  // So that what it makes is just as in a rehearsal of it.
  void Backdate(const google::protobuf::Timestamp& time) { stamp_.time = time; }

  // From now on, Finish refuses changes to data-blocks of other libraries than the working one,
  void ConfineToLibrary() { confined_ = true; }
  // except those that are unlocked.
  void Unlock(const model::Id& block) { unlocked_.insert(block); }
  // Lets a data-block be deleted though versions or pins keep it.
  void Release(const model::Id& block) { released_.insert(block); }

  // Whether the caller has the role to change a data-block or entry as it is stored.
  absl::Status Authorize(const model::DataBlock& block) const;

  // Checks and writes a record, and works out its `kept`. A header for an unknown id makes a
  // data-block.
  absl::Status Put(const model::Id& block, records::Record value);
  absl::Status Put(const model::Id& block, const model::RecordPtr& record);
  absl::Status Remove(const model::Id& block, std::string_view key);
  // Replaces all of a data-block, or with null deletes it.
  absl::Status Reset(const model::Id& id, const model::BlockPtr& block);

  // Writers say here what they meant to change, which may be more or less than the bytes that did.
  FootprintBuilder& footprint() { return footprint_; }
  model::ChunkMap& chunks() { return overlay_->chunks; }

  // Calls `write` with a Freezer, whose chunks then stay whether or not a record names them.
  absl::StatusOr<std::string> Freeze(
      absl::FunctionRef<absl::StatusOr<std::string>(model::Freezer&)> write);

  void Warn(std::string warning);
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Frees chunks that later writes made useless, if there may be many. Call it between edits.
  void Tidy();

  // Checks the rules that span records, such as unique names and references.
  absl::StatusOr<Change> Finish() &&;

 private:
  struct Edited {
    model::BlockPtr before;
    std::shared_ptr<model::DataBlock> after;
    std::set<std::string, std::less<>> keys;
    std::vector<std::string_view> changed;  // Those of them that differ in the end.
  };

  absl::StatusOr<Edited*> Open(const model::Id& id);
  void Reindex(const model::Id& block, const model::RecordPtr& record, bool present);
  void DropUnreachedChunks();
  absl::Status CheckRights(const model::Id& id, const Edited& edited) const;
  absl::Status CheckRules(const model::Snapshot& seen) const;

  model::Snapshot base_;
  std::shared_ptr<model::Overlay> overlay_;
  model::Snapshot snapshot_;
  std::map<model::Id, Edited> edited_;
  Stamp stamp_;
  bool confined_ = false;
  std::set<model::Id> unlocked_;
  std::set<model::Id> released_;
  std::vector<model::RecordPtr> former_headers_;
  model::ChunkMap frozen_chunks_;
  FootprintBuilder footprint_;
  std::vector<std::string> warnings_;
  size_t tidy_at_ = 0;
};

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_TRANSACTION_H_
