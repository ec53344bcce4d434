#ifndef PEGBAR_SERVER_LIBRARY_STORE_ADDRESS_H_
#define PEGBAR_SERVER_LIBRARY_STORE_ADDRESS_H_

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "storage/postgres/url.h"

namespace pegbar::storage {
class RowSink;
class Store;
struct Verification;
}  // namespace pegbar::storage

namespace pegbar::library {

// Where a store is: in a folder, or in a PostgreSQL database.
class StoreAddress {
 public:
  StoreAddress(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // A postgresql:// URL, or else a folder. An error never repeats `text`.
  static absl::StatusOr<StoreAddress> Parse(std::string_view text);

  bool is_folder() const { return !url_; }
  const std::filesystem::path& folder() const { return folder_; }
  // It has no password.
  std::string ToString() const { return url_ ? url_->shown : folder_.string(); }

  // For the rest of this folder. Each is the back end's function of that kind.
  const storage::PostgresUrl& url() const { return *url_; }
  absl::Status CheckExists() const;
  absl::StatusOr<std::unique_ptr<storage::Store>> Open() const;
  absl::StatusOr<std::unique_ptr<storage::Store>> Inspect(
      const storage::Verification& verification) const;
  absl::Status Export(storage::RowSink& sink) const;

 private:
  explicit StoreAddress(storage::PostgresUrl url) : url_(std::move(url)) {}

  std::filesystem::path folder_;
  std::optional<storage::PostgresUrl> url_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_STORE_ADDRESS_H_
