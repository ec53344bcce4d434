#include <grpcpp/completion_queue.h>
#include <sqlite3.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <future>
#include <numbers>
#include <thread>

#include "pegbar/v1/edit_service.grpc.pb.h"
#include "pegbar/v1/evaluation_service.grpc.pb.h"
#include "pegbar/v1/ghost_service.grpc.pb.h"
#include "server/model/error.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/floor.grpc.pb.h"
#include "tests/bench/floor_server.h"

namespace pegbar::bench {
namespace {

using model::Text;
using Clock = std::chrono::steady_clock;
using Duration = std::chrono::duration<double, std::micro>;
using Editor = v1::EditService::Stub;

constexpr int kOnEachSide = 10;
constexpr int kGhosts = 2 * kOnEachSide + 1;
constexpr Duration kFrame(1e6 / 60);

double Percentile(std::vector<double> times, size_t percent) {
  std::ranges::sort(times);
  return times[times.size() * percent / 100];
}

v1::GhostQuery GhostsOf(const std::string& animation) {
  v1::GhostQuery query;
  query.mutable_pose()->set_subject(animation);
  query.set_playhead(kKnownFrame);
  v1::GhostSeries& series = *query.mutable_settings()->add_series();
  series.set_before(kOnEachSide);
  series.set_after(kOnEachSide);
  series.add_relative_frames(0);
  return query;
}

// One way to move the playhead. All the ghosts stay within the clip, and between its frames.
struct Scrubbing {
  const char* name;
  bool jumps;

  int new_poses() const { return jumps ? kGhosts : 1; }

  double Playhead(const Workload& workload, size_t turn) const {
    const double span = workload.frames() - kGhosts - 1;
    const auto at = static_cast<double>(turn);
    // Steps of the golden ratio never meet a frame twice.
    if (jumps) return kOnEachSide + span * std::fmod(at * std::numbers::phi, 1);
    return kOnEachSide + 0.375 + std::abs(std::fmod(at, 2 * span) - span);
  }
};

constexpr std::array<Scrubbing, 2> kScrubbings = {{{"jumping", true}, {"frame_by_frame", false}}};

// A stream of ghosts on a connection of its own. It throws if that ends.
class Artist {
 public:
  Artist(const FloorServer& server, const v1::GhostQuery& query, const std::string& name = "artist")
      : stub_(server.Connect()) {
    context_.AddMetadata("pegbar-author", name);
    stream_ = stub_.StreamGhosts(&context_);
    v1::StreamGhostsRequest request;
    *request.mutable_query() = query;
    Send(request);
    pose_bytes_ = sizeof(float) * Await().set().layout().pose_size();
  }
  ~Artist() { context_.TryCancel(); }

  const v1::StreamGhostsResponse& latest() const { return latest_; }
  int new_poses() const { return static_cast<int>(latest_.set().poses().size() / pose_bytes_); }

  // Acknowledges the latest set, and says whatever else `request` holds.
  void Send(v1::StreamGhostsRequest request = {}) {
    request.set_acknowledged_set(latest_.set_number());
    stream_->Write(request);
  }

  const v1::StreamGhostsResponse& Await() {
    if (!stream_->Read(&latest_)) throw std::runtime_error(stream_->Finish().error_message());
    if (latest_.set().ghosts_size() != kGhosts) throw std::runtime_error("ghosts are missing");
    return latest_;
  }

  void MoveTo(double playhead) {
    v1::StreamGhostsRequest request;
    request.set_playhead(playhead);
    Send(std::move(request));
    if (Await().playhead() != playhead) throw std::runtime_error("the set is for another playhead");
  }

  void Scrub(const Workload& workload, const Scrubbing& scrubbing, size_t turn) {
    MoveTo(scrubbing.Playhead(workload, turn));
    if (new_poses() == scrubbing.new_poses()) return;
    throw std::runtime_error(Text(new_poses(), " poses came, not ", scrubbing.new_poses()));
  }

