#include "storage/sqlite/migrations.h"

#include <gmock/gmock.h>

#include "tests/storage/store_contract.h"

namespace pegbar::storage::sqlite {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Pair;

absl::Status Create(Connection& file) {
  return file.ExecuteScript("CREATE TABLE t (n); INSERT INTO t VALUES (5)");
}
absl::Status Double(Connection& file) { return file.ExecuteScript("UPDATE t SET n = 2 * n"); }
absl::Status AddOne(Connection& file) { return file.ExecuteScript("UPDATE t SET n = n + 1"); }
absl::Status FailHalfway(Connection& file) {
  return file.ExecuteScript("UPDATE t SET n = 0; UPDATE absent SET n = 0");
}

class Migrations : public StoreFixture {
 protected:
  absl::Status From(int64_t format, const std::vector<Migration>& migrations) {
    const std::filesystem::path file = folder_ / "library.db";
    return Migrate(*Must(Connection::Open(file, Connection::Access::kReadWrite)), file, format,
                   migrations);
  }

  // The file's format, and the number that it holds.
  std::pair<int64_t, int64_t> State(const char* name = "library.db") {
    const auto file = Must(Connection::Open(folder_ / name, Connection::Access::kReadOnly));
    return {Must(file->SelectInteger("PRAGMA user_version")),
            Must(file->SelectInteger("SELECT n FROM t"))};
  }

  int64_t FileCount() const {
    return std::distance(std::filesystem::directory_iterator(folder_), {});
  }
};

TEST_F(Migrations, ANewOrCurrentFileNeedsNoBackup) {
  ASSERT_EQ(From(0, {Create, Double}), absl::OkStatus());
  ASSERT_EQ(From(2, {Create, Double}), absl::OkStatus());
  EXPECT_THAT(State(), Pair(2, 10));
  EXPECT_EQ(FileCount(), 1);
}

TEST_F(Migrations, RunInOrderAfterOneBackup) {
  ASSERT_EQ(From(0, {Create}), absl::OkStatus());
  ASSERT_EQ(From(1, {Create, Double, AddOne}), absl::OkStatus());
  EXPECT_THAT(State(), Pair(3, 11));
  EXPECT_THAT(State("library-format-1.db"), Pair(1, 5));
  EXPECT_EQ(FileCount(), 2);
}

TEST_F(Migrations, OneThatFailsChangesNothingAndCanBeRetried) {
  ASSERT_EQ(From(0, {Create}), absl::OkStatus());
  EXPECT_THAT(From(1, {Create, Double, FailHalfway, AddOne}).ToString(),
              AllOf(HasSubstr("stays at format 2"), HasSubstr("absent")));
  EXPECT_THAT(State(), Pair(2, 10));
  ASSERT_EQ(From(2, {Create, Double, Double, AddOne}), absl::OkStatus());
  EXPECT_THAT(State(), Pair(4, 21));
  EXPECT_THAT(State("library-format-1.db"), Pair(1, 5));
}

TEST_F(Migrations, NoneRunsWithoutItsBackup) {
  ASSERT_EQ(From(0, {Create}), absl::OkStatus());
  std::filesystem::create_directory(folder_ / "library-format-1.db");
  EXPECT_THAT(From(1, {Create, Double}).ToString(), HasSubstr("could not be backed up"));
  EXPECT_THAT(State(), Pair(1, 5));
  EXPECT_EQ(FileCount(), 2);
}

}  // namespace
}  // namespace pegbar::storage::sqlite
