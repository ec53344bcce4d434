#include "tests/bench/workload.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>
#include <stdexcept>

#include "server/model/error.h"
#include "tests/bench/measure.h"

namespace pegbar::bench {
namespace {

std::string JointName(int joint) { return model::Text("joint", joint); }

v1::DataBlock& AddBlock(v1::CommitRequest& request) {
  v1::DataBlock& block = *request.add_edits()->mutable_create_data_block()->mutable_data_block();
  block.set_id(model::NewId());
  block.set_name(block.id());
  return block;
}

}  // namespace

// The file is float32 throughout: the counts of joints, frames and layers; the parents; the dense
// values by layer, frame, joint and channel; and twice, for each curve, a count and its keys.
Workload::Workload(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const auto next = [&] {
    float number = 0;
    if (file.read(reinterpret_cast<char*>(&number), sizeof(number))) return number;
    throw std::runtime_error(model::Text("the workload ", path, " is missing or cut short"));
  };
  parents_.resize(static_cast<size_t>(next()));
  frames_ = static_cast<int>(next());
  layers_ = static_cast<int>(next());
  for (int& parent : parents_) parent = static_cast<int>(next());
  const int in_layer = joints() * kChannelsInJoint;
  curves_.resize(3 * layers_ * in_layer);
  for (int i = 0; i < layers_ * frames_ * in_layer; ++i) {
    const int layer = i / in_layer / frames_;
    const auto frame = static_cast<float>(i / in_layer % frames_);
    curves_[layer * in_layer + i % in_layer].push_back({frame, next()});
  }
  for (std::vector<WorkloadKey>& curve : std::span(curves_).subspan(layers_ * in_layer)) {
    curve.resize(static_cast<size_t>(next()));
    for (WorkloadKey& key : curve) key = {next(), next(), {next(), next()}, {next(), next()}};
  }
}

std::span<const WorkloadKey> Workload::Curve(Keying keying, int layer, int joint,
                                             int channel) const {
  const int set = static_cast<int>(keying) * layers_ + layer;
  return curves_[(set * joints() + joint) * kChannelsInJoint + channel];
}

v1::Keys Workload::KeysOf(Keying keying, int layer, int joint,
                          std::span<const int> channels) const {
  v1::Keys keys;
  if (keying == Keying::kDense) keys.set_first_frame(0);
  const std::span<const WorkloadKey> first = Curve(keying, layer, joint, channels[0]);
  for (size_t i = 0; i < first.size(); ++i) {
    if (keying != Keying::kDense) keys.add_frames(first[i].frame);
    for (const int channel : channels) {
      const WorkloadKey& key = Curve(keying, layer, joint, channel)[i];
      keys.add_values(key.value);
      if (keying == Keying::kDense) continue;
      keys.add_left_handles(key.left[0] - key.frame);
      keys.add_left_handles(key.left[1] - key.value);
      keys.add_right_handles(key.right[0] - key.frame);
      keys.add_right_handles(key.right[1] - key.value);
    }
  }
  return keys;
}

std::string Workload::AddSkeleton(v1::CommitRequest& request) const {
  v1::DataBlock& skeleton = AddBlock(request);
  for (int joint = 0; joint < joints(); ++joint) {
    v1::Joint& added = *skeleton.mutable_skeleton()->add_joints();
    added.set_name(JointName(joint));
    if (parents_[joint] >= 0) added.set_parent(parents_[joint]);
  }
  return skeleton.id();
}

std::string Workload::AddAnimation(const std::string& skeleton, v1::CommitRequest& request) {
  v1::DataBlock& animation = AddBlock(request);
  animation.mutable_animation();
  v1::CreateSlot& slot = *request.add_edits()->mutable_create_slot();
  slot.set_animation(animation.id());
  slot.mutable_slot()->mutable_skeleton()->set_data_block(skeleton);
  return animation.id();
}

void Workload::AddKeys(Keying keying, int layer, const std::string& animation,
                       const std::string& to_layer, v1::CommitRequest& request) const {
  const std::vector<std::pair<std::string, std::vector<int>>> properties = {
      {".location", {0, 1, 2}}, {".rotation_quaternion", {6, 3, 4, 5}}, {".scale", {7, 8, 9}}};
  for (int joint = 0; joint < joints(); ++joint) {
    for (const auto& [member, channels] : properties) {
      v1::SetKeys& set = *request.add_edits()->mutable_set_keys();
      set.mutable_channel()->set_animation(animation);
      set.mutable_channel()->set_layer(to_layer);
      set.mutable_channel()->set_path(model::JointPath(JointName(joint)) + member);
      *set.mutable_keys() = KeysOf(keying, layer, joint, channels);
    }
  }
}

std::string Workload::AddTo(library::Library& library, Keying keying, int layers) const {
  v1::CommitRequest request;
  std::string animation = AddAnimation(AddSkeleton(request), request);
  float shares = 0;
  for (int layer = 0; layer < layers; ++layer) {
    v1::CreateLayer& added = *request.add_edits()->mutable_create_layer();
    added.set_animation(animation);
    added.mutable_layer()->set_name(model::Text("layer", layer));
    shares += kLayerShares[layer];
    added.mutable_layer()->set_influence(kLayerShares[layer] / shares);
    AddKeys(keying, layer, animation, added.layer().name(), request);
  }
  Must(library.Commit({"bench"}, request));
  return animation;
}

std::vector<std::string> Workload::AddDenseClips(library::Library& library, int count,
                                                 bool staggered) const {
  v1::CommitRequest request;
  const std::string skeleton = AddSkeleton(request);
  std::vector<std::string> ids;
  for (int clip = 0; clip < count; ++clip) {
    ids.push_back(AddAnimation(skeleton, request));
    v1::CreateLayer& layer = *request.add_edits()->mutable_create_layer();
    layer.set_animation(ids.back());
    layer.mutable_layer()->set_name("Base");
    AddKeys(Keying::kDense, 0, ids.back(), "Base", request);
    for (v1::Edit& edit : *request.mutable_edits()) {
      if (!edit.has_set_keys()) continue;
      v1::Keys& keys = *edit.mutable_set_keys()->mutable_keys();
      if (staggered) keys.set_first_frame(-(37 * clip % (frames_ / 2)));
      for (float& value : *keys.mutable_values()) value += 1e-5F * static_cast<float>(clip);
    }
    Must(library.Commit({"bench"}, request));
    request.Clear();
  }
  return ids;
}

std::vector<double> SampleFrames(int frame_count, Pace pace) {
  std::vector<double> frames;
  for (int pass = 0; pass < 4; ++pass) {
    for (int frame = 0; frame + 1 < frame_count; ++frame)
      frames.push_back(frame + (pass + 0.5) / 4);
  }
  if (pace == Pace::kSlowMotion) std::ranges::sort(frames);
  if (pace == Pace::kRandom) std::ranges::shuffle(frames, std::mt19937(std::random_device()()));
  return frames;
}

void CheckKnownPose(std::span<const float> matrices, float tolerance) {
  constexpr std::array<float, 3> kJoint30 = {-0.67036F, 0.13487F, 1.37450F};
  for (int axis = 0; axis < 3; ++axis) {
    const float got = matrices[30 * 12 + 4 * axis + 3];
    if (std::abs(got - kJoint30[axis]) <= tolerance) continue;
    throw std::runtime_error(model::Text("joint 30 is at ", got, ", not at ", kJoint30[axis]));
  }
}

}  // namespace pegbar::bench