 private:
  v1::GhostService::Stub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::StreamGhostsRequest, v1::StreamGhostsResponse>>
      stream_;
  v1::StreamGhostsResponse latest_;
  size_t pose_bytes_ = 0;
};

// The lowest layer alone has the known pose, and all four give what a plain evaluation does.
void CheckGhosts(const FloorServer& server, const v1::GhostQuery& query) {
  v1::GhostQuery lowest = query;
  lowest.mutable_pose()->mutable_view()->add_solo_layers("layer0");
  const Artist alone(server, lowest);
  const std::span<const float> known = Floats(alone.latest().set().poses());
  CheckKnownPose(known.subspan(known.size() / kGhosts * kOnEachSide), 1e-4F);

  v1::EvaluateRequest request;
  *request.mutable_query() = query.pose();
  request.mutable_times()->mutable_range()->set_start(kKnownFrame - kOnEachSide);
  request.mutable_times()->mutable_range()->set_end(kKnownFrame + kOnEachSide);
  v1::EvaluationService::Stub evaluator(server.Connect());
  const auto plain = Call(evaluator, &v1::EvaluationService::Stub::Evaluate, request);
  if (Artist(server, query).latest().set().poses() != plain.poses().values()) {
    throw std::runtime_error("the ghosts differ from a plain evaluation");
  }
}

std::string AddCharacter(const Settings& settings, const Workload& workload) {
  return workload.AddTo(*Must(library::Library::Open(settings.scratch)), Keying::kDense, 4);
}

// The least that is durable: one row, in SQLite with the store's journal and syncing.
class BareCommits {
 public:
  explicit BareCommits(const std::filesystem::path& file) {
    sqlite3* opened = nullptr;
    sqlite3_open(file.c_str(), &opened);
    database_.reset(opened);
    Run("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
        "CREATE TABLE edits (value BLOB)");
  }

  void Commit() { Run("INSERT INTO edits VALUES (randomblob(100))"); }

 private:
  void Run(const char* sql) {
    if (sqlite3_exec(database_.get(), sql, nullptr, nullptr, nullptr) == SQLITE_OK) return;
    throw std::runtime_error(sqlite3_errmsg(database_.get()));
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite3_close};
};

// Moves one joint of the top layer, on a frame that has ghosts on either side.
v1::CommitRequest OneKey(const std::string& animation, const Workload& workload, size_t turn) {
  v1::CommitRequest request;
  request.set_request_id(model::NewId());
  v1::SetKeys& set = *request.add_edits()->mutable_set_keys();
  set.mutable_channel()->set_animation(animation);
  set.mutable_channel()->set_layer("layer3");
  set.mutable_channel()->set_path(model::JointPath(Text("joint", turn % workload.joints())) +
                                  ".location");
  v1::Keys& keys = *set.mutable_keys();
  keys.add_frames(std::floor(kKnownFrame) - 4 + static_cast<double>(turn % 9));
  for (int axis = 0; axis < 3; ++axis) keys.add_values(std::sin(static_cast<float>(turn + axis)));
  keys.add_interpolations(v1::INTERPOLATION_LINEAR);
  return request;
}

// Microseconds from sending the commit until the watcher has the ghosts of its revision.
double EditToGhost(Editor& editor, const v1::CommitRequest& request, Artist& watcher) {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  v1::CommitResponse reply;
  grpc::Status status;
  const Clock::time_point start = Clock::now();
  // Not waited for, since the ghosts may come before the reply does.
  const auto call = editor.AsyncCommit(&context, request, &queue);
  call->Finish(&reply, &status, &status);
  const int64_t shown = watcher.Await().revision();
  const Duration time = Clock::now() - start;
  queue.Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue.Next(&tag, &ok);) {
  }
  if (shown != reply.revision() || watcher.new_poses() == 0) {
    throw std::runtime_error("the ghosts do not show the commit");
  }
  watcher.Send();
  return time.count();
}

// The 99th percentile, in microseconds, from when a move is due until its ghosts have come. So one
// late set also counts against the moves that it holds up.
double ScrubTogether(const FloorServer& server, const v1::GhostQuery& query,
                     const Workload& workload, const Scrubbing& scrubbing, int count, int moves) {
  constexpr size_t kTurnsApart = 1'009;
  std::deque<Artist> artists;
  for (int i = 0; i < count; ++i) {
    artists.emplace_back(server, query, Text("artist", i))
        .MoveTo(scrubbing.Playhead(workload, i * kTurnsApart));
  }
  std::vector<double> times(static_cast<size_t>(count) * moves);
  std::vector<std::future<void>> threads(count);
  const Clock::time_point start = Clock::now() + std::chrono::milliseconds(100);
  for (int i = 0; i < count; ++i) {
    threads[i] = std::async(std::launch::async, [&, i] {
      for (int move = 0; move < moves; ++move) {
        const auto due = start + kFrame * (move + static_cast<double>(i) / count);
        std::this_thread::sleep_until(due);
        artists[i].Scrub(workload, scrubbing, i * kTurnsApart + move + 1);
        times[i * moves + move] = Duration(Clock::now() - due).count();
      }
    });
  }
  for (std::future<void>& thread : threads) thread.get();
  return Percentile(std::move(times), 99);
}

}  // namespace

