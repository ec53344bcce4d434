#include "server/library/roll.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "absl/time/clock.h"
#include "server/library/key_spaces.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "storage/search/packing.h"

namespace pegbar::library {
namespace {

// The servers' clocks may differ by as much as a lease outlasts the trust in it.
constexpr absl::Duration kBetweenRenewals = absl::Seconds(3);
constexpr absl::Duration kTrust = absl::Seconds(8);
constexpr absl::Duration kLease = absl::Seconds(15);

constexpr absl::Duration kBetweenPolls = absl::Seconds(1);
constexpr absl::Duration kBetweenLooks = absl::Milliseconds(50);

absl::Status Pause() {
  absl::SleepFor(kBetweenLooks);
  return model::CheckCancelled();
}

}  // namespace

Roll::Roll(Library& library, Follower& follower)
    : library_(library), follower_(follower), key_(model::Text(kServerLeases, model::NewId())) {}

Roll::~Roll() {
  if (!thread_.joinable()) return;
  stopping_ = true;
  thread_.join();
  library_.store().RemoveLeased(key_).IgnoreError();
}

absl::Status Roll::Join() {
  RETURN_IF_ERROR(Confirm());
  thread_ = std::thread([this] { Work(); });
  return absl::OkStatus();
}

bool Roll::is_trusted() const {
  return absl::Now() < absl::FromUnixMicros(renewed_unix_micros_) + kTrust;
}

absl::Status Roll::Confirm() {
  if (is_trusted()) return absl::OkStatus();
  absl::MutexLock lock(&mutex_);
  return is_trusted() ? absl::OkStatus() : Renew();
}

// A pruner either finds the lease and waits for it, or has already stored what catching up reads.
absl::Status Roll::Renew() {
  const absl::Time now = absl::Now();
  const storage::Mark answered = follower_.roll_call();
  std::string value;
  storage::search::PackNumber(answered, value);
  storage::search::PackNumber(uint8_t{own_.prunes}, value);
  for (const model::Revision held : library_.retention().Held()) {
    storage::search::PackNumber(held, value);
  }
  RETURN_IF_ERROR(library_.store().PutLeased(key_, value, now, kLease));
  RETURN_IF_ERROR(follower_.CatchUp());
  own_.answered = answered;
  renewed_unix_micros_ = absl::ToUnixMicros(now);
  return absl::OkStatus();
}

absl::Status Roll::RenewIfDue() {
  absl::MutexLock lock(&mutex_);
  const bool is_old = absl::Now() > absl::FromUnixMicros(renewed_unix_micros_) + kBetweenRenewals;
  return is_old || own_.answered < follower_.roll_call() ? Renew() : absl::OkStatus();
}

void Roll::Work() {
  bool in_touch = true;
  for (absl::Time next_poll; !stopping_;) {
    const bool woken = library_.store().sharing()->AwaitChange(2 * kBetweenLooks);
    if (!woken && absl::Now() < next_poll) continue;
    absl::Status status = follower_.CatchUp();
    if (status.ok()) status = RenewIfDue();
    next_poll = absl::Now() + kBetweenPolls;
    if (std::exchange(in_touch, status.ok()) == status.ok()) continue;
    if (status.ok()) {
      spdlog::info("the database answers again");
    } else {
      spdlog::error("lost touch with the database: {}", std::string(status.message()));
    }
  }
}

absl::StatusOr<std::vector<Roll::Member>> Roll::Members() const {
  ASSIGN_OR_RETURN(const auto leases, library_.store().ScanLeased(kServerLeases, absl::Now()));
  std::vector<Member> members;
  for (const storage::Record& lease : leases) {
    storage::search::Unpacker value(lease.value);
    Member& member = members.emplace_back();
    member.answered = value.Number<storage::Mark>();
    member.prunes = value.Number<uint8_t>() != 0 && lease.key != key_;
    while (!value.done()) member.held.insert(value.Number<model::Revision>());
  }
  return members;
}

absl::Status Roll::BeginPruning(const std::string& owner) {
  bool begun = false;
  const auto begin_if_alone = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const std::vector<Member> members, Members());
    if (std::ranges::any_of(members, &Member::prunes)) return absl::OkStatus();
    absl::MutexLock lock(&mutex_);
    own_.prunes = true;
    absl::Status renewed = Renew();
    begun = own_.prunes = renewed.ok();
    return renewed;
  };
  while (true) {
    RETURN_IF_ERROR(library_.BetweenCommits(owner, begin_if_alone));
    if (begun) return absl::OkStatus();
    RETURN_IF_ERROR(Pause());
  }
}

void Roll::EndPruning() {
  absl::MutexLock lock(&mutex_);
  own_.prunes = false;
  // Otherwise the next renewal says it.
  Renew().IgnoreError();
}

absl::StatusOr<std::set<model::Revision>> Roll::Call() {
  storage::Store& store = library_.store();
  RETURN_IF_ERROR(store.PutLeased(kRollCallLease, "", absl::Now(), kLease));
  RETURN_IF_ERROR(follower_.CatchUp());
  const storage::Mark call = follower_.roll_call();
  while (true) {
    RETURN_IF_ERROR(RenewIfDue());
    ASSIGN_OR_RETURN(std::vector<Member> members, Members());
    if (std::ranges::all_of(members, [&](const Member& each) { return each.answered >= call; })) {
      std::set<model::Revision> held;
      for (Member& member : members) held.merge(member.held);
      return held;
    }
    RETURN_IF_ERROR(Pause());
  }
}

}  // namespace pegbar::library
