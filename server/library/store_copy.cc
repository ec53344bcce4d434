#include "server/library/store_copy.h"

#include "absl/time/clock.h"
#include "server/library/key_spaces.h"
#include "server/model/error.h"
#include "server/model/id.h"
#include "storage/checksum.h"

namespace pegbar::library {
namespace {

using model::Revision;
using storage::Checksum;
using MaybeBytes = std::optional<std::string_view>;

// Sums up rows, in whatever order they come.
class Tally : public storage::RowSink {
 public:
  uint64_t sum() const { return sum_; }

  absl::Status AddEntry(Revision revision, std::string_view request_id,
                        std::string_view entry) override {
    return Add("entry", Checksum(revision, request_id, entry));
  }
  absl::Status AddScope(std::string_view scope, Revision revision) override {
    return Add("scope", Checksum(revision, scope, {}));
  }
  absl::Status AddVersion(std::string_view key, Revision revision, MaybeBytes value) override {
    return Add("version", Checksum(revision, key, value));
  }
  absl::Status AddChunk(std::string_view hash, std::string_view data) override {
    return Add("chunk", Checksum(0, hash, data));
  }
  absl::Status AddLease(std::string_view key, int64_t expiry, std::string_view value) override {
    return Add("lease", Checksum(expiry, key, value));
  }
  // The check compares each item with the records.
  absl::Status AddItem(std::string_view key, const storage::Item& item) override {
    return Add("item", Checksum(0, key, item.summary));
  }

 private:
  absl::Status Add(std::string_view kind, int64_t checksum) {
    sum_ += static_cast<uint64_t>(Checksum(checksum, kind, {}));
    return absl::OkStatus();
  }

  uint64_t sum_ = 0;
};

// Passes on what belongs in a copy, and tallies that.
class Relay final : public storage::RowSink {
 public:
  Relay(RowSink& target, Tally& tally) : target_(target), tally_(tally) {}

  absl::Status AddEntry(Revision revision, std::string_view request_id,
                        std::string_view entry) override {
    return Pass(&RowSink::AddEntry, revision, request_id, entry);
  }
  absl::Status AddScope(std::string_view scope, Revision revision) override {
    return Pass(&RowSink::AddScope, scope, revision);
  }
  absl::Status AddVersion(std::string_view key, Revision revision, MaybeBytes value) override {
    return Pass(&RowSink::AddVersion, key, revision, value);
  }
  absl::Status AddChunk(std::string_view hash, std::string_view data) override {
    return Pass(&RowSink::AddChunk, hash, data);
  }
  absl::Status AddLease(std::string_view key, int64_t expiry, std::string_view value) override {
    const bool of_source =
        key == kHistoryIdLease || key == kRollCallLease || key.starts_with(kServerLeases);
    if (of_source || absl::FromUnixMicros(expiry) <= absl::Now()) return absl::OkStatus();
    return Pass(&RowSink::AddLease, key, expiry, value);
  }
  absl::Status AddItem(std::string_view key, const storage::Item& item) override {
    return Pass(&RowSink::AddItem, key, item);
  }

  // The source may go on, so the copy's coming revisions need not be the same as its.
  absl::Status AddNewHistoryId() {
    return Pass(&RowSink::AddLease, kHistoryIdLease, INT64_MAX, model::NewId());
  }

 private:
  template <typename Method, typename... Values>
  absl::Status Pass(Method method, const Values&... values) {
    RETURN_IF_ERROR((tally_.*method)(values...));
    return (target_.*method)(values...);
  }

  RowSink& target_;
  Tally& tally_;
};

}  // namespace

absl::StatusOr<CheckReport> CopyInto(
    const StoreAddress& source, absl::FunctionRef<absl::Status(const storage::Filling&)> fill) {
  RETURN_IF_ERROR(source.CheckExists());
  Tally written;
  Tally read_back;
  CheckReport report;
  const auto write = [&](storage::RowSink& target) {
    Relay relay(target, written);
    const absl::Status exported = source.Export(relay);
    return exported.ok() ? relay.AddNewHistoryId() : exported;
  };
  const auto approve = [&](storage::Store& copy) {
    if (read_back.sum() != written.sum()) {
      return model::Error(v1::ERROR_REASON_DAMAGED,
                          "the copy does not read back as it was written, and is not kept");
    }
    CheckHead(copy, report);
    return RefuseFaultyCopy(report);
  };
  RETURN_IF_ERROR(fill({write, read_back, VerificationInto(report), approve}));
  return report;
}

}  // namespace pegbar::library
