#include "server/model/references.h"

#include "server/model/data_block.h"

namespace pegbar::model {

std::vector<HeldReference> ReferencesOf(const records::Record& record) {
  using enum v1::DataBlockType;
  using enum v1::UseKind;
  std::vector<HeldReference> references;
  const auto add = [&](const v1::Reference& reference, v1::DataBlockType type, v1::UseKind kind,
                       std::string_view field) {
    if (!reference.data_block().empty()) references.push_back({&reference, type, kind, field});
  };
  const auto add_members = [&](const auto& members, v1::DataBlockType type,
                               std::string_view field) {
    for (const v1::Reference& member : members) add(member, type, USE_KIND_MEMBER, field);
  };
  if (record.has_header()) {
    const v1::DataBlock& block = record.header().settings();
    add(block.overrides(), TypeOf(block), USE_KIND_OVERRIDE, "overrides");
    add(block.assignment().animation(), DATA_BLOCK_TYPE_ANIMATION, USE_KIND_ASSIGNMENT,
        "assignment");
    const v1::Object& object = block.object();
    add(object.skeleton(), DATA_BLOCK_TYPE_SKELETON, USE_KIND_SKELETON, "object.skeleton");
    add(object.parent(), DATA_BLOCK_TYPE_OBJECT, USE_KIND_PARENT, "object.parent");
    add(object.data(), DATA_BLOCK_TYPE_UNSPECIFIED, USE_KIND_DATA, "object.data");
    add(object.active_material(), DATA_BLOCK_TYPE_MATERIAL, USE_KIND_MATERIAL,
        "object.active_material");
    add_members(block.collection().objects(), DATA_BLOCK_TYPE_OBJECT, "collection.objects");
    add_members(block.collection().children(), DATA_BLOCK_TYPE_COLLECTION, "collection.children");
    add_members(block.scene().collections(), DATA_BLOCK_TYPE_COLLECTION, "scene.collections");
    add(block.scene().camera(), DATA_BLOCK_TYPE_OBJECT, USE_KIND_CAMERA, "scene.camera");
    add(object.rig(), DATA_BLOCK_TYPE_RIG, USE_KIND_RIG, "object.rig");
    add(block.collection().rig(), DATA_BLOCK_TYPE_RIG, USE_KIND_RIG, "collection.rig");
    add(block.scene().rig(), DATA_BLOCK_TYPE_RIG, USE_KIND_RIG, "scene.rig");
  }
  add(record.slot().settings().skeleton(), DATA_BLOCK_TYPE_SKELETON, USE_KIND_SKELETON, "skeleton");
  add(record.slot().settings().rig(), DATA_BLOCK_TYPE_RIG, USE_KIND_RIG, "rig");
  const v1::AnimationStrip& instance = record.strip().settings().animation();
  add(instance.source(), DATA_BLOCK_TYPE_ANIMATION, USE_KIND_STRIP_SOURCE, "animation.source");
  add(instance.reference_pose().animation(), DATA_BLOCK_TYPE_ANIMATION, USE_KIND_REFERENCE_POSE,
      "animation.reference_pose");
  for (const records::Choice& choice : record.channel().choices()) {
    add(choice.reference(), record.channel().settings().id_type(), USE_KIND_CHOSEN, "");
  }
  return references;
}

std::vector<MutableReference> MutableReferencesOf(records::Record& record) {
  std::vector<MutableReference> references;
  for (const HeldReference& held : ReferencesOf(record)) {
    // It is set, and so lies within `record` and is no shared default.
    references.push_back({held, const_cast<v1::Reference*>(held.reference)});
  }
  return references;
}

}  // namespace pegbar::model
