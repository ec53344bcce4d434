#include <csignal>
#include <numbers>
#include <thread>

#include "tests/e2e/cpp/server_test_base.h"
#include "tests/support/shared_files.h"

namespace pegbar::client {
namespace {

class MainJob : public ServerTestBase {
 protected:
  void RunOn(const std::filesystem::path& file) {
    const std::string clip = Must(client().Import({file})).animations(0).name();
    const v1::PoseQuery query = PoseOf(clip);
    GhostStream stream = Connect({.author = "watcher"}).StreamGhosts(GhostsAround(query, 10, 2, 2));
    const GhostSet before = Must(stream.Next(kPatience)).value();
    EXPECT_THAT(before.frames(), ::testing::ElementsAre(8, 9, 11, 12));

    Edits edits;
    edits.CreateLayer(clip, "wave", v1::MIX_MODE_COMBINE)
        .SetKey(ChannelAt(clip, "wave", JointPath("LeftArm", "rotation_euler")), 10,
                {0, 0, std::numbers::pi_v<float> / 2});
    const int64_t revision = Must(client().Commit(edits)).revision();

    // A quarter turn about the arm's own z takes its x axis to where its y axis was.
    const GhostSet after = Must(stream.Next(kPatience)).value();
    EXPECT_EQ(after.revision(), revision);
    const int arm = after.layout().Find("LeftArm").value();
    const int hand = after.layout().Find("LeftHand").value();
    EXPECT_TRUE(after.Matrix(0, arm).col(0).isApprox(before.Matrix(0, arm).col(1), 1e-4));
    EXPECT_GT((after.Position(0, hand) - before.Position(0, hand)).norm(), 1);
    EXPECT_TRUE(after.Matrix(0, 0).isApprox(before.Matrix(0, 0)));

    const Poses saved = Must(client().Evaluate(query, OverFrames(0, 20, 0.5)));
    StopServer(SIGKILL);
    StartServer();
    EXPECT_EQ(Must(stream.Next(kPatience)).value().values(), after.values());
    const Poses restored = Must(client().Evaluate(query, OverFrames(0, 20, 0.5)));
    EXPECT_EQ(restored.revision(), revision);
    ASSERT_EQ(restored.size(), 41);
    EXPECT_EQ(restored.values(), saved.values());
  }
};

TEST_F(MainJob, OnASmallClip) { RunOn(WriteReach()); }

TEST_F(MainJob, OnMotionCapture) {
  SKIP_WITHOUT_SHARED();
  RunOn(pegbar::testing::SharedFolder() / "files/bvh/cmu_02_01_walk.bvh");
}

using Connections = ServerTestBase;

TEST_F(Connections, AMissingServerIsNamedAndARestartedOneIsFoundAgain) {
  const Client hasty = Connect({.retry_for = absl::ZeroDuration()});
  const Client patient = Connect({.retry_for = kPatience});
  Must(patient.ListDataBlocks());
  StopServer(SIGKILL);
  const absl::Status status = hasty.ListDataBlocks().status();
  EXPECT_TRUE(absl::IsUnavailable(status));
  EXPECT_EQ(ReasonOf(status), v1::ERROR_REASON_UNSPECIFIED);
  EXPECT_THAT(std::string(status.message()), ::testing::HasSubstr("answers at 127.0.0.1:"));

  std::jthread caller([&] { EXPECT_TRUE(patient.Commit(Edits().CreateAnimation("late")).ok()); });
  StartServer();
  caller.join();
  EXPECT_EQ(Must(patient.ListDataBlocks()).items.size(), 1);
}

TEST_F(Connections, TheAuthorIsTheLoginNameUnlessAnotherIsGiven) {
  unsetenv("PEGBAR_USER");
  setenv("LOGNAME", "ana", 1);
  EXPECT_EQ(Must(Client({.address = address()}).GetCaller()).user(), "ana");
  setenv("PEGBAR_USER", "bea", 1);
  EXPECT_EQ(Must(Client({.address = address()}).GetCaller()).user(), "bea");
  unsetenv("PEGBAR_USER");
}

TEST_F(Connections, AProxyInTheEnvironmentIsIgnoredUnlessAskedFor) {
  // The server itself stands in for a proxy that does not work.
  setenv("grpc_proxy", ("http://" + address()).c_str(), 1);
  setenv("no_grpc_proxy", "", 1);
  EXPECT_TRUE(Connect().ListDataBlocks().ok());
  const Client proxied = Connect({.retry_for = absl::ZeroDuration(), .use_proxy = true});
  EXPECT_FALSE(proxied.ListDataBlocks().ok());
  unsetenv("grpc_proxy");
  unsetenv("no_grpc_proxy");
}

}  // namespace
}  // namespace pegbar::client
