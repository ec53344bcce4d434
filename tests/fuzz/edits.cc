// The edit pipeline. The input is a CommitRequest, which is applied to a small scene in memory. If
// it is taken, every record must be valid and every pose finite.

#include <algorithm>
#include <cmath>

#include "server/eval/evaluator.h"
#include "server/model/cancellation.h"
#include "server/model/check.h"
#include "server/model/libraries.h"
#include "tests/fuzz/outcome.h"
#include "tests/support/sandbox.h"

using namespace pegbar;  // NOLINT(google-build-using-namespace)

namespace {

// It has the names that the seeds use: those of tests/e2e/robustness/examples.py.
constexpr char kScene[] = R"(
edits { create_data_block { data_block { name: 'figure' skeleton {
  joints { name: 'hips' }
  joints { name: 'arm' parent: 0 location: [0, 1, 0] }
  joints { name: 'hand' parent: 1 location: [0, 1, 0] } } } } }
edits { create_data_block { data_block { name: 'paint' material {} } } }
edits { create_data_block { data_block { name: 'stroll' animation {} } } }
edits { create_slot { animation: 'stroll'
  slot { label: 'Body' skeleton { data_block: 'figure' } } } }
edits { create_layer { animation: 'stroll' layer { name: 'Base' } } }
edits { create_layer { animation: 'stroll'
  layer { name: 'Tweak' mix_mode: MIX_MODE_COMBINE influence: 0.5 } } }
edits { set_keys {
  channel { animation: 'stroll' layer: 'Base' path: 'pose.bones["hips"].location[0]' }
  keys { frames: [0, 4, 10] values: [0, 3, 10] } } }
edits { set_keys {
  channel { animation: 'stroll' layer: 'Tweak' path: 'pose.bones["arm"].rotation_euler' }
  keys { frames: [0, 10] values: [0, 0, 0, 0.7, 0.2, 0] } } }
edits { create_event { animation: 'stroll' event { name: 'step' frame: 4 } } }
edits { create_named_range { animation: 'stroll'
  named_range { name: 'stride' range { start: 2 end: 8 } } } }
edits { create_channel_set { animation: 'stroll'
  channel_set { name: 'limb' channels { subtrees: 'arm' } } } }
edits { create_data_block { data_block { name: 'shot' animation {} } } }
edits { create_slot { animation: 'shot' slot { label: 'Body' skeleton { data_block: 'figure' } } } }
edits { create_layer { animation: 'shot' layer { name: 'Base' } } }
edits { create_layer { animation: 'shot' layer { name: 'Top' mix_mode: MIX_MODE_ADD } } }
edits { create_strip { animation: 'shot' strip { layer: 'Base' name: 'in' start: 0 end: 12
  source_range { start: 2 end: 8 } repeat: 2 animation { source { data_block: 'stroll' } } } } }
edits { create_strip { animation: 'shot' strip { layer: 'Top' name: 'again' start: 0 end: 5
  speed: 2 animation { source { data_block: 'stroll' } } } } }
edits { create_data_block { data_block { name: 'hero' object { skeleton { data_block: 'figure' } }
  assignment { animation { data_block: 'shot' } } } } }
edits { create_data_block { data_block { name: 'cast'
  collection { objects { data_block: 'hero' } } } } }
edits { create_data_block { data_block { name: 'stage'
  scene { collections { data_block: 'cast' } } } } }
edits { create_library { library { name: 'empty' } } }
)";

// Says whether it is a refusal, and aborts on a fault of the server's own.
bool IsRefusal(const absl::Status& status) {
  if (status.ok()) return false;
  const std::string message(status.message());
  fuzz::Require(!absl::IsInternal(status) && !absl::IsUnknown(status) && !absl::IsDataLoss(status),
                message.c_str());
  fuzz::Require(!message.empty() && model::IsUtf8(message), "the text of the refusal");
  return true;
}

void CheckPoses(const model::Snapshot& snapshot, const model::Id& subject) {
  v1::PoseQuery query;
  query.set_subject(subject);
  const auto program = eval::Compile(snapshot, query);
  if (IsRefusal(program.status())) return;
  constexpr double kFrames[] = {-1e9, -1, 0, 3.5, 10, 1e9};
  const auto poses = eval::Evaluator(snapshot, *program).Evaluate(kFrames);
  if (IsRefusal(poses.status())) return;
  fuzz::Require(std::ranges::all_of(*poses, [](float value) { return std::isfinite(value); }),
                "a pose is finite");
}

absl::Status CheckLibrary(const model::Snapshot& snapshot) {
  ASSIGN_OR_RETURN(const auto names, model::ListBlocks(snapshot, ""));
  for (const v1::DataBlockName& name : names) {
    ASSIGN_OR_RETURN(const model::BlockPtr block, snapshot.Block(name.id()));
    fuzz::Require(block != nullptr, "a listed data-block exists");
    for (const model::RecordPtr& record : block->Scan(""))
      RETURN_IF_ERROR(model::CheckRecord(record->value));
    CheckPoses(snapshot, name.id());
  }
  return absl::OkStatus();
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  v1::CommitRequest request;
  if (!request.ParseFromArray(data, static_cast<int>(size))) return -1;
  static const auto scene = pegbar::testing::Parse<v1::CommitRequest>(kScene);
  pegbar::testing::Sandbox sandbox;
  pegbar::testing::Must(sandbox.Try(scene.edits()));

  // A valid request may ask for hours of work, so it has a deadline, as a call would.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  model::Cancellation cancellation([deadline] {
    if (std::chrono::steady_clock::now() < deadline) return absl::OkStatus();
    return model::Error(v1::ERROR_REASON_CANCELLED, "the deadline passed");
  });
  const model::Cancellation::Scope scope(&cancellation);
  if (IsRefusal(sandbox.Try(request.edits()).status())) return 0;
  const absl::Status status = CheckLibrary(sandbox.snapshot());
  fuzz::Require(status.ok() || absl::IsCancelled(status), status.ToString().c_str());
  return 0;
}
