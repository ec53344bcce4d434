#ifndef PEGBAR_SERVER_MODEL_DATA_BLOCK_H_
#define PEGBAR_SERVER_MODEL_DATA_BLOCK_H_

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/model/record.h"

namespace pegbar::model {

inline constexpr std::string_view kMainLibrary = "main";
inline constexpr int kDefaultFrameRate = 24;

// A data-block as its records in key order. A copy shares the records, and keys stay in chunks
// that load on demand. Immutable once it is in a snapshot.
class DataBlock {
 public:
  explicit DataBlock(RecordPtr header);

  const records::Header& header() const { return header_->value.header(); }
  const v1::DataBlock& settings() const { return header().settings(); }
  const Id& id() const { return settings().id(); }
  const std::string& name() const { return settings().name(); }
  const std::string& library() const { return settings().library(); }
  v1::DataBlockType type() const;
  bool is_placeholder() const { return settings().placeholder(); }
  // A placeholder for one that the caller may not read.
  bool is_hidden() const { return is_placeholder() && library().empty(); }
  // It stands for a library or an item of the trash, and is no data-block to the API.
  bool is_entry() const { return header().entry_case() != records::Header::ENTRY_NOT_SET; }
  // Equal for equal contents.
  const Digest& digest() const { return digest_; }
  size_t Bytes() const { return bytes_; }

  // Null if there is none.
  RecordPtr Find(std::string_view key) const;
  // The records whose keys start with `prefix`. Valid until the next Put or Remove.
  std::span<const RecordPtr> Scan(std::string_view prefix) const;

  // In the order of creation.
  std::vector<RecordPtr> Slots() const;
  // The layers in a layer or Meta strip, from the bottom up. An empty parent means the top.
  std::vector<RecordPtr> ChildrenOf(const Id& parent) const;
  // Likewise, but each followed by those of its Meta strips and by its children. The top ends with
  // the layers of key groups.
  std::vector<RecordPtr> Layers(const Id& parent = {}) const;
  // By start and then end. Those of no layer are the key groups.
  std::vector<RecordPtr> StripsOf(const Id& layer) const;
  bool HasStrips(const Id& layer) const { return !MembersOf(layer, kStripPrefix).empty(); }
  // The layer or strip with that id, or null.
  RecordPtr LayerOrStrip(const Id& id) const;
  // A layer's or strip's own channel, such as kInfluencePath. Null unless it is keyed.
  RecordPtr OwnChannel(const Id& owner, std::string_view path) const;
  // The layer in which a channel with that key lies. Empty if its strip has none or is gone.
  Id LayerOf(std::string_view channel_key) const;

  // What evaluating it reads: ids, each with its serialised Reference unless that follows the head.
  // Each is counted.
  using Sources = std::map<std::pair<Id, std::string>, int>;
  const Sources& sources() const { return sources_; }

  void Put(RecordPtr record);
  // Not the header.
  void Remove(std::string_view key);

 private:
  std::vector<RecordPtr>::const_iterator LowerBound(std::string_view key) const;
  std::span<const RecordPtr> MembersOf(const Id& holder, std::string_view prefix) const;
  void Account(const RecordPtr& record, bool present);

  RecordPtr header_;
  std::vector<RecordPtr> records_;
  std::vector<RecordPtr> members_;  // The layers and strips, by holder and then key.
  Sources sources_;
  Digest digest_;
  size_t bytes_ = 0;
};
using BlockPtr = std::shared_ptr<const DataBlock>;

v1::DataBlockType TypeOf(const v1::DataBlock& settings);

// As in addresses: "animation".
std::string TypeName(v1::DataBlockType type);

// For messages: `animation "walk"`.
std::string Describe(const DataBlock& block);

// For messages: `layer "Base" of animation "walk"`, and so on. The record may be gone.
std::string Describe(const DataBlock& block, std::string_view record_key);

v1::DataBlockName NameOf(const DataBlock& block);

// Its frame rate, if it is an Animation or Scene.
const v1::FrameRate& RateOf(const DataBlock& block);

// A channel as the API shows it, output-only fields included.
v1::Channel ToMessage(const DataBlock& block, const Record& channel);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_DATA_BLOCK_H_
