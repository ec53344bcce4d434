#include "server/eval/clip.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "server/eval/succession.h"
#include "server/model/error.h"

namespace pegbar::eval {
namespace {

// A page has about this many keys of a channel, where they are closest together.
constexpr double kKeysInPage = 32;
// But keys on whole frames, which may be dense, get pages of at least this many frames.
constexpr double kFramesInDensePage = 64;

// The channels that play, each with its property: one for each component, and unless they are
// separate, one way of writing each rotation.
std::vector<std::pair<const BoundChannel*, const Property*>> Winners(
    const Figure& figure, std::span<const BoundChannel> channels, const Clip::Options& options) {
  std::vector<std::pair<const BoundChannel*, const Property*>> bound;
  absl::flat_hash_map<int, int> best_rotation;
  const auto priority = [&](const BoundChannel& channel, const Property& property) {
    return RotationPriority(property.role, figure.ModeOf(*channel.name, property.transform));
  };
  for (const BoundChannel& channel : channels) {
    const Property* property = figure.Find(*channel.name);
    if (!property) continue;
    bound.emplace_back(&channel, property);
    if (!model::IsRotation(property->role)) continue;
    int& best = best_rotation[property->transform];
    best = std::max(best, priority(channel, *property));
  }
  absl::flat_hash_map<const Property*, const Name*> writers;
  std::erase_if(bound, [&](const auto& pair) {
    const auto& [channel, property] = pair;
    const bool loses = !property->Takes(*channel->record) ||
                       (model::IsRotation(property->role) && !options.per_component &&
                        priority(*channel, *property) < best_rotation[property->transform]) ||
                       writers.try_emplace(property, channel->name).first->second != channel->name;
    if (loses) options.overruled.push_back(channel->record);
    return loses;
  });
  return bound;
}

std::vector<float> CodesOf(const model::Record& channel, NameTable& names) {
  if (!model::HasNames(channel.channel().kind())) return {};
  std::vector<float> codes = {0};
  for (const records::Choice& choice : channel.value.channel().choices()) {
    codes.push_back(names.CodeOf(model::NameOf(choice)));
  }
  return codes;
}

// A part while its channels are being gathered.
struct Draft {
  Part part;
  std::vector<LaneSource> sources;

  void Add(const LaneSource& source, float weight, bool in_order_of_hint) {
    const bool rotation = IsRotation(part.form);
    part.keyed[source.component] |= 1 << source.lane;
    part.weights[rotation ? 0 : source.component].lane[source.lane] = weight;
    if (in_order_of_hint) part.hint_weights[source.component].lane[source.lane] = weight;
    part.unmasked &= weight == 1;
    sources.push_back(source);
  }

