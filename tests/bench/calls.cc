#include "pegbar/v1/evaluation_service.grpc.pb.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/floor.grpc.pb.h"
#include "tests/bench/floor_server.h"

namespace pegbar::bench {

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
