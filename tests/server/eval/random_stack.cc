#include "tests/server/eval/random_stack.h"

#include <cmath>
#include <random>

#include "tests/support/sandbox.h"

namespace pegbar::testing {
namespace {

using model::Text;

enum class Style : uint8_t { kSamples, kSparse, kBetweenFrames, kAnything };

class StackMaker {
 public:
  explicit StackMaker(unsigned seed) : random_(seed) {}

  edit::Edits Make() && {
    const int joints = 1 + Below(18);
    AddSkeleton(joints);
    Add(NewShot().front());
    Add("create_slot { animation: 'shot' slot { skeleton { data_block: 'figure' } } }");
    for (int layer = 0, count = 1 + Below(6); layer < count; ++layer) {
      layer_ = Text("layer", layer);
      AddRandomLayer(layer, joints);
      style_ = static_cast<Style>(Below(4));
      complete_ = Below(3) == 0;
      rotation_way_ = Below(3) ? Below(4) : -1;
      for (int joint = 0; joint < joints; ++joint)
        KeyTransform(Text(model::JointPath(Text(joint)), "."));
      if (Below(4) == 0) KeyTransform("");
      if (Below(5) == 0) KeyChannel("layer.influence", v1::CHANNEL_KIND_FCURVE, 1, 0.6, 0.7);
      if (Below(2) == 0) KeyProperty("weights", 30, 0, 1, false);
      if (Below(2) == 0) KeyProperty(R"(["mood"])", 1, 0, 3, true);
    }
    return std::move(edits_);
  }

 private:
  int Below(int count) { return static_cast<int>(random_() % count); }
  double Between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  v1::Edit& Add(const std::string& text) { return *edits_.Add() = Parse<v1::Edit>(text); }

  void AddSkeleton(int count) {
    v1::Skeleton& skeleton = *Add("create_data_block { data_block { name: 'figure' } }")
                                  .mutable_create_data_block()
                                  ->mutable_data_block()
                                  ->mutable_skeleton();
    const bool offsets = Below(3) == 0;
    const int common_mode = Below(9);
    for (int i = 0; i < count; ++i) {
      v1::Joint& joint = *skeleton.add_joints();
      joint.set_name(Text(i));
      if (i > 0 && Below(8)) joint.set_parent(Below(i));
      joint.set_rotation_mode(static_cast<v1::RotationMode>(Below(4) ? common_mode : Below(9)));
      const auto fill = [&](auto* numbers, int size, double low, double high) {
        for (int c = Below(4) ? 0 : size; c < size; ++c) numbers->Add(Between(low, high));
      };
      fill(joint.mutable_location(), 3, -1, 1);
      fill(joint.mutable_rotation(), 4, -1, 1);
      fill(joint.mutable_scale(), 3, 0.8, 1.2);
      if (offsets) fill(joint.mutable_offset(), 12, -0.7, 0.7);
    }
  }

  void AddRandomLayer(int number, int joints) {
    const double influence = std::array{1.0, 1.0, 0.5, 0.0, Between(0, 1), Between(0, 1)}[Below(6)];
    std::string settings =
        Text("mix_mode: ", std::array{1, 1, 1, 2, 2, 3, 4, 5}[Below(8)], " influence: ", influence,
             " child_mode: ", 1 + Below(4), Below(12) ? "" : " mute: true");
    const std::string parent = number > 0 && Below(2) ? Text("layer", Below(number)) : "";
    for (int entries = Below(3) ? 0 : 1 + Below(3); entries > 0; --entries) {
      const std::string channels = std::array<std::string, 4>{
          "", Text("subtrees: '", Below(joints), "'"), "patterns: '*.rotation_*'",
          "patterns: ['*location[1]', '*scale', 'weights[1?]']"}[Below(4)];
      settings += Text(" mask { channels { ", channels, " } weight: ", Below(5) / 4.0, " }");
    }
    Add(AddLayer(layer_, Text(settings, " parent: '", parent, "'")));
    if (parent.empty() || Below(2)) return;
    Add(Text("update_layer { animation: 'shot' layer: '", parent, "' values { chosen_child: '",
             layer_, "' } update_mask { paths: 'chosen_child' } }"));
  }

