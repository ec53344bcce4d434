#ifndef PEGBAR_SERVER_EDIT_CHANNEL_EDITOR_H_
#define PEGBAR_SERVER_EDIT_CHANNEL_EDITOR_H_

#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/edit/choices.h"
#include "server/edit/transaction.h"
#include "server/model/key_tree.h"

namespace pegbar::edit {

// A new key this near an old one replaces it.
inline constexpr double kSameKeyDistance = 0.01;

// Gives a new channel's settings their defaults.
void FillDefaults(v1::Channel& channel);

// Changes one channel. It keeps handles right and the footprint up to date, at a cost that depends
// on the keys changed and not on the channel's length. Nothing is written until Save.
class ChannelEditor {
 public:
  // `channel` has no keys if it is new.
  ChannelEditor(Transaction& transaction, model::Id block, const model::Record& channel);

  const v1::Channel& settings() const { return settings_; }
  const model::KeyTree& tree() const { return tree_; }

  // For a channel whose keys have names.
  float ValueFor(const std::string& name) { return choices_.ValueFor(name); }

  // Where a key that is being inserted lands.
  struct Landing {
    size_t index;              // Among the frames given.
    const model::KeyRun& old;  // The keys around it, before the insertion.
    size_t old_index;          // The one that it replaces, else the next after it.
    bool replaces;
  };
  // Appends one key to the run. Its frame is set afterwards.
  using MakeKey = absl::FunctionRef<void(const Landing&, model::KeyRun&)>;

  // `frames` are ascending.
  absl::Status Insert(std::span<const double> frames, MakeKey make);
  absl::Status Erase(model::KeySpan span);
  // Puts `keys` in the place of those in `span`, which are on the same frames.
  absl::Status Overwrite(model::KeySpan span, const model::KeyRun& keys);
  // Puts `keys` in the place of `span`. Leaves the footprint to the caller.
  absl::Status Replace(model::KeySpan span, const model::KeyRun& keys);
  // Takes one field of v1::Channel from `values`.
  absl::Status SetField(const v1::Channel& values, const std::string& path);

  // Takes all the settings in which `values` differs.
  absl::Status TakeSettings(const v1::Channel& values);

  // A channel without keys is removed, and its settings with it.
  absl::Status Save();

 private:
  absl::Status InsertPart(std::span<const double> frames, size_t first_index, MakeKey make);
  absl::Status ReplaceNear(model::KeySpan span, const model::KeyRun& keys);
  absl::Status SmoothSeam();
  void Touch(std::span<const double> frames);

  Transaction& transaction_;
  model::Id block_;
  std::string key_;
  v1::Channel settings_;
  model::KeyTree tree_;
  Choices choices_;
};

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_CHANNEL_EDITOR_H_
