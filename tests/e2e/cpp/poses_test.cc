#include <thread>

#include "absl/time/clock.h"
#include "tests/e2e/cpp/server_test_base.h"

namespace pegbar::client {
namespace {

using Eigen::Vector3f;
using testing::ElementsAre;

class Reach : public ServerTestBase {
 protected:
  void SetUp() override {
    ServerTestBase::SetUp();
    ImportReach();
  }

  // Lifts the whole of "reach" on a new layer, and returns the revision.
  int64_t Lift(const std::string& layer, float height) const {
    Edits edits;
    edits.CreateLayer("reach", layer, v1::MIX_MODE_COMBINE)
        .SetKey(ChannelAt("reach", layer, JointPath("Hips", "location")), 0, {0, height, 0});
    return Must(client().Commit(edits)).revision();
  }
};
using Evaluation = Reach;
using Ghosts = Reach;

GhostSet NextSet(GhostStream& stream) { return Must(stream.Next(kPatience)).value(); }

TEST_F(Evaluation, EachFormatMapsOntoTheReply) {
  for (const auto format : {v1::POSE_FORMAT_WORLD_MATRICES, v1::POSE_FORMAT_WORLD_POSITIONS}) {
    const Poses poses = Must(client().Evaluate(PoseOf("reach", format), AtFrames({7, 2.5})));
    EXPECT_THAT(poses.frames(), ElementsAre(7, 2.5));
    EXPECT_TRUE(poses.Position(1, 2).isApprox(Vector3f(5.5, 2, 0)));
    EXPECT_EQ(poses.Components(1, 0).data(), poses.values().row(1).data());
  }

  const Poses matrices = Must(client().Evaluate(PoseOf("reach"), AtSeconds({0.2})));
  Poses::Affine expected;
  expected << 1, 0, 0, 5, 0, 1, 0, 2, 0, 0, 1, 0;
  EXPECT_TRUE(matrices.Matrix(0, 1).isApprox(expected));
  EXPECT_EQ(matrices.layout().Find("Tail"), std::nullopt);

  const Poses local =
      Must(client().Evaluate(PoseOf("reach", v1::POSE_FORMAT_LOCAL_TRANSFORMS, {"Hips"}), 4));
  EXPECT_THAT(local.Components(0, 0), ElementsAre(4, 0, 0, 1, 0, 0, 0, 1, 1, 1));
}

TEST_F(Evaluation, ARememberedLayoutIsSharedUntilItChanges) {
  const v1::PoseQuery query = PoseOf("reach", v1::POSE_FORMAT_PROPERTY_VALUES);
  const Poses first = Must(client().Evaluate(query, 1));
  EXPECT_EQ(&Must(client().Evaluate(query, 2)).layout(), &first.layout());
  EXPECT_EQ(&Must(client().GetGhosts(GhostsAround(query, 5, 1, 1))).layout(), &first.layout());

  Must(client().Commit(Edits().SetKey(ChannelAt("reach", "", R"(["tint"])"), 0, {7, 8})));
  const Poses second = Must(client().Evaluate(query, 3));
  EXPECT_EQ(second.layout().target_count(), first.layout().target_count() + 1);
  EXPECT_THAT(second.Components(0, second.layout().Find(R"(["tint"])").value()), ElementsAre(7, 8));
}

TEST_F(Evaluation, AReplyPastTheMessageLimitComesWhole) {
  Lift("up", 1);
  const Poses poses =
      Must(client().Evaluate(PoseOf("reach"), OverFrames(0, 20, 1.0 / 2048), AtRevision(1)));
  ASSERT_EQ(poses.size(), 20 * 2048 + 1);
  ASSERT_GT(poses.values().size() * sizeof(float), 4 << 20);
  for (int pose = 0; pose < poses.size(); ++pose) {
    ASSERT_EQ(poses.frames()[pose], pose / 2048.0);
    ASSERT_TRUE(poses.Position(pose, 1).isApprox(Vector3f(pose / 2048.0, 2, 0))) << pose;
  }
}

TEST_F(Evaluation, AStreamGivesEveryPoseInOrderAndOutlivesItsClient) {
  PoseStream stream = Must(Connect().StreamPoses(PoseOf("reach"), OverFrames(0, 49'999)));
  EXPECT_EQ(stream.total_count(), 50'000);
  EXPECT_EQ(stream.layout().target_count(), 3);
  int count = 0;
  while (const auto batch = Must(stream.Next())) {
    EXPECT_EQ(batch->frames().front(), count);
    count += batch->size();
  }
  EXPECT_EQ(count, 50'000);
  EXPECT_FALSE(Must(stream.Next()).has_value());
}

TEST_F(Evaluation, AStreamCanBeDroppedHalfWay) {
  {
    PoseStream stream = Must(client().StreamPoses(PoseOf("reach"), OverFrames(0, 9e7)));
    EXPECT_TRUE(Must(stream.Next()).has_value());
  }
  EXPECT_TRUE(client().Evaluate(PoseOf("reach"), 0).ok());
}

TEST_F(Evaluation, EveryWayOfAskingGivesTheReasonForARefusal) {
  const v1::PoseQuery query = PoseOf("nothing");
  const v1::GhostQuery ghosts = GhostsAround(query, 0, 1, 1);
  EXPECT_EQ(Refusal(client().Evaluate(query, 0)), v1::ERROR_REASON_NOT_FOUND);
  EXPECT_EQ(Refusal(client().StreamPoses(query, AtFrames({0}))), v1::ERROR_REASON_NOT_FOUND);
  EXPECT_EQ(Refusal(client().GetGhosts(ghosts)), v1::ERROR_REASON_NOT_FOUND);
  GhostStream stream = client().StreamGhosts(ghosts);
  EXPECT_EQ(Refusal(stream.Next(kPatience)), v1::ERROR_REASON_NOT_FOUND);
  stream.MovePlayhead(1);
  EXPECT_EQ(Refusal(stream.Next(kPatience)), v1::ERROR_REASON_NOT_FOUND);
}

TEST_F(Ghosts, FollowThePlayheadAndTheQuery) {
  GhostStream stream = client().StreamGhosts(GhostsAround(PoseOf("reach"), 10, 1, 2, 2));
  EXPECT_THAT(NextSet(stream).frames(), ElementsAre(8, 12, 14));
  EXPECT_FALSE(Must(stream.Next(absl::Milliseconds(20))).has_value());

  stream.MovePlayhead(5);
  const GhostSet moved = NextSet(stream);
  EXPECT_EQ(moved.playhead(), 5);
  EXPECT_TRUE(moved.Position(0, 0).isApprox(Vector3f(3, 0, 0)));

  stream.SetQuery(GhostsAround(PoseOf("reach", v1::POSE_FORMAT_WORLD_POSITIONS), 2, 1, 0));
  EXPECT_EQ(NextSet(stream).values().size(), 9);
}

TEST_F(Ghosts, ASlowReaderGetsOnlyTheLatest) {
  GhostStream stream = client().StreamGhosts(GhostsAround(PoseOf("reach"), 0, 0, 1));
  NextSet(stream);
  int64_t revision = 0;
  for (int step = 1; step <= 10; ++step) {
    stream.MovePlayhead(step);
    revision = Lift(std::to_string(step), 1);
  }
  const GhostSet set = NextSet(stream);
  EXPECT_EQ(set.playhead(), 10);
  EXPECT_EQ(set.revision(), revision);
  EXPECT_TRUE(set.Position(0, 0).isApprox(Vector3f(11, 10, 0)));
}

TEST_F(Ghosts, AnotherThreadSteersAndCancelsAWaitingReader) {
  GhostStream stream = client().StreamGhosts(GhostsAround(PoseOf("reach"), 0, 1, 1));
  std::jthread steering([&] {
    for (int frame = 1; frame <= 200; ++frame) stream.MovePlayhead(frame);
  });
  for (double last = -1; last != 200;) {
    const double playhead = NextSet(stream).playhead();
    ASSERT_GE(playhead, last);
    last = playhead;
  }
  std::jthread cancelling([&] { stream.Cancel(); });
  EXPECT_TRUE(absl::IsCancelled(stream.Next(kPatience).status()));
}

TEST_F(Ghosts, ASetPastTheMessageLimitComesWhole) {
  v1::DataBlock skeleton;
  skeleton.set_name("crowd");
  for (int i = 0; i < 100; ++i) {
    skeleton.mutable_skeleton()->add_joints()->set_name(std::to_string(i));
  }
  Edits edits;
  edits.CreateDataBlock(skeleton)
      .CreateAnimation("march")
      .CreateSlot("march", "all", "crowd")
      .CreateLayer("march", "base")
      .SetKeys(ChannelAt("march", "", JointPath("99", "location[0]")),
               KeysAt({0, 1024}, {0, 1024}, v1::INTERPOLATION_LINEAR));
  Must(client().Commit(edits));

  const v1::GhostQuery query = GhostsAround(PoseOf("march"), 0, 0, 1024);
  const GhostSet paged = Must(client().GetGhosts(query));
  ASSERT_EQ(paged.size(), 1024);
  ASSERT_GT(paged.values().size() * sizeof(float), 4 << 20);
  for (int ghost = 0; ghost < 1024; ++ghost) {
    ASSERT_NEAR(paged.Position(ghost, 99).x(), ghost + 1, 1e-3);
  }
  // Polling makes the wait run out between the parts of the set.
  GhostStream stream = client().StreamGhosts(query);
  std::optional<GhostSet> set;
  for (const absl::Time end = absl::Now() + kPatience; !set && absl::Now() < end;) {
    set = Must(stream.Next(absl::ZeroDuration()));
  }
  ASSERT_EQ(set.value().size(), 1024);
  EXPECT_TRUE(set->values() == paged.values());
}

TEST(Replies, ThatContradictThemselvesAreRefused) {
  v1::PoseLayout layout;
  layout.set_format(v1::POSE_FORMAT_WORLD_POSITIONS);
  layout.add_targets("a");
  layout.set_pose_size(4);
  EXPECT_FALSE(Layout::Create(layout).ok());
  layout.set_pose_size(3);
  v1::Poses poses;
  poses.add_frames(0);
  poses.set_values(std::string(11, '\0'));
  EXPECT_FALSE(Poses::Create(1, Must(Layout::Create(layout)), poses).ok());
  EXPECT_FALSE(Poses::Create(1, nullptr, {}).ok());
}

}  // namespace
}  // namespace pegbar::client
