#include "server/library/locks.h"

#include <algorithm>
#include <optional>

#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/library/key_spaces.h"
#include "server/library/times.h"
#include "server/model/check.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"

namespace pegbar::library {
namespace {

using model::BlockPtr;
using model::DataBlock;
using model::Quoted;
using model::Snapshot;

constexpr absl::Duration kUsualLease = absl::Minutes(15);
constexpr absl::Duration kLongestLease = absl::Hours(30 * 24);
constexpr int kMaxLocksOfUser = 1'000;

std::string PlaceOf(const v1::Lock& lock) { return lock.data_block().id() + lock.id(); }

std::string RecordOf(const v1::Lock& lock) {
  if (!lock.layer().empty()) return model::LayerKey(lock.layer());
  return lock.slot().empty() ? std::string(model::kHeaderKey) : model::SlotKey(lock.slot());
}

bool Covers(const v1::Lock& lock, const DataBlock& block, std::string_view key) {
  if (model::Encloses(RecordOf(lock), key)) return true;
  if (lock.layer().empty()) return false;
  model::Id holder;
  if (key.starts_with(model::kChannelPrefix) || key.starts_with(model::kLayerPrefix) ||
      key.starts_with(model::kStripPrefix)) {
    holder = key.substr(1, model::kIdSize);
  }
  while (const model::RecordPtr record = block.LayerOrStrip(holder)) {
    if (holder == lock.layer()) return true;
    holder = record->Holder();
  }
  return false;
}

// Under its present names, or nothing if it is hidden.
absl::StatusOr<std::optional<v1::Lock>> AsSeen(const Snapshot& head, v1::Lock lock) {
  ASSIGN_OR_RETURN(const BlockPtr block, head.Block(lock.data_block().id()));
  if (block) *lock.mutable_data_block() = model::NameOf(*block);
  if (block && block->Find(RecordOf(lock)))
    lock.set_description(model::Describe(*block, RecordOf(lock)));
  if (!head.access().Reads(lock.data_block().library())) return std::nullopt;
  return lock;
}

absl::Status Barred(const Snapshot& head, const v1::Lock& stored) {
  ASSIGN_OR_RETURN(const std::optional<v1::Lock> lock, AsSeen(head, stored));
  if (!lock) return model::OutOfSight();
  return model::Error(v1::ERROR_REASON_LOCKED, Quoted(lock->user()), " has locked ",
                      lock->description(), " until ", ShowTime(ToTime(lock->expire_time())),
                      lock->note().empty() ? "" : " (" + Quoted(lock->note()) + ")",
                      "; ask them to release it, or an admin to break lock ", lock->id());
}

absl::StatusOr<std::optional<v1::Lock>> WithId(const Snapshot& head,
                                               const std::vector<v1::Lock>& locks,
                                               const std::string& id) {
  const auto found = std::ranges::find(locks, id, &v1::Lock::id);
  if (found == locks.end()) return std::nullopt;
  return AsSeen(head, *found);
}

absl::StatusOr<v1::Lock> Target(const Snapshot& head, const DataBlock& block,
                                const v1::AcquireLockRequest& request) {
  RETURN_IF_ERROR(edit::CheckPresent(block));
  RETURN_IF_ERROR(head.access().Require(v1::ROLE_EDITOR, block.library()));
  if (!request.layer().empty() && !request.slot().empty())
    return model::InvalidValue("a lock is on a layer or on a slot, and not on both");
  v1::Lock lock;
  *lock.mutable_data_block() = model::NameOf(block);
  if (!request.layer().empty()) {
    ASSIGN_OR_RETURN(const model::RecordPtr layer, model::FindLayer(block, request.layer()));
    lock.set_layer(layer->layer().id());
  }
  if (!request.slot().empty()) {
    ASSIGN_OR_RETURN(const model::RecordPtr slot, model::FindSlot(block, request.slot()));
    lock.set_slot(slot->slot().id());
  }
  lock.set_description(model::Describe(block, RecordOf(lock)));
  return lock;
}

}  // namespace

absl::Status Locks::Load(absl::Time now) {
  ASSIGN_OR_RETURN(const auto leases, store_.ScanLeased(kLockLeases, now));
  std::map<std::string, v1::Lock> loaded;
  for (const storage::Record& lease : leases) {
    v1::Lock lock;
    if (!lock.ParseFromString(lease.value))
      return model::Error(v1::ERROR_REASON_DAMAGED, "a stored lock does not parse");
    loaded[PlaceOf(lock)] = lock;
  }
  absl::MutexLock guard(&mutex_);
  locks_ = std::move(loaded);
  return absl::OkStatus();
}

std::vector<v1::Lock> Locks::On(const model::Id& block, absl::Time now) const {
  std::vector<v1::Lock> found;
  absl::ReaderMutexLock guard(&mutex_);
  for (auto at = locks_.lower_bound(block); at != locks_.end() && at->first.starts_with(block);
       ++at) {
    if (ToTime(at->second.expire_time()) > now) found.push_back(at->second);
  }
  return found;
}

absl::StatusOr<v1::Lock> Locks::Wanted(const Snapshot& head, const std::string& user,
                                       const v1::AcquireLockRequest& request,
                                       absl::Time now) const {
  const std::vector<v1::Lock> all = On({}, now);
  if (!request.renew().empty()) {
    if (!request.data_block().empty() || !request.layer().empty() || !request.slot().empty())
      return model::InvalidValue("a renewal names its lock, and no data-block, layer or slot");
    ASSIGN_OR_RETURN(std::optional<v1::Lock> held, WithId(head, all, request.renew()));
    if (!held || held->user() != user) {
      return model::NotFound("you hold no lock ", Quoted(request.renew()),
                             "; it has expired, or was released or broken");
    }
    RETURN_IF_ERROR(head.access().Require(v1::ROLE_EDITOR, held->data_block().library()));
    return *std::move(held);
  }
  ASSIGN_OR_RETURN(const BlockPtr block, edit::FindSubject(head, request.data_block()));
  ASSIGN_OR_RETURN(v1::Lock lock, Target(head, *block, request));
  for (const v1::Lock& other : On(block->id(), now)) {
    if (other.user() == user && RecordOf(other) == RecordOf(lock)) lock = other;
    if (other.user() != user &&
        (Covers(other, *block, RecordOf(lock)) || Covers(lock, *block, RecordOf(other)))) {
      return Barred(head, other);
    }
  }
  if (!lock.id().empty()) return lock;
  if (std::ranges::count(all, user, &v1::Lock::user) >= kMaxLocksOfUser)
    return model::LimitExceeded(Quoted(user), " holds ", kMaxLocksOfUser, " locks; release some");
  lock.set_id(model::NewId());
  lock.set_user(user);
  *lock.mutable_acquire_time() = ToTimestamp(now);
  return lock;
}

absl::StatusOr<v1::Lock> Locks::Acquire(const Snapshot& head, const std::string& user,
                                        const v1::AcquireLockRequest& request, absl::Time now) {
  RETURN_IF_ERROR(model::CheckName(user, "the user's name"));
  if (!request.note().empty()) RETURN_IF_ERROR(model::CheckName(request.note(), "the lock's note"));
  ASSIGN_OR_RETURN(const absl::Duration lease,
                   Lifetime(request.seconds(), kUsualLease, kLongestLease, "the lock's time"));
  ASSIGN_OR_RETURN(v1::Lock lock, Wanted(head, user, request, now));
  if (!request.note().empty()) lock.set_note(request.note());
  const absl::Time expiry = std::max(now + lease, ToTime(lock.expire_time()));
  *lock.mutable_expire_time() = ToTimestamp(expiry);
  RETURN_IF_ERROR(store_.PutLeased(model::Text(kLockLeases, lock.id()), lock.SerializeAsString(),
                                   now, expiry - now));
  absl::MutexLock guard(&mutex_);
  std::erase_if(locks_, [&](const auto& each) { return ToTime(each.second.expire_time()) <= now; });
  locks_[PlaceOf(lock)] = lock;
  return lock;
}

absl::StatusOr<v1::ReleaseLockResponse> Locks::Release(const Snapshot& head,
                                                       const std::string& user,
                                                       const v1::ReleaseLockRequest& request,
                                                       absl::Time now) {
  if (request.lock().empty()) return model::InvalidValue("no lock is named");
  v1::ReleaseLockResponse response;
  ASSIGN_OR_RETURN(const std::optional<v1::Lock> lock, WithId(head, On({}, now), request.lock()));
  if (!lock) return response;
  if (lock->user() != user && !request.force()) return Barred(head, *lock);
  if (lock->user() != user)
    RETURN_IF_ERROR(head.access().Require(v1::ROLE_ADMIN, lock->data_block().library()));
  RETURN_IF_ERROR(store_.RemoveLeased(model::Text(kLockLeases, lock->id())));
  *response.mutable_lock() = *lock;
  absl::MutexLock guard(&mutex_);
  locks_.erase(PlaceOf(*lock));
  return response;
}

absl::Status Locks::Check(const Snapshot& before, const edit::Change& change,
                          const std::string& user, absl::Time now) const {
  for (const auto& [id, after] : change.overlay->blocks) {
    for (const v1::Lock& lock : On(id, now)) {
      if (lock.user() == user) continue;
      ASSIGN_OR_RETURN(const BlockPtr old, before.Block(id));
      for (const edit::RecordChange& changed :
           std::ranges::equal_range(change.records, id, {}, &edit::RecordChange::block)) {
        if ((old && Covers(lock, *old, changed.key)) ||
            (after && Covers(lock, *after, changed.key)))
          return Barred(before, lock);
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<v1::Lock>> Locks::List(const Snapshot& head, absl::Time now) const {
  std::vector<v1::Lock> shown;
  for (v1::Lock& stored : On({}, now)) {
    ASSIGN_OR_RETURN(std::optional<v1::Lock> lock, AsSeen(head, std::move(stored)));
    if (lock) shown.push_back(*std::move(lock));
  }
  std::ranges::stable_sort(shown, {}, [](const v1::Lock& l) { return ToTime(l.acquire_time()); });
  return shown;
}

}  // namespace pegbar::library
