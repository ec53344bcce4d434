#include "server/formats/bundle_plan.h"

#include <algorithm>
#include <new>

#include "absl/strings/escaping.h"
#include "server/formats/bundle_form.h"
#include "server/formats/bundle_records.h"
#include "server/formats/bundle_trial.h"
#include "server/formats/encoding.h"
#include "server/model/check.h"
#include "server/model/libraries.h"
#include "server/model/references.h"

namespace pegbar::formats {
namespace {

using model::BlockPtr;
using model::Id;
using model::Quoted;

// Versions may pin versions that pin others, far beyond what one evaluation goes through.
constexpr int kMaxStateDepth = 1'024;

std::string_view AsUtf8(std::string_view bytes, std::string& storage) {
  // JSON is never Windows-1252, so such bytes are left for the parser to point out.
  const Encoding guess = GuessEncoding(bytes);
  return ToUtf8(bytes, guess == Encoding::kWindows1252 ? Encoding::kUtf8 : guess, storage);
}

absl::StatusOr<DecodedBundle> Decode(std::string_view bytes) {
  if (IsBinaryBundle(bytes)) return DecodeBinary(bytes);
  std::string storage;
  const std::string_view text = AsUtf8(bytes, storage);
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return InvalidFile("the file is empty");
  if (text[first] == '{') return DecodeJson(text);
  if (text.starts_with("version https://git-lfs")) {
    return InvalidFile("the file is a Git LFS pointer; run `git lfs pull` to get its contents");
  }
  return InvalidFile("the file is no bundle, or is damaged: it starts with ",
                     Quoted(text.substr(first, 16)));
}

// Makes data-blocks of a bundle's messages, and before each the states that it names. A state is
// named anew by its contents, so the names in the file are only labels.
class Planner {
 public:
  Planner(DecodedBundle decoded, model::ChunkMap& chunks)
      : decoded_(std::move(decoded)), chunks_(chunks), freezer_(chunks), trial_(chunks) {}

  absl::StatusOr<BundlePlan> Run() && {
    RETURN_IF_ERROR(ReadLists());
    std::vector<BlockPtr> heads;
    for (v1::BundleDataBlock& message : *decoded_.bundle.mutable_data_blocks()) {
      const bool requested = message.requested();
      ASSIGN_OR_RETURN(const BlockPtr block, Unpack(std::move(message), 0));
      if (requested) plan_.requested.push_back(block->id());
      v1::Library& library = plan_.libraries[block->library()];
      library.set_absent((library.absent() || library.name().empty()) && block->is_placeholder());
      library.set_name(block->library());
      heads.push_back(plan_.blocks[block->id()] = block);
    }
    RETURN_IF_ERROR(trial_.Check(heads, false));
    return std::move(plan_);
  }

 private:
  struct State {
    const v1::BundleState* message = nullptr;
    bool entered = false;
    std::string name;  // Once it is written.
  };
  struct Image {
    v1::BundleDataBlock* message = nullptr;  // Null once it is entered.
    BlockPtr block;
    std::string hash;
  };

  absl::Status ReadLists() {
    for (const v1::Library& library : decoded_.bundle.libraries()) {
      RETURN_IF_ERROR(model::CheckLibraryName(library.name()));
      RETURN_IF_ERROR(model::CheckText(library.description(), "a library's description"));
      if (!plan_.libraries.emplace(library.name(), library).second)
        return Twice("library", library.name());
    }
    for (const v1::BundleState& state : decoded_.bundle.states()) {
      if (!states_.emplace(state.name(), State{&state}).second) return Twice("state", state.name());
    }
    for (v1::BundleImage& image : *decoded_.bundle.mutable_images()) {
      if (!images_.emplace(image.name(), Image{image.mutable_data_block()}).second)
        return Twice("image", image.name());
    }
    return absl::OkStatus();
  }

  static absl::Status Twice(std::string_view what, const std::string& name) {
    return InvalidFile(what, " ", Quoted(name), " is given twice");
  }

  absl::StatusOr<BlockPtr> Unpack(v1::BundleDataBlock message, int depth) {
    const std::string label = model::Text("data-block ", Quoted(message.settings().name()));
    const auto unpacked = UnpackBlock(std::move(message), decoded_.runs, chunks_);
    if (!unpacked.ok()) return model::WithContext(unpacked.status(), label);
    model::DataBlock& block = **unpacked;
    if (types_.try_emplace(block.id(), block.type()).first->second != block.type()) {
      return InvalidFile("data-block ", block.id(), " is given with two types");
    }
    const std::span<const model::RecordPtr> stored = block.Scan("");
    for (const model::RecordPtr& record : std::vector(stored.begin(), stored.end())) {
      RETURN_IF_ERROR(NameStates(block, *record, depth));
    }
    return *unpacked;
  }

