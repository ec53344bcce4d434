#include "storage/sqlite/sqlite_store.h"

#include <gmock/gmock.h>

#include <fstream>
#include <iterator>
#include <thread>

#include "storage/sqlite/connection.h"
#include "storage/sqlite/folder_lock.h"
#include "tests/storage/hooked_disk.h"
#include "tests/storage/store_contract.h"

namespace pegbar::storage {
namespace {

namespace fs = std::filesystem;
using sqlite::Connection;
using ::testing::AllOf;
using ::testing::HasSubstr;

INSTANTIATE_TEST_SUITE_P(BackEnds, StoreContract,
                         ::testing::Values(BackEnd{"Sqlite", OpenSqliteStore}),
                         ::testing::PrintToStringParamName());

class SqliteStore : public StoreFixture {
 protected:
  ~SqliteStore() override { store_.reset(); }

  fs::path File() const { return folder_ / "library.db"; }

  void Reopen() {
    store_.reset();
    store_ = Must(OpenSqliteStore(folder_));
  }

  // Closes the store and opens its file as another program would.
  std::unique_ptr<Connection> OpenDirectly() {
    store_.reset();
    return Must(Connection::Open(File(), Connection::Access::kReadWrite));
  }

  void Alter(const char* sql) { ASSERT_EQ(OpenDirectly()->ExecuteScript(sql), absl::OkStatus()); }

