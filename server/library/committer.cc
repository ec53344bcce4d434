#include "server/library/committer.h"

#include <spdlog/spdlog.h>

#include <vector>

#include "server/library/commit_group.h"

namespace pegbar::library {
namespace {

constexpr size_t kMaxGroup = 64;

}  // namespace

Committer::Committer(storage::Store& store, StoredSource& source, model::Revision head,
                     OnCommit on_commit)
    : store_(store),
      source_(source),
      on_commit_(std::move(on_commit)),
      head_(head),
      thread_([this] { Run(); }) {}

Committer::~Committer() {
  {
    absl::MutexLock lock(&mutex_);
    stopping_ = true;
  }
  thread_.join();
}

absl::StatusOr<std::string> Committer::Submit(const Proposal& proposal) {
  Waiting waiting;
  waiting.proposal = &proposal;
  {
    absl::MutexLock lock(&mutex_);
    queue_.push_back(&waiting);
  }
  waiting.done.WaitForNotification();
  return std::move(waiting.reply);
}

void Committer::Run() {
  const auto woken = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return stopping_ || !queue_.empty();
  };
  while (true) {
    std::vector<Waiting*> batch;
    {
      absl::MutexLock lock(&mutex_, absl::Condition(&woken));
      if (queue_.empty()) return;
      for (; !queue_.empty() && batch.size() < kMaxGroup; queue_.pop_front()) {
        batch.push_back(queue_.front());
      }
    }
    Commit(batch);
  }
}

void Committer::Commit(std::span<Waiting* const> batch) {
  CommitGroup group(store_, source_, head());
  for (Waiting* waiting : batch) waiting->reply = group.Add(*waiting->proposal);
  const absl::Status stored = group.Store();
  if (!stored.ok()) {
    spdlog::error("a commit could not be stored: {}", std::string(stored.message()));
  } else if (group.head() > head()) {
    head_ = group.head();
    on_commit_(group.ChangedBlocks());
  }
  for (Waiting* waiting : batch) {
    // Even a refusal may rest on a commit of the group that has now failed.
    if (!stored.ok()) waiting->reply = stored;
    waiting->done.Notify();
  }
}

}  // namespace pegbar::library
