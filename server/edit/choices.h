#ifndef PEGBAR_SERVER_EDIT_CHOICES_H_
#define PEGBAR_SERVER_EDIT_CHOICES_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/model/key_run.h"
#include "server/model/record.h"

namespace pegbar::edit {

// The names of one channel while it is edited. Each counts its keys, so that the record holds just
// those in use without any keys being read.
class Choices {
 public:
  explicit Choices(const model::Record& channel);

  // The value to give a key for that name, or for an ID chooser that id. Empty is none.
  float ValueFor(const std::string& name);
  void Count(const model::KeyRun& keys, int sign);

  absl::Status WriteTo(records::Channel& channel) const;

 private:
  bool holds_references_;
  std::vector<records::Choice> choices_;
  absl::flat_hash_map<std::string, size_t> positions_;
  std::vector<size_t> free_;
};

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_CHOICES_H_
