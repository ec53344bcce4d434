#include "server/tools/ghost_set.h"

#include <algorithm>
#include <cmath>

#include "server/eval/ghost_frames.h"
#include "server/model/address.h"
#include "server/model/error.h"
#include "server/model/ghost_rules.h"
#include "server/tools/ghost_spread.h"
#include "server/tools/problem.h"

namespace pegbar::tools {
namespace {

// Equal curves may round otherwise once their neighbours in a block have changed.
constexpr float kRounding = 2e-6F;

v1::GhostSide SideOf(double frame, double playhead) {
  if (std::abs(frame - playhead) <= curve::kOnKeyDistance) return v1::GHOST_SIDE_AT_PLAYHEAD;
  return frame < playhead ? v1::GHOST_SIDE_BEFORE : v1::GHOST_SIDE_AFTER;
}

// The frames are in order.
std::vector<v1::Ghost> GhostsAt(std::span<const double> frames, double playhead) {
  std::vector<v1::Ghost> ghosts(frames.size());
  for (size_t i = 0; i < frames.size(); ++i) {
    ghosts[i].set_frame(frames[i]);
    ghosts[i].set_side(SideOf(frames[i], playhead));
  }
  const auto before =
      static_cast<float>(std::ranges::count(ghosts, v1::GHOST_SIDE_BEFORE, &v1::Ghost::side));
  const auto after =
      static_cast<float>(std::ranges::count(ghosts, v1::GHOST_SIDE_AFTER, &v1::Ghost::side));
  for (size_t i = 0; i < ghosts.size(); ++i) {
    float weight = 1;
    if (ghosts[i].side() == v1::GHOST_SIDE_BEFORE) weight = static_cast<float>(i + 1) / before;
    if (ghosts[i].side() == v1::GHOST_SIDE_AFTER)
      weight = static_cast<float>(ghosts.size() - i) / after;
    ghosts[i].set_weight(weight);
  }
  return ghosts;
}

absl::StatusOr<bool> NumbersDiffer(GhostPoser& a, GhostPoser& b, const v1::PoseLayout& layout,
                                   double frame) {
  if (a.digest() == b.digest()) return false;
  std::vector<float> of_a(layout.pose_size());
  std::vector<float> of_b(layout.pose_size());
  RETURN_IF_ERROR(a.Write(frame, of_a.data()));
  RETURN_IF_ERROR(b.Write(frame, of_b.data()));
  // An error in a matrix grows with the whole figure's reach, and one in a value with that alone.
  float reach = 1;
  if (layout.format() != v1::POSE_FORMAT_PROPERTY_VALUES) {
    for (const float number : of_a) reach = std::max(reach, std::abs(number));
  }
  return !std::ranges::equal(of_a, of_b, [&](float x, float y) {
    return std::abs(x - y) <= std::min(0.5F, kRounding * std::max(reach, std::abs(x)));
  });
}

absl::Status AppendTo(std::string& bytes, GhostPoser& poser, const v1::PoseLayout& layout,
                      double frame) {
  const size_t start = bytes.size();
  bytes.resize(start + sizeof(float) * layout.pose_size());
  return poser.Write(frame, reinterpret_cast<float*>(bytes.data() + start));
}

// Adds the names of the columns of `own` that `shared`, which may be null, lacks.
void AddUnmatched(GhostLayout& own, GhostLayout* shared, std::vector<std::string>& names) {
  std::vector<int> matches(own.columns().size(), -1);
  if (shared)
    matches = MatchColumns(*own.program(), own.columns(), *shared->program(), shared->columns());
  for (size_t i = 0; i < matches.size(); ++i) {
    if (matches[i] < 0) names.emplace_back(own.columns()[i].name);
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<GhostSet>> GhostSet::Make(const model::Snapshot& snapshot,
                                                         const v1::PoseQuery& query,
                                                         const v1::GhostSettings& settings,
                                                         double playhead,
                                                         std::vector<SeriesSource> sources) {
  ASSIGN_OR_RETURN(eval::ProgramPtr program, eval::Compile(snapshot, query));
  auto set = std::make_unique<GhostSet>(std::move(program));
  ASSIGN_OR_RETURN(set->values_, LayOutValues(snapshot, query, settings.values(), set->poses_));
  ASSIGN_OR_RETURN(State* const own, set->Open(snapshot, query, true));
  set->shown_.resize(sources.size());
  for (int i = 0; i < settings.series_size(); ++i) {
    v1::SeriesState& state = *set->outline_.add_series() = sources[i].state;
    if (!sources[i].shown) continue;
    const absl::Status status = set->AddSeries(query, settings, i, playhead, sources[i]);
    if (sources[i].lenient && IsProblem(status)) {
      state.set_problem(std::string(status.message()));
    } else if (!status.ok()) {
      return sources.size() == 1 ? status
                                 : model::WithContext(status, model::DescribeSeries(settings, i));
    }
  }
  RETURN_IF_ERROR(model::CheckGhostCount(set->size()));
  set->poses_.Finish();
  if (set->values_) set->values_->Finish();
  auto& ghosts = *set->outline_.mutable_ghosts();
  std::stable_sort(ghosts.pointer_begin(), ghosts.pointer_end(),
                   [](const v1::Ghost* a, const v1::Ghost* b) { return a->frame() < b->frame(); });
  const auto positions = [&](const v1::Ghost* ghost) {
    return ghost ? set->Positions(*set->shown_[ghost->series()], ghost->frame())
                 : set->Positions(*own, playhead);
  };
  RETURN_IF_ERROR(Spread(settings.spread(), positions, ghosts));
  return set;
}

absl::StatusOr<GhostSet::State*> GhostSet::Open(const model::Snapshot& snapshot,
                                                const v1::PoseQuery& query, bool is_plain) {
  if (is_plain && !states_.empty()) return states_.front().get();
  const auto poser_for = [&](GhostLayout& layout) -> absl::StatusOr<GhostPoser> {
    if (is_plain) return GhostPoser(snapshot, layout.program(), layout);
    // Another state may lack what the query names, or call its slot otherwise.
    v1::PoseQuery all = eval::Widened(query, layout.layout().format());
    if (!all.slot().empty()) all.set_slot(layout.program()->performers.front().id);
    ASSIGN_OR_RETURN(eval::ProgramPtr program,
                     eval::Compile(snapshot, all, {.lenient_view = true}));
    return GhostPoser(snapshot, std::move(program), layout);
  };
  ASSIGN_OR_RETURN(GhostPoser pose, poser_for(poses_));
  auto state = std::make_unique<State>(State{std::move(pose)});
  if (values_) {
    ASSIGN_OR_RETURN(state->values, poser_for(*values_));
  }
  return states_.emplace_back(std::move(state)).get();
}

absl::Status GhostSet::AddSeries(const v1::PoseQuery& query, const v1::GhostSettings& settings,
                                 int position, double playhead, const SeriesSource& source) {
  const v1::GhostSeries& series = settings.series(position);
  v1::PoseQuery viewed = query;
  if (series.has_view()) {
    *viewed.mutable_view() = series.view();
    // A layer that is in neither state is a mistake.
    const v1::PoseQuery all = eval::Widened(viewed, query.format());
    const absl::Status there = eval::Compile(*source.shown, all).status();
    if (!there.ok() && !(source.fresh && eval::Compile(*source.fresh, all).ok())) return there;
  }
  v1::SeriesState& state = *outline_.mutable_series(position);
  const absl::StatusOr<State*> opened =
      Open(*source.shown, viewed, source.is_plain && !series.has_view());
  // The query is sound, but this state may lack its slot or a layer that it solos.
  if (IsProblem(opened.status())) {
    state.set_problem(std::string(opened.status().message()));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(State* const shown, opened);
  const absl::StatusOr<State*> fresh =
      source.fresh ? Open(*source.fresh, viewed, false) : absl::StatusOr<State*>(nullptr);
  if (!fresh.ok() && !IsProblem(fresh.status())) return fresh.status();
  lacks_fresh_ |= series.has_locked_revision() && !fresh.value_or(nullptr);
  std::vector<std::string> left_out;
  bool refresh_loses = false;
  if (shown != states_.front().get()) {
    ASSIGN_OR_RETURN(left_out, LeftOut(*source.shown, viewed, settings.values()));
  }
  if (!left_out.empty()) {
    state.set_problem("it leaves out what only its own state has: " + model::ListNames(left_out));
    if (source.fresh) {
      ASSIGN_OR_RETURN(const auto after, LeftOut(*source.fresh, viewed, settings.values()));
      refresh_loses = after != left_out;
    }
  }
  const bool narrowed = model::FollowsKeys(series) && eval::IsNarrowed(query);
  ASSIGN_OR_RETURN(const eval::GhostFrames found,
                   eval::FindGhostFrames(*source.shown, shown->pose.program(), series, playhead,
                                         narrowed ? shown->pose.KeysOf(poses_) : eval::KeyFilter()));
  RETURN_IF_ERROR(model::CheckGhostCount(static_cast<double>(found.frames.size())));
  std::vector<v1::Ghost> ghosts = GhostsAt(found.frames, playhead);
  for (v1::Ghost& ghost : ghosts) {
    ghost.set_series(position);
    if (series.has_offset()) *ghost.mutable_offset() = series.offset();
    // If a refresh would fail, that is a change too.
    ghost.set_stale(series.has_locked_revision());
    if (!fresh.value_or(nullptr)) continue;
    ASSIGN_OR_RETURN(const bool stale, Differ(*shown, **fresh, ghost.frame()));
    ghost.set_stale(stale || refresh_loses);
  }
  for (v1::Ghost& ghost : ghosts) *outline_.add_ghosts() = std::move(ghost);
  shown_[position] = shown;
  state.mutable_missing_targets()->Add(shown->pose.missing().begin(), shown->pose.missing().end());
  if (const std::optional<GhostPoser>& values = shown->values)
    state.mutable_missing_values()->Add(values->missing().begin(), values->missing().end());
  if (found.gave_up) state.set_problem("the search for keys gave up after many repeats or keys");
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> GhostSet::LeftOut(const model::Snapshot& snapshot,
                                                           v1::PoseQuery query,
                                                           v1::GhostValues choice) {
  std::vector<std::string> names;
  if (!query.slot().empty()) query.set_slot(poses_.program()->performers.front().id);
  absl::StatusOr<eval::ProgramPtr> program = eval::Compile(snapshot, query);
  // It may lack what the query names.
  if (IsProblem(program.status())) return names;
  RETURN_IF_ERROR(program.status());
  GhostLayout poses(*std::move(program));
  AddUnmatched(poses, &poses_, names);
  ASSIGN_OR_RETURN(std::optional<GhostLayout> values, LayOutValues(snapshot, query, choice, poses));
  if (values) AddUnmatched(*values, values_ ? &*values_ : nullptr, names);
  return names;
}

absl::StatusOr<bool> GhostSet::Differ(State& a, State& b, double frame) const {
  ASSIGN_OR_RETURN(const bool moved, NumbersDiffer(a.pose, b.pose, layout(), frame));
  if (moved || !a.values || !b.values) return moved;
  return NumbersDiffer(*a.values, *b.values, value_layout(), frame);
}

absl::StatusOr<std::vector<float>> GhostSet::Positions(State& state, double frame) const {
  if (layout().format() > v1::POSE_FORMAT_WORLD_POSITIONS) {
    return model::InvalidValue(
        "an automatic spread in the world needs world matrices or world positions");
  }
  std::vector<float> pose(layout().pose_size());
  RETURN_IF_ERROR(state.pose.Write(frame, pose.data()));
  const size_t stride = layout().format() == v1::POSE_FORMAT_WORLD_MATRICES ? 4 : 1;
  std::vector<float> positions;
  for (size_t i = 0; i < pose.size() / stride; ++i) {
    if (!std::ranges::binary_search(state.pose.missing(), static_cast<int>(i / 3)))
      positions.push_back(pose[stride * i + stride - 1]);
  }
  return positions;
}

std::vector<model::Id> GhostSet::Dependencies() const {
  std::vector<model::Id> ids;
  for (const auto& state : states_) {
    const std::vector<model::Id>& more = state->pose.program().dependencies;
    ids.insert(ids.end(), more.begin(), more.end());
  }
  return ids;
}

model::Digest GhostSet::KeyOf(int ghost) const {
  const v1::Ghost& header = outline_.ghosts(ghost);
  return model::DigestOf(shown_[header.series()]->digest(), header.frame());
}

absl::Status GhostSet::Append(int ghost, v1::GhostSet& message) {
  const v1::Ghost& header = outline_.ghosts(ghost);
  State& state = *shown_[header.series()];
  RETURN_IF_ERROR(AppendTo(*message.mutable_poses(), state.pose, layout(), header.frame()));
  if (!state.values) return absl::OkStatus();
  return AppendTo(*message.mutable_values(), *state.values, value_layout(), header.frame());
}

}  // namespace pegbar::tools
