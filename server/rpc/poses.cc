#include "server/rpc/poses.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <future>

#include "absl/cleanup/cleanup.h"
#include "server/eval/evaluator.h"
#include "server/eval/shutter.h"
#include "server/eval/times.h"
#include "server/eval/together.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/rpc/paging.h"

namespace pegbar::rpc {
namespace {

using eval::ProgramPtr;

static_assert(std::endian::native == std::endian::little, "poses are written as they are sent");

constexpr size_t kStreamedMessageBytes = size_t{256} << 10;
constexpr int64_t kMaxPosesInStreamedMessage = 1024;

size_t PoseBytes(const v1::PoseLayout& layout) {
  return sizeof(float) * layout.pose_size() + sizeof(double);
}

// Poses that fit in one message beside `taken` bytes. That may be none.
absl::StatusOr<size_t> PosesThatFit(const v1::PoseLayout& layout, size_t taken) {
  if (std::max(taken, PoseBytes(layout)) > kMaxReplyBytes) {
    return model::LimitExceeded(
        "a pose of ", layout.targets_size(),
        " targets, or their names, would pass 4 MiB; ask for fewer at once");
  }
  return (kMaxReplyBytes - taken) / PoseBytes(layout);
}

// Returns where their numbers go.
float* AddPoses(const v1::PoseLayout& layout, std::span<const double> frames, v1::Poses& poses) {
  poses.mutable_frames()->Add(frames.begin(), frames.end());
  std::string& values = *poses.mutable_values();
  values.resize(sizeof(float) * layout.pose_size() * frames.size());
  return reinterpret_cast<float*>(values.data());
}

absl::Status WritePoses(const model::Snapshot& snapshot, const ProgramPtr& program,
                        std::span<const double> frames, v1::Poses& poses) {
  return eval::Evaluator(snapshot, program)
      .Evaluate(frames, AddPoses(program->layout, frames, poses));
}

}  // namespace

absl::StatusOr<v1::EvaluateResponse> Answer(const library::Reader& reader, WorkerPool& pool,
                                            const v1::EvaluateRequest& request) {
  ASSIGN_OR_RETURN(const model::Snapshot snapshot, reader.Read(request.read()));
  ASSIGN_OR_RETURN(const ProgramPtr program, eval::Compile(snapshot, request.query()));
  const v1::PoseLayout& layout = program->layout;
  ASSIGN_OR_RETURN(const auto frames, eval::FrameSequence::From(request.times(), layout.rate()));
  const bool with_layout = request.known_layout() != layout.fingerprint();
  ASSIGN_OR_RETURN(const size_t room, PosesThatFit(layout, with_layout ? layout.ByteSizeLong() : 0));
  if (std::cmp_greater(frames.size(), room)) {
    return model::Error(v1::ERROR_REASON_REPLY_TOO_LARGE, frames.size(),
                        " poses are asked for and ", room, " fit in one reply; use StreamPoses");
  }
  v1::EvaluateResponse response;
  response.set_revision(snapshot.revision());
  if (with_layout) *response.mutable_layout() = layout;
  const std::vector<double> all = frames.Slice(0, frames.size());
  const auto ask = [&](std::function<void()> job) {
    pool.Schedule(reader.caller().name, std::move(job));
  };
  RETURN_IF_ERROR(eval::EvaluateTogether(snapshot, program, all,
                                         AddPoses(layout, all, *response.mutable_poses()),
                                         pool.size() - 1, ask));
  return response;
}

absl::Status StreamPoses(const library::Reader& reader, WorkerPool& pool,
                         const v1::StreamPosesRequest& request,
                         absl::FunctionRef<bool(const v1::StreamPosesResponse&)> send) {
  ASSIGN_OR_RETURN(const model::Snapshot snapshot, reader.Read(request.read()));
  ASSIGN_OR_RETURN(const ProgramPtr program, eval::Compile(snapshot, request.query()));
  const v1::PoseLayout& layout = program->layout;
  ASSIGN_OR_RETURN(const auto frames, eval::FrameSequence::From(request.times(), layout.rate()));
  RETURN_IF_ERROR(PosesThatFit(layout, layout.ByteSizeLong()).status());
  const int64_t batch =
      std::clamp<int64_t>(static_cast<int64_t>(kStreamedMessageBytes / PoseBytes(layout)), 1,
                          kMaxPosesInStreamedMessage);

  using Batch = absl::StatusOr<v1::Poses>;
  std::deque<std::future<Batch>> ahead;
  const absl::Cleanup wait_for_jobs = [&] {
    for (const std::future<Batch>& job : ahead) job.wait();
  };
  v1::StreamPosesResponse response;
  response.set_revision(snapshot.revision());
  response.set_total_count(frames.size());
  *response.mutable_layout() = layout;
  for (int64_t first = 0;;) {
    for (; first < frames.size() && ahead.size() <= pool.size(); first += batch) {
      auto job = std::make_shared<std::packaged_task<Batch()>>([&, first]() -> Batch {
        v1::Poses poses;
        RETURN_IF_ERROR(WritePoses(snapshot, program, frames.Slice(first, batch), poses));
        return poses;
      });
      ahead.push_back(job->get_future());
      pool.Schedule(reader.caller().name, [job] { (*job)(); });
    }
    if (!send(response)) return model::Error(v1::ERROR_REASON_CANCELLED, "the stream was closed");
    if (ahead.empty()) return absl::OkStatus();
    Batch next = ahead.front().get();
    ahead.pop_front();
    response.clear_layout();
    ASSIGN_OR_RETURN(*response.mutable_poses(), std::move(next));
  }
}

absl::StatusOr<v1::SampleShutterResponse> Answer(const library::Reader& reader,
                                                 const v1::SampleShutterRequest& request) {
  ASSIGN_OR_RETURN(const auto samples, eval::SamplesOf(request.shutter()));
  ASSIGN_OR_RETURN(const Page page, OpenPage(reader, request));
  ASSIGN_OR_RETURN(const ProgramPtr program, eval::Compile(page.snapshot, request.query()));
  const v1::PoseLayout& layout = program->layout;
  ASSIGN_OR_RETURN(const auto times, eval::FrameSequence::From(request.times(), layout.rate()));
  const int64_t count = times.size() * std::ssize(samples);
  if (count > model::kMaxTimes)
    return model::LimitExceeded("the shutter would take ", count, " samples; the limit is ",
                                model::kMaxTimes);
  v1::SampleShutterResponse response;
  response.set_revision(page.snapshot.revision());
  for (const eval::ShutterSample& sample : samples) {
    response.add_offsets(sample.offset);
    response.add_weights(sample.weight);
  }
  const bool with_layout =
      request.page_token().empty() && request.known_layout() != layout.fingerprint();
  if (with_layout) *response.mutable_layout() = layout;
  ASSIGN_OR_RETURN(const size_t room, PosesThatFit(layout, response.ByteSizeLong()));
  const int64_t end = std::min<int64_t>(count, page.position + static_cast<int64_t>(room));
  std::vector<double> frames;
  for (int64_t i = page.position; i < end; ++i) {
    frames.push_back(times.Slice(i / std::ssize(samples), 1)[0] +
                     samples[i % samples.size()].offset);
    RETURN_IF_ERROR(model::CheckFrame(frames.back(), "a sample's frame"));
  }
  RETURN_IF_ERROR(WritePoses(page.snapshot, program, frames, *response.mutable_poses()));
  if (end < count) response.set_next_page_token(page.NextToken(end));
  return response;
}

}  // namespace pegbar::rpc
