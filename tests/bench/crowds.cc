#include <cmath>

#include "pegbar/v1/evaluation_service.grpc.pb.h"
#include "server/eval/together.h"
#include "server/model/error.h"
#include "server/rpc/worker_pool.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/floor.grpc.pb.h"
#include "tests/bench/floor_server.h"
#include "tests/bench/player.h"

namespace pegbar::bench {
namespace {

using model::Text;

constexpr char kCrowd[] = "collection/crowd";

int CountOf(const Settings& settings) { return settings.small ? 20 : 1000; }

std::string ClipName(int character) { return Text("clip", character); }

// Each of its Objects plays a clip of its own, from a time of its own. It is made once.
std::filesystem::path CrowdLibrary(const Settings& settings, const Workload& workload) {
  std::filesystem::path folder = settings.kept / "crowd";
  if (std::filesystem::exists(folder)) return folder;
  const auto library = Must(library::Library::Open(folder, size_t{64} << 20));
  v1::CommitRequest request;
  v1::DataBlock crowd;
  crowd.set_name("crowd");
  for (const std::string& clip : workload.AddDenseClips(*library, CountOf(settings), true)) {
    const int character = crowd.collection().objects_size();
    v1::UpdateDataBlock& renaming = *request.add_edits()->mutable_update_data_block();
    renaming.set_data_block(clip);
    renaming.mutable_values()->set_name(ClipName(character));
    renaming.mutable_update_mask()->add_paths("name");
    v1::DataBlock& object = *request.add_edits()->mutable_create_data_block()->mutable_data_block();
    object.set_name(Text("extra", character));
    object.mutable_object();
    object.mutable_assignment()->mutable_animation()->set_data_block(clip);
    crowd.mutable_collection()->add_objects()->set_data_block(object.name());
  }
  *request.add_edits()->mutable_create_data_block()->mutable_data_block() = crowd;
  Must(library->Commit({"bench"}, request));
  return folder;
}

// At kKnownFrame, each character stands as its clip does by itself.
void CheckCrowd(const model::Snapshot& snapshot, int count, std::span<const float> poses) {
  CheckKnownPose(poses, 1e-4F);
  const size_t size = poses.size() / count;
  for (int character = 0; character < count; character += 1 + count / 20) {
    Player alone(snapshot, ClipName(character));
    if (std::ranges::equal(alone.Evaluate(kKnownFrame), poses.subspan(character * size, size)))
      continue;
    throw std::runtime_error(Text("character ", character, " does not stand as its clip does"));
  }
}

// Within all the clips.
std::vector<double> FramesOf(const Workload& workload, Pace pace) {
  return SampleFrames(workload.frames() / 2, pace);
}

}  // namespace

std::vector<Result> BenchCrowd(const Settings& settings, const Workload& workload) {
  const auto library = Must(library::Library::Open(CrowdLibrary(settings, workload), kCrowdBudget));
  Player crowd(library->Head(), kCrowd);
  Player single(library->Head(), ClipName(0));
  const int count = CountOf(settings);
  CheckCrowd(library->Head(), count, crowd.Evaluate(kKnownFrame));
  std::vector<Result> results;
  for (const auto& [pace, name] : std::span(kPaces).first(2)) {
    const std::vector<double> frames = FramesOf(workload, pace);
    const std::vector<double> single_frames = workload.SampleFrames(pace);
    const auto play = [](Player& player, const std::vector<double>& some, size_t poses) {
      return Microseconds(poses, [&](size_t i) { player.Evaluate(some[i % some.size()]); });
    };
    const TimedRun ours = [&] { return play(crowd, frames, frames.size() / 4) / count; };
    const TimedRun alone = [&] { return play(single, single_frames, 16 * single_frames.size()); };
    results.push_back(
        {name, "one character alone", CompareRuns(settings.rounds, ours, alone), false});
  }
  return results;
}

std::vector<Result> BenchCrowdThreads(const Settings& settings, const Workload& workload) {
  const auto library = Must(library::Library::Open(CrowdLibrary(settings, workload), kCrowdBudget));
  const model::Snapshot snapshot = library->Head();
  const eval::ProgramPtr program = Must(eval::Compile(snapshot, QueryOf(kCrowd)));
  std::vector<float> poses(program->layout.pose_size());
  rpc::WorkerPool pool(rpc::WorkerPool::Priority::kUsual);
  const auto evaluate = [&](double frame, size_t helpers) {
    const auto ask = [&](std::function<void()> job) { pool.Schedule("bench", std::move(job)); };
    Must(eval::EvaluateTogether(snapshot, program, {&frame, 1}, poses.data(), helpers, ask));
  };
  evaluate(kKnownFrame, 1);
  CheckCrowd(snapshot, CountOf(settings), poses);
  const std::vector<double> frames = FramesOf(workload, Pace::kRandom);
  return {{"two_threads", "one thread",
           Compare(
               settings, 50, [&](size_t i) { evaluate(frames[i], 1); },
               [&](size_t i) { evaluate(frames[i], 0); })}};
}

std::vector<Result> BenchCrowdCall(const Settings& settings, const Workload& workload) {
  const std::filesystem::path folder = CrowdLibrary(settings, workload);
  auto library = Must(library::Library::Open(folder));
  v1::EvaluateRequest request;
  *request.mutable_query() = QueryOf(kCrowd);
  // The names of all the joints do not fit in one reply with a pose, so a client has them streamed.
  request.set_known_layout(
      Must(eval::Compile(library->Head(), request.query()))->layout.fingerprint());
  request.mutable_times()->mutable_list()->add_values(kKnownFrame);
  library.reset();
  std::optional<FloorServer> server(folder);
  const std::shared_ptr<grpc::Channel> channel = server->Connect();
  v1::EvaluationService::Stub api(channel);
  Floor::Stub floor(channel);
  const std::string known =
      Call(api, &v1::EvaluationService::Stub::Evaluate, request).poses().values();

  const std::vector<double> frames = FramesOf(workload, Pace::kRandom);
  v1::EvaluateRequest nothing;
  nothing.set_known_layout(known.size());
  const Timing timing = Compare(
      settings, 20,
      [&](size_t i) {
        request.mutable_times()->mutable_list()->set_values(0, frames[i]);
        Call(api, &v1::EvaluationService::Stub::Evaluate, request);
      },
      [&](size_t) { Call(floor, &Floor::Stub::Nothing, nothing); });
  server.reset();
  library = Must(library::Library::Open(folder));
  CheckCrowd(library->Head(), CountOf(settings), Floats(known));
  return {{"same_bytes", "a call that returns as many bytes", timing, false}};
}

}  // namespace pegbar::bench
