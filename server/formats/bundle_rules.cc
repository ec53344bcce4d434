#include "server/formats/bundle_rules.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "server/formats/invalid_file.h"
#include "server/model/check.h"
#include "server/model/limits.h"
#include "server/model/rig.h"
#include "server/model/selection.h"

namespace pegbar::formats {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using model::DataBlock;
using model::Quoted;
using model::RecordPtr;
using model::Role;

absl::Status CheckId(const std::string& id) {
  if (model::ParseId(id) == id) return absl::OkStatus();
  return InvalidFile(Quoted(id), " is no id, which has 32 hexadecimal digits in lower case");
}

absl::Status CheckTime(const google::protobuf::Timestamp& time) {
  using google::protobuf::util::TimeUtil;
  constexpr int kNanosInSecond = 1'000'000'000;
  if (time.seconds() >= TimeUtil::kTimestampMinSeconds &&
      time.seconds() <= TimeUtil::kTimestampMaxSeconds && time.nanos() >= 0 &&
      time.nanos() < kNanosInSecond) {
    return absl::OkStatus();
  }
  return InvalidFile("a time is outside the years 1 to 9999");
}

template <typename Type>
const Type* As(const Message& message) {
  return message.GetDescriptor() == Type::descriptor() ? dynamic_cast<const Type*>(&message)
                                                       : nullptr;
}

absl::Status CheckRequiredFields(const Message& message) {
  if (const auto* reference = As<v1::Reference>(message)) {
    if (reference->has_revision()) return InvalidFile("a bundle has no pins to revisions");
    if (reference->has_version() && reference->version() < 1)
      return InvalidFile("a version's number counts from 1");
    return CheckId(reference->data_block());
  }
  if (const auto* assignment = As<v1::Assignment>(message))
    return CheckId(assignment->animation().data_block());
  if (const auto* instance = As<v1::AnimationStrip>(message))
    return CheckId(instance->source().data_block());
  if (const auto* pair = As<v1::SlotMapping>(message)) return CheckId(pair->source_slot());
  if (const auto* time = As<google::protobuf::Timestamp>(message)) return CheckTime(*time);
  const FieldDescriptor* id = message.GetDescriptor()->FindFieldByName("id");
  return id ? CheckId(message.GetReflection()->GetString(message, id)) : absl::OkStatus();
}

absl::Status CheckValue(const Message& message, const FieldDescriptor& field, int index) {
  const google::protobuf::Reflection& from = *message.GetReflection();
#define PEGBAR_GET(Type)                                                \
  (field.is_repeated() ? from.GetRepeated##Type(message, &field, index) \
                       : from.Get##Type(message, &field))
  if (field.message_type()) return CheckFields(PEGBAR_GET(Message));
  if (field.enum_type() && !field.enum_type()->FindValueByNumber(PEGBAR_GET(EnumValue))) {
    return InvalidFile("`", field.name(), "` has the unknown value ", PEGBAR_GET(EnumValue));
  }
  if ((field.type() == FieldDescriptor::TYPE_FLOAT && !std::isfinite(PEGBAR_GET(Float))) ||
      (field.type() == FieldDescriptor::TYPE_DOUBLE && !std::isfinite(PEGBAR_GET(Double)))) {
    return InvalidFile("`", field.name(), "` holds a number that is not finite");
  }
#undef PEGBAR_GET
  return absl::OkStatus();
}

absl::Status CheckPlace(const v1::Channel& channel, const model::Path& path) {
  const bool of_layer = path.property.starts_with("layer.");
  const bool of_strip = path.property.starts_with("strip.");
  if (channel.layer().empty() == of_layer || channel.strip().empty() != of_layer ||
      channel.slot().empty() != (of_layer || of_strip)) {
    return InvalidFile("it must name ",
                       of_layer   ? "a layer"
                       : of_strip ? "a strip"
                                  : "a strip and a slot",
                       ", and no more");
  }
  if (!of_layer && !of_strip) return absl::OkStatus();
  const std::string& name = channel.path();
  const bool is_curve = name == model::kInfluencePath || name == model::kStripInfluencePath ||
                        name == model::kFadePath || name == model::kTimePath;
  if (is_curve ? channel.kind() == v1::CHANNEL_KIND_FCURVE
               : name == model::kChoicePath && channel.kind() == v1::CHANNEL_KIND_ENUM) {
    return absl::OkStatus();
  }
  return InvalidFile("no layer or strip has such a channel of the kind ",
                     model::KindName(channel.kind()));
}

bool Suits(const v1::Channel& channel, const model::Path& path) {
  const int fixed = model::WidthOf(path.role);
  switch (channel.kind()) {
    case v1::CHANNEL_KIND_UNSPECIFIED:
      return false;
    case v1::CHANNEL_KIND_FCURVE:
      return channel.width() == 1 && (fixed == 0 || path.index.value_or(fixed) < fixed);
    case v1::CHANNEL_KIND_VECTOR:
      return !path.index && (fixed == 0 || channel.width() == fixed);
    case v1::CHANNEL_KIND_ROTATION:
      return !path.index && path.role == Role::kQuaternion && channel.width() == fixed;
    default:
      return !path.index && path.role == Role::kOther && channel.width() == 1;
  }
}

absl::Status CheckChoices(const v1::BundleChannel& channel) {
  const v1::ChannelKind kind = channel.settings().kind();
  const bool is_chooser = kind == v1::CHANNEL_KIND_ID_CHOOSER;
  if (is_chooser == (channel.settings().id_type() == v1::DATA_BLOCK_TYPE_UNSPECIFIED)) {
    return InvalidFile("an ID chooser has an `id_type`, and no other channel does");
  }
  int count = 0;
  for (const v1::BundleChoice& choice : channel.choices()) {
    if (choice.value_case() == v1::BundleChoice::VALUE_NOT_SET) continue;
    if (!model::HasNames(kind) || choice.has_reference() != is_chooser) {
      return InvalidFile("one of its choices does not suit the kind ", model::KindName(kind));
    }
    if (choice.has_name()) RETURN_IF_ERROR(model::CheckName(choice.name(), "a key's name"));
    ++count;
  }
  return count <= model::kMaxChoices
             ? absl::OkStatus()
             : InvalidFile("it has more than ", model::kMaxChoices, " names");
}

absl::Status CheckMappings(const DataBlock& block, const v1::Strip& strip) {
  const auto& paths = strip.has_reference() ? strip.reference().paths() : strip.animation().paths();
  if (paths.size() > model::kMaxMappings)
    return InvalidFile("it maps more than ", model::kMaxMappings, " paths");
  for (const v1::PathMapping& mapping : paths) {
    for (const std::string* text : {&mapping.source_path(), &mapping.path()}) {
      if (text->empty()) continue;
      ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(*text));
      if (path.property != *text)
        return InvalidFile("the path ", Quoted(*text), " must be mapped as ",
                           Quoted(path.property));
    }
  }
  absl::flat_hash_set<model::Id> paired;
  for (const v1::SlotMapping& pair :
       strip.has_reference() ? strip.reference().slots() : strip.animation().slots()) {
    if (!paired.insert(pair.slot()).second) return InvalidFile("it pairs a slot twice");
    const RecordPtr slot = block.Find(model::SlotKey(pair.slot()));
    const RecordPtr played =
        strip.has_reference() ? block.Find(model::SlotKey(pair.source_slot())) : nullptr;
    if (slot && played && slot->slot().type() != played->slot().type())
      return InvalidFile("it pairs slots of two types");
  }
  return absl::OkStatus();
}

absl::Status CheckStrip(const DataBlock& block, const v1::Strip& strip) {
  if (strip.has_reference()) {
    const RecordPtr played = block.Find(model::StripKey(strip.reference().strip()));
    if (!played || !(played->strip().has_keyframe() || played->strip().has_meta())) {
      return InvalidFile("it instances no keyframe or Meta strip");
    }
  }
  return CheckMappings(block, strip);
}

absl::Status CheckSelector(const DataBlock& block, const v1::ChannelSelector& selector) {
  if (!selector.animation().empty() || !selector.layer().empty() || !selector.strip().empty()) {
    return InvalidFile("a mask or set names no animation, layer or strip");
  }
  return model::ChannelMatcher::Make(block, selector).status();
}

absl::Status CheckLayer(const DataBlock& block, const v1::Layer& layer) {
  const RecordPtr holder = block.LayerOrStrip(layer.parent());
  if (!layer.parent().empty() &&
      !(holder && (holder->value.has_layer() || holder->strip().has_meta()))) {
    return InvalidFile("its parent is no layer or Meta strip");
  }
  if (!block.HasStrips(layer.id())) return InvalidFile("it has no strip");
  for (const v1::MaskEntry& entry : layer.mask())
    RETURN_IF_ERROR(CheckSelector(block, entry.channels()));
  return absl::OkStatus();
}

absl::Status CheckChannel(const DataBlock& block, const model::Record& record) {
  const v1::Channel& channel = record.channel();
  if (channel.slot().empty()) return absl::OkStatus();
  const RecordPtr strip = block.Find(model::StripKey(channel.strip()));
  const RecordPtr slot = block.Find(model::SlotKey(channel.slot()));
  if (!strip || !strip->strip().has_keyframe() || !slot)
    return InvalidFile("it lies in no keyframe strip and slot");
  if (channel.kind() != v1::CHANNEL_KIND_ID_CHOOSER) return absl::OkStatus();
  const v1::DataBlockType type = slot->slot().type();
  if ((type == v1::DATA_BLOCK_TYPE_SCENE && channel.path() == "camera" &&
       channel.id_type() != v1::DATA_BLOCK_TYPE_OBJECT) ||
      (type == v1::DATA_BLOCK_TYPE_OBJECT && channel.path() == "active_material" &&
       channel.id_type() != v1::DATA_BLOCK_TYPE_MATERIAL) ||
      (model::TakesRig(type) && channel.path() == model::kRigPath &&
       channel.id_type() != v1::DATA_BLOCK_TYPE_RIG)) {
    return InvalidFile("it cannot choose the type ", model::TypeName(channel.id_type()));
  }
  return absl::OkStatus();
}

absl::Status CheckPart(const DataBlock& block, const model::Record& part) {
  if (part.value.has_layer()) return CheckLayer(block, part.layer());
  if (part.value.has_strip()) return CheckStrip(block, part.strip());
  if (part.value.has_channel()) return CheckChannel(block, part);
  if (!part.value.has_channel_set()) return absl::OkStatus();
  if (!part.channel_set().channels().sets().empty())
    return InvalidFile("a channel set cannot name others");
  return CheckSelector(block, part.channel_set().channels());
}

}  // namespace

