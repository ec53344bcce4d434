#include "tests/support/random_edits.h"

#include "tests/support/dice.h"
#include "tests/support/sandbox.h"

namespace pegbar::testing {
namespace {

using model::Text;

// Edits of a few names and frames, so that they often meet.
class EditMaker {
 public:
  explicit EditMaker(unsigned seed) : dice_(seed) {}

  std::string Any() {
    using Maker = std::string (EditMaker::*)();
    const auto maker = dice_.OneOf<Maker>(
        {&EditMaker::OfBlock, &EditMaker::OfSlotOrSet, &EditMaker::OfLayer, &EditMaker::OfLayer,
         &EditMaker::OfStrip, &EditMaker::OfStrip, &EditMaker::OfMarker, &EditMaker::OfSelection,
         &EditMaker::OfSelection, &EditMaker::OfTool, &EditMaker::OfCurve, &EditMaker::OfCurve,
         &EditMaker::OfDiscreteKeys});
    return (this->*maker)();
  }

  std::string OfDiscrete() {
    layer_ = "base";
    path_ = DiscretePath();
    return dice_.OneIn(3) ? OfSelection() : OfDiscreteKeys();
  }

 private:
  std::string Pick(std::initializer_list<const char*> choices) { return dice_.OneOf(choices); }
  std::string DiscretePath() { return Pick({"state", "state", "active_material", "count"}); }
  std::string InLayer() const { return Text("animation: 'shot' layer: '", layer_, "' "); }
  std::string Range() {
    return Text("{ start: ", frame_, " end: ", frame_ + dice_.Below(10), " } ");
  }
  static std::string Mask(const std::string& field) {
    return Text(" update_mask { paths: '", field, "' } }");
  }

  std::string OfBlock() {
    const std::string name = Pick({"hero0", "hero1", "red", "blue", "clip"});
    if (dice_.OneIn(3)) return Text("delete_data_block { data_block: '", name, "' }");
    if (dice_.OneIn(4)) {
      return Text("update_data_block { data_block: 'shot' values { animation { additive: ",
                  dice_.OneIn(4), " } }", Mask("animation.additive"));
    }
    if (name == "clip") {
      return "bake { animation: 'shot' to_animation: 'clip' sampling { range { end: 2 } } }";
    }
    return Text("create_data_block { data_block { name: '", name, "' ",
                name.starts_with("hero")
                    ? "object {} assignment { animation { data_block: 'shot' } }"
                    : "material {}",
                " } }");
  }

  // The second slot is for another type, and soon goes, since most edits mean the only one.
  std::string OfSlotOrSet() {
    switch (dice_.Below(8)) {
      case 0:
        return "create_slot { animation: 'shot' slot { label: 'lens' type: DATA_BLOCK_TYPE_CAMERA "
               "} }";
      case 1:
        return Text("update_slot { animation: 'shot' values { label: 'slot", dice_.Below(3), "' }",
                    Mask("label"));
      case 2:
        return "create_channel_set { animation: 'shot' channel_set { name: 'set' } }";
      case 3:
        return Text("update_channel_set { animation: 'shot' values { channels { paths: '", path_,
                    "' } }", Mask("channels"));
      case 4:
        return "delete_channel_set { animation: 'shot' channel_set: 'set' }";
      default:
        return "delete_slot { animation: 'shot' slot: 'lens' }";
    }
  }

  std::string OfLayer() {
    switch (dice_.Below(8)) {
      case 0:
        return layer_ == "base" ? AddLayer("c") : Text("delete_layer { ", InLayer(), "}");
      case 1:
        return Text("move_layer { ", InLayer(), "position: ", dice_.Below(3), " }");
      case 2:
        return Text("move_layer { ", InLayer(), "parent: '", Pick({"a", "", ""}), "' }");
      case 3:
        return Text("update_layer { ", InLayer(), "values { influence: ", dice_.Below(5) / 4.0,
                    " mute: ", dice_.OneIn(3), " rotation_blend: ", 1 + dice_.Below(2), " }",
                    Mask(Pick({"influence", "mute", "rotation_blend"})));
      case 4:
        return SetKeys(layer_, "layer.influence", Text("frames: ", frame_, " values: 0.5"));
      case 5:
        return SetKeys("a", "layer.choice", Text("frames: ", frame_, " names: '", layer_, "'"));
      default:
        return AddLayer(Pick({"a", "b"}), dice_.OneIn(4) ? Text("parent: '", strip_, "'") : "");
    }
  }

