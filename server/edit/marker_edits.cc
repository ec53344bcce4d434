#include "server/edit/apply.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/lookup.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::RecordPtr;
using Find = absl::StatusOr<RecordPtr> (*)(const model::DataBlock&, std::string_view);

v1::NamedRange& SettingsFor(const v1::NamedRange& /*kind*/, records::Record& record) {
  return *record.mutable_named_range()->mutable_settings();
}
v1::Event& SettingsFor(const v1::Event& /*kind*/, records::Record& record) {
  return *record.mutable_event()->mutable_settings();
}

template <typename Marker>
Result Create(Transaction& transaction, const std::string& address, std::string_view prefix,
              const Marker& marker) {
  ASSIGN_OR_RETURN(const BlockPtr animation, model::FindAnimation(transaction.snapshot(), address));
  ASSIGN_OR_RETURN(const model::Id id, ChooseId(marker.id()));
  records::Record record;
  (SettingsFor(marker, record) = marker).set_id(id);
  RETURN_IF_ERROR(
      AddRecord(transaction, animation->id(), model::Text(prefix, id), std::move(record)));
  return Created(id);
}

template <typename Edit>
Result Update(Transaction& transaction, const Edit& edit, Find find, const std::string& name,
              std::string_view field_of_record) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr old, find(*animation, name));
  records::Record record = old->value;
  for (const std::string& path : edit.update_mask().paths()) {
    CopyField(edit.values(), path, SettingsFor(edit.values(), record));
    transaction.footprint().AddField(animation->id(), old->key,
                                     model::Text(field_of_record, ".settings.", path));
  }
  RETURN_IF_ERROR(transaction.Put(animation->id(), std::move(record)));
  return v1::EditResult();
}

Result Delete(Transaction& transaction, const std::string& address, Find find,
              const std::string& name) {
  ASSIGN_OR_RETURN(const BlockPtr animation, model::FindAnimation(transaction.snapshot(), address));
  ASSIGN_OR_RETURN(const RecordPtr marker, find(*animation, name));
  RETURN_IF_ERROR(RemoveWithChannels(transaction, *animation, marker->key));
  return v1::EditResult();
}

}  // namespace

Result Apply(Transaction& transaction, const v1::CreateNamedRange& edit) {
  return Create(transaction, edit.animation(), model::kNamedRangePrefix, edit.named_range());
}

Result Apply(Transaction& transaction, const v1::UpdateNamedRange& edit) {
  RETURN_IF_ERROR(CheckMask(edit.update_mask(), {"name", "range"}));
  return Update(transaction, edit, model::FindNamedRange, edit.named_range(), "named_range");
}

Result Apply(Transaction& transaction, const v1::DeleteNamedRange& edit) {
  return Delete(transaction, edit.animation(), model::FindNamedRange, edit.named_range());
}

Result Apply(Transaction& transaction, const v1::CreateEvent& edit) {
  return Create(transaction, edit.animation(), model::kEventPrefix, edit.event());
}

Result Apply(Transaction& transaction, const v1::UpdateEvent& edit) {
  RETURN_IF_ERROR(CheckMask(edit.update_mask(), {"name", "frame", "payload"}));
  return Update(transaction, edit, model::FindEvent, edit.event(), "event");
}

Result Apply(Transaction& transaction, const v1::DeleteEvent& edit) {
  return Delete(transaction, edit.animation(), model::FindEvent, edit.event());
}

}  // namespace pegbar::edit
