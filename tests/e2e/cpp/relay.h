#ifndef PEGBAR_TESTS_E2E_CPP_RELAY_H_
#define PEGBAR_TESTS_E2E_CPP_RELAY_H_

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

namespace pegbar::client {

// Carries one connection at a time to a server on loopback, and breaks it at a chosen point.
// Destroy its clients first.
class Relay {
 public:
  // Is given all that the server has sent since it was set.
  using Trigger = std::function<bool(const std::string& sent)>;

  explicit Relay(const std::string& server)
      : server_port_(std::stoi(server.substr(server.rfind(':') + 1))) {
    sockaddr_in own = Loopback(0);
    socklen_t size = sizeof(own);
    if (bind(listener_, reinterpret_cast<sockaddr*>(&own), size) != 0 ||
        listen(listener_, 8) != 0 ||
        getsockname(listener_, reinterpret_cast<sockaddr*>(&own), &size) != 0) {
      throw std::runtime_error("The relay cannot listen.");
    }
    address_ = "127.0.0.1:" + std::to_string(ntohs(own.sin_port));
    thread_ = std::thread([this] { Serve(); });
  }

  ~Relay() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }

  const std::string& address() const { return address_; }
  int cut_count() const { return cut_count_; }

  // Once. The bytes that fire the trigger are lost, and the client gets `last_words` instead.
  void CutWhen(Trigger trigger, std::string last_words = "") {
    const std::scoped_lock lock(mutex_);
    last_words_ = std::move(last_words);
    trigger_ = std::move(trigger);
    sent_.clear();
  }

 private:
  static int NewSocket() { return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0); }

  static sockaddr_in Loopback(int port) {
    return {.sin_family = AF_INET,
            .sin_port = htons(static_cast<uint16_t>(port)),
            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  }

  void Serve() {
    while (true) {
      const int client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
      if (client < 0) return;
      const int server = NewSocket();
      sockaddr_in target = Loopback(server_port_);
      bool open = connect(server, reinterpret_cast<sockaddr*>(&target), sizeof(target)) == 0;
      while (open) open = Carry(client, server);
      close(client);
      close(server);
    }
  }

  // False when the connection is over.
  bool Carry(int client, int server) {
    std::array<pollfd, 3> ends = {{{client, POLLIN}, {server, POLLIN}, {listener_, 0}}};
    if (poll(ends.data(), ends.size(), -1) < 0) return true;
    if (ends[2].revents != 0) return false;
    const bool reply = ends[0].revents == 0;
    std::string bytes(1 << 16, '\0');
    const ssize_t size = read(reply ? server : client, bytes.data(), bytes.size());
    if (size <= 0) return false;
    bytes.resize(size);
    if (reply && Cuts(client, bytes)) return false;
    return send(reply ? client : server, bytes.data(), bytes.size(), MSG_NOSIGNAL) == size;
  }

  bool Cuts(int client, const std::string& bytes) {
    const std::scoped_lock lock(mutex_);
    if (!trigger_) return false;
    sent_ += bytes;
    if (!trigger_(sent_)) return false;
    trigger_ = nullptr;
    ++cut_count_;
    send(client, last_words_.data(), last_words_.size(), MSG_NOSIGNAL);
    return true;
  }

  const int server_port_;
  const int listener_ = NewSocket();
  std::string address_;
  std::atomic<int> cut_count_ = 0;
  std::mutex mutex_;
  Trigger trigger_;
  std::string last_words_;
  std::string sent_;
  std::thread thread_;
};

}  // namespace pegbar::client

#endif  // PEGBAR_TESTS_E2E_CPP_RELAY_H_
