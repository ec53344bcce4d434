#ifndef PEGBAR_SERVER_LIBRARY_CALLER_H_
#define PEGBAR_SERVER_LIBRARY_CALLER_H_

#include <string>

#include "server/model/access.h"

namespace pegbar::library {

// Whom a call is for.
struct Caller {
  std::string name;
  model::AccessPtr access;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_CALLER_H_
