#ifndef PEGBAR_SERVER_EVAL_COVERAGE_H_
#define PEGBAR_SERVER_EVAL_COVERAGE_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/eval/columns.h"

namespace pegbar::eval {

// Some of the joints and data-blocks that a program poses. The performers must outlive it.
class Coverage {
 public:
  // What a PoseQuery's `subtrees` take in.
  static absl::StatusOr<Coverage> OfSubtrees(
      std::span<const Performer> performers,
      const google::protobuf::RepeatedPtrField<std::string>& names);

  // Those joints or objects, with the data-blocks that have them and those data-blocks' data and
  // materials.
  static Coverage OfColumns(std::span<const Performer> performers, std::span<const Column> columns);

  // Takes in all that it hangs from.
  void AddAncestors();

  // What lies beneath that joint, or with an empty name beneath none.
  bool Has(size_t performer, const std::string& joint) const;

 private:
  struct Entry {
    bool own = false;
    std::vector<bool> joints;
  };

  explicit Coverage(std::span<const Performer> performers);
  void AddWhole(size_t performer);
  void AddDescendants();

  std::span<const Performer> performers_;
  std::vector<Entry> entries_;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_COVERAGE_H_
