#ifndef PEGBAR_CLIENT_REQUESTS_H_
#define PEGBAR_CLIENT_REQUESTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pegbar/v1/access.pb.h"
#include "pegbar/v1/channel.pb.h"
#include "pegbar/v1/library_edit.pb.h"
#include "pegbar/v1/playback_service.pb.h"
#include "pegbar/v1/pose.pb.h"
#include "pegbar/v1/read.pb.h"
#include "pegbar/v1/strip.pb.h"
#include "pegbar/v1/team.pb.h"

// Short ways to write the messages that calls take. Rarer fields can be set on the result.
namespace pegbar::client {

// An empty layer or slot means the only one.
v1::ChannelAddress ChannelAt(std::string animation, std::string layer, std::string path,
                             std::string slot = {});

// An empty layer, list of paths or slot means all of them.
v1::ChannelSelector ChannelsOf(std::string animation, std::string layer = {},
                               const std::vector<std::string>& paths = {}, std::string slot = {});

// The same two for a strip, by id or name.
v1::ChannelAddress ChannelInStrip(std::string animation, std::string strip, std::string path,
                                  std::string slot = {});
v1::ChannelSelector ChannelsInStrip(std::string animation, std::string strip,
                                    const std::vector<std::string>& paths = {},
                                    std::string slot = {});

// The path of a joint's property, such as `pose.bones["arm.L"].location`.
std::string JointPath(const std::string& joint, const std::string& property);

// `values` is [key, component].
v1::Keys KeysAt(const std::vector<double>& frames, const std::vector<float>& values,
                v1::Interpolation interpolation = v1::INTERPOLATION_UNSPECIFIED);

// For an enum, cel or ID chooser. An empty name means none.
v1::Keys NamesAt(const std::vector<double>& frames, const std::vector<std::string>& names);

// References to a data-block: as it is now; its newest version that is not retired, or that is
// approved; and pinned to a version or a revision.
v1::Reference HeadOf(std::string data_block);
v1::Reference LatestOf(std::string data_block);
v1::Reference LatestApprovedOf(std::string data_block);
v1::Reference VersionOf(std::string data_block, int version);
v1::Reference RevisionOf(std::string data_block, int64_t revision);

// Which users an edit changes: one data-block, or those of all libraries.
v1::UserScope OnlyUser(std::string data_block);
v1::UserScope AllUsers();

// A strip in `layer` that plays the Animation `source`.
v1::Strip StripPlaying(std::string source, std::string layer, std::string name = {});
v1::Strip StripPlaying(v1::Reference source, std::string layer, std::string name = {});

// `fade` and `time` are seconds.
v1::Cue CueOf(std::string animation, double fade = 0, std::optional<double> time = {});

// Both ends are included.
v1::FrameRange Between(double start, double end);

// No targets means all of them.
v1::PoseQuery PoseOf(std::string subject, v1::PoseFormat format = v1::POSE_FORMAT_WORLD_MATRICES,
                     const std::vector<std::string>& targets = {});
// Of joints or data-blocks within the subject, with all that they hold or that hangs from them.
v1::PoseQuery SubtreesOf(std::string subject, const std::vector<std::string>& subtrees,
                         v1::PoseFormat format = v1::POSE_FORMAT_WORLD_MATRICES);

// A view in which only these layers play, or all but these.
v1::View Soloing(const std::vector<std::string>& layers);
v1::View Muting(const std::vector<std::string>& layers);

v1::Times AtFrames(const std::vector<double>& frames);
v1::Times AtSeconds(const std::vector<double>& seconds);
// Both ends are included.
v1::Times OverFrames(double start, double end, double step = 1);

v1::ReadOptions AtRevision(int64_t revision);
// Reads what the reference sees, such as a version. Address data-blocks there by id.
v1::ReadOptions Within(v1::Reference reference);
// Reads what the user sees: the head with the draft that they share.
v1::ReadOptions SeenBy(const v1::Presence& presence);

// A random one, for a caller who needs to know it before the commit.
std::string NewRequestId();

// `id` tells apart the presences of one user.
v1::Presence PresenceOn(std::string data_block, std::string id,
                        std::optional<double> playhead = {});

// An empty library means all of them.
v1::Token TokenFor(std::string user, v1::Role role, std::string library = {});

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_REQUESTS_H_
