#include "pegbar/client/ghost_requests.h"

#include <utility>

namespace pegbar::client {
namespace {

v1::GhostQuery QueryAt(v1::PoseQuery pose, double playhead) {
  v1::GhostQuery query;
  *query.mutable_pose() = std::move(pose);
  query.set_playhead(playhead);
  return query;
}

v1::TransformChange ChangeOf(std::string joint, bool in_world) {
  v1::TransformChange change;
  change.set_joint(std::move(joint));
  change.set_in_world(in_world);
  return change;
}

}  // namespace

v1::GhostSeries SeriesAround(int before, int after, double step) {
  v1::GhostSeries series;
  series.set_before(before);
  series.set_after(after);
  series.set_step(step);
  return series;
}

v1::GhostSeries SeriesOnKeys(int before, int after, const std::vector<v1::KeyType>& types) {
  v1::GhostSeries series = SeriesAround(before, after);
  series.set_keys_only(true);
  for (const v1::KeyType type : types) series.add_key_types(type);
  return series;
}

v1::GhostSeries SeriesOver(v1::FrameRange range, double step) {
  v1::GhostSeries series;
  *series.mutable_range() = std::move(range);
  series.set_step(step);
  return series;
}

v1::GhostSeries SeriesAt(const std::vector<double>& frames) {
  v1::GhostSeries series;
  series.mutable_frames()->Assign(frames.begin(), frames.end());
  return series;
}

v1::GhostSeries SeriesAtPlayhead() {
  v1::GhostSeries series;
  series.add_relative_frames(0);
  return series;
}

v1::GhostSeries ComparedWith(v1::Reference state, v1::GhostSeries series) {
  *series.mutable_compare_with() = std::move(state);
  return series;
}

v1::GhostSeries InView(v1::View view, v1::GhostSeries series) {
  *series.mutable_view() = std::move(view);
  return series;
}

v1::GhostSeries SharedBy(std::string user, v1::GhostSeries series) {
  series.mutable_shared_draft()->set_user(std::move(user));
  return series;
}

v1::GhostSeries Named(std::string name, v1::GhostSeries series) {
  series.set_name(std::move(name));
  return series;
}

v1::GhostOffset OffsetInWorld(float x, float y, float z) {
  v1::GhostOffset offset;
  for (const float component : {x, y, z}) offset.add_world(component);
  return offset;
}

v1::GhostOffset OffsetOnScreen(float right, float up) {
  v1::GhostOffset offset;
  for (const float component : {right, up}) offset.add_screen(component);
  return offset;
}

v1::GhostSettings GhostSettingsOf(const std::vector<v1::GhostSeries>& series, std::string name) {
  v1::GhostSettings settings;
  settings.set_name(std::move(name));
  settings.mutable_series()->Assign(series.begin(), series.end());
  return settings;
}

v1::GhostQuery GhostsAround(v1::PoseQuery pose, double playhead, int before, int after,
                            double step) {
  return GhostsOf(std::move(pose), playhead, {SeriesAround(before, after, step)});
}

v1::GhostQuery GhostsOf(v1::PoseQuery pose, double playhead,
                        const std::vector<v1::GhostSeries>& series) {
  v1::GhostQuery query = QueryAt(std::move(pose), playhead);
  *query.mutable_settings() = GhostSettingsOf(series);
  return query;
}

v1::GhostQuery SavedGhostsOf(v1::PoseQuery pose, double playhead, std::string settings) {
  v1::GhostQuery query = QueryAt(std::move(pose), playhead);
  query.set_saved_settings(std::move(settings));
  return query;
}

v1::TransformChange MoveBy(std::string joint, const std::array<float, 3>& move, bool in_world) {
  v1::TransformChange change = ChangeOf(std::move(joint), in_world);
  change.mutable_move()->Assign(move.begin(), move.end());
  return change;
}

v1::TransformChange TurnBy(std::string joint, const std::array<float, 4>& turn, bool in_world) {
  v1::TransformChange change = ChangeOf(std::move(joint), in_world);
  change.mutable_turn()->Assign(turn.begin(), turn.end());
  return change;
}

v1::TransformChange ScaleBy(std::string joint, const std::array<float, 3>& factors) {
  v1::TransformChange change = ChangeOf(std::move(joint), /*in_world=*/false);
  change.mutable_scale()->Assign(factors.begin(), factors.end());
  return change;
}

v1::Shutter ShutterOf(double angle_degrees, int sample_count, v1::ShutterShape shape,
                      double phase_degrees) {
  v1::Shutter shutter;
  shutter.set_angle_degrees(angle_degrees);
  shutter.set_sample_count(sample_count);
  shutter.set_shape(shape);
  shutter.set_phase_degrees(phase_degrees);
  return shutter;
}

}  // namespace pegbar::client