  // They leave the layer "base" its one strip, which other edits can then address.
  std::string OfStrip() {
    const std::string strip = Text("animation: 'shot' strip: '", strip_, "' ");
    const std::string layer = Pick({"a", "b", "c"});
    switch (dice_.Below(10)) {
      case 0:
        return Text("update_strip { ", strip, "values { speed: 2 hold: 2 end: ", frame_ + 30,
                    " fade_in { length: 2 } placement { heading: 1 } }",
                    Mask(Pick({"speed", "hold", "end", "fade_in", "placement"})));
      case 1:
        return Text("move_strip { ", strip, "offset: ", dice_.Below(9) - 4, " layer: '",
                    dice_.OneIn(2) ? layer : "", "' }");
      case 2:
        return Text("split_strip { ", strip, "frame: ", frame_, " name: '", Pick({"s", "t", "u"}),
                    "' }");
      case 3:
      case 4:
        return Text("delete_strip { ", strip, "}");
      case 5:
      case 6:
        return Text("set_keys { channel { ", strip, "path: '",
                    Pick({"x", "x", "strip.time", "strip.fade", "strip.influence"}),
                    "' } keys { frames: ", frame_, " values: 0.5 } }");
      default:
        return Text("create_strip { animation: 'shot' strip { name: '", strip_, "' ",
                    dice_.OneIn(5) ? "" : Text("layer: '", layer, "' start: ", frame_ - 10), " ",
                    Pick({"keyframe {}", "keyframe {}", "meta {}", "reference { strip: 's' }",
                          "animation { source { data_block: 'clip' } }"}),
                    " } }");
    }
  }

  std::string OfMarker() {
    const bool is_event = dice_.OneIn(2);
    const std::string kind = is_event ? "event" : "named_range";
    const std::string when = is_event ? Text("frame: ", frame_) : Text("range ", Range());
    const std::string start = Text(kind, " { animation: 'shot' ", kind);
    switch (dice_.Below(3)) {
      case 0:
        return Text("create_", start, " { name: 'mark' ", when, " } }");
      case 1:
        return Text("update_", start, ": 'mark' values { ", when, " }",
                    Mask(is_event ? "frame" : "range"));
      default:
        return Text("delete_", start, ": 'mark' }");
    }
  }

  std::string OfSelection() {
    const std::string channels = Text("channels { ", InLayer(), "paths: '", path_, "' } ");
    const std::string keys = Text(channels, "range ", Range());
    switch (dice_.Below(8)) {
      case 0:
        return Text("update_channels { ", channels, "values { extrapolation: ", 1 + dice_.Below(2),
                    " }", Mask("extrapolation"));
      case 1:
      case 2:
        return Text("move_keys { ", keys, "offset: ", dice_.Below(9) - 4, " }");
      case 3:
        return Text("scale_keys { ", keys, "time_factor: 1.5 value_factor: -1 }");
      case 4:
        return Text("copy_keys { ", keys, "to_layer: '", Pick({"a", "base"}),
                    "' offset: 3 overwrite: ", dice_.Below(2), " }");
      case 5:
        return Text("update_keys { ", keys, "interpolation: ", 1 + dice_.Below(4), " type: 2 }");
      default:
        return Text("delete_keys { ", dice_.OneIn(4) ? channels : keys, "}");
    }
  }

  std::string OfTool() {
    const std::string sampling = Text("sampling { tolerance: 0.5 range ", Range(), "} }");
    switch (dice_.Below(5)) {
      case 0:
        return Text("merge_layers { animation: 'shot' layers: '", Pick({"a", "b", "c"}), "' ",
                    sampling);
      case 1:
        return Text("bake { animation: 'shot' to_layer: 'b' ", sampling);
      case 2:
        return Text("adjust_poses { channels { ", InLayer(), "} frames: [", frame_, ", ",
                    frame_ + 3, "] offsets { path: 'x' numbers: ", dice_.Below(10), " } }");
      default:
        return Text("key_visible { channels { ", InLayer(), "} frame: ", frame_,
                    " values { path: 'x' numbers: ", dice_.Below(10), " } }");
    }
  }

  std::string OfCurve() {
    const std::string path = Pick({"x", "location", "location[1]", "rotation_euler"});
    const int width = path == "location" || path == "rotation_euler" ? 3 : 1;
    std::string keys = Text("frames: [", frame_, ", ", frame_ + 1 + dice_.Below(5), "]");
    for (int i = 0; i < 2 * width; ++i) keys += Text(" values: ", dice_.Below(100) / 10.0);
    return SetKeys(layer_, path, keys);
  }

  std::string OfDiscreteKeys() {
    const std::string path = DiscretePath();
    std::string keys = Text("frames: [", frame_, ", ", frame_ + 1 + dice_.Below(5), "]");
    for (int i = 0; i < 2; ++i) {
      if (path == "count") keys += Text(" values: ", dice_.Below(5));
      if (path == "state") keys += Text(" names: 'state", dice_.Below(12), "'");
      if (path == "active_material") keys += Text(" names: '", Pick({"red", "blue", ""}), "'");
    }
    return Text("set_keys { channel { ", InLayer(), "path: '", path, "' } keys { ", keys, " } ",
                path == "count" ? "kind: CHANNEL_KIND_INT" : "", " }");
  }

  Dice dice_;
  std::string layer_ = Pick({"base", "base", "a", "b"});
  std::string strip_ = Pick({"s", "s", "t", "u"});
  std::string path_ =
      dice_.OneIn(4) ? DiscretePath() : Pick({"x", "location", "location[1]", "rotation_euler"});
  int frame_ = dice_.Below(30);
};

}  // namespace

std::string RandomEdit(std::mt19937& random) { return EditMaker(random()).Any(); }

std::string RandomDiscreteEdit(std::mt19937& random) { return EditMaker(random()).OfDiscrete(); }

}  // namespace pegbar::testing
