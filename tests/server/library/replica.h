#ifndef PEGBAR_TESTS_SERVER_LIBRARY_REPLICA_H_
#define PEGBAR_TESTS_SERVER_LIBRARY_REPLICA_H_

#include <map>
#include <string>
#include <vector>

#include "server/library/watch_feed.h"
#include "server/model/key_run.h"

namespace pegbar::testing {

// What a client can know of the data-blocks from a watch alone.
class Replica {
 public:
  // Starts at the empty library.
  explicit Replica(const library::Reader& reader);

  // Takes all that the feed has, up to the head.
  void CatchUp(const library::Reader& reader);

  // The parts in which it differs from the snapshot.
  std::vector<std::string> DifferencesFrom(const model::Snapshot& snapshot) const;

  int omitted_patches() const { return omitted_patches_; }

 private:
  struct Key {
    std::vector<curve::Key> components;
    std::string name;

    friend bool operator==(const Key&, const Key&) = default;
  };
  struct Part {
    std::string settings;
    double rank = 0;
    std::vector<Key> keys;

    friend bool operator==(const Part&, const Part&) = default;
  };
  using Parts = std::map<std::string, Part>;  // By data-block and then part.

  static std::vector<Key> KeysOf(v1::Keys keys, int width);
  static Parts PartsOf(const model::Snapshot& snapshot);
  void Apply(const v1::Change& change, const model::Snapshot& after);

  library::WatchFeed feed_;
  Parts parts_;
  int omitted_patches_ = 0;
};

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SERVER_LIBRARY_REPLICA_H_
