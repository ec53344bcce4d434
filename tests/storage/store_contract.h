#ifndef PEGBAR_TESTS_STORAGE_STORE_CONTRACT_H_
#define PEGBAR_TESTS_STORAGE_STORE_CONTRACT_H_

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <ostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "storage/store.h"

namespace pegbar::storage {

inline constexpr size_t kNoLimit = std::numeric_limits<size_t>::max();

// Ends the test if there is no value.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

using Pairs = std::vector<std::pair<std::string, std::string>>;
using Entries = std::vector<std::pair<Revision, std::string>>;

// A store in a temporary folder, and short forms of the calls that have to succeed.
class StoreFixture : public ::testing::Test {
 protected:
  StoreFixture() {
    std::string name = std::filesystem::temp_directory_path() / "pegbar-store-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("Cannot create " + name);
    folder_ = name;
  }

  ~StoreFixture() override {
    store_.reset();
    std::filesystem::remove_all(folder_);
  }

  absl::Status TryAppend(const std::vector<Commit>& commits) {
    return store_->Append(Must(store_->Head()), commits);
  }

  void Append(const std::vector<Commit>& commits) {
    const absl::Status status = TryAppend(commits);
    if (!status.ok()) throw std::runtime_error(status.ToString());
  }

  void Write(std::vector<RecordWrite> writes) { Append({{.writes = std::move(writes)}}); }

  std::optional<std::string> Read(std::string_view key, Revision at) {
    return Must(store_->ReadRecord(key, at));
  }

  Pairs Scan(std::string_view prefix, std::string_view after, size_t limit, Revision at) {
    Pairs pairs;
    for (Record& record : Must(store_->ScanRecords(prefix, after, limit, at))) {
      pairs.emplace_back(std::move(record.key), std::move(record.value));
    }
    return pairs;
  }

  Entries Log(std::string_view scope, Revision after, Revision through, size_t limit) {
    Entries entries;
    for (const LogEntry& entry : Must(store_->ReadLog(scope, after, through, limit))) {
      entries.emplace_back(entry.revision, entry.entry);
    }
    return entries;
  }

  std::filesystem::path folder_;
  std::unique_ptr<Store> store_;
};

struct BackEnd {
  std::string name;
  // The same folder stands for the same store, and a new folder for an empty one.
  std::function<absl::StatusOr<std::unique_ptr<Store>>(const std::filesystem::path&)> open;

  friend std::ostream& operator<<(std::ostream& out, const BackEnd& back_end) {
    return out << back_end.name;
  }
};

// What every back end has to do. One joins with INSTANTIATE_TEST_SUITE_P.
class StoreContract : public StoreFixture, public ::testing::WithParamInterface<BackEnd> {
 protected:
  void SetUp() override { Reopen(); }

  void Reopen() {
    store_.reset();
    store_ = Must(GetParam().open(folder_));
  }
};

}  // namespace pegbar::storage

#endif  // PEGBAR_TESTS_STORAGE_STORE_CONTRACT_H_
