#include "server/formats/import_plan.h"

#include <algorithm>

#include "server/edit/apply.h"
#include "server/edit/channel_editor.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/key_tree.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"
#include "server/model/skeleton.h"
#include "server/model/text.h"
#include "server/model/timing.h"

namespace pegbar::formats {
namespace {

using model::BlockPtr;
using model::Id;

constexpr size_t kRoomForSuffix = 12;

std::string_view BaseName(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

std::string UsableName(std::string_view text) {
  std::string name(model::CutUtf8(text, model::kMaxNameBytes - kRoomForSuffix));
  std::ranges::replace_if(name, model::IsControl, ' ');
  return name.empty() ? "Untitled" : name;
}

absl::StatusOr<records::Channel> WriteChannel(FileChannel source, model::ChunkMap& chunks) {
  const int width = source.channel.width();
  RETURN_IF_ERROR(model::WithContext(model::CheckKeys(source.keys, width),
                                     model::Quoted(source.channel.path())));
  model::KeyRun keys(width);
  model::Unpack(source.keys, 0, model::KeyCount(source.keys, width), keys);
  records::Channel channel;
  *channel.mutable_settings() = std::move(source.channel);
  edit::FillDefaults(*channel.mutable_settings());
  *channel.mutable_keys() = model::WriteKeyTree(keys, chunks);
  return channel;
}

absl::StatusOr<ImportPlan> Plan(std::string_view file_name, std::string_view bytes,
                                const Resources& resources, model::ChunkMap& chunks) {
  ASSIGN_OR_RETURN(MotionFile file, ReadMotionFile(bytes, resources));
  ImportPlan plan{.name = UsableName(file_name.substr(0, file_name.rfind('.')))};
  ASSIGN_OR_RETURN(const std::string joints, model::EncodeJoints(file.skeleton));
  plan.joints_hash = model::Sha256(joints);
  plan.skeleton = std::move(file.skeleton);
  for (FileClip& source : file.clips) {
    ImportPlan::Clip& clip = plan.clips.emplace_back();
    clip.name = source.name.empty() ? plan.name : UsableName(source.name);
    clip.rate = source.rate;
    for (FileChannel& channel : source.channels) {
      ASSIGN_OR_RETURN(clip.channels.emplace_back(), WriteChannel(std::move(channel), chunks));
    }
    // Near enough to the order of their records, which go in fastest at the end.
    std::ranges::sort(clip.channels, {}, [](const records::Channel& channel) -> std::string_view {
      return channel.settings().path();
    });
  }
  for (const std::string& warning : file.warnings) {
    plan.warnings.push_back(model::Text(UsableName(file_name), ": ", warning));
  }
  return plan;
}

absl::StatusOr<BlockPtr> Create(edit::Transaction& transaction, v1::DataBlock block,
                                const std::string& name) {
  ASSIGN_OR_RETURN(*block.mutable_name(),
                   model::FreeName(transaction.snapshot(), model::TypeOf(block), name));
  v1::CreateDataBlock create;
  *create.mutable_data_block() = std::move(block);
  ASSIGN_OR_RETURN(const v1::EditResult created, edit::Apply(transaction, create));
  return transaction.snapshot().Block(created.id());
}

absl::StatusOr<BlockPtr> FindOrCreateSkeleton(edit::Transaction& transaction,
                                              const ImportPlan& plan) {
  constexpr size_t kTwinsConsidered = 16;
  ASSIGN_OR_RETURN(const std::vector<std::string> twins,
                   transaction.snapshot().ScanIndex(
                       model::JointsPrefix(transaction.snapshot().library(), plan.joints_hash), "",
                       kTwinsConsidered));
  for (const std::string& entry : twins) {
    ASSIGN_OR_RETURN(BlockPtr twin, transaction.snapshot().Block(model::BlockOfIndexEntry(entry)));
    // What the file does not say, someone may have filled in.
    const v1::Skeleton& stored = twin->settings().skeleton();
    const v1::Skeleton& read = plan.skeleton;
    if ((read.meters_per_unit() == 0 || read.meters_per_unit() == stored.meters_per_unit()) &&
        (read.up_axis() == v1::UP_AXIS_UNSPECIFIED || read.up_axis() == stored.up_axis())) {
      return twin;
    }
  }
  v1::DataBlock block;
  *block.mutable_skeleton() = plan.skeleton;
  return Create(transaction, std::move(block), plan.name);
}

absl::StatusOr<BlockPtr> CreateAnimation(edit::Transaction& transaction,
                                         const ImportPlan::Clip& clip, const Id& skeleton,
                                         const v1::Info& info) {
  v1::DataBlock block;
  *block.mutable_info() = info;
  *block.mutable_animation()->mutable_rate() = clip.rate;
  ASSIGN_OR_RETURN(BlockPtr animation, Create(transaction, std::move(block), clip.name));
  const Id id = animation->id();

  v1::CreateSlot create_slot;
  create_slot.set_animation(id);
  create_slot.mutable_slot()->mutable_skeleton()->set_data_block(skeleton);
  ASSIGN_OR_RETURN(const v1::EditResult slot, edit::Apply(transaction, create_slot));
  v1::CreateLayer create_layer;
  create_layer.set_animation(id);
  create_layer.mutable_layer()->set_name("Base");
  ASSIGN_OR_RETURN(const v1::EditResult layer, edit::Apply(transaction, create_layer));

  const Id strip = animation->StripsOf(layer.id()).front()->strip().id();
  for (const records::Channel& channel : clip.channels) {
    records::Record record;
    *record.mutable_channel() = channel;
    record.mutable_channel()->mutable_settings()->set_strip(strip);
    record.mutable_channel()->mutable_settings()->set_slot(slot.id());
    RETURN_IF_ERROR(transaction.Put(id, std::move(record)));
  }
  return animation;
}

}  // namespace

absl::StatusOr<ImportPlan> PlanImport(std::string_view file_name, std::string_view bytes,
                                      const Resources& resources, model::ChunkMap& chunks) {
  absl::StatusOr<ImportPlan> plan = Plan(BaseName(file_name), bytes, resources, chunks);
  return plan.ok() ? std::move(plan) : model::WithContext(plan.status(), model::Quoted(file_name));
}

absl::Status ApplyImport(edit::Transaction& transaction, const ImportPlan& plan,
                         const v1::Info& info, v1::ImportFilesResponse& response) {
  ASSIGN_OR_RETURN(const BlockPtr skeleton, FindOrCreateSkeleton(transaction, plan));
  for (const ImportPlan::Clip& clip : plan.clips) {
    ASSIGN_OR_RETURN(const BlockPtr animation,
                     CreateAnimation(transaction, clip, skeleton->id(), info));
    ASSIGN_OR_RETURN(*response.add_animations(), ToMessage(transaction.snapshot(), *animation));
  }
  ASSIGN_OR_RETURN(*response.add_skeletons(), ToMessage(transaction.snapshot(), *skeleton));
  for (const std::string& warning : plan.warnings) response.add_warnings(warning);
  return absl::OkStatus();
}

}  // namespace pegbar::formats
