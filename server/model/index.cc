#include "server/model/index.h"

#include <algorithm>

#include "server/model/data_block.h"
#include "server/model/error.h"

namespace pegbar::model {

std::vector<HeldReference> ReferencesOf(const records::Record& record) {
  std::vector<HeldReference> references;
  const auto add = [&](const v1::Reference& reference, v1::DataBlockType type, bool played = true) {
    if (!reference.data_block().empty()) references.push_back({&reference, type, played});
  };
  const v1::DataBlock& block = record.header().settings();
  add(block.assignment().animation(), v1::DATA_BLOCK_TYPE_ANIMATION);
  add(block.object().skeleton(), v1::DATA_BLOCK_TYPE_SKELETON);
  add(block.object().parent(), v1::DATA_BLOCK_TYPE_OBJECT);
  add(block.object().data(), v1::DATA_BLOCK_TYPE_UNSPECIFIED);
  add(block.object().active_material(), v1::DATA_BLOCK_TYPE_MATERIAL);
  for (const auto& object : block.collection().objects()) add(object, v1::DATA_BLOCK_TYPE_OBJECT);
  for (const auto* list : {&block.collection().children(), &block.scene().collections()}) {
    for (const v1::Reference& collection : *list) add(collection, v1::DATA_BLOCK_TYPE_COLLECTION);
  }
  add(block.scene().camera(), v1::DATA_BLOCK_TYPE_OBJECT, false);
  add(record.slot().settings().skeleton(), v1::DATA_BLOCK_TYPE_SKELETON);
  const v1::AnimationStrip& instance = record.strip().settings().animation();
  add(instance.source(), v1::DATA_BLOCK_TYPE_ANIMATION);
  add(instance.reference_pose().animation(), v1::DATA_BLOCK_TYPE_ANIMATION);
  for (const records::Choice& choice : record.channel().choices()) {
    add(choice.reference(), record.channel().settings().id_type(), false);
  }
  return references;
}

std::vector<std::string> IndexEntriesOf(const Id& block, const Record& record) {
  std::vector<std::string> entries;
  for (const HeldReference& held : ReferencesOf(record.value)) {
    entries.push_back(Text(ReferrersPrefix(held.reference->data_block()), record.key, block));
  }
  std::ranges::sort(entries);
  entries.erase(std::ranges::unique(entries).begin(), entries.end());
  if (record.value.has_header()) {
    const records::Header& header = record.value.header();
    const v1::DataBlock& settings = header.settings();
    entries.push_back(NamePrefix(settings.library(), TypeOf(settings), settings.name()) + block);
    if (!header.joints().empty()) entries.push_back(JointsPrefix(header.joints()) + block);
  }
  return entries;
}

Id BlockOfIndexEntry(std::string_view entry) { return Id(entry.substr(entry.size() - kIdSize)); }

std::string NamesPrefix(std::string_view library, v1::DataBlockType type) {
  std::string prefix = Text("n", library) + '\0';
  if (type != v1::DATA_BLOCK_TYPE_UNSPECIFIED) prefix += static_cast<char>(type);
  return prefix;
}

std::string NamePrefix(std::string_view library, v1::DataBlockType type, std::string_view name) {
  return Text(NamesPrefix(library, type), name) + '\0';
}

std::string ReferrersPrefix(const Id& target) { return Text("r", target); }

std::string JointsPrefix(std::string_view hash) { return Text("j", hash); }

}  // namespace pegbar::model
