#ifndef PEGBAR_SERVER_MODEL_INSTANCING_H_
#define PEGBAR_SERVER_MODEL_INSTANCING_H_

#include <string>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "server/model/snapshot.h"

namespace pegbar::model {

// Refuses an Animation that plays itself, nests too deep or has too many strips after instancing,
// naming the chain. It measures each source once, however often it is instanced or checked.
class InstancingCheck {
 public:
  absl::Status Run(const Snapshot& snapshot, const DataBlock& animation);

 private:
  // Of the layers in an Animation, a layer or a Meta strip.
  struct Size {
    std::string name;
    bool measured = false;
    int64_t strips = 0;
    int depth = 0;
    const Size* largest = nullptr;
    const Size* deepest = nullptr;

    void Add(const Size& inner);
  };

  absl::StatusOr<const Size*> Measure(const Snapshot& snapshot, const DataBlock& animation,
                                      const Id& holder);
  absl::Status AddSources(const Snapshot& snapshot, const DataBlock& animation,
                          const RecordPtr& strip, Size& size);
  std::string Chain(const Size* from, const Size* Size::* next) const;

  absl::node_hash_map<Digest, Size> sizes_;
  std::vector<const Size*> entered_;
};

// Refuses an Object that would be its own ancestor or a Collection that would lie within itself.
absl::Status CheckAncestry(const Snapshot& snapshot, const DataBlock& block);

// `a > b > c`, without the middle of a long one.
std::string DescribeChain(const std::vector<std::string>& names, std::string_view link);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_INSTANCING_H_
