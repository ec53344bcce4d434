#include <numeric>

#include "server/edit/apply.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/lookup.h"
#include "server/model/skeleton.h"

namespace pegbar::edit {
namespace {

void Normalize(v1::Animation& animation) {
  animation.clear_key_range();
  v1::FrameRate& rate = *animation.mutable_rate();
  if (rate.numerator() == 0 && rate.denominator() == 0)
    rate.set_numerator(model::kDefaultFrameRate);
  if (rate.denominator() == 0) rate.set_denominator(1);
  if (rate.numerator() <= 0 || rate.denominator() <= 0) return;
  const int common = std::gcd(rate.numerator(), rate.denominator());
  rate.set_numerator(rate.numerator() / common);
  rate.set_denominator(rate.denominator() / common);
}

// Moves the joints out of the header, which stays small, into a chunk.
absl::Status StoreJoints(Transaction& transaction, records::Header& header) {
  v1::Skeleton& skeleton = *header.mutable_settings()->mutable_skeleton();
  ASSIGN_OR_RETURN(std::string chunk, model::EncodeJoints(skeleton));
  header.set_joints(model::AddChunk(transaction.chunks(), std::move(chunk)));
  skeleton.set_joint_count(skeleton.joints_size());
  skeleton.clear_joints();
  return absl::OkStatus();
}

// Fills in defaults and turns addresses into ids. Doing it twice changes nothing.
absl::Status Normalize(const model::Snapshot& snapshot, v1::DataBlock& block) {
  if (block.library().empty()) block.set_library(std::string(model::kMainLibrary));
  if (block.has_animation()) Normalize(*block.mutable_animation());
  if (block.has_object() && block.object().rotation_mode() == v1::ROTATION_MODE_UNSPECIFIED) {
    block.mutable_object()->set_rotation_mode(v1::ROTATION_MODE_XYZ);
  }
  if (block.object().has_skeleton()) {
    v1::Reference& skeleton = *block.mutable_object()->mutable_skeleton();
    RETURN_IF_ERROR(ResolveReference(snapshot, v1::DATA_BLOCK_TYPE_SKELETON, skeleton).status());
  }
  if (block.has_assignment()) {
    v1::Assignment& assignment = *block.mutable_assignment();
    ASSIGN_OR_RETURN(
        const model::BlockPtr animation,
        ResolveReference(snapshot, v1::DATA_BLOCK_TYPE_ANIMATION, *assignment.mutable_animation()));
    ASSIGN_OR_RETURN(const model::RecordPtr slot, model::FindSlot(*animation, assignment.slot()));
    assignment.set_slot(slot->slot().id());
  }
  return absl::OkStatus();
}

// The type of data-block that a mask's path is for, or unspecified if it is for all.
v1::DataBlockType TypeOfField(std::string_view path) {
  for (int number = 1; number <= v1::DataBlockType_MAX; ++number) {
    const auto type = static_cast<v1::DataBlockType>(number);
    if (path.starts_with(model::TypeName(type) + ".")) return type;
  }
  return v1::DATA_BLOCK_TYPE_UNSPECIFIED;
}

}  // namespace

Result Apply(Transaction& transaction, const v1::CreateDataBlock& edit) {
  records::Record record;
  v1::DataBlock& block = *record.mutable_header()->mutable_settings();
  block = edit.data_block();
  ASSIGN_OR_RETURN(const model::Id id, ChooseId(block.id()));
  block.set_id(id);
  RETURN_IF_ERROR(Normalize(transaction.snapshot(), block));
  if (block.has_skeleton()) RETURN_IF_ERROR(StoreJoints(transaction, *record.mutable_header()));
  RETURN_IF_ERROR(AddRecord(transaction, id, model::kHeaderKey, std::move(record)));
  return Created(id);
}

Result Apply(Transaction& transaction, const v1::UpdateDataBlock& edit) {
  RETURN_IF_ERROR(CheckMask(
      edit.update_mask(),
      {"name", "properties", "assignment", "animation.rate", "object.skeleton",
       "object.rotation_mode", "skeleton.joints", "skeleton.meters_per_unit", "skeleton.up_axis"}));
  ASSIGN_OR_RETURN(
      const model::BlockPtr block,
      model::FindBlock(transaction.snapshot(), edit.data_block(), v1::DATA_BLOCK_TYPE_UNSPECIFIED));
  const model::Id id = block->id();
  records::Record record = block->Find(model::kHeaderKey)->value;
  records::Header& header = *record.mutable_header();
  const auto touch = [&](std::string_view field) {
    transaction.footprint().AddField(id, model::kHeaderKey, model::Text("header.", field));
  };
  for (const std::string& path : edit.update_mask().paths()) {
    const v1::DataBlockType type = TypeOfField(path);
    if (type != v1::DATA_BLOCK_TYPE_UNSPECIFIED && type != block->type()) {
      return model::InvalidValue(model::Describe(*block), " has no field ", path);
    }
    CopyField(edit.values(), path, *header.mutable_settings());
    if (path == "skeleton.joints") {
      RETURN_IF_ERROR(StoreJoints(transaction, header));
      touch("joints");
      touch("settings.skeleton.joint_count");
    } else {
      touch("settings." + path);
    }
  }
  RETURN_IF_ERROR(Normalize(transaction.snapshot(), *header.mutable_settings()));
  RETURN_IF_ERROR(transaction.Put(id, std::move(record)));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::DeleteDataBlock& edit) {
  ASSIGN_OR_RETURN(
      const model::BlockPtr block,
      model::FindBlock(transaction.snapshot(), edit.data_block(), v1::DATA_BLOCK_TYPE_UNSPECIFIED));
  transaction.footprint().AddWhole(block->id(), model::kHeaderKey);
  RETURN_IF_ERROR(transaction.Reset(block->id(), nullptr));
  return v1::EditResult();
}

}  // namespace pegbar::edit