  void KeyTransform(const std::string& owner) {
    if (complete_ || Below(2)) KeyProperty(owner + "location", 3, 0, 1, Below(2));
    if (complete_ || Below(3) == 0)
      KeyProperty(owner + "scale", 3, Below(9) ? 1 : -1, 0.2, Below(2));
    if (!complete_ && Below(4) == 0) return;
    switch (rotation_way_ >= 0 ? rotation_way_ : Below(4)) {
      case 0:
        KeyChannel(owner + "rotation_quaternion", v1::CHANNEL_KIND_ROTATION, 4, Between(-1, 1), 1);
        break;
      case 1:
        KeyProperty(owner + "rotation_quaternion", 4, Below(2) ? 0.6 : -0.6, 0.5, Below(2));
        break;
      case 2:
        KeyProperty(owner + "rotation_axis_angle", 4, 1, 0.8, Below(2));
        break;
      default:
        KeyProperty(owner + "rotation_euler", 3, Below(4) ? 0 : 5, 2, Below(3));
        if (Below(4) == 0)
          Update(owner + "rotation_euler", "euler_order", Text(": ", 1 + Below(6)));
    }
  }

  void KeyProperty(const std::string& path, int width, double middle, double spread, bool apart) {
    if (!apart) KeyChannel(path, v1::CHANNEL_KIND_VECTOR, width, middle, spread);
    const int certain = Below(width);
    for (int c = 0; apart && c < width; ++c) {
      if (c != certain && !complete_ && Below(3) == 0) continue;
      KeyChannel(Text(path, "[", c, "]"), v1::CHANNEL_KIND_FCURVE, 1, middle, spread);
    }
    // Elsewhere a slope would run to sizes at which float32 has no 1e-5 to give.
    if (style_ == Style::kAnything && path.ends_with("location") && Below(3) == 0) {
      Update(path, "extrapolation", ": EXTRAPOLATION_LINEAR");
    }
    if (style_ == Style::kSamples || path.find("rotation") != std::string::npos ||
        path.ends_with("scale"))
      return;
    if (Below(4) == 0) {
      Update(path, "modifiers",
             std::array{
                 "{ cycles { mode_before: 3 mode_after: 3 } }", "{ cycles {} }",
                 "{ cycles { mode_before: 4 count_after: 1 } }",
                 "[{ stepped { step: 2 } }, { limits { max_value: 0.25 } influence: 0.5 }]"}[Below(
                 4)]);
    }
    if (Below(20) == 0) Update(path, "round_to_integer", ": true");
  }

  void Update(const std::string& path, const char* field, const std::string& value) {
    Add(Text("update_channels { channels { animation: 'shot' layer: '", layer_, "' paths: '", path,
             "' } values { ", field, value, " } update_mask { paths: '", field, "' } }"));
  }

  void KeyChannel(const std::string& path, v1::ChannelKind kind, int width, double middle,
                  double spread) {
    v1::SetKeys& set = *Add(SetKeys(layer_, path, "")).mutable_set_keys();
    set.set_kind(kind);
    set.set_width(width);
    v1::Keys& keys = *set.mutable_keys();
    double frame = std::floor(Between(-kRandomStackReach, -kRandomStackReach / 2));
    const double end = Below(4) ? kRandomStackReach : 0;
    if (style_ == Style::kSamples) {
      keys.set_first_frame(frame);
      const double speed = std::array{0.01, 0.1, 0.1, 0.4, 2.0}[Below(5)];
      const double phase = Between(0, 6);
      for (int i = 0, count = (90 + Below(40)) * width; i < count; ++i) {
        const int key = i / width;
        keys.add_values(middle + spread * std::sin(speed * key + phase + 2 * (i % width)));
      }
      return;
    }
    const bool curved = kind != v1::CHANNEL_KIND_ROTATION;
    const bool free_handles = curved && style_ != Style::kSparse && Below(2);
    for (const double last = Below(10) ? end : frame; frame <= last;) {
      keys.add_frames(frame);
      int interpolation = curved && Below(3) ? 3 : 1 + Below(2);
      if (curved && style_ == Style::kAnything && Below(30) == 0) interpolation = 4 + Below(10);
      keys.add_interpolations(static_cast<v1::Interpolation>(interpolation));
      for (int c = 0; c < width; ++c) {
        keys.add_values(middle + Between(-spread, spread));
        if (!free_handles) continue;
        // Never so long that they cross, which makes a vertical tangent.
        for (const double number : {-Between(0.2, 1.4), Between(-spread, spread) / 4}) {
          keys.add_left_handles(number);
          keys.add_right_handles(-number);
        }
      }
      const int count = keys.frames_size();
      const bool jumps = curved && style_ == Style::kAnything && Below(40) == 0 &&
                         (count < 2 || keys.frames(count - 2) != frame);
      if (!jumps) frame += style_ == Style::kSparse ? 3 + Below(12) : 3 + Below(48) / 4.0;
    }
  }

  std::mt19937 random_;
  edit::Edits edits_;
  std::string layer_;
  Style style_ = Style::kSamples;
  bool complete_ = false;
  int rotation_way_ = 0;  // Or -1 for any.
};

}  // namespace

edit::Edits RandomStack(unsigned seed) { return StackMaker(seed).Make(); }

}  // namespace pegbar::testing
