#ifndef PEGBAR_TESTS_SERVER_LIBRARY_SCRATCH_LIBRARY_H_
#define PEGBAR_TESTS_SERVER_LIBRARY_SCRATCH_LIBRARY_H_

#include <unistd.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "server/library/library.h"
#include "server/library/store_check.h"
#include "tests/support/sandbox.h"

namespace pegbar::testing {

inline std::filesystem::path ScratchFolder(const std::string& name) {
  return std::filesystem::path(::testing::TempDir()) / model::Text("pegbar-", name, "-", getpid());
}

inline v1::CommitRequest CommitOf(const std::vector<std::string>& edits) {
  v1::CommitRequest request;
  *request.mutable_edits() = Edits(edits);
  return request;
}

// A library in a folder that goes with it.
class ScratchLibrary {
 public:
  explicit ScratchLibrary(const std::string& name) : folder_(ScratchFolder(name)) { Restart(); }
  ~ScratchLibrary() {
    library_.reset();
    std::filesystem::remove_all(folder_);
  }

  void Restart() {
    library_.reset();
    library_ = Must(library::Library::Open(folder_));
  }
  library::Library* operator->() const { return library_.get(); }
  library::Library& operator*() const { return *library_; }
  std::vector<std::string> Faults() const { return Must(library::CheckStore(folder_)).faults; }

  model::Revision Commit(const std::vector<std::string>& edits) const {
    return Must(library_->Commit({"ana"}, CommitOf(edits))).revision();
  }

 private:
  const std::filesystem::path folder_;
  std::unique_ptr<library::Library> library_;
};

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SERVER_LIBRARY_SCRATCH_LIBRARY_H_
