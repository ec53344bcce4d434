#include "tests/support/random_stack.h"

#include "absl/strings/str_cat.h"
#include "tests/support/random_keys.h"
#include "tests/support/random_settings.h"
#include "tests/support/sandbox.h"

namespace pegbar::testing {
namespace {

using model::Text;

struct Animation {
  std::string name;
  std::vector<std::string> slots;
  std::string joint_prefix;
  // Keyframe and Meta strips that are finished, so that instancing one makes no cycle.
  std::vector<std::string> strips;
  bool has_placement = false;  // In its sources too.
};

class StackMaker {
 public:
  StackMaker(unsigned seed, const Features& features) : dice_(seed), features_(features) {}

  RandomStack Make() && {
    AddSkeletons();
    Add(Text("create_data_block { data_block { id: '", NewId(), "' name: 'red' material {} } }"));
    Add(Text("create_data_block { data_block { id: '", NewId(), "' name: 'blue' material {} } }"));
    for (int clip = features_.instances ? 1 + dice_.Below(2) : 0; clip > 0; --clip) {
      AddAnimation(Text("clip", clip), 1 + dice_.Below(2));
      sources_.push_back(animation_);
    }
    AddAnimation("shot", 1 + dice_.Below(features_.strips ? 4 : 6));
    stack_.query.set_subject("shot");
    stack_.query.set_slot(dice_.From(animation_.slots));
    if (features_.instances && dice_.OneIn(4)) AddPlayer();
    return std::move(stack_);
  }

 private:
  v1::Edit& Add(const std::string& text) { return *stack_.edits.Add() = Parse<v1::Edit>(text); }
  std::string Joint(int joint) const { return Text(animation_.joint_prefix, joint); }

  // Ids settle the order of strips with the same frames, so they come from the seed too.
  std::string NewId() {
    return Text(absl::Hex(dice_.Below(1 << 30), absl::kZeroPad16),
                absl::Hex(++made_, absl::kZeroPad16));
  }

  RandomKeys Keys(const std::string& layer, const std::string& strip, const std::string& slot) {
    v1::ChannelAddress place;
    place.set_animation(animation_.name);
    place.set_layer(layer);
    place.set_strip(strip);
    place.set_slot(slot);
    return {dice_, stack_.edits, place};
  }

  void AddSkeletons() {
    const int joints = 2 + dice_.Below(!features_.strips || dice_.OneIn(10) ? 17 : 3);
    skeleton_ = RandomSkeleton(dice_, joints, features_.placement || features_.conversion);
    const auto add = [&](const char* name, const v1::Skeleton& skeleton) {
      v1::DataBlock& block = *stack_.edits.Add()->mutable_create_data_block()->mutable_data_block();
      block.set_name(name);
      *block.mutable_skeleton() = skeleton;
    };
    add("figure", skeleton_);
    if (features_.conversion) add("kin", RandomKin(dice_, skeleton_));
  }

  void AddPlayer() {
    Add(Text("create_data_block { data_block { name: 'hero' object { skeleton { data_block: '",
             features_.conversion && dice_.OneIn(2) ? "kin" : "figure",
             "' } } assignment { animation { data_block: 'shot' } slot: '", stack_.query.slot(),
             R"(' } properties { key: 'location' value { numbers: [1, 2, -1] } }
                    properties { key: 'scale' value { numbers: [1.5, 1, 0.75] } }
                    properties { key: '["mood"]' value { numbers: 2 } }
                    properties { key: '["state"]' value { name: 'asleep' } } } })"));
    stack_.query = Parse<v1::PoseQuery>("subject: 'hero'");
  }

  void AddAnimation(const std::string& name, int layers) {
    const bool is_kin = features_.conversion && dice_.OneIn(2);
    animation_ = {.name = name, .slots = {"a"}, .joint_prefix = is_kin ? "kin:" : ""};
    const char* rate = dice_.OneOf<const char*>(
        {"24 denominator: 1", "24 denominator: 1", "30 denominator: 1", "30000 denominator: 1001"});
    // The docs leave open how per-component layers join rest in an additive Animation by itself.
    const bool additive = features_.instances && dice_.OneIn(name == "shot" ? 12 : 4) &&
                          !(name == "shot" && features_.per_component);
    Add(Text("create_data_block { data_block { name: '", name,
             "' animation { rate { numerator: ", rate, " } additive: ", additive, " } } }"));
    if (features_.instances && dice_.OneIn(3)) animation_.slots.emplace_back("b");
    for (const std::string& slot : animation_.slots) {
      Add(Text("create_slot { animation: '", name, "' slot { label: '", slot,
               "' skeleton { data_block: '", is_kin ? "kin" : "figure", "' } } }"));
    }
    if (features_.instances && dice_.OneIn(3)) {
      v1::Strip group;
      if (dice_.OneIn(3)) group.mutable_meta();
      AddStrip(group, 0);
    }
    AddLayers("", layers, 0);
  }

