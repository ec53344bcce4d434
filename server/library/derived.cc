#include "server/library/derived.h"

#include <algorithm>

#include "server/library/history.h"
#include "server/library/key_spaces.h"
#include "server/library/search_items.h"
#include "server/model/error.h"
#include "server/model/frozen.h"
#include "server/model/index.h"
#include "server/model/skeleton.h"

namespace pegbar::library {
namespace {

using model::Id;
using model::Snapshot;

constexpr size_t kRecordsInRead = 4096;

// Sorted, and without the space's own byte.
absl::StatusOr<std::vector<std::string>> KeysIn(storage::Store& store, std::string_view space,
                                                model::Revision at) {
  std::vector<std::string> keys;
  std::vector<storage::Record> page;
  do {
    const std::string after = page.empty() ? "" : page.back().key;
    ASSIGN_OR_RETURN(page, store.ScanRecords(space, after, kRecordsInRead, at));
    for (const storage::Record& record : page) keys.push_back(record.key.substr(space.size()));
  } while (page.size() == kRecordsInRead);
  return keys;
}

}  // namespace

absl::StatusOr<std::vector<Id>> StoredIds(storage::Store& store, model::Revision at) {
  std::vector<Id> ids;
  for (std::string after;;) {
    ASSIGN_OR_RETURN(const auto next, store.ScanRecords(kBlockSpace, after, 1, at));
    if (next.empty()) return ids;
    ids.push_back(next[0].key.substr(kBlockSpace.size(), model::kIdSize));
    after = std::max(next[0].key, model::Text(kBlockSpace, ids.back(), "\xff"));
  }
}

absl::StatusOr<records::Record> Rederive(const Snapshot& snapshot, const model::DataBlock& block,
                                         const model::Record& record) {
  records::Record value = record.value;
  ASSIGN_OR_RETURN(const std::vector<Id> kept, model::KeptBy(snapshot, block.id(), value));
  value.mutable_kept()->Assign(kept.begin(), kept.end());
  if (!value.header().joints().empty()) {
    ASSIGN_OR_RETURN(const auto joints, model::LoadJoints(snapshot, block));
    v1::Skeleton skeleton;
    *skeleton.mutable_joints() = joints->list;
    value.mutable_header()->set_joint_names(model::HashOfJointNames(skeleton));
  }
  return value;
}

absl::StatusOr<std::optional<storage::Item>> ItemFromLog(storage::Store& store,
                                                         const Snapshot& snapshot,
                                                         const model::BlockPtr& block) {
  ASSIGN_OR_RETURN(const model::Revision last, store.LastChange(block->id(), snapshot.revision()));
  // The data-blocks of one large commit would each read its entry again.
  const model::Digest key = model::DigestOf("CommitTime", last);
  std::shared_ptr<const int64_t> micros = snapshot.cache().Find<int64_t>(key);
  if (!micros) {
    ASSIGN_OR_RETURN(const records::LogEntry entry,
                     History(store, snapshot.revision()).Entry(last));
    micros = std::make_shared<const int64_t>(entry.unix_micros());
    snapshot.cache().Insert(key, micros, sizeof(int64_t));
  }
  return ItemOf(snapshot, block, static_cast<double>(*micros));
}

void Recount::Add(const model::DataBlock& block) {
  for (const model::RecordPtr& record : block.Scan("")) {
    for (std::string& entry : model::IndexEntriesOf(block.id(), *record)) {
      if (model::IsUseEntry(entry)) ++counts_[model::ParseUseEntry(entry).target].counted;
      entries_.push_back(std::move(entry));
    }
  }
}

absl::StatusOr<Recount::Differences> Recount::Compare(storage::Store& store,
                                                      const Snapshot& snapshot) && {
  Differences differences;
  std::ranges::sort(entries_);
  ASSIGN_OR_RETURN(const auto stored, KeysIn(store, kIndexSpace, snapshot.revision()));
  for (const std::string& entry : entries_) {
    if (!std::ranges::binary_search(stored, entry)) differences.index[entry] = true;
  }
  for (const std::string& entry : stored) {
    if (!std::ranges::binary_search(entries_, entry)) differences.index[entry] = false;
  }
  ASSIGN_OR_RETURN(const auto with_counts, KeysIn(store, kCountSpace, snapshot.revision()));
  for (const Id& id : with_counts) {
    const absl::StatusOr<int64_t> count = snapshot.UserCount(id);
    if (!count.ok() && !absl::IsDataLoss(count.status())) return count.status();
    counts_[id].stored = count.value_or(-1);
  }
  for (const auto& [id, count] : counts_) {
    if (count.stored != count.counted) differences.counts[id] = count;
  }
  return differences;
}

}  // namespace pegbar::library
