#include "tests/bench/floor_server.h"

#include <grpcpp/create_channel.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

#include "server/model/error.h"
#include "server/rpc/server.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/floor.grpc.pb.h"

namespace pegbar::bench {
namespace {

class FloorService final : public Floor::Service {
 public:
  grpc::Status Nothing(grpc::ServerContext* /*context*/, const v1::EvaluateRequest* request,
                       v1::EvaluateResponse* response) override {
    if (request->known_layout() > 0) {
      response->mutable_poses()->mutable_values()->resize(request->known_layout());
    }
    return grpc::Status::OK;
  }

  // On a thread of its own, which is the shortest way from a message to its reply.
  grpc::Status Rally(grpc::ServerContext* /*context*/,
                     grpc::ServerReaderWriter<Pong, Ping>* stream) override {
    Pong pong;
    for (Ping ping; stream->Read(&ping);) {
      pong.mutable_filler()->resize(ping.reply_bytes());
      if (!stream->Write(pong)) break;
    }
    return grpc::Status::OK;
  }

  grpc::Status Flood(grpc::ServerContext* /*context*/, const Ping* ping,
                     grpc::ServerWriter<Pong>* stream) override {
    Pong pong;
    pong.mutable_filler()->resize(ping->reply_bytes());
    for (int64_t left = ping->replies(); left > 0 && stream->Write(pong);) --left;
    return grpc::Status::OK;
  }
};

}  // namespace

void ServeCalls(const std::filesystem::path& folder) {
  const auto library = Must(library::Library::Open(folder, kCrowdBudget));
  FloorService floor;
  const auto server =
      Must(rpc::Server::Start(*library, {.address = "127.0.0.1:0", .extra = &floor}));
  std::cout << server->port() << '\n' << std::flush;
  std::cin.get();
}

FloorServer::FloorServer(std::string folder) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::runtime_error("no socket for the server");
  }
  line_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::string program = "/proc/self/exe";
  std::string flag = "--serve";
  std::array<char*, 4> arguments = {program.data(), flag.data(), folder.data(), nullptr};
  const int error = posix_spawn(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  for (char c = 0; error == 0 && read(line_, &c, 1) == 1 && c != '\n';) port_ += c;
  if (port_.empty()) throw std::runtime_error("the server did not start");
}

FloorServer::~FloorServer() {
  close(line_);
  waitpid(id_, nullptr, 0);
}

std::shared_ptr<grpc::Channel> FloorServer::Connect() const {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel(model::Text("127.0.0.1:", port_),
                                   grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace pegbar::bench
