#include <algorithm>
#include <numeric>

#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/edit/links.h"
#include "server/model/error.h"
#include "server/model/info.h"
#include "server/model/lookup.h"
#include "server/model/rig.h"
#include "server/model/skeleton.h"

namespace pegbar::edit {
namespace {

void Normalize(v1::FrameRate& rate) {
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
  header.set_joint_names(model::HashOfJointNames(skeleton));
  skeleton.set_joint_count(skeleton.joints_size());
  skeleton.clear_joints();
  return absl::OkStatus();
}

absl::Status CheckPartsAreJoints(const model::Snapshot& snapshot, const model::DataBlock& block) {
  const auto& parts = block.settings().skeleton().body_parts();
  if (parts.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto joints, model::LoadJoints(snapshot, block));
  for (const auto& [part, joint] : parts) {
    if (joint.empty() || joints->position_by_name.contains(joint)) continue;
    return model::NotFound(model::Describe(block), " has no joint called ", model::Quoted(joint),
                           " to be its body part ", part);
  }
  return absl::OkStatus();
}

absl::Status ResolveAll(const model::Snapshot& snapshot, v1::DataBlockType type,
                        google::protobuf::RepeatedPtrField<v1::Reference>& references) {
  for (v1::Reference& each : references)
    RETURN_IF_ERROR(ResolveReference(snapshot, type, each).status());
  return absl::OkStatus();
}

absl::Status ResolveData(const model::Snapshot& snapshot, v1::Reference& data) {
  if (data.has_state())
    return ResolveReference(snapshot, v1::DATA_BLOCK_TYPE_UNSPECIFIED, data).status();
  for (const auto type : {v1::DATA_BLOCK_TYPE_CAMERA, v1::DATA_BLOCK_TYPE_DRAWING_SET}) {
    if (model::FindBlock(snapshot, data.data_block(), type).ok())
      return ResolveReference(snapshot, type, data).status();
  }
  ASSIGN_OR_RETURN(const model::BlockPtr other,
                   model::FindBlock(snapshot, data.data_block(), v1::DATA_BLOCK_TYPE_UNSPECIFIED));
  return model::InvalidValue("an object's data is a camera or a drawing set, not ",
                             model::Describe(*other));
}

absl::Status Normalize(const model::Snapshot& snapshot, v1::Object& object) {
  const auto resolve = [&](v1::DataBlockType type, v1::Reference* reference) {
    return ResolveReference(snapshot, type, *reference).status();
  };
  if (object.has_skeleton())
    RETURN_IF_ERROR(resolve(v1::DATA_BLOCK_TYPE_SKELETON, object.mutable_skeleton()));
  if (object.has_parent())
    RETURN_IF_ERROR(resolve(v1::DATA_BLOCK_TYPE_OBJECT, object.mutable_parent()));
  if (object.has_active_material()) {
    RETURN_IF_ERROR(resolve(v1::DATA_BLOCK_TYPE_MATERIAL, object.mutable_active_material()));
  }
  return object.has_data() ? ResolveData(snapshot, *object.mutable_data()) : absl::OkStatus();
}

absl::Status ResolveAssignment(const model::Snapshot& snapshot, v1::DataBlock& block) {
  v1::Assignment& assignment = *block.mutable_assignment();
  ASSIGN_OR_RETURN(
      const model::BlockPtr animation,
      ResolveReference(snapshot, v1::DATA_BLOCK_TYPE_ANIMATION, *assignment.mutable_animation()));
  // Its slots are not known, and one that it had is checked when it returns.
  if (animation->is_placeholder() && model::ParseId(assignment.slot()) == assignment.slot())
    return absl::OkStatus();
  if (assignment.slot().empty()) {
    std::vector<model::RecordPtr> fit = animation->Slots();
    std::erase_if(fit, [&](const auto& r) { return r->slot().type() != model::TypeOf(block); });
    for (const model::RecordPtr& r : fit) {
      if (fit.size() == 1 || r->slot().label() == block.name()) assignment.set_slot(r->slot().id());
    }
  }
  ASSIGN_OR_RETURN(const model::RecordPtr slot, model::FindSlot(*animation, assignment.slot()));
  assignment.set_slot(slot->slot().id());
  return absl::OkStatus();
}

// Fills in defaults and turns addresses into ids. Doing it twice changes nothing.
absl::Status Normalize(const model::Snapshot& snapshot, v1::DataBlock& block) {
  if (block.library().empty()) block.set_library(snapshot.library());
  if (block.has_info()) model::Normalize(*block.mutable_info());
  // An override leaves unset what it takes from its source.
  const bool inherits = block.has_overrides();
  if (inherits)
    RETURN_IF_ERROR(
        ResolveReference(snapshot, model::TypeOf(block), *block.mutable_overrides()).status());
  if (block.has_object() && !inherits &&
      block.object().rotation_mode() == v1::ROTATION_MODE_UNSPECIFIED) {
    block.mutable_object()->set_rotation_mode(v1::ROTATION_MODE_XYZ);
  }
  if (block.has_animation()) {
    block.mutable_animation()->clear_key_range();
    Normalize(*block.mutable_animation()->mutable_rate());
  }
  if (block.has_object()) RETURN_IF_ERROR(Normalize(snapshot, *block.mutable_object()));
  if (block.has_collection()) {
    v1::Collection& collection = *block.mutable_collection();
    RETURN_IF_ERROR(
        ResolveAll(snapshot, v1::DATA_BLOCK_TYPE_OBJECT, *collection.mutable_objects()));
    RETURN_IF_ERROR(
        ResolveAll(snapshot, v1::DATA_BLOCK_TYPE_COLLECTION, *collection.mutable_children()));
  }
  if (block.has_scene()) {
    v1::Scene& scene = *block.mutable_scene();
    if (!inherits || scene.has_rate()) Normalize(*scene.mutable_rate());
    RETURN_IF_ERROR(
        ResolveAll(snapshot, v1::DATA_BLOCK_TYPE_COLLECTION, *scene.mutable_collections()));
    if (scene.has_camera()) {
      RETURN_IF_ERROR(
          ResolveReference(snapshot, v1::DATA_BLOCK_TYPE_OBJECT, *scene.mutable_camera()).status());
    }
  }
  if (v1::Reference* rig = model::MutableRigOf(block))
    RETURN_IF_ERROR(ResolveReference(snapshot, v1::DATA_BLOCK_TYPE_RIG, *rig).status());
  return block.has_assignment() ? ResolveAssignment(snapshot, block) : absl::OkStatus();
}

// Judges those of a data-block's links to others that the edit has set.
template <typename WasSet>
absl::Status ReviewLinks(Transaction& transaction, const model::Id& id, const WasSet& was_set,
                         v1::EditResult& result) {
  const model::Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(const model::BlockPtr block, snapshot.Block(id));
  const v1::DataBlock& settings = block->settings();
  if (was_set("skeleton.body_parts") || was_set("skeleton.joints"))
    RETURN_IF_ERROR(CheckPartsAreJoints(snapshot, *block));
  if (settings.scene().has_camera() && was_set("scene.camera")) {
    ASSIGN_OR_RETURN(const model::Referent camera,
                     model::Follow(snapshot, settings.scene().camera()));
    RETURN_IF_ERROR(CheckCarriesCamera(camera));
  }
  if (settings.has_rig() && settings.has_overrides()) {
    ASSIGN_OR_RETURN(const model::Referent whole, model::ResolveOverride({snapshot, block}));
    const bool changed = was_set("rig.nodes") || was_set("rig.controls") || was_set("overrides");
    if (changed) RETURN_IF_ERROR(model::CheckRig(whole.block->settings()));
  }
  const v1::Object& object = settings.object();
  if (object.has_parent() && !object.parent_joint().empty() &&
      (was_set("object.parent") || was_set("object.parent_joint"))) {
    ASSIGN_OR_RETURN(const model::Referent parent, model::Follow(snapshot, object.parent()));
    ASSIGN_OR_RETURN(const eval::Member member, eval::MemberFor(parent));
    if (!parent.block->is_placeholder() && !member.skeleton.Find(object.parent_joint())) {
      return model::NotFound(model::Describe(*parent.block), " has no joint called ",
                             model::Quoted(object.parent_joint()));
    }
  }
  if (!settings.has_assignment() || !(was_set("assignment") || was_set("object.skeleton")))
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const eval::BindingOutcome outcome, eval::ReportBinding({snapshot, block}));
  return Report(transaction, outcome, model::Describe(*block), result);
}

absl::Status CheckBlockMask(const google::protobuf::FieldMask& mask) {
  return CheckMask(mask, {"name",
                          "properties",
                          "assignment",
                          "fake_user",
                          "overrides",
                          "info.catalogue",
                          "info.tags",
                          "info.description",
                          "info.author",
                          "info.kind",
                          "info.preview_frame",
                          "animation.rate",
                          "animation.additive",
                          "object.parent",
                          "object.parent_joint",
                          "object.data",
                          "object.active_material",
                          "camera.asset",
                          "material.asset",
                          "drawing_set.drawings",
                          "collection.objects",
                          "collection.children",
                          "scene.rate",
                          "scene.range",
                          "scene.collections",
                          "scene.camera",
                          "scene.ghosts",
                          "object.rig",
                          "collection.rig",
                          "scene.rig",
                          "rig.nodes",
                          "rig.controls",
                          "object.skeleton",
                          "object.rotation_mode",
                          "skeleton.joints",
                          "skeleton.model",
                          "skeleton.body_parts",
                          "skeleton.meters_per_unit",
                          "skeleton.up_axis"});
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
  ASSIGN_OR_RETURN(const model::Id id, ChooseBlockId(transaction.snapshot(), block.id()));
  block.set_id(id);
  if (block.has_info()) block.mutable_info()->clear_preview();
  if (block.has_skeleton()) block.mutable_skeleton()->clear_model();
  MarkAsNew(transaction, block);
  RETURN_IF_ERROR(Normalize(transaction.snapshot(), block));
  if (block.has_skeleton()) RETURN_IF_ERROR(StoreJoints(transaction, *record.mutable_header()));
  RETURN_IF_ERROR(AddRecord(transaction, id, model::kHeaderKey, std::move(record)));
  v1::EditResult result = Created(id);
  RETURN_IF_ERROR(ReviewLinks(transaction, id, [](std::string_view) { return true; }, result));
  return result;
}

Result Apply(Transaction& transaction, const v1::UpdateDataBlock& edit) {
  RETURN_IF_ERROR(CheckBlockMask(edit.update_mask()));
  ASSIGN_OR_RETURN(const model::BlockPtr block,
                   model::FindBlock(transaction.snapshot(), edit.data_block()));
  RETURN_IF_ERROR(CheckPresent(*block));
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
    if (path == "skeleton.model") {
      header.mutable_settings()->mutable_skeleton()->clear_model();
      header.clear_model();
      touch("model");
    }
    if (path == "skeleton.joints") {
      RETURN_IF_ERROR(StoreJoints(transaction, header));
      touch("joints");
      touch("joint_names");
      touch("settings.skeleton.joint_count");
    } else {
      touch("settings." + path);
    }
  }
  RETURN_IF_ERROR(Normalize(transaction.snapshot(), *header.mutable_settings()));
  RETURN_IF_ERROR(transaction.Put(id, std::move(record)));
  if (Names(edit.update_mask(), "animation.rate") &&
      std::ranges::any_of(block->Scan(model::kStripPrefix), [](const auto& r) {
        return r->strip().has_animation() && r->strip().has_end();
      })) {
    transaction.Warn(
        model::Text("the strips of ", model::Describe(*block),
                    " keep their frames while their sources keep their speed; fit them again"));
  }
  const auto was_set = [&](std::string_view path) { return Names(edit.update_mask(), path); };
  v1::EditResult result;
  RETURN_IF_ERROR(ReviewLinks(transaction, id, was_set, result));
  return result;
}

}  // namespace pegbar::edit
