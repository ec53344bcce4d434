#include "server/formats/export_clip.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "server/eval/key_times.h"
#include "server/formats/export_samples.h"
#include "server/formats/invalid_file.h"
#include "server/model/address.h"
#include "server/model/cancellation.h"
#include "server/model/limits.h"

namespace pegbar::formats {
namespace {

using Kind = Column::Kind;
using model::Text;

std::string Properties(size_t count) {
  return Text(count, count == 1 ? " property" : " properties");
}

// Ends it with its first key, on that frame.
void Close(double frame, Track& track) {
  const size_t last = track.size() - 1;
  const double length = frame - track.frames.back();
  track.frames.push_back(frame);
  const bool flips =
      track.is_rotation && ReadRotation(track.key(0)).dot(ReadRotation(track.key(last))) < 0;
  for (int c = 0; c < track.width; ++c) {
    track.values.push_back(flips ? -track.key(0)[c] : track.key(0)[c]);
    if (track.shape != Track::Shape::kCubic) continue;
    const auto slope =
        static_cast<float>((double{track.values.back()} - track.key(last)[c]) / length);
    track.slopes_out[last * track.width + c] = slope;
    track.slopes_in.push_back(slope);
    track.slopes_out.push_back(slope);
  }
}

// Leaves only the ends of a track that does not move.
void Collapse(Track& track) {
  if (track.size() <= 2 || !track.IsConstant()) return;
  track.frames = {track.frames.front(), track.frames.back()};
  track.values.resize(2 * static_cast<size_t>(track.width));
  std::copy_n(track.key(0), track.width, track.key(1));
  track.values.shrink_to_fit();
}

class ClipTracker {
 public:
  ClipTracker(ExportSource& source, std::span<const ExportNode> nodes, const v1::FrameRange& range,
              ExportJob& job)
      : source_(source),
        nodes_(nodes),
        job_(job),
        traits_(job.writer.traits()),
        last_(range.end()) {
    const v1::FrameRate& own = source.program().layout.rate();
    clip_.rate = job.options.has_rate() ? job.options.rate() : own;
    clip_.to_file = {own, clip_.rate};
    clip_.start = range.start();
    clip_.end = range.end();
    clip_.first_file_frame =
        traits_.has_timeline ? model::Snap(clip_.to_file.Forward(clip_.start)) : 0;
    if (job.options.has_start_frame() && !traits_.has_rows)
      clip_.first_file_frame = job.options.start_frame();
  }

  absl::StatusOr<TrackedClip> Make(const std::string& name) && {
    report_.set_name(clip_.name = name);
    if (traits_.has_rows && job_.options.start_frame() != 0)
      Warn(traits_.name, " has no start frame, so the clip begins on the file's first");
    std::vector<Column> columns = ChooseColumns();
    if (job_.options.loop()) RETURN_IF_ERROR(PlanLoop(columns));
    RETURN_IF_ERROR(PlanFrames());
    if (!job_.options.has_rate() && !traits_.has_rows) RETURN_IF_ERROR(KeepCurves(columns));
    RETURN_IF_ERROR(Bake(columns));
    std::ranges::sort(clip_.tracks, {}, [](const ColumnTrack& each) { return each.column.offset; });
    ASSIGN_OR_RETURN(clip_.first_angles, source_.AnglesAt(clip_.start));
    job_.writer.Round(nodes_, clip_, job_.warnings);
    RETURN_IF_ERROR(Measure());
    report_.set_seconds(clip_.Seconds(clip_.end) - clip_.Seconds(clip_.start));
    *job_.report.add_clips() = report_;
    return std::move(clip_);
  }

 private:
  template <typename... Parts>
  void Warn(const Parts&... parts) {
    job_.warnings.push_back(Text(clip_.name, ": ", parts...));
  }

  // Whether the source's rest is that of the file.
  bool RestsAlike(const Column& column) const {
    std::array<float, Trs::kNumbers> own{};
    std::array<float, Trs::kNumbers> files{};
    source_.nodes()[column.node].rest.Write(own.data());
    nodes_[column.node].rest.Write(files.data());
    const int at = column.offset % Trs::kNumbers;
    return column.NewTrack().Difference(&own[at], &files[at]) == 0;
  }

  std::vector<Column> ChooseColumns() {
    std::vector<Column> columns;
    std::map<std::string, std::vector<std::string>> dropped;
    for (const Column& column : source_.columns()) {
      std::string why;
      if (column.kind == Kind::kOther) {
        why = model::HasNames(column.discrete) ? "their keys are names"
                                               : job_.writer.WhyNot(column, nodes_);
      } else if (traits_.has_rows && column.kind == Kind::kScale) {
        if (!source_.IsAnimated(column)) continue;
        why = Text(traits_.name, " has no scale, though the joints beneath keep their places");
      } else if (!traits_.has_rows && !source_.IsAnimated(column) && RestsAlike(column)) {
        continue;
      }
      if (why.empty()) columns.push_back(column);
      if (!why.empty()) dropped[why].push_back(column.name);
    }
    for (const auto& [why, names] : dropped) {
      Warn("Left out ", Properties(names.size()), ", as ", why, ": ", model::ListNames(names), ".");
      report_.set_dropped_count(report_.dropped_count() + static_cast<int>(names.size()));
    }
    // So that the clip has its length.
    if (columns.empty()) columns.push_back(source_.columns().front());
    return columns;
  }

