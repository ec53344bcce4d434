#include "server/tools/trails.h"

#include <Eigen/Core>
#include <algorithm>
#include <map>

#include "server/eval/cast.h"
#include "server/eval/coverage.h"
#include "server/eval/evaluator.h"
#include "server/eval/kernels/kernels.h"
#include "server/eval/key_times.h"
#include "server/eval/times.h"
#include "server/model/check.h"
#include "server/model/error.h"

namespace pegbar::tools {
namespace {

using curve::kOnKeyDistance;

constexpr size_t kBytesOfSample = 16;
constexpr size_t kBytesOfMark = 22;
constexpr size_t kBytesOfTrail = 40;
// Of all the joints that a page's trails hang from. It bounds the memory of one call.
constexpr size_t kMostMarksHeld = 1'000'000;

struct Mark {
  curve::KeyType type;
  bool own = true;
};
using Marks = std::map<double, Mark>;

void Add(double frame, const Mark& mark, Marks& marks) {
  const auto near = marks.lower_bound(frame - kOnKeyDistance);
  if (near == marks.end() || near->first > frame + kOnKeyDistance) {
    marks.emplace_hint(near, frame, mark);
  } else if (near->second.own == mark.own) {
    near->second.type = eval::MoreProminent(near->second.type, mark.type);
  }
}

// A performer and one of its joints, or -1 for its own transform.
using Transform = std::pair<int, int>;

class Tracer {
 public:
  Tracer(const model::Snapshot& snapshot, eval::ProgramPtr program,
         const v1::GetTrailsRequest& request, v1::FrameRange range)
      : snapshot_(snapshot),
        program_(std::move(program)),
        request_(request),
        range_(std::move(range)),
        columns_(eval::ColumnsOf(*program_)),
        evaluator_(snapshot, program_),
        pose_(program_->layout.pose_size()) {
    for (const eval::Column& column : columns_) {
      const auto* point = &request.point();
      if (const int joint = TransformOf(column).second; joint >= 0 && request.tips())
        point = &program_->performers[column.performer].figure.joints->list[joint].tip();
      points_.emplace_back(0, 0, 0, 1);
      std::ranges::copy(*point, points_.back().begin());
    }
  }

  // For each target, its keys from `start` up to `end`. Fails with LIMIT_EXCEEDED past `most` in
  // all.
  absl::StatusOr<std::vector<Marks>> FindMarks(double start, double end, size_t most) const {
    std::vector<Marks> marks(columns_.size());
    if (request_.without_keys()) return marks;
    ASSIGN_OR_RETURN(const auto keyed, FindKeys(start, end, most));
    size_t count = 0;
    for (size_t i = 0; i < columns_.size(); ++i) {
      bool own = true;
      for (Transform at = TransformOf(columns_[i]); at.first >= 0; at = ParentOf(at), own = false) {
        const auto found = keyed.find(at);
        if (found == keyed.end()) continue;
        for (const auto& [frame, mark] : found->second) Add(frame, {mark.type, own}, marks[i]);
      }
      count += marks[i].size();
      if (count > most) return TooManyKeys();
    }
    return marks;
  }

  absl::Status Trace(std::span<const double> frames, const std::vector<Marks>& marks,
                     v1::GetTrailsResponse& response) {
    std::map<double, std::vector<int>> marked;
    for (int i = 0; i < std::ssize(marks); ++i) {
      v1::Trail& trail = *response.add_trails();
      for (const auto& [frame, mark] : marks[i]) {
        marked[frame].push_back(i);
        trail.add_key_frames(frame);
        trail.add_key_types(static_cast<v1::KeyType>(mark.type));
        trail.add_own_keys(mark.own);
      }
    }
    for (const double frame : frames) RETURN_IF_ERROR(AddSample(frame, response));
    for (const auto& [frame, targets] : marked) {
      ASSIGN_OR_RETURN(const Eigen::Matrix3Xf points, PointsAt(frame));
      for (const int i : targets)
        response.mutable_trails(i)->mutable_key_positions()->Add(points.col(i).begin(),
                                                                 points.col(i).end());
    }
    return absl::OkStatus();
  }

