#ifndef PEGBAR_TESTS_SUPPORT_POSTGRES_SERVER_H_
#define PEGBAR_TESTS_SUPPORT_POSTGRES_SERVER_H_

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>

#include "absl/time/clock.h"
#include "storage/postgres/connection.h"

namespace pegbar::testing {

// A real PostgreSQL of this program's own, on loopback. Use it from the main thread.
class PostgresServer {
 public:
  // The first call starts it.
  static PostgresServer& Get() {
    static PostgresServer server;
    return server;
  }

  ~PostgresServer() {
    Crash();
    std::filesystem::remove_all(folder_);
  }

  storage::PostgresUrl url() const {
    return *storage::PostgresUrl::Parse("postgresql://admin:admin-secret@127.0.0.1:" + port_ +
                                        "/postgres?sslmode=disable");
  }

  std::unique_ptr<storage::postgres::Connection> Connect() const {
    auto connection = storage::postgres::Connection::Open(url());
    if (!connection.ok()) throw std::runtime_error(connection.status().ToString());
    return *std::move(connection);
  }

  void Run(const std::string& sql) const {
    const absl::Status status = Connect()->ExecuteScript(sql.c_str());
    if (!status.ok()) throw std::runtime_error(status.ToString());
  }

  void Empty() const { Run("DROP SCHEMA IF EXISTS pegbar CASCADE"); }

  // Without a checkpoint, so that the next start has to recover.
  void Crash() {
    if (process_ <= 0) return;
    kill(process_, SIGQUIT);
    waitpid(std::exchange(process_, 0), nullptr, 0);
  }

  void Start() {
    const std::string log = folder_ + "/log";
    const char* script = PEGBAR_SOURCE_DIR "/tests/support/postgres";
    process_ = fork();
    if (process_ == 0) {
      dup2(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0644), STDERR_FILENO);
      execl(script, script, folder_.c_str(), port_.c_str(), nullptr);
      _exit(1);
    }
    while (!storage::postgres::Connection::Open(url()).ok()) {
      absl::SleepFor(absl::Milliseconds(50));
      if (waitpid(process_, nullptr, WNOHANG) == 0) continue;
      process_ = 0;
      std::ifstream file(log);
      throw std::runtime_error("PostgreSQL did not start; tests/run installs it.\n" +
                               std::string(std::istreambuf_iterator<char>(file), {}));
    }
  }

 private:
  PostgresServer() {
    if (!mkdtemp(folder_.data())) throw std::runtime_error("Cannot create " + folder_);
    Start();
  }

  static std::string FreePort() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    const bool found = bind(probe, generic, size) == 0 && getsockname(probe, generic, &size) == 0;
    close(probe);
    if (!found) throw std::runtime_error("There is no free port");
    return std::to_string(ntohs(address.sin_port));
  }

  std::string folder_ = "/tmp/pegbar-postgres-XXXXXX";
  const std::string port_ = FreePort();
  pid_t process_ = 0;
};

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SUPPORT_POSTGRES_SERVER_H_
