#ifndef PEGBAR_TESTS_BENCH_BENCHMARKS_H_
#define PEGBAR_TESTS_BENCH_BENCHMARKS_H_

#include <filesystem>
#include <vector>

#include "tests/bench/measure.h"
#include "tests/bench/workload.h"

// Each checks what it times, and throws if that is wrong. Results are named by variant.

namespace pegbar::bench {

// The server's evaluator in this process, a pose at a time on one thread, against ozz-animation.
std::vector<Result> BenchPoses(const Settings& settings, const Workload& workload, Keying keying);

// Likewise for a real capture.
std::vector<Result> BenchCapture(const Settings& settings, const Workload& workload);

// A key set in a draft, and the pose on its frame, against ozz building the clip again.
std::vector<Result> BenchEditThenPose(const Settings& settings, const Workload& workload);

// For peers in other processes. Each line of the standard input has "dense" or "thirds", a count of
// passes, and frames. The reply's has the microseconds for a pose, and the last pose's positions.
void PlayOnDemand(const Settings& settings, const Workload& workload);

inline constexpr size_t kCrowdBudget = size_t{2} << 30;

// 1,000 characters: a pose's cost against one alone, two threads against one, and a call for them
// all against one that does nothing.
std::vector<Result> BenchCrowd(const Settings& settings, const Workload& workload);
std::vector<Result> BenchCrowdThreads(const Settings& settings, const Workload& workload);
std::vector<Result> BenchCrowdCall(const Settings& settings, const Workload& workload);

// Eight layers of strips, against the sum of their dense clips, each played by itself.
std::vector<Result> BenchShot(const Settings& settings, const Workload& workload);

// 10,000 strips in a row against 10.
std::vector<Result> BenchStrips(const Settings& settings, const Workload& workload);

// Four limbs of two-bone IK and an aim, against the same dense pose without a rig.
std::vector<Result> BenchRig(const Settings& settings, const Workload& workload);

// One pose from a server in another process, against a call to it that does nothing.
std::vector<Result> BenchCalls(const Settings& settings, const Workload& workload);

// A range of poses from it, against as many bytes on a stream that does nothing.
std::vector<Result> BenchStream(const Settings& settings, const Workload& workload);

// That other process: prints its port, and serves until its standard input closes.
void ServeCalls(const std::filesystem::path& folder);

// A page of results from a real server with 100,000 clips, against one with 10,000.
std::vector<Result> BenchSearch(const Settings& settings, const Workload& workload);

// From starting that server to its ready line, against one with an empty library.
std::vector<Result> BenchStartUp(const Settings& settings, const Workload& workload);

// The peak memory of a real server that evaluates clip after clip, against its budget.
std::vector<Result> BenchMemory(const Settings& settings, const Workload& workload);

// Part of that: the heap that a clip takes in this process, both editable and compiled.
std::vector<Result> BenchClipMemory(const Settings& settings, const Workload& workload);

// One key set and undone among 10 million, against the same among 100.
std::vector<Result> BenchLargeEdit(const Settings& settings, const Workload& workload);

// Durable commits of one key by 32 callers at once, against their calls that do nothing.
std::vector<Result> BenchWriters(const Settings& settings, const Workload& workload);

// The 99th percentile of the time for one pose during imports and bakes, against an idle server's.
std::vector<Result> BenchReadUnderWrite(const Settings& settings, const Workload& workload);

// The threads of a real server with 500 streams open.
std::vector<Result> BenchIdleStreams(const Settings& settings, const Workload& workload);

// 21 ghosts of four dense layers over a stream, against as many bytes from one that does nothing.
std::vector<Result> BenchGhostScrub(const Settings& settings, const Workload& workload);

// From sending a commit to another client's ghosts, against a durable commit and two empty calls.
std::vector<Result> BenchEditToGhost(const Settings& settings, const Workload& workload);

// How many artists can scrub those ghosts at 60 Hz, with the 99th percentile within a frame.
std::vector<Result> BenchGhostArtists(const Settings& settings, const Workload& workload);

// A 60 s take of 80 joints uploaded to a real server and durably stored, against assimp reading it;
// and the time and peak memory for one ten times as long.
std::vector<Result> BenchImport(const Settings& settings, const Workload& workload);

// 32 artists who scrub, edit, search and import for 30 minutes, and the real server's memory.
std::vector<Result> BenchMixedLoad(const Settings& settings, const Workload& workload);

// Key reduction of a take of 50 s in this process, against that of 5 s.
std::vector<Result> BenchReduce(const Settings& settings, const Workload& workload);

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_BENCHMARKS_H_