 private:
  static absl::Status TooManyKeys() {
    return model::LimitExceeded(
        "the trails have too many keys; ask for fewer targets, a smaller step or no keys");
  }

  Transform TransformOf(const eval::Column& column) const {
    const bool has_joints = program_->performers[column.performer].figure.joints != nullptr;
    return {column.performer, has_joints ? column.pick->target : -1};
  }

  Transform ParentOf(const Transform& transform) const {
    const eval::Performer& performer = program_->performers[transform.first];
    if (transform.second >= 0) {
      const v1::Joint& joint = performer.figure.joints->list[transform.second];
      return {transform.first, joint.has_parent() ? joint.parent() : -1};
    }
    const bool on_joint =
        performer.parent >= 0 && program_->performers[performer.parent].figure.joints;
    return {performer.parent, on_joint ? performer.parent_target : -1};
  }

  // Nothing if it moves no transform.
  std::optional<Transform> MovedBy(size_t performer, const eval::BoundChannel& channel) const {
    const model::Path& path = channel.name->outermost->path;
    const auto& joints = program_->performers[performer].figure.joints;
    if (path.role != model::Role::kOther && path.Owner().empty()) return Transform(performer, -1);
    if (!path.moves_joint || !joints || !joints->position_by_name.contains(path.joint))
      return std::nullopt;
    return Transform(performer, joints->position_by_name.at(path.joint));
  }

  absl::StatusOr<std::map<Transform, Marks>> FindKeys(double start, double end, size_t most) const {
    eval::Coverage coverage = eval::Coverage::OfColumns(program_->performers, columns_);
    coverage.AddAncestors();
    const eval::KeyFilter filter{[&](size_t performer, const eval::BoundChannel& channel) {
      return MovedBy(performer, channel) &&
             coverage.Has(performer, channel.name->outermost->path.joint);
    }};
    std::map<Transform, Marks> keyed;
    size_t held = 0;
    const auto add = [&](size_t performer, const eval::BoundChannel& channel,
                         std::span<const eval::KeyTime> times) {
      Marks& marks = keyed[MovedBy(performer, channel).value_or(Transform())];
      held -= marks.size();
      for (const eval::KeyTime& time : times) {
        if (time.frame >= start && time.frame < end) Add(time.frame, {time.type}, marks);
      }
      held += marks.size();
      return marks.size() > most || held > kMostMarksHeld ? TooManyKeys() : absl::OkStatus();
    };
    RETURN_IF_ERROR(eval::VisitKeys(snapshot_, *program_, start, end, filter, add));
    return keyed;
  }

  absl::StatusOr<Eigen::Matrix3Xf> PointsAt(double frame) {
    RETURN_IF_ERROR(evaluator_.Evaluate({&frame, 1}, pose_.data()));
    Eigen::Matrix3Xf points(3, columns_.size());
    for (int i = 0; i < points.cols(); ++i) {
      points.col(i) =
          Eigen::Matrix<float, 3, 4, Eigen::RowMajor>::Map(&pose_[columns_[i].offset]) * points_[i];
    }
    eval::MakeFinite({points.data(), static_cast<size_t>(points.size())});
    return points;
  }

  absl::Status AddSample(double frame, v1::GetTrailsResponse& response) {
    // Over less, the rounding of the positions would pass for speed.
    constexpr double kShortest = 1.0 / 32;
    const double reach =
        (request_.step() == 0 ? 1 : std::clamp(request_.step(), kShortest, 1.0)) / 2;
    double earlier = frame - reach;
    double later = frame + reach;
    if (range_.end() > range_.start()) {
      earlier = std::max(earlier, range_.start());
      later = std::min(later, range_.end());
    }
    ASSIGN_OR_RETURN(const Eigen::Matrix3Xf points, PointsAt(frame));
    ASSIGN_OR_RETURN(const Eigen::Matrix3Xf from, PointsAt(earlier));
    ASSIGN_OR_RETURN(const Eigen::Matrix3Xf to, PointsAt(later));
    const v1::FrameRate& rate = program_->layout.rate();
    const double seconds = (later - earlier) * rate.denominator() / rate.numerator();
    response.add_frames(frame);
    for (int i = 0; i < points.cols(); ++i) {
      v1::Trail& trail = *response.mutable_trails(i);
      trail.mutable_positions()->Add(points.col(i).begin(), points.col(i).end());
      auto speed = static_cast<float>((to.col(i) - from.col(i)).cast<double>().norm() / seconds);
      eval::MakeFinite({&speed, 1});
      trail.add_speeds(speed);
    }
    return absl::OkStatus();
  }

