#include <google/protobuf/text_format.h>

#include <numbers>

#include "tests/e2e/cpp/editing_test_base.h"

namespace pegbar::client {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Property;

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

// An arm of two bones along Y, which swings about Z with a spike on frame 20.
class Tools : public EditingTestBase {
 protected:
  void MakeArm() {
    v1::Keys keys;
    keys.set_first_frame(0);
    for (int frame = 0; frame <= 48; ++frame) {
      const double angle = 0.3 * std::sin(frame * std::numbers::pi / 12) + (frame == 20 ? 0.8 : 0);
      keys.add_values(static_cast<float>(angle));
    }
    Commit(Edits()
               .Run(Parse<v1::GenerateSkeleton>(
                   "name: 'arm' points: [0, 0, 0, 0, 1, 0, 0, 2, 0, 0, 2.5, 0]"))
               .CreateAnimation("swing")
               .CreateSlot("swing", Parse<v1::Slot>("skeleton { data_block: 'arm' }"))
               .CreateLayer("swing", "base"));
    joints_ = Must(client().ListJoints("arm")).items;
    const std::string path = "pose.bones[\"" + joints_[0].name() + "\"].rotation_euler[2]";
    Commit(Edits().SetKeys(ChannelAt("swing", "", path), keys));
  }

  std::vector<v1::Joint> joints_;
};

TEST_F(Tools, CleanAClipAndFindIt) {
  MakeArm();
  v1::CheckMotionRequest check;
  *check.mutable_scope() = ScopeOf("swing");
  check.add_kinds(v1::FAULT_KIND_SPIKE);
  EXPECT_THAT(Must(client().CheckMotion(check)).faults(),
              ElementsAre(Property(&v1::Fault::frame, 20)));
  Commit(Edits()
             .Run<v1::RemoveSpikes>(Overwriting(ScopeOf("swing")))
             .Run<v1::SmoothMotion>(ToLayer(ScopeOf("swing", Between(0, 24)), "calm"))
             .Run<v1::ReduceKeys>(ToAnimation(ScopeOf("swing"), "small")));
  EXPECT_EQ(Must(client().CheckMotion(check)).fault_count(), 0);
  EXPECT_THAT(Must(client().ListLayers("swing")).items,
              ElementsAre(LayerNamed("base"), LayerNamed("calm")));

  v1::FindTransitionsRequest between;
  *between.mutable_source() = ScopeOf("swing");
  *between.mutable_target() = ScopeOf("small");
  EXPECT_LT(Must(client().FindTransitions(between)).transitions(0).distance(), 0.01);
  const auto map = Parse<v1::MapJointsRequest>("source { data_block: 'arm' }");
  EXPECT_EQ(Must(client().MapJoints(map)).joint_map().pairs_size(), 3);
  const auto like = Parse<v1::SearchMotionRequest>("like { animation { data_block: 'small' } }");
  EXPECT_EQ(Must(client().SearchMotion(like)).total_count(), 2);
}

TEST_F(Tools, AreTriedOutWithProgressAndCancelled) {
  MakeArm();
  auto reach = Parse<v1::Reach>("frame: 10 effectors { target: [1, 1, 0] }");
  reach.mutable_effectors(0)->set_joint(joints_[2].name());
  const Edits edits = Edits().Run(ScopeOf("swing"), reach);
  EXPECT_TRUE(absl::IsCancelled(
      client().TryEdits(edits, [](const v1::Progress&) { return false; }).status()));
  EXPECT_TRUE(Must(client().TryEdits(edits)).results(0).solver().converged());
  EXPECT_EQ(Must(client().ListLayers("swing")).items.size(), 1);
  const Poses posed = Must(client().Evaluate(PoseOf("swing"), 10, edits.AsDraft()));
  EXPECT_LT((posed.Position(0, 2) - Eigen::Vector3f(1, 1, 0)).norm(), 1e-5);
}

TEST_F(Tools, AllReachTheServer) {
  const google::protobuf::Descriptor& kinds = *v1::Edit::descriptor();
  for (int i = kinds.FindFieldByNumber(v1::Edit::kFilterRotations)->index();
       i < kinds.field_count(); ++i) {
    const v1::Edit edit;
    const auto outcome =
        client().Commit(Edits().Run(v1::Edit::GetReflection()->GetMessage(edit, kinds.field(i))));
    ASSERT_FALSE(outcome.ok());
    EXPECT_THAT(std::string(outcome.status().message()), Not(HasSubstr("does not know")))
        << kinds.field(i)->name();
  }
  EXPECT_THAT(std::string(client().Commit(Edits().Run(v1::Slot())).status().message()),
              HasSubstr("does not know"));
}

TEST_F(Tools, ARigIsADataBlock) {
  Commit(Edits().CreateRig("puppet", Parse<v1::Rig>("controls { name: 'lean' rest: 0 }")));
  EXPECT_EQ(Must(client().GetDataBlock("rig/puppet")).rig().controls(0).name(), "lean");
}

}  // namespace
}  // namespace pegbar::client
