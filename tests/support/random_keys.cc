#include "tests/support/random_keys.h"

#include <cmath>

#include "tests/support/sandbox.h"

namespace pegbar::testing {

using model::Text;

RandomKeys::RandomKeys(Dice& dice, edit::Edits& edits, v1::ChannelAddress place)
    : dice_(dice),
      edits_(edits),
      place_(std::move(place)),
      style_(static_cast<Style>(dice.Below(4))),
      way_(dice.OneIn(3) ? Way::kAny : static_cast<Way>(dice.Below(4))),
      complete_(dice.OneIn(3)) {}

void RandomKeys::Transform(const std::string& owner, v1::RotationMode favourite, bool whole) {
  const bool was_complete = complete_;
  if (complete_ || dice_.OneIn(3)) {
    const double middle = dice_.OneIn(9) ? -1 : 1;
    Property(owner + "scale", 3, middle, 0.2, dice_.OneIn(2));
  }
  complete_ |= whole;
  if (complete_ || dice_.OneIn(2)) Property(owner + "location", 3, 0, 1, dice_.OneIn(2));
  Way way = way_ == Way::kAny ? static_cast<Way>(dice_.Below(4)) : way_;
  if (favourite && (whole || !dice_.OneIn(4))) {
    way = favourite == v1::ROTATION_MODE_AXIS_ANGLE ? Way::kAxisAngle : Way::kEuler;
    if (favourite == v1::ROTATION_MODE_QUATERNION) way = static_cast<Way>(dice_.Below(2));
  }
  if (complete_ || !dice_.OneIn(4)) Rotation(owner, way);
  complete_ = was_complete;
}

void RandomKeys::Rotation(const std::string& owner, Way way) {
  const bool apart = dice_.OneIn(2);
  switch (way) {
    case Way::kRotation:
      return Channel(owner + "rotation_quaternion", v1::CHANNEL_KIND_ROTATION, 4,
                     dice_.Between(-1, 1), 1);
    case Way::kQuaternion:
      return Property(owner + "rotation_quaternion", 4, dice_.OneOf({0.6, -0.6}), 0.5, apart);
    case Way::kAxisAngle:
      return Property(owner + "rotation_axis_angle", 4, 1, 0.8, apart);
    default:
      Property(owner + "rotation_euler", 3, dice_.OneIn(4) ? 5 : 0, 2, apart);
      if (dice_.OneIn(4)) {
        Update(owner + "rotation_euler", "euler_order", Text(": ", 1 + dice_.Below(6)));
      }
  }
}

void RandomKeys::Property(const std::string& path, int width, double middle, double spread,
                          bool apart) {
  if (!apart) Channel(path, v1::CHANNEL_KIND_VECTOR, width, middle, spread);
  const int certain = dice_.Below(width);
  for (int c = 0; apart && c < width; ++c) {
    if (c != certain && !complete_ && dice_.OneIn(3)) continue;
    Channel(Text(path, "[", c, "]"), v1::CHANNEL_KIND_FCURVE, 1, middle, spread);
  }
  // Elsewhere a slope would run to sizes at which float32 has no 1e-5 to give.
  if (style_ == Style::kAnything && path.ends_with("location") && dice_.OneIn(3)) {
    Update(path, "extrapolation", ": EXTRAPOLATION_LINEAR");
  }
  if (style_ == Style::kSamples || path.find("rotation") != std::string::npos ||
      path.ends_with("scale")) {
    return;
  }
  if (dice_.OneIn(4)) {
    Update(path, "modifiers",
           dice_.OneOf<const char*>(
               {"{ cycles { mode_before: 3 mode_after: 3 } }", "{ cycles {} }",
                "{ cycles { mode_before: 4 count_after: 1 } }",
                "[{ stepped { step: 2 } }, { limits { max_value: 0.25 } influence: 0.5 }]"}));
  }
  if (dice_.OneIn(20)) Update(path, "round_to_integer", ": true");
}

void RandomKeys::Channel(const std::string& path, v1::ChannelKind kind, int width, double middle,
                         double spread) {
  v1::SetKeys& set = AddKeys(path, kind);
  set.set_width(width);
  if (style_ == Style::kSamples) return FillSamples(*set.mutable_keys(), width, middle, spread);
  FillKeys(*set.mutable_keys(), kind != v1::CHANNEL_KIND_ROTATION, width, middle, spread);
}

void RandomKeys::Discrete(const std::string& path, v1::ChannelKind kind,
                          const std::vector<std::string>& names) {
  v1::Keys& keys = *AddKeys(path, kind).mutable_keys();
  for (double frame = FirstFrame(); frame <= kRandomKeyReach;) {
    keys.add_frames(frame);
    if (names.empty()) {
      keys.add_values(kind == v1::CHANNEL_KIND_BOOL ? dice_.Below(2) : dice_.Below(2000) - 1000);
    } else {
      keys.add_names(dice_.From(names));
    }
    frame += 1 + dice_.Below(60) / 4.0;
  }
}

v1::SetKeys& RandomKeys::AddKeys(const std::string& path, v1::ChannelKind kind) {
  v1::SetKeys& set = *edits_.Add()->mutable_set_keys();
  *set.mutable_channel() = place_;
  set.mutable_channel()->set_path(path);
  set.set_kind(kind);
  return set;
}

void RandomKeys::Update(const std::string& path, const char* field, const std::string& value) {
  *edits_.Add() = Parse<v1::Edit>(
      Text("update_channels { channels { animation: '", place_.animation(), "' layer: '",
           place_.layer(), "' strip: '", place_.strip(), "' slot: '", place_.slot(), "' paths: '",
           path, "' } values { ", field, value, " } update_mask { paths: '", field, "' } }"));
}

double RandomKeys::FirstFrame() {
  return std::floor(dice_.Between(-kRandomKeyReach, -kRandomKeyReach / 2));
}

void RandomKeys::FillSamples(v1::Keys& keys, int width, double middle, double spread) {
  keys.set_first_frame(FirstFrame());
  const double speed = dice_.OneOf({0.01, 0.1, 0.1, 0.4, 2.0});
  const double phase = dice_.Between(0, 6);
  for (int key = 0, count = 90 + dice_.Below(40); key < count; ++key) {
    for (int c = 0; c < width; ++c) {
      keys.add_values(middle + spread * std::sin(speed * key + phase + 2 * c));
    }
  }
}

void RandomKeys::FillKeys(v1::Keys& keys, bool curved, int width, double middle, double spread) {
  const bool free_handles = curved && style_ != Style::kSparse && dice_.OneIn(2);
  const bool anything = curved && style_ == Style::kAnything;
  double frame = FirstFrame();
  const double end = dice_.OneIn(4) ? 0 : kRandomKeyReach;
  for (const double last = dice_.OneIn(10) ? frame : end; frame <= last;) {
    keys.add_frames(frame);
    int interpolation = curved && !dice_.OneIn(3) ? 3 : 1 + dice_.Below(2);
    if (anything && dice_.OneIn(30)) interpolation = 4 + dice_.Below(10);
    keys.add_interpolations(static_cast<v1::Interpolation>(interpolation));
    for (int c = 0; c < width; ++c) {
      keys.add_values(middle + dice_.Between(-spread, spread));
      if (!free_handles) continue;
      // Never so long that they cross, which makes a vertical tangent.
      for (const double number : {-dice_.Between(0.2, 1.4), dice_.Between(-spread, spread) / 4}) {
        keys.add_left_handles(number);
        keys.add_right_handles(-number);
      }
    }
    const int count = keys.frames_size();
    if (anything && dice_.OneIn(40) && (count < 2 || keys.frames(count - 2) != frame)) continue;
    frame += style_ == Style::kSparse ? 3 + dice_.Below(12) : 3 + dice_.Below(48) / 4.0;
  }
}

}  // namespace pegbar::testing
