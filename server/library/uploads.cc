#include "server/library/uploads.h"

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "server/library/key_spaces.h"
#include "server/model/cancellation.h"
#include "server/model/digest.h"
#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::library {
namespace {

constexpr absl::Duration kPieceLifetime = absl::Hours(6);

std::string PieceName(std::string_view data) { return absl::BytesToHexString(model::Sha256(data)); }

// With tokens, nobody can use another's piece, or find out that it is there.
std::string PieceKey(const Caller& caller, std::string_view name) {
  return model::Text(kPieceLeases, caller.access ? PieceName(caller.name) : "", "/", name);
}

absl::Status TakeRoom(const v1::UploadedFile& file, int64_t& room) {
  if (file.size() < 0) {
    return model::InvalidValue("the size of ", model::Quoted(file.name()), " is negative");
  }
  if (file.size() > room) {
    return model::LimitExceeded("with ", model::Quoted(file.name()),
                                " the import passes the limit of 2 GiB");
  }
  room -= file.size();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> StorePiece(storage::Store& store, const Caller& caller,
                                       std::string_view data) {
  if (data.size() > model::kMaxPieceBytes) {
    return model::LimitExceeded("the piece has ", data.size(), " bytes; the limit is ",
                                model::kMaxPieceBytes);
  }
  std::string name = PieceName(data);
  RETURN_IF_ERROR(store.PutLeased(PieceKey(caller, name), data, absl::Now(), kPieceLifetime));
  return name;
}

absl::Status CheckUploadSize(const v1::ImportFilesRequest& request) {
  int64_t room = model::kMaxUploadBytes;
  for (const v1::ImportSource& source : request.sources()) {
    RETURN_IF_ERROR(TakeRoom(source.file(), room));
    for (const v1::UploadedFile& resource : source.resources()) {
      RETURN_IF_ERROR(TakeRoom(resource, room));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckUploadSize(const v1::UploadedFile& file) {
  int64_t room = model::kMaxUploadBytes;
  return TakeRoom(file, room);
}

absl::StatusOr<std::string> JoinPieces(storage::Store& store, const Caller& caller,
                                       const v1::UploadedFile& file) {
  std::string bytes;
  for (const std::string& name : file.pieces()) {
    RETURN_IF_ERROR(model::CheckCancelled());
    ASSIGN_OR_RETURN(const auto piece, store.ReadLeased(PieceKey(caller, name), absl::Now()));
    if (!piece || PieceName(*piece) != name) {
      return model::Error(v1::ERROR_REASON_UPLOAD_INCOMPLETE, "piece ", model::Quoted(name), " of ",
                          model::Quoted(file.name()), " is not on the server; upload it again");
    }
    bytes += *piece;
    if (std::ssize(bytes) > file.size()) break;
  }
  if (std::ssize(bytes) == file.size()) return bytes;
  return model::Error(v1::ERROR_REASON_UPLOAD_INCOMPLETE, model::Quoted(file.name()), " has ",
                      file.size(), " bytes, but its pieces hold ",
                      std::ssize(bytes) > file.size() ? "more" : model::Text(bytes.size()),
                      "; upload it again");
}

}  // namespace pegbar::library
