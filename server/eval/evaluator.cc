#include "server/eval/evaluator.h"

#include <algorithm>

#include "server/eval/kernels/kernels.h"
#include "server/eval/kernels/scalar.h"
#include "server/eval/mixer.h"
#include "server/model/error.h"

namespace pegbar::eval {
namespace {

// Pages are loaded for this many frames at once, which bounds how many are held.
constexpr size_t kFramesInBatch = 16;
constexpr size_t kPagesKept = 16;

}  // namespace

Evaluator::Evaluator(model::Snapshot snapshot, std::shared_ptr<const Program> program)
    : snapshot_(std::move(snapshot)), program_(std::move(program)) {
  size_t rows = 0;
  size_t blocks = 0;
  size_t copied_targets = 0;
  for (const Performer& performer : program_->performers) {
    rows = std::max(rows, performer.figure.rest.size() * performer.steps.poses_needed);
    blocks = std::max<size_t>(blocks, performer.figure.blocks);
    if (performer.picks_all && program_->layout.format() == v1::POSE_FORMAT_WORLD_MATRICES)
      continue;
    copied_targets = std::max(copied_targets, performer.figure.links.size());
  }
  held_.resize(program_->clips.size());
  batch_pages_.resize(kFramesInBatch * program_->clips.size());
  pose_.resize(rows);
  locals_.resize(blocks * kMatrixSize);
  matrices_.resize(copied_targets * kMatrixSize);
}

absl::Status Evaluator::LoadPages(std::span<const double> frames) {
  for (size_t c = 0; c < program_->clips.size(); ++c) {
    const Clip& clip = program_->clips[c];
    Pages& held = held_[c];
    if (held.size() > kPagesKept) held.erase(held.begin(), held.end() - 1);
    for (size_t f = 0; f < frames.size(); ++f) {
      const double start = clip.PageStart(clip.Hold(frames[f]));
      const ClipPage* page = nullptr;
      for (const auto& candidate : held) page = candidate->start == start ? candidate.get() : page;
      if (!page) {
        ASSIGN_OR_RETURN(auto loaded, clip.LoadPage(snapshot_, start));
        page = held.emplace_back(std::move(loaded)).get();
      }
      batch_pages_[f * program_->clips.size() + c] = page;
    }
  }
  return absl::OkStatus();
}

absl::Status Evaluator::Evaluate(std::span<const double> frames, float* out) {
  while (!frames.empty()) {
    const std::span<const double> batch = frames.first(std::min(frames.size(), kFramesInBatch));
    RETURN_IF_ERROR(LoadPages(batch));
    for (size_t f = 0; f < batch.size(); ++f, out += program_->layout.pose_size()) {
      WritePose(batch[f], batch_pages_.data() + f * program_->clips.size(), out);
    }
    frames = frames.subspan(batch.size());
  }
  return absl::OkStatus();
}

void Evaluator::WritePose(double frame, const ClipPage* const* pages, float* out) {
  const v1::PoseFormat format = program_->layout.format();
  for (const Performer& performer : program_->performers) {
    if (performer.picks.empty()) continue;
    const Figure& figure = performer.figure;
    MixLayers(*program_, performer, frame, pages, pose_.data());
    if (format == v1::POSE_FORMAT_PROPERTY_VALUES) {
      for (const Pick& pick : performer.picks) {
        WriteProperty(figure, *pick.property, out + pick.offset);
      }
    } else if (format == v1::POSE_FORMAT_LOCAL_TRANSFORMS) {
      for (const Pick& pick : performer.picks) {
        const Place place = PlaceOf(figure.transforms[pick.target], 0);
        for (int row = 0; row < kEulerHintRow; ++row) {
          out[pick.offset + row] = pose_[place / kLanes + row].lane[place % kLanes];
        }
      }
    } else {
      WriteMatrices(performer, out);
    }
  }
  MakeFinite({out, static_cast<size_t>(program_->layout.pose_size())});
}

void Evaluator::WriteMatrices(const Performer& performer, float* out) {
  const Figure& figure = performer.figure;
  const bool positions = program_->layout.format() == v1::POSE_FORMAT_WORLD_POSITIONS;
  const bool in_place = performer.picks_all && !positions;
  ComputeWorld({pose_.data(), figure.blocks,
                figure.offsets.empty() ? nullptr : figure.offsets.data(), figure.links,
                figure.root_transform, locals_.data(),
                in_place ? out + performer.picks.front().offset : matrices_.data()});
  if (in_place) return;
  for (const Pick& pick : performer.picks) {
    const float* matrix = &matrices_[static_cast<size_t>(pick.target) * kMatrixSize];
    if (positions) {
      for (int axis = 0; axis < 3; ++axis) out[pick.offset + axis] = matrix[4 * axis + 3];
    } else {
      std::copy_n(matrix, kMatrixSize, out + pick.offset);
    }
  }
}

void Evaluator::WriteProperty(const Figure& figure, const Property& property, float* out) const {
  if (property.role == model::Role::kOther) {
    for (Place place = property.place; place < property.place + property.width; ++place) {
      *out++ = pose_[place / kLanes].lane[place % kLanes];
    }
    return;
  }
  const Row* block = &pose_[PlaceOf(property.transform, 0) / kLanes];
  const int lane = property.transform % kLanes;
  if (property.role == model::Role::kEuler) {
    ReadEuler(block + kRotationRow, block + kEulerHintRow, lane,
              figure.euler_orders[property.transform], out);
  } else if (property.role == model::Role::kAxisAngle) {
    ReadAxisAngle(block + kRotationRow, lane, out);
  } else {
    for (int c = 0; c < property.width; ++c) out[c] = block[RowOf(property.role) + c].lane[lane];
  }
}

}  // namespace pegbar::eval
