#include "tests/server/eval/plain/stack.h"

#include "server/model/key_tree.h"
#include "server/model/lookup.h"
#include "tests/server/eval/plain/value.h"
#include "tests/support/status.h"

namespace pegbar::plain {
namespace {

using model::Text;
using testing::Must;

std::string WithoutNamespace(const std::string& name) { return name.substr(name.rfind(':') + 1); }

// An empty start is the data-block's own transform.
bool Fits(const std::string& start, const model::Path& path) {
  if (start.empty()) return path.role != model::Role::kOther && path.Owner().empty();
  return model::IsWithin(path.property, start);
}

std::optional<model::Path> Mapped(const model::Path& path,
                                  const std::vector<v1::PathMapping>& pairs) {
  for (const v1::PathMapping& pair : pairs) {
    const std::string& from = pair.source_path();
    if (!Fits(from, path)) continue;
    std::string text = pair.path() + (from.empty() ? "." : "") + path.property.substr(from.size());
    if (text.starts_with('.')) text.erase(0, 1);
    const model::Path mapped = Must(model::ParsePath(text));
    return mapped.role == path.role ? std::optional(mapped) : std::nullopt;
  }
  const auto takes_its_place = [&](const v1::PathMapping& pair) { return Fits(pair.path(), path); };
  return std::ranges::any_of(pairs, takes_its_place) ? std::nullopt : std::optional(path);
}

// Takes `listed` from the source's own paths to those outside it.
void MapPaths(Source& source) {
  for (const Layer& layer : source.layers) {
    source.listed.insert(source.listed.end(), layer.listed.begin(), layer.listed.end());
  }
  for (Listed& channel : std::exchange(source.listed, {})) {
    const std::optional<model::Path> outer = source.OuterPath(channel.path);
    if (!outer) continue;
    source.inner_paths[NameOf(*outer)] = std::exchange(channel.path, *outer);
    source.listed.push_back(channel);
  }
}

template <typename Pairs>
model::Id SourceSlot(const Pairs& pairs, const model::Id& slot) {
  if (pairs.empty()) return slot;
  const auto pair = std::ranges::find(pairs, slot, &v1::SlotMapping::slot);
  return pair == pairs.end() ? "" : pair->source_slot();
}

class Loader {
 public:
  Loader(model::Snapshot snapshot, model::BlockPtr animation, model::Id slot)
      : snapshot_(std::move(snapshot)), animation_(std::move(animation)), slot_(std::move(slot)) {
    const v1::Reference& skeleton = animation_->Find(model::SlotKey(slot_))->slot().skeleton();
    if (skeleton.data_block().empty()) return;
    const model::Referent found = Must(Follow(snapshot_, skeleton));
    joints_ = Must(LoadJoints(found.snapshot, *found.block));
    up_axis_ = found.block->settings().skeleton().up_axis();
  }

  Source Whole(const JointsPtr& player, std::vector<v1::PathMapping> paths) const {
    Source source = Empty(Source::Type::kAnimation, player ? player : joints_, std::move(paths));
    source.is_additive = animation_->settings().animation().additive();
    source.layers = LayersIn({});
    MapPaths(source);
    return source;
  }

 private:
  Source Empty(Source::Type type, JointsPtr player, std::vector<v1::PathMapping> paths) const {
    return {.type = type,
            .rate = animation_->settings().animation().rate(),
            .up_axis = up_axis_,
            .joints = joints_,
            .outer_joints = std::move(player),
            .paths = std::move(paths)};
  }

  Channel Read(const model::RecordPtr& record) const {
    const model::KeyTree tree(snapshot_, *record);
    Channel channel{record, Must(tree.Read({0, tree.size()})), record->channel().euler_order()};
    const v1::Joint* joint = record->path.moves_joint ? Bind(joints_, record->path.joint) : nullptr;
    if (joint && !channel.order) {
      channel.order = joint->rotation_mode() ? joint->rotation_mode() : v1::ROTATION_MODE_XYZ;
    }
    return channel;
  }

  std::optional<Channel> Own(const model::Id& owner, std::string_view path) const {
    const model::RecordPtr record = animation_->OwnChannel(owner, path);
    return record ? std::optional(Read(record)) : std::nullopt;
  }

  // What a keyframe or Meta strip holds.
  Source Held(const v1::Strip& strip, bool per_component, const JointsPtr& player,
              std::vector<v1::PathMapping> paths) const {
    Source source = Empty(strip.has_meta() ? Source::Type::kMeta : Source::Type::kKeys, player,
                          std::move(paths));
    source.layers = LayersIn(strip.id());
    for (const auto& record : animation_->Scan(model::ChannelPrefix(strip.id(), slot_))) {
      const Channel& channel = source.channels[NameOf(record->path)].emplace_back(Read(record));
      source.listed.push_back({record->path, record->channel(), channel.order,
                               record->path.index.value_or(0) + channel.keys.width(),
                               per_component});
    }
    MapPaths(source);
    return source;
  }

  void LoadReference(bool per_component, Strip& strip) const {
    const v1::ReferenceStrip& reference = strip.settings.reference();
    const model::Id slot = SourceSlot(reference.slots(), slot_);
    if (slot.empty()) return;
    strip.source =
        Loader(snapshot_, animation_, slot)
            .Held(animation_->Find(model::StripKey(reference.strip()))->strip(), per_component,
                  joints_, {reference.paths().begin(), reference.paths().end()});
  }

