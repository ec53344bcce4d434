#include <cmath>
#include <numbers>
#include <random>

#include "server/model/error.h"
#include "server/model/path.h"
#include "server/tools/planners.h"
#include "tests/bench/benchmarks.h"

namespace pegbar::bench {
namespace {

constexpr double kTolerance = 1e-3;
constexpr int kJoints = 31;

// Like a capture at 120 frames a second: slow waves and a little noise, on each Euler angle.
v1::Keys Angles(int frames, int joint) {
  std::mt19937 random(joint);
  std::uniform_real_distribution<double> any(0, 1);
  std::normal_distribution<double> noise(0, 1e-4);
  std::vector<double> values(3 * static_cast<size_t>(frames));
  for (int wave = 0; wave < 12; ++wave) {
    const double hertz = 0.3 + 4 * any(random);
    const double phase = 2 * std::numbers::pi * any(random);
    for (int i = 0; i < frames; ++i)
      values[3 * i + wave % 3] +=
          0.1 / hertz * std::sin(2 * std::numbers::pi * hertz * i / 120 + phase);
  }
  v1::Keys keys;
  keys.set_first_frame(0);
  for (const double value : values) keys.add_values(static_cast<float>(value + noise(random)));
  return keys;
}

// Five limbs of six joints, 10 cm apart, on one root. Returns its id.
std::string AddSkeleton(v1::CommitRequest& request) {
  v1::DataBlock& block = *request.add_edits()->mutable_create_data_block()->mutable_data_block();
  block.set_id(model::NewId());
  block.set_name(block.id());
  block.mutable_skeleton()->set_meters_per_unit(1);
  for (int i = 0; i < kJoints; ++i) {
    v1::Joint& joint = *block.mutable_skeleton()->add_joints();
    joint.set_name(model::Text("joint", i));
    if (i > 0) joint.set_parent(i % 6 == 1 ? 0 : i - 1);
    for (const float number : {0.0F, 0.1F, 0.0F}) joint.add_location(number);
  }
  return block.id();
}

v1::ReduceKeys AddTake(library::Library& library, int frames) {
  v1::CommitRequest request;
  const std::string animation = Workload::AddAnimation(AddSkeleton(request), request);
  v1::CreateLayer& layer = *request.add_edits()->mutable_create_layer();
  layer.set_animation(animation);
  layer.mutable_layer()->set_name("Base");
  for (int joint = 0; joint < kJoints; ++joint) {
    v1::SetKeys& set = *request.add_edits()->mutable_set_keys();
    set.mutable_channel()->set_animation(animation);
    set.mutable_channel()->set_path(model::JointPath(model::Text("joint", joint)) +
                                    ".rotation_euler");
    *set.mutable_keys() = Angles(frames, joint);
  }
  Must(library.Commit({"bench"}, request));
  v1::ReduceKeys tool;
  tool.mutable_scope()->mutable_channels()->set_animation(animation);
  tool.set_tolerance(kTolerance);
  return tool;
}

}  // namespace

std::vector<Result> BenchReduce(const Settings& settings, const Workload& /*workload*/) {
  const auto library = Must(library::Library::Open(settings.scratch));
  const auto reduction_of = [&](int frames) -> TimedRun {
    return [&library, tool = AddTake(*library, frames)] {
      return Microseconds(1, [&](size_t) {
        // The planner itself, as only what carries a plan out caches it.
        const v1::EditResult result = Must(tools::MakePlan(library->Head(), tool)).result;
        if (!(result.deviation() > 0 && result.deviation() <= kTolerance) ||
            result.measurements().rbegin()->value() > 0.4) {
          throw std::runtime_error("the reduction is off: " + result.ShortDebugString());
        }
      });
    };
  };
  const int frames = settings.small ? 40 : 600;
  const Timing timing =
      CompareRuns(std::min(settings.rounds, 3), reduction_of(10 * frames), reduction_of(frames));
  return {{"ten_times_the_length", "a take of 5 s", timing, false}};
}

}  // namespace pegbar::bench
