#include "storage/postgres/postgres_store.h"

#include <gmock/gmock.h>

#include <future>

#include "absl/strings/str_cat.h"
#include "storage/postgres/schema.h"
#include "storage/postgres/turn.h"
#include "storage/sharing.h"
#include "tests/storage/store_contract.h"
#include "tests/support/postgres_server.h"

namespace pegbar::storage {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

testing::PostgresServer& Server() { return testing::PostgresServer::Get(); }

absl::StatusOr<std::unique_ptr<Store>> OpenFor(const std::filesystem::path& folder) {
  if (std::filesystem::create_directory(folder / "begun")) Server().Empty();
  return OpenPostgresStore(Server().url());
}

INSTANTIATE_TEST_SUITE_P(Databases, StoreContract, ::testing::Values(BackEnd{"Postgres", OpenFor}),
                         ::testing::PrintToStringParamName());

template <typename T>
std::string ErrorOf(const absl::StatusOr<T>& result) {
  return result.status().ToString();
}

class PostgresStore : public StoreFixture {
 protected:
  PostgresStore() { store_ = Must(OpenFor(folder_)); }

  static std::unique_ptr<Store> Another() { return Must(OpenPostgresStore(Server().url())); }

  // Ends the session that meets the condition, once there is one.
  static void EndSession(const std::string& condition) {
    const auto connection = Server().Connect();
    const std::string sql =
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE " + condition;
    while (Must(connection->Run(postgres::Batch().Add(sql.c_str()))).empty()) {
      absl::SleepFor(absl::Milliseconds(10));
    }
  }
};

TEST(PostgresUrlTest, ShowsNoPassword) {
  EXPECT_EQ(
      Must(PostgresUrl::Parse("postgres://ana:hunter2@a:1,[::1]:2/shots?sslpassword=x")).shown,
      "postgresql://ana@a:1,[::1]:2/shots");
  EXPECT_EQ(Must(PostgresUrl::Parse("postgresql://a/b?password=hunter2")).shown,
            "postgresql://a/b");
  for (const char* text : {"postgresql://ana:p@hunter2@a/b", "postgresql://ana:1/hunter2@a/b",
                           "postgresql://ana:hunter2%zz@a/b", "postgresql://ana:hunter2/b",
                           "postgresql://a/b?hunter2=1"}) {
    EXPECT_THAT(ErrorOf(PostgresUrl::Parse(text)),
                AllOf(HasSubstr("malformed"), Not(HasSubstr("hunter2"))));
  }
}

TEST_F(PostgresStore, RefusesANewerFormatEvenOnceItIsOpen) {
  Server().Run("UPDATE head SET format = 99");
  EXPECT_THAT(ErrorOf(OpenFor(folder_)), HasSubstr("newer format 99"));
  EXPECT_THAT(TryAppend({{}}).ToString(), HasSubstr("Upgrade this one"));
  EXPECT_EQ(Must(store_->Head()), 0);
}

TEST_F(PostgresStore, RefusesAnotherProgramsSchema) {
  Server().Run("DROP TABLE head");
  EXPECT_THAT(ErrorOf(OpenFor(folder_)), HasSubstr("not a Pegbar store"));
}

TEST_F(PostgresStore, MigratesAllTheWayOrNotAtAllAndKeepsABackup) {
  Write({{"a", "1"}});
  std::vector<const char*> steps(postgres::AllMigrations().begin(),
                                 postgres::AllMigrations().end());
  const auto migrate = [&] {
    const auto connection = Server().Connect();
    absl::Status status = connection->ExecuteScript("BEGIN");
    status.Update(Migrate(*connection, Server().url(), steps));
    status.Update(connection->ExecuteScript("COMMIT"));
    return status;
  };
  steps.push_back("CREATE TABLE later ()");
  steps.push_back("SELECT 1 / 0");
  EXPECT_THAT(migrate().ToString(), HasSubstr("nothing was changed"));
  EXPECT_EQ(Must(Another()->ReadRecord("a", 1)), "1");
  steps.pop_back();
  EXPECT_EQ(migrate(), absl::OkStatus());
  EXPECT_THAT(ErrorOf(OpenFor(folder_)), HasSubstr("newer format"));

  store_.reset();
  Server().Run(absl::StrCat("DROP SCHEMA pegbar CASCADE; ALTER SCHEMA pegbar_format_",
                            postgres::AllMigrations().size(), " RENAME TO pegbar"));
  store_ = Another();
  Write({{"a", "2"}});
  EXPECT_EQ(Must(store_->ReadRecord("a", 1)), "1");
  EXPECT_EQ(Must(store_->ReadRecord("a", 2)), "2");
}

TEST_F(PostgresStore, ReportsDamage) {
  Append(
      {{.entry = "e", .writes = {{"a", "1"}}, .chunks = {{"h", "h"}}, .items = {{"i", Item()}}}});
  ASSERT_TRUE(store_->PutLeased("l", "v", absl::Now(), absl::InfiniteDuration()).ok());
  Server().Run(R"sql(
      UPDATE log SET entry = 'x'; UPDATE record_versions SET value = 'x'; DELETE FROM record_keys;
      UPDATE chunks SET data = 'x'; UPDATE leases SET value = 'x'; UPDATE items SET summary = 'x')sql");
  for (const absl::Status& status :
       {store_->ReadLog("", 0, 1, 1).status(), store_->ReadRecord("a", 1).status(),
        store_->ReadLeased("l", absl::Now()).status(), store_->ReadItem("i").status(),
        store_->Search({}).status()}) {
    EXPECT_TRUE(absl::IsDataLoss(status)) << status;
  }
  std::vector<std::string> faults;
  const auto inspected = Must(InspectPostgresStore(
      Server().url(), {.hash = [](std::string_view data) { return std::string(data); },
                       .report = [&](std::string fault) { faults.push_back(std::move(fault)); }}));
  EXPECT_THAT(faults,
              ElementsAre(HasSubstr("log entry"), HasSubstr("record"), HasSubstr("chunk"),
                          HasSubstr("leased"), HasSubstr("item"), HasSubstr("list of keys")));
  Write({});
  EXPECT_EQ(Must(inspected->Head()), 1);
}

TEST_F(PostgresStore, HasErrorsInUtf8AndNoTimeLimitsWhateverTheDatabaseSets) {
  PostgresUrl url = Server().url();
  url.secret += "&options=-cclient_encoding%3DLATIN1%20-cidle_session_timeout%3D1h";
  const auto connection = Must(postgres::Connection::Open(url));
  EXPECT_THAT(connection->ExecuteScript("SELECT chr(233)::integer").ToString(), HasSubstr("é"));
  const char* limit = "SELECT current_setting('idle_session_timeout')";
  EXPECT_EQ(Must(connection->Run(postgres::Batch().Add(limit)))[0].Bytes(0), "0");
}

TEST_F(PostgresStore, LimitsTheSilenceOfATurnInsideATransactionToo) {
  postgres::Turn turn(Server().url());
  const postgres::Result limit = Must(turn.Take([](postgres::Batch& batch) {
    batch.Add("SELECT current_setting('idle_in_transaction_session_timeout')");
  }));
  turn.End();
  EXPECT_EQ(limit[0].Bytes(0), "10s");
}

TEST_F(PostgresStore, GoesOnAfterTheDatabaseCrashes) {
  Write({{"a", "1"}});
  Server().Crash();
  EXPECT_TRUE(absl::IsUnavailable(store_->Head().status()));
  const Commit commit;
  EXPECT_TRUE(absl::IsUnavailable(store_->Append(1, {&commit, 1})));
  Server().Start();
  Write({{"a", "2"}});
  EXPECT_EQ(Read("a", 1), "1");
  EXPECT_EQ(Read("a", 2), "2");
}

// A standby that never answers holds a commit after it is stored, and before it is acknowledged.
TEST_F(PostgresStore, FindsOutThatACommitWasStoredAfterItsSessionIsLost) {
  const auto set_standby = [&](const std::string& name) {
    Server().Run("ALTER SYSTEM SET synchronous_standby_names = '" + name + "'");
    Server().Run("SELECT pg_reload_conf()");
  };
  set_standby("absent");
  // Only a start makes sure that the setting is in force.
  Server().Crash();
  Server().Start();
  auto appended = std::async(std::launch::async, [&] { return TryAppend({{.entry = "once"}}); });
  EndSession("wait_event = 'SyncRep'");
  set_standby("");
  EXPECT_EQ(appended.get(), absl::OkStatus());
  EXPECT_EQ(Log("", 0, 9, kNoLimit), (Entries{{1, "once"}}));
}

TEST_F(PostgresStore, WritesNothingOnceItsTurnIsLost) {
  Must(store_->sharing()->TakeTurn());
  auto rival = std::async(std::launch::async, [] { return Another()->Head(); });
  EndSession("pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted)");
  EXPECT_EQ(Must(rival.get()), 0);
  EXPECT_THAT(TryAppend({{}}).ToString(), HasSubstr("Nothing was changed"));
  EXPECT_TRUE(absl::IsUnavailable(store_->PutLeased("lock", "", absl::Now(), absl::Hours(1))));
  store_->sharing()->EndTurn();
  Write({});
  EXPECT_EQ(Must(store_->Head()), 1);
}

TEST_F(PostgresStore, StopsIfTheDatabaseLosesACommitThatItSaw) {
  Append({{.entry = "lost"}});
  Server().Run("DELETE FROM log; UPDATE head SET revision = 0");
  const Commit other{.entry = "other"};
  ASSERT_TRUE(Another()->Append(0, {&other, 1}).ok());
  EXPECT_THAT(ErrorOf(store_->sharing()->Poll()), HasSubstr("no longer has revision 1"));
  EXPECT_TRUE(absl::IsUnavailable(TryAppend({{}})));
}

TEST_F(PostgresStore, TellsAnotherProcessWhatHasChanged) {
  const std::unique_ptr<Store> other = Another();
  Sharing& sharing = *other->sharing();
  ASSERT_TRUE(sharing.AwaitChange(absl::ZeroDuration()));
  Append({{.scopes = {"s", "t"}, .writes = {{"b1", ""}, {"i1", ""}, {"b2", ""}}}});
  while (!sharing.AwaitChange(absl::Seconds(1))) continue;
  const Outline outline = Must(sharing.ReadOutlines(0, 1)).at(0);
  EXPECT_EQ(outline.key_spaces, "bi");
  EXPECT_THAT(outline.scopes, ElementsAre("s", "t"));

  ASSERT_TRUE(store_->sharing()->Post("old", "1", absl::Hours(1)).ok());
  const SharedState before = Must(sharing.Poll());
  ASSERT_TRUE(store_->sharing()->Post("new", "2", absl::Hours(1)).ok());
  ASSERT_TRUE(store_->RemoveLeased("lock/a").ok());
  const SharedState after = Must(sharing.Poll());
  EXPECT_EQ(after.head, 1);
  EXPECT_THAT(after.leases, Contains(::testing::Key("lock")));
  EXPECT_GT(after.notices, before.notices);
  EXPECT_THAT(Must(sharing.ReadNotices(before.notices)),
              ElementsAre(::testing::Field(&Record::key, "new")));
}

}  // namespace
}  // namespace pegbar::storage
