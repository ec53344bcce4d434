#include "tests/bench/pegbard.h"

#include <fcntl.h>
#include <grpcpp/create_channel.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <stdexcept>

namespace pegbar::bench {

Pegbard::Pegbard(const std::filesystem::path& folder, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {PEGBARD, "serve", "--data", folder, "--listen", "127.0.0.1:0"});
  std::vector<char*> arguments(flags.size() + 1);
  for (size_t i = 0; i < flags.size(); ++i) arguments[i] = flags[i].data();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe for the server");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  const int error = posix_spawn(&id_, PEGBARD, &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string line;
  for (char c = 0; error == 0 && read(ends[0], &c, 1) == 1 && c != '\n';) line += c;
  close(ends[0]);
  constexpr std::string_view kReady = "ready grpc=";
  if (!line.starts_with(kReady)) throw std::runtime_error("pegbard did not start");
  address_ = line.substr(kReady.size(), line.find(' ', kReady.size()) - kReady.size());
}

Pegbard::~Pegbard() {
  kill(id_, SIGTERM);
  waitpid(id_, nullptr, 0);
}

std::shared_ptr<grpc::Channel> Pegbard::Connect() const {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address_, grpc::InsecureChannelCredentials(), arguments);
}

double Pegbard::Figure(const std::string& file, const std::string& name) const {
  std::ifstream figures("/proc/" + std::to_string(id_) + "/" + file);
  for (std::string word; figures >> word;) {
    double figure = 0;
    if (word == name && figures >> figure) return figure;
  }
  throw std::runtime_error("the system does not tell the server's " + name);
}

}  // namespace pegbar::bench
