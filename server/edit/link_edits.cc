#include <algorithm>

#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"
#include "server/model/references.h"
#include "server/model/text.h"
#include "server/model/timing.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::DataBlock;
using model::Describe;
using model::Id;

std::string FreeLayerName(const DataBlock& animation, const std::string& wanted) {
  std::string name = wanted;
  for (int suffix = 1; model::FindLayer(animation, name).ok(); ++suffix) {
    name = model::Text(model::CutUtf8(wanted, model::kMaxNameBytes - 8), ".",
                       absl::Dec(suffix, absl::kZeroPad3));
  }
  return name;
}

absl::StatusOr<Id> AddLayer(Transaction& transaction, const Id& animation, const std::string& name,
                            v1::MixMode mode) {
  v1::CreateLayer create;
  create.set_animation(animation);
  create.mutable_layer()->set_name(name);
  create.mutable_layer()->set_mix_mode(mode);
  ASSIGN_OR_RETURN(const v1::EditResult layer, Apply(transaction, create));
  return layer.id();
}

Result AddInstance(Transaction& transaction, const Id& animation, const Id& layer,
                   const v1::Reference& source, bool fit) {
  v1::CreateStrip create;
  create.set_animation(animation);
  create.set_fit(fit);
  create.mutable_strip()->set_layer(layer);
  *create.mutable_strip()->mutable_animation()->mutable_source() = source;
  return Apply(transaction, create);
}

Result LinkAsStrip(Transaction& transaction, const DataBlock& into, const v1::Reference& reference,
                   const model::Referent& source) {
  ASSIGN_OR_RETURN(const auto keys, model::KeyRangeOf(source.snapshot, *source.block));
  const bool additive = source.block->settings().animation().additive();
  ASSIGN_OR_RETURN(const Id layer, AddLayer(transaction, into.id(), FreeLayerName(into, source.block->name()),
                                            additive ? v1::MIX_MODE_COMBINE : v1::MIX_MODE_REPLACE));
  // A pose has no length, and plays on every frame.
  return AddInstance(transaction, into.id(), layer, reference, keys && keys->end() > keys->start());
}

// Sets the field of `values` that a data-block of that type goes to, and returns its path, or
// empty.
std::string_view Place(const v1::Reference& source, v1::DataBlockType type, v1::DataBlock& values) {
  using enum v1::DataBlockType;
  if (type == DATA_BLOCK_TYPE_ANIMATION) {
    values.clear_assignment();
    *values.mutable_assignment()->mutable_animation() = source;
    return "assignment";
  }
  const auto set = [&](v1::Reference* field, std::string_view path) {
    *field = source;
    return path;
  };
  if (type == DATA_BLOCK_TYPE_RIG && values.has_collection())
    return set(values.mutable_collection()->mutable_rig(), "collection.rig");
  if (type == DATA_BLOCK_TYPE_RIG && values.has_scene())
    return set(values.mutable_scene()->mutable_rig(), "scene.rig");
  if (values.has_object()) {
    v1::Object& object = *values.mutable_object();
    if (type == DATA_BLOCK_TYPE_RIG) return set(object.mutable_rig(), "object.rig");
    if (type == DATA_BLOCK_TYPE_SKELETON) return set(object.mutable_skeleton(), "object.skeleton");
    if (type == DATA_BLOCK_TYPE_MATERIAL)
      return set(object.mutable_active_material(), "object.active_material");
    if (type == DATA_BLOCK_TYPE_CAMERA || type == DATA_BLOCK_TYPE_DRAWING_SET)
      return set(object.mutable_data(), "object.data");
  }
  if (values.has_collection() && type == DATA_BLOCK_TYPE_OBJECT)
    return set(values.mutable_collection()->add_objects(), "collection.objects");
  if (type != DATA_BLOCK_TYPE_COLLECTION) return {};
  if (values.has_collection())
    return set(values.mutable_collection()->add_children(), "collection.children");
  return values.has_scene() ? set(values.mutable_scene()->add_collections(), "scene.collections")
                            : "";
}

}  // namespace

Result Apply(Transaction& transaction, const v1::CreateLink& edit) {
  const model::Snapshot& snapshot = transaction.snapshot();
  v1::Reference reference = edit.source();
  ASSIGN_OR_RETURN(const model::Referent source, ResolveSource(snapshot, reference));
  const bool plays = source.block->settings().has_animation();
  ASSIGN_OR_RETURN(const BlockPtr into, model::FindPreferring(snapshot, edit.into(),
                                                              {plays ? v1::DATA_BLOCK_TYPE_ANIMATION : v1::DATA_BLOCK_TYPE_OBJECT,
                                                               v1::DATA_BLOCK_TYPE_OBJECT}));
  RETURN_IF_ERROR(CheckPresent(*into));
  if (plays && into->settings().has_animation())
    return LinkAsStrip(transaction, *into, reference, source);
  // An override's own list of members takes the place of its source's, so it starts from that.
  ASSIGN_OR_RETURN(const model::Referent resolved, model::ResolveOverride({snapshot, into}));
  for (const model::HeldReference& held :
       model::ReferencesOf(resolved.block->Find(model::kHeaderKey)->value)) {
    if (held.kind != v1::USE_KIND_MEMBER || held.reference->data_block() != reference.data_block())
      continue;
    return model::Error(v1::ERROR_REASON_ALREADY_EXISTS, Describe(*source.block), " is in ",
                        Describe(*into), " already");
  }
  v1::UpdateDataBlock update;
  update.set_data_block(into->id());
  *update.mutable_values() = resolved.block->settings();
  const std::string_view path = Place(reference, source.block->type(), *update.mutable_values());
  if (path.empty())
    return model::InvalidValue(Describe(*source.block), " has no place in ", Describe(*into));
  update.mutable_update_mask()->add_paths(std::string(path));
  return Apply(transaction, update);
}

Result Apply(Transaction& transaction, const v1::CreateOverride& edit) {
  const model::Snapshot& snapshot = transaction.snapshot();
  v1::Reference reference = edit.source();
  ASSIGN_OR_RETURN(const model::Referent source, ResolveSource(snapshot, reference));
  const bool layered = source.block->settings().has_animation();
  v1::CreateDataBlock create;
  v1::DataBlock& block = *create.mutable_data_block();
  block.set_id(edit.id());
  ASSIGN_OR_RETURN(*block.mutable_name(),
                   edit.name().empty() ? model::FreeName(snapshot, source.block->type(), source.block->name()) : edit.name());
  if (layered) {
    *block.mutable_animation() = source.block->settings().animation();
  } else {
    const auto* data =
        v1::DataBlock::descriptor()->FindFieldByNumber(source.block->settings().data_case());
    v1::DataBlock::GetReflection()->MutableMessage(&block, data);
    *block.mutable_overrides() = reference;
  }
  ASSIGN_OR_RETURN(v1::EditResult result, Apply(transaction, create));
  if (!layered) return result;
  ASSIGN_OR_RETURN(const Id base,
                   AddLayer(transaction, result.id(), "Source", v1::MIX_MODE_REPLACE));
  RETURN_IF_ERROR(AddInstance(transaction, result.id(), base, reference, false).status());
  RETURN_IF_ERROR(AddLayer(transaction, result.id(), "Override", v1::MIX_MODE_COMBINE).status());
  return result;
}

}  // namespace pegbar::edit
