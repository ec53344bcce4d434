#ifndef PEGBAR_TESTS_SERVER_TOOLS_CLIP_TEST_BASE_H_
#define PEGBAR_TESTS_SERVER_TOOLS_CLIP_TEST_BASE_H_

#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "server/model/lookup.h"
#include "server/model/selection.h"
#include "tests/support/poses.h"
#include "tests/support/sandbox.h"

namespace pegbar::tools {

using model::Text;
using testing::Fails;
using testing::Must;

// The skeleton "rig" has hips, from which hang a leg and an arm with a hand. The arm prefers Euler
// angles. The Animation "shot" poses it, and has the layer "base".
class ClipTestBase : public ::testing::Test, public testing::Sandbox {
 protected:
  ClipTestBase() {
    AddRig("rig", "");
    AddAnimation("shot");
  }

  void AddRig(const std::string& name, const std::string& prefix) {
    Do({Text("create_data_block { data_block { name: '", name, "' skeleton { joints { name: '",
             prefix, "hips' } joints { name: '", prefix,
             "arm' parent: 0 rotation_mode: ROTATION_MODE_XYZ } joints { name: '", prefix,
             "hand' parent: 1 } joints { name: '", prefix, "leg' parent: 0 } } } }")});
  }

  void AddAnimation(const std::string& name, const std::string& settings = "",
                    const std::string& skeleton = "rig") {
    Do({Text("create_data_block { data_block { name: '", name, "' animation { ", settings, "} } }"),
        Text("create_slot { animation: '", name, "' slot { skeleton { data_block: '", skeleton,
             "' } } }"),
        Text("create_layer { animation: '", name, "' layer { name: 'base' } }")});
  }

  // Linear keys in the layer "base".
  void Key(const std::string& animation, const std::string& path, const std::string& keys,
           const std::string& settings = "") {
    const bool discrete = keys.find("names") != std::string::npos || !settings.empty();
    Do({Text("set_keys { channel { animation: '", animation, "' layer: 'base' path: '",
             absl::CEscape(path), "' } keys { ", keys,
             discrete ? "" : " interpolations: INTERPOLATION_LINEAR", " } ", settings, " }")});
  }

  static std::string Bone(const std::string& joint, const std::string& property) {
    return Text(model::JointPath(joint), ".", property);
  }

  // A quaternion in text form, for a turn about z.
  static std::string AboutZ(double angle) {
    return Text("values: [", std::cos(angle / 2), ", 0, 0, ", std::sin(angle / 2), "] ");
  }

  testing::Shown At(const std::string& animation, const std::string& path, double frame) const {
    v1::PoseQuery query;
    query.set_subject(animation);
    return testing::Show(snapshot(), query, {&frame, 1})[0].at(path);
  }

  double X(const std::string& animation, const std::string& joint, double frame) const {
    return At(animation, Bone(joint, "location"), frame).numbers[0];
  }

  // How far the joint's rotation is from that quaternion, in radians.
  double Off(const std::string& animation, const std::string& joint, double frame,
             const std::vector<double>& quaternion) const {
    return Distance(At(animation, Bone(joint, "rotation_quaternion"), frame),
                    {.numbers = quaternion, .is_rotation = true});
  }
  double OffZ(const std::string& animation, const std::string& joint, double frame,
              double angle) const {
    return Off(animation, joint, frame, {std::cos(angle / 2), 0, 0, std::sin(angle / 2)});
  }

  model::BlockPtr Animation(const std::string& address) const {
    return Must(FindAnimation(snapshot(), address));
  }

  std::vector<model::RecordPtr> Channels(const std::string& animation,
                                         const std::string& selector = "") const {
    return Must(SelectChannels(snapshot(), *Animation(animation),
                               testing::Parse<v1::ChannelSelector>(selector)));
  }

  std::vector<std::string> Paths(const std::string& animation,
                                 const std::string& selector = "") const {
    std::vector<std::string> paths;
    for (const auto& channel : Channels(animation, selector))
      paths.push_back(channel->channel().path());
    return paths;
  }

  // Makes the Animation "walk" in the library "stock", in which x of the hips is the frame.
  void AddStockWalk() {
    Do({"create_library { library { name: 'stock' } }"});
    Restore(snapshot().In("stock"));
    AddRig("stock rig", "");
    AddAnimation("walk", "", "stock rig");
    Key("walk", Bone("hips", "location[0]"), "frames: [0, 10] values: [0, 10]");
    Restore(snapshot().In("main"));
  }
};

}  // namespace pegbar::tools

#endif  // PEGBAR_TESTS_SERVER_TOOLS_CLIP_TEST_BASE_H_
