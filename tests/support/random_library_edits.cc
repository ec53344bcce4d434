#include "tests/support/random_library_edits.h"

#include "server/model/index.h"
#include "server/model/libraries.h"
#include "tests/support/dice.h"
#include "tests/support/sandbox.h"

namespace pegbar::testing {
namespace {

using model::Text;
using enum v1::DataBlockType;
using Texts = std::vector<std::string>;

class CommitMaker {
 public:
  CommitMaker(unsigned seed, const model::Snapshot& snapshot)
      : dice_(seed), snapshot_(snapshot), blocks_(Must(model::ListBlocks(snapshot, ""))) {}

  v1::CommitRequest Any() && {
    using Maker = Texts (CommitMaker::*)();
    constexpr size_t kCrowd = 24;
    auto maker = dice_.OneOf<Maker>(
        {&CommitMaker::Create, &CommitMaker::Create, &CommitMaker::Link, &CommitMaker::Link,
         &CommitMaker::Link, &CommitMaker::Change, &CommitMaker::Change, &CommitMaker::Publish,
         &CommitMaker::Relink, &CommitMaker::Relink, &CommitMaker::Copy, &CommitMaker::Delete,
         &CommitMaker::OfTrash, &CommitMaker::OfLibrary, &CommitMaker::OfTool});
    if (blocks_.size() > kCrowd && dice_.OneIn(2)) maker = &CommitMaker::Delete;
    v1::CommitRequest request;
    *request.mutable_edits() = Edits((this->*maker)());
    request.set_library(library_);
    return request;
  }

 private:
  std::string Pick(std::initializer_list<const char*> choices) { return dice_.OneOf(choices); }
  std::string AnyLibrary() { return Pick({"main", "main", "heroes", "props"}); }
  std::string Flag() { return Pick({"true", "false"}); }
  static std::string Mask(const std::string& field) {
    return Text(" update_mask { paths: '", field, "' } }");
  }

  v1::DataBlockName Block(v1::DataBlockType type = DATA_BLOCK_TYPE_UNSPECIFIED) {
    std::vector<v1::DataBlockName> fitting = blocks_;
    if (type) std::erase_if(fitting, [&](const auto& block) { return block.type() != type; });
    return fitting.empty() ? v1::DataBlockName() : dice_.From(fitting);
  }

  // One to change, and so mostly from its own library.
  v1::DataBlockName Subject(v1::DataBlockType type = DATA_BLOCK_TYPE_UNSPECIFIED) {
    v1::DataBlockName block = Block(type);
    if (!dice_.OneIn(12)) library_ = block.library();
    return block;
  }

  // What one of the index's entries under `prefix` says, so that edits of users find some.
  model::Use AnyUse(const std::string& prefix) {
    const auto entries = Must(snapshot_.ScanIndex(prefix, "", model::kAllEntries));
    if (entries.empty()) return {};
    model::Use use = model::ParseUseEntry(dice_.From(entries));
    library_ = Must(snapshot_.Block(use.user))->library();
    return use;
  }

  // The target of a use, mostly of one from another library.
  model::Id AnyLinked() {
    constexpr int kTries = 8;
    model::Id target;
    for (int i = 0; i < kTries; ++i) {
      target = AnyUse(model::ReferrersPrefix({})).target;
      const model::BlockPtr block = Must(snapshot_.Block(target));
      if (block && block->library() != library_) break;
    }
    return target;
  }

  std::string To(const model::Id& id) {
    const model::BlockPtr block = Must(snapshot_.Block(id));
    const size_t versions = block ? block->Scan(model::kVersionPrefix).size() : 0;
    std::string when;
    if (versions > 0 && !dice_.OneIn(3)) {
      when = dice_.OneIn(2) ? Text("version: ", 1 + dice_.Below(versions))
                            : Text("latest: ", 1 + dice_.Below(2));
    } else if (dice_.OneIn(3)) {
      when = Text("revision: ", std::max<int64_t>(0, snapshot_.revision() - dice_.Below(6)));
    }
    return Text("{ data_block: '", id, "' ", when, " }");
  }
  std::string To(v1::DataBlockType type) { return To(Block(type).id()); }

  std::string Joints() {
    return Text("skeleton { joints { name: 'hip' } joints { name: 'arm' parent: 0 location: [",
                1 + dice_.Below(9), ", 0, 0] } }");
  }

