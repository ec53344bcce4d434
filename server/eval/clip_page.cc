#include "server/eval/clip_page.h"

#include <algorithm>

#include "server/eval/part_page.h"
#include "server/model/error.h"

namespace pegbar::eval {
namespace {

// Rows that lie side by side on each frame.
struct Stretch {
  const Row* rows;
  int stride;
  int count;
};

// Those that an earlier page lends are mostly one.
std::vector<Stretch> DenseStretches(std::span<const Part> parts, std::span<const PartView> views) {
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < parts.size(); ++i) {
    const PartView& view = views[i];
    if (view.intervals) continue;
    const bool goes_on = !stretches.empty() && stretches.back().stride == view.stride &&
                         stretches.back().rows + stretches.back().count == view.rows;
    if (!goes_on) stretches.push_back({view.rows, view.stride, 0});
    stretches.back().count += ComponentsOf(parts[i].form);
  }
  return stretches;
}

// Copies the dense parts from where their views point into the page itself.
void Interleave(std::span<const Part> parts, ClipPage& page) {
  const std::vector<Stretch> stretches = DenseStretches(parts, page.views);
  int stride = 0;
  for (const Stretch& stretch : stretches) stride += stretch.count;
  page.dense.reserve(static_cast<size_t>(stride) * page.dense_frames);
  for (ptrdiff_t frame = 0; frame < page.dense_frames; ++frame) {
    for (const Stretch& stretch : stretches) {
      const Row* rows = stretch.rows + frame * stretch.stride;
      page.dense.insert(page.dense.end(), rows, rows + stretch.count);
    }
  }
  const Row* rows = page.dense.data();
  for (size_t i = 0; i < parts.size(); ++i) {
    PartView& view = page.views[i];
    if (view.intervals) continue;
    view.rows = rows;
    view.stride = stride;
    rows += ComponentsOf(parts[i].form);
    if (view.exact.empty()) page.parts[i] = nullptr;
  }
}

}  // namespace

absl::StatusOr<ClipPage> AssemblePage(std::span<const Part> parts,
                                      std::span<const model::Digest> digests, double start,
                                      int frames, const ClipPage* earlier, LoadPartPage load) {
  ClipPage page{
      .start = start, .dense_frames = frames, .digests = {digests.begin(), digests.end()}};
  if (earlier && (earlier->dense_frames < frames || earlier->digests.size() != digests.size()))
    earlier = nullptr;
  page.views.reserve(parts.size());
  page.parts.reserve(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    if (earlier && earlier->digests[i] == digests[i]) {
      page.views.push_back(earlier->views[i]);
      page.parts.push_back(earlier->parts[i]);
      continue;
    }
    ASSIGN_OR_RETURN(auto part, load(i));
    page.views.push_back(
        {part->rows.data(), part->intervals.empty() ? nullptr : part->intervals.data(),
         part->cells.data(), part->exact, part->arc_terms, ComponentsOf(parts[i].form)});
    page.parts.push_back(std::move(part));
  }
  for (const PartView& view : page.views) page.arc_terms = std::max(page.arc_terms, view.arc_terms);
  Interleave(parts, page);
  page.bytes += sizeof(Row) * page.dense.size();
  for (const auto& part : page.parts) {
    page.bytes += sizeof(PartView) + sizeof(part) + sizeof(model::Digest);
    if (part) page.bytes += BytesOf(*part);
  }
  return page;
}

}  // namespace pegbar::eval
