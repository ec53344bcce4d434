#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <nlohmann/json.hpp>

#include "absl/cleanup/cleanup.h"
#include "server/model/error.h"
#include "server/rpc/server.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/spacetime.h"

namespace pegbar::bench {
namespace {

using Benchmark = std::function<std::vector<Result>(const Settings&, const Workload&)>;

std::vector<std::pair<std::string, Benchmark>> AllBenchmarks() {
  const auto poses = [](Keying keying) {
    return [=](const Settings& s, const Workload& w) { return BenchPoses(s, w, keying); };
  };
  return {{"pose_dense", poses(Keying::kDense)},
          {"pose_thirds", poses(Keying::kThirds)},
          {"pose_free", poses(Keying::kFree)},
          {"pose_mocap", BenchCapture},
          {"pose_shot", BenchShot},
          {"pose_strips", BenchStrips},
          {"pose_rigged", BenchRig},
          {"call_one_pose", BenchCalls},
          {"stream_range", BenchStream},
          {"crowd", BenchCrowd},
          {"crowd_threads", BenchCrowdThreads},
          {"crowd_call", BenchCrowdCall},
          {"edit_then_pose", BenchEditThenPose},
          {"search_page", BenchSearch},
          {"start_up", BenchStartUp},
          {"memory", BenchMemory},
          {"edit_large", BenchLargeEdit},
          {"commits_32_writers", BenchWriters},
          {"read_under_write", BenchReadUnderWrite},
          {"idle_streams", BenchIdleStreams},
          {"ghost_scrub", BenchGhostScrub},
          {"edit_to_ghost", BenchEditToGhost},
          {"ghost_artists", BenchGhostArtists},
          {"spacetime", BenchSpacetime},
          {"reduce", BenchReduce},
          {"import_bvh", BenchImport},
          {"mixed_load", BenchMixedLoad}};
}

nlohmann::ordered_json ToJson(const Result& result) {
  nlohmann::ordered_json json = {{"ours", result.timing.ours},
                                 {"baseline", nullptr},
                                 {"baseline_name", result.baseline_name},
                                 {"unit", result.unit},
                                 {"ratio", nullptr}};
  if (const auto cost = result.timing.cost_ratio) {
    json["baseline"] = *result.timing.baseline;
    json["ratio"] = result.ratio_is_speed ? 1 / *cost : *cost;
  }
  return json;
}

void Print(const std::string& name, const Result& result) {
  const char* unit = result.unit == "us" ? "µs" : result.unit.c_str();
  std::printf("%-34s %8.2f %s", name.c_str(), result.timing.ours, unit);
  if (result.timing.baseline) {
    std::printf("  %5.2f times the %s of", ToJson(result)["ratio"].get<double>(),
                result.ratio_is_speed ? "speed" : "cost");
  }
  std::printf(" %s", result.baseline_name.c_str());
  if (result.timing.baseline) std::printf(" (%.2f %s)", *result.timing.baseline, unit);
  std::printf("\n");
  std::fflush(stdout);
}

// WORKLOAD [NAME...] [--json] [--check], or for the benchmarks in Python WORKLOAD --play
void Run(std::vector<std::string> arguments) {
  if (arguments.size() == 2 && arguments[0] == "--serve") return ServeCalls(arguments[1]);
  const bool as_json = std::erase(arguments, "--json") > 0;
  const bool only_check = std::erase(arguments, "--check") > 0;
  const bool on_demand = std::erase(arguments, "--play") > 0;
  auto benchmarks = AllBenchmarks();
  std::string names;
  for (const auto& [name, run] : benchmarks) names += model::Text(" ", name);
  const std::span wanted = std::span(arguments).subspan(arguments.empty() ? 0 : 1);
  if (!wanted.empty()) {
    std::erase_if(benchmarks,
                  [&](const auto& entry) { return !std::ranges::count(wanted, entry.first); });
  } else if (!only_check) {
    benchmarks.pop_back();  // The mixed load takes half an hour.
  }
  if (arguments.empty() || benchmarks.size() < wanted.size()) {
    throw std::runtime_error(model::Text("name some of these, or none for all:", names));
  }
  rpc::SkipDeadlockDetection();  // As the server does.
  const Workload workload(arguments[0]);
  const auto folder =
      std::filesystem::temp_directory_path() / model::Text("pegbar-bench-", getpid());
  const absl::Cleanup remove_all = [&] { std::filesystem::remove_all(folder); };
  const char* capture = std::getenv("PEGBAR_CAPTURE");
  const Settings settings{.scratch = folder / "scratch",
                          .kept = folder / "kept",
                          .capture = capture ? capture : "",
                          .rounds = only_check ? 1 : 31,
                          .small = only_check};
  if (on_demand) return PlayOnDemand(settings, workload);
  nlohmann::ordered_json report;
  for (const auto& [name, run] : benchmarks) {
    const absl::Cleanup remove_library = [&] { std::filesystem::remove_all(settings.scratch); };
    for (const Result& result : run(settings, workload)) {
      const std::string full_name = model::Text(name, "/", result.name);
      report[full_name] = ToJson(result);
      if (!as_json) Print(full_name, result);
    }
  }
  if (as_json) std::cout << report.dump(2) << '\n';
}

}  // namespace
}  // namespace pegbar::bench

int main(int argc, char** argv) {
  try {
    pegbar::bench::Run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "pegbar_bench: " << error.what() << '\n';
    return 1;
  }
}