  std::string Key(const std::string& animation, const std::string& path, const std::string& value) {
    return Text("set_keys { channel { animation: '", animation, "' layer: 'base' path: '", path,
                "' } keys { frames: ", dice_.Below(8), " ", value, " } }");
  }
  std::string KeyHip(const std::string& animation) {
    return Key(animation, R"(pose.bones["hip"].location[0])", Text("values: ", dice_.Below(50)));
  }

  Texts Create() {
    const std::string name = Text("n", dice_.Below(12));
    const auto create = [&](const std::string& data) {
      return Text("create_data_block { data_block { name: '", name, "' ", data, " } }");
    };
    if (Block(DATA_BLOCK_TYPE_SKELETON).id().empty() || dice_.OneIn(10)) return {create(Joints())};
    if (dice_.OneIn(2)) {
      return {create(Pick({"object {}", "object {}", "object {}", "material {}", "material {}",
                           "camera {}", "collection {}", "collection {}", "scene {}"}))};
    }
    const std::string address = Text(library_, "/animation/", name);
    return {create("animation {}"),
            Text("create_slot { animation: '", address, "' slot { skeleton ",
                 To(DATA_BLOCK_TYPE_SKELETON), " } }"),
            Text("create_layer { animation: '", address, "' layer { name: 'base' } }"),
            KeyHip(address)};
  }

  Texts Link() {
    using Types = std::pair<v1::DataBlockType, v1::DataBlockType>;
    const auto [source, into] =
        dice_.OneOf<Types>({{DATA_BLOCK_TYPE_ANIMATION, DATA_BLOCK_TYPE_ANIMATION},
                            {DATA_BLOCK_TYPE_ANIMATION, DATA_BLOCK_TYPE_ANIMATION},
                            {DATA_BLOCK_TYPE_ANIMATION, DATA_BLOCK_TYPE_OBJECT},
                            {DATA_BLOCK_TYPE_SKELETON, DATA_BLOCK_TYPE_OBJECT},
                            {DATA_BLOCK_TYPE_CAMERA, DATA_BLOCK_TYPE_OBJECT},
                            {DATA_BLOCK_TYPE_MATERIAL, DATA_BLOCK_TYPE_OBJECT},
                            {DATA_BLOCK_TYPE_OBJECT, DATA_BLOCK_TYPE_COLLECTION},
                            {DATA_BLOCK_TYPE_COLLECTION, DATA_BLOCK_TYPE_COLLECTION},
                            {DATA_BLOCK_TYPE_COLLECTION, DATA_BLOCK_TYPE_SCENE}});
    return {Text("create_link { source ", To(source), " into: '", Subject(into).id(), "' }")};
  }

  Texts Change() {
    const auto update = [&](v1::DataBlockType type, const std::string& values, const char* field) {
      return Text("update_data_block { data_block: '", Subject(type).id(), "' values { ", values,
                  " }", Mask(field));
    };
    switch (dice_.Below(10)) {
      case 0:
        return {update(DATA_BLOCK_TYPE_SKELETON, Joints(), "skeleton.joints")};
      case 1:
        return {update(DATA_BLOCK_TYPE_UNSPECIFIED, "fake_user: " + Flag(), "fake_user")};
      case 2:
        return {
            update(DATA_BLOCK_TYPE_UNSPECIFIED, Text("name: 'n", dice_.Below(12), "'"), "name")};
      case 3:
        return {update(DATA_BLOCK_TYPE_OBJECT,
                       Text("object { parent ", To(DATA_BLOCK_TYPE_OBJECT), " }"),
                       "object.parent")};
      case 4:
        return {Text("tag_data_block { data_block: '", Subject().id(), "' ",
                     Pick({"add: 'fast'", "add: 'slow'", "remove: 'FAST'"}), " }")};
      case 5:
        return {Text("set_preview { data_block: '", Subject().id(), "' image: 'GIF89a",
                     dice_.Below(3), "' }")};
      case 6:
      case 7:
        return {Key(Subject(DATA_BLOCK_TYPE_ANIMATION).id(), "active_material",
                    Text("names: '", Block(DATA_BLOCK_TYPE_MATERIAL).id(), "'"))};
      default:
        return {KeyHip(Subject(DATA_BLOCK_TYPE_ANIMATION).id())};
    }
  }

  Texts Publish() {
    const std::string id =
        Subject(dice_.OneIn(3) ? DATA_BLOCK_TYPE_UNSPECIFIED : DATA_BLOCK_TYPE_ANIMATION).id();
    const std::string status = Text("status: ", 1 + dice_.Below(3));
    if (dice_.OneIn(3)) {
      return {
          Text("update_version { data_block: '", id, "' values { ", status, " }", Mask("status"))};
    }
    return {Text("publish { data_block: '", id, "' status: ", 1 + dice_.Below(2), " }")};
  }

