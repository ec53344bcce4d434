#include <set>

#include "absl/strings/escaping.h"
#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/info.h"
#include "server/model/limits.h"
#include "server/model/text.h"

namespace pegbar::edit {

Result Apply(Transaction& transaction, const v1::TagDataBlock& edit) {
  if (edit.add().empty() && edit.remove().empty())
    return model::InvalidValue("no tag is given to add or remove");
  ASSIGN_OR_RETURN(const model::BlockPtr block,
                   FindSubject(transaction.snapshot(), edit.data_block()));
  v1::Info unwanted;
  *unwanted.mutable_tags() = edit.remove();
  model::Normalize(unwanted);
  std::set<std::string> removed;
  for (const std::string& tag : unwanted.tags()) removed.insert(model::FoldCase(tag));
  v1::DataBlock values;
  v1::Info& info = *values.mutable_info();
  for (const std::string& tag : block->settings().info().tags()) {
    if (removed.erase(model::FoldCase(tag)) == 0) info.add_tags(tag);
  }
  for (const std::string& tag : removed) {
    transaction.Warn(model::Text(model::Describe(*block), " has no tag ", model::Quoted(tag)));
  }
  info.mutable_tags()->MergeFrom(edit.add());
  model::Normalize(info);
  RETURN_IF_ERROR(WriteSetting(transaction, block->id(), values, "info.tags"));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::SetPreview& edit) {
  ASSIGN_OR_RETURN(const model::BlockPtr block,
                   FindSubject(transaction.snapshot(), edit.data_block()));
  if (edit.image().size() > model::kMaxPreviewBytes) {
    return model::LimitExceeded("the preview has ", edit.image().size(),
                                " bytes; the limit is 2 MiB");
  }
  v1::DataBlock values;
  v1::Info& info = *values.mutable_info();
  if (!edit.image().empty()) {
    if (model::MediaTypeOf(edit.image()).empty()) {
      return model::Error(v1::ERROR_REASON_INVALID_FILE,
                          "the preview is no PNG, JPEG, GIF or WebP image");
    }
    info.set_preview(absl::BytesToHexString(model::AddChunk(transaction.chunks(), edit.image())));
  }
  RETURN_IF_ERROR(WriteSetting(transaction, block->id(), values, "info.preview"));
  return v1::EditResult();
}

}  // namespace pegbar::edit
