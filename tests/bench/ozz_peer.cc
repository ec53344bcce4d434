#include <ozz/animation/offline/animation_builder.h>
#include <ozz/animation/offline/raw_animation.h>
#include <ozz/animation/offline/raw_skeleton.h>
#include <ozz/animation/offline/skeleton_builder.h>
#include <ozz/animation/runtime/animation.h>
#include <ozz/animation/runtime/blending_job.h>
#include <ozz/animation/runtime/local_to_model_job.h>
#include <ozz/animation/runtime/sampling_job.h>
#include <ozz/animation/runtime/skeleton.h>
#include <ozz/base/maths/soa_transform.h>

#include <deque>
#include <stdexcept>

#include "tests/bench/peer.h"

namespace pegbar::bench {
namespace {

namespace runtime = ozz::animation;
namespace offline = ozz::animation::offline;

constexpr float kFramesInSecond = 30;

// The workload lists its joints depth first, as ozz does, so their positions agree.
void AddChildren(const Workload& workload, int parent, offline::RawSkeleton::Joint::Children& out) {
  for (int joint = 0; joint < workload.joints(); ++joint) {
    if (workload.parents()[joint] != parent) continue;
    offline::RawSkeleton::Joint& child = out.emplace_back();
    child.name = std::string_view(std::to_string(joint));
    child.transform = ozz::math::Transform::identity();
    AddChildren(workload, joint, child.children);
  }
}

ozz::unique_ptr<runtime::Animation> BuildClip(const Workload& workload, Keying keying, int layer) {
  offline::RawAnimation raw;
  raw.duration = static_cast<float>(workload.frames() - 1) / kFramesInSecond;
  for (int joint = 0; joint < workload.joints(); ++joint) {
    offline::RawAnimation::JointTrack& track = raw.tracks.emplace_back();
    const auto curve = [&](int channel) { return workload.Curve(keying, layer, joint, channel); };
    const auto time = [&](int c, size_t i) { return curve(c)[i].frame / kFramesInSecond; };
    const auto at = [&](int c, size_t i) { return curve(c)[i].value; };
    for (size_t i = 0; i < curve(0).size(); ++i) {
      track.translations.push_back({time(0, i), {at(0, i), at(1, i), at(2, i)}});
    }
    for (size_t i = 0; i < curve(3).size(); ++i) {
      track.rotations.push_back({time(3, i), {at(3, i), at(4, i), at(5, i), at(6, i)}});
    }
    for (size_t i = 0; i < curve(7).size(); ++i) {
      track.scales.push_back({time(7, i), {at(7, i), at(8, i), at(9, i)}});
    }
  }
  offline::AnimationBuilder builder;
  builder.iframe_interval = 0.1F;  // Seconds between the snapshots that make seeking fast.
  ozz::unique_ptr<runtime::Animation> clip = builder(raw);
  if (!clip) throw std::runtime_error("ozz refused the workload");
  return clip;
}

class OzzPeer final : public Peer {
 public:
  OzzPeer(const Workload& workload, Keying keying, int layers)
      : last_frame_(workload.frames() - 1), matrices_(workload.joints()) {
    offline::RawSkeleton raw;
    AddChildren(workload, -1, raw.roots);
    skeleton_ = offline::SkeletonBuilder()(raw);
    blended_.resize(skeleton_->num_soa_joints());
    for (int i = 0; i < layers; ++i) {
      Layer& layer = layers_.emplace_back();
      layer.clip = BuildClip(workload, keying, i);
      layer.context.Resize(workload.joints());
      layer.locals.resize(blended_.size());
      weighted_.push_back({.weight = kLayerShares[i], .transform = ozz::make_span(layer.locals)});
    }
  }

  void Evaluate(double frame) override {
    bool ran = true;
    for (Layer& layer : layers_) {
      runtime::SamplingJob sampling;
      sampling.animation = layer.clip.get();
      sampling.context = &layer.context;
      sampling.ratio = static_cast<float>(frame / last_frame_);
      sampling.output = ozz::make_span(layer.locals);
      ran &= sampling.Run();
    }
    if (layers_.size() > 1) {
      runtime::BlendingJob blending;
      blending.layers = ozz::make_span(weighted_);
      blending.rest_pose = skeleton_->joint_rest_poses();
      blending.output = ozz::make_span(blended_);
      ran &= blending.Run();
    }
    runtime::LocalToModelJob hierarchy;
    hierarchy.skeleton = skeleton_.get();
    hierarchy.input = ozz::make_span(layers_.size() > 1 ? blended_ : layers_.front().locals);
    hierarchy.output = ozz::make_span(matrices_);
    if (!hierarchy.Run() || !ran) throw std::runtime_error("a job of ozz failed");
  }

  std::array<float, 3> Position(int joint) const override {
    std::array<float, 3> position{};
    ozz::math::Store3PtrU(matrices_[joint].cols[3], position.data());
    return position;
  }

 private:
  struct Layer {
    ozz::unique_ptr<runtime::Animation> clip;
    runtime::SamplingJob::Context context;
    std::vector<ozz::math::SoaTransform> locals;
  };

  double last_frame_;
  ozz::unique_ptr<runtime::Skeleton> skeleton_;
  std::deque<Layer> layers_;
  std::vector<runtime::BlendingJob::Layer> weighted_;
  std::vector<ozz::math::SoaTransform> blended_;
  std::vector<ozz::math::Float4x4> matrices_;
};

}  // namespace

std::unique_ptr<Peer> MakeOzzPeer(const Workload& workload, Keying keying, int layers) {
  return std::make_unique<OzzPeer>(workload, keying, layers);
}

}  // namespace pegbar::bench
