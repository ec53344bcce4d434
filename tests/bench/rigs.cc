#include <cmath>

#include "server/model/error.h"
#include "server/model/path.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/player.h"

namespace pegbar::bench {
namespace {

using model::Text;

// The workload's arms and legs, and its head.
constexpr std::array<std::array<int, 3>, 4> kLimbs = {
    {{8, 9, 10}, {32, 33, 34}, {55, 56, 57}, {60, 61, 62}}};
constexpr int kHead = 6;

using Point = std::array<float, 3>;

Point PlaceOf(std::span<const float> matrices, int joint) {
  return {matrices[12 * joint + 3], matrices[12 * joint + 7], matrices[12 * joint + 11]};
}

v1::RigNode& AddNode(v1::RigNodeKind kind, std::span<const int> joints,
                     std::initializer_list<const char*> inputs, v1::Rig& rig) {
  v1::RigNode& node = *rig.add_nodes();
  node.set_name(Text("joint", joints.back()));
  node.set_kind(kind);
  for (const int joint : joints) node.add_targets()->set_joint(Text("joint", joint));
  for (const std::string input : inputs) {
    v1::RigControl& control = *rig.add_controls();
    control.set_name(Text(node.name(), ".", input));
    for (int c = 0; c < (input == "rotation" ? 4 : 3); ++c) control.add_rest(c == 0 ? 1 : 0);
    (*node.mutable_inputs())[input].set_control(control.name());
  }
  return node;
}

// On each frame: two thirds of the way from a limb's first joint to where its last is.
Point TargetOf(std::span<const float> matrices, const std::array<int, 3>& limb) {
  Point target = PlaceOf(matrices, limb[0]);
  for (int c = 0; c < 3; ++c) target[c] += (PlaceOf(matrices, limb[2])[c] - target[c]) * 2 / 3;
  return target;
}

void AddRig(const Workload& workload, const std::string& animation, Player& plain,
            library::Library& library) {
  v1::CommitRequest request;
  v1::DataBlock& block = *request.add_edits()->mutable_create_data_block()->mutable_data_block();
  block.set_name("limbs");
  AddNode(v1::RIG_NODE_KIND_AIM, std::array{kHead}, {"target", "up"}, *block.mutable_rig());
  for (const auto& limb : kLimbs) {
    const v1::RigNode& node = AddNode(v1::RIG_NODE_KIND_TWO_BONE_IK, limb,
                                      {"target", "pole", "rotation"}, *block.mutable_rig());
    v1::SetKeys& set = *request.add_edits()->mutable_set_keys();
    set.mutable_channel()->set_animation(animation);
    set.mutable_channel()->set_path(model::CustomPath(node.name() + ".target"));
    set.set_width(3);
    set.mutable_keys()->set_first_frame(0);
    for (int frame = 0; frame < workload.frames(); ++frame) {
      for (const float number : TargetOf(plain.Evaluate(frame), limb))
        set.mutable_keys()->add_values(number);
    }
  }
  v1::UpdateSlot& update = *request.add_edits()->mutable_update_slot();
  update.set_animation(animation);
  update.mutable_values()->mutable_rig()->set_data_block("limbs");
  update.mutable_update_mask()->add_paths("rig");
  Must(library.Commit({"bench"}, request));
}

void CheckTargets(std::span<const float> plain, std::span<const float> rigged) {
  for (const auto& limb : kLimbs) {
    for (int c = 0; c < 3; ++c) {
      const float miss = PlaceOf(rigged, limb[2])[c] - TargetOf(plain, limb)[c];
      if (std::abs(miss) < 1e-5) continue;
      throw std::runtime_error(Text("joint ", limb[2], " is ", miss, " from its target"));
    }
  }
}

}  // namespace

std::vector<Result> BenchRig(const Settings& settings, const Workload& workload) {
  const auto library = Must(library::Library::Open(settings.scratch));
  const std::string animation = workload.AddTo(*library, Keying::kDense, 1);
  Player plain(library->Head(), animation);
  CheckKnownPose(plain.Evaluate(kKnownFrame), 1e-4F);
  AddRig(workload, animation, plain, *library);
  Player rigged(library->Head(), animation);
  for (const double frame : {0, 100, 299})
    CheckTargets(plain.Evaluate(frame), rigged.Evaluate(frame));
  std::vector<Result> results;
  for (const auto& [pace, name] : kPaces) {
    const std::vector<double> frames = workload.SampleFrames(pace);
    const auto play = [&](Player& player) {
      return [&frames, &player](size_t i) { player.Evaluate(frames[i % frames.size()]); };
    };
    results.push_back({name, "the same pose without a rig",
                       Compare(settings, 4 * frames.size(), play(rigged), play(plain)), false});
  }
  return results;
}

}  // namespace pegbar::bench
