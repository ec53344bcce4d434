#include "server/tools/ghost_poser.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/eval/coverage.h"
#include "server/eval/layout.h"
#include "server/model/error.h"

namespace pegbar::tools {
namespace {

bool HasNames(const eval::Column& column) {
  return column.pick->property && model::HasNames(column.pick->property->kind);
}

}  // namespace

GhostLayout::GhostLayout(eval::ProgramPtr program) : program_(std::move(program)) {}

GhostLayout::GhostLayout(eval::ProgramPtr program, eval::Columns columns)
    : program_(std::move(program)), own_(std::in_place) {
  v1::PoseLayout& layout = *own_;
  layout.set_format(v1::POSE_FORMAT_PROPERTY_VALUES);
  *layout.mutable_rate() = program_->layout.rate();
  const auto kind_of = [](const eval::Column& column) { return column.pick->property->kind; };
  const bool any_discrete = std::ranges::any_of(columns, model::IsDiscrete, kind_of);
  if (any_discrete) *layout.mutable_names() = program_->layout.names();
  for (eval::Column& column : columns) {
    column.offset = layout.pose_size();
    layout.add_targets(std::string(column.name));
    layout.add_widths(column.width);
    if (any_discrete) layout.add_kinds(kind_of(column));
    layout.set_pose_size(layout.pose_size() + column.width);
  }
  columns_ = std::move(columns);
}

const eval::Columns& GhostLayout::columns() {
  if (!columns_) columns_ = eval::ColumnsOf(*program_);
  return *columns_;
}

float GhostLayout::CodeOf(const std::string& name) {
  if (!names_) {
    names_.emplace();
    for (const std::string& known : layout().names()) names_->CodeOf(known);
  }
  const float code = names_->CodeOf(name);
  if (static_cast<int>(code) == layout().names_size()) {
    if (!own_) own_ = program_->layout;
    own_->add_names(name);
  }
  return code;
}

void GhostLayout::Finish() {
  if (own_) eval::SetFingerprint(*own_);
}

GhostPoser::GhostPoser(const model::Snapshot& snapshot, eval::ProgramPtr program,
                       GhostLayout& layout)
    : program_(std::move(program)),
      evaluator_(snapshot, program_),
      digest_(program_->digest),
      size_(layout.layout().pose_size()),
      fits_(program_->digest == layout.program()->digest && program_->layout.pose_size() == size_) {
  if (fits_) return;
  const eval::Columns own = eval::ColumnsOf(*program_);
  const eval::Columns& wanted = layout.columns();
  const std::vector<int> matches = eval::MatchColumns(*layout.program(), wanted, *program_, own);
  model::Digester digester;
  for (int i = 0; i < std::ssize(wanted); ++i) {
    const eval::Column* match = matches[i] < 0 ? nullptr : &own[matches[i]];
    if (!match || HasNames(*match) != HasNames(wanted[i])) {
      missing_.push_back(i);
      continue;
    }
    matched_.push_back(*match);
    const Copy& copy =
        copies_.emplace_back(Copy{match->offset, wanted[i].offset,
                                  std::min(match->width, wanted[i].width), HasNames(*match)});
    digester.Add(copy.from).Add(copy.to).Add(copy.width);
  }
  if (std::ranges::any_of(copies_, &Copy::is_name)) {
    for (const std::string& name : program_->layout.names())
      digester.Add(codes_.emplace_back(layout.CodeOf(name)));
  }
  digest_ = digester.Add(program_->digest).Add(size_).Finish();
  pose_.resize(program_->layout.pose_size());
}

eval::KeyFilter GhostPoser::KeysOf(GhostLayout& layout) const {
  const eval::Columns& columns = fits_ ? layout.columns() : matched_;
  if (program_->layout.format() == v1::POSE_FORMAT_PROPERTY_VALUES) {
    absl::flat_hash_set<std::pair<size_t, const eval::Property*>> properties;
    for (const eval::Column& column : columns)
      properties.emplace(column.performer, column.pick->property);
    const eval::Program* program = fits_ ? layout.program().get() : program_.get();
    return {[program, properties](size_t performer, const eval::BoundChannel& channel) {
      const auto& all = program->performers[performer].figure.properties;
      const auto found = all.find(channel.name->outermost->path.property);
      return found != all.end() && properties.contains({performer, &found->second});
    }};
  }
  eval::Coverage coverage = eval::Coverage::OfColumns(program_->performers, columns);
  coverage.AddAncestors();
  return {[coverage](size_t performer, const eval::BoundChannel& channel) {
    return coverage.Has(performer, channel.name->outermost->path.joint);
  }};
}

absl::Status GhostPoser::Write(double frame, float* out) {
  if (fits_) return evaluator_.Evaluate({&frame, 1}, out);
  RETURN_IF_ERROR(evaluator_.Evaluate({&frame, 1}, pose_.data()));
  std::fill_n(out, size_, 0.0F);
  for (const Copy& copy : copies_) {
    std::copy_n(&pose_[copy.from], copy.width, out + copy.to);
    if (copy.is_name) out[copy.to] = codes_[static_cast<size_t>(out[copy.to])];
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<GhostLayout>> LayOutValues(const model::Snapshot& snapshot,
                                                        const v1::PoseQuery& query,
                                                        v1::GhostValues choice,
                                                        GhostLayout& poses) {
  const bool all = choice == v1::GHOST_VALUES_ALL;
  if (choice == v1::GHOST_VALUES_NONE || query.format() == v1::POSE_FORMAT_PROPERTY_VALUES ||
      !(all || poses.program()->has_discrete)) {
    return std::nullopt;
  }
  ASSIGN_OR_RETURN(eval::ProgramPtr program,
                   eval::Compile(snapshot, eval::Widened(query, v1::POSE_FORMAT_PROPERTY_VALUES)));
  const std::vector<eval::Performer>& performers = poses.program()->performers;
  const eval::Coverage posed = eval::Coverage::OfColumns(performers, poses.columns());
  ASSIGN_OR_RETURN(const eval::Coverage named,
                   eval::Coverage::OfSubtrees(performers, query.subtrees()));
  eval::Columns columns = eval::ColumnsOf(*program);
  std::erase_if(columns, [&](const eval::Column& column) {
    const eval::Property& property = *column.pick->property;
    if (!all && !model::IsDiscrete(property.kind)) return true;
    return eval::IsNarrowed(query) && !posed.Has(column.performer, property.joint) &&
           !named.Has(column.performer, property.joint);
  });
  if (columns.empty()) return std::nullopt;
  return GhostLayout(std::move(program), std::move(columns));
}

}  // namespace pegbar::tools
