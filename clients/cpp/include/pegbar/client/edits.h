#ifndef PEGBAR_CLIENT_EDITS_H_
#define PEGBAR_CLIENT_EDITS_H_

#include <optional>
#include <string>
#include <vector>

#include "pegbar/v1/edit.pb.h"
#include "pegbar/v1/read.pb.h"

namespace pegbar::client {

// A list of edits to commit as one revision or to preview as a draft. Each method appends one
// edit, which sees the result of those before it. Nothing is checked until the server has them.
class Edits {
 public:
  // The fields of `values` that an update takes; edit.proto lists those allowed.
  using Fields = std::vector<std::string>;

  Edits& CreateDataBlock(v1::DataBlock data_block);
  Edits& CreateAnimation(std::string name, int rate_numerator = 24, int rate_denominator = 1);
  Edits& UpdateDataBlock(std::string data_block, v1::DataBlock values, const Fields& fields);
  Edits& DeleteDataBlock(std::string data_block);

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

  Edits& UpdateChannels(v1::ChannelSelector channels, v1::Channel values, const Fields& fields);

  Edits& CreateChannelSet(std::string animation, std::string name, v1::ChannelSelector channels);
  Edits& UpdateChannelSet(std::string animation, std::string set, v1::ChannelSet values,
                          const Fields& fields);
  Edits& DeleteChannelSet(std::string animation, std::string set);

  // `kind` and `width` describe a new channel, and can nearly always be left to the server.
  Edits& SetKeys(v1::ChannelAddress channel, v1::Keys keys,
                 v1::ChannelKind kind = v1::CHANNEL_KIND_UNSPECIFIED, int width = 0);
  Edits& SetKey(v1::ChannelAddress channel, double frame, const std::vector<float>& value);
  // Without a range, these take all the keys. `offset` is in frames.
  Edits& MoveKeys(v1::ChannelSelector channels, double offset,
                  const std::optional<v1::FrameRange>& range = {});
  Edits& DeleteKeys(v1::ChannelSelector channels, const std::optional<v1::FrameRange>& range = {});

  // These three have many optional parts, and so take their messages whole.
  Edits& ScaleKeys(v1::ScaleKeys edit);
  Edits& CopyKeys(v1::CopyKeys edit);
  Edits& UpdateKeys(v1::UpdateKeys edit);

  // Makes a read see these edits without storing them.
  v1::ReadOptions AsDraft() const;

  const google::protobuf::RepeatedPtrField<v1::Edit>& list() const { return edits_; }

 private:
  google::protobuf::RepeatedPtrField<v1::Edit> edits_;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_EDITS_H_
