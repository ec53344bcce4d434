#ifndef PEGBAR_SERVER_LIBRARY_READER_H_
#define PEGBAR_SERVER_LIBRARY_READER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/read.pb.h"
#include "server/library/caller.h"
#include "server/model/snapshot.h"

namespace pegbar::library {

class Library;

// One call's way to read: it shows what its caller may see, and while it lasts, no revision that it
// has given out is pruned. For one thread at a time.
class Reader {
 public:
  explicit Reader(const Library& library, Caller caller = {})
      : library_(library), caller_(std::move(caller)) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader();

  absl::StatusOr<model::Snapshot> Read(const v1::ReadOptions& options) const;
  // For a stream: the head, with the draft over it unless that has been committed.
  absl::StatusOr<model::Snapshot> Preview(const std::string& library, const v1::Draft& draft) const;
  model::Snapshot Head() const;
  absl::StatusOr<model::Snapshot> At(model::Revision revision) const;
  // The head, with that working library.
  absl::StatusOr<model::Snapshot> In(const std::string& library) const;

  // Keeps a revision from pruning while this lasts.
  absl::Status Hold(model::Revision revision) const;

  const Library& library() const { return library_; }
  const Caller& caller() const { return caller_; }
  const model::Access& access() const { return model::OrFull(caller_.access); }

 private:
  const Library& library_;
  const Caller caller_;
  mutable std::vector<model::Revision> held_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_READER_H_
