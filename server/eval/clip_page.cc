#include "server/eval/clip_page.h"

#include <algorithm>

#include "server/eval/part_page.h"
#include "server/model/error.h"

namespace pegbar::eval {
namespace {

// Copies the dense parts from where their views point into the page itself.
void Interleave(std::span<const Part> parts, ClipPage& page) {
  int stride = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!page.views[i].intervals) stride += ComponentsOf(parts[i].form);
  }
  if (stride == 0) return;
  page.dense.reserve(static_cast<size_t>(stride) * page.dense_frames);
  for (ptrdiff_t frame = 0; frame < page.dense_frames; ++frame) {
    for (size_t i = 0; i < parts.size(); ++i) {
      if (page.views[i].intervals) continue;
      const Row* rows = page.views[i].rows + frame * page.views[i].stride;
      for (int c = 0; c < ComponentsOf(parts[i].form); ++c) page.dense.push_back(rows[c]);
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
  Interleave(parts, page);
  page.bytes += sizeof(Row) * page.dense.size();
  for (const auto& part : page.parts) {
    page.bytes += sizeof(PartView) + sizeof(part) + sizeof(model::Digest);
    if (part) page.bytes += BytesOf(*part);
  }
  return page;
}

}  // namespace pegbar::eval
