#ifndef PEGBAR_SERVER_EDIT_FIELDS_H_
#define PEGBAR_SERVER_EDIT_FIELDS_H_

#include <google/protobuf/field_mask.pb.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/edit/transaction.h"

// What the edits of settings have in common.

namespace pegbar::edit {

// Refuses an empty mask, and a path that is not one of `allowed`.
absl::Status CheckMask(const google::protobuf::FieldMask& mask,
                       std::initializer_list<std::string_view> allowed);

bool Names(const google::protobuf::FieldMask& mask, std::string_view path);

// Makes the field at `path` in `to` what it is in `from`, set or not.
void CopyField(const google::protobuf::Message& from, const std::string& path,
               google::protobuf::Message& to);

// The id that a client chose, or a new one if it chose none.
absl::StatusOr<model::Id> ChooseId(std::string_view chosen);

// Likewise for a new data-block. It must be that of none, in the trash either.
absl::StatusOr<model::Id> ChooseBlockId(const model::Snapshot& snapshot, std::string_view chosen);

// Turns the reference's address into the id of a data-block of that type, and returns the block.
absl::StatusOr<model::BlockPtr> ResolveReference(const model::Snapshot& snapshot,
                                                 v1::DataBlockType type, v1::Reference& reference);

// Of any type. A name that several types have means the Animation.
absl::StatusOr<model::BlockPtr> FindSubject(const model::Snapshot& snapshot,
                                            std::string_view address);

// Likewise turns the reference's address into an id, and follows it to a stored data-block that is
// no placeholder.
absl::StatusOr<model::Referent> ResolveSource(const model::Snapshot& snapshot,
                                              v1::Reference& reference);

// Writes a new record, and enters it in the footprint as a whole.
absl::Status AddRecord(Transaction& transaction, const model::Id& block, std::string_view key,
                       records::Record value);

// Likewise removes a record, and the channels that it encloses.
absl::Status RemoveWithChannels(Transaction& transaction, const model::DataBlock& block,
                                std::string_view key);

// Likewise removes a layer or strip with all that lies in it, unless a layer is protected.
absl::Status RemoveWithContents(Transaction& transaction, const model::DataBlock& animation,
                                const model::RecordPtr& part);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_FIELDS_H_
