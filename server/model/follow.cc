#include "server/model/follow.h"

#include <ranges>

#include "server/model/error.h"
#include "server/model/frozen.h"
#include "server/model/limits.h"
#include "server/model/references.h"

namespace pegbar::model {
namespace {

absl::Status NoSuchVersion(const DataBlock& block, const v1::Reference& reference) {
  const int newest = NewestVersion(block);
  if (newest == 0) return NotFound(Describe(block), " has no published version; publish it first");
  if (reference.has_version()) {
    return NotFound(Describe(block), " has no version ", reference.version(), "; its newest is ",
                    newest);
  }
  return NotFound(Describe(block), reference.latest() == v1::LATEST_APPROVED
                                       ? " has no approved version"
                                       : " has only retired versions");
}

absl::StatusOr<Referent> InState(const Snapshot& snapshot, const std::string& state, const Id& id) {
  ASSIGN_OR_RETURN(Snapshot frozen, OpenState(snapshot, state));
  ASSIGN_OR_RETURN(BlockPtr block, frozen.Block(id));
  if (!block) return NotFound("the state ", Quoted(state), " does not hold data-block ", id);
  return Referent{std::move(frozen), std::move(block)};
}

void LayOver(const v1::DataBlock& local, v1::DataBlock& inherited) {
  for (const auto& [path, value] : local.properties())
    (*inherited.mutable_properties())[path] = value;
  if (local.object().has_parent()) inherited.mutable_object()->clear_parent_joint();

  const google::protobuf::FieldDescriptor* data =
      v1::DataBlock::descriptor()->FindFieldByNumber(local.data_case());
  const google::protobuf::Message& own = v1::DataBlock::GetReflection()->GetMessage(local, data);
  google::protobuf::Message& merged =
      *v1::DataBlock::GetReflection()->MutableMessage(&inherited, data);
  std::vector<const google::protobuf::FieldDescriptor*> set;
  own.GetReflection()->ListFields(own, &set);
  for (const auto* field : set) merged.GetReflection()->ClearField(&merged, field);
  merged.MergeFrom(own);

  v1::DataBlock result = local;
  result.mutable_properties()->swap(*inherited.mutable_properties());
  if (!local.has_assignment() && inherited.has_assignment())
    *result.mutable_assignment() = inherited.assignment();
  v1::DataBlock::GetReflection()->MutableMessage(&result, data)->CopyFrom(merged);
  inherited = std::move(result);
}

absl::StatusOr<Referent> Resolve(Referent stored, int depth) {
  const v1::DataBlock& local = stored.block->settings();
  if (!local.has_overrides()) return stored;
  if (depth == kMaxPinDepth) {
    return InvalidValue(Describe(*stored.block),
                        " would override itself, or overrides would nest more than ", kMaxPinDepth,
                        " deep");
  }
  ASSIGN_OR_RETURN(Referent source, FollowToStored(stored.snapshot, local.overrides()));
  ASSIGN_OR_RETURN(source, Resolve(std::move(source), depth + 1));
  if (source.block->type() != stored.block->type()) {
    return InvalidValue(Describe(*stored.block), " cannot override ", Describe(*source.block));
  }
  records::Record header = source.block->Find(kHeaderKey)->value;
  for (const MutableReference& each : MutableReferencesOf(header)) {
    ASSIGN_OR_RETURN(*each.reference, Rebase(stored.snapshot, source.snapshot, *each.reference));
  }
  LayOver(local, *header.mutable_header()->mutable_settings());
  auto block = std::make_shared<DataBlock>(*stored.block);
  ASSIGN_OR_RETURN(RecordPtr record, MakeRecord(std::move(header)));
  block->Put(std::move(record));
  return Referent{std::move(stored.snapshot), std::move(block)};
}

}  // namespace

RecordPtr VersionFor(const DataBlock& block, const v1::Reference& reference) {
  if (reference.has_version()) return block.Find(VersionKey(reference.version()));
  for (const RecordPtr& record : std::views::reverse(block.Scan(kVersionPrefix))) {
    const v1::VersionStatus status = record->version().status();
    if (reference.latest() == v1::LATEST_APPROVED ? status == v1::VERSION_STATUS_APPROVED
                                                  : status != v1::VERSION_STATUS_RETIRED) {
      return record;
    }
  }
  return nullptr;
}

int NewestVersion(const DataBlock& block) {
  const std::span<const RecordPtr> versions = block.Scan(kVersionPrefix);
  return versions.empty() ? 0 : versions.back()->version().number();
}

absl::StatusOr<Referent> FollowPin(const Snapshot& snapshot, const v1::Reference& reference) {
  const Id& id = reference.data_block();
  if (reference.has_state()) return InState(snapshot, reference.state(), id);
  ASSIGN_OR_RETURN(Snapshot past, snapshot.At(reference.revision()));
  ASSIGN_OR_RETURN(BlockPtr block, past.Block(id));
  if (block) return Referent{std::move(past), std::move(block)};
  ASSIGN_OR_RETURN(const BlockPtr later, snapshot.Block(id));
  return NotFound(later ? Describe(*later) : Text("data-block ", id),
                  " does not exist at revision ", past.revision());
}

absl::StatusOr<Referent> FollowToStored(const Snapshot& snapshot, const v1::Reference& reference) {
  ASSIGN_OR_RETURN(BlockPtr head, snapshot.Block(reference.data_block()));
  if (head && (FollowsHead(reference) || head->is_placeholder()))
    return Referent{snapshot, std::move(head)};
  if (reference.has_revision() || reference.has_state()) return FollowPin(snapshot, reference);
  if (!head) {
    return NotFound("data-block ", reference.data_block(), " does not exist at revision ",
                    snapshot.revision());
  }
  const RecordPtr version = VersionFor(*head, reference);
  if (!version) return NoSuchVersion(*head, reference);
  return InState(snapshot, version->version().state(), head->id());
}

absl::StatusOr<Referent> ResolveOverride(Referent stored) { return Resolve(std::move(stored), 0); }

absl::StatusOr<Referent> Follow(const Snapshot& snapshot, const v1::Reference& reference) {
  ASSIGN_OR_RETURN(Referent stored, FollowToStored(snapshot, reference));
  return ResolveOverride(std::move(stored));
}

absl::StatusOr<v1::Reference> Rebase(const Snapshot& outer, const Snapshot& inner,
                                     v1::Reference reference) {
  if (inner.identity() == outer.identity() || reference.has_revision()) return reference;
  if (!reference.has_state()) {
    ASSIGN_OR_RETURN(const Referent target, FollowToStored(inner, reference));
    const std::string_view state = target.snapshot.state();
    state.empty() ? reference.set_revision(inner.revision())
                  : reference.set_state(std::string(state));
  }
  ASSIGN_OR_RETURN(const BlockPtr head, outer.Block(reference.data_block()));
  if (!head || !reference.has_state()) return reference;
  for (const RecordPtr& record : std::views::reverse(head->Scan(kVersionPrefix))) {
    if (record->version().state() != reference.state()) continue;
    reference.set_version(record->version().number());
    break;
  }
  return reference;
}

std::string DescribeAbsence(const DataBlock& placeholder) {
  if (placeholder.is_hidden()) {
    return Text("a linked ", TypeName(placeholder.type()),
                " is in a library that you may not read, and plays nothing for you");
  }
  return Text(Describe(placeholder), " of library ", Quoted(placeholder.library()),
              " is missing, and its placeholder holds nothing; attach that library, "
              "import a bundle of it, or remap its users");
}

}  // namespace pegbar::model