  // A cycle that travels is closed if all but its locations are.
  absl::Status PlanLoop(std::span<const Column> columns) {
    const std::array frames = {clip_.start, last_, clip_.start + 0.37 * (last_ - clip_.start)};
    ASSIGN_OR_RETURN(const std::vector<Track> poses, SampleTracks(source_, columns, frames));
    std::vector<std::string> travelling;
    bool open = false;
    bool turns = false;
    for (size_t i = 0; i < columns.size(); ++i) {
      const Track& track = poses[i];
      const double size = Eigen::VectorXf::Map(track.key(0), track.width).norm();
      const bool differs =
          track.Difference(track.key(0), track.key(1)) > 1e-5 * std::max(1.0, size);
      turns |= track.is_rotation && !track.IsConstant();
      open |= differs && columns[i].kind != Kind::kLocation;
      if (differs && columns[i].kind == Kind::kLocation) travelling.push_back(columns[i].name);
    }
    if (!open && (travelling.empty() || turns)) {
      Warn("The last pose is the first already, so no frame was added.");
      return absl::OkStatus();
    }
    loops_ = true;
    clip_.end = last_ + 1;
    if (!travelling.empty())
      Warn("In the frame that closes the loop, these go back to where they began: ",
           model::ListNames(travelling), ".");
    return absl::OkStatus();
  }

  absl::Status Spend(double numbers) {
    job_.room -= numbers;
    if (job_.room >= 0) return absl::OkStatus();
    return model::LimitExceeded(
        "the file would hold over 100 million numbers; export a shorter range, ",
        "a lower rate or fewer joints");
  }

  absl::Status PlanFrames() {
    const double length = model::Snap(clip_.to_file.Forward(clip_.end - clip_.start));
    if (std::max(length, clip_.end - clip_.start) >= model::kMaxKeysInChannel) {
      return model::LimitExceeded("the clip would be over ", model::kMaxKeysInChannel,
                                  " frames long; export a shorter range");
    }
    // A last step of next to nothing is no step.
    const int steps = static_cast<int>(std::ceil(length - 1e-4));
    for (int i = 0; i < steps; ++i)
      frames_.push_back(model::Snap(clip_.start + clip_.to_file.Back(i)));
    if (traits_.has_rows && steps - length > 1e-4) {
      Warn("Its length is no whole number of rows, so its last pose comes ",
           static_cast<float>(steps - length), " of a row late.");
      clip_.end = clip_.start + clip_.to_file.Back(steps);
    }
    frames_.push_back(clip_.end);

    absl::flat_hash_set<double> keys(frames_.begin(), frames_.end());
    keys.insert(last_);
    const double first = std::ceil(clip_.start);
    for (int i = 0; first + i < last_; ++i) keys.insert(first + i);
    const absl::Status visited = eval::VisitKeys(
        source_.snapshot(), source_.program(), clip_.start, last_, {},
        [&](size_t, const eval::BoundChannel&, std::span<const eval::KeyTime> times) {
          for (const eval::KeyTime& time : times) keys.insert(time.frame);
          return absl::OkStatus();
        });
    // Then the frames have to do.
    if (model::ReasonOf(visited) != v1::ERROR_REASON_LIMIT_EXCEEDED) RETURN_IF_ERROR(visited);
    absl::erase_if(keys, [&](double frame) { return frame < clip_.start || frame > last_; });
    checked_ = FramesToCheck({keys.begin(), keys.end()});
    return absl::OkStatus();
  }

  // Leaves the columns that must be baked.
  absl::Status KeepCurves(std::vector<Column>& columns) {
    CurveFinder finder(source_, traits_.shapes);
    std::vector<ColumnTrack> proposals;
    std::vector<Column> rest;
    for (Column& column : columns) {
      ASSIGN_OR_RETURN(std::optional<Track> track, finder.Propose(column, clip_.start, last_));
      if (track) RETURN_IF_ERROR(Spend(static_cast<double>(track->values.size())));
      if (track)
        proposals.push_back({std::move(column), *std::move(track)});
      else
        rest.push_back(std::move(column));
    }
    ASSIGN_OR_RETURN(const std::vector<bool> alike, PlayAlike(source_, proposals, checked_));
    for (size_t i = 0; i < proposals.size(); ++i) {
      if (alike[i]) {
        if (clip_.end > last_) Close(clip_.end, proposals[i].track);
        clip_.tracks.push_back(std::move(proposals[i]));
      } else {
        job_.room += static_cast<double>(proposals[i].track.values.size());
        rest.push_back(std::move(proposals[i].column));
      }
    }
    report_.set_kept_count(static_cast<int>(clip_.tracks.size()));
    columns = std::move(rest);
    return absl::OkStatus();
  }

