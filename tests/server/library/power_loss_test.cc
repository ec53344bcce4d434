// Writers commit while the disk makes errors and then loses its power. PEGBAR_CRASHES says how
// often.

#include <spdlog/spdlog.h>

#include <array>
#include <cstdlib>
#include <set>
#include <thread>

#include "absl/strings/numbers.h"
#include "server/library/pruning.h"
#include "tests/server/library/failing_disk.h"
#include "tests/server/library/scratch_library.h"

namespace pegbar::library {
namespace {

using model::Text;
using testing::FailingDisk;
using ::testing::IsEmpty;
using testing::Must;

constexpr int kWriters = 3;
constexpr int kCrashesOfStore = 10;

struct Writer {
  std::string name;
  int next = 0;
  std::set<int> acknowledged;
  std::set<int> in_doubt;

  // Keys that frame of two channels, and at times rewrites a long one.
  v1::CommitRequest Request(int frame) const {
    const std::string key = Text("frames: ", frame, " values: 1");
    v1::CommitRequest request = testing::CommitOf(
        {testing::SetKeys("base", name + "a", key), testing::SetKeys("base", name + "b", key),
         testing::SetKeys("base", name + "long", "first_frame: 0 values: 0")});
    for (int i = 0; frame % 5 == 0 && i < 2'000; ++i) {
      request.mutable_edits(2)->mutable_set_keys()->mutable_keys()->add_values(
          static_cast<float>((i * i + frame) % 1009));
    }
    request.set_request_id(Text(frame));
    return request;
  }

  void WriteUntilFailure(Library& library, FailingDisk& disk) {
    for (int failures = 0; disk.has_power() && failures < 4; ++next) {
      const absl::Status status = library.Commit({name}, Request(next)).status();
      (status.ok() ? acknowledged : in_doubt).insert(next);
      failures += status.ok() ? 0 : 1;
    }
  }

  std::set<int> Stored(const Library& library, const std::string& channel) const {
    std::set<int> frames;
    for (const auto& [frame, value] :
         testing::Points(testing::KeysOf(library.Head(), "base", name + channel))) {
      frames.insert(static_cast<int>(frame));
    }
    return frames;
  }
};

class Studio {
 public:
  explicit Studio(unsigned seed) : random_(seed) {
    Must(Must(Library::Open(folder_))->Commit({"ana"}, testing::CommitOf(testing::NewShot())));
    for (int i = 0; i < kWriters; ++i) writers_[i].name = Text("w", i);
  }
  ~Studio() { std::filesystem::remove_all(folder_); }

  // Opening recovers from the crash before, and may be what the power loss interrupts.
  void Crash(bool honours_syncs) {
    FailingDisk disk(random_());
    const int operations = static_cast<int>(random_() % (random_() % 2 == 0 ? 400 : 5'000));
    disk.Start({honours_syncs ? operations : 2'000, random_() % 2 == 0 ? 0 : 0.002, honours_syncs});
    const bool prunes = random_() % 4 == 0;
    if (auto opened = Library::Open(folder_); opened.ok()) {
      Library& library = **opened;
      {
        std::vector<std::jthread> threads;
        threads.reserve(writers_.size());
        for (Writer& writer : writers_)
          threads.emplace_back([&] { writer.WriteUntilFailure(library, disk); });
        v1::PruneHistoryRequest request;
        request.set_from_revision(library.Head().revision());
        if (prunes) PruneHistory(library, {"admin"}, request).IgnoreError();
      }
      disk.CutPower();
    }
    disk.Recover();
  }

  // What is wrong with a copy, so that the next crash finds the store as this one left it.
  std::vector<std::string> Faults() {
    const std::filesystem::path copy = testing::ScratchFolder("recovered");
    std::filesystem::remove_all(copy);
    std::filesystem::copy(folder_, copy);
    std::vector<std::string> faults;
    try {
      faults = FaultsIn(copy);
    } catch (const std::runtime_error& error) {
      faults = {error.what()};
    }
    std::filesystem::remove_all(copy);
    return faults;
  }

  size_t acknowledged() const {
    size_t count = 0;
    for (const Writer& writer : writers_) count += writer.acknowledged.size();
    return count;
  }

 private:
  std::vector<std::string> FaultsIn(const std::filesystem::path& folder) {
    std::vector<std::string> faults = Must(CheckStore(folder)).faults;
    const std::unique_ptr<Library> library = Must(Library::Open(folder));
    for (Writer& writer : writers_) {
      const std::set<int> stored = writer.Stored(*library, "a");
      if (stored != writer.Stored(*library, "b")) faults.emplace_back("a commit is there in part");
      if (!std::ranges::includes(stored, writer.acknowledged))
        faults.emplace_back("an acknowledged commit is lost");
      // A retry applies exactly if the first attempt did not.
      for (const int frame : std::exchange(writer.in_doubt, {})) {
        const model::Revision head = library->Head().revision();
        const bool applied =
            Must(library->Commit({writer.name}, writer.Request(frame))).revision() > head;
        if (applied == stored.contains(frame)) faults.emplace_back("a retry did not apply once");
      }
    }
    return faults;
  }

  const std::filesystem::path folder_ = testing::ScratchFolder("crashing");
  std::mt19937 random_;
  std::array<Writer, kWriters> writers_;
};

TEST(PowerLoss, LosesNothingThatWasAcknowledged) {
  spdlog::set_level(spdlog::level::off);
  int crashes = 20;
  if (const char* asked = std::getenv("PEGBAR_CRASHES")) {  // NOLINT(concurrency-mt-unsafe)
    ASSERT_TRUE(absl::SimpleAtoi(asked, &crashes));
  }
  size_t acknowledged = 0;
  for (int seed = 0; seed * kCrashesOfStore < crashes; ++seed) {
    Studio studio(seed);
    for (int crash = 0; crash < kCrashesOfStore; ++crash) {
      studio.Crash(/*honours_syncs=*/true);
      ASSERT_THAT(studio.Faults(), IsEmpty()) << "seed " << seed << ", crash " << crash;
    }
    acknowledged += studio.acknowledged();
  }
  EXPECT_GT(acknowledged, crashes);
  std::cout << crashes << " crashes, " << acknowledged << " acknowledged commits\n";
}

TEST(PowerLoss, IsNoticedOnADiskThatIgnoresSyncs) {
  bool noticed = false;
  for (unsigned seed = 0; seed < 30 && !noticed; ++seed) {
    Studio studio(seed);
    studio.Crash(/*honours_syncs=*/false);
    noticed = !studio.Faults().empty();
  }
  EXPECT_TRUE(noticed);
}

}  // namespace
}  // namespace pegbar::library
