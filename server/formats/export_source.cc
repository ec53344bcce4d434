#include "server/formats/export_source.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "server/eval/kernels/kernels.h"
#include "server/formats/names.h"
#include "server/model/error.h"

namespace pegbar::formats {
namespace {

using Kind = Column::Kind;

Kind KindOf(model::Role role) {
  if (role == model::Role::kLocation) return Kind::kLocation;
  if (role == model::Role::kScale) return Kind::kScale;
  return model::IsRotation(role) ? Kind::kRotation : Kind::kOther;
}

// Calls `visit` with the position of the first of each few frames, and those frames.
template <typename Visit>
absl::Status InBatches(std::span<const double> frames, size_t numbers_a_frame, const Visit& visit) {
  constexpr size_t kNumbersInBatch = size_t{1} << 16;
  const size_t batch = 1 + kNumbersInBatch / (1 + numbers_a_frame);
  for (size_t first = 0; first < frames.size(); first += batch)
    RETURN_IF_ERROR(visit(first, frames.subspan(first, std::min(batch, frames.size() - first))));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<ExportSource>> ExportSource::Open(const model::Snapshot& snapshot,
                                                                 const v1::PoseQuery& query,
                                                                 const NodeRules& rules) {
  std::unique_ptr<ExportSource> source(new ExportSource(snapshot, rules));
  ASSIGN_OR_RETURN(source->world_program_,
                   eval::Compile(snapshot, eval::Widened(query, v1::POSE_FORMAT_WORLD_MATRICES)));
  ASSIGN_OR_RETURN(source->value_program_,
                   eval::Compile(snapshot, eval::Widened(query, v1::POSE_FORMAT_PROPERTY_VALUES)));
  source->AddLinks();
  RETURN_IF_ERROR(source->ChooseNodes(query));
  source->AddProperties(eval::IsNarrowed(query));
  source->world_ = std::make_unique<eval::Evaluator>(snapshot, source->world_program_);
  source->values_ = std::make_unique<eval::Evaluator>(snapshot, source->value_program_);
  source->locals_ = std::make_unique<eval::Evaluator>(snapshot, source->LocalProgram());
  return source;
}

int ExportSource::AddLink(const eval::Performer& performer, int target, int parent) {
  const eval::Figure& figure = performer.figure;
  Link link{.performer = &performer,
            .target = target,
            .transform = target < 0 ? figure.root_transform : figure.transforms[target],
            .parent = parent};
  std::array<float, Trs::kNumbers> rest{};
  for (int row = 0; row < Trs::kNumbers; ++row)
    rest[row] = eval::At(figure.rest.data(), eval::PlaceOf(link.transform, row));
  link.rest = Trs::Read(rest.data());
  if (figure.joints && target >= 0) {
    const auto& offset = figure.joints->list[target].offset();
    if (!offset.empty()) link.offset = Trs::Of(ReadMatrix(offset.data()));
  }
  links_.push_back(link);
  return static_cast<int>(links_.size()) - 1;
}

void ExportSource::AddLinks() {
  std::vector<int> anchors;  // For each performer, the link that its children hang from.
  for (const eval::Performer& performer : world_program_->performers) {
    const eval::Figure& figure = performer.figure;
    const size_t begin = links_.size();
    int anchor = performer.parent < 0 ? -1 : anchors[performer.parent];
    if (!figure.joints || figure.root_transform >= 0)
      anchor = AddLink(performer, figure.joints ? -1 : 0, anchor);
    anchors.push_back(anchor);
    const int first = figure.joints ? static_cast<int>(links_.size()) : anchor;
    for (int i = 0; figure.joints && i < figure.joints->list.size(); ++i) {
      const v1::Joint& joint = figure.joints->list[i];
      AddLink(performer, i, joint.has_parent() ? first + joint.parent() : anchor);
    }
    for (const eval::Pick& pick : performer.picks)
      links_[first + pick.target].world_offset = pick.offset;
    std::map<int, Link*> by_transform;
    for (Link& link : std::span(links_).subspan(begin)) by_transform[link.transform] = &link;
    for (const auto& [path, property] : figure.properties) {
      if (const auto link = by_transform.find(property.transform); link != by_transform.end())
        link->second->keyed[static_cast<int>(KindOf(property.role))] = true;
    }
  }
}

absl::Status ExportSource::ChooseNodes(const v1::PoseQuery& query) {
  const v1::PoseLayout& all = world_program_->layout;
  ASSIGN_OR_RETURN(const eval::ProgramPtr narrowed, eval::Compile(snapshot_, query));
  const auto& names = narrowed->layout.targets();
  const absl::flat_hash_set<std::string_view> wanted(names.begin(), names.end());
  std::vector<bool> chosen(links_.size());
  for (size_t i = links_.size(); i-- > 0;) {
    const Link& link = links_[i];
    if (link.world_offset >= 0 &&
        wanted.contains(all.targets(link.world_offset / eval::kMatrixSize)))
      chosen[i] = true;
    if (chosen[i] && rules_.with_ancestors && link.parent >= 0) chosen[link.parent] = true;
  }
  for (size_t i = 0; i < links_.size(); ++i) {
    if (chosen[i] && links_[i].world_offset >= 0) AddNode(links_[i]);
  }
  std::vector<Trs> locals;
  std::vector<Trs> rests;
  std::ranges::transform(links_, std::back_inserter(locals), &Link::rest);
  Fold(locals, rests);
  for (size_t i = 0; i < nodes_.size(); ++i) nodes_[i].rest = rests[i];
  return absl::OkStatus();
}

void ExportSource::AddNode(Link& link) {
  const eval::Figure& figure = link.performer->figure;
  link.node = static_cast<int>(nodes_.size());
  link_of_node_.push_back(static_cast<int>(&link - links_.data()));
  ExportNode& node = nodes_.emplace_back();
  node.name = world_program_->layout.targets(link.world_offset / eval::kMatrixSize);
  node.slot = link.performer - world_program_->performers.data();
  node.slot_label = link.performer->label;
  node.euler_order = figure.euler_orders[link.transform];
  for (int above = link.parent; above >= 0 && node.parent < 0; above = links_[above].parent)
    node.parent = links_[above].node;
  if (figure.joints) {
    const v1::Joint& joint = figure.joints->list[link.target];
    node.joint = joint.name();
    if (!joint.tip().empty())
      node.tip = Eigen::Vector3f::Map(joint.tip().data()).cast<double>() * rules_.conversion.factor;
  }
  for (const auto& [kind, member, width] :
       {std::tuple{Kind::kLocation, "location", 3}, std::tuple{Kind::kRotation, "rotation", 4},
        std::tuple{Kind::kScale, "scale", 3}}) {
    columns_.push_back({kind, link.node, model::Text(node.name, " ", member), sample_size_, width});
    sample_size_ += width;
  }
}

void ExportSource::AddProperties(bool narrowed) {
  // By a slot's label and a joint.
  std::map<std::pair<std::string, std::string>, int> owners;
  for (int i = 0; i < std::ssize(nodes_); ++i) {
    owners[{nodes_[i].slot_label, nodes_[i].joint}] = i;
    if (nodes_[i].joint.empty()) owners.insert({{nodes_[i].slot_label + kCameraSuffix, ""}, i});
  }
  absl::flat_hash_set<std::pair<const eval::Performer*, int>> posed;
  for (const Link& link : links_) posed.insert({link.performer, link.transform});
  for (size_t slot = 0; slot < value_program_->performers.size(); ++slot) {
    const eval::Performer& performer = value_program_->performers[slot];
    for (const eval::Pick& pick : performer.picks) {
      const eval::Property& property = *pick.property;
      if (posed.contains({&world_program_->performers[slot], property.transform})) continue;
      const auto node = owners.find({performer.label, property.joint});
      if (narrowed && node == owners.end()) continue;
      columns_.push_back({.node = node == owners.end() ? -1 : node->second,
                          .name = performer.prefix + property.path,
                          .offset = sample_size_,
                          .width = property.width,
                          .path = property.path,
                          .discrete = property.kind,
                          .of_camera = node != owners.end() && nodes_[node->second].slot != slot});
      properties_.emplace_back(&pick, slot);
      sample_size_ += property.width;
    }
  }
}

// No query gives the transforms of all the links: those of slots with skeletons are no targets.
std::shared_ptr<const eval::Program> ExportSource::LocalProgram() const {
  auto program = std::make_shared<eval::Program>(*world_program_);
  program->layout.set_format(v1::POSE_FORMAT_LOCAL_TRANSFORMS);
  program->layout.set_pose_size(static_cast<int>(links_.size()) * Trs::kNumbers);
  program->troupes = {{.end_performer = static_cast<int>(program->performers.size()),
                       .end_number = program->layout.pose_size()}};
  for (eval::Performer& performer : program->performers) performer.picks.clear();
  for (int i = 0; i < std::ssize(links_); ++i) {
    program->performers[links_[i].performer - world_program_->performers.data()].picks.push_back(
        {.offset = i * Trs::kNumbers, .target = links_[i].target});
  }
  return program;
}

void ExportSource::Fold(std::vector<Trs>& locals, std::vector<Trs>& nodes) const {
  nodes.resize(nodes_.size());
  const Trs turn{.rotation = rules_.conversion.turn};
  std::vector<Eigen::AffineCompact3d> worlds(rules_.rigid ? links_.size() : 0);
  std::vector<Trs> frames(rules_.rigid ? nodes_.size() : 0);
  for (size_t i = 0; i < links_.size(); ++i) {
    const Link& link = links_[i];
    Trs& local = locals[i] = link.offset * locals[i];
    if (link.parent < 0) local = turn * local;
    if (rules_.rigid) {
      worlds[i] = link.parent < 0 ? local.Matrix() : worlds[link.parent] * local.Matrix();
    } else if (link.parent >= 0 && links_[link.parent].node < 0) {
      local = locals[link.parent] * local;
    }
    if (link.node < 0) continue;
    Trs& node = nodes[link.node] = local;
    if (rules_.rigid) {
      (node = Trs::Of(worlds[i])).scale.setOnes();
      frames[link.node] = node;
      if (const int parent = nodes_[link.node].parent; parent >= 0) {
        const Eigen::Quaterniond back = frames[parent].rotation.conjugate();
        node = {back * (node.location - frames[parent].location), back * node.rotation};
      }
    }
    node.location *= rules_.conversion.factor;
  }
}

bool ExportSource::IsAnimated(const Column& column) const {
  if (column.kind == Kind::kOther) return true;
  const Link& link = links_[link_of_node_[column.node]];
  if (link.keyed[static_cast<int>(column.kind)]) return true;
  const auto moves = [](const Link& each) { return std::ranges::count(each.keyed, true) > 0; };
  for (int above = link.parent; above >= 0 && links_[above].node < 0;
       above = links_[above].parent) {
    if (moves(links_[above])) return true;
  }
  // An uneven scale ahead of it mixes its rotation and scale.
  return column.kind != Kind::kLocation && moves(link) && !OriginOf(column).before.ScalesEvenly();
}

ExportSource::Origin ExportSource::OriginOf(const Column& column) const {
  if (column.kind == Kind::kOther) {
    const auto others = std::span(columns_).subspan(3 * nodes_.size());
    const auto& [pick, slot] =
        properties_[std::ranges::lower_bound(others, column.offset, {}, &Column::offset) -
                    others.begin()];
    return {.performer = &world_program_->performers[slot], .property = pick->property};
  }
  const Link& link = links_[link_of_node_[column.node]];
  Origin origin{.performer = link.performer,
                .transform = link.transform,
                .before = link.offset,
                .rest = link.rest};
  int above = link.parent;
  for (; above >= 0 && links_[above].node < 0; above = links_[above].parent)
    origin.before = links_[above].offset * links_[above].rest * origin.before;
  if (above < 0) origin.before = Trs{.rotation = rules_.conversion.turn} * origin.before;
  return origin;
}

absl::Status ExportSource::Sample(std::span<const double> frames, SampleVisitor visit) {
  const size_t local_size = links_.size() * Trs::kNumbers;
  const size_t value_size = value_program_->layout.pose_size();
  std::vector<Trs> locals(links_.size());
  std::vector<Trs> nodes;
  std::vector<float> sample(sample_size_);
  return InBatches(
      frames, local_size + value_size, [&](size_t first, std::span<const double> batch) {
    ASSIGN_OR_RETURN(const std::vector<float> poses, locals_->Evaluate(batch));
    ASSIGN_OR_RETURN(const std::vector<float> values,
                     values_->Evaluate(batch.first(properties_.empty() ? 0 : batch.size())));
        for (size_t f = 0; f < batch.size(); ++f) {
          for (size_t i = 0; i < links_.size(); ++i)
            locals[i] = Trs::Read(&poses[f * local_size + i * Trs::kNumbers]);
          Fold(locals, nodes);
          float* out = sample.data();
          for (const Trs& node : nodes) node.Write(std::exchange(out, out + Trs::kNumbers));
          for (const auto& [pick, slot] : properties_)
            out = std::copy_n(&values[f * value_size + pick->offset], pick->property->width, out);
          eval::MakeFinite(sample);
          visit(first + f, sample.data());
        }
        return absl::OkStatus();
      });
}

absl::Status ExportSource::SampleWorld(std::span<const double> frames, WorldVisitor visit) {
  const size_t size = world_program_->layout.pose_size();
  const Eigen::AffineCompact3d turn(rules_.conversion.turn);
  std::vector<Eigen::AffineCompact3d> matrices(nodes_.size());
  return InBatches(frames, size, [&](size_t first, std::span<const double> batch) {
    ASSIGN_OR_RETURN(const std::vector<float> poses, world_->Evaluate(batch));
    for (size_t f = 0; f < batch.size(); ++f) {
      for (size_t node = 0; node < nodes_.size(); ++node) {
        matrices[node] =
            turn * ReadMatrix(&poses[f * size + links_[link_of_node_[node]].world_offset]);
        matrices[node].translation() *= rules_.conversion.factor;
      }
      visit(first + f, matrices);
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::vector<Eigen::Vector3d>> ExportSource::AnglesAt(double frame) {
  ASSIGN_OR_RETURN(const std::vector<float> values, values_->Evaluate({&frame, 1}));
  std::map<std::pair<size_t, int>, int> offsets;
  for (size_t slot = 0; slot < value_program_->performers.size(); ++slot) {
    for (const eval::Pick& pick : value_program_->performers[slot].picks) {
      if (pick.property->role == model::Role::kEuler)
        offsets[{slot, pick.property->transform}] = pick.offset;
    }
  }
  std::vector<Eigen::Vector3d> angles(nodes_.size(), Eigen::Vector3d::Zero());
  for (size_t node = 0; node < nodes_.size(); ++node) {
    const auto found = offsets.find({nodes_[node].slot, links_[link_of_node_[node]].transform});
    if (found != offsets.end())
      angles[node] = Eigen::Vector3f::Map(&values[found->second]).cast<double>();
  }
  return angles;
}

}  // namespace pegbar::formats
