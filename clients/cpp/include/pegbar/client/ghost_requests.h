#ifndef PEGBAR_CLIENT_GHOST_REQUESTS_H_
#define PEGBAR_CLIENT_GHOST_REQUESTS_H_

#include <array>
#include <string>
#include <vector>

#include "pegbar/v1/ghost.pb.h"
#include "pegbar/v1/tool.pb.h"

// Short ways to write the messages of ghosts and shutters. Rarer fields can be set on the result.
namespace pegbar::client {

// So many ghosts on each side of the playhead, `step` frames apart.
v1::GhostSeries SeriesAround(int before, int after, double step = 1);
// The same on the nearest keys. No types means all of them.
v1::GhostSeries SeriesOnKeys(int before, int after, const std::vector<v1::KeyType>& types = {});
// These two stay where they are when the playhead moves.
v1::GhostSeries SeriesOver(v1::FrameRange range, double step = 1);
v1::GhostSeries SeriesAt(const std::vector<double>& frames);
// One ghost, on the playhead's own frame.
v1::GhostSeries SeriesAtPlayhead();

// A series that shows another state: a revision or version, other layers, or a colleague's draft.
v1::GhostSeries ComparedWith(v1::Reference state, v1::GhostSeries series = SeriesAtPlayhead());
v1::GhostSeries InView(v1::View view, v1::GhostSeries series = SeriesAtPlayhead());
v1::GhostSeries SharedBy(std::string user, v1::GhostSeries series = SeriesAtPlayhead());

// Locks and a series' own drafts find it by its name.
v1::GhostSeries Named(std::string name, v1::GhostSeries series);

v1::GhostOffset OffsetInWorld(float x, float y, float z);
// As fractions of the viewport's width and height.
v1::GhostOffset OffsetOnScreen(float right, float up);

// The name is needed only to save them with a Scene.
v1::GhostSettings GhostSettingsOf(const std::vector<v1::GhostSeries>& series,
                                  std::string name = {});

// Of one series, as from SeriesAround.
v1::GhostQuery GhostsAround(v1::PoseQuery pose, double playhead, int before, int after,
                            double step = 1);
v1::GhostQuery GhostsOf(v1::PoseQuery pose, double playhead,
                        const std::vector<v1::GhostSeries>& series);
// By settings that are saved with the subject, a Scene.
v1::GhostQuery SavedGhostsOf(v1::PoseQuery pose, double playhead, std::string settings);

// For Edits::AdjustPoses. An empty joint means the transform of the slot or player itself.
v1::TransformChange MoveBy(std::string joint, const std::array<float, 3>& move,
                           bool in_world = false);
// `turn` is a quaternion: w, x, y, z.
v1::TransformChange TurnBy(std::string joint, const std::array<float, 4>& turn,
                           bool in_world = false);
v1::TransformChange ScaleBy(std::string joint, const std::array<float, 3>& factors);

// 360 degrees is a whole frame. A phase of 0 puts the middle of the exposure on the frame.
v1::Shutter ShutterOf(double angle_degrees, int sample_count = 8,
                      v1::ShutterShape shape = v1::SHUTTER_SHAPE_BOX, double phase_degrees = 0);

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_GHOST_REQUESTS_H_
