#include "clients/cpp/src/upload.h"

#include <openssl/evp.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <string>
#include <system_error>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "clients/cpp/src/gltf_resources.h"
#include "clients/cpp/src/status.h"
#include "pegbar/client/files.h"

namespace pegbar::client {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kPieceBytes = int64_t{2} << 20;
constexpr int64_t kMaxUploadBytes = int64_t{2} << 30;
constexpr size_t kMaxPathBytes = 4'096;

// A file on disk, and where the request describes it.
struct Transfer {
  fs::path path;
  v1::UploadedFile* file;
};

absl::Status Unreadable(const fs::path& path, const std::string& cause) {
  return InvalidFile(absl::StrCat("Cannot read ", path.string(), ": ", cause, "."));
}

absl::Status Describe(const fs::path& path, const std::string& name, v1::UploadedFile& file) {
  std::error_code error;
  const auto size = fs::file_size(path, error);
  if (error == std::errc::no_such_file_or_directory) {
    return NotFound(absl::StrCat("There is no file ", path.string(), "."));
  }
  if (error) return Unreadable(path, error.message());
  file.set_name(name);
  file.set_size(static_cast<int64_t>(size));
  return absl::OkStatus();
}

// File names may be any bytes, but a request with invalid UTF-8 does not parse.
std::string LabelOf(const fs::path& path) {
  std::string name = path.string();
  if (!google::protobuf::internal::IsStructurallyValidUTF8(name)) {
    std::ranges::replace_if(name, [](unsigned char byte) { return byte >= 0x80; }, '_');
  }
  return name;
}

// Adds the file, and then its resources in the order of their names.
absl::Status Plan(const fs::path& path, v1::ImportSource& source,
                  std::vector<Transfer>& transfers) {
  RETURN_IF_ERROR(Describe(path, LabelOf(path.filename()), *source.mutable_file()));
  std::error_code error;
  const std::string origin = LabelOf(fs::absolute(path, error).lexically_normal());
  if (origin.size() <= kMaxPathBytes) source.set_path(origin);
  transfers.push_back({path, source.mutable_file()});
  const auto resources = ResourcesBeside(path);
  RETURN_IF_ERROR(resources.status());
  for (const auto& [uri, resource] : *resources) {
    transfers.push_back({resource, source.add_resources()});
    RETURN_IF_ERROR(Describe(resource, uri, *transfers.back().file));
  }
  return absl::OkStatus();
}

// `take` may move from each piece, and returns a status.
template <typename Take>
absl::Status ReadInPieces(const Transfer& transfer, const Take& take) {
  std::ifstream input(transfer.path, std::ios::binary);
  if (!input) return Unreadable(transfer.path, "it does not open");
  for (int64_t left = transfer.file->size(); left > 0; left -= kPieceBytes) {
    std::string piece(std::min(left, kPieceBytes), '\0');
    if (!input.read(piece.data(), std::ssize(piece))) {
      return Unreadable(transfer.path, "it ended early");
    }
    RETURN_IF_ERROR(take(piece));
  }
  return absl::OkStatus();
}

absl::Status SendAll(const Connection& connection, const std::vector<Transfer>& transfers,
                     const Progress& progress) {
  int64_t total = 0;
  for (const Transfer& transfer : transfers) total += transfer.file->size();
  if (total > kMaxUploadBytes) {
    return WithReason(absl::OutOfRangeError("The files come to more than the 2 GiB of one import."),
                      "LIMIT_EXCEEDED");
  }

  int64_t sent = 0;
  for (const Transfer& transfer : transfers) {
    const auto send = [&](std::string& piece) {
      sent += std::ssize(piece);
      v1::UploadPieceRequest request;
      request.mutable_data()->swap(piece);
      v1::UploadPieceResponse reply;
      RETURN_IF_ERROR(connection.Call(request, reply));
      transfer.file->add_pieces(reply.piece());
      if (progress) progress(sent, total);
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(ReadInPieces(transfer, send));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::ImportFilesRequest> Upload(const Connection& connection,
                                              const std::vector<fs::path>& files,
                                              const Progress& progress) {
  v1::ImportFilesRequest request;
  std::vector<Transfer> transfers;
  for (const fs::path& path : files) RETURN_IF_ERROR(Plan(path, *request.add_sources(), transfers));
  RETURN_IF_ERROR(SendAll(connection, transfers, progress));
  return request;
}

absl::StatusOr<v1::UploadedFile> UploadFile(const Connection& connection, const fs::path& file,
                                            const Progress& progress) {
  v1::UploadedFile uploaded;
  RETURN_IF_ERROR(Describe(file, LabelOf(file.filename()), uploaded));
  RETURN_IF_ERROR(SendAll(connection, {{file, &uploaded}}, progress));
  return uploaded;
}

absl::StatusOr<std::string> DigestOf(const fs::path& file) {
  v1::ImportSource source;
  std::vector<Transfer> transfers;
  RETURN_IF_ERROR(Plan(file, source, transfers));
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const auto checked = [](int result) {
    return result == 1 ? absl::OkStatus() : absl::InternalError("OpenSSL cannot hash the file.");
  };
  RETURN_IF_ERROR(checked(hash ? EVP_DigestInit_ex(hash.get(), EVP_sha256(), nullptr) : 0));
  const auto add = [&](const std::string& piece) {
    return checked(EVP_DigestUpdate(hash.get(), piece.data(), piece.size()));
  };
  for (const Transfer& transfer : transfers) RETURN_IF_ERROR(ReadInPieces(transfer, add));
  std::string digest(EVP_MD_size(EVP_sha256()), '\0');
  auto* const bytes = reinterpret_cast<unsigned char*>(digest.data());
  RETURN_IF_ERROR(checked(EVP_DigestFinal_ex(hash.get(), bytes, nullptr)));
  return absl::BytesToHexString(digest);
}

}  // namespace pegbar::client
