#include "tests/storage/store_contract.h"

#include <algorithm>
#include <atomic>
#include <random>
#include <thread>

namespace pegbar::storage {
namespace {

using namespace std::string_literals;
using std::nullopt;

TEST_P(StoreContract, StartsEmpty) {
  EXPECT_EQ(Must(store_->Head()), 0);
  EXPECT_EQ(Read("a", 0), nullopt);
  EXPECT_EQ(Scan("", "", kNoLimit, 0), Pairs());
  EXPECT_EQ(Log("", 0, 9, kNoLimit), Entries());
  EXPECT_EQ(Must(store_->LastChange("s", 9)), 0);
  EXPECT_EQ(Must(store_->ReadChunk("h")), nullopt);
}

TEST_P(StoreContract, ReadsTheLogBackwards) {
  Append({{.scopes = {"s"}}, {}, {.scopes = {"s"}}, {.scopes = {"s"}}});
  const auto revisions = [&](std::string_view scope, Revision through, size_t limit) {
    std::vector<Revision> found;
    for (const LogEntry& entry : Must(store_->ReadLogBack(scope, through, limit)))
      found.push_back(entry.revision);
    return found;
  };
  EXPECT_EQ(revisions("", 3, 2), (std::vector<Revision>{3, 2}));
  EXPECT_EQ(revisions("s", 3, kNoLimit), (std::vector<Revision>{3, 1}));
}

TEST_P(StoreContract, ScansAndRemovesLeases) {
  const absl::Time now = absl::FromUnixSeconds(1000);
  for (const char* key : {"a/2", "a/1", "a/gone", "b/1"})
    ASSERT_TRUE(store_->PutLeased(key, "v", now, absl::InfiniteDuration()).ok());
  ASSERT_TRUE(store_->PutLeased("a/brief", "v", now, absl::Seconds(1)).ok());
  ASSERT_TRUE(store_->RemoveLeased("a/gone").ok());
  Reopen();
  std::vector<std::string> keys;
  for (const Record& lease : Must(store_->ScanLeased("a/", now + absl::Seconds(1))))
    keys.push_back(lease.key);
  EXPECT_EQ(keys, (std::vector<std::string>{"a/1", "a/2"}));
}

TEST_P(StoreContract, RemovesOldVersionsAndChunksButNeverTheLatestVersion) {
  const std::string data(40, 'd');
  Append({{.writes = {{"a", "1"}}, .chunks = {{"x", data}, {"y", data}}},
          {.writes = {{"a", "2"}}},
          {.writes = {{"a", "3"}}}});
  const std::vector<RecordVersion> versions = Must(store_->ScanVersions(0));
  ASSERT_EQ(versions.size(), 3);
  EXPECT_EQ(std::pair(versions[1].from, versions[1].until), (std::pair<Revision, Revision>(2, 3)));
  EXPECT_EQ(versions[2].until, kNoEnd);
  ASSERT_TRUE(store_->RemoveVersions(std::vector{versions[1].position, versions[2].position}).ok());
  EXPECT_EQ(Must(store_->ScanVersions(versions[0].position)).size(), 1);
  EXPECT_EQ(Read("a", 1), "1");
  EXPECT_EQ(Read("a", 3), "3");
  ASSERT_TRUE(store_->RemoveChunks(std::vector{"x"s}).ok());
  const std::vector<ChunkStub> chunks = Must(store_->ScanChunks(0));
  ASSERT_EQ(chunks.size(), 1);
  EXPECT_EQ(std::tie(chunks[0].hash, chunks[0].size, chunks[0].start),
            std::tuple("y"s, int64_t{40}, data.substr(0, kChunkStubBytes)));
}

TEST_P(StoreContract, KeepsEveryVersionOfARecord) {
  Append({{.writes = {{"a", "one"}}}, {}, {.writes = {{"a", nullopt}}}, {.writes = {{"a", ""}}}});
  Reopen();
  EXPECT_EQ(Must(store_->Head()), 4);
  EXPECT_EQ(Read("a", 0), nullopt);
  EXPECT_EQ(Read("a", 1), "one");
  EXPECT_EQ(Read("a", 2), "one");
  EXPECT_EQ(Read("a", 3), nullopt);
  EXPECT_EQ(Read("a", 4), "");
}

TEST_P(StoreContract, ScansCountOnlyLiveRecords) {
  Write({{"a", "0"}, {"b1", "1"}, {"b2", "2"}, {"b3", "3"}, {"c", "4"}});
  Write({{"b0", "new"}, {"b1", nullopt}});
  EXPECT_EQ(Scan("b", "", 2, 1), (Pairs{{"b1", "1"}, {"b2", "2"}}));
  EXPECT_EQ(Scan("b", "", 2, 2), (Pairs{{"b0", "new"}, {"b2", "2"}}));
  EXPECT_EQ(Scan("b", "b2", kNoLimit, 2), (Pairs{{"b3", "3"}}));
  EXPECT_EQ(Scan("b", "", 0, 2), Pairs());
}

TEST_P(StoreContract, KeysAreBytes) {
  Write({{"", "empty"},
         {"a", "\0"s},
         {"a\0"s, "1"},
         {"a\0b"s, "2"},
         {"a\xff", "3"},
         {"b", "4"},
         {"\xff", "5"},
         {"\xff\xff\0"s, "6"}});
  EXPECT_EQ(Read({}, 1), "empty");
  EXPECT_EQ(Read("a", 1), "\0"s);
  EXPECT_EQ(Scan("a\0"s, "", kNoLimit, 1), (Pairs{{"a\0"s, "1"}, {"a\0b"s, "2"}}));
  EXPECT_EQ(Scan("a", "a", 1, 1), (Pairs{{"a\0"s, "1"}}));
  EXPECT_EQ(Scan("a\xff", "", kNoLimit, 1), (Pairs{{"a\xff", "3"}}));
  EXPECT_EQ(Scan("\xff", "", kNoLimit, 1), (Pairs{{"\xff", "5"}, {"\xff\xff\0"s, "6"}}));
}

TEST_P(StoreContract, LongKeysWithOneStartKeepTheirOrder) {
  std::mt19937 random(1);
  std::string start(5000, '\0');
  for (char& byte : start) byte = static_cast<char>(random());
  Pairs all;
  for (const char* end : {"", "a", "b", "c", "d", "e"}) {
    Write({{start + end, end}});
    all.emplace_back(start + end, end);
  }
  EXPECT_TRUE(Scan("", "", kNoLimit, 6) == all);
  EXPECT_TRUE(Scan(start, start + "a", 2, 6) == Pairs(all.begin() + 2, all.begin() + 4));
  EXPECT_TRUE(Scan(start + "b", "", kNoLimit, 6) == Pairs{all[2]});
  EXPECT_EQ(Read(start + "c", 6), "c");
}

TEST_P(StoreContract, ListsTheLogByScope) {
  Append({{.entry = "1", .scopes = {"x"}}, {.entry = "2", .scopes = {"x", "y"}}, {.entry = "3"}});
  EXPECT_EQ(Log("", 1, 3, kNoLimit), (Entries{{2, "2"}, {3, "3"}}));
  EXPECT_EQ(Log("x", 0, 3, 1), (Entries{{1, "1"}}));
  EXPECT_EQ(Log("y", 0, 1, kNoLimit), Entries());
  EXPECT_EQ(Must(store_->LastChange("x", 3)), 2);
  EXPECT_EQ(Must(store_->LastChange("y", 1)), 0);
}

TEST_P(StoreContract, RefusesAWrongHead) {
  Write({});
  const std::vector<Commit> commits(1);
  EXPECT_TRUE(absl::IsAborted(store_->Append(0, commits)));
  EXPECT_TRUE(absl::IsAborted(store_->Append(2, commits)));
  EXPECT_EQ(Must(store_->Head()), 1);
}

TEST_P(StoreContract, ATakenRequestIdFailsTheWholeAppend) {
  Append({{.request_id = "r\0"s, .entry = "first"}, {}, {}});
  const Commit other = {.request_id = "r", .writes = {{"a", "1"}}, .chunks = {{"h", "data"}}};
  EXPECT_TRUE(absl::IsAlreadyExists(TryAppend({other, {.request_id = "r\0"s}})));
  EXPECT_TRUE(absl::IsAlreadyExists(TryAppend({other, other})));
  EXPECT_EQ(Must(store_->Head()), 3);
  EXPECT_EQ(Read("a", 9), nullopt);
  EXPECT_EQ(Must(store_->ReadChunk("h")), nullopt);
  EXPECT_FALSE(Must(store_->FindRequest("r")));
  EXPECT_FALSE(Must(store_->FindRequest("")));
  EXPECT_EQ(Must(store_->FindRequest("r\0"s)).value().entry, "first");
  Append({other});
  EXPECT_EQ(Must(store_->FindRequest("r")).value().revision, 4);
}

TEST_P(StoreContract, KeepsTheFirstChunkOfAHash) {
  const std::string large(16 << 10, '\xff');
  std::vector<Chunk> chunks = {{"\0"s, {}}};
  for (int i = 0; i < 100; ++i) chunks.push_back({std::to_string(i), large});
  ASSERT_TRUE(store_->PutChunks(chunks).ok());
  EXPECT_EQ(Must(store_->Head()), 0);
  Append({{.chunks = {{"7", "other"}, {"new", "data"}}}});
  Reopen();
  for (const Chunk& chunk : chunks) EXPECT_TRUE(Must(store_->ReadChunk(chunk.hash)) == chunk.data);
  EXPECT_EQ(Must(store_->ReadChunk("new")), "data");
}

TEST_P(StoreContract, LeasedValuesExpire) {
  const absl::Time now = absl::FromUnixSeconds(1000);
  const std::string large(2 << 20, 'x');
  ASSERT_TRUE(store_->PutLeased("a", "old", now, absl::Hours(1)).ok());
  ASSERT_TRUE(store_->PutLeased("a", large, now, absl::Seconds(10)).ok());
  ASSERT_TRUE(store_->PutLeased("b", "", now, absl::InfiniteDuration()).ok());
  Reopen();
  EXPECT_TRUE(Must(store_->ReadLeased("a", now + absl::Seconds(9))) == large);
  EXPECT_FALSE(Must(store_->ReadLeased("a", now + absl::Seconds(10))));
  EXPECT_EQ(Must(store_->ReadLeased("b", now + absl::Hours(1e6))), "");
  EXPECT_EQ(Must(store_->Head()), 0);
}

// Each commit writes its own revision into two records. Two writers race for every revision.
TEST_P(StoreContract, ReadersSeeWholeCommitsDuringWrites) {
  constexpr Revision kLast = 100;
  const auto write = [&] {
    for (Revision head; (head = Must(store_->Head())) < kLast;) {
      const std::string next = std::to_string(head + 1);
      const Commit commit = {.entry = next, .writes = {{"a", next}, {"b", next}}};
      const absl::Status status = store_->Append(head, {&commit, 1});
      ASSERT_TRUE(status.ok() || absl::IsAborted(status)) << status;
    }
  };
  const auto read = [&](const std::stop_token& stop) {
    for (Revision seen = 1; !stop.stop_requested();) {
      const Revision head = Must(store_->Head());
      if (head == 0) continue;
      ASSERT_GE(head, std::exchange(seen, head));
      const std::string text = std::to_string(head);
      ASSERT_EQ(Scan("", "", kNoLimit, head), (Pairs{{"a", text}, {"b", text}}));
      ASSERT_EQ(Log("", head - 1, head, 1), (Entries{{head, text}}));
    }
  };
  const std::jthread readers[] = {std::jthread(read), std::jthread(read)};
  std::jthread rival(write);
  write();
  rival.join();
  EXPECT_EQ(Must(store_->Head()), kLast);
}

TEST_P(StoreContract, AppendGetsItsTurnDuringPutChunks) {
  const std::string data(16 << 10, 'x');
  std::vector<Chunk> chunks;
  chunks.reserve(2000);
  for (int i = 0; i < 2000; ++i) chunks.push_back({std::to_string(i), data});
  std::atomic<bool> done = false;
  const std::jthread upload([&] {
    EXPECT_TRUE(store_->PutChunks(chunks).ok());
    done = true;
  });
  while (!done && !Must(store_->ReadChunk("0"))) std::this_thread::yield();
  Write({});
  EXPECT_FALSE(Must(store_->ReadChunk(chunks.back().hash)));
}

TEST_P(StoreContract, FindsOneVersionAmongMany) {
  std::vector<Commit> commits(5000, {.scopes = {"busy"}});
  for (size_t i = 0; i < commits.size(); ++i) commits[i].writes = {{"busy", std::to_string(i + 1)}};
  Append(commits);
  for (const Revision at : {1, 2500, 5000}) {
    EXPECT_EQ(Read("busy", at), std::to_string(at));
    EXPECT_EQ(Scan("busy", "", kNoLimit, at), Pairs({{"busy", std::to_string(at)}}));
    EXPECT_EQ(Must(store_->LastChange("busy", at)), at);
  }
}

}  // namespace
}  // namespace pegbar::storage
