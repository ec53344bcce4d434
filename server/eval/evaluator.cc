#include "server/eval/evaluator.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "server/eval/kernels/kernels.h"
#include "server/eval/kernels/scalar.h"
#include "server/eval/rig/runner.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"

namespace pegbar::eval {
namespace {

template <typename T>
void Prefetch(const T* items, size_t count) {
  constexpr size_t kStep = std::max<size_t>(sizeof(T), 64);
  const auto* bytes = reinterpret_cast<const char*>(items);
  for (size_t at = 0; at < sizeof(T) * count; at += kStep) __builtin_prefetch(bytes + at);
}

// In a crowd nothing of a performer is in the processor's caches when its turn comes. This follows
// the pointers of several at once, so that the waits for memory overlap.
void FetchAhead(std::span<const Performer> performers, double frame, PageSet& pages) {
  constexpr size_t kMostClips = 8;
  struct Playing {
    const Clip* clip;
    double frame;
    const ClipPage* page;
  };
  absl::InlinedVector<Playing, kMostClips> all;
  for (const Performer& performer : performers) {
    if (performer.picks.empty()) continue;
    __builtin_prefetch(performer.picks.data());
    __builtin_prefetch(performer.steps.list.data());
  }
  for (const Performer& performer : performers) {
    if (performer.picks.empty() || performer.steps.list.empty() || all.size() == kMostClips)
      continue;
    const Step& step = performer.steps.list.front();
    if (!step.track.is_plain() || step.influence == 0 || !step.strips[0].clip) continue;
    all.push_back(
        {step.strips[0].clip.get(), MomentOf(step.strips[0], performer.OwnFrame(frame)).frame});
    Prefetch(all.back().clip, 1);
  }
  for (Playing& playing : all) {
    playing.frame = playing.clip->Hold(playing.frame);
    playing.page = pages.Find(*playing.clip, playing.frame);
    __builtin_prefetch(playing.page);
  }
  for (const auto& [clip, held, page] : all) {
    if (!page) continue;
    Prefetch(page->views.data(), page->views.size());
    if (page->dense.empty()) continue;
    const size_t stride = page->dense.size() / page->dense_frames;
    Prefetch(&page->dense[stride * static_cast<size_t>(std::max(held - page->start, 0.0))],
             2 * stride);
  }
}

}  // namespace

void Evaluator::DeleteRunner::operator()(RigRunner* runner) const { delete runner; }

Evaluator::Evaluator(model::Snapshot snapshot, std::shared_ptr<const Program> program)
    : program_(std::move(program)), pages_(std::move(snapshot)) {
  size_t rows = 0;
  size_t copied_targets = 0;
  for (const Performer& performer : program_->performers) {
    rows = std::max(rows, performer.figure.rest.size() * performer.steps.poses_needed);
    if (!performer.children.empty()) anchors_.resize(program_->performers.size() * kMatrixSize);
    if (performer.picks_all && program_->layout.format() == v1::POSE_FORMAT_WORLD_MATRICES)
      continue;
    copied_targets = std::max(copied_targets, performer.figure.links.size());
  }
  pose_.resize(rows);
  matrices_.resize(copied_targets * kMatrixSize);
  if (program_->rigging) rigs_.reset(new RigRunner(*program_));
}

absl::Status Evaluator::Evaluate(std::span<const double> frames, float* out) {
  for (const Troupe& troupe : program_->troupes) RETURN_IF_ERROR(Evaluate(troupe, frames, out));
  return absl::OkStatus();
}

absl::Status Evaluator::Evaluate(const Troupe& troupe, std::span<const double> frames, float* out) {
  constexpr size_t kFramesBetweenChecks = 32;  // Unless there are rigs, which may be slow.
  for (size_t i = 0; i < frames.size(); ++i) {
    if (rigs_ || i % kFramesBetweenChecks == 0) RETURN_IF_ERROR(model::CheckCancelled());
    WritePose(troupe, frames[i], out);
    if (!pages_.status().ok()) return pages_.status();
    out += program_->layout.pose_size();
    pages_.Trim(program_->troupes.size());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<float>> Evaluator::Evaluate(std::span<const double> frames) {
  std::vector<float> poses(frames.size() * program_->layout.pose_size());
  RETURN_IF_ERROR(Evaluate(frames, poses.data()));
  return poses;
}

void Evaluator::WritePose(const Troupe& troupe, double frame, float* out) {
  const v1::PoseFormat format = program_->layout.format();
  if (rigs_) {
    rigs_->Play(frame, pages_, pose_.data());
    rigs_->Pose();
  } else if (program_->troupes.size() > 1) {
    FetchAhead(
        std::span(program_->performers).first(troupe.end_performer).subspan(troupe.first_performer),
        frame, pages_);
  }
  bool finite =
      format != v1::POSE_FORMAT_PROPERTY_VALUES && format != v1::POSE_FORMAT_LOCAL_TRANSFORMS;
  for (int i = troupe.first_performer; i < troupe.end_performer; ++i) {
    const Performer& performer = program_->performers[i];
    if (performer.picks.empty() && performer.children.empty()) continue;
    const Figure& figure = performer.figure;
    Row* pose = rigs_ ? rigs_->PoseOf(i) : nullptr;
    if (!pose) {
      pose = pose_.data();
      PlayLayers(performer, frame, pages_, pose, pose + figure.shape.rows);
    }
    if (format == v1::POSE_FORMAT_PROPERTY_VALUES) {
      SplitRotations(figure.ties, pose);
      for (const Pick& pick : performer.picks) {
        WriteProperty(figure, *pick.property, pose, out + pick.offset);
      }
    } else if (format == v1::POSE_FORMAT_LOCAL_TRANSFORMS) {
      for (const Pick& pick : performer.picks) {
        const Place place =
            PlaceOf(pick.target < 0 ? figure.root_transform : figure.transforms[pick.target], 0);
        for (int row = 0; row < kEulerHintRow; ++row) {
          out[pick.offset + row] = pose[place / kLanes + row].lane[place % kLanes];
        }
      }
    } else {
      finite &= WriteMatrices(performer, pose, out);
    }
  }
  if (!finite) MakeFinite({out + troupe.first_number, out + troupe.end_number});
}

bool Evaluator::WriteMatrices(const Performer& performer, const Row* pose, float* out) {
  const Figure& figure = performer.figure;
  const bool positions = program_->layout.format() == v1::POSE_FORMAT_WORLD_POSITIONS;
  const bool in_place = performer.picks_all && !positions;
  const auto anchor = [&](ptrdiff_t of) { return &anchors_[of * kMatrixSize]; };
  float* matrices = in_place ? out + performer.picks.front().offset : matrices_.data();
  float root[kMatrixSize];
  const bool finite = ComputeWorld(
      {pose, figure.offsets.empty() ? nullptr : figure.offsets.data(), figure.links,
       figure.root_transform,
       performer.parent < 0 ? nullptr : anchor(&performer - program_->performers.data()), root,
       matrices});
  for (const int child : performer.children) {
    const ptrdiff_t target = program_->performers[child].parent_target;
    std::copy_n(target < 0 ? root : matrices + target * kMatrixSize, kMatrixSize, anchor(child));
  }
  if (in_place) return finite;
  for (const Pick& pick : performer.picks) {
    const float* matrix = &matrices_[static_cast<size_t>(pick.target) * kMatrixSize];
    if (positions) {
      for (int axis = 0; axis < 3; ++axis) out[pick.offset + axis] = matrix[4 * axis + 3];
    } else {
      std::copy_n(matrix, kMatrixSize, out + pick.offset);
    }
  }
  return finite;
}

void WriteProperty(const Figure& figure, const Property& property, const Row* pose, float* out) {
  if (property.role == model::Role::kOther) {
    for (Place place = property.place; place < property.place + property.width; ++place) {
      *out++ = pose[place / kLanes].lane[place % kLanes];
    }
    return;
  }
  const Row* block = &pose[PlaceOf(property.transform, 0) / kLanes];
  const int lane = property.transform % kLanes;
  if (property.separate_row >= 0) {
    for (int c = 0; c < property.width; ++c) out[c] = pose[property.separate_row + c].lane[lane];
  } else if (property.role == model::Role::kEuler) {
    ReadEuler(block + kRotationRow, block + kEulerHintRow, lane,
              figure.euler_orders[property.transform], out);
  } else if (property.role == model::Role::kAxisAngle) {
    ReadAxisAngle(block + kRotationRow, lane, out);
  } else {
    for (int c = 0; c < property.width; ++c) out[c] = block[RowOf(property.role) + c].lane[lane];
  }
}

}  // namespace pegbar::eval
