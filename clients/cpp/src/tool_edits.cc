#include <utility>

#include "pegbar/client/edits.h"
#include "pegbar/client/requests.h"

namespace pegbar::client {

Edits& Edits::KeyVisible(v1::KeyVisible edit) {
  *edits_.Add()->mutable_key_visible() = std::move(edit);
  return *this;
}

Edits& Edits::KeyVisible(const v1::ChannelAddress& channel, double frame,
                         const std::vector<float>& value) {
  auto& edit = *edits_.Add()->mutable_key_visible();
  *edit.mutable_channels() = ChannelsOf(channel.animation(), channel.layer(), {}, channel.slot());
  edit.mutable_channels()->set_strip(channel.strip());
  edit.set_frame(frame);
  v1::VisibleValue& visible = *edit.add_values();
  visible.set_path(channel.path());
  visible.mutable_numbers()->Assign(value.begin(), value.end());
  return *this;
}

Edits& Edits::MergeLayers(std::string animation, const std::vector<std::string>& layers,
                          std::string name, v1::Sampling sampling) {
  auto& edit = *edits_.Add()->mutable_merge_layers();
  edit.set_animation(std::move(animation));
  edit.mutable_layers()->Assign(layers.begin(), layers.end());
  edit.set_name(std::move(name));
  *edit.mutable_sampling() = std::move(sampling);
  return *this;
}

Edits& Edits::BakeToLayer(std::string animation, std::string name, v1::Sampling sampling) {
  auto& edit = *edits_.Add()->mutable_bake();
  edit.set_animation(std::move(animation));
  edit.set_to_layer(std::move(name));
  *edit.mutable_sampling() = std::move(sampling);
  return *this;
}

Edits& Edits::BakeToAnimation(std::string animation, std::string name, v1::Sampling sampling) {
  auto& edit = *edits_.Add()->mutable_bake();
  edit.set_animation(std::move(animation));
  edit.set_to_animation(std::move(name));
  *edit.mutable_sampling() = std::move(sampling);
  return *this;
}

Edits& Edits::ExtractClip(v1::ExtractClip edit) {
  *edits_.Add()->mutable_extract_clip() = std::move(edit);
  return *this;
}

Edits& Edits::ExtractClip(v1::ChannelSelector channels, v1::FrameRange range, std::string name) {
  auto& edit = *edits_.Add()->mutable_extract_clip();
  *edit.mutable_channels() = std::move(channels);
  *edit.mutable_sampling()->mutable_range() = std::move(range);
  edit.set_name(std::move(name));
  return *this;
}

Edits& Edits::ApplyPose(v1::ApplyPose edit) {
  *edits_.Add()->mutable_apply_pose() = std::move(edit);
  return *this;
}

Edits& Edits::ApplyPose(v1::Reference pose, v1::ChannelSelector channels, double frame,
                        float weight) {
  auto& edit = *edits_.Add()->mutable_apply_pose();
  *edit.mutable_pose() = std::move(pose);
  *edit.mutable_channels() = std::move(channels);
  edit.set_frame(frame);
  edit.set_weight(weight);
  return *this;
}

Edits& Edits::AdjustPoses(v1::AdjustPoses edit) {
  *edits_.Add()->mutable_adjust_poses() = std::move(edit);
  return *this;
}

Edits& Edits::AdjustPoses(v1::ChannelSelector channels, const std::vector<double>& frames,
                          const std::vector<v1::TransformChange>& changes,
                          const std::vector<float>& weights) {
  auto& edit = *edits_.Add()->mutable_adjust_poses();
  *edit.mutable_channels() = std::move(channels);
  edit.mutable_frames()->Assign(frames.begin(), frames.end());
  edit.mutable_transforms()->Assign(changes.begin(), changes.end());
  edit.mutable_weights()->Assign(weights.begin(), weights.end());
  return *this;
}

Edits& Edits::Run(const google::protobuf::Message& tool) {
  v1::Edit& edit = *edits_.Add();
  for (int i = 0; i < v1::Edit::descriptor()->field_count(); ++i) {
    const google::protobuf::FieldDescriptor* kind = v1::Edit::descriptor()->field(i);
    if (kind->message_type() == tool.GetDescriptor())
      v1::Edit::GetReflection()->MutableMessage(&edit, kind)->CopyFrom(tool);
  }
  return *this;
}

Edits& Edits::CreateRig(std::string name, v1::Rig rig) {
  v1::DataBlock block;
  block.set_name(std::move(name));
  *block.mutable_rig() = std::move(rig);
  return CreateDataBlock(std::move(block));
}

}  // namespace pegbar::client
