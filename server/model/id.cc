#include "server/model/id.h"

#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "server/model/id_replay.h"

namespace pegbar::model {

namespace {

thread_local IdReplay* replay = nullptr;

Id RandomId() {
  std::array<unsigned char, kIdSize / 2> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) std::abort();
  return absl::BytesToHexString({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace

IdReplay::IdReplay(std::vector<Id>* ids) : ids_(ids), outer_(std::exchange(replay, this)) {}

IdReplay::~IdReplay() { replay = outer_; }

Id NewId() {
  if (!replay || !replay->ids_) return RandomId();
  if (replay->next_ == replay->ids_->size()) replay->ids_->push_back(RandomId());
  return (*replay->ids_)[replay->next_++];
}

std::optional<Id> ParseId(std::string_view text) {
  const bool dashed = text.size() == kIdSize + 4;
  if (!dashed && text.size() != kIdSize) return std::nullopt;
  std::string id(text);
  if (dashed) std::erase(id, '-');
  if (id.size() != kIdSize || !std::ranges::all_of(id, absl::ascii_isxdigit)) return std::nullopt;
  return absl::AsciiStrToLower(id);
}

}  // namespace pegbar::model
