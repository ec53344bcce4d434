#include "server/library/committer.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "server/library/background.h"
#include "server/library/commit_group.h"
#include "server/library/follower.h"

namespace pegbar::library {
namespace {

constexpr size_t kMaxGroup = 64;
// A group that has taken this long is stored, so that a quick commit waits for few slow ones.
constexpr std::chrono::milliseconds kMaxGathering(10);

}  // namespace

Committer::Committer(storage::Store& store, StoredSource& source, const Locks& locks,
                     Follower* follower, model::Revision head, OnCommit on_commit)
    : store_(store),
      source_(source),
      locks_(locks),
      follower_(follower),
      on_commit_(std::move(on_commit)),
      head_(head),
      thread_([this] { Work(); }) {}

Committer::~Committer() {
  {
    absl::MutexLock lock(&mutex_);
    stopping_ = true;
  }
  thread_.join();
}

void Committer::Advance(model::Revision head, std::span<const model::Id> changed) {
  // The follower may have read of this server's own commits first.
  for (model::Revision known = head_; known < head && !head_.compare_exchange_weak(known, head);) {
  }
  on_commit_(changed);
}

int64_t Committer::queue_length() {
  absl::MutexLock lock(&mutex_);
  return std::ssize(queue_);
}

void Committer::SetObserver(CommitObserver observer) {
  absl::MutexLock lock(&observer_mutex_);
  observer_ = std::move(observer);
}

void Committer::Await(const std::string& owner, Waiting& waiting) {
  waiting.cancellation = model::Cancellation::Current();
  {
    absl::MutexLock lock(&mutex_);
    queue_.Push(owner, &waiting);
  }
  waiting.done.WaitForNotification();
}

absl::StatusOr<std::string> Committer::Submit(const Proposal& proposal) {
  Waiting waiting;
  waiting.proposal = &proposal;
  Await(proposal.author, waiting);
  return std::move(waiting.reply);
}

absl::Status Committer::Run(const std::string& owner, Chore chore) {
  Waiting waiting;
  waiting.chore = &chore;
  waiting.reply = std::string();
  Await(owner, waiting);
  return waiting.reply.status();
}

Committer::Waiting* Committer::Next() {
  absl::MutexLock lock(&mutex_);
  return queue_.empty() ? nullptr : queue_.Pop();
}

void Committer::Work() {
  const Interruptible interruptible;
  const auto woken = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return stopping_ || !queue_.empty();
  };
  while (true) {
    Waiting* next = nullptr;
    {
      absl::MutexLock lock(&mutex_, absl::Condition(&woken));
      if (queue_.empty()) return;
      next = queue_.Pop();
    }
    if (const absl::Status turn = follower_ ? follower_->TakeTurn() : absl::OkStatus();
        !turn.ok()) {
      FailAll(next, turn);
      continue;
    }
    Serve(next);
    if (follower_) follower_->EndTurn();
  }
}

void Committer::Serve(Waiting* next) {
  if (next->proposal) next = CommitFrom(next);
  if (!next) return;
  const model::Cancellation::Scope scope(next->cancellation);
  absl::Status status = model::CheckCancelled();
  if (status.ok()) status = (*next->chore)();
  if (!status.ok()) next->reply = status;
  next->done.Notify();
}

void Committer::FailAll(Waiting* first, const absl::Status& status) {
  std::vector<Waiting*> failed;
  for (Waiting* next = first; next; next = Next()) failed.push_back(next);
  for (Waiting* waiting : failed) {
    waiting->reply = status;
    waiting->done.Notify();
  }
}

Committer::Waiting* Committer::CommitFrom(Waiting* first) {
  const auto full_at = std::chrono::steady_clock::now() + kMaxGathering;
  CommitGroup group(store_, source_, head(), &locks_);
  std::vector<Waiting*> members;
  Waiting* next = first;
  while (next && next->proposal) {
    members.push_back(next);
    const model::Cancellation::Scope scope(next->cancellation);
    const model::Revision before = group.head();
    next->reply = group.Add(*next->proposal);
    if (group.head() > before) next->revision = group.head();
    const bool full = members.size() == kMaxGroup || std::chrono::steady_clock::now() >= full_at;
    next = full ? nullptr : Next();
  }
  Store(group, members);
  return next;
}

void Committer::Store(CommitGroup& group, std::span<Waiting* const> members) {
  const absl::Status stored = group.Store();
  if (!stored.ok()) {
    spdlog::error("a commit could not be stored: {}", std::string(stored.message()));
  } else if (!group.empty()) {
    Advance(group.head(), group.ChangedBlocks());
    Report(group, members);
  }
  for (Waiting* waiting : members) {
    // Even a refusal may rest on a commit of the group that has now failed.
    if (!stored.ok()) waiting->reply = stored;
    waiting->done.Notify();
  }
}

void Committer::Report(const CommitGroup& group, std::span<Waiting* const> members) {
  absl::MutexLock lock(&observer_mutex_);
  if (!observer_) return;
  for (const Waiting* waiting : members) {
    if (waiting->revision == 0) continue;
    const records::LogEntry& entry = group.EntryOf(waiting->revision);
    const auto is_data_block = [](const records::Changed& changed) {
      return changed.name().type() != v1::DATA_BLOCK_TYPE_UNSPECIFIED;
    };
    observer_({.revision = waiting->revision,
               .author = entry.author(),
               .message = entry.message(),
               .data_blocks = std::ranges::count_if(entry.changed(), is_data_block),
               .time = std::chrono::steady_clock::now() - waiting->queued});
  }
}

}  // namespace pegbar::library
