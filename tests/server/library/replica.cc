#include "tests/server/library/replica.h"

#include <algorithm>

#include "server/formats/bundle_keys.h"
#include "server/model/key_tree.h"
#include "server/model/libraries.h"
#include "tests/support/status.h"

namespace pegbar::testing {
namespace {

using google::protobuf::Message;
using model::Text;

// The one message that is set in a oneof.
const Message& Chosen(const Message& message, const char* oneof) {
  const auto* reflection = message.GetReflection();
  return reflection->GetMessage(message,
                                reflection->GetOneofFieldDescriptor(
                                    message, message.GetDescriptor()->FindOneofByName(oneof)));
}

std::string PlaceOf(const model::Id& block, const Message& part) {
  const std::string kind = Text(block, " ", part.GetTypeName(), " ");
  if (const auto* channel = dynamic_cast<const v1::Channel*>(&part))
    return Text(kind, channel->layer(), channel->strip(), channel->slot(), channel->path());
  if (const auto* version = dynamic_cast<const v1::Version*>(&part))
    return Text(kind, version->number());
  return kind + part.GetReflection()->GetString(part, part.GetDescriptor()->FindFieldByName("id"));
}

v1::Keys StoredKeys(const model::Snapshot& snapshot, const model::Record& channel, double start,
                    double end) {
  const model::KeyTree tree(snapshot, channel);
  return model::ToMessage(channel, Must(tree.Read(Must(tree.Find(start, end)))));
}

v1::Channel AsWatched(const model::DataBlock& block, const model::Record& record) {
  v1::Channel channel = model::ToMessage(block, record);
  if (!channel.strip().empty()) channel.clear_layer();
  return channel;
}

}  // namespace

Replica::Replica(const library::Reader& reader) {
  v1::WatchRequest request;
  request.set_after_revision(0);
  Must(feed_.Start(reader, request));
}

std::vector<Replica::Key> Replica::KeysOf(v1::Keys keys, int width) {
  std::vector<Key> each(keys.frames_size());
  for (int i = 0; i < keys.names_size(); ++i) each[i].name = keys.names(i);
  if (!keys.names().empty()) keys.mutable_values()->Resize(keys.names_size(), 0);
  keys.clear_names();
  if (each.empty()) return each;
  const model::KeyRun run = formats::UnpackExactly(keys, width);
  for (size_t i = 0; i < each.size(); ++i) {
    for (int c = 0; c < width; ++c) each[i].components.push_back(run.curve(c)[i]);
  }
  return each;
}

void Replica::Apply(const v1::Change& change, const model::Snapshot& after) {
  if (change.data_block().empty()) return;
  const Message& settings = Chosen(change, "part");
  const std::string place = PlaceOf(change.data_block(), settings);
  ASSERT_EQ(parts_.contains(place), change.kind() != v1::CHANGE_KIND_CREATED) << place;
  if (change.kind() == v1::CHANGE_KIND_DELETED) {
    std::erase_if(parts_, [&](const auto& part) {
      return change.has_settings() ? part.first.starts_with(change.data_block())
                                   : part.first == place;
    });
    return;
  }
  Part& part = parts_[place];
  part.settings = model::Serialize(settings);
  part.rank = change.rank();
  for (const v1::KeyPatch& patch : change.key_patches()) {
    v1::Keys keys = patch.keys();
    if (patch.omitted()) {
      ++omitted_patches_;
      const model::BlockPtr block = Must(after.Block(change.data_block()));
      for (const model::RecordPtr& channel : block->Scan(model::kChannelPrefix)) {
        if (PlaceOf(block->id(), AsWatched(*block, *channel)) != place) continue;
        keys = StoredKeys(after, *channel, patch.range().start(), patch.range().end());
      }
    }
    const auto frame = [](const Key& key) { return key.components[0].frame; };
    const auto at =
        part.keys.erase(std::ranges::lower_bound(part.keys, patch.range().start(), {}, frame),
                        std::ranges::upper_bound(part.keys, patch.range().end(), {}, frame));
    const std::vector<Key> added = KeysOf(keys, change.channel().width());
    part.keys.insert(at, added.begin(), added.end());
  }
}

void Replica::CatchUp(const library::Reader& reader) {
  while (feed_.revision() < reader.Head().revision()) {
    const std::optional<v1::WatchResponse> message = Must(feed_.NextCommit(reader));
    if (!message) continue;
    EXPECT_LT(message->ByteSizeLong(), 4 << 20);
    const model::Snapshot after =
        Must(reader.At(message->revision() + (message->continued() ? 1 : 0)));
    for (const v1::Change& change : message->changes()) Apply(change, after);
  }
}

Replica::Parts Replica::PartsOf(const model::Snapshot& snapshot) {
  Parts parts;
  for (const v1::DataBlockName& name : Must(model::ListBlocks(snapshot, ""))) {
    const model::BlockPtr block = Must(snapshot.Block(name.id()));
    for (const model::RecordPtr& record : block->Scan("")) {
      const records::Record& value = record->value;
      if (value.has_channel()) {
        const v1::Channel channel = AsWatched(*block, *record);
        parts[PlaceOf(name.id(), channel)] = {
            model::Serialize(channel), 0,
            KeysOf(StoredKeys(snapshot, *record, -HUGE_VAL, HUGE_VAL), channel.width())};
        continue;
      }
      const Message& stored = Chosen(value, "kind");
      const Message& settings = stored.GetReflection()->GetMessage(
          stored, stored.GetDescriptor()->FindFieldByName("settings"));
      parts[PlaceOf(name.id(), settings)] = {model::Serialize(settings),
                                             value.slot().rank() + value.layer().rank()};
    }
  }
  return parts;
}

std::vector<std::string> Replica::DifferencesFrom(const model::Snapshot& snapshot) const {
  std::vector<std::string> differences;
  const Parts stored = PartsOf(snapshot);
  for (const auto& [place, part] : stored) {
    if (!parts_.contains(place) || parts_.at(place) != part) differences.push_back(place);
  }
  for (const auto& [place, part] : parts_) {
    if (!stored.contains(place)) differences.push_back("stray " + place);
  }
  return differences;
}

}  // namespace pegbar::testing
