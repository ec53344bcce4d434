#include <algorithm>
#include <future>

#include "pegbar/v1/evaluation_service.grpc.pb.h"
#include "pegbar/v1/search_service.grpc.pb.h"
#include "server/model/error.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/clip_library.h"
#include "tests/bench/pegbard.h"

namespace pegbar::bench {
namespace {

using model::Text;
using Searches = std::vector<v1::SearchRequest>;

int ManyClips(const Settings& settings) { return settings.small ? 1'000 : 100'000; }

// A first page of 50, with all facets.
v1::SearchRequest& AddSearch(Searches& searches) {
  v1::SearchRequest& request = searches.emplace_back();
  for (int facet = 1; facet <= v1::Facet_MAX; ++facet) {
    request.add_facets(static_cast<v1::Facet>(facet));
  }
  return request;
}

v1::SearchResponse Search(v1::SearchService::Stub& stub, const v1::SearchRequest& request) {
  grpc::ClientContext context;
  v1::SearchResponse response;
  const grpc::Status status = stub.Search(&context, request, &response);
  if (!status.ok()) throw std::runtime_error(status.error_message());
  return response;
}

// Each variant goes through all its words, common and rare.
std::map<std::string, Searches> Variants(const ClipLibrary& clips) {
  std::map<std::string, Searches> variants;
  AddSearch(variants["all"]);
  std::vector<std::pair<int64_t, std::string>> tags;
  tags.reserve(clips.clips_by_tag.size());
  for (const auto& [tag, count] : clips.clips_by_tag) tags.emplace_back(-count, tag);
  std::ranges::sort(tags);
  for (const auto& [count, tag] : std::span(tags).first(40))
    AddSearch(variants["tag"]).add_tags(tag);
  const std::vector<std::string> characters = Characters();
  size_t next = 0;
  for (const std::string& action : Actions()) {
    const std::string& character = characters[next++ % characters.size()];
    AddSearch(variants["text"]).set_text(action);
    AddSearch(variants["two_words"]).set_text(Text(character, " ", action.substr(0, 3)));
    std::string typo = action;
    std::swap(typo[0], typo[1]);
    AddSearch(variants["typo"]).set_text(typo);
    v1::SearchRequest& sorted = AddSearch(variants["by_length"]);
    sorted.add_catalogues(character);
    sorted.set_min_seconds(1);
    sorted.set_order(v1::SEARCH_ORDER_LENGTH);
  }
  AddSearch(variants["skeleton"]).set_compatible_with(kFirstSkeleton);
  return variants;
}

void CheckSearches(v1::SearchService::Stub& stub, const ClipLibrary& clips) {
  for (const auto& [tag, count] : clips.clips_by_tag) {
    v1::SearchRequest request;
    request.add_tags(tag);
    const v1::SearchResponse found = Search(stub, request);
    if (found.total_count() == count && found.results_size() == std::min<int64_t>(count, 50))
      continue;
    throw std::runtime_error(
        Text(found.total_count(), " clips have the tag ", tag, ", not ", count));
  }
  v1::SearchRequest typo;
  typo.set_text("awlk");
  if (Search(stub, typo).results().empty()) throw std::runtime_error("a typo finds nothing");
}

double FirstSearch(const ClipLibrary& clips) {
  const Pegbard server(clips.folder);
  v1::SearchService::Stub stub(server.Connect());
  Searches searches;
  AddSearch(searches).set_text("walk");
  return Microseconds(1, [&](size_t) { Search(stub, searches[0]); });
}

// Searches once, and then has four callers evaluate each clip at frames all along it.
Result PeakMemory(const std::string& name, const std::filesystem::path& folder,
                  const std::vector<std::string>& ids, int budget, int frames) {
  constexpr size_t kCallers = 4;
  constexpr int kFrameStep = 20;
  const Pegbard server(folder, {"--memory", Text(budget)});
  v1::SearchService::Stub search(server.Connect());
  Search(search, {});
  v1::EvaluationService::Stub stub(server.Connect());
  const auto evaluate = [&](size_t first) {
    v1::EvaluateRequest request;
    for (int frame = 0; frame < frames; frame += kFrameStep) {
      request.mutable_times()->mutable_list()->add_values(frame + 0.5);
    }
    for (size_t i = first; i < ids.size(); i += kCallers) {
      request.mutable_query()->set_subject(ids[i]);
      grpc::ClientContext context;
      v1::EvaluateResponse response;
      const grpc::Status status = stub.Evaluate(&context, request, &response);
      if (!status.ok()) throw std::runtime_error(status.error_message());
      if (response.poses().values().empty()) throw std::runtime_error("a clip gives no pose");
    }
  };
  std::array<std::future<void>, kCallers> callers;
  for (size_t i = 0; i < kCallers; ++i) callers[i] = std::async(std::launch::async, evaluate, i);
  for (std::future<void>& caller : callers) caller.get();
  const double peak = server.PeakMebibytes();
  return {name, "the budget", {peak, budget, peak / budget}, /*ratio_is_speed=*/false, "MiB"};
}

}  // namespace

std::vector<Result> BenchSearch(const Settings& settings, const Workload& /*workload*/) {
  const ClipLibrary& many = ClipLibraryOf(settings, ManyClips(settings));
  const ClipLibrary& few = ClipLibraryOf(settings, ManyClips(settings) / 10);
  const std::string baseline = Text(few.ids.size(), " clips");
  std::vector<Result> results = {
      {"first_after_start", baseline,
       CompareRuns(
           std::min(settings.rounds, 5), [&] { return FirstSearch(many); },
           [&] { return FirstSearch(few); }),
       /*ratio_is_speed=*/false}};
  const Pegbard large(many.folder);
  const Pegbard small(few.folder);
  v1::SearchService::Stub in_large(large.Connect());
  v1::SearchService::Stub in_small(small.Connect());
  CheckSearches(in_large, many);
  CheckSearches(in_small, few);
  for (const auto& variant : Variants(many)) {
    const Searches& searches = variant.second;
    const Timing timing = Compare(
        settings, 40, [&](size_t i) { Search(in_large, searches[i % searches.size()]); },
        [&](size_t i) { Search(in_small, searches[i % searches.size()]); });
    results.push_back({variant.first, baseline, timing, /*ratio_is_speed=*/false});
  }
  return results;
}

std::vector<Result> BenchStartUp(const Settings& settings, const Workload& /*workload*/) {
  const ClipLibrary& many = ClipLibraryOf(settings, ManyClips(settings));
  const auto start = [](const std::filesystem::path& folder) {
    std::optional<Pegbard> server;
    return Microseconds(1, [&](size_t) { server.emplace(folder); });
  };
  const Timing timing = CompareRuns(
      settings.rounds, [&] { return start(many.folder); }, [&] { return start(settings.scratch); });
  return {{"ready", "an empty library", timing, /*ratio_is_speed=*/false}};
}

std::vector<Result> BenchMemory(const Settings& settings, const Workload& workload) {
  const int budget = settings.small ? 8 : 1024;
  const ClipLibrary& many = ClipLibraryOf(settings, ManyClips(settings));
  const std::vector<std::string> large =
      workload.AddDenseClips(*Must(library::Library::Open(settings.scratch, size_t{64} << 20)),
                             settings.small ? 10 : 2'000);
  std::vector<Result> results = {
      PeakMemory("small_clips", many.folder, many.ids, budget, 100),
      PeakMemory("large_clips", settings.scratch, large, budget, workload.frames())};
  std::ranges::move(BenchClipMemory(settings, workload), std::back_inserter(results));
  return results;
}

}  // namespace pegbar::bench
