#include "server/tools/flattening.h"

#include <algorithm>
#include <map>

#include "server/eval/times.h"
#include "server/model/check.h"
#include "server/model/limits.h"
#include "server/tools/channel_choice.h"
#include "server/tools/resample.h"
#include "server/tools/strip_update.h"

namespace pegbar::tools {
namespace {

using Column = PropertyReader::Column;
using model::Role;

constexpr double kDefaultTolerance = 1e-3;
constexpr int64_t kMaxGridKeys = 1'000'000;
constexpr int kMaxAttempts = 4;

// One slot's part of the work.
struct SlotWork {
  std::string label;
  v1::PoseQuery query;
  // The properties to key, each with its components. A rotation has them all.
  std::map<std::string, std::vector<int>> keyed;
  std::vector<double> tested;
};

struct Deviation {
  double size = 0;
  double frame = 0;
  std::string path;
};

// The property in which a rotation that is mixed whole is keyed.
std::string RotationPath(const eval::Figure& figure, const eval::Property& property,
                         bool per_component) {
  const std::string owner(model::ParsePath(property.path)->Owner());
  const auto has = [&](Role role) {
    return figure.properties.contains(model::TransformPath(owner, role));
  };
  const bool only_euler = !has(Role::kQuaternion) && !has(Role::kAxisAngle);
  std::string plain = model::TransformPath(owner, only_euler ? Role::kEuler : Role::kQuaternion);
  // A property that some layer mixes per component need not show the rotation.
  const auto found = figure.properties.find(plain);
  if (!per_component && (found == figure.properties.end() || found->second.separate_row < 0))
    return plain;
  return model::TransformPath(owner, eval::RoleOf(figure.rotation_modes[property.transform]));
}

class Flattener {
 public:
  Flattener(const model::Snapshot& snapshot, const Flattening& job, const v1::FrameRange& range)
      : snapshot_(snapshot),
        job_(job),
        range_(range),
        sampled_(range),
        layer_(job.preparation.rbegin()->create_layer().layer().name()) {}

  absl::StatusOr<Plan> Run(double step, double tolerance) {
    RETURN_IF_ERROR(MakeGrid(step));
    RETURN_IF_ERROR(ChooseChannels());
    double aim = tolerance / 2;
    for (int attempt = 1;; ++attempt) {
      ASSIGN_OR_RETURN(Plan plan, MakePlan(aim));
      ASSIGN_OR_RETURN(const model::Snapshot after, TryOut(snapshot_, plan.edits));
      if (job_.everywhere) RETURN_IF_ERROR(CheckBeyond(after, tolerance));
      ASSIGN_OR_RETURN(const Deviation worst, Compare(after, nullptr));
      plan.result.set_deviation(worst.size);
      if (worst.size <= tolerance) return plan;
      // Layers above or beneath may magnify an error.
      aim *= tolerance / worst.size / 2;
      if (attempt < kMaxAttempts && aim > tolerance / 4096) continue;
      return Unsolvable("keys cannot keep ", model::Quoted(worst.path), " within ", tolerance,
                        " at frame ", worst.frame,
                        "; give a wider tolerance, or take in the layers around");
    }
  }

 private:
  absl::Status MakeGrid(double step) {
    v1::Times times;
    times.mutable_range()->set_start(range_.start());
    times.mutable_range()->set_end(range_.end());
    times.mutable_range()->set_step(step);
    ASSIGN_OR_RETURN(const auto frames, eval::FrameSequence::From(times, {}));
    if (frames.size() > kMaxGridKeys || (step > 0 && step < 0.01)) {
      return model::LimitExceeded("the step must be at least 0.01 frame, and give at most ",
                                  kMaxGridKeys, " keys");
    }
    grid_ = frames.Slice(0, frames.size());
    if (!job_.everywhere) return absl::OkStatus();
    // Strips that end with the range leave other values beyond it.
    if (range_.start() > 1 - model::kMaxFrame) grid_.insert(grid_.begin(), range_.start() - 1);
    if (range_.end() < model::kMaxFrame - 1) grid_.push_back(range_.end() + 1);
    sampled_.set_start(grid_.front());
    sampled_.set_end(grid_.back());
    return absl::OkStatus();
  }

  absl::StatusOr<PropertyReader> Open(const SlotWork& slot, const v1::View& view,
                                      eval::CompileOptions options) const {
    v1::PoseQuery query = slot.query;
    *query.mutable_view() = view;
    options.from_identity = job_.from_identity;
    options.without_rigs = true;
    return PropertyReader::Open(snapshot_, query, options);
  }

