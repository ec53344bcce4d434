#include "server/model/main_root.h"

#include <algorithm>
#include <vector>

namespace pegbar::model {

int MainRootOf(const Joints& joints) {
  // A root has more than any joint beneath it.
  std::vector<int> hanging(joints.list.size(), 1);
  for (int i = joints.list.size() - 1; i > 0; --i) {
    if (joints.list[i].has_parent()) hanging[joints.list[i].parent()] += hanging[i];
  }
  return static_cast<int>(std::ranges::max_element(hanging) - hanging.begin());
}

}  // namespace pegbar::model
