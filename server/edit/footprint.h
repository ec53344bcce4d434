#ifndef PEGBAR_SERVER_EDIT_FOOTPRINT_H_
#define PEGBAR_SERVER_EDIT_FOOTPRINT_H_

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "server/model/id.h"
#include "server/model/records.pb.h"

namespace pegbar::edit {

// What a commit changed, sorted by data-block and record. Recalculated handles are no part of it.
using Footprint = google::protobuf::RepeatedPtrField<records::Touch>;

// The record came or went.
inline bool IsWhole(const records::Touch& touch) {
  return touch.fields().empty() && touch.frames().empty();
}

class FootprintBuilder {
 public:
  void AddWhole(const model::Id& block, std::string_view record);
  void AddField(const model::Id& block, std::string_view record, std::string_view field);
  void AddFrames(const model::Id& block, std::string_view record, double start, double end);
  void Add(const records::Touch& touch);

  Footprint Build() &&;

 private:
  struct Entry {
    bool whole = false;
    records::Touch touch;
  };
  std::map<std::pair<model::Id, std::string>, Entry> entries_;
};

// Something that both changed, if there is any: one record, with at most one field or frame range.
std::optional<records::Touch> FindOverlap(const Footprint& a, const Footprint& b);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_FOOTPRINT_H_
