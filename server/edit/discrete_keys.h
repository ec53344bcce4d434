#ifndef PEGBAR_SERVER_EDIT_DISCRETE_KEYS_H_
#define PEGBAR_SERVER_EDIT_DISCRETE_KEYS_H_

#include "server/edit/apply.h"
#include "server/model/lookup.h"

namespace pegbar::edit {

// The settings that decide what a discrete channel at that place holds: its kind and `id_type`.
// The kind is unspecified if the keys are not for such a channel.
absl::StatusOr<v1::Channel> DiscreteSettings(const model::Snapshot& snapshot,
                                             const v1::SetKeys& edit,
                                             const model::ChannelPlace& place);

// `channel` has no keys if it is new.
Result SetDiscreteKeys(Transaction& transaction, const v1::Keys& keys,
                       const model::ChannelPlace& place, const model::Record& channel);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_DISCRETE_KEYS_H_