  const model::Snapshot& snapshot_;
  const eval::ProgramPtr program_;
  const v1::GetTrailsRequest& request_;
  const v1::FrameRange range_;
  const eval::Columns columns_;
  eval::Evaluator evaluator_;
  std::vector<Eigen::Vector4f> points_;  // For each target.
  std::vector<float> pose_;
};

absl::StatusOr<v1::FrameRange> RangeOf(const model::Snapshot& snapshot,
                                       const v1::GetTrailsRequest& request) {
  if (request.has_range()) return request.range();
  ASSIGN_OR_RETURN(const auto played, eval::PlayedRange(snapshot, request.query()));
  if (played) return *played;
  return model::InvalidValue(model::Quoted(request.query().subject()),
                             " plays no keys; give the trail a range");
}

}  // namespace

absl::StatusOr<int64_t> TraceTrails(const model::Snapshot& snapshot,
                                    const v1::GetTrailsRequest& request, int64_t first, size_t room,
                                    v1::GetTrailsResponse& response) {
  RETURN_IF_ERROR(model::CheckArray(request.point(), 3, "the trail's point"));
  if (request.tips() && !request.point().empty())
    return model::InvalidValue("a trail follows a point or the tips, not both");
  v1::PoseQuery query = request.query();
  query.set_format(v1::POSE_FORMAT_WORLD_POSITIONS);
  ASSIGN_OR_RETURN(const eval::ProgramPtr named, eval::Compile(snapshot, query));
  if (first == 0) *response.mutable_layout() = named->layout;
  response.set_meters_per_unit(named->MetersPerUnit());
  query.set_format(v1::POSE_FORMAT_WORLD_MATRICES);
  ASSIGN_OR_RETURN(eval::ProgramPtr program, eval::Compile(snapshot, query));
  ASSIGN_OR_RETURN(const v1::FrameRange range, RangeOf(snapshot, request));
  ASSIGN_OR_RETURN(const auto frames, eval::FrameSequence::From(range, request.step()));
  if (first >= frames.size()) return 0;

  const size_t targets = named->layout.targets_size();
  const size_t fixed = response.ByteSizeLong() + kBytesOfTrail * targets;
  const size_t bytes_of_frame = sizeof(double) + kBytesOfSample * targets;
  if (fixed + 3 * bytes_of_frame > room)
    return model::LimitExceeded("trails of ", targets,
                                " targets would pass 4 MiB; ask for fewer at once");
  Tracer tracer(snapshot, std::move(program), request, range);
  // That leaves room for a key on each frame. Where they are closer, the page gets shorter.
  for (auto count = std::min<int64_t>(frames.size() - first, (room - fixed) / (3 * bytes_of_frame));
       ; count /= 2) {
    const std::vector<double> page = frames.Slice(first, count);
    const bool last = first + count == frames.size();
    const double end =
        last ? range.end() + kOnKeyDistance : frames.Slice(first + count, 1)[0] - kOnKeyDistance;
    const auto marks =
        tracer.FindMarks(page.front() - kOnKeyDistance, end,
                         (room - fixed - page.size() * bytes_of_frame) / kBytesOfMark);
    if (absl::IsOutOfRange(marks.status()) && count > 1) continue;
    RETURN_IF_ERROR(marks.status());
    RETURN_IF_ERROR(tracer.Trace(page, *marks, response));
    return last ? 0 : first + count;
  }
}

}  // namespace pegbar::tools
