#ifndef PEGBAR_SERVER_EDIT_KEY_SELECTION_H_
#define PEGBAR_SERVER_EDIT_KEY_SELECTION_H_

#include <vector>

#include "absl/status/statusor.h"
#include "server/edit/transaction.h"
#include "server/model/key_tree.h"

namespace pegbar::edit {

// The keys that an edit is about.
struct KeySelection {
  struct Item {
    model::RecordPtr channel;
    model::KeySpan keys;  // Not empty.
  };

  model::BlockPtr animation;
  std::vector<Item> items;
  int64_t key_count = 0;
};

// A null range means all keys. Choosing no channel is an error, and no key a warning.
absl::StatusOr<KeySelection> SelectKeys(Transaction& transaction,
                                        const v1::ChannelSelector& channels,
                                        const v1::FrameRange* range);

template <typename Edit>
absl::StatusOr<KeySelection> SelectKeys(Transaction& transaction, const Edit& edit) {
  return SelectKeys(transaction, edit.channels(), edit.has_range() ? &edit.range() : nullptr);
}

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_KEY_SELECTION_H_
