#include "server/app/metrics.h"

#include <unistd.h>

#include <ctime>
#include <fstream>

#include "server/model/error.h"
#include "server/rpc/log.h"

namespace pegbar::app {
namespace {

using model::Text;

// Samples belong to the family that was begun last.
class Page {
 public:
  void Begin(const char* name, const char* type, const char* help) {
    family_ = name;
    text_ += Text("# HELP ", name, " ", help, "\n# TYPE ", name, " ", type, "\n");
  }

  template <typename Number>
  void Add(const std::string& labels, Number value, const char* suffix = "") {
    text_ += Text(family_, suffix, labels.empty() ? "" : Text("{", labels, "}"), " ", value, "\n");
  }

  void Add(const std::string& labels, const rpc::Durations& durations) {
    const auto& bounds = rpc::Durations::kBounds;
    int64_t count = 0;
    for (size_t i = 0; i < durations.counts.size(); ++i) {
      const std::string bound = i < bounds.size() ? absl::StrCat(bounds[i]) : "+Inf";
      count += durations.counts[i];
      Add(Text(labels, labels.empty() ? "" : ",", "le=\"", bound, "\""), count, "_bucket");
    }
    Add(labels, durations.total_seconds, "_sum");
    Add(labels, count, "_count");
  }

  template <typename Value>
  void Single(const char* name, const char* type, const char* help, const Value& value) {
    Begin(name, type, help);
    Add("", value);
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  const char* family_ = "";
};

void AddCalls(const rpc::Meter::Counts& methods, Page& page) {
  const auto label = [](std::string_view method) { return Text("method=\"", method, "\""); };
  page.Begin("pegbar_calls_total", "counter", "Calls and streams that have ended.");
  for (const auto& [method, counts] : methods) {
    for (const auto& [result, count] : counts.ended)
      page.Add(Text(label(method), ",result=\"", result, "\""), count);
  }
  page.Begin("pegbar_call_duration_seconds", "histogram", "How long calls took in the server.");
  for (const auto& [method, counts] : methods) {
    if (!counts.stays_open) page.Add(label(method), counts.durations);
  }
  page.Begin("pegbar_open_calls", "gauge", "Calls under way.");
  for (const auto& [method, counts] : methods) {
    if (!counts.stays_open) page.Add(label(method), counts.open);
  }
  page.Begin("pegbar_open_streams", "gauge", "Watches, and ghost and playback streams.");
  for (const auto& [method, counts] : methods) {
    if (counts.stays_open) page.Add(label(method), counts.open);
  }
}

void AddProcess(absl::Time start, Page& page) {
  page.Single("process_start_time_seconds", "gauge", "When it started, since 1970.",
              absl::ToUnixSeconds(start));
  page.Single("process_cpu_seconds_total", "counter", "Processor time used.",
              static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  int64_t all_pages = 0;
  int64_t resident_pages = 0;
  if (std::ifstream memory("/proc/self/statm"); memory >> all_pages >> resident_pages) {
    page.Single("process_resident_memory_bytes", "gauge", "Memory in use.",
                resident_pages * sysconf(_SC_PAGESIZE));
  }
}

}  // namespace

Metrics::Metrics(library::Library& library, size_t memory_budget)
    : library_(library), memory_budget_(memory_budget) {
  library_.SetCommitObserver([this](const library::StoredCommit& commit) {
    const double seconds = std::chrono::duration<double>(commit.time).count();
    rpc::Log(rpc::LogLevel::kInfo, "commit",
             {{"revision", commit.revision},
              {"user", commit.author},
              {"text", commit.message},
              {"data_blocks", commit.data_blocks},
              {"seconds", seconds}});
    absl::MutexLock lock(&mutex_);
    commits_.Add(seconds);
  });
}

Metrics::~Metrics() { library_.SetCommitObserver(nullptr); }

std::string Metrics::Report(const rpc::Server& server) const {
  const library::Activity activity = library_.Measure();
  Page page;
  page.Begin("pegbar_build_info", "gauge", "The server's version.");
  page.Add("version=\"" PEGBAR_VERSION "\"", 1);
  page.Single("pegbar_store_up", "gauge", "Whether the store answers.", server.healthy() ? 1 : 0);
  page.Single("pegbar_revision", "gauge", "The latest revision that this server has seen.",
              library_.Head().revision());
  AddCalls(server.meter().Read(), page);
  page.Single("pegbar_commit_queue_length", "gauge", "Commits that wait for their turn.",
              activity.commit_queue);
  {
    absl::MutexLock lock(&mutex_);
    page.Single("pegbar_commit_duration_seconds", "histogram",
                "How long this server's commits took, from the queue to the disk.", commits_);
  }
  page.Single("pegbar_cache_bytes", "gauge", "What the cache holds.", activity.cache_bytes);
  page.Single("pegbar_cache_budget_bytes", "gauge", "What it may hold.", memory_budget_);
  page.Single("pegbar_cache_hits_total", "counter", "Data-blocks and keys found in the cache.",
              activity.cache_hits);
  page.Single("pegbar_cache_misses_total", "counter", "Data-blocks and keys read from the store.",
              activity.cache_misses);
  AddProcess(start_, page);
  return page.text();
}

}  // namespace pegbar::app
