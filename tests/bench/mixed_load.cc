#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <random>
#include <thread>

#include "pegbar/v1/edit_service.grpc.pb.h"
#include "pegbar/v1/evaluation_service.grpc.pb.h"
#include "pegbar/v1/ghost_service.grpc.pb.h"
#include "pegbar/v1/search_service.grpc.pb.h"
#include "server/model/error.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/floor_server.h"
#include "tests/bench/imports.h"
#include "tests/bench/pegbard.h"

namespace pegbar::bench {
namespace {

using model::Text;
using Clock = std::chrono::steady_clock;
using Editor = v1::EditService::Stub;

constexpr int kArtists = 32;
constexpr double kMostGrowth = 1.05;  // Of memory, after the warm-up.
constexpr int kBudget = 256;          // MiB, which the warm-up fills.

// Scrubs, edits, searches and imports, and throws at the first error or wrong answer.
class Artist {
 public:
  // Two artists share each clip, and key different joints of it.
  Artist(const Pegbard& server, int number, std::string clip)
      : channel_(server.Connect()),
        name_(Text("artist", number)),
        clip_(std::move(clip)),
        path_(model::JointPath(Text("joint", number + 1)) + ".location"),
        random_(number) {}

  // Returns how many calls and moves of the playhead that took.
  int64_t WorkUntil(Clock::time_point end, std::atomic<int>& takes) {
    for (int turn = Below(100); Clock::now() < end; ++turn) {
      Scrub();
      Edit();
      Search();
      if (turn % 10 == 0) Import(takes++);
      std::this_thread::sleep_until(
          std::min(end, Clock::now() + std::chrono::milliseconds(Below(2000))));
    }
    return calls_;
  }

 private:
  int Below(int limit) { return std::uniform_int_distribution(0, limit - 1)(random_); }

  // For a second, at 30 moves a second.
  void Scrub() {
    grpc::ClientContext context;
    context.AddMetadata("pegbar-author", name_);
    v1::GhostService::Stub ghosts(channel_);
    const auto stream = ghosts.StreamGhosts(&context);
    double playhead = Below(250);
    v1::StreamGhostsRequest request;
    request.mutable_query()->mutable_pose()->set_subject(clip_);
    request.mutable_query()->set_playhead(playhead);
    v1::GhostSeries& series = *request.mutable_query()->mutable_settings()->add_series();
    series.set_before(5);
    series.set_after(5);
    for (int move = 0; move < 30; ++move, ++calls_) {
      stream->Write(request);
      request.Clear();
      // The other artist's edits bring sets too.
      for (v1::StreamGhostsResponse set;; stream->Write(request)) {
        if (!stream->Read(&set)) throw std::runtime_error(stream->Finish().error_message());
        request.set_acknowledged_set(set.set_number());
        if (set.playhead() == playhead) break;
      }
      request.set_playhead(++playhead);
      std::this_thread::sleep_for(std::chrono::milliseconds(33));
    }
    context.TryCancel();
  }

  // Sets a key, reads it back, and at times undoes it.
  void Edit() {
    const int frame = Below(300);
    const float value = static_cast<float>(Below(1'000'000)) * 1e-7F;
    v1::CommitRequest commit;
    commit.set_request_id(model::NewId());
    v1::SetKeys& set = *commit.add_edits()->mutable_set_keys();
    set.mutable_channel()->set_animation(clip_);
    set.mutable_channel()->set_path(path_);
    set.mutable_keys()->add_frames(frame);
    for (int c = 0; c < 3; ++c) set.mutable_keys()->add_values(value);
    Editor editor(channel_);
    Call(editor, &Editor::Commit, commit, name_);
    v1::EvaluateRequest read = Reading(clip_, frame);
    read.mutable_query()->set_format(v1::POSE_FORMAT_PROPERTY_VALUES);
    read.mutable_query()->add_targets(path_);
    if (Floats(Evaluate(read))[0] != value)
      throw std::runtime_error("a key was set, and does not play");
    ++calls_;
    if (Below(4) > 0) return;
    Call(editor, &Editor::Undo, v1::UndoRequest(), name_);
    ++calls_;
  }

  void Search() {
    v1::SearchService::Stub stub(channel_);
    v1::SearchRequest request;
    if (Below(2) == 0) request.set_text("take");
    const auto found = Call(stub, &v1::SearchService::Stub::Search, request, name_);
    if (request.text().empty() && found.results().empty())
      throw std::runtime_error("a search finds nothing");
    ++calls_;
  }

  // Of one second, which is then looked at.
  void Import(int seed) {
    v1::FileService::Stub files(channel_);
    const v1::ImportFilesRequest request = UploadTake(files, Take(120, seed), name_);
    Evaluate(Reading(
        Call(files, &v1::FileService::Stub::ImportFiles, request, name_).animations(0).id(), 10));
    calls_ += 2;
  }

  static v1::EvaluateRequest Reading(const std::string& subject, double frame) {
    v1::EvaluateRequest request;
    request.mutable_query()->set_subject(subject);
    request.mutable_times()->mutable_list()->add_values(frame);
    return request;
  }

  std::string Evaluate(const v1::EvaluateRequest& request) {
    v1::EvaluationService::Stub stub(channel_);
    ++calls_;
    return Call(stub, &v1::EvaluationService::Stub::Evaluate, request, name_).poses().values();
  }

  const std::shared_ptr<grpc::Channel> channel_;
  const std::string name_;
  const std::string clip_;
  const std::string path_;
  std::mt19937 random_;
  int64_t calls_ = 0;
};

}  // namespace

std::vector<Result> BenchMixedLoad(const Settings& settings, const Workload& workload) {
  constexpr int kSamples = 180;
  const Clock::duration length = std::chrono::seconds(settings.small ? 2 : 30 * 60);
  const std::vector<std::string> clips =
      workload.AddDenseClips(*Must(library::Library::Open(settings.scratch)), kArtists / 2);
  const Pegbard server(settings.scratch, {"--memory", Text(kBudget)});
  const Clock::time_point start = Clock::now();
  std::atomic<int> takes = 0;
  std::array<std::future<int64_t>, kArtists> artists;
  for (int i = 0; i < kArtists; ++i) {
    artists[i] = std::async(std::launch::async, [&, i] {
      return Artist(server, i, clips[i / 2]).WorkUntil(start + length, takes);
    });
  }
  // The mean of each sixth of the time. The first two are the warm-up.
  std::array<double, 6> resident{};
  for (int sample = 0; sample < kSamples; ++sample) {
    std::this_thread::sleep_until(start + length * (sample + 1) / kSamples);
    resident[sample * resident.size() / kSamples] +=
        server.ResidentMebibytes() * resident.size() / kSamples;
  }
  double calls = 0;
  for (std::future<int64_t>& artist : artists) calls += static_cast<double>(artist.get());
  std::vector<Result> results;
  for (size_t i = 3; i < resident.size(); ++i) {
    if (!settings.small && resident[i] > kMostGrowth * resident[2])
      throw std::runtime_error(Text("memory grew from ", resident[2], " to ", resident[i], " MiB"));
    results.push_back({Text("memory_in_sixth_", i + 1),
                       "the third sixth",
                       {resident[i], resident[2], resident[i] / resident[2]},
                       false,
                       "MiB"});
  }
  results.push_back({"calls", "of which none failed", {calls}, false, "calls"});
  results.push_back(
      {"imports", "of which none failed", {static_cast<double>(takes)}, false, "takes"});
  return results;
}

}  // namespace pegbar::bench
