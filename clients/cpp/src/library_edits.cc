#include <utility>

#include "clients/cpp/src/updates.h"
#include "pegbar/client/edits.h"

namespace pegbar::client {

Edits& Edits::DeleteAndRemap(std::string data_block, v1::Reference to) {
  auto& edit = *edits_.Add()->mutable_delete_data_block();
  edit.set_data_block(std::move(data_block));
  *edit.mutable_remap_to() = std::move(to);
  return *this;
}

Edits& Edits::DeleteAndUnlink(std::string data_block) {
  auto& edit = *edits_.Add()->mutable_delete_data_block();
  edit.set_data_block(std::move(data_block));
  edit.set_unlink(true);
  return *this;
}

Edits& Edits::RestoreRevision(int64_t revision, const std::vector<std::string>& data_blocks) {
  auto& edit = *edits_.Add()->mutable_restore_revision();
  edit.set_revision(revision);
  edit.mutable_data_blocks()->Assign(data_blocks.begin(), data_blocks.end());
  return *this;
}

Edits& Edits::RestoreDataBlocks(const std::vector<std::string>& data_blocks) {
  edits_.Add()->mutable_restore_data_blocks()->mutable_data_blocks()->Assign(data_blocks.begin(),
                                                                             data_blocks.end());
  return *this;
}

Edits& Edits::EmptyTrash(const std::vector<std::string>& data_blocks) {
  edits_.Add()->mutable_empty_trash()->mutable_data_blocks()->Assign(data_blocks.begin(),
                                                                     data_blocks.end());
  return *this;
}

Edits& Edits::PurgeOrphans(const std::vector<std::string>& data_blocks, Libraries libraries) {
  auto& edit = *edits_.Add()->mutable_purge_orphans();
  edit.mutable_data_blocks()->Assign(data_blocks.begin(), data_blocks.end());
  edit.set_all_libraries(libraries == Libraries::kAll);
  return *this;
}

Edits& Edits::SetFakeUser(std::string data_block, bool fake_user) {
  v1::DataBlock values;
  values.set_fake_user(fake_user);
  return UpdateDataBlock(std::move(data_block), std::move(values), {"fake_user"});
}

Edits& Edits::TagDataBlock(std::string data_block, const std::vector<std::string>& add,
                           const std::vector<std::string>& remove) {
  auto& edit = *edits_.Add()->mutable_tag_data_block();
  edit.set_data_block(std::move(data_block));
  edit.mutable_add()->Assign(add.begin(), add.end());
  edit.mutable_remove()->Assign(remove.begin(), remove.end());
  return *this;
}

Edits& Edits::SetPreview(std::string data_block, std::string image) {
  auto& edit = *edits_.Add()->mutable_set_preview();
  edit.set_data_block(std::move(data_block));
  edit.set_image(std::move(image));
  return *this;
}

Edits& Edits::CreateLibrary(std::string name, std::string description) {
  auto& edit = *edits_.Add()->mutable_create_library();
  edit.mutable_library()->set_name(std::move(name));
  edit.mutable_library()->set_description(std::move(description));
  return *this;
}

Edits& Edits::UpdateLibrary(std::string library, v1::Library values, const Fields& fields) {
  auto& edit = *edits_.Add()->mutable_update_library();
  edit.set_library(std::move(library));
  SetValues(edit, std::move(values), fields);
  return *this;
}

Edits& Edits::DeleteLibrary(std::string library) {
  edits_.Add()->mutable_delete_library()->set_library(std::move(library));
  return *this;
}

Edits& Edits::DetachLibrary(std::string library) {
  edits_.Add()->mutable_detach_library()->set_library(std::move(library));
  return *this;
}

Edits& Edits::AttachLibrary(std::string library) {
  edits_.Add()->mutable_attach_library()->set_library(std::move(library));
  return *this;
}

Edits& Edits::CreateLink(v1::Reference source, std::string into) {
  auto& edit = *edits_.Add()->mutable_create_link();
  *edit.mutable_source() = std::move(source);
  edit.set_into(std::move(into));
  return *this;
}

Edits& Edits::Unlink(std::string data_block, v1::UserScope users) {
  auto& edit = *edits_.Add()->mutable_unlink();
  edit.set_data_block(std::move(data_block));
  *edit.mutable_users() = std::move(users);
  return *this;
}

Edits& Edits::RemapUsers(std::string data_block, v1::Reference to, v1::UserScope users) {
  auto& edit = *edits_.Add()->mutable_remap_users();
  edit.set_data_block(std::move(data_block));
  *edit.mutable_to() = std::move(to);
  *edit.mutable_users() = std::move(users);
  return *this;
}

Edits& Edits::UpdateLinks(std::string target, bool approved_only, v1::UserScope users) {
  auto& edit = *edits_.Add()->mutable_update_links();
  edit.set_target(std::move(target));
  edit.set_approved_only(approved_only);
  *edit.mutable_users() = std::move(users);
  return *this;
}

Edits& Edits::RelocateLinks(std::string from_library, std::string to_library, v1::UserScope users) {
  auto& edit = *edits_.Add()->mutable_relocate_links();
  edit.set_from_library(std::move(from_library));
  edit.set_to_library(std::move(to_library));
  *edit.mutable_users() = std::move(users);
  return *this;
}

Edits& Edits::Duplicate(v1::Reference source, std::string name, std::string id) {
  auto& edit = *edits_.Add()->mutable_copy_data_block();
  *edit.mutable_source() = std::move(source);
  edit.set_name(std::move(name));
  edit.set_id(std::move(id));
  return *this;
}

Edits& Edits::Append(v1::Reference source, std::string name, std::string id) {
  Duplicate(std::move(source), std::move(name), std::move(id));
  edits_.rbegin()->mutable_copy_data_block()->set_with_dependencies(true);
  return *this;
}

Edits& Edits::CreateOverride(v1::Reference source, std::string name, std::string id) {
  auto& edit = *edits_.Add()->mutable_create_override();
  *edit.mutable_source() = std::move(source);
  edit.set_name(std::move(name));
  edit.set_id(std::move(id));
  return *this;
}

Edits& Edits::MakeLocal(std::string data_block, bool with_dependencies, v1::UserScope users) {
  auto& edit = *edits_.Add()->mutable_make_local();
  edit.set_data_block(std::move(data_block));
  edit.set_with_dependencies(with_dependencies);
  *edit.mutable_users() = std::move(users);
  return *this;
}

Edits& Edits::MoveDataBlocks(const std::vector<std::string>& data_blocks, std::string library,
                             bool with_dependencies) {
  auto& edit = *edits_.Add()->mutable_move_data_blocks();
  edit.mutable_data_blocks()->Assign(data_blocks.begin(), data_blocks.end());
  edit.set_library(std::move(library));
  edit.set_with_dependencies(with_dependencies);
  return *this;
}

Edits& Edits::Publish(std::string data_block, std::string name, std::string note,
                      v1::VersionStatus status) {
  auto& edit = *edits_.Add()->mutable_publish();
  edit.set_data_block(std::move(data_block));
  edit.set_status(status);
  edit.set_note(std::move(note));
  edit.set_name(std::move(name));
  return *this;
}

Edits& Edits::UpdateVersion(std::string data_block, int version, v1::Version values,
                            const Fields& fields) {
  auto& edit = *edits_.Add()->mutable_update_version();
  edit.set_data_block(std::move(data_block));
  edit.set_version(version);
  SetValues(edit, std::move(values), fields);
  return *this;
}

Edits& Edits::SetVersionStatus(std::string data_block, int version, v1::VersionStatus status) {
  v1::Version values;
  values.set_status(status);
  return UpdateVersion(std::move(data_block), version, std::move(values), {"status"});
}

}  // namespace pegbar::client
