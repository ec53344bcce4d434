// Usage: raise_arm FILE JOINT. Imports a clip, turns a joint on a new layer and watches the ghosts.
#include <cstdlib>
#include <iostream>

#include "pegbar/client/client.h"

namespace pb = pegbar::client;
namespace v1 = pegbar::v1;

template <typename T>
static T OrExit(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::cerr << result.status().message() << '\n';
  std::exit(1);
}

static void Print(const char* title, const pb::Poses& poses) {
  for (int pose = 0; pose < poses.size(); ++pose) {
    std::cout << title << ' ' << poses.frames()[pose] << ": x axis "
              << poses.Matrix(pose, 0).col(0).transpose() << '\n';
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const pb::Client client({.author = "ada"});  // The server is in PEGBAR_SERVER.
  const v1::ImportFilesResponse imported = OrExit(client.Import({argv[1]}));
  if (imported.animations().empty()) return 1;
  const std::string& clip = imported.animations(0).id();

  const v1::PoseQuery joint = pb::PoseOf(clip, v1::POSE_FORMAT_WORLD_MATRICES, {argv[2]});
  pb::GhostStream ghosts = client.StreamGhosts(pb::GhostsAround(joint, 10, 1, 1));
  Print("before", *OrExit(ghosts.Next()));

  pb::Edits edits;
  edits.CreateLayer(clip, "raise", v1::MIX_MODE_COMBINE)
      .SetKey(pb::ChannelAt(clip, "raise", pb::JointPath(argv[2], "rotation_euler")), 10,
              {0, 0, 0.5});
  OrExit(client.Commit(edits, {.message = "Raise the arm"}));

  Print("after", *OrExit(ghosts.Next()));
  Print("pose", OrExit(client.Evaluate(joint, 10)));
}
