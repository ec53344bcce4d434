#ifndef PEGBAR_SERVER_TOOLS_KEY_SHEET_H_
#define PEGBAR_SERVER_TOOLS_KEY_SHEET_H_

#include <map>
#include <string>
#include <utility>

#include "server/edit/apply.h"

namespace pegbar::tools {

// Gathers single keys for one slot, in any order, into an edit for each channel.
class KeySheet {
 public:
  // Each is a SetKeys of one key with the ids of its Animation, strip and slot, or else an edit
  // that is to follow all the keys. A new discrete channel is to be of that kind.
  void Add(edit::Edits edits, v1::ChannelKind kind = v1::CHANNEL_KIND_UNSPECIFIED,
           v1::DataBlockType id_type = v1::DATA_BLOCK_TYPE_UNSPECIFIED);

  bool empty() const { return channels_.empty(); }

  // Edits that set the keys among those that are there.
  edit::Edits Insert() const;

  // Edits that leave each channel no others from its first new key to its last, and straight lines
  // or holds between them.
  absl::StatusOr<edit::Edits> Overwrite(const model::Snapshot& snapshot) const;

 private:
  struct Channel {
    v1::SetKeys settings;  // Without keys.
    std::map<double, v1::Keys> keys;
  };

  std::map<std::pair<model::Id, std::string>, Channel> channels_;  // By strip and path.
  std::map<std::string, v1::Edit> following_;                      // By their bytes.
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_KEY_SHEET_H_
