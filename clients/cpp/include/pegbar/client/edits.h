#ifndef PEGBAR_CLIENT_EDITS_H_
#define PEGBAR_CLIENT_EDITS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pegbar/client/library.h"
#include "pegbar/v1/edit.pb.h"
#include "pegbar/v1/read.pb.h"

namespace pegbar::client {

// A list of edits to commit as one revision or to preview as a draft. Each method appends one
// edit, which sees the result of those before it. Nothing is checked until the server has them.
class Edits {
 public:
  // The fields of `values` that an update takes; edit.proto lists those allowed.
  using Fields = std::vector<std::string>;

  Edits() = default;
  // Such as the draft of someone's presence.
  explicit Edits(google::protobuf::RepeatedPtrField<v1::Edit> edits) : edits_(std::move(edits)) {}

  Edits& CreateDataBlock(v1::DataBlock data_block);
  Edits& CreateAnimation(std::string name, int rate_numerator = 24, int rate_denominator = 1);
  Edits& UpdateDataBlock(std::string data_block, v1::DataBlock values, const Fields& fields);
  // These move it to the trash. The first is refused while it has users.
  Edits& DeleteDataBlock(std::string data_block);
  Edits& DeleteAndRemap(std::string data_block, v1::Reference to);
  Edits& DeleteAndUnlink(std::string data_block);
  // Takes away the GLB that a Skeleton came in.
  Edits& DropModel(std::string skeleton);
  // An empty slot means the one labelled with its name, or else the only one for its type.
  Edits& Assign(std::string data_block, std::string animation, std::string slot = {},
                std::string joint_namespace = {});
  Edits& Assign(std::string data_block, v1::Reference animation, std::string slot = {},
                std::string joint_namespace = {});

  // Gives data-blocks their contents of then. An empty list means the whole working library.
  Edits& RestoreRevision(int64_t revision, const std::vector<std::string>& data_blocks = {});

  Edits& RestoreDataBlocks(const std::vector<std::string>& data_blocks);
  // For these two, an empty list means all there are. Give a purge the ids from ListOrphans, so
  // that nothing goes that was not seen.
  Edits& EmptyTrash(const std::vector<std::string>& data_blocks = {});
  Edits& PurgeOrphans(const std::vector<std::string>& data_blocks = {},
                      Libraries libraries = Libraries::kWorking);

  Edits& SetFakeUser(std::string data_block, bool fake_user = true);
  Edits& TagDataBlock(std::string data_block, const std::vector<std::string>& add,
                      const std::vector<std::string>& remove = {});
  // The bytes of a PNG, JPEG, GIF or WebP image. None removes it.
  Edits& SetPreview(std::string data_block, std::string image);

  Edits& CreateLibrary(std::string name, std::string description = {});
  Edits& UpdateLibrary(std::string library, v1::Library values, const Fields& fields);
  Edits& DeleteLibrary(std::string library);
  Edits& DetachLibrary(std::string library);
  Edits& AttachLibrary(std::string library);

  Edits& CreateLink(v1::Reference source, std::string into);
  // By default these four change the users in the working library.
  Edits& Unlink(std::string data_block, v1::UserScope users = {});
  Edits& RemapUsers(std::string data_block, v1::Reference to, v1::UserScope users = {});
  // An empty target means the pins of all data-blocks.
  Edits& UpdateLinks(std::string target = {}, bool approved_only = false, v1::UserScope users = {});
  Edits& RelocateLinks(std::string from_library, std::string to_library, v1::UserScope users = {});

  // These three make a data-block in the working library, by default with the source's name. Append
  // also copies what the source uses from other libraries.
  Edits& Duplicate(v1::Reference source, std::string name = {}, std::string id = {});
  Edits& Append(v1::Reference source, std::string name = {}, std::string id = {});
  Edits& CreateOverride(v1::Reference source, std::string name = {}, std::string id = {});
  // By default for the users in the working library. Those of all libraries are refused.
  Edits& MakeLocal(std::string data_block, bool with_dependencies = false,
                   v1::UserScope users = {});
  // An empty library means the working library.
  Edits& MoveDataBlocks(const std::vector<std::string>& data_blocks, std::string library,
                        bool with_dependencies = false);

  Edits& Publish(std::string data_block, std::string name = {}, std::string note = {},
                 v1::VersionStatus status = v1::VERSION_STATUS_WORK_IN_PROGRESS);
  // Version 0 means the newest.
  Edits& UpdateVersion(std::string data_block, int version, v1::Version values,
                       const Fields& fields);
  Edits& SetVersionStatus(std::string data_block, int version, v1::VersionStatus status);

  Edits& CreateSlot(std::string animation, v1::Slot slot);
  Edits& CreateSlot(std::string animation, std::string label, std::string skeleton = {});
  Edits& UpdateSlot(std::string animation, std::string slot, v1::Slot values, const Fields& fields);
  Edits& DeleteSlot(std::string animation, std::string slot);

  // Positions count from 0 at the bottom. Without one, the layer goes on top.
  Edits& CreateLayer(std::string animation, v1::Layer layer, std::optional<int> position = {});
  Edits& CreateLayer(std::string animation, std::string name,
                     v1::MixMode mix_mode = v1::MIX_MODE_REPLACE, float influence = 1);
  Edits& UpdateLayer(std::string animation, std::string layer, v1::Layer values,
                     const Fields& fields);
  // Without a parent it keeps its own, and an empty one takes it to the top level.
  Edits& MoveLayer(std::string animation, std::string layer, std::optional<int> position,
                   std::optional<std::string> parent = {});
  Edits& DeleteLayer(std::string animation, std::string layer);

