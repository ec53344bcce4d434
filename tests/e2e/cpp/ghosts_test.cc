#include <csignal>
#include <numbers>

#include "tests/e2e/cpp/server_test_base.h"

// The tests of GhostManual hold the snippets of cpp-ghosts.md, word for word.

namespace pegbar::client {
namespace {

namespace pb = pegbar::client;
using Eigen::Vector2f;
using Eigen::Vector3f;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

// In "reach", Hips is at (frame, 0, 0). The layer "lift" adds to that, and has no keys yet.
class GhostTest : public ServerTestBase {
 protected:
  void SetUp() override {
    ServerTestBase::SetUp();
    ImportReach();
    Edits edits;
    edits.SetKeys(ChannelAt("reach", "", kMouth), NamesAt({0, 10}, {"shut", "open"}),
                  v1::CHANNEL_KIND_ENUM);
    start_ = Commit(edits.CreateLayer("reach", "lift", v1::MIX_MODE_COMBINE));
  }

  int64_t Commit(const Edits& edits) const { return Must(client().Commit(edits)).revision(); }

  static Edits Lift(float height) {
    return Edits().SetKey(ChannelAt("reach", "lift", JointPath("Hips", "location")), 0,
                          {0, height, 0});
  }

  static constexpr char kMouth[] = R"(["mouth"])";
  int64_t start_ = 0;
};
using GhostManual = GhostTest;
using GhostSets = GhostTest;
using GhostStreams = GhostTest;
using Motion = GhostTest;
using Review = GhostTest;

GhostSet NextSet(GhostStream& stream) { return Must(stream.Next(kPatience)).value(); }

// Of the first target, for each pose.
std::vector<float> Heights(const Poses& poses) {
  std::vector<float> heights(poses.size());
  for (int pose = 0; pose < poses.size(); ++pose) heights[pose] = poses.Position(pose, 0).y();
  return heights;
}

TEST_F(GhostManual, ASetIsDrawn) {
  const Client client = Connect();
  std::vector<float> heights;
  std::vector<float> weights;
  std::vector<v1::GhostSide> sides;
  const auto draw = [&](const Poses::Affine& matrix, v1::GhostSide side, float weight) {
    heights.push_back(matrix(1, 3));
    sides.push_back(side);
    weights.push_back(weight);
  };

  const v1::PoseQuery arm = pb::SubtreesOf("reach", {"LeftArm"});
  const auto ghosts = client.GetGhosts(pb::GhostsAround(arm, 10, /*before=*/2, /*after=*/1));
  for (int ghost = 0; ghosts.ok() && ghost < ghosts->size(); ++ghost) {
    const v1::Ghost& header = ghosts->header(ghost);
    draw(ghosts->PlacedMatrix(ghost, 0), header.side(), header.weight());
  }

  EXPECT_THAT(Must(ghosts).layout().message().targets(), ElementsAre("LeftArm", "LeftHand"));
  EXPECT_THAT(heights, ElementsAre(2, 2, 2));
  EXPECT_THAT(weights, ElementsAre(0.5, 1, 1));
  EXPECT_THAT(sides,
              ElementsAre(v1::GHOST_SIDE_BEFORE, v1::GHOST_SIDE_BEFORE, v1::GHOST_SIDE_AFTER));
}

TEST_F(GhostManual, SeriesAreMixed) {
  Commit(Edits().Publish("reach"));
  Commit(Lift(1));

  v1::GhostSeries published = pb::ComparedWith(pb::LatestOf("reach"));
  *published.mutable_offset() = pb::OffsetInWorld(0, 0, 5);
  const v1::GhostQuery query =
      pb::GhostsOf(pb::PoseOf("reach"), 10, {pb::SeriesOnKeys(1, 1), published});

  const GhostSet set = Must(client().GetGhosts(query));
  EXPECT_THAT(set.frames(), ElementsAre(9, 10, 11));
  EXPECT_THAT(Heights(set), ElementsAre(1, 0, 1));
  EXPECT_EQ(set.header(1).series(), 1);
  EXPECT_EQ(set.series()[1].version(), 1);
  EXPECT_EQ(set.Position(1, 0), Vector3f(10, 0, 0));
  EXPECT_EQ(set.PlacedPosition(1, 0), Vector3f(10, 0, 5));
  EXPECT_EQ(set.PlacedMatrix(1, 2).col(3), Vector3f(13, 2, 5));
  EXPECT_EQ(set.PlacedMatrix(0, 2), set.Matrix(0, 2));
}

TEST_F(GhostManual, SeveralGhostsAreDragged) {
  const Client client = Connect();

  pb::Edits edits;
  edits.AdjustPoses(pb::ChannelsOf("reach", "lift"), /*frames=*/{8, 10, 12},
                    {pb::MoveBy("Hips", {0, 2, 0})}, /*weights=*/{0.5, 1, 0.5});

  const GhostSet set = Must(client.GetGhosts(
      GhostsOf(PoseOf("reach"), 0, {SeriesOver(Between(8, 12), 2)}), edits.AsDraft()));
  EXPECT_THAT(Heights(set), Pointwise(FloatNear(1e-5), {1.0F, 2.0F, 1.0F}));

  const float half = std::numbers::sqrt2_v<float> / 2;
  Commit(Edits().AdjustPoses(ChannelsOf("reach", "lift"), {4},
                             {TurnBy("LeftArm", {half, 0, 0, half}), ScaleBy("Hips", {2, 2, 2})}));
  const Poses turned = Must(client.Evaluate(PoseOf("reach"), 4));
  EXPECT_TRUE(turned.Position(0, 2).isApprox(Vector3f(4, 10, 0), 1e-5)) << turned.Position(0, 2);
}

TEST_F(GhostManual, ATrailAndABlurAreRead) {
  const Client client = Connect();

  const v1::PoseQuery hand = pb::PoseOf("reach", v1::POSE_FORMAT_WORLD_POSITIONS, {"LeftHand"});
  const auto trails = client.GetTrails(hand, {.range = pb::Between(0, 20), .step = 0.5});
  const auto blur = client.SampleShutter(hand, pb::AtFrames({10}), pb::ShutterOf(180, 4));

  const v1::Trail trail = Must(trails).trails(0);
  ASSERT_EQ(PositionsOf(trail).rows(), 41);
  EXPECT_TRUE(PositionsOf(trail).row(5).isApprox(Eigen::RowVector3f(5.5, 2, 0)));
  ASSERT_EQ(KeyPositionsOf(trail).rows(), 21);
  EXPECT_NEAR(KeyPositionsOf(trail)(20, 0), 23, 1e-5);
  EXPECT_NEAR(trail.speeds(5), 25, 1e-2);
  const ShutterSamples samples = Must(blur);
  EXPECT_THAT(samples.offsets, Pointwise(DoubleNear(1e-9), {-0.1875, -0.0625, 0.0625, 0.1875}));
  EXPECT_THAT(samples.weights, Pointwise(DoubleNear(1e-9), {0.25, 0.25, 0.25, 0.25}));
  EXPECT_NEAR(samples.poses.Position(3, 0).x(), 13.1875, 1e-5);
}

TEST_F(GhostManual, AChangeIsReviewed) {
  const Client client = Connect({.page_size = 1});
  Edits edits;
  edits.Publish("reach");
  for (const char* shot : {"near", "wide"}) {
    edits.CreateAnimation(shot, 25).CreateLink(VersionOf("reach", 1), shot);
  }
  Commit(edits);
  Must(Connect({.author = "bea"}).Commit(Lift(2)));

  const auto diff = client.Diff({pb::VersionOf("reach", 1)}, {pb::HeadOf("reach")});
  const auto impacts = client.ListImpacts(pb::HeadOf("reach"));
  const auto why = client.Explain(pb::PoseOf("reach"), pb::JointPath("Hips", "location"), 10);

  EXPECT_NEAR(Must(diff).motion().distance().value(), 2, 1e-5);
  EXPECT_EQ(diff->targets_size(), 3);
  ASSERT_EQ(diff->parts_size(), 1);
  EXPECT_THAT(diff->parts(0).authors(), ElementsAre("bea"));
  ASSERT_EQ(Must(impacts).items.size(), 2);
  EXPECT_EQ(impacts->items[1].data_block().name(), "wide");
  EXPECT_NEAR(impacts->items[1].motion().distance().value(), 2, 1e-5);
  EXPECT_THAT(Must(why).value().numbers(), ElementsAre(10, 2, 0));
  ASSERT_FALSE(why->steps().empty());
  EXPECT_EQ(why->steps().rbegin()->author(), "bea");
}

TEST_F(GhostManual, ALockHoldsUntilItIsRefreshed) {
  const Client client = Connect();
  const std::vector<v1::GhostSeries> series = {Named("was", SeriesAtPlayhead()), SeriesAt({15})};
  GhostStream stream = client.StreamGhosts(GhostsOf(PoseOf("reach"), 0, series));
  NextSet(stream);
  stream.MovePlayhead(10);
  const GhostSet shown = NextSet(stream);

  absl::Status status = stream.Lock(shown.revision(), "was");

  ASSERT_TRUE(status.ok()) << status;
  EXPECT_THAT(NextSet(stream).frames(), ElementsAre(10, 15));
  Commit(Lift(1));
  const GhostSet stale = NextSet(stream);
  EXPECT_THAT(Heights(stale), ElementsAre(0, 1));
  EXPECT_TRUE(stale.header(0).stale());
  EXPECT_FALSE(stale.header(1).stale());

  // No set has shown this commit.
  const int64_t head = Commit(Lift(2));
  ASSERT_TRUE(stream.Refresh().ok());
  EXPECT_FALSE(stream.query().settings().series(1).has_locked_revision());
  GhostSet fresh = NextSet(stream);
  if (fresh.header(0).stale()) fresh = NextSet(stream);
  EXPECT_THAT(Heights(fresh), ElementsAre(2, 2));
  EXPECT_EQ(fresh.series()[0].revision(), head);

  Commit(Lift(3));
  StopServer(SIGKILL);
  StartServer();
  EXPECT_THAT(Heights(NextSet(stream)), ElementsAre(2, 3));
  ASSERT_TRUE(stream.Unlock().ok());
  EXPECT_THAT(Heights(NextSet(stream)), ElementsAre(3, 3));
}

TEST_F(GhostSets, CarryValuesAndScreenOffsets) {
  v1::GhostQuery query = GhostsAround(PoseOf("reach"), 10, 1, 1);
  *query.mutable_settings()->mutable_spread()->mutable_step() = OffsetOnScreen(0.25, 0);
  const GhostSet set = Must(client().GetGhosts(query));
  const int mouth = set.properties().layout().Find(kMouth).value();
  EXPECT_EQ(set.playhead(), 10);
  EXPECT_EQ(set.properties().Name(0, mouth), "shut");
  EXPECT_EQ(set.properties().Name(1, mouth), "open");
  EXPECT_EQ(set.ScreenOffset(0), Vector2f(-0.25, 0));
  EXPECT_EQ(set.WorldOffset(0), Vector3f(0, 0, 0));

  query.mutable_settings()->set_values(v1::GHOST_VALUES_NONE);
  EXPECT_EQ(Must(client().GetGhosts(query)).properties().layout().target_count(), 0);
}

TEST_F(GhostSets, ShowOtherViewsAndColleagues) {
  Commit(Lift(1));
  v1::Presence presence = PresenceOn("reach", "blender");
  *presence.mutable_draft() = Lift(7).list();
  ASSERT_TRUE(Connect({.author = "bea"}).SetPresence(presence).ok());
  const GhostSet set = Must(client().GetGhosts(
      GhostsOf(PoseOf("reach"), 10,
               {InView(Muting({"lift"})), InView(Soloing({"lift"})), SharedBy("bea")})));
  EXPECT_THAT(Heights(set), ElementsAre(0, 1, 7));
  EXPECT_EQ(set.Position(1, 0).x(), 0);
}

TEST_F(GhostStreams, AlwaysHoldWhatTheCallReturns) {
  v1::GhostQuery query = GhostsOf(PoseOf("reach"), 8, {SeriesAround(2, 2), SeriesAt({1, 19})});
  GhostStream stream = client().StreamGhosts(query);
  // Returns how many ghosts did not travel.
  const auto check = [&] {
    const GhostSet streamed = NextSet(stream);
    const GhostSet whole = Must(client().GetGhosts(stream.query()));
    const auto numbers = [](const Poses& poses) {
      return std::vector(poses.values().data(), poses.values().data() + poses.values().size());
    };
    EXPECT_THAT(streamed.frames(), testing::ElementsAreArray(whole.frames()));
    EXPECT_EQ(numbers(streamed), numbers(whole));
    EXPECT_EQ(numbers(streamed.properties()), numbers(whole.properties()));
    int kept = 0;
    for (int ghost = 0; ghost < streamed.size(); ++ghost) {
      kept += streamed.header(ghost).has_same_as();
    }
    return kept;
  };
  EXPECT_EQ(check(), 0);
  for (const double playhead : {9, 10, 9}) {
    stream.MovePlayhead(playhead);
    EXPECT_GE(check(), 4);
  }
  Commit(Edits().SetKeys(ChannelAt("reach", "lift", JointPath("Hips", "location[1]")),
                         KeysAt({10, 11, 12}, {0, 1, 0}, v1::INTERPOLATION_LINEAR)));
  EXPECT_EQ(check(), 5);
  for (const auto values : {v1::GHOST_VALUES_ALL, v1::GHOST_VALUES_NONE}) {
    query.mutable_settings()->set_values(values);
    stream.SetQuery(query);
    check();
  }
  StopServer(SIGKILL);
  StartServer();
  EXPECT_EQ(check(), 0);
}

TEST_F(GhostStreams, FollowTheSettingsOfAScene) {
  v1::DataBlock ball;
  ball.set_name("ball");
  ball.mutable_object();
  v1::DataBlock props;
  props.set_name("props");
  *props.mutable_collection()->add_objects() = HeadOf("ball");
  v1::DataBlock scene;
  scene.set_name("stage");
  *scene.mutable_scene()->add_collections() = HeadOf("props");
  const auto save = [](int before) {
    return Edits().SetGhostSettings("stage", {GhostSettingsOf({SeriesAround(before, 0)}, "past")});
  };
  Commit(Edits().CreateDataBlock(ball).CreateDataBlock(props).CreateDataBlock(scene));
  Commit(save(1));
  GhostStream stream = client().StreamGhosts(SavedGhostsOf(PoseOf("stage"), 5, "past"));
  EXPECT_THAT(NextSet(stream).frames(), ElementsAre(4));
  EXPECT_THAT(std::string(stream.Lock(start_).message()), HasSubstr("\"past\" are the Scene's"));
  Commit(save(2));
  EXPECT_THAT(NextSet(stream).frames(), ElementsAre(3, 4));
}

TEST_F(GhostStreams, LockOnlyWhatCanBeLocked) {
  Commit(Lift(1));
  GhostStream stream = client().StreamGhosts(
      GhostsOf(PoseOf("reach"), 10, {SeriesAtPlayhead(), Named("hers", SharedBy("bea"))}));
  EXPECT_THAT(Heights(NextSet(stream)), ElementsAre(1));
  EXPECT_EQ(ReasonOf(stream.Lock(start_, "his")), v1::ERROR_REASON_NOT_FOUND);
  EXPECT_EQ(ReasonOf(stream.Lock(start_, "hers")), v1::ERROR_REASON_INVALID_VALUE);
  ASSERT_TRUE(stream.Lock(start_).ok());
  EXPECT_THAT(Heights(NextSet(stream)), ElementsAre(0));
}

TEST_F(Motion, TrailsPastTheMessageLimitComeWhole) {
  constexpr int kInFrame = 8192;
  const v1::GetTrailsResponse all = Must(
      client().GetTrails(PoseOf("reach"), {.step = 1.0 / kInFrame, .point = Vector3f(0, 0, 1)}));
  ASSERT_GT(all.ByteSizeLong(), 4 << 20);
  ASSERT_EQ(all.frames_size(), 20 * kInFrame + 1);
  EXPECT_TRUE(all.next_page_token().empty());
  const v1::Trail& hand = all.trails(2);
  ASSERT_EQ(PositionsOf(hand).rows(), all.frames_size());
  EXPECT_EQ(hand.key_frames_size(), 21);
  for (int i = 0; i < all.frames_size(); i += 997) {
    ASSERT_TRUE(PositionsOf(hand).row(i).isApprox(Eigen::RowVector3f(all.frames(i) + 3, 2, 1)));
  }
}

TEST_F(Motion, ShutterSamplesPastTheMessageLimitComeWhole) {
  const ShutterSamples samples = Must(client().SampleShutter(
      PoseOf("reach"), OverFrames(1, 19, 0.125), ShutterOf(360, 256, v1::SHUTTER_SHAPE_COSINE)));
  ASSERT_GT(samples.poses.values().size() * sizeof(float), 4 << 20);
  ASSERT_EQ(samples.poses.size(), 145 * 256);
  ASSERT_EQ(samples.weights.size(), 256);
  for (int pose = 0; pose < samples.poses.size(); pose += 97) {
    const int time = pose / 256;
    ASSERT_NEAR(samples.poses.Position(pose, 0).x(), 1 + time / 8.0 + samples.offsets[pose % 256],
                1e-4);
  }
}

TEST_F(Review, TakesDraftsAndOptions) {
  const v1::DiffResponse diff =
      Must(client().Diff({}, {.source = HeadOf("reach"), .draft = Lift(3)},
                         {.subtrees = {"LeftHand"}, .without_parts = true}));
  EXPECT_TRUE(diff.parts().empty());
  ASSERT_EQ(diff.targets_size(), 1);
  EXPECT_NEAR(diff.targets(0).distance().value(), 3, 1e-5);

  Commit(Edits().CreateAnimation("shot", 25).CreateLink(HeadOf("reach"), "shot"));
  const auto impacts = Must(client().ListImpacts(HeadOf("reach"), {.draft = Lift(3)})).items;
  ASSERT_EQ(impacts.size(), 1);
  EXPECT_TRUE(impacts[0].moves());
  EXPECT_EQ(Refusal(client().Diff({}, {HeadOf("nothing")})), v1::ERROR_REASON_NOT_FOUND);
}

}  // namespace
}  // namespace pegbar::client
