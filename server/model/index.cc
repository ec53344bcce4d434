#include "server/model/index.h"

#include "server/model/data_block.h"
#include "server/model/error.h"

namespace pegbar::model {

std::vector<HeldReference> ReferencesOf(const records::Record& record) {
  std::vector<HeldReference> references;
  const auto add = [&](bool held, const v1::Reference& reference, v1::DataBlockType type) {
    if (held) references.push_back({&reference, type});
  };
  const v1::DataBlock& block = record.header().settings();
  add(block.has_assignment(), block.assignment().animation(), v1::DATA_BLOCK_TYPE_ANIMATION);
  add(block.object().has_skeleton(), block.object().skeleton(), v1::DATA_BLOCK_TYPE_SKELETON);
  const v1::Slot& slot = record.slot().settings();
  add(slot.has_skeleton(), slot.skeleton(), v1::DATA_BLOCK_TYPE_SKELETON);
  return references;
}

std::vector<std::string> IndexEntriesOf(const Id& block, const Record& record) {
  std::vector<std::string> entries;
  for (const HeldReference& held : ReferencesOf(record.value)) {
    entries.push_back(Text(ReferrersPrefix(held.reference->data_block()), record.key, block));
  }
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
