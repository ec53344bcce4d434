#ifndef PEGBAR_SERVER_MODEL_MAIN_ROOT_H_
#define PEGBAR_SERVER_MODEL_MAIN_ROOT_H_

#include "server/model/skeleton.h"

namespace pegbar::model {

// The position of the root from which most joints hang, or of the first such. It tells a file's
// figure from the cameras, lights and meshes beside it. There must be a joint.
int MainRootOf(const Joints& joints);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_MAIN_ROOT_H_