  absl::Status ChooseChannels() {
    std::vector<PropertyReader> readers;
    std::vector<std::vector<int>> chosen;
    for (const model::RecordPtr& record :
         job_.slots.empty() ? job_.animation->Slots() : job_.slots) {
      SlotWork& slot = slots_.emplace_back(SlotWork{record->slot().label()});
      slot.query.set_subject(job_.animation->id());
      slot.query.set_slot(record->slot().id());
      ASSIGN_OR_RETURN(PropertyReader reader, Open(slot, job_.channels_of, {}));
      const eval::Performer& performer = reader.performer();
      chosen.push_back(ChosenComponents(reader, job_.chosen, record->slot().id()));
      for (const int component : chosen.back()) {
        const eval::Property& property = *performer.figure.components[component];
        per_component_ |= model::IsRotation(property.role) && component != property.whole();
      }
      readers.push_back(std::move(reader));
    }
    for (size_t i = 0; i < slots_.size(); ++i) {
      const eval::Figure& figure = readers[i].performer().figure;
      for (const int component : chosen[i]) {
        const eval::Property& property = *figure.components[component];
        if (!model::IsRotation(property.role)) {
          slots_[i].keyed[property.path].push_back(component - property.first_component);
        } else {
          slots_[i]
              .keyed[component == property.whole() ? RotationPath(figure, property, per_component_)
                                                   : property.path];
        }
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Plan> MakePlan(double tolerance) {
    Plan plan{job_.preparation};
    if (per_component_) {
      plan.edits.rbegin()->mutable_create_layer()->mutable_layer()->set_rotation_blend(
          v1::ROTATION_BLEND_PER_COMPONENT);
    }
    if (job_.limit_strip) {
      const model::Id& strip = job_.preparation.rbegin()->create_layer().layer().id();
      v1::Strip& values = UpdateStrip(job_.destination, strip, {"start", "end"}, *plan.edits.Add());
      values.set_start(range_.start());
      values.set_end(range_.end());
    }
    for (SlotWork& slot : slots_) {
      if (slot.keyed.empty()) continue;
      eval::CompileOptions options{.without_rigs = true};
      for (const auto& [path, components] : slot.keyed)
        options.also.push_back(*model::ParsePath(path));
      ASSIGN_OR_RETURN(PropertyReader reader, Open(slot, job_.values_of, std::move(options)));
      std::vector<Column> columns;
      columns.reserve(slot.keyed.size());
      for (const auto& [path, components] : slot.keyed) columns.push_back(*reader.Find(path));
      // Such a layer's quaternions go straight between their keys.
      for (Column& column : columns) column.as_numbers = per_component_;
      ASSIGN_OR_RETURN(const std::vector<double> of_interest,
                       FramesOfInterest(snapshot_, reader, sampled_));
      ASSIGN_OR_RETURN(Resampled resampled,
                       Resample(reader, columns, grid_, of_interest, tolerance));
      slot.tested = std::move(resampled.tested);
      for (Samples& samples : resampled.properties) {
        samples.TrimTo(range_);
        if (job_.start) samples.HoldUntil(range_.end());
        for (double& frame : samples.frames) frame = job_.NewFrame(frame, range_);
        AddKeys(reader, slot, samples, plan.edits);
      }
    }
    return plan;
  }

  // Of all its components, or of one.
  static v1::Keys KeysOf(const PropertyReader& reader, const Samples& samples,
                         std::optional<int> component) {
    const eval::Property& property = *samples.column.property;
    v1::Keys keys;
    keys.mutable_frames()->Add(samples.frames.begin(), samples.frames.end());
    for (size_t i = component.value_or(0); i < samples.values.size();
         i += component ? property.width : 1) {
      model::HasNames(property.kind) ? keys.add_names(reader.NameOf(samples.values[i]))
                                     : keys.add_values(samples.values[i]);
    }
    for (const bool holds : samples.holds)
      keys.add_interpolations(holds ? v1::INTERPOLATION_CONSTANT : v1::INTERPOLATION_LINEAR);
    keys.add_left_types(v1::HANDLE_TYPE_NONE);
    keys.add_right_types(v1::HANDLE_TYPE_NONE);
    return keys;
  }

  void AddKeys(const PropertyReader& reader, const SlotWork& slot, const Samples& samples,
               edit::Edits& edits) const {
    const eval::Property& property = *samples.column.property;
    const std::vector<int>& components = slot.keyed.at(property.path);
    const auto add = [&](std::optional<int> component) {
      v1::SetKeys& set = *edits.Add()->mutable_set_keys();
      v1::ChannelAddress& address = *set.mutable_channel();
      address.set_animation(job_.destination);
      address.set_layer(layer_);
      address.set_slot(slot.label);
      address.set_path(model::Path{.property = property.path, .index = component}.ToString());
      set.set_kind(property.kind);
      set.set_id_type(property.id_type);
      *set.mutable_keys() = KeysOf(reader, samples, component);
    };
    if (components.empty() || std::ssize(components) == property.width) {
      add(std::nullopt);
    } else {
      std::ranges::for_each(components, add);
    }
    if (property.role != Role::kEuler) return;
    if (samples.column.order ==
        eval::EulerOrderOf(reader.performer().figure.rotation_modes[property.transform]))
      return;
    v1::UpdateChannels& update = *edits.Add()->mutable_update_channels();
    v1::ChannelSelector& selector = *update.mutable_channels();
    selector.set_animation(job_.destination);
    selector.set_layer(layer_);
    selector.set_slot(slot.label);
    selector.add_paths(property.path);
    update.mutable_values()->set_euler_order(static_cast<v1::RotationMode>(samples.column.order));
    update.mutable_update_mask()->add_paths("euler_order");
  }

  // Between the whole Animation before and after, at `frames` or with null where each slot was
  // tested.
  absl::StatusOr<Deviation> Compare(const model::Snapshot& after,
                                    const std::vector<double>* frames) const {
    Deviation worst;
    for (const SlotWork& slot : slots_) {
      eval::CompileOptions options{.without_rigs = true};
      for (const auto& [path, components] : slot.keyed)
        options.also.push_back(*model::ParsePath(path));
      v1::PoseQuery query;
      query.set_subject(job_.destination);
      query.set_slot(slot.label);
      ASSIGN_OR_RETURN(PropertyReader old, PropertyReader::Open(snapshot_, slot.query, options));
      ASSIGN_OR_RETURN(PropertyReader now, PropertyReader::Open(after, query, options));
      for (const double frame : frames ? *frames : slot.tested) {
        ASSIGN_OR_RETURN(const std::vector<float> old_pose, old.At(frame));
        ASSIGN_OR_RETURN(const std::vector<float> new_pose, now.At(job_.NewFrame(frame, range_)));
        for (const auto& [path, components] : slot.keyed) {
          const Column& a = *old.Find(path);
          const Column& b = *now.Find(path);
          const double size =
              model::HasNames(a.property->kind)
                  ? (old.NameOf(a.In(old_pose)[0]) == now.NameOf(b.In(new_pose)[0]) ? 0 : HUGE_VAL)
                  : Distance(a, a.In(old_pose), b, b.In(new_pose));
          if (size > worst.size) worst = {size, frame, path};
        }
      }
    }
    return worst;
  }

  absl::Status CheckBeyond(const model::Snapshot& after, double tolerance) const {
    std::vector<double> frames;
    for (const double beyond : {1.5, 2.37, 5.81, 17.3, 61.9, 263.1, 1013.7}) {
      frames.insert(frames.end(), {range_.start() - beyond, range_.end() + beyond});
    }
    ASSIGN_OR_RETURN(const Deviation worst, Compare(after, &frames));
    if (worst.size <= tolerance) return absl::OkStatus();
    return Unsolvable(model::Quoted(worst.path),
                      " goes on changing outside the key range, as at frame ", worst.frame,
                      "; give the range to keep");
  }

  const model::Snapshot& snapshot_;
  const Flattening& job_;
  const v1::FrameRange range_;
  v1::FrameRange sampled_;
  const std::string layer_;
  std::vector<double> grid_;
  std::vector<SlotWork> slots_;
  bool per_component_ = false;
};

}  // namespace

absl::StatusOr<v1::FrameRange> RangeOf(const model::Snapshot& snapshot,
                                       const model::DataBlock& animation,
                                       const v1::Sampling& sampling) {
  RETURN_IF_ERROR(model::CheckRange(sampling.range()));
  if (sampling.has_range()) return sampling.range();
  ASSIGN_OR_RETURN(const std::optional<v1::FrameRange> range, KeyRangeOf(snapshot, animation));
  if (range) return *range;
  return model::InvalidValue(Describe(animation), " has no keys");
}

absl::Status WarnOfOtherPlayers(edit::Transaction& transaction, const model::DataBlock& animation) {
  ASSIGN_OR_RETURN(const auto players, PlayersOf(transaction.snapshot(), animation.id()));
  for (const model::BlockPtr& player : players) {
    ASSIGN_OR_RETURN(const model::Referent whole,
                     model::ResolveOverride({transaction.snapshot(), player}));
    const v1::DataBlock& settings = whole.block->settings();
    if (settings.properties().empty() && settings.object().rotation_mode() <= v1::ROTATION_MODE_XYZ)
      continue;
    transaction.Warn(
        model::Text(Describe(*player),
                    " has stored values or a rotation mode of its own, "
                    "and may move differently where those showed through the old layers"));
    break;
  }
  return absl::OkStatus();
}

absl::StatusOr<Plan> Flatten(const model::Snapshot& snapshot, const Flattening& flattening,
                             const v1::Sampling& sampling) {
  const double tolerance = sampling.tolerance() == 0 ? kDefaultTolerance : sampling.tolerance();
  if (!std::isfinite(tolerance) || tolerance < 1e-5) {
    return model::InvalidValue("the tolerance is ", tolerance, "; it must be at least 1e-5");
  }
  ASSIGN_OR_RETURN(const v1::FrameRange range, RangeOf(snapshot, *flattening.animation, sampling));
  return Flattener(snapshot, flattening, range).Run(sampling.step(), tolerance);
}

}  // namespace pegbar::tools
