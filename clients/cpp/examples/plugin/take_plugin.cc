// A minimal plugin: a host loads it, opens a take, and nudges and reads its joints. Each function
// returns null, or a message that is valid until the thread's next call.
#include <string>

#include "pegbar/client/client.h"

namespace {

namespace pb = pegbar::client;
namespace v1 = pegbar::v1;

struct Take {
  pb::Client client;  // The server is in PEGBAR_SERVER.
  std::string animation;
};

const char* Say(const absl::Status& status) {
  thread_local std::string message;
  message = std::string(status.message());
  return status.ok() ? nullptr : message.c_str();
}

}  // namespace

extern "C" {

// Imports a file, and adds a layer for the nudges. The host closes `*take`, even after a failure.
const char* OpenTake(const char* file, Take** take) {
  Take& opened = *(*take = new Take);
  const auto imported = opened.client.Import({file});
  if (!imported.ok()) return Say(imported.status());
  if (imported->animations().empty()) return "the file has no animation";
  opened.animation = imported->animations(0).id();
  pb::Edits edits;
  edits.CreateLayer(opened.animation, "Nudges", v1::MIX_MODE_ADD);
  return Say(opened.client.Commit(edits, {.message = "Add a layer for nudges"}).status());
}

const char* Nudge(const Take* take, const char* joint, double frame, const float by[3]) {
  pb::Edits edits;
  edits.SetKey(pb::ChannelAt(take->animation, "Nudges", pb::JointPath(joint, "location")), frame,
               {by[0], by[1], by[2]});
  return Say(take->client.Commit(edits, {.message = "Nudge a joint"}).status());
}

const char* Locate(const Take* take, const char* joint, double frame, float position[3]) {
  const auto pose = take->client.Evaluate(
      pb::PoseOf(take->animation, v1::POSE_FORMAT_WORLD_POSITIONS, {joint}), frame);
  if (pose.ok()) Eigen::Vector3f::Map(position) = pose->Position(0, 0);
  return Say(pose.status());
}

void CloseTake(Take* take) { delete take; }

}  // extern "C"
