#include "server/formats/bundle_records.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "server/edit/channel_editor.h"
#include "server/edit/layer_settings.h"
#include "server/edit/strip_settings.h"
#include "server/formats/bundle_rules.h"
#include "server/formats/gltf_model.h"
#include "server/formats/invalid_file.h"
#include "server/model/check.h"
#include "server/model/info.h"
#include "server/model/kept_model.h"
#include "server/model/libraries.h"
#include "server/model/limits.h"
#include "server/model/references.h"
#include "server/model/skeleton.h"

namespace pegbar::formats {
namespace {

absl::Status PackHeader(const model::Snapshot& snapshot, const records::Header& header,
                        v1::BundleDataBlock& message) {
  v1::DataBlock& settings = *message.mutable_settings() = header.settings();
  if (!settings.info().preview().empty()) {
    ASSIGN_OR_RETURN(const model::ChunkPtr image,
                     snapshot.Chunk(absl::HexStringToBytes(settings.info().preview())));
    message.set_preview(*image);
    settings.mutable_info()->clear_preview();
  }
  if (header.joints().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(*message.mutable_model(), model::LoadModel(snapshot, header));
  settings.mutable_skeleton()->clear_model();
  ASSIGN_OR_RETURN(const model::ChunkPtr joints, snapshot.Chunk(header.joints()));
  settings.mutable_skeleton()->clear_joint_count();
  if (settings.mutable_skeleton()->MergeFromString(*joints)) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_DAMAGED, "the joints of ", model::Quoted(settings.name()),
                      " do not parse");
}

void PackChannel(const records::Channel& stored, v1::BundleChannel& channel) {
  *channel.mutable_settings() = stored.settings();
  for (const records::Choice& each : stored.choices()) {
    v1::BundleChoice& choice = *channel.add_choices();
    if (each.has_name()) choice.set_name(each.name());
    if (each.has_reference()) *choice.mutable_reference() = each.reference();
  }
}

template <typename From, typename To>
void CopyRanked(const From& from, To& to) {
  *to.mutable_settings() = from.settings();
  to.set_rank(from.rank());
}

absl::Status UnpackPreview(std::string image, v1::DataBlock& settings, model::ChunkMap& chunks) {
  if (settings.has_info()) {
    settings.mutable_info()->clear_preview();
    model::Normalize(*settings.mutable_info());
  }
  if (image.empty()) return absl::OkStatus();
  if (image.size() > model::kMaxPreviewBytes || model::MediaTypeOf(image).empty()) {
    return InvalidFile("its preview is no PNG, JPEG, GIF or WebP image of up to 2 MiB");
  }
  settings.mutable_info()->set_preview(
      absl::BytesToHexString(model::AddChunk(chunks, std::move(image))));
  return absl::OkStatus();
}

absl::Status UnpackHeader(v1::BundleDataBlock& message, records::Header& header,
                          model::ChunkMap& chunks) {
  v1::DataBlock& settings = *header.mutable_settings() = std::move(*message.mutable_settings());
  if (settings.placeholder()) {
    settings = model::PlaceholderFor(settings);
    return absl::OkStatus();
  }
  settings.clear_user_count();
  settings.clear_newest_version();
  if (settings.has_animation()) settings.mutable_animation()->clear_key_range();
  if (settings.has_object() && !settings.has_overrides() &&
      settings.object().rotation_mode() == v1::ROTATION_MODE_UNSPECIFIED) {
    settings.mutable_object()->set_rotation_mode(v1::ROTATION_MODE_XYZ);
  }
  RETURN_IF_ERROR(UnpackPreview(std::move(*message.mutable_preview()), settings, chunks));
  if (!settings.has_skeleton()) return absl::OkStatus();
  v1::Skeleton& skeleton = *settings.mutable_skeleton();
  skeleton.clear_model();
  if (!message.model().empty()) {
    RETURN_IF_ERROR(model::WithContext(OpenModel(message.model()).status(), "its model"));
    model::WriteModel(message.model(), chunks).WriteTo(header);
  }
  ASSIGN_OR_RETURN(std::string joints, model::EncodeJoints(skeleton));
  header.set_joints(model::AddChunk(chunks, std::move(joints)));
  header.set_joint_names(model::HashOfJointNames(skeleton));
  skeleton.set_joint_count(skeleton.joints_size());
  skeleton.clear_joints();
  return absl::OkStatus();
}

void FillDefaults(v1::Slot& slot) {
  if (slot.type() == v1::DATA_BLOCK_TYPE_UNSPECIFIED) slot.set_type(v1::DATA_BLOCK_TYPE_OBJECT);
  if (!slot.has_is_shared()) slot.set_is_shared(true);
  slot.clear_users();
  slot.clear_user_count();
}

void FillDefaults(v1::Layer& layer) {
  edit::FillDefaults(layer);
  for (v1::MaskEntry& entry : *layer.mutable_mask()) {
    if (!entry.has_weight()) entry.set_weight(1);
  }
}

absl::StatusOr<records::Channel> UnpackChannel(v1::BundleChannel& channel, const RunTable& runs,
                                               model::ChunkMap& chunks) {
  if (!channel.keys().empty()) return InvalidFile("only the JSON form has keys one by one");
  v1::Channel& settings = *channel.mutable_settings();
  settings.clear_key_count();
  settings.clear_key_range();
  edit::FillDefaults(settings);
  RETURN_IF_ERROR(CheckChannelSettings(channel));
  return runs.WriteChannel(channel, chunks);
}

absl::Status UnpackParts(v1::BundleDataBlock& message, const RunTable& runs,
                         model::ChunkMap& chunks, Records& parts) {
  for (v1::BundleSlot& slot : *message.mutable_slots()) {
    FillDefaults(*slot.mutable_settings());
    CopyRanked(slot, *parts.emplace_back().mutable_slot());
  }
  for (v1::BundleLayer& layer : *message.mutable_layers()) {
    FillDefaults(*layer.mutable_settings());
    CopyRanked(layer, *parts.emplace_back().mutable_layer());
  }
  for (v1::Strip& strip : *message.mutable_strips()) {
    edit::FillDefaults(strip);
    *parts.emplace_back().mutable_strip()->mutable_settings() = strip;
  }
  for (const v1::ChannelSet& set : message.channel_sets())
    *parts.emplace_back().mutable_channel_set()->mutable_settings() = set;
  for (const v1::NamedRange& range : message.named_ranges())
    *parts.emplace_back().mutable_named_range()->mutable_settings() = range;
  for (const v1::Event& event : message.events())
    *parts.emplace_back().mutable_event()->mutable_settings() = event;
  for (v1::BundleChannel& channel : *message.mutable_channels()) {
    absl::StatusOr<records::Channel> stored = UnpackChannel(channel, runs, chunks);
    if (!stored.ok())
      return model::WithContext(stored.status(),
                                model::Text("channel ", model::Quoted(channel.settings().path())));
    *parts.emplace_back().mutable_channel() = *std::move(stored);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Records> PortableRecords(const model::Snapshot& snapshot,
                                        const model::DataBlock& block, model::Freezer& freezer) {
  Records portable = RecordsOf(block);
  for (records::Record& record : portable) {
    record.clear_kept();
    for (const model::MutableReference& each : model::MutableReferencesOf(record)) {
      if (!each.reference->has_revision()) continue;
      ASSIGN_OR_RETURN(std::string state, freezer.Freeze(snapshot, *each.reference));
      each.reference->set_state(std::move(state));
    }
  }
  return portable;
}

absl::StatusOr<PackedBlock> PackBlock(const model::Snapshot& snapshot, const Records& records) {
  PackedBlock packed;
  v1::BundleDataBlock& message = packed.message;
  for (const records::Record& record : records) {
    if (record.has_header()) RETURN_IF_ERROR(PackHeader(snapshot, record.header(), message));
    if (record.has_version()) *message.add_versions() = record.version().settings();
    if (record.has_slot()) CopyRanked(record.slot(), *message.add_slots());
    if (record.has_layer()) CopyRanked(record.layer(), *message.add_layers());
    if (record.has_strip()) *message.add_strips() = record.strip().settings();
    if (record.has_channel_set()) *message.add_channel_sets() = record.channel_set().settings();
    if (record.has_named_range()) *message.add_named_ranges() = record.named_range().settings();
    if (record.has_event()) *message.add_events() = record.event().settings();
    if (!record.has_channel()) continue;
    PackChannel(record.channel(), *message.add_channels());
    ASSIGN_OR_RETURN(packed.channels.emplace_back(), model::MakeRecord(record));
  }
  return packed;
}

absl::StatusOr<std::shared_ptr<model::DataBlock>> UnpackBlock(v1::BundleDataBlock message,
                                                              const RunTable& runs,
                                                              model::ChunkMap& chunks) {
  RETURN_IF_ERROR(CheckFields(message));
  const bool is_animation = message.settings().has_animation();
  const bool is_placeholder = message.settings().placeholder();
  Records parts;
  RETURN_IF_ERROR(UnpackParts(message, runs, chunks, parts));
  if (!parts.empty() && !is_animation)
    return InvalidFile("only an animation has slots, layers, strips, markers or channels");
  for (const v1::Version& version : message.versions())
    *parts.emplace_back().mutable_version()->mutable_settings() = version;
  if (!parts.empty() && is_placeholder) return InvalidFile("a placeholder holds nothing");
  RETURN_IF_ERROR(UnpackHeader(message, *parts.emplace_back().mutable_header(), chunks));
  for (const records::Record& part : parts) RETURN_IF_ERROR(model::CheckRecord(part));

  ASSIGN_OR_RETURN(const model::RecordPtr header, model::MakeRecord(std::move(parts.back())));
  parts.pop_back();
  std::vector<model::RecordPtr> made;
  for (records::Record& part : parts) {
    ASSIGN_OR_RETURN(made.emplace_back(), model::MakeRecord(std::move(part)));
  }
  // In key order, they go in fastest.
  std::ranges::sort(made, {}, &model::Record::key);
  auto block = std::make_shared<model::DataBlock>(header);
  for (const model::RecordPtr& part : made) {
    if (block->Find(part->key))
      return InvalidFile(model::Describe(*block, part->key), " is given twice");
    block->Put(part);
  }
  RETURN_IF_ERROR(CheckStructure(*block));
  return block;
}

Records RecordsOf(const model::DataBlock& block) {
  Records records;
  for (const model::RecordPtr& record : block.Scan("")) records.push_back(record->value);
  return records;
}

Records HeaderFirst(Records records) {
  const auto header = std::ranges::find_if(records, &records::Record::has_header);
  std::rotate(records.begin(), header, header + 1);
  return records;
}

}  // namespace pegbar::formats
