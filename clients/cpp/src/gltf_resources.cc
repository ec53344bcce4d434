#include "clients/cpp/src/gltf_resources.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clients/cpp/src/status.h"

namespace pegbar::client {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Anything but an object if the file holds no glTF document.
json ReadDocument(const fs::path& file) {
  // A GLB file's header, and that of its first chunk.
  struct {
    char magic[4];
    uint32_t version, file_size, json_size, chunk_type;
  } header{};
  std::ifstream input(file, std::ios::binary);
  input.read(reinterpret_cast<char*>(&header), sizeof header);
  if (std::string_view(header.magic, sizeof header.magic) != "glTF") {
    input.clear();
    input.seekg(0);
    return json::parse(input, nullptr, /*allow_exceptions=*/false);
  }
  std::error_code error;
  if (header.json_size > fs::file_size(file, error) || error) return {};
  std::string text(header.json_size, ' ');
  input.read(text.data(), header.json_size);
  return json::parse(text, nullptr, /*allow_exceptions=*/false);
}

std::string PercentDecoded(const std::string& uri) {
  std::string text;
  for (size_t i = 0; i < uri.size(); ++i) {
    if (uri[i] == '%' && i + 2 < uri.size() && absl::ascii_isxdigit(uri[i + 1]) &&
        absl::ascii_isxdigit(uri[i + 2])) {
      text += absl::HexStringToBytes(uri.substr(i + 1, 2));
      i += 2;
    } else {
      text += uri[i];
    }
  }
  return text;
}

// Without the outer spaces and the backslashes that some exporters write.
std::string Repaired(std::string uri) {
  uri.erase(uri.find_last_not_of(' ') + 1);
  uri.erase(0, uri.find_first_not_of(' '));
  std::ranges::replace(uri, '\\', '/');
  return uri;
}

bool LeavesFolder(const fs::path& normal) {
  return normal.has_root_path() || (!normal.empty() && *normal.begin() == "..") ||
         absl::StrContains(normal.string(), '\0');
}

// The URIs of the files in the document's list of that name.
std::vector<std::string> UrisOf(const json& document, const char* list) {
  std::vector<std::string> uris;
  const auto entries = document.find(list);
  if (entries == document.end()) return uris;
  for (const json& entry : *entries) {
    const auto field = entry.find("uri");
    if (field == entry.end() || !field->is_string()) continue;
    const auto& uri = field->get_ref<const std::string&>();
    if (!uri.starts_with("data:")) uris.push_back(uri);
  }
  return uris;
}

// Where a URI leads from a canonical folder. Nothing if that is outside the folder, and an empty
// path if it names no file.
std::optional<fs::path> Within(const fs::path& folder, const std::string& uri) {
  const fs::path relative = fs::path(PercentDecoded(Repaired(uri))).lexically_normal();
  if (LeavesFolder(relative)) return std::nullopt;
  // A scheme, a drive or an escaped backslash names no file here, nor does a control character.
  if (relative.string().find_first_of(":\\") != std::string::npos ||
      std::ranges::any_of(uri, absl::ascii_iscntrl)) {
    return fs::path();
  }
  std::error_code error;
  fs::path real = fs::canonical(folder / relative, error);
  if (error) return fs::path();
  if (LeavesFolder(real.lexically_relative(folder))) return std::nullopt;
  return real;
}

}  // namespace

absl::StatusOr<std::map<std::string, fs::path>> ResourcesBeside(const fs::path& file) {
  std::map<std::string, fs::path> found;
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(file, error).parent_path(), error);
  if (error) return found;
  const json document = ReadDocument(file);
  for (const std::string& uri : UrisOf(document, "buffers")) {
    const std::optional<fs::path> path = Within(folder, uri);
    if (!path) {
      return InvalidFile(
          absl::StrCat(file.string(), " names the buffer \"", uri,
                       "\", which is outside its folder. Put the buffer beside it."));
    }
    if (fs::is_regular_file(*path, error)) found.emplace(uri, *path);
  }
  for (const std::string& uri : UrisOf(document, "images")) {
    const std::optional<fs::path> path = Within(folder, uri);
    if (path && fs::is_regular_file(*path, error) && std::ifstream(*path)) {
      found.emplace(uri, *path);
    }
  }
  return found;
}

}  // namespace pegbar::client
