#include <algorithm>
#include <cmath>

#include "pegbar/v1/evaluation_service.grpc.pb.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/floor.grpc.pb.h"
#include "tests/bench/floor_server.h"

namespace pegbar::bench {
namespace {

// Hands each message to `take`. Throws if the stream fails.
template <typename Stub, typename Request, typename Response, typename Take>
void Drain(Stub& stub,
           std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(grpc::ClientContext*,
                                                                         const Request&),
           const Request& request, const Take& take) {
  grpc::ClientContext context;
  const auto stream = (stub.*method)(&context, request);
  for (Response response; stream->Read(&response);) take(response);
  const grpc::Status status = stream->Finish();
  if (!status.ok()) throw std::runtime_error(status.error_message());
}

}  // namespace

std::vector<Result> BenchCalls(const Settings& settings, const Workload& workload) {
  v1::EvaluateRequest request;
  request.mutable_query()->set_subject(
      workload.AddTo(*Must(library::Library::Open(settings.scratch)), Keying::kDense, 1));
  const FloorServer server(settings.scratch);
  const std::shared_ptr<grpc::Channel> channel = server.Connect();
  v1::EvaluationService::Stub api(channel);
  Floor::Stub floor(channel);

  request.mutable_times()->mutable_list()->add_values(kKnownFrame);
  const v1::EvaluateResponse first = Call(api, &v1::EvaluationService::Stub::Evaluate, request);
  const std::string& pose = first.poses().values();
  CheckKnownPose(Floats(pose), 1e-4F);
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

std::vector<Result> BenchStream(const Settings& settings, const Workload& workload) {
  v1::StreamPosesRequest request;
  request.mutable_query()->set_subject(
      workload.AddTo(*Must(library::Library::Open(settings.scratch)), Keying::kDense, 1));
  const FloorServer server(settings.scratch);
  const std::shared_ptr<grpc::Channel> channel = server.Connect();
  v1::EvaluationService::Stub api(channel);
  Floor::Stub floor(channel);

  constexpr double kStep = 1.0 / 64;
  auto& range = *request.mutable_times()->mutable_range();
  range.set_end(workload.frames() - 1);
  range.set_step(kStep);
  std::string poses;
  Drain(api, &v1::EvaluationService::Stub::StreamPoses, request,
        [&](const auto& response) { poses += response.poses().values(); });
  CheckKnownPose(
      Floats(poses).subspan(static_cast<size_t>(kKnownFrame / kStep) * workload.joints() * 12),
      1e-4F);

  const auto flood = [&](int64_t message_bytes) {
    Ping ping;
    ping.set_reply_bytes(message_bytes);
    ping.set_replies((std::ssize(poses) + message_bytes / 2) / message_bytes);
    return Microseconds(
        1, [&](size_t) { Drain(floor, &Floor::Stub::Flood, ping, [](const Pong&) {}); });
  };
  // The floor gets the size of message that suits it best.
  std::pair<double, int64_t> best(HUGE_VAL, 0);
  for (int trial = 0; trial < std::min(settings.rounds, 5); ++trial) {
    for (int64_t bytes = 32 << 10; bytes <= 1 << 20; bytes *= 2)
      best = std::min(best, {flood(bytes), bytes});
  }
  const Operation ours = [&](size_t) {
    Drain(api, &v1::EvaluationService::Stub::StreamPoses, request, [](const auto&) {});
  };
  return {{"same_bytes", "a stream of as many bytes that does nothing",
           CompareRuns(
               settings.rounds, [&] { return Microseconds(1, ours); },
               [&] { return flood(best.second); })}};
}

}  // namespace pegbar::bench