  std::string RandomMask() {
    std::string mask;
    for (int entries = dice_.OneIn(3) ? 1 + dice_.Below(3) : 0; entries > 0; --entries) {
      const auto channels = dice_.OneOf<std::string>(
          {"", Text("subtrees: '", Joint(dice_.Below(skeleton_.joints_size())), "'"),
           "patterns: '*.rotation_*'", "patterns: ['*location[1]', '*scale', 'weights[1?]']",
           Text("slot: '", dice_.From(animation_.slots), "'")});
      mask += Text(" mask { channels { ", channels, " } weight: ", dice_.Below(5) / 4.0, " }");
    }
    return mask;
  }

  // `holder` is a Meta strip, or empty for the top, and `depth` counts such strips.
  void AddLayers(const std::string& holder, int count, int depth) {
    std::vector<std::string> layers;
    std::map<std::string, std::vector<std::string>> children;
    while (std::ssize(layers) < count) {
      const std::string name = Text("layer", ++made_);
      const std::string parent = !layers.empty() && dice_.OneIn(2) ? dice_.From(layers) : holder;
      v1::Layer& layer = *Add(Text("create_layer { animation: '", animation_.name,
                                   "' layer { name: '", name, "' ", RandomMask(), " } }"))
                              .mutable_create_layer()
                              ->mutable_layer();
      layer.set_parent(parent);
      layer.set_mix_mode(RandomMixMode(dice_));
      layer.set_influence(RandomInfluence(dice_));
      layer.set_child_mode(static_cast<v1::ChildMode>(1 + dice_.Below(4)));
      layer.set_mute(dice_.OneIn(12));
      // The docs leave open what one blend makes of the start that a group of the other gives it.
      per_component_[name] = per_component_.contains(parent)
                                 ? per_component_[parent]
                                 : features_.per_component && dice_.OneIn(2);
      if (per_component_[name]) layer.set_rotation_blend(v1::ROTATION_BLEND_PER_COMPONENT);
      FillLayer(name, depth);
      layers.push_back(name);
      if (parent != holder) children[parent].push_back(name);
    }
    for (const auto& [parent, names] : children) Choose(parent, names);
  }

  void Choose(const std::string& layer, const std::vector<std::string>& children) {
    if (features_.discrete && dice_.OneIn(2)) {
      Keys(layer, "", "").Discrete("layer.choice", v1::CHANNEL_KIND_ENUM, children);
    }
    if (dice_.OneIn(2)) return;
    Add(Text("update_layer { animation: '", animation_.name, "' layer: '", layer,
             "' values { chosen_child: '", dice_.From(children),
             "' } update_mask { paths: 'chosen_child' } }"));
  }

  void FillLayer(const std::string& layer, int depth) {
    if (dice_.OneIn(5)) {
      Keys(layer, "", "").Channel("layer.influence", v1::CHANNEL_KIND_FCURVE, 1, 0.6, 0.7);
    }
    const int strips = features_.strips ? dice_.Below(depth > 0 ? 3 : 5) : 0;
    const bool keys_first_strip = strips == 0 || dice_.OneIn(8);
    if (keys_first_strip) KeyStrip(layer, "");
    v1::Strip strip;
    for (int i = 0; i < strips; ++i) {
      strip = RandomStrip(dice_, i > 0 ? &strip : nullptr);
      // The id of a layer's first strip is not from the seed, so no other may have its frames.
      if (keys_first_strip && !strip.has_start() && !strip.has_end()) strip.set_start(-30);
      strip.set_layer(layer);
      if (features_.instances) SetContent(depth, strip);
      if (features_.placement && dice_.OneIn(3)) AddRandomPlacement(dice_, Joint(1), strip);
      animation_.has_placement |= strip.has_placement();
      // The docs leave open what a placement makes of the raw numbers that a group starts from.
      if (per_component_[layer] && (strip.has_meta() || strip.has_reference()))
        strip.clear_placement();
      AddStrip(strip, depth);
    }
  }

  void SetContent(int depth, v1::Strip& strip) {
    const int kind = dice_.Below(6);
    if (kind == 0 && depth < 2) strip.mutable_meta();
    if (kind == 1 && !animation_.strips.empty()) {
      strip.mutable_reference()->set_strip(dice_.From(animation_.strips));
      AddMappings(animation_, *strip.mutable_reference());
    }
    if (kind < 3 || sources_.empty()) return;
    const Animation& source = dice_.From(sources_);
    v1::AnimationStrip& instance = *strip.mutable_animation();
    instance.mutable_source()->set_data_block(source.name);
    AddMappings(source, instance);
    animation_.has_placement |= source.has_placement;
    if (dice_.OneIn(2)) return;
    instance.mutable_reference_pose()->set_frame(dice_.Between(-50, 50));
    const Animation& other = dice_.From(sources_);
    if (other.slots.size() == 1 && source.slots.size() == 1 &&
        other.joint_prefix == source.joint_prefix && other.has_placement == source.has_placement &&
        dice_.OneIn(2)) {
      instance.mutable_reference_pose()->mutable_animation()->set_data_block(other.name);
    }
  }

