#include <algorithm>

#include "server/edit/apply.h"
#include "server/edit/fields.h"
#include "server/edit/layer_settings.h"
#include "server/model/error.h"
#include "server/model/layer_rules.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"
#include "server/model/selection.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::DataBlock;
using model::Id;
using model::RecordPtr;

absl::Status ResolveMask(const Transaction& transaction, const DataBlock& animation,
                         v1::Layer& layer) {
  int room = model::kMaxSelectorEntries;
  for (v1::MaskEntry& entry : *layer.mutable_mask()) {
    RETURN_IF_ERROR(model::CountEntries(animation, entry.channels(), room));
    if (!entry.has_weight()) entry.set_weight(1);
    RETURN_IF_ERROR(model::WithContext(
        model::ResolveSelector(transaction.snapshot(), animation, *entry.mutable_channels()),
        "the mask"));
  }
  return absl::OkStatus();
}

// Empty for empty.
absl::StatusOr<Id> IdOfLayer(const DataBlock& animation, const std::string& layer) {
  if (layer.empty()) return Id();
  ASSIGN_OR_RETURN(const RecordPtr found, model::FindLayer(animation, layer));
  return found->layer().id();
}

// Likewise for a layer or a Meta strip.
absl::StatusOr<Id> IdOfParent(const DataBlock& animation, const std::string& parent) {
  absl::StatusOr<Id> layer = IdOfLayer(animation, parent);
  if (layer.ok()) return layer;
  const absl::StatusOr<RecordPtr> strip = model::FindStrip(animation, parent);
  if (!strip.ok()) return layer;
  if ((*strip)->strip().has_meta()) return (*strip)->strip().id();
  return model::InvalidValue(model::Describe(animation, (*strip)->key),
                             " is no Meta strip, and cannot hold layers");
}

absl::Status SetField(Transaction& transaction, const Id& animation, const model::Record& layer,
                      const records::Layer& values, const std::string& path) {
  records::Record record = layer.value;
  CopyField(values, path, *record.mutable_layer());
  transaction.footprint().AddField(animation, layer.key, model::Text("layer.", path));
  return transaction.Put(animation, std::move(record));
}

absl::Status SetRank(Transaction& transaction, const Id& animation, const model::Record& layer,
                     double rank) {
  records::Layer values;
  values.set_rank(rank);
  return SetField(transaction, animation, layer, values, "rank");
}

// The rank that puts a layer at the edit's position among `others`.
template <typename Edit>
absl::StatusOr<double> MakeRoom(Transaction& transaction, const DataBlock& animation,
                                const std::vector<RecordPtr>& others, const Edit& edit) {
  const int count = static_cast<int>(others.size());
  const int position = edit.has_position() ? edit.position() : count;
  if (position < 0 || position > count) {
    return model::InvalidValue("position ", position, " is outside the stack of ",
                               model::Describe(animation), "; use 0 to ", count);
  }
  if (count == 0) return 0;
  const auto rank = [&](int i) { return others[i]->value.layer().rank(); };
  if (position == 0) return rank(0) - 1;
  if (position == count) return rank(count - 1) + 1;
  const double middle = (rank(position - 1) + rank(position)) / 2;
  if (rank(position - 1) < middle && middle < rank(position)) return middle;
  for (int i = 0; i < count; ++i) {
    RETURN_IF_ERROR(SetRank(transaction, animation.id(), *others[i], i));
  }
  return position - 0.5;
}

// A parent that had chosen the layer goes back to its lowest child.
absl::Status LeaveParent(Transaction& transaction, const DataBlock& animation,
                         const v1::Layer& layer) {
  RETURN_IF_ERROR(model::CheckUnprotected(animation, layer.parent()));
  const RecordPtr parent = animation.Find(model::LayerKey(layer.parent()));
  if (!parent || parent->layer().chosen_child() != layer.id()) return absl::OkStatus();
  return SetField(transaction, animation.id(), *parent, {}, "settings.chosen_child");
}

}  // namespace