  void LoadAnimation(Strip& strip) const {
    const v1::AnimationStrip& instance = strip.settings.animation();
    const model::Id slot = SourceSlot(instance.slots(), slot_);
    if (instance.slots().empty() || slot.empty()) return;
    const std::vector<v1::PathMapping> paths(instance.paths().begin(), instance.paths().end());
    const model::Referent source = Must(Follow(snapshot_, instance.source()));
    strip.source = Loader(source.snapshot, source.block, slot).Whole(joints_, paths);
    if (!instance.has_reference_pose()) return;
    if (!instance.reference_pose().has_animation()) {
      strip.reference_pose = strip.source;
      return;
    }
    const model::Referent pose = Must(Follow(snapshot_, instance.reference_pose().animation()));
    const model::Id pose_slot = Must(FindSlot(*pose.block, ""))->slot().id();
    strip.reference_pose = Loader(pose.snapshot, pose.block, pose_slot).Whole(joints_, paths);
  }

  void AddStrip(const v1::Strip& settings, Layer& layer) const {
    Strip strip{.settings = settings,
                .rate = animation_->settings().animation().rate(),
                .time = Own(settings.id(), model::kTimePath),
                .influence = Own(settings.id(), model::kStripInfluencePath),
                .fade = Own(settings.id(), model::kFadePath)};
    if (settings.has_animation()) {
      LoadAnimation(strip);
    } else if (settings.has_reference()) {
      LoadReference(layer.per_component(), strip);
    } else {
      strip.source = Held(settings, layer.per_component(), joints_, {});
    }
    if (strip.source.listed.empty()) return;
    std::ranges::copy(strip.source.listed, std::back_inserter(layer.listed));
    if (strip.reference_pose) {
      std::ranges::copy(strip.reference_pose->listed, std::back_inserter(layer.listed));
    }
    const auto list_placed = [&](model::Role role) {
      const std::string path = TransformPath(PlacedOwner(joints_, settings.placement()), role);
      layer.listed.push_back({Must(model::ParsePath(path))});
    };
    if (settings.has_placement()) list_placed(model::Role::kLocation);
    if (Turns(settings.placement())) list_placed(model::Role::kQuaternion);
    if (!settings.mute()) layer.strips.push_back(std::move(strip));
  }

  std::vector<Layer> LayersIn(const model::Id& parent) const {
    std::vector<Layer> layers;
    for (const model::RecordPtr& record : animation_->ChildrenOf(parent)) {
      const v1::Layer& settings = record->layer();
      Layer layer{.settings = settings,
                  .slot = slot_,
                  .influence = Own(settings.id(), model::kInfluencePath),
                  .choice = Own(settings.id(), model::kChoicePath),
                  .children = LayersIn(settings.id())};
      for (const v1::MaskEntry& entry : settings.mask()) {
        layer.mask.push_back(Must(model::ChannelMatcher::Make(*animation_, entry.channels())));
      }
      for (const auto& strip : animation_->StripsOf(settings.id())) AddStrip(strip->strip(), layer);
      for (const Layer& child : layer.children) {
        layer.listed.insert(layer.listed.end(), child.listed.begin(), child.listed.end());
      }
      layers.push_back(std::move(layer));
    }
    return layers;
  }

  model::Snapshot snapshot_;
  model::BlockPtr animation_;
  model::Id slot_;
  JointsPtr joints_;
  v1::UpAxis up_axis_ = v1::UP_AXIS_UNSPECIFIED;
};

}  // namespace

std::optional<model::Path> Source::OuterPath(const model::Path& inner) const {
  std::optional<model::Path> path = Mapped(inner, paths);
  const v1::Joint* joint = path && !path->joint.empty() ? Bind(outer_joints, path->joint) : nullptr;
  if (!joint || joint->name() == path->joint) return path;
  const std::string member = path->property.substr(model::JointPath(path->joint).size());
  return Must(model::ParsePath(Text(model::JointPath(joint->name()), member)));
}

const v1::Joint* Bind(const JointsPtr& joints, const std::string& name) {
  if (!joints) return nullptr;
  const auto exact = joints->position_by_name.find(name);
  if (exact != joints->position_by_name.end()) return &joints->list[exact->second];
  for (const v1::Joint& joint : joints->list) {
    if (WithoutNamespace(joint.name()) == WithoutNamespace(name)) return &joint;
  }
  return nullptr;
}

const v1::Joint* PlacedJoint(const JointsPtr& joints, const v1::Placement& placement) {
  if (!joints || placement.own_transform()) return nullptr;
  if (!placement.joint().empty()) return Bind(joints, placement.joint());
  std::map<int, int> size_by_root;
  for (int joint = 0; joint < joints->list.size(); ++joint) {
    int root = joint;
    while (joints->list[root].has_parent()) root = joints->list[root].parent();
    ++size_by_root[root];
  }
  const auto size = [](const auto& tree) { return tree.second; };
  return &joints->list[std::ranges::max_element(size_by_root, {}, size)->first];
}

std::string PlacedOwner(const JointsPtr& joints, const v1::Placement& placement) {
  const v1::Joint* joint = PlacedJoint(joints, placement);
  return joint ? model::JointPath(joint->name()) : "";
}

Source Load(const model::Snapshot& snapshot, const model::BlockPtr& animation,
            const model::Id& slot, const JointsPtr& player) {
  return Loader(snapshot, animation, slot).Whole(player, {});
}

}  // namespace pegbar::plain
