#include "server/library/store_address.h"

#include "server/model/error.h"
#include "storage/postgres/postgres_store.h"
#include "storage/sqlite/all_rows.h"
#include "storage/sqlite/sqlite_store.h"

namespace pegbar::library {

absl::StatusOr<StoreAddress> StoreAddress::Parse(std::string_view text) {
  if (storage::PostgresUrl::LooksLikeOne(text)) {
    ASSIGN_OR_RETURN(storage::PostgresUrl url, storage::PostgresUrl::Parse(text));
    return StoreAddress(std::move(url));
  }
  // A mistyped address must not become a folder that is named after its password.
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (text.empty() || has(":/") || has("password=") || (has(":") && has("@"))) {
    return model::InvalidValue("a store is a folder, or a URL that starts with postgresql://");
  }
  return StoreAddress(std::filesystem::path(text));
}

absl::Status StoreAddress::CheckExists() const {
  return url_ ? storage::CheckPostgresStoreExists(*url_) : storage::CheckSqliteStoreExists(folder_);
}

absl::StatusOr<std::unique_ptr<storage::Store>> StoreAddress::Open() const {
  return url_ ? storage::OpenPostgresStore(*url_) : storage::OpenSqliteStore(folder_);
}

absl::StatusOr<std::unique_ptr<storage::Store>> StoreAddress::Inspect(
    const storage::Verification& verification) const {
  return url_ ? storage::InspectPostgresStore(*url_, verification)
              : storage::InspectSqliteStore(folder_, verification);
}

absl::Status StoreAddress::Export(storage::RowSink& sink) const {
  return url_ ? storage::ExportPostgresStore(*url_, sink)
              : storage::ExportSqliteStore(folder_, sink);
}

}  // namespace pegbar::library