  void Finish(const Figure& figure) {
    uint8_t complete = 0xff;
    uint8_t any = 0;
    for (int c = 0; c < ComponentsOf(part.form); ++c) {
      complete &= part.keyed[c];
      any |= part.keyed[c];
    }
    part.partly_keyed = any & ~complete;
    const int block = part.first_row / kRowsInBlock;
    const int lanes_left = static_cast<int>(figure.rotation_modes.size()) - block * kLanes;
    const int lanes_in_use = block < figure.shape.blocks ? std::min(lanes_left, kLanes) : kLanes;
    part.full = part.unmasked && complete == (1 << lanes_in_use) - 1;
  }
};

model::Digest DigestOfParts(std::span<const Part> parts) {
  model::Digester digester;
  digester.Add("Parts");
  for (const Part& part : parts) {
    const auto& [form, order, separate, full, unmasked, partly_keyed, keyed, first_row, weights,
                 hint_weights] = part;
    digester.Add(form).Add(order).Add(separate).Add(full).Add(unmasked).Add(partly_keyed);
    digester.Add(RawBytes(keyed)).Add(first_row).Add(RawBytes(weights)).Add(RawBytes(hint_weights));
  }
  return digester.Finish();
}

}  // namespace

Clip::Clip(const Figure& figure, std::span<const BoundChannel> channels, const Options& options) {
  // By form first: the kernels are fastest on a run of like parts.
  std::map<std::tuple<Form, int, solve::EulerOrder>, Draft> drafts;
  for (const auto& [channel, property] : Winners(figure, channels, options)) {
    const model::Record& record = *channel->record;
    const bool arcs = record.channel().kind() == v1::CHANNEL_KIND_ROTATION;
    const Form form = arcs ? Form::kArc : FormOf(*property);
    const bool separate = IsRotation(form) && options.per_component;
    const bool euler = form == Form::kEuler && !separate;
    const auto order =
        euler ? figure.OrderOf(*channel, property->transform) : solve::EulerOrder::kXyz;
    for (int c = 0; c < record.channel().width(); ++c) {
      const int index = record.path.index.value_or(0) + c;
      const float weight = options.mask.WeightOf(property->first_component + index);
      if (weight == 0) continue;
      auto [row, component, lane] = figure.Locate(*property, index);
      if (separate) row = property->separate_row;
      Draft& draft = drafts[{form, row, order}];
      if (draft.sources.empty()) {
        draft.part = {
            .form = form, .order = order, .separate = separate, .unmasked = true, .first_row = row};
      }
      draft.Add({channel->record, c, component, lane, CodesOf(record, options.names)}, weight,
                euler && order == figure.euler_orders[property->transform]);
      components_.push_back(IsRotation(form) && !separate ? property->whole()
                                                          : property->first_component + index);
    }
  }
  std::vector<Part> parts;
  parts.reserve(drafts.size());
  for (auto& [place, draft] : drafts) {
    draft.Finish(figure);
    parts.push_back(draft.part);
    draft.sources.shrink_to_fit();
    sources_.push_back(std::make_shared<const std::vector<LaneSource>>(std::move(draft.sources)));
  }
  const model::Digest digest = DigestOfParts(parts);
  parts_ =
      options.cache.Intern(digest, std::make_shared<const std::vector<Part>>(std::move(parts)));
  for (size_t part = 0; part < parts_->size(); ++part) part_digests_.push_back(DigestOfPart(part));
  Tidy(components_);
  components_.shrink_to_fit();
  if (!channels.empty()) lineage_ = model::DigestOf(channels.front().record->key);
  ties_ = TiesOf(figure, components_);
  Finish(channels);
}

std::shared_ptr<const Clip> Clip::Rekeyed(std::span<const BoundChannel> before,
                                          std::span<const BoundChannel> after,
                                          bool is_draft) const {
  absl::flat_hash_map<const model::Record*, const model::RecordPtr*> successors;
  for (size_t i = 0; i < before.size(); ++i) {
    if (before[i].record != after[i].record) successors[before[i].record.get()] = &after[i].record;
  }
  if (successors.empty()) return nullptr;
  auto clip = std::make_shared<Clip>(*this);
  clip->is_draft_ = is_draft;
  for (size_t part = 0; part < parts_->size(); ++part) {
    const auto successor_of = [&](const LaneSource& source) {
      const auto found = successors.find(source.channel.get());
      return found == successors.end() ? nullptr : found->second;
    };
    if (std::ranges::none_of(*sources_[part], successor_of)) continue;
    auto sources = std::make_shared<std::vector<LaneSource>>(*sources_[part]);
    for (LaneSource& source : *sources) {
      if (const model::RecordPtr* successor = successor_of(source)) source.channel = *successor;
    }
    clip->sources_[part] = std::move(sources);
    clip->part_digests_[part] = clip->DigestOfPart(part);
  }
  clip->Finish(after);
  return clip;
}

model::Digest Clip::DigestOfPart(size_t part) const {
  model::Digester digester;
  digester.Add(parts()[part].form);
  for (const LaneSource& source : *sources_[part]) {
    digester.Add(source.channel->motion_digest)
        .Add(source.curve)
        .Add(source.component)
        .Add(source.lane);
    for (const float code : source.codes) digester.Add(code);
  }
  return digester.Finish();
}

void Clip::Finish(std::span<const BoundChannel> channels) {
  model::Digester digester;
  for (const model::Digest& part : part_digests_) digester.Add(part);
  digest_ = digester.Finish();

  double first = HUGE_VAL;
  double last = -HUGE_VAL;
  int64_t most_keys = 1;
  double density = 0;
  bool level = true;
  for (const auto& [channel, name] : channels) {
    first = std::min(first, channel->keys().first_frame());
    last = std::max(last, channel->keys().last_frame());
    most_keys = std::max(most_keys, channel->keys().key_count());
    density = std::max(density, channel->keys().peak_density());
    level &= channel->channel().extrapolation() != v1::EXTRAPOLATION_LINEAR &&
             channel->modifiers.empty();
  }
  hold_start_ = level ? first - 1 : -HUGE_VAL;
  hold_end_ = level ? last + 1 : HUGE_VAL;
  const double spacing = 1 / std::max(density, static_cast<double>(most_keys) / (last - first + 1));
  const double wanted = std::max(kKeysInPage * spacing, spacing > 0.5 ? kFramesInDensePage : 1);
  page_length_ = std::exp2(std::ceil(std::log2(wanted)));
  pages_in_frame_ = 1 / page_length_;
}

absl::StatusOr<std::shared_ptr<const ClipPage>> Clip::LoadPage(const model::Snapshot& snapshot,
                                                               double start) const {
  model::Cache& cache = snapshot.cache();
  const int frames = 1 + static_cast<int>(std::min(
                             {page_length_, kLongestDensePage, std::floor(hold_end_ - start) + 2}));
  const model::Digest key = model::DigestOf("ClipPage", digest_, start, page_length_, frames);
  const auto load = [&](size_t i) {
    return cache.ShareOrMake<PartPage>(
        model::DigestOf("PartPage", part_digests_[i], start, page_length_), [&] {
          return CompilePartPage(snapshot, parts()[i].form, *sources_[i], start, page_length_);
        });
  };
  return cache.GetOrMake<ClipPage>(key, [&] {
    Succession<ClipPage> pages(cache, model::DigestOf("Pages", lineage_, start, page_length_));
    const std::shared_ptr<const ClipPage> earlier = pages.Latest();
    pages.Note(key, is_draft_);
    return AssemblePage(parts(), part_digests_, start, frames, earlier.get(), load);
  });
}

size_t Clip::Bytes() const {
  size_t bytes =
      sizeof(*this) + (sizeof(Part) + 64) * parts_->size() + sizeof(int) * components_.size();
  for (const auto& sources : sources_) bytes += sizeof(LaneSource) * sources->size();
  return bytes;
}

}  // namespace pegbar::eval