  std::string FileBytes() const {
    std::ifstream file(File(), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  void ExpectRefusedUntouched(const std::string& reason) {
    const std::string bytes = FileBytes();
    const absl::Status status = OpenSqliteStore(folder_).status();
    EXPECT_TRUE(absl::IsFailedPrecondition(status));
    EXPECT_THAT(status.ToString(), AllOf(HasSubstr(File().string()), HasSubstr(reason)));
    EXPECT_TRUE(FileBytes() == bytes);
  }

  HookedDisk disk_;
};

TEST_F(SqliteStore, CreatesItsFolder) {
  store_ = Must(OpenSqliteStore(folder_ / "a/b/"));
  EXPECT_TRUE(fs::exists(folder_ / "a/b/library.db"));
}

TEST_F(SqliteStore, NamesAFolderThatItCannotUse) {
  std::ofstream(folder_ / "file") << "text";
  for (const fs::path& folder : {folder_ / "file", folder_ / "file/below"}) {
    EXPECT_THAT(OpenSqliteStore(folder).status().ToString(), HasSubstr(folder.string()));
  }
}

TEST_F(SqliteStore, SaysWhyItCannotOpenItsFile) {
  fs::create_directory(File());
  EXPECT_THAT(OpenSqliteStore(folder_).status().ToString(), HasSubstr("Is a directory"));
}

TEST_F(SqliteStore, TakesNoFileNameForAUri) {
  const fs::path before = fs::current_path();
  fs::current_path(folder_);
  const absl::Status opened = Connection::Open("file:a", Connection::Access::kReadWrite).status();
  fs::current_path(before);
  EXPECT_EQ(opened, absl::OkStatus());
  EXPECT_TRUE(fs::exists(folder_ / "file:a"));
}

TEST(SyncFolder, TakesAFileSystemThatHasNoSuchSync) {
  EXPECT_EQ(sqlite::SyncFolder("/proc"), absl::OkStatus());
}

TEST_F(SqliteStore, KeepsOutASecondServer) {
  Reopen();
  EXPECT_THAT(OpenSqliteStore(folder_).status().ToString(),
              AllOf(HasSubstr(folder_.string()), HasSubstr("another server")));
  Write({{"a", "1"}});
  Reopen();
  EXPECT_EQ(Read("a", 1), "1");
}

TEST_F(SqliteStore, RefusesANewerFormat) {
  Reopen();
  Alter("PRAGMA user_version = 1000");
  ExpectRefusedUntouched("newer format 1000");
}

TEST_F(SqliteStore, AnInspectionSeesOneRevisionAndWritesNothing) {
  Reopen();
  Append({{.items = {{"k", Item{.name = "walk"}}}}});
  const auto inspected = Must(InspectSqliteStore(
      folder_, {.report = [](const std::string& fault) { ADD_FAILURE() << fault; }}));
  Append({{.items = {{"k", std::nullopt}}}});
  EXPECT_EQ(Must(inspected->Head()), 1);
  EXPECT_EQ(Must(inspected->Search({.text = "walk"})).total, 1);
  EXPECT_TRUE(absl::IsFailedPrecondition(inspected->Append(1, std::vector<Commit>(1))));
}

TEST_F(SqliteStore, RefusesAnotherProgramsDatabase) {
  Alter("CREATE TABLE recipes (name)");
  ExpectRefusedUntouched("not a Pegbar store");
  Alter("PRAGMA application_id = 7; PRAGMA user_version = 1");
  ExpectRefusedUntouched("not a Pegbar store");
}

TEST_F(SqliteStore, RefusesAFileThatIsNoDatabase) {
  for (const size_t size : {1, 20, 10'000}) {
    std::ofstream(File()) << std::string(size, 'x');
    ExpectRefusedUntouched("not a Pegbar store");
  }
}

TEST_F(SqliteStore, ReportsATruncatedFile) {
  Reopen();
  store_.reset();
  fs::resize_file(File(), 6000);
  EXPECT_TRUE(absl::IsDataLoss(OpenSqliteStore(folder_).status()));
}

TEST_F(SqliteStore, ReportsDamagedRecords) {
  Reopen();
  Write({{"a", "1"}, {"b", ""}, {"c", "3"}, {"d", "4"}, {"e", "5"}});
  Alter(R"sql(
      UPDATE record_versions SET value = x'32' WHERE key = x'61';
      UPDATE record_versions SET value = NULL WHERE key = x'62';
      UPDATE record_versions SET revision = 0 WHERE key = x'63';
      DELETE FROM record_versions WHERE key = x'64')sql");
  Reopen();
  for (const char* key : {"a", "b", "c"}) {
    EXPECT_TRUE(absl::IsDataLoss(store_->ReadRecord(key, 1).status())) << key;
  }
  for (const char* key : {"a", "b", "c", "d"}) {
    EXPECT_TRUE(absl::IsDataLoss(store_->ScanRecords(key, "", 9, 1).status())) << key;
  }
  EXPECT_EQ(Read("e", 1), "5");
}

TEST_F(SqliteStore, ReportsDamagedLogEntriesAndLeases) {
  Reopen();
  Append({{.request_id = "r", .entry = "1", .scopes = {"s"}}, {.entry = "2"}});
  ASSERT_TRUE(store_->PutLeased("k", "v", absl::UnixEpoch(), absl::Hours(1)).ok());
  Alter("UPDATE log SET entry = x'00' WHERE revision = 1; UPDATE leases SET value = x'00'");
  Reopen();
  EXPECT_TRUE(absl::IsDataLoss(store_->ReadLog("", 0, 2, 9).status()));
  EXPECT_TRUE(absl::IsDataLoss(store_->ReadLog("s", 0, 2, 9).status()));
  EXPECT_TRUE(absl::IsDataLoss(store_->FindRequest("r").status()));
  EXPECT_TRUE(absl::IsDataLoss(store_->ReadLeased("k", absl::UnixEpoch()).status()));
  EXPECT_EQ(Log("", 1, 2, 9), (Entries{{2, "2"}}));
}

TEST_F(SqliteStore, SyncsOnceBeforeAnAppendIsVisibleAndLetsReadsGoOn) {
  Reopen();
  Write({{"a", "old"}});
  int syncs = 0;
  disk_.before_sync = [&] {
    ++syncs;
    EXPECT_EQ(Must(store_->Head()), 1);
    EXPECT_EQ(Read("a", 9), "old");
    return SQLITE_OK;
  };
  Append(std::vector<Commit>(3, {.writes = {{"a", "new"}}}));
  disk_.before_sync = nullptr;
  EXPECT_EQ(syncs, 1);
}

TEST_F(SqliteStore, GoesOnAfterTheDiskFillsAtAnyWrite) {
  Reopen();
  for (const int fault : {SQLITE_FULL, SQLITE_IOERR_WRITE}) {
    const Revision head = Must(store_->Head());
    const std::string key = std::to_string(fault);
    int allowed = 0;
    for (;; ++allowed) {
      disk_.before_write = [fault, left = allowed]() mutable {
        return left-- > 0 ? SQLITE_OK : fault;
      };
      const absl::Status status = TryAppend({{.writes = {{key, std::string(9000, 'v')}}}});
      disk_.before_write = nullptr;
      if (status.ok()) break;
      ASSERT_TRUE(fault == SQLITE_FULL ? absl::IsResourceExhausted(status)
                                       : absl::IsUnavailable(status))
          << status;
      ASSERT_EQ(Read(key, head + 1), std::nullopt);
      ASSERT_LT(allowed, 100) << status;
    }
    EXPECT_GT(allowed, 4);
    Reopen();
    EXPECT_EQ(Must(store_->Head()), head + 1);
  }
}

TEST_F(SqliteStore, StopsWritingAfterAFailedSync) {
  Reopen();
  Write({{"a", "1"}});
  disk_.before_sync = [] { return SQLITE_IOERR_FSYNC; };
  EXPECT_TRUE(absl::IsUnavailable(TryAppend({{.writes = {{"a", "2"}}}})));
  disk_.before_sync = nullptr;
  EXPECT_THAT(TryAppend({{}}).ToString(), HasSubstr("Writing has stopped"));
  EXPECT_FALSE(store_->CheckWritable().ok());
  EXPECT_FALSE(store_->PutChunks(std::vector<Chunk>{{"h", "data"}}).ok());
  EXPECT_FALSE(store_->PutLeased("k", "v", absl::UnixEpoch(), absl::Hours(1)).ok());
  EXPECT_EQ(Read("a", 1), "1");
  Reopen();
  EXPECT_TRUE(TryAppend({{}}).ok());
}

TEST_F(SqliteStore, FreesExpiredLeases) {
  Reopen();
  const auto put = [&](int number, int second) {
    const absl::Time now = absl::FromUnixSeconds(second);
    ASSERT_TRUE(store_->PutLeased(std::to_string(number), "v", now, absl::Seconds(5)).ok());
  };
  for (int i = 0; i < 10; ++i) put(i, 0);
  for (int i = 10; i < 15; ++i) put(i, 5);
  EXPECT_EQ(Must(OpenDirectly()->SelectInteger("SELECT count(*) FROM leases")), 5);
}

TEST_F(SqliteStore, BoundsItsLogUnderOverlappingReads) {
  Reopen();
  std::vector<RecordWrite> writes;
  writes.reserve(20'000);
  for (int i = 0; i < 20'000; ++i) writes.push_back({std::to_string(i), "v"});
  Write(writes);
  const auto read = [&](const std::stop_token& stop) {
    while (!stop.stop_requested()) Must(store_->ScanRecords("", "", kNoLimit, 1));
  };
  const std::jthread readers[] = {std::jthread(read), std::jthread(read), std::jthread(read)};
  const std::string value(1 << 20, 'v');
  for (int i = 0; i < 40; ++i) {
    ASSERT_TRUE(
        store_->PutLeased(std::to_string(i), value, absl::UnixEpoch(), absl::Hours(1)).ok());
    ASSERT_LT(fs::file_size(folder_ / "library.db-wal"), 20 << 20);
  }
}

TEST_F(SqliteStore, ShrinksItsLogAfterALargeCommit) {
  Reopen();
  Write({{"large", std::string(24 << 20, 'v')}});
  Write({});
  EXPECT_LE(fs::file_size(folder_ / "library.db-wal"), 16 << 20);
}

}  // namespace
}  // namespace pegbar::storage