Result Apply(Transaction& transaction, const v1::CreateLayer& edit) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  if (std::ssize(animation->Scan(model::kLayerPrefix)) >= model::kMaxLayers) {
    return model::LimitExceeded(model::Describe(*animation), " has the most layers that it may, ",
                                model::kMaxLayers);
  }
  records::Record record;
  v1::Layer& layer = *record.mutable_layer()->mutable_settings();
  layer = edit.layer();
  ASSIGN_OR_RETURN(const Id id, ChooseId(layer.id()));
  layer.set_id(id);
  FillDefaults(layer);
  RETURN_IF_ERROR(ResolveMask(transaction, *animation, layer));
  if (!layer.chosen_child().empty()) {
    return model::InvalidValue("a new layer has no children to choose from");
  }
  ASSIGN_OR_RETURN(*layer.mutable_parent(), IdOfParent(*animation, edit.layer().parent()));
  RETURN_IF_ERROR(model::CheckUnprotected(*animation, layer.parent()));
  ASSIGN_OR_RETURN(const double rank,
                   MakeRoom(transaction, *animation, animation->ChildrenOf(layer.parent()), edit));
  record.mutable_layer()->set_rank(rank);
  RETURN_IF_ERROR(AddRecord(transaction, animation->id(), model::LayerKey(id), std::move(record)));
  RETURN_IF_ERROR(EnsureStrip(transaction, animation->id(), id));
  return Created(id);
}

Result Apply(Transaction& transaction, const v1::UpdateLayer& edit) {
  RETURN_IF_ERROR(
      CheckMask(edit.update_mask(), {"name", "mix_mode", "influence", "mute", "protect", "mask",
                                     "rotation_blend", "child_mode", "chosen_child"}));
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr old, model::FindLayer(*animation, edit.layer()));

  records::Record record = old->value;
  v1::Layer& layer = *record.mutable_layer()->mutable_settings();
  for (const std::string& path : edit.update_mask().paths()) {
    CopyField(edit.values(), path, layer);
    transaction.footprint().AddField(animation->id(), old->key, "layer.settings." + path);
    if (path == "mask") RETURN_IF_ERROR(ResolveMask(transaction, *animation, layer));
    if ((path == "influence" && animation->OwnChannel(layer.id(), model::kInfluencePath)) ||
        (path == "chosen_child" && animation->OwnChannel(layer.id(), model::kChoicePath))) {
      transaction.Warn(model::Text("the ", path, " of ", model::Describe(*animation, old->key),
                                   " is keyed, and follows its keys until they are deleted"));
    }
  }
  FillDefaults(layer);
  ASSIGN_OR_RETURN(const Id chosen, IdOfLayer(*animation, layer.chosen_child()));
  layer.set_chosen_child(chosen);
  RETURN_IF_ERROR(transaction.Put(animation->id(), std::move(record)));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::MoveLayer& edit) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr layer, model::FindLayer(*animation, edit.layer()));
  records::Record record = layer->value;
  v1::Layer& moved = *record.mutable_layer()->mutable_settings();
  if (edit.has_parent()) {
    ASSIGN_OR_RETURN(*moved.mutable_parent(), IdOfParent(*animation, edit.parent()));
  }
  RETURN_IF_ERROR(model::CheckUnprotected(*animation, moved.parent()));
  if (moved.parent() != layer->layer().parent()) {
    RETURN_IF_ERROR(LeaveParent(transaction, *animation, layer->layer()));
  }
  std::vector<RecordPtr> others = animation->ChildrenOf(moved.parent());
  std::erase(others, layer);
  ASSIGN_OR_RETURN(const double rank, MakeRoom(transaction, *animation, others, edit));
  record.mutable_layer()->set_rank(rank);
  transaction.footprint().AddField(animation->id(), layer->key, "layer.rank");
  transaction.footprint().AddField(animation->id(), layer->key, "layer.settings.parent");
  RETURN_IF_ERROR(transaction.Put(animation->id(), std::move(record)));
  // At once, since later edits of the batch walk the tree.
  ASSIGN_OR_RETURN(const BlockPtr changed, transaction.snapshot().Block(animation->id()));
  RETURN_IF_ERROR(model::CheckNesting(*changed, layer->layer().id()));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::DeleteLayer& edit) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr layer, model::FindLayer(*animation, edit.layer()));
  RETURN_IF_ERROR(LeaveParent(transaction, *animation, layer->layer()));
  RETURN_IF_ERROR(RemoveWithContents(transaction, *animation, layer));
  return v1::EditResult();
}

}  // namespace pegbar::edit
