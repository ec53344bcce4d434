#include "server/edit/fields.h"

#include <google/protobuf/util/field_mask_util.h>

#include <algorithm>

#include "server/edit/blocks.h"
#include "server/model/error.h"
#include "server/model/layer_rules.h"
#include "server/model/libraries.h"
#include "server/model/lookup.h"

namespace pegbar::edit {

absl::Status CheckMask(const google::protobuf::FieldMask& mask,
                       std::initializer_list<std::string_view> allowed) {
  const auto choices = [&] {
    std::string text;
    for (const std::string_view path : allowed) text += model::Text(text.empty() ? "" : ", ", path);
    return text;
  };
  if (mask.paths().empty()) {
    return model::InvalidValue("update_mask is empty; name any of ", choices());
  }
  for (const std::string& path : mask.paths()) {
    if (std::ranges::count(allowed, path) > 0) continue;
    return model::InvalidValue("update_mask names ", model::Quoted(path), "; it may name ",
                               choices());
  }
  return absl::OkStatus();
}

bool Names(const google::protobuf::FieldMask& mask, std::string_view path) {
  return std::find(mask.paths().begin(), mask.paths().end(), path) != mask.paths().end();
}

void CopyField(const google::protobuf::Message& from, const std::string& path,
               google::protobuf::Message& to) {
  using google::protobuf::util::FieldMaskUtil;
  google::protobuf::FieldMask mask;
  mask.add_paths(path);
  FieldMaskUtil::MergeOptions options;
  options.set_replace_message_fields(true);
  options.set_replace_repeated_fields(true);
  FieldMaskUtil::MergeMessageTo(from, mask, options, &to);
}

absl::StatusOr<model::Id> ChooseId(std::string_view chosen) {
  if (chosen.empty()) return model::NewId();
  if (std::optional<model::Id> id = model::ParseId(chosen)) return *std::move(id);
  return model::InvalidValue("the id ", model::Quoted(chosen), " is not 32 hexadecimal digits");
}

absl::StatusOr<model::Id> ChooseBlockId(const model::Snapshot& snapshot, std::string_view chosen) {
  ASSIGN_OR_RETURN(model::Id id, ChooseId(chosen));
  if (chosen.empty()) return id;
  for (const model::Id& place : {id, model::TrashId(id)}) {
    ASSIGN_OR_RETURN(const model::BlockPtr holder, snapshot.Block(place));
    if (holder)
      return model::Error(v1::ERROR_REASON_ALREADY_EXISTS, "that id already belongs to ",
                          model::Describe(*holder));
  }
  return id;
}

absl::StatusOr<model::BlockPtr> ResolveReference(const model::Snapshot& snapshot,
                                                 v1::DataBlockType type, v1::Reference& reference) {
  // A state holds its data-block even once that is deleted.
  if (!reference.has_state() || model::ParseId(reference.data_block()) != reference.data_block()) {
    ASSIGN_OR_RETURN(const model::BlockPtr target,
                     model::FindBlock(snapshot, reference.data_block(), type));
    reference.set_data_block(target->id());
  }
  ASSIGN_OR_RETURN(model::Referent referent, model::Follow(snapshot, reference));
  if (type == v1::DATA_BLOCK_TYPE_UNSPECIFIED || referent.block->type() == type)
    return std::move(referent.block);
  return model::InvalidValue(model::Describe(*referent.block), " is not of type ",
                             model::TypeName(type));
}

absl::StatusOr<model::BlockPtr> FindSubject(const model::Snapshot& snapshot,
                                            std::string_view address) {
  return model::FindPreferring(snapshot, address, {v1::DATA_BLOCK_TYPE_ANIMATION});
}

absl::StatusOr<model::Referent> ResolveSource(const model::Snapshot& snapshot,
                                              v1::Reference& reference) {
  if (!reference.has_state() || model::ParseId(reference.data_block()) != reference.data_block()) {
    ASSIGN_OR_RETURN(const model::BlockPtr target, FindSubject(snapshot, reference.data_block()));
    reference.set_data_block(target->id());
  }
  ASSIGN_OR_RETURN(model::Referent source, model::FollowToStored(snapshot, reference));
  RETURN_IF_ERROR(CheckPresent(*source.block));
  return source;
}

absl::Status AddRecord(Transaction& transaction, const model::Id& block, std::string_view key,
                       records::Record value) {
  ASSIGN_OR_RETURN(const model::BlockPtr existing, transaction.snapshot().Block(block));
  model::RecordPtr holder = existing ? existing->Find(key) : nullptr;
  // A layer's parent may be either, so the two share their ids.
  if (existing && (value.has_layer() || value.has_strip()))
    holder = existing->LayerOrStrip(model::Id(key.substr(1)));
  if (holder) {
    return model::Error(v1::ERROR_REASON_ALREADY_EXISTS, "that id already belongs to ",
                        model::Describe(*existing, holder->key));
  }
  transaction.footprint().AddWhole(block, key);
  return transaction.Put(block, std::move(value));
}

absl::Status RemoveWithChannels(Transaction& transaction, const model::DataBlock& block,
                                std::string_view key) {
  std::vector<std::string> doomed;
  const bool of_slot = key.starts_with(model::kSlotPrefix);
  for (const model::RecordPtr& channel :
       block.Scan(model::ChannelPrefix(of_slot ? "" : key.substr(1)))) {
    if (model::Encloses(key, channel->key)) doomed.push_back(channel->key);
  }
  doomed.emplace_back(key);
  std::ranges::reverse(doomed);  // Cheaper, from the back.
  for (const std::string& record : doomed) {
    transaction.footprint().AddWhole(block.id(), record);
    RETURN_IF_ERROR(transaction.Remove(block.id(), record));
  }
  return absl::OkStatus();
}

absl::Status RemoveWithContents(Transaction& transaction, const model::DataBlock& animation,
                                const model::RecordPtr& part) {
  const bool layer = part->value.has_layer();
  const model::Id& id = layer ? part->layer().id() : part->strip().id();
  if (layer) RETURN_IF_ERROR(model::CheckUnprotected(animation, id));
  for (const auto& members : {animation.ChildrenOf(id), animation.StripsOf(id)}) {
    for (const model::RecordPtr& member : members) {
      RETURN_IF_ERROR(RemoveWithContents(transaction, animation, member));
    }
  }
  return RemoveWithChannels(transaction, animation, part->key);
}

}  // namespace pegbar::edit
