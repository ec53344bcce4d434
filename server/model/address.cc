#include "server/model/address.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/limits.h"
#include "server/model/text.h"

namespace pegbar::model {
namespace {

constexpr v1::DataBlockType kAnyType = v1::DATA_BLOCK_TYPE_UNSPECIFIED;

// An ambiguity is plain from fewer, and each has to be loaded.
constexpr size_t kMaxCandidates = 8;

// Takes `type/` off the front, if it is there.
v1::DataBlockType TakeType(std::string_view& text) {
  if (text.find('/') == std::string_view::npos) return kAnyType;
  for (int number = 1; number <= v1::DataBlockType_MAX; ++number) {
    const std::string prefix = TypeName(static_cast<v1::DataBlockType>(number)) + "/";
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return static_cast<v1::DataBlockType>(number);
  }
  return kAnyType;
}

bool CanBeName(std::string_view text) {
  return text.size() <= kMaxNameBytes && text.find('\0') == std::string_view::npos;
}

struct Candidate {
  Id id;
  v1::DataBlockType type;
};

// Every data-block that the address may mean. An id wins over a name that looks like one.
absl::StatusOr<std::vector<Candidate>> Candidates(const Snapshot& snapshot,
                                                  std::string_view address,
                                                  v1::DataBlockType wanted) {
  if (const std::optional<Id> id = ParseId(address)) {
    ASSIGN_OR_RETURN(const BlockPtr block, snapshot.Block(*id));
    if (block && !block->is_hidden()) return std::vector<Candidate>{{*id, block->type()}};
  }
  std::vector<Candidate> found;
  for (const std::vector<Reading>& round : ReadingsOf(address, snapshot.library())) {
    for (const Reading& reading : round) {
      if (!CanBeName(reading.name) || !CanBeName(reading.library)) continue;
      const std::string prefix = reading.library.empty()
                                     ? NamesakesPrefix(reading.name)
                                     : NamesakesPrefix(reading.name, reading.library);
      ASSIGN_OR_RETURN(const auto entries, snapshot.ScanIndex(prefix, "", kAllEntries));
      const v1::DataBlockType needed = reading.type == kAnyType ? wanted : reading.type;
      for (const std::string& entry : entries) {
        const auto type = static_cast<v1::DataBlockType>(entry[entry.size() - kIdSize - 1]);
        if (needed == kAnyType || needed == type) found.push_back({BlockOfIndexEntry(entry), type});
      }
    }
    if (!found.empty()) break;
  }
  return found;
}

absl::Status Missing(const Snapshot& snapshot, std::string_view address, v1::DataBlockType type) {
  std::string hint;
  ASSIGN_OR_RETURN(const std::vector<Candidate> others, Candidates(snapshot, address, kAnyType));
  if (!others.empty()) {
    ASSIGN_OR_RETURN(const BlockPtr other, snapshot.Block(others.front().id));
    hint = Text(", only ", Describe(*other));
  } else if (CanBeName(address)) {
    ASSIGN_OR_RETURN(const auto trashed, snapshot.ScanIndex(TrashNamePrefix(address), "", 1));
    if (!trashed.empty()) hint = "; the trash has that name";
  }
  return NotFound("there is no ", TypeName(type), " ", Quoted(address),
                  snapshot.state().empty() ? Text(" at revision ", snapshot.revision())
                                           : " in that version or state",
                  hint);
}

absl::Status Ambiguous(const Snapshot& snapshot, std::string_view address,
                       const std::vector<Candidate>& candidates) {
  std::vector<std::string> addresses(candidates.size());
  for (size_t i = 0; i < std::min(candidates.size(), kMaxCandidates); ++i) {
    ASSIGN_OR_RETURN(const BlockPtr block, snapshot.Block(candidates[i].id));
    addresses[i] = block->library() == snapshot.library()
                       ? Text(TypeName(block->type()), "/", block->name())
                       : AddressOf(NameOf(*block));
    // A name may itself look like an address, and then only ids tell them apart.
    if (addresses[i] == address || block->name().find('/') != std::string::npos)
      addresses[i] = block->id();
  }
  return Error(v1::ERROR_REASON_AMBIGUOUS, "several data-blocks answer to ", Quoted(address),
               "; use one of ", ListNames(addresses));
}

absl::StatusOr<BlockPtr> TheOnly(const Snapshot& snapshot, std::string_view address,
                                 v1::DataBlockType type, const std::vector<Candidate>& candidates) {
  if (address.empty()) return InvalidValue("no ", TypeName(type), " is named");
  if (candidates.empty()) return Missing(snapshot, address, type);
  if (candidates.size() > 1) return Ambiguous(snapshot, address, candidates);
  ASSIGN_OR_RETURN(BlockPtr block, snapshot.Block(candidates.front().id));
  if (!block) {
    return Error(v1::ERROR_REASON_DAMAGED, "the index names a data-block ", Quoted(address),
                 " that is not there; run `pegbard check`");
  }
  if (type == kAnyType || block->type() == type) return block;
  return InvalidValue(Describe(*block), " is not of type ", TypeName(type));
}

}  // namespace

bool Reading::Fits(const v1::DataBlockName& block) const {
  return block.name() == name && (library.empty() || block.library() == library) &&
         (type == kAnyType || block.type() == type);
}

std::vector<std::vector<Reading>> ReadingsOf(std::string_view address,
                                             std::string_view working_library) {
  std::vector<Reading> near = {{working_library, kAnyType, address}};
  std::vector<Reading> far = {{{}, kAnyType, address}};
  std::string_view name = address;
  if (const v1::DataBlockType type = TakeType(name); type != kAnyType) {
    near.push_back({working_library, type, name});
    far.push_back({{}, type, name});
  }
  if (const size_t slash = address.find('/'); slash != std::string_view::npos && slash > 0) {
    const std::string_view library = address.substr(0, slash);
    name = address.substr(slash + 1);
    far.push_back({library, kAnyType, name});
    if (const v1::DataBlockType type = TakeType(name); type != kAnyType)
      near.push_back({library, type, name});
  }
  return {std::move(near), std::move(far)};
}

std::string AddressOf(const v1::DataBlockName& block) {
  return Text(block.library(), "/", TypeName(block.type()), "/", block.name());
}

absl::StatusOr<BlockPtr> BlockNamed(const Snapshot& snapshot, v1::DataBlockType type,
                                    std::string_view name) {
  if (!CanBeName(name)) return nullptr;
  ASSIGN_OR_RETURN(const std::vector<std::string> entries,
                   snapshot.ScanIndex(NamePrefix(snapshot.library(), type, name), "", 1));
  if (entries.empty()) return nullptr;
  return snapshot.Block(BlockOfIndexEntry(entries.front()));
}

absl::StatusOr<std::string> FreeName(const Snapshot& snapshot, v1::DataBlockType type,
                                     const std::string& name) {
  constexpr size_t kRoomForSuffix = 12;
  const auto with_suffix = [&](int suffix) {
    if (suffix == 0) return name;
    return Text(CutUtf8(name, kMaxNameBytes - kRoomForSuffix), ".",
                absl::Dec(suffix, absl::kZeroPad3));
  };
  // Doubling and then halving, so that the thousandth "Take" costs little more than the second.
  int taken = -1;
  std::optional<int> free;
  while (!free || *free > taken + 1) {
    const int suffix = free ? (taken + *free) / 2 : std::max(taken + 1, 2 * taken);
    ASSIGN_OR_RETURN(
        const auto holders,
        snapshot.ScanIndex(NamePrefix(snapshot.library(), type, with_suffix(suffix)), "", 1));
    if (!holders.empty()) taken = suffix;
    if (holders.empty()) free = suffix;
  }
  return with_suffix(*free);
}

absl::StatusOr<BlockPtr> FindBlock(const Snapshot& snapshot, std::string_view address,
                                   v1::DataBlockType type) {
  ASSIGN_OR_RETURN(const std::vector<Candidate> candidates, Candidates(snapshot, address, type));
  return TheOnly(snapshot, address, type, candidates);
}

absl::StatusOr<BlockPtr> FindPreferring(const Snapshot& snapshot, std::string_view address,
                                        std::initializer_list<v1::DataBlockType> preferred) {
  ASSIGN_OR_RETURN(std::vector<Candidate> candidates, Candidates(snapshot, address, kAnyType));
  for (const v1::DataBlockType type : preferred) {
    if (std::ranges::count(candidates, type, &Candidate::type) == 0) continue;
    std::erase_if(candidates, [&](const Candidate& candidate) { return candidate.type != type; });
    break;
  }
  return TheOnly(snapshot, address, kAnyType, candidates);
}

std::string ListNames(std::vector<std::string> names, std::string_view like) {
  const std::string wanted = absl::AsciiStrToLower(Piece(like));
  std::ranges::stable_partition(names, [&](const std::string& name) {
    return absl::StrContains(absl::AsciiStrToLower(name), wanted);
  });
  constexpr size_t kShown = 6;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kShown); ++i) {
    text += Text(i ? ", " : "", Quoted(names[i]));
  }
  if (names.size() > kShown) text += Text(" and ", names.size() - kShown, " more");
  return text;
}

}  // namespace pegbar::model
