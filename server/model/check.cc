#include "server/model/check.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "server/model/body_parts.h"
#include "server/model/data_block.h"
#include "server/model/error.h"
#include "server/model/ghost_rules.h"
#include "server/model/info.h"
#include "server/model/libraries.h"
#include "server/model/limits.h"
#include "server/model/modifiers.h"
#include "server/model/path.h"
#include "server/model/references.h"
#include "server/model/rig.h"
#include "server/model/strip_rules.h"
#include "server/model/text.h"

namespace pegbar::model {
namespace {

absl::Status CheckProperty(const std::string& text, const v1::PropertyValue& value) {
  ASSIGN_OR_RETURN(const Path path, ParsePath(text));
  const std::string what = Text("property ", Quoted(text));
  if (path.index) return InvalidValue(what, " has an index; store the whole property");
  if (path.property != text) return InvalidValue(what, " must be spelled ", Quoted(path.property));
  const int size = value.numbers_size();
  if (!value.name().empty() && size > 0) return InvalidValue(what, " has both numbers and a name");
  if (!value.name().empty() && path.role == Role::kOther) return CheckName(value.name(), what);
  if (path.role != Role::kOther && size != WidthOf(path.role)) {
    return InvalidValue(what, " has ", size, " numbers and needs ", WidthOf(path.role));
  }
  if (size == 0 || size > kMaxComponents) {
    return LimitExceeded(what, " has ", size, " numbers and needs 1 to ", kMaxComponents);
  }
  return CheckFinite(value.numbers(), what);
}

absl::Status CheckAssets(const v1::DataBlock& block) {
  absl::flat_hash_set<std::string_view> names;
  for (const v1::Drawing& drawing : block.drawing_set().drawings()) {
    RETURN_IF_ERROR(CheckName(drawing.name(), "a drawing's name"));
    RETURN_IF_ERROR(CheckText(drawing.asset(), "a drawing's asset"));
    if (!names.insert(drawing.name()).second) {
      return InvalidValue("two drawings are called ", Quoted(drawing.name()));
    }
  }
  RETURN_IF_ERROR(CheckText(block.camera().asset(), "the asset"));
  return CheckText(block.material().asset(), "the asset");
}

absl::Status CheckSettings(const v1::DataBlock& block) {
  if (block.data_case() == v1::DataBlock::DATA_NOT_SET) {
    return InvalidValue("a data-block needs a type: set one field of its `data`");
  }
  RETURN_IF_ERROR(CheckName(block.name(), Text("the ", TypeName(TypeOf(block)), "'s name")));
  RETURN_IF_ERROR(CheckLibraryName(block.library()));
  RETURN_IF_ERROR(CheckInfo(block.info()));
  if (block.info().kind() != v1::MOTION_KIND_UNSPECIFIED && !block.has_animation()) {
    return InvalidValue("only an animation is a clip, pose, snippet or cache");
  }
  if (block.has_overrides() && (block.has_animation() || block.has_skeleton())) {
    return InvalidValue(
        block.has_animation()
            ? "an animation overrides another by layers; use CreateOverride"
            : "a skeleton has no override; set its values on the object that carries it");
  }
  for (const auto& [path, value] : block.properties()) RETURN_IF_ERROR(CheckProperty(path, value));
  RETURN_IF_ERROR(CheckAssets(block));
  // An override's nodes may need its source's controls.
  if (block.has_rig() && !block.has_overrides()) RETURN_IF_ERROR(CheckRig(block));
  RETURN_IF_ERROR(CheckRange(block.scene().range()));
  RETURN_IF_ERROR(CheckSavedGhosts(block.scene()));
  if (const std::string& space = block.assignment().joint_namespace(); !space.empty()) {
    RETURN_IF_ERROR(CheckName(space, "the namespace"));
  }
  const v1::FrameRate& rate = block.has_scene() ? block.scene().rate() : block.animation().rate();
  const bool inherits_rate = block.has_overrides() && !block.scene().has_rate();
  if ((block.has_animation() || block.has_scene()) && !inherits_rate)
    RETURN_IF_ERROR(CheckRate(rate));
  RETURN_IF_ERROR(CheckSpace(block.skeleton().meters_per_unit(), block.skeleton().up_axis()));
  RETURN_IF_ERROR(CheckBodyParts(block.skeleton()));
  const v1::Origin& origin = block.info().origin();
  RETURN_IF_ERROR(CheckSpace(origin.meters_per_unit(), origin.up_axis()));
  return CheckEnum(block.object().rotation_mode(), v1::RotationMode_MAX, "the rotation mode");
}

absl::Status CheckHeader(const records::Header& header) {
  if (header.has_trashed()) return absl::OkStatus();
  if (!header.has_library()) return CheckSettings(header.settings());
  RETURN_IF_ERROR(CheckLibraryName(header.library().name()));
  return CheckText(header.library().description(), "the library's description");
}

absl::Status CheckVersion(const v1::Version& version) {
  if (version.number() < 1) return InvalidValue("a version's number counts from 1");
  if (!version.name().empty()) RETURN_IF_ERROR(CheckName(version.name(), "the version's name"));
  RETURN_IF_ERROR(CheckText(version.note(), "the version's note"));
  if (version.status() >= v1::VERSION_STATUS_WORK_IN_PROGRESS &&
      version.status() <= v1::VERSION_STATUS_RETIRED) {
    return absl::OkStatus();
  }
  return InvalidValue("a version's status is work in progress, approved or retired");
}

absl::Status CheckSlot(const v1::Slot& slot) {
  RETURN_IF_ERROR(CheckName(slot.label(), "the slot's label"));
  if (slot.has_rig() && !TakesRig(slot.type()))
    return InvalidValue("only the slot of an object, a collection or a scene has a rig");
  return CheckEnum(slot.type(), v1::DataBlockType_MAX, "the slot's type");
}

absl::Status CheckEvent(const v1::Event& event) {
  RETURN_IF_ERROR(CheckName(event.name(), "the event's name"));
  RETURN_IF_ERROR(CheckFrame(event.frame(), "the event's frame"));
  return CheckText(event.payload(), "the event's payload");
}

absl::Status CheckLayer(const v1::Layer& layer) {
  RETURN_IF_ERROR(CheckName(layer.name(), "the layer's name"));
  RETURN_IF_ERROR(CheckEnum(layer.mix_mode(), v1::MixMode_MAX, "the mix mode"));
  RETURN_IF_ERROR(CheckEnum(layer.child_mode(), v1::ChildMode_MAX, "the child mode"));
  RETURN_IF_ERROR(CheckEnum(layer.rotation_blend(), v1::RotationBlend_MAX, "the rotation blend"));
  if (layer.mask_size() > kMaxMaskEntries) {
    return LimitExceeded("the mask has ", layer.mask_size(), " entries; the limit is ",
                         kMaxMaskEntries);
  }
  for (const v1::MaskEntry& entry : layer.mask()) {
    RETURN_IF_ERROR(CheckWeight(entry.weight(), "a weight of the mask"));
  }
  return CheckWeight(layer.influence(), Text("the influence of layer ", Quoted(layer.name())));
}

absl::Status CheckChannel(const v1::Channel& channel) {
  RETURN_IF_ERROR(CheckEnum(channel.kind(), v1::ChannelKind_MAX, "the channel's kind"));
  RETURN_IF_ERROR(CheckEnum(channel.extrapolation(), v1::Extrapolation_MAX, "the extrapolation"));
  RETURN_IF_ERROR(CheckEnum(channel.smoothing(), v1::Smoothing_MAX, "the smoothing"));
  RETURN_IF_ERROR(CheckModifiers(channel));
  return CheckEnum(channel.euler_order(), v1::ROTATION_MODE_ZYX, "the Euler order");
}

}  // namespace

absl::Status CheckName(std::string_view name, std::string_view what) {
  if (name.empty()) return InvalidValue(what, " is empty");
  if (name.size() > kMaxNameBytes) {
    return LimitExceeded(what, " has ", name.size(), " bytes; the limit is ", kMaxNameBytes);
  }
  if (!IsUtf8(name)) return InvalidValue(what, ", ", Quoted(name), ", is not UTF-8");
  if (std::ranges::any_of(name, IsControl)) {
    return InvalidValue(what, ", ", Quoted(name), ", holds a control character");
  }
  return absl::OkStatus();
}

absl::Status CheckText(std::string_view text, std::string_view what) {
  if (text.size() <= kMaxMessageBytes) return absl::OkStatus();
  return LimitExceeded(what, " has ", text.size(), " bytes; the limit is ", kMaxMessageBytes);
}

absl::Status CheckFrame(double frame, std::string_view what) {
  if (!std::isfinite(frame)) {
    return InvalidValue(what, " is ", frame, "; it must be a finite number");
  }
  if (std::abs(frame) > kMaxFrame) {
    return LimitExceeded(what, " is ", frame, "; the limit for frames is ±1e9");
  }
  return absl::OkStatus();
}

absl::Status CheckRange(const v1::FrameRange& range) {
  RETURN_IF_ERROR(CheckFrame(range.start(), "the start of the range"));
  RETURN_IF_ERROR(CheckFrame(range.end(), "the end of the range"));
  if (range.end() < range.start()) {
    return InvalidValue("the range ends at ", range.end(), ", before its start at ", range.start());
  }
  return absl::OkStatus();
}

absl::Status CheckRate(const v1::FrameRate& rate) {
  if (rate.numerator() > 0 && rate.denominator() > 0) return absl::OkStatus();
  return InvalidValue("the frame rate ", rate.numerator(), "/", rate.denominator(),
                      " needs two positive numbers");
}

absl::Status CheckSpace(double meters_per_unit, v1::UpAxis up) {
  if (!std::isfinite(meters_per_unit) || meters_per_unit < 0)
    return InvalidValue("meters_per_unit is ", meters_per_unit, "; it must be a length or 0");
  return CheckEnum(up, v1::UpAxis_MAX, "the up axis");
}

absl::Status CheckFinite(const google::protobuf::RepeatedField<float>& numbers,
                         std::string_view what) {
  const auto bad = std::ranges::find_if(numbers, [](float x) { return !std::isfinite(x); });
  if (bad == numbers.end()) return absl::OkStatus();
  return InvalidValue(what, " holds ", double{*bad}, " at position ", bad - numbers.begin(),
                      "; all numbers must be finite");
}

absl::Status CheckArray(const google::protobuf::RepeatedField<float>& numbers, int size,
                        std::string_view what) {
  if (!numbers.empty() && numbers.size() != size) {
    return InvalidValue(what, " has ", numbers.size(), " numbers and needs ", size);
  }
  return CheckFinite(numbers, what);
}

absl::Status CheckWeight(float weight, std::string_view what) {
  if (weight >= 0 && weight <= 1) return absl::OkStatus();
  return InvalidValue(what, " is ", std::isnan(weight) ? "NaN" : Text(weight),
                      "; it must be from 0 to 1");
}

absl::Status CheckEnum(int value, int max, std::string_view what) {
  if (value >= 0 && value <= max) return absl::OkStatus();
  return InvalidValue(what, " has the unknown value ", value);
}

absl::Status CheckRecord(const records::Record& record) {
  if (record.ByteSizeLong() > kMaxRecordBytes) {
    return LimitExceeded("the properties, members, mask, mappings or names take more than 1 MiB");
  }
  for (const HeldReference& held : ReferencesOf(record)) {
    const v1::Reference& to = *held.reference;
    if (to.has_latest() && to.latest() != v1::LATEST_PUBLISHED &&
        to.latest() != v1::LATEST_APPROVED) {
      return InvalidValue(
          "a reference follows the latest published or the latest approved version");
    }
  }
  switch (record.kind_case()) {
    case records::Record::kChannelSet:
      return CheckName(record.channel_set().settings().name(), "the channel set's name");
    case records::Record::kHeader:
      return CheckHeader(record.header());
    case records::Record::kVersion:
      return CheckVersion(record.version().settings());
    case records::Record::kSlot:
      return CheckSlot(record.slot().settings());
    case records::Record::kLayer:
      return CheckLayer(record.layer().settings());
    case records::Record::kChannel:
      return CheckChannel(record.channel().settings());
    case records::Record::kStrip:
      return CheckStrip(record.strip().settings());
    case records::Record::kNamedRange:
      RETURN_IF_ERROR(CheckName(record.named_range().settings().name(), "the range's name"));
      return CheckRange(record.named_range().settings().range());
    case records::Record::kEvent:
      return CheckEvent(record.event().settings());
    default:
      return absl::OkStatus();
  }
}

}  // namespace pegbar::model