  // `fit` works out the source range, offset and end that are unset. `named_range` is a range of
  // the source, to be the strip's source range.
  Edits& CreateStrip(std::string animation, v1::Strip strip, bool fit = false,
                     std::string named_range = {});
  Edits& UpdateStrip(std::string animation, std::string strip, v1::Strip values,
                     const Fields& fields, bool fit = false);
  // `offset` is in frames. An empty layer means the one that it is in.
  Edits& MoveStrip(std::string animation, std::string strip, double offset, std::string layer = {});
  // The name and id are for the new strip, which has the frames after the cut.
  Edits& SplitStrip(std::string animation, std::string strip, double frame, std::string name = {},
                    std::string id = {});
  Edits& DeleteStrip(std::string animation, std::string strip);

  Edits& UpdateChannels(v1::ChannelSelector channels, v1::Channel values, const Fields& fields);

  Edits& CreateChannelSet(std::string animation, std::string name, v1::ChannelSelector channels);
  Edits& UpdateChannelSet(std::string animation, std::string set, v1::ChannelSet values,
                          const Fields& fields);
  Edits& DeleteChannelSet(std::string animation, std::string set);

  // The last three describe a new channel, and can nearly always be left to the server.
  Edits& SetKeys(v1::ChannelAddress channel, v1::Keys keys,
                 v1::ChannelKind kind = v1::CHANNEL_KIND_UNSPECIFIED, int width = 0,
                 v1::DataBlockType id_type = v1::DATA_BLOCK_TYPE_UNSPECIFIED);
  Edits& SetKey(v1::ChannelAddress channel, double frame, const std::vector<float>& value);
  // Without a range, these take all the keys. `offset` is in frames.
  Edits& MoveKeys(v1::ChannelSelector channels, double offset,
                  const std::optional<v1::FrameRange>& range = {});
  Edits& DeleteKeys(v1::ChannelSelector channels, const std::optional<v1::FrameRange>& range = {});

  // These three have many optional parts, and so take their messages whole.
  Edits& ScaleKeys(v1::ScaleKeys edit);
  Edits& CopyKeys(v1::CopyKeys edit);
  Edits& UpdateKeys(v1::UpdateKeys edit);

  Edits& CreateNamedRange(std::string animation, v1::NamedRange named_range);
  Edits& CreateNamedRange(std::string animation, std::string name, v1::FrameRange range);
  Edits& UpdateNamedRange(std::string animation, std::string named_range, v1::NamedRange values,
                          const Fields& fields);
  Edits& DeleteNamedRange(std::string animation, std::string named_range);

  Edits& CreateEvent(std::string animation, v1::Event event);
  Edits& CreateEvent(std::string animation, std::string name, double frame,
                     std::string payload = {});
  Edits& UpdateEvent(std::string animation, std::string event, v1::Event values,
                     const Fields& fields);
  Edits& DeleteEvent(std::string animation, std::string event);

  // Keys what the whole stack is to show at one of the Animation's own frames.
  Edits& KeyVisible(v1::KeyVisible edit);
  Edits& KeyVisible(const v1::ChannelAddress& channel, double frame,
                    const std::vector<float>& value);
  // No layers means all that are not muted, and no name that of the lowest.
  Edits& MergeLayers(std::string animation, const std::vector<std::string>& layers = {},
                     std::string name = {}, v1::Sampling sampling = {});
  // Each makes a new layer or Animation called `name`.
  Edits& BakeToLayer(std::string animation, std::string name, v1::Sampling sampling = {});
  Edits& BakeToAnimation(std::string animation, std::string name, v1::Sampling sampling = {});

  // Makes a clip, or of one frame a pose, from what some channels of an Animation show.
  Edits& ExtractClip(v1::ExtractClip edit);
  Edits& ExtractClip(v1::ChannelSelector channels, v1::FrameRange range, std::string name);
  // `channels` says which layer is keyed, and may narrow the pose's channels down.
  Edits& ApplyPose(v1::ApplyPose edit);
  Edits& ApplyPose(v1::Reference pose, v1::ChannelSelector channels, double frame,
                   float weight = 1);

  // Changes the same joints on several frames, starting from what the whole stack shows there.
  // `channels` says which layer is keyed. `weights` is empty, or each frame's share of the change.
  Edits& AdjustPoses(v1::AdjustPoses edit);
  Edits& AdjustPoses(v1::ChannelSelector channels, const std::vector<double>& frames,
                     const std::vector<v1::TransformChange>& changes,
                     const std::vector<float>& weights = {});
  // Replaces all those that are saved with a Scene.
  Edits& SetGhostSettings(std::string scene, const std::vector<v1::GhostSettings>& settings);

  // Any tool of Edit, by its message: `Run<v1::SmoothMotion>(ScopeOf("walk"))`. One that is no kind
  // of Edit is refused when the edits are sent.
  Edits& Run(const google::protobuf::Message& tool);
  template <typename Tool>
  Edits& Run(v1::ToolScope scope, Tool settings = {}) {
    *settings.mutable_scope() = std::move(scope);
    return Run(settings);
  }

  Edits& CreateRig(std::string name, v1::Rig rig);

  // Makes a read see these edits without storing them.
  v1::ReadOptions AsDraft() const;

  const google::protobuf::RepeatedPtrField<v1::Edit>& list() const { return edits_; }

 private:
  google::protobuf::RepeatedPtrField<v1::Edit> edits_;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_EDITS_H_
