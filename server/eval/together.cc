#include "server/eval/together.h"

#include <algorithm>
#include <atomic>

#include "absl/synchronization/mutex.h"
#include "server/eval/evaluator.h"

namespace pegbar::eval {
namespace {

// Less work than this is done before another thread has woken.
constexpr size_t kNumbersForEachThread = 100'000;

// The frames and the output are touched only for a troupe that was taken, and so before Finish
// ends.
class Effort {
 public:
  Effort(model::Snapshot snapshot, ProgramPtr program, std::span<const double> frames, float* out)
      : snapshot_(std::move(snapshot)), program_(std::move(program)), frames_(frames), out_(out) {}

  void Work() {
    const std::vector<Troupe>& troupes = program_->troupes;
    size_t next = next_++;
    if (next >= troupes.size()) return;
    Evaluator evaluator(snapshot_, program_);
    absl::Status status;
    size_t taken = 0;
    for (; next < troupes.size(); next = next_++, ++taken) {
      if (status.ok()) status = evaluator.Evaluate(troupes[next], frames_, out_);
    }
    const absl::MutexLock lock(&mutex_);
    status_.Update(status);
    done_ += taken;
  }

  absl::Status Finish() {
    Work();
    const absl::MutexLock lock(&mutex_, absl::Condition(this, &Effort::IsDone));
    return status_;
  }

 private:
  bool IsDone() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return done_ == program_->troupes.size();
  }

  const model::Snapshot snapshot_;
  const ProgramPtr program_;
  const std::span<const double> frames_;
  float* const out_;
  std::atomic<size_t> next_ = 0;
  absl::Mutex mutex_;
  size_t done_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status status_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::Status EvaluateTogether(const model::Snapshot& snapshot, const ProgramPtr& program,
                              std::span<const double> frames, float* out, size_t helpers,
                              AskForHelp ask) {
  const size_t threads =
      std::min({helpers + 1, program->troupes.size(),
                frames.size() * program->layout.pose_size() / kNumbersForEachThread});
  if (threads <= 1) return Evaluator(snapshot, program).Evaluate(frames, out);
  const auto effort = std::make_shared<Effort>(snapshot, program, frames, out);
  for (size_t i = 1; i < threads; ++i) ask([effort] { effort->Work(); });
  return effort->Finish();
}

}  // namespace pegbar::eval
