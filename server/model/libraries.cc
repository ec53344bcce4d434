#include "server/model/libraries.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "server/model/address.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/limits.h"

namespace pegbar::model {
namespace {

Id EntryId(char mark, std::string_view name) {
  return mark + absl::BytesToHexString(Sha256(name)).substr(0, kIdSize - 1);
}

v1::Library BareMain() {
  v1::Library main;
  main.set_name(std::string(kMainLibrary));
  return main;
}

}  // namespace

Id LibraryId(std::string_view name) { return EntryId('L', name); }

Id TrashId(const Id& block) { return EntryId('T', block); }

const std::string& HomeOf(const DataBlock& block) {
  const records::Header& header = block.header();
  if (header.has_library()) return header.library().name();
  return header.has_trashed() ? header.trashed().item().data_block().library() : block.library();
}

absl::Status CheckLibraryName(std::string_view name) {
  RETURN_IF_ERROR(CheckName(name, "the library's name"));
  if (name.size() > kMaxLabelBytes) {
    return LimitExceeded("the library's name has ", name.size(), " bytes; the limit is ",
                         kMaxLabelBytes);
  }
  if (name.find('/') == std::string_view::npos) return absl::OkStatus();
  return InvalidValue("the library's name, ", Quoted(name), ", holds a slash");
}

absl::StatusOr<v1::Library> FindLibrary(const Snapshot& snapshot, std::string_view name) {
  if (name.empty()) name = snapshot.library();
  ASSIGN_OR_RETURN(const BlockPtr entry, snapshot.Block(LibraryId(name)));
  if (entry) return entry->header().library();
  if (name == kMainLibrary) return BareMain();
  ASSIGN_OR_RETURN(const std::vector<v1::Library> libraries, ListLibraries(snapshot));
  std::vector<std::string> names;
  names.reserve(libraries.size());
  for (const v1::Library& library : libraries) names.push_back(library.name());
  return NotFound("there is no library ", Quoted(name), names.empty() ? "" : ", only ",
                  ListNames(names, name));
}

absl::StatusOr<v1::Library> FindPresentLibrary(const Snapshot& snapshot, std::string_view name) {
  ASSIGN_OR_RETURN(v1::Library library, FindLibrary(snapshot, name));
  if (!library.absent()) return library;
  return Error(v1::ERROR_REASON_LIBRARY_ABSENT, "library ", Quoted(library.name()),
               " is absent; attach it first");
}

absl::StatusOr<std::vector<v1::Library>> ListLibraries(const Snapshot& snapshot) {
  ASSIGN_OR_RETURN(const auto entries, snapshot.ScanIndex(kLibrariesPrefix, "", kAllEntries));
  std::vector<v1::Library> libraries;
  for (const std::string& entry : entries) {
    ASSIGN_OR_RETURN(const BlockPtr library, snapshot.Block(BlockOfIndexEntry(entry)));
    libraries.push_back(library->header().library());
  }
  const auto at =
      std::ranges::lower_bound(libraries, kMainLibrary, {},
                               [](const v1::Library& l) -> std::string_view { return l.name(); });
  if ((at == libraries.end() || at->name() != kMainLibrary) &&
      snapshot.access().Reads(kMainLibrary))
    libraries.insert(at, BareMain());
  return libraries;
}

absl::StatusOr<std::vector<v1::DataBlockName>> ListBlocks(const Snapshot& snapshot,
                                                          std::string_view library) {
  const std::string prefix = library.empty()
                                 ? std::string(kNamesPrefix)
                                 : NamesPrefix(library, v1::DATA_BLOCK_TYPE_UNSPECIFIED);
  ASSIGN_OR_RETURN(const auto entries, snapshot.ScanIndex(prefix, "", kAllEntries));
  std::vector<v1::DataBlockName> names;
  names.reserve(entries.size());
  for (const std::string& entry : entries) names.push_back(ParseNameEntry(entry));
  return names;
}

v1::DataBlock PlaceholderFor(const v1::DataBlockName& name) {
  v1::DataBlock settings;
  settings.set_id(name.id());
  settings.set_library(name.library());
  settings.set_name(name.name());
  settings.set_placeholder(true);
  if (const auto* data = v1::DataBlock::descriptor()->FindFieldByName(TypeName(name.type()))) {
    v1::DataBlock::GetReflection()->MutableMessage(&settings, data);
  }
  v1::FrameRate rate;
  rate.set_numerator(kDefaultFrameRate);
  rate.set_denominator(1);
  if (settings.has_animation()) *settings.mutable_animation()->mutable_rate() = rate;
  if (settings.has_scene()) *settings.mutable_scene()->mutable_rate() = rate;
  if (settings.has_object()) settings.mutable_object()->set_rotation_mode(v1::ROTATION_MODE_XYZ);
  return settings;
}

v1::DataBlock PlaceholderFor(const v1::DataBlock& settings) {
  v1::DataBlockName name;
  name.set_id(settings.id());
  name.set_library(settings.library());
  name.set_type(TypeOf(settings));
  name.set_name(settings.name());
  v1::DataBlock placeholder = PlaceholderFor(name);
  if (settings.animation().has_rate())
    *placeholder.mutable_animation()->mutable_rate() = settings.animation().rate();
  if (settings.scene().has_rate())
    *placeholder.mutable_scene()->mutable_rate() = settings.scene().rate();
  return placeholder;
}

absl::StatusOr<BlockPtr> FindInTrash(const Snapshot& snapshot, std::string_view address) {
  if (const std::optional<Id> id = ParseId(address)) {
    ASSIGN_OR_RETURN(BlockPtr entry, snapshot.Block(TrashId(*id)));
    if (entry && !entry->header().trashed().detached()) return entry;
  }
  // An Animation comes before the Skeleton of its name, which restoring it brings along.
  const auto rank = [](const BlockPtr& entry) {
    const v1::TrashItem& item = entry->header().trashed().item();
    return std::pair(item.data_block().type() != v1::DATA_BLOCK_TYPE_ANIMATION, -item.revision());
  };
  for (const std::vector<Reading>& round : ReadingsOf(address, snapshot.library())) {
    std::vector<BlockPtr> found;
    for (const Reading& reading : round) {
      ASSIGN_OR_RETURN(const auto entries,
                       snapshot.ScanIndex(TrashNamePrefix(reading.name), "", kAllEntries));
      for (const std::string& key : entries) {
        ASSIGN_OR_RETURN(BlockPtr entry, snapshot.Block(BlockOfIndexEntry(key)));
        if (reading.Fits(entry->header().trashed().item().data_block()))
          found.push_back(std::move(entry));
      }
    }
    if (!found.empty()) return *std::ranges::min_element(found, {}, rank);
  }
  return NotFound("the trash has no ", Quoted(address));
}

}  // namespace pegbar::model