absl::Status CheckFields(const Message& message) {
  RETURN_IF_ERROR(CheckRequiredFields(message));
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const int count = field->is_repeated() ? message.GetReflection()->FieldSize(message, field) : 1;
    for (int i = 0; i < count; ++i) RETURN_IF_ERROR(CheckValue(message, *field, i));
  }
  return absl::OkStatus();
}

absl::Status CheckChannelSettings(const v1::BundleChannel& channel) {
  const v1::Channel& settings = channel.settings();
  ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(settings.path()));
  if (path.ToString() != settings.path())
    return InvalidFile("its path must be spelled ", Quoted(path.ToString()));
  if (!Suits(settings, path)) {
    return InvalidFile("the kind ", model::KindName(settings.kind()), " and the width ",
                       settings.width(), " do not suit its path");
  }
  const bool is_curve =
      settings.kind() == v1::CHANNEL_KIND_FCURVE || settings.kind() == v1::CHANNEL_KIND_VECTOR;
  if (!is_curve && (!settings.modifiers().empty() || settings.round_to_integer() ||
                    settings.extrapolation() != v1::EXTRAPOLATION_CONSTANT)) {
    return InvalidFile("only F-curves and vectors have modifiers, rounding or extrapolation");
  }
  RETURN_IF_ERROR(CheckPlace(settings, path));
  return CheckChoices(channel);
}

absl::Status CheckStructure(const DataBlock& block) {
  if (std::ssize(block.Scan(model::kLayerPrefix)) > model::kMaxLayers) {
    return InvalidFile("it has more than ", model::kMaxLayers, " layers");
  }
  for (const RecordPtr& part : block.Scan("")) {
    if (const absl::Status status = CheckPart(block, *part); !status.ok()) {
      return model::WithContext(status, model::Describe(block, part->key));
    }
  }
  return absl::OkStatus();
}

}  // namespace pegbar::formats
