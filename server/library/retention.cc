#include "server/library/retention.h"

#include "absl/time/clock.h"
#include "server/library/key_spaces.h"
#include "server/model/error.h"
#include "server/model/records.pb.h"

namespace pegbar::library {

using model::Revision;

bool Retained::HasAny(Revision from, Revision until) const {
  const auto first = kept.lower_bound(from);
  return until > oldest || (first != kept.end() && *first < until);
}

absl::StatusOr<Retained> Retained::Read(storage::Store& store) {
  ASSIGN_OR_RETURN(const auto bytes, store.ReadLeased(kRetainedLease, absl::Now()));
  records::Retained stored;
  if (!stored.ParseFromString(bytes.value_or(""))) {
    return model::Error(v1::ERROR_REASON_DAMAGED, "the list of pruned revisions does not parse");
  }
  return Retained{stored.oldest(), {stored.kept().begin(), stored.kept().end()}};
}

absl::Status Retention::Load(storage::Store& store) {
  ASSIGN_OR_RETURN(Retained stored, Retained::Read(store));
  Set(std::move(stored));
  return absl::OkStatus();
}

void Retention::Set(Retained retained) {
  absl::MutexLock lock(&mutex_);
  retained_ = std::move(retained);
  oldest_ = retained_.oldest;
}

absl::Status Retention::Save(storage::Store& store) const {
  records::Retained stored;
  {
    absl::MutexLock lock(&mutex_);
    stored.set_oldest(retained_.oldest);
    for (const Revision revision : retained_.kept) stored.add_kept(revision);
  }
  return store.PutLeased(kRetainedLease, stored.SerializeAsString(), absl::Now(),
                         absl::InfiniteDuration());
}

absl::Status Retention::CheckLocked(Revision revision) const {
  if (retained_.Has(revision)) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_REVISION_UNAVAILABLE, "revision ", revision,
                      " has been pruned; the history starts at revision ", retained_.oldest);
}

absl::Status Retention::Check(Revision revision) const {
  if (revision >= oldest()) return absl::OkStatus();
  absl::MutexLock lock(&mutex_);
  return CheckLocked(revision);
}

absl::Status Retention::Hold(Revision revision) {
  absl::MutexLock lock(&mutex_);
  RETURN_IF_ERROR(CheckLocked(revision));
  ++holds_[revision];
  return absl::OkStatus();
}

void Retention::Release(Revision revision) {
  absl::MutexLock lock(&mutex_);
  const auto held = holds_.find(revision);
  --held->second;
  if (held->second == 0) holds_.erase(held);
}

std::set<Revision> Retention::HeldLocked() const {
  std::set<Revision> held;
  for (const auto& [revision, count] : holds_) held.insert(revision);
  return held;
}

std::set<Revision> Retention::Held() const {
  absl::MutexLock lock(&mutex_);
  return HeldLocked();
}

Retained Retention::Narrow(Plan plan, bool trial) {
  absl::MutexLock lock(&mutex_);
  Retained wanted = plan(retained_, HeldLocked());
  if (trial) return wanted;
  oldest_ = wanted.oldest;
  retained_ = wanted;
  return wanted;
}

}  // namespace pegbar::library
