#include "tests/support/random_edits.h"

#include <array>

#include "tests/support/sandbox.h"

namespace pegbar::testing {

using model::Text;

std::string RandomEdit(std::mt19937& random) {
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  const std::string layer = std::array{"base", "base", "a", "b"}[below(4)];
  const std::string path = std::array{"x", "location", "location[1]", "rotation_euler"}[below(4)];
  const std::string in_layer = Text("animation: 'shot' layer: '", layer, "' ");
  const std::string channels = Text("channels { ", in_layer, "paths: '", path, "' } ");
  const int frame = below(30);
  const std::string range = Text("range { start: ", frame, " end: ", frame + below(10), " } ");
  switch (below(27)) {
    case 0:
    case 1:
      return AddLayer(layer);
    case 2:
      return layer == "base" ? AddLayer("c") : Text("delete_layer { ", in_layer, "}");
    case 3:
      return Text("move_layer { ", in_layer, "position: ", below(3), " }");
    case 4:
      return Text("update_layer { ", in_layer, "values { influence: ", below(5) / 4.0,
                  " mute: true } update_mask { paths: '", below(2) ? "influence" : "mute", "' } }");
    case 5:
      return Text("update_channels { ", channels, "values { extrapolation: ", 1 + below(2),
                  " } update_mask { paths: 'extrapolation' } }");
    case 6:
    case 7:
      return Text("move_keys { ", channels, range, "offset: ", below(9) - 4, " }");
    case 8:
    case 9:
      return Text("delete_keys { ", channels, below(4) ? range : "", "}");
    case 10:
      return Text("create_data_block { data_block { name: 'hero", below(2),
                  "' object {} assignment { animation { data_block: 'shot' } } } }");
    case 11:
      return Text("delete_data_block { data_block: 'hero", below(2), "' }");
    case 12:
      return Text("update_slot { animation: 'shot' values { label: 'slot", below(3),
                  "' } update_mask { paths: 'label' } }");
    case 13:
      return Text("scale_keys { ", channels, range, "time_factor: 1.5 value_factor: -1 }");
    case 14:
      return Text("copy_keys { ", channels, range, "to_layer: 'a' offset: 3 overwrite: ", below(2),
                  " }");
    case 15:
      return Text("update_keys { ", channels, range, "interpolation: ", 1 + below(4), " }");
    case 16:
      return Text("move_layer { ", in_layer, "parent: '", below(2) ? "a" : "", "' }");
    case 17:
      return below(2) ? "create_channel_set { animation: 'shot' channel_set { name: 'set' } }"
                      : "delete_channel_set { animation: 'shot' channel_set: 'set' }";
    case 18:
      return SetKeys(layer, "layer.influence", Text("frames: ", frame, " values: 0.5"));
    default:
      const int width = path == "location" || path == "rotation_euler" ? 3 : 1;
      std::string keys = Text("frames: [", frame, ", ", frame + 1 + below(5), "]");
      for (int i = 0; i < 2 * width; ++i) keys += Text(" values: ", below(100) / 10.0);
      return SetKeys(layer, path, keys);
  }
}

}  // namespace pegbar::testing
