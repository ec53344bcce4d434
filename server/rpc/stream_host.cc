#include "server/rpc/stream_host.h"

#include <utility>

#include "server/model/error.h"

namespace pegbar::rpc {

StreamHost::Guest::Guest(StreamHost& host) : host_(host) {
  absl::MutexLock lock(&host_.mutex_);
  ++host_.alive_;
}

StreamHost::Guest::~Guest() {
  absl::MutexLock lock(&host_.mutex_);
  --host_.alive_;
}

StreamHost::StreamHost(Gate& gate, grpc::ServerCompletionQueue& queue)
    : gate_(gate), queue_(queue), poller_([&queue] {
        void* tag = nullptr;
        bool ok = false;
        while (queue.Next(&tag, &ok)) std::exchange(*static_cast<Completion*>(tag), nullptr)(ok);
      }) {
  library().SetListener([this](const library::News& news) {
    for (const auto& stream : All()) stream->Note(news);
  });
}

StreamHost::~StreamHost() {
  library().SetListener(nullptr);
  const auto all_gone = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return alive_ == 0; };
  mutex_.LockWhen(absl::Condition(&all_gone));
  mutex_.Unlock();
  queue_.Shutdown();
  poller_.join();
}

void StreamHost::Enter(std::shared_ptr<Guest> stream) {
  absl::MutexLock lock(&mutex_);
  open_.insert(std::move(stream));
}

void StreamHost::Leave(const std::shared_ptr<Guest>& stream) {
  absl::MutexLock lock(&mutex_);
  open_.erase(stream);
}

void StreamHost::CloseAll() {
  const absl::Status stopping =
      model::Error(v1::ERROR_REASON_UNAVAILABLE, "the server is stopping");
  for (const auto& stream : All()) stream->Close(stopping);
}

std::vector<std::shared_ptr<StreamHost::Guest>> StreamHost::All() {
  absl::MutexLock lock(&mutex_);
  return {open_.begin(), open_.end()};
}

}  // namespace pegbar::rpc
