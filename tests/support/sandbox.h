#ifndef PEGBAR_TESTS_SUPPORT_SANDBOX_H_
#define PEGBAR_TESTS_SUPPORT_SANDBOX_H_

#include <google/protobuf/text_format.h>

#include <string>
#include <vector>

#include "pegbar/v1/edit_service.pb.h"
#include "server/edit/apply.h"
#include "server/model/key_tree.h"
#include "tests/support/status.h"

namespace pegbar::testing {

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  if (google::protobuf::TextFormat::ParseFromString(text, &message)) return message;
  throw std::invalid_argument(text);
}

// From the text form of some Edit messages' contents, such as `delete_layer { ... }`.
edit::Edits Edits(const std::vector<std::string>& texts);

// Edits in text form for the Animation "shot", which NewShot makes with one slot and layer "base".
std::vector<std::string> NewShot();
std::string AddLayer(const std::string& name, const std::string& settings = "");
std::string SetKeys(const std::string& layer, const std::string& path, const std::string& keys);

// The keys of one channel of "shot", or none if it has no such channel.
model::KeyRun KeysOf(const model::Snapshot& snapshot, const std::string& layer,
                     const std::string& path);
std::vector<std::pair<double, float>> Points(const model::KeyRun& keys, int component = 0);

// A library without a store: each change is an overlay on the last.
class Sandbox : private model::RecordSource {
 public:
  const model::Snapshot& snapshot() const { return snapshot_; }

  // Changes nothing if it fails.
  absl::StatusOr<edit::Change> Try(const edit::Edits& edits);
  absl::StatusOr<edit::Change> Try(const std::vector<std::string>& texts) {
    return Try(Edits(texts));
  }
  edit::Change Do(const std::vector<std::string>& texts) { return Must(Try(texts)); }
  absl::StatusOr<edit::Change> Finish(edit::Transaction transaction);
  // Goes back to one of its own snapshots.
  void Restore(const model::Snapshot& snapshot) { snapshot_ = snapshot; }

  // Of the last change.
  const std::vector<std::string>& warnings() const { return warnings_; }
  const edit::Results& results() const { return results_; }

 private:
  absl::StatusOr<model::BlockPtr> LoadBlock(const model::Id& /*id*/, model::Revision) override {
    return nullptr;
  }
  absl::StatusOr<std::vector<std::string>> ScanIndex(std::string_view, std::string_view, size_t,
                                                     model::Revision) override {
    return std::vector<std::string>();
  }
  absl::StatusOr<int64_t> LoadUserCount(const model::Id& /*id*/, model::Revision) override {
    return 0;
  }
  absl::StatusOr<model::ChunkPtr> LoadChunk(const std::string& /*hash*/) override {
    return absl::DataLossError("a change did not bring one of its chunks");
  }
  model::Cache& cache() override { return cache_; }

  model::Cache cache_{size_t{256} << 20};
  model::Snapshot snapshot_{*this, 0};
  std::vector<std::string> warnings_;
  edit::Results results_;
};

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SUPPORT_SANDBOX_H_