  // On the frames of the file.
  absl::StatusOr<std::vector<Track>> Sample(std::span<const Column> columns, double width) {
    const double step = clip_.to_file.Back(1);
    if (job_.options.filter() && step <= 1)
      Warn("Nothing was filtered, as the rate is not lowered.");
    if (!job_.options.filter() || step <= 1) return SampleOn(columns, frames_);
    const double length = last_ - clip_.start + (loops_ ? 1 : 0);
    const double count = std::ceil(length / std::min(1.0, step / 4));
    RETURN_IF_ERROR(Spend(count * width));
    job_.room += count * width;
    std::vector<double> dense = {clip_.start};
    for (int i = 1; i <= count; ++i) dense.push_back(clip_.start + length * i / count);
    ASSIGN_OR_RETURN(std::vector<Track> tracks, SampleOn(columns, dense));
    for (Track& track : tracks) {
      RETURN_IF_ERROR(model::CheckCancelled());
      track = LowPass(track, frames_, step, job_.options.loop());
    }
    return tracks;
  }

  // Frames may lie after the range, where a loop closes or the last pose holds.
  absl::StatusOr<std::vector<Track>> SampleOn(std::span<const Column> columns,
                                              const std::vector<double>& frames) {
    std::vector<double> within(frames.begin(), std::ranges::lower_bound(frames, last_));
    within.push_back(last_);
    ASSIGN_OR_RETURN(std::vector<Track> tracks, SampleTracks(source_, columns, within));
    if (within == frames) return tracks;
    for (Track& track : tracks) {
      if (loops_) Close(last_ + 1, track);
      std::vector<float> values(frames.size() * track.width);
      for (size_t i = 0; i < frames.size(); ++i) track.ValueAt(frames[i], &values[i * track.width]);
      track.frames = frames;
      track.values = std::move(values);
    }
    return tracks;
  }

  absl::Status Bake(std::span<const Column> columns) {
    double width = 0;
    for (const Column& column : columns) width += column.width;
    RETURN_IF_ERROR(Spend(width * static_cast<double>(frames_.size())));
    ASSIGN_OR_RETURN(std::vector<Track> tracks, Sample(columns, width));
    std::vector<std::string> names;
    for (size_t i = 0; i < columns.size(); ++i) {
      Track& track = tracks[i];
      if (!traits_.has_rows) Collapse(track);
      if (source_.IsAnimated(columns[i])) names.push_back(columns[i].name);
      clip_.tracks.push_back({columns[i], std::move(track)});
    }
    report_.set_baked_count(static_cast<int>(names.size()));
    if (names.empty()) return absl::OkStatus();
    const bool all = job_.options.has_rate() || traits_.has_rows;
    Warn("Baked ", Properties(names.size()), " to ", Counted(frames_.size(), "sample"), " at ",
         static_cast<float>(clip_.frames_a_second()), " a second",
         all ? ""
             : Text(", as ", traits_.name,
                    " cannot hold their curves or layers: ", model::ListNames(names)),
         ".");
    return absl::OkStatus();
  }

  // An error that lies only between samples is none to whoever plays them, so that is told apart.
  absl::Status Measure() {
    RETURN_IF_ERROR(MeasureErrors(source_, nodes_, clip_, checked_, report_));
    if (report_.baked_count() == 0) return absl::OkStatus();
    v1::ExportedClip on_samples;
    const std::span<const double> within(frames_.begin(), std::ranges::upper_bound(frames_, last_));
    RETURN_IF_ERROR(MeasureErrors(source_, nodes_, clip_, within, on_samples));
    const double size = on_samples.position_error().size();
    if (report_.position_error().size() > std::max(100 * size, 1e-4))
      Warn("Its worst error lies between samples. On them, it is at most ",
           static_cast<float>(size), ".");
    return absl::OkStatus();
  }

  ExportSource& source_;
  std::span<const ExportNode> nodes_;
  ExportJob& job_;
  const FileWriter::Traits traits_;
  const double last_;  // Of the range. The clip may go on, to close a loop or fill a row.
  bool loops_ = false;
  TrackedClip clip_;
  v1::ExportedClip report_;
  std::vector<double> frames_;   // Of the file's samples.
  std::vector<double> checked_;  // Where the tracks are compared with the source.
};

}  // namespace

absl::StatusOr<TrackedClip> TrackClip(ExportSource& source, std::span<const ExportNode> nodes,
                                      const std::string& name, const v1::FrameRange& range,
                                      ExportJob& job) {
  return ClipTracker(source, nodes, range, job).Make(name);
}

}  // namespace pegbar::formats