std::vector<Result> BenchGhostScrub(const Settings& settings, const Workload& workload) {
  const v1::GhostQuery query = GhostsOf(AddCharacter(settings, workload));
  const FloorServer server(settings.scratch);
  CheckGhosts(server, query);
  Artist artist(server, query);
  Floor::Stub floor(server.Connect());
  grpc::ClientContext context;
  const auto rally = floor.Rally(&context);
  std::vector<Result> results;
  for (const Scrubbing& scrubbing : kScrubbings) {
    size_t turn = 0;
    const Operation ours = [&](size_t) { artist.Scrub(workload, scrubbing, ++turn); };
    artist.MoveTo(scrubbing.Playhead(workload, turn));
    ours(0);
    Ping ping;
    Pong pong;
    ping.set_reply_bytes(static_cast<int64_t>(artist.latest().ByteSizeLong()));
    const Operation baseline = [&](size_t) {
      if (!rally->Write(ping) || !rally->Read(&pong)) throw std::runtime_error("the floor ended");
    };
    results.push_back({scrubbing.name,
                       Text(ping.reply_bytes(), " bytes from a stream that does nothing"),
                       Compare(settings, 512, ours, baseline), /*ratio_is_speed=*/false});
  }
  context.TryCancel();
  return results;
}

std::vector<Result> BenchEditToGhost(const Settings& settings, const Workload& workload) {
  const std::string watched = AddCharacter(settings, workload);
  const std::string unwatched = AddCharacter(settings, workload);
  const FloorServer server(settings.scratch);
  CheckGhosts(server, GhostsOf(watched));
  Artist watcher(server, GhostsOf(watched));
  watcher.Send();
  const std::shared_ptr<grpc::Channel> channel = server.Connect();
  Editor editor(channel);
  Floor::Stub floor(channel);
  BareCommits bare(settings.scratch / "bare.db");
  // Connects, and throws if such an edit is refused, for which no ghosts would ever come.
  Call(editor, &Editor::Commit, OneKey(unwatched, workload, 0));

  size_t turn = 0;
  const TimedRun ours = [&] {
    return EditToGhost(editor, OneKey(watched, workload, ++turn), watcher);
  };
  const auto with_two_calls = [&](const std::function<void()>& commit) {
    return Microseconds(1, [&](size_t) {
      commit();
      for (int i = 0; i < 2; ++i) Call(floor, &Floor::Stub::Nothing, v1::EvaluateRequest());
    });
  };
  const TimedRun least = [&] { return with_two_calls([&] { bare.Commit(); }); };
  const TimedRun own = [&] {
    const v1::CommitRequest request = OneKey(unwatched, workload, ++turn);
    return with_two_calls([&] { Call(editor, &Editor::Commit, request); });
  };
  const auto compare = [&](const TimedRun& baseline, size_t percent) {
    const auto round_of = [&](const TimedRun& run) -> TimedRun {
      return [&] {
        std::vector<double> times(settings.small ? 10 : 500);
        std::ranges::generate(times, run);
        return Percentile(std::move(times), percent);
      };
    };
    return CompareRuns(std::min(settings.rounds, 5), round_of(ours), round_of(baseline));
  };
  const std::string bare_name = "a bare SQLite commit and two empty calls";
  return {{"p99", bare_name, compare(least, 99), false},
          {"median", bare_name, compare(least, 50), false},
          {"p99_against_own_commit", "the same commit unwatched and two empty calls",
           compare(own, 99), false}};
}

std::vector<Result> BenchGhostArtists(const Settings& settings, const Workload& workload) {
  constexpr int kTarget = 32;
  const v1::GhostQuery query = GhostsOf(AddCharacter(settings, workload));
  const FloorServer server(settings.scratch);
  CheckGhosts(server, query);
  const int moves = settings.small ? 6 : 180;
  const std::vector<int> counts = settings.small
                                      ? std::vector{kTarget}
                                      : std::vector{8, 16, kTarget, 48, 64, 96, 128, 192, 256};
  std::vector<Result> results;
  for (const Scrubbing& scrubbing : kScrubbings) {
    double most = 0;
    bool kept_up = true;
    for (const int count : counts) {
      if (!kept_up && count > kTarget) break;
      const double p99 = ScrubTogether(server, query, workload, scrubbing, count, moves);
      kept_up = kept_up && p99 < kFrame.count();
      if (kept_up) most = count;
      if (count != kTarget) continue;
      results.push_back({Text(scrubbing.name, "_p99_of_", kTarget), "one frame",
                         Timing{p99, kFrame.count(), p99 / kFrame.count()}, false});
    }
    results.push_back({scrubbing.name, "the target", Timing{most, kTarget, kTarget / most},
                       /*ratio_is_speed=*/true, "artists"});
  }
  return results;
}

}  // namespace pegbar::bench
