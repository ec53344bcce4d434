#include <limits>

#include "absl/strings/numbers.h"
#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/follow.h"

namespace pegbar::edit {

using model::BlockPtr;
using model::RecordPtr;

Result Apply(Transaction& transaction, const v1::Publish& edit) {
  ASSIGN_OR_RETURN(const BlockPtr block, FindSubject(transaction.snapshot(), edit.data_block()));
  const auto freeze = [&](model::Freezer& freezer) -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(std::string state, freezer.Freeze({transaction.snapshot(), block}));
    if (!freezer.placeholder()) return state;
    return model::WithContext(CheckPresent(*freezer.placeholder()),
                              model::Describe(*block) + " cannot be published");
  };
  // A year makes a fine name.
  if (int number = 0; absl::SimpleAtoi(edit.name(), &number) && number < 1'000) {
    return model::InvalidValue("the version's name, ", model::Quoted(edit.name()),
                               ", would be taken for a version's number; put a letter in it");
  }
  const int newest = model::NewestVersion(*block);
  if (newest == std::numeric_limits<int>::max()) {
    return model::LimitExceeded(model::Describe(*block), " has no number left for a version");
  }
  records::Record record;
  v1::Version& version = *record.mutable_version()->mutable_settings();
  ASSIGN_OR_RETURN(*version.mutable_state(), transaction.Freeze(freeze));
  version.set_number(newest + 1);
  version.set_name(edit.name());
  version.set_note(edit.note());
  version.set_status(edit.status() == v1::VERSION_STATUS_UNSPECIFIED
                         ? v1::VERSION_STATUS_WORK_IN_PROGRESS
                         : edit.status());
  version.set_author(transaction.stamp().author);
  *version.mutable_publish_time() = transaction.stamp().time;
  if (const RecordPtr last = block->Find(model::VersionKey(newest));
      last && last->version().state() == version.state()) {
    transaction.Warn(
        model::Text(model::Describe(*block), " has not changed since version ", newest));
  }
  RETURN_IF_ERROR(
      AddRecord(transaction, block->id(), model::VersionKey(newest + 1), std::move(record)));
  v1::EditResult result;
  result.set_version(newest + 1);
  return result;
}

Result Apply(Transaction& transaction, const v1::UpdateVersion& edit) {
  RETURN_IF_ERROR(CheckMask(edit.update_mask(), {"status", "note"}));
  ASSIGN_OR_RETURN(const BlockPtr block, FindSubject(transaction.snapshot(), edit.data_block()));
  v1::Reference reference;
  reference.set_data_block(block->id());
  reference.set_version(edit.version() == 0 ? model::NewestVersion(*block) : edit.version());
  RETURN_IF_ERROR(ResolveSource(transaction.snapshot(), reference).status());
  const RecordPtr old = model::VersionFor(*block, reference);
  records::Record record = old->value;
  for (const std::string& path : edit.update_mask().paths()) {
    CopyField(edit.values(), path, *record.mutable_version()->mutable_settings());
    transaction.footprint().AddField(block->id(), old->key, "version.settings." + path);
  }
  RETURN_IF_ERROR(transaction.Put(block->id(), std::move(record)));
  v1::EditResult result;
  result.set_version(reference.version());
  return result;
}

}  // namespace pegbar::edit
