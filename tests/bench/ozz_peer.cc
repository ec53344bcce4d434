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

// Ozz lists joints depth first too, so their positions agree.
void AddChildren(std::span<const int> parents, int parent,
                 offline::RawSkeleton::Joint::Children& out) {
  for (int joint = 0; joint < std::ssize(parents); ++joint) {
    if (parents[joint] != parent) continue;
    offline::RawSkeleton::Joint& child = out.emplace_back();
    child.name = std::string_view(std::to_string(joint));
    child.transform = ozz::math::Transform::identity();
    AddChildren(parents, joint, child.children);
  }
}

offline::RawAnimation RawClipOf(std::span<const PeerJoint> joints, int last_frame) {
  offline::RawAnimation raw;
  raw.duration = static_cast<float>(last_frame) / kFramesInSecond;
  for (const PeerJoint& joint : joints) {
    offline::RawAnimation::JointTrack& track = raw.tracks.emplace_back();
    for (const auto& [frame, v] : joint.locations)
      track.translations.push_back({frame / kFramesInSecond, {v[0], v[1], v[2]}});
    for (const auto& [frame, q] : joint.rotations)
      track.rotations.push_back({frame / kFramesInSecond, {q[1], q[2], q[3], q[0]}});
    for (const auto& [frame, v] : joint.scales)
      track.scales.push_back({frame / kFramesInSecond, {v[0], v[1], v[2]}});
  }
  return raw;
}

ozz::unique_ptr<runtime::Animation> Build(const offline::RawAnimation& raw, bool for_seeking) {
  offline::AnimationBuilder builder;
  builder.iframe_interval = for_seeking ? 0.1F : 0;  // Seconds between snapshots, or none.
  ozz::unique_ptr<runtime::Animation> clip = builder(raw);
  if (!clip) throw std::runtime_error("ozz refused the clip");
  return clip;
}

class OzzPeer final : public Peer {
 public:
  explicit OzzPeer(const PeerMotion& motion)
      : last_frame_(motion.last_frame), matrices_(motion.parents.size()) {
    offline::RawSkeleton raw;
    AddChildren(motion.parents, -1, raw.roots);
    skeleton_ = offline::SkeletonBuilder()(raw);
    blended_.resize(skeleton_->num_soa_joints());
    for (size_t i = 0; i < motion.layers.size(); ++i) {
      Layer& layer = layers_.emplace_back();
      layer.raw = RawClipOf(motion.layers[i], motion.last_frame);
      layer.clip = Build(layer.raw, true);
      layer.context.Resize(skeleton_->num_joints());
      layer.locals.resize(blended_.size());
      weighted_.push_back({.weight = kLayerShares[i], .transform = ozz::make_span(layer.locals)});
    }
  }

  void SetKey(size_t key, float value) override {
    Layer& layer = layers_.front();
    layer.raw.tracks[0].translations[key].value.x = value;
    layer.clip = Build(layer.raw, false);  // Snapshots would not pay for one pose.
    layer.context.Invalidate();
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
    offline::RawAnimation raw;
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

std::unique_ptr<Peer> MakeOzzPeer(const PeerMotion& motion) {
  return std::make_unique<OzzPeer>(motion);
}

}  // namespace pegbar::bench
