#include "server/edit/apply.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/lookup.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::Id;
using model::RecordPtr;

void FillDefaults(v1::Layer& layer) {
  if (layer.mix_mode() == v1::MIX_MODE_UNSPECIFIED) layer.set_mix_mode(v1::MIX_MODE_REPLACE);
  if (!layer.has_influence()) layer.set_influence(1);
}

absl::Status SetRank(Transaction& transaction, const Id& animation, const model::Record& layer,
                     double rank) {
  records::Record record = layer.value;
  record.mutable_layer()->set_rank(rank);
  transaction.footprint().AddField(animation, layer.key, "layer.rank");
  return transaction.Put(animation, std::move(record));
}

// The rank that puts a layer at `position` among `others`.
absl::StatusOr<double> MakeRoom(Transaction& transaction, const model::DataBlock& animation,
                                const std::vector<RecordPtr>& others, int position) {
  const int count = static_cast<int>(others.size());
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
  for (int i = 0; i < count; ++i)
    RETURN_IF_ERROR(SetRank(transaction, animation.id(), *others[i], i));
  return position - 0.5;
}

}  // namespace

Result Apply(Transaction& transaction, const v1::CreateLayer& edit) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  records::Record record;
  v1::Layer& layer = *record.mutable_layer()->mutable_settings();
  layer = edit.layer();
  ASSIGN_OR_RETURN(const Id id, ChooseId(layer.id()));
  layer.set_id(id);
  FillDefaults(layer);
  const std::vector<RecordPtr> others = animation->Layers();
  const int position = edit.has_position() ? edit.position() : static_cast<int>(others.size());
  ASSIGN_OR_RETURN(const double rank, MakeRoom(transaction, *animation, others, position));
  record.mutable_layer()->set_rank(rank);
  RETURN_IF_ERROR(AddRecord(transaction, animation->id(), model::LayerKey(id), std::move(record)));

  records::Record strip_record;
  v1::Strip& strip = *strip_record.mutable_strip()->mutable_settings();
  strip.set_id(model::NewId());
  strip.set_layer(id);
  strip.mutable_keyframe();
  const std::string key = model::StripKey(strip.id());
  RETURN_IF_ERROR(AddRecord(transaction, animation->id(), key, std::move(strip_record)));
  return Created(id);
}

Result Apply(Transaction& transaction, const v1::UpdateLayer& edit) {
  RETURN_IF_ERROR(CheckMask(edit.update_mask(), {"name", "mix_mode", "influence", "mute"}));
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr old, model::FindLayer(*animation, edit.layer()));
  records::Record record = old->value;
  v1::Layer& layer = *record.mutable_layer()->mutable_settings();
  for (const std::string& path : edit.update_mask().paths()) {
    CopyField(edit.values(), path, layer);
    transaction.footprint().AddField(animation->id(), old->key, "layer.settings." + path);
  }
  FillDefaults(layer);
  RETURN_IF_ERROR(transaction.Put(animation->id(), std::move(record)));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::MoveLayer& edit) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr layer, model::FindLayer(*animation, edit.layer()));
  std::vector<RecordPtr> others = animation->Layers();
  std::erase(others, layer);
  ASSIGN_OR_RETURN(const double rank, MakeRoom(transaction, *animation, others, edit.position()));
  RETURN_IF_ERROR(SetRank(transaction, animation->id(), *layer, rank));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::DeleteLayer& edit) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr layer, model::FindLayer(*animation, edit.layer()));
  for (const RecordPtr& strip : animation->StripsOf(layer->layer().id())) {
    RETURN_IF_ERROR(RemoveWithChannels(transaction, *animation, strip->key));
  }
  RETURN_IF_ERROR(RemoveWithChannels(transaction, *animation, layer->key));
  return v1::EditResult();
}

}  // namespace pegbar::edit
