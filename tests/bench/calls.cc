#include <grpcpp/create_channel.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

#include "pegbar/v1/evaluation_service.grpc.pb.h"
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
};

// This program again, serving `folder` for as long as this object or this process lasts.
class ServerProcess {
 public:
  explicit ServerProcess(std::string folder) {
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
  ~ServerProcess() {
    close(line_);
    waitpid(id_, nullptr, 0);
  }

  std::shared_ptr<grpc::Channel> Connect() const {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel(model::Text("127.0.0.1:", port_),
                                     grpc::InsecureChannelCredentials(), arguments);
  }

 private:
  pid_t id_ = 0;
  int line_ = -1;
  std::string port_;
};

template <typename Stub, typename Method>
v1::EvaluateResponse Call(Stub& stub, Method method, const v1::EvaluateRequest& request) {
  grpc::ClientContext context;
  v1::EvaluateResponse response;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (!status.ok()) throw std::runtime_error(status.error_message());
  return response;
}

}  // namespace

void ServeCalls(const std::filesystem::path& folder) {
  const auto library = Must(library::Library::Open(folder));
  FloorService floor;
  const auto server =
      Must(rpc::Server::Start(*library, {.address = "127.0.0.1:0", .extra = &floor}));
  std::cout << server->port() << '\n' << std::flush;
  std::cin.get();
}

std::vector<Result> BenchCalls(const Settings& settings, const Workload& workload) {
  v1::EvaluateRequest request;
  request.mutable_query()->set_subject(
      workload.AddTo(*Must(library::Library::Open(settings.scratch)), Keying::kDense, 1));
  const ServerProcess server(settings.scratch);
  const std::shared_ptr<grpc::Channel> channel = server.Connect();
  v1::EvaluationService::Stub api(channel);
  Floor::Stub floor(channel);

  request.mutable_times()->mutable_list()->add_values(kKnownFrame);
  const v1::EvaluateResponse first = Call(api, &v1::EvaluationService::Stub::Evaluate, request);
  const std::string& pose = first.poses().values();
  CheckKnownPose({reinterpret_cast<const float*>(pose.data()), pose.size() / sizeof(float)}, 1e-4F);
  request.set_known_layout(first.layout().fingerprint());

  const std::vector<double> frames = workload.SampleFrames(Pace::kRandom);
  const Operation ours = [&](size_t i) {
    request.mutable_times()->mutable_list()->set_values(0, frames[i % frames.size()]);
    Call(api, &v1::EvaluationService::Stub::Evaluate, request);
  };
  std::vector<Result> results;
  for (const bool same_bytes : {false, true}) {
    v1::EvaluateRequest nothing;
    if (same_bytes) nothing.set_known_layout(pose.size());
    const Operation baseline = [&](size_t) { Call(floor, &Floor::Stub::Nothing, nothing); };
    results.push_back(
        {same_bytes ? "same_bytes" : "empty_reply",
         same_bytes ? "a call that returns as many bytes" : "a call that does nothing",
         Compare(settings, 512, ours, baseline), /*ratio_is_speed=*/false});
  }
  return results;
}

}  // namespace pegbar::bench