  template <typename Instance>
  void AddMappings(const Animation& source, Instance& instance) {
    const bool maps_slots = dice_.OneIn(2);
    for (const std::string& slot : animation_.slots) {
      if (!maps_slots || dice_.OneIn(6)) continue;
      v1::SlotMapping& pair = *instance.add_slots();
      pair.set_slot(slot);
      pair.set_source_slot(dice_.From(source.slots));
    }
    const auto swap = [&](const std::string& a, const std::string& b) {
      for (const auto& [from, to] : {std::pair(a, b), std::pair(b, a)}) {
        if (from == b && dice_.OneIn(3)) continue;  // One way only.
        v1::PathMapping& pair = *instance.add_paths();
        pair.set_source_path(from);
        pair.set_path(to);
      }
    };
    const auto joint = [&](int i) { return model::JointPath(Text(source.joint_prefix, i)); };
    if (dice_.OneIn(4)) swap(R"(["mood"])", R"(["temper"])");
    // The oracle does not take a placement along with its joint's paths.
    if (source.has_placement || !dice_.OneIn(3)) return;
    switch (dice_.Below(3)) {
      case 0:
        return swap(joint(0), joint(1));
      case 1:
        return swap(joint(0) + ".location", joint(1) + ".location");
      default:
        return swap("", joint(0));
    }
  }

  void AddStrip(v1::Strip strip, int depth) {
    strip.set_id(NewId());
    const std::string name = Text("strip", made_);
    strip.set_name(name);
    v1::CreateStrip& create = *stack_.edits.Add()->mutable_create_strip();
    create.set_animation(animation_.name);
    *create.mutable_strip() = strip;
    if (!strip.layer().empty()) KeySettings(name);
    if (strip.has_reference() || strip.has_animation()) return;
    if (strip.has_meta()) {
      if (!strip.layer().empty()) per_component_[name] = per_component_[strip.layer()];
      AddLayers(name, 1 + dice_.Below(2), depth + 1);
    } else if (!dice_.OneIn(15)) {
      KeyStrip("", name);
    }
    animation_.strips.push_back(name);
  }

  void KeySettings(const std::string& strip) {
    RandomKeys keys = Keys("", strip, "");
    if (dice_.OneIn(6)) keys.Channel("strip.time", v1::CHANNEL_KIND_FCURVE, 1, 0, 50);
    if (dice_.OneIn(8)) keys.Channel("strip.influence", v1::CHANNEL_KIND_FCURVE, 1, 0.6, 0.7);
    if (dice_.OneIn(8)) keys.Channel("strip.fade", v1::CHANNEL_KIND_FCURVE, 1, 0.6, 0.7);
  }

  void KeyStrip(const std::string& layer, const std::string& strip) {
    for (const std::string& slot : animation_.slots) {
      if (animation_.slots.size() > 1 && dice_.OneIn(4)) continue;
      RandomKeys keys = Keys(layer, strip, slot);
      const bool moves_roots_whole = features_.placement && !dice_.OneIn(4);
      for (int joint = 0; joint < skeleton_.joints_size(); ++joint) {
        v1::RotationMode mode = skeleton_.joints(joint).rotation_mode();
        if (!mode) mode = v1::ROTATION_MODE_QUATERNION;
        keys.Transform(model::JointPath(Joint(joint)) + ".",
                       features_.per_component ? mode : v1::ROTATION_MODE_UNSPECIFIED,
                       moves_roots_whole && joint < 2);
      }
      if (dice_.OneIn(4)) keys.Transform("", v1::ROTATION_MODE_UNSPECIFIED, false);
      if (dice_.OneIn(2)) keys.Property("weights", 30, 0, 1, false);
      if (dice_.OneIn(2)) keys.Property(R"(["mood"])", 1, 0, 3, true);
      if (features_.discrete) KeyDiscrete(keys);
    }
  }

  void KeyDiscrete(RandomKeys& keys) {
    if (dice_.OneIn(3)) keys.Discrete("hide_viewport", v1::CHANNEL_KIND_BOOL);
    if (dice_.OneIn(2)) keys.Discrete("pass_index", v1::CHANNEL_KIND_INT);
    if (dice_.OneIn(2)) {
      keys.Discrete(R"(["state"])", v1::CHANNEL_KIND_ENUM, {"idle", "alert", Text("own", made_)});
    }
    if (dice_.OneIn(3)) keys.Discrete(R"(["mouth"])", v1::CHANNEL_KIND_CEL, {"A", "O", "M", ""});
    if (dice_.OneIn(3)) {
      keys.Discrete("active_material", v1::CHANNEL_KIND_ID_CHOOSER, {"red", "blue", ""});
      stack_.edits.rbegin()->mutable_set_keys()->set_id_type(v1::DATA_BLOCK_TYPE_MATERIAL);
    }
  }

  Dice dice_;
  Features features_;
  RandomStack stack_;
  v1::Skeleton skeleton_;
  std::vector<Animation> sources_;
  Animation animation_;                        // The one being made.
  std::map<std::string, bool> per_component_;  // By layer or Meta strip.
  int made_ = 0;
};

}  // namespace

RandomStack MakeRandomStack(unsigned seed, const Features& features) {
  return StackMaker(seed, features).Make();
}

}  // namespace pegbar::testing