  Texts Relink() {
    const int kind = dice_.Below(6);
    const model::Id target =
        AnyUse(kind == 0 ? model::PinsPrefix({}) : model::ReferrersPrefix({})).target;
    const model::BlockPtr block = Must(snapshot_.Block(target));
    const std::string users = dice_.OneIn(3) ? "users { all_libraries: true }" : "";
    switch (kind) {
      case 0:
        return {Text("update_links { ", users, " }")};
      case 1:
        return {Text("unlink { data_block: '", target, "' ", users, " }")};
      case 2:
        return {Text("relocate_links { from_library: '", block ? block->library() : "",
                     "' to_library: '", AnyLibrary(), "' ", users, " }")};
      case 3:
        return {
            Text("make_local { data_block: '", AnyLinked(), "' with_dependencies: ", Flag(), " }")};
      default:
        return {Text("remap_users { data_block: '", target, "' to ",
                     block && dice_.OneIn(2) ? To(block->type()) : To(target), " ", users, " }")};
    }
  }

  Texts Copy() {
    switch (dice_.Below(3)) {
      case 0:
        return {Text("create_override { source ", To(DATA_BLOCK_TYPE_UNSPECIFIED), " }")};
      case 1:
        return {Text("move_data_blocks { data_blocks: '", Subject().id(), "' library: '",
                     AnyLibrary(), "' with_dependencies: ", Flag(), " }")};
      default:
        return {Text("copy_data_block { source ", To(DATA_BLOCK_TYPE_UNSPECIFIED),
                     " with_dependencies: ", Flag(), " }")};
    }
  }

  Texts Delete() {
    if (dice_.OneIn(10)) return {Text("purge_orphans { all_libraries: ", Flag(), " }")};
    const v1::DataBlockName block = Subject();
    const Texts ways = {"", "unlink: true", "remap_to " + To(block.type())};
    return {Text("delete_data_block { data_block: '", block.id(), "' ", dice_.From(ways), " }")};
  }

  Texts OfTrash() {
    const auto entries = Must(snapshot_.ScanIndex(model::kTrashPrefix, "", model::kAllEntries));
    if (entries.empty() || dice_.OneIn(10)) return {"empty_trash {}"};
    const model::BlockPtr entry =
        Must(snapshot_.Block(model::BlockOfIndexEntry(dice_.From(entries))));
    const v1::DataBlockName& block = entry->header().trashed().item().data_block();
    library_ = block.library();
    return {Text(dice_.OneIn(4) ? "empty_trash" : "restore_data_blocks", " { data_blocks: '",
                 block.id(), "' }")};
  }

  Texts OfLibrary() {
    library_ = "main";
    const std::string name = Pick({"heroes", "heroes", "props", "props", "spare"});
    const absl::StatusOr<v1::Library> library = model::FindLibrary(snapshot_, name);
    if (!library.ok()) return {Text("create_library { library { name: '", name, "' } }")};
    if (library->absent()) return {Text("attach_library { library: '", name, "' }")};
    if (name == "spare" || dice_.OneIn(5))
      return {Text("delete_library { library: '", name, "' }")};
    if (dice_.OneIn(2)) return {Text("detach_library { library: '", name, "' }")};
    return {Text("update_library { library: '", name, "' values { description: 'd", dice_.Below(3),
                 "' }", Mask("description"))};
  }

  Texts OfTool() {
    if (dice_.OneIn(2)) {
      return {Text("apply_pose { pose ", To(DATA_BLOCK_TYPE_ANIMATION), " channels { animation: '",
                   Subject(DATA_BLOCK_TYPE_ANIMATION).id(), "' layer: 'base' } weight: 0.5 }")};
    }
    return {Text("extract_clip { channels { animation: '", Block(DATA_BLOCK_TYPE_ANIMATION).id(),
                 "' } sampling { range { end: 2 } } name: 'n", dice_.Below(12), "' ",
                 dice_.OneIn(2) ? "publish {}" : "", " }")};
  }

  Dice dice_;
  const model::Snapshot& snapshot_;
  const std::vector<v1::DataBlockName> blocks_;
  std::string library_ = AnyLibrary();
};

}  // namespace

v1::CommitRequest RandomLibraryCommit(std::mt19937& random, const model::Snapshot& snapshot) {
  return CommitMaker(random(), snapshot).Any();
}

}  // namespace pegbar::testing