  absl::Status NameStates(model::DataBlock& block, const model::Record& stored, int depth) {
    if (!stored.value.has_version() && model::ReferencesOf(stored.value).empty())
      return absl::OkStatus();
    records::Record record = stored.value;
    bool renamed = false;
    const auto rename = [&](std::string& label) -> absl::Status {
      ASSIGN_OR_RETURN(const std::string name, WriteState(label, depth));
      renamed |= std::exchange(label, name) != name;
      return absl::OkStatus();
    };
    for (const model::MutableReference& each : model::MutableReferencesOf(record)) {
      if (each.reference->has_state()) RETURN_IF_ERROR(rename(*each.reference->mutable_state()));
    }
    if (record.has_version()) {
      RETURN_IF_ERROR(rename(*record.mutable_version()->mutable_settings()->mutable_state()));
      if (states_.at(stored.version().state()).message->root() != block.id()) {
        return InvalidFile(model::Describe(block, stored.key),
                           " has the state of another data-block");
      }
    }
    if (!renamed) return absl::OkStatus();
    if (depth == 0) {
      plan_.warnings.push_back(model::Text("the frozen state of ",
                                           model::Describe(block, stored.key),
                                           " was changed after the export, and has a new name"));
    }
    ASSIGN_OR_RETURN(model::RecordPtr changed, model::MakeRecord(std::move(record)));
    block.Put(std::move(changed));
    return absl::OkStatus();
  }

  absl::StatusOr<const Image*> WriteImage(const std::string& label, int depth) {
    const auto found = images_.find(label);
    if (found == images_.end()) return InvalidFile("the bundle has no image ", Quoted(label));
    Image& image = found->second;
    if (image.block) return &image;
    if (!image.message) return InvalidFile("image ", Quoted(label), " lies beneath itself");
    v1::BundleDataBlock& message = *std::exchange(image.message, nullptr);
    const v1::DataBlock& settings = message.settings();
    if (!message.versions().empty() || !message.preview().empty() || settings.has_info() ||
        settings.fake_user() || settings.has_create_time()) {
      return InvalidFile("image ", Quoted(label),
                         " must have no versions, preview, info, fake user or creation time");
    }
    ASSIGN_OR_RETURN(image.block, Unpack(std::move(message), depth));
    records::Image stored;
    for (records::Record& record : RecordsOf(*image.block))
      *stored.add_records() = std::move(record);
    image.hash = freezer_.WriteImage(stored);
    return &image;
  }

  absl::StatusOr<std::string> WriteState(const std::string& label, int depth) {
    const auto found = states_.find(label);
    if (found == states_.end()) return InvalidFile("the bundle has no state ", Quoted(label));
    State& state = found->second;
    if (!state.name.empty()) return state.name;
    if (std::exchange(state.entered, true))
      return InvalidFile("state ", Quoted(label), " lies beneath itself");
    if (depth == kMaxStateDepth)
      return InvalidFile("states nest more than ", kMaxStateDepth, " deep");
    std::map<Id, std::string> hashes;
    std::vector<BlockPtr> blocks;
    for (const std::string& image_label : state.message->images()) {
      ASSIGN_OR_RETURN(const Image* image, WriteImage(image_label, depth + 1));
      hashes[image->block->id()] = image->hash;
      blocks.push_back(image->block);
    }
    if (!hashes.contains(state.message->root()))
      return InvalidFile("state ", Quoted(label), " lacks its root");
    RETURN_IF_ERROR(
        model::WithContext(trial_.Check(blocks, true), model::Text("state ", Quoted(label))));
    std::vector<std::string> in_order;
    in_order.reserve(hashes.size());
    for (auto& [id, hash] : hashes) in_order.push_back(std::move(hash));
    state.name = freezer_.WriteState(state.message->root(), in_order);
    return state.name;
  }

  DecodedBundle decoded_;
  model::ChunkMap& chunks_;
  model::Freezer freezer_;
  TrialStore trial_;
  std::map<std::string, State> states_;
  std::map<std::string, Image> images_;
  absl::flat_hash_map<Id, v1::DataBlockType> types_;
  BundlePlan plan_;
};

}  // namespace

bool IsBundle(std::string_view bytes) {
  std::string storage;
  return IsBinaryBundle(bytes) || IsJsonBundle(AsUtf8(bytes, storage));
}

absl::StatusOr<BundlePlan> PlanBundleImport(std::string_view file_name, std::string_view bytes,
                                            model::ChunkMap& chunks) {
  try {
    absl::StatusOr<DecodedBundle> decoded = Decode(bytes);
    absl::StatusOr<BundlePlan> plan =
        decoded.ok() ? Planner(*std::move(decoded), chunks).Run() : decoded.status();
    if (plan.ok()) return plan;
    return InvalidFile(Quoted(file_name), ": ", plan.status().message());
  } catch (const std::bad_alloc&) {
    return model::LimitExceeded("the server has too little memory to read ", Quoted(file_name));
  }
}

}  // namespace pegbar::formats
