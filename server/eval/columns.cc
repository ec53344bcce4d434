#include "server/eval/columns.h"

#include <algorithm>

namespace pegbar::eval {

Columns ColumnsOf(const Program& program) {
  const v1::PoseLayout& layout = program.layout;
  Columns columns;
  columns.reserve(layout.targets_size());
  for (int i = 0; i < std::ssize(program.performers); ++i) {
    const Performer& performer = program.performers[i];
    for (const Pick& pick : performer.picks) {
      Column& column = columns.emplace_back(Column{i, &pick, pick.offset});
      column.width =
          pick.property ? pick.property->width : layout.pose_size() / layout.targets_size();
      if (pick.property) {
        column.own_name = pick.property->path;
      } else if (performer.figure.joints) {
        column.own_name = performer.figure.joints->list[pick.target].name();
      }
    }
  }
  std::ranges::sort(columns, {}, &Column::offset);
  for (int i = 0; i < std::ssize(columns); ++i) columns[i].name = layout.targets(i);
  return columns;
}

std::vector<int> MatchColumns(const Program& program, std::span<const Column> columns,
                              const Program& other, std::span<const Column> others) {
  using Identity = std::pair<std::string_view, std::string_view>;
  // Two that each have one performer pair, whatever those are.
  const bool single = program.performers.size() == 1 && other.performers.size() == 1;
  const auto identity_of = [&](const Program& owner, const Column& column) {
    return Identity(single ? std::string_view() : owner.performers[column.performer].id,
                    column.own_name);
  };
  absl::flat_hash_map<Identity, int> by_identity;
  absl::flat_hash_map<std::string_view, int> by_name;
  for (int i = 0; i < std::ssize(others); ++i) {
    by_identity.try_emplace(identity_of(other, others[i]), i);
    by_name.try_emplace(others[i].name, i);
  }
  std::vector<int> matches;
  matches.reserve(columns.size());
  for (const Column& column : columns) {
    if (const auto same = by_identity.find(identity_of(program, column));
        same != by_identity.end()) {
      matches.push_back(same->second);
    } else {
      const auto namesake = by_name.find(column.name);
      matches.push_back(namesake == by_name.end() ? -1 : namesake->second);
    }
  }
  return matches;
}

}  // namespace pegbar::eval
