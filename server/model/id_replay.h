#ifndef PEGBAR_SERVER_MODEL_ID_REPLAY_H_
#define PEGBAR_SERVER_MODEL_ID_REPLAY_H_

#include <cstddef>
#include <vector>

#include "server/model/id.h"

namespace pegbar::model {

// While it lasts, NewId on this thread gives the ids of a list in turn, and adds to it once they
// run out. So work that is done again makes the same ids. With null, ids are new as usual.
class IdReplay {
 public:
  explicit IdReplay(std::vector<Id>* ids);
  IdReplay(const IdReplay&) = delete;
  IdReplay& operator=(const IdReplay&) = delete;
  ~IdReplay();

 private:
  friend Id NewId();

  std::vector<Id>* ids_;
  size_t next_ = 0;
  IdReplay* outer_;
};

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_ID_REPLAY_H_
