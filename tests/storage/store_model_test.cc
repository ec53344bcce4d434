// Random commits and reads, against a copy of the whole state at each revision.

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "tests/storage/store_contract.h"

namespace pegbar::storage {
namespace {

class Model {
 public:
  Revision head() const { return std::ssize(log_); }

  // False, with nothing changed, if a request id is taken.
  bool Append(const std::vector<Commit>& commits) {
    std::set<std::string> requests = requests_;
    for (const Commit& commit : commits) {
      if (!commit.request_id.empty() && !requests.insert(commit.request_id).second) return false;
    }
    requests_ = requests;
    for (const Commit& commit : commits) {
      log_.push_back(commit);
      states_.push_back(states_.back());
      for (const RecordWrite& write : commit.writes) {
        states_.back().erase(write.key);
        if (write.value) states_.back()[write.key] = *write.value;
      }
    }
    return true;
  }

  std::optional<std::string> Read(const std::string& key, Revision at) const {
    return states_[at].contains(key) ? std::optional(states_[at].at(key)) : std::nullopt;
  }

  Pairs Scan(const std::string& prefix, const std::string& after, size_t limit, Revision at) const {
    Pairs pairs;
    for (const auto& [key, value] : states_[at]) {
      if (key.starts_with(prefix) && key > after && pairs.size() < limit)
        pairs.emplace_back(key, value);
    }
    return pairs;
  }

  Entries Log(const std::string& scope, Revision after, Revision through, size_t limit) const {
    Entries entries;
    for (Revision revision = after + 1; revision <= through && entries.size() < limit; ++revision) {
      const Commit& commit = log_[revision - 1];
      if (scope.empty() || std::ranges::count(commit.scopes, scope) > 0) {
        entries.emplace_back(revision, commit.entry);
      }
    }
    return entries;
  }

  Revision LastChange(const std::string& scope, Revision at) const {
    const Entries entries = Log(scope, 0, at, kNoLimit);
    return entries.empty() ? 0 : entries.back().first;
  }

 private:
  std::vector<std::map<std::string, std::string>> states_{1};
  std::vector<Commit> log_;
  std::set<std::string> requests_;
};

// From so few bytes that names often collide and are often prefixes of each other.
std::string RandomName(std::mt19937& random, size_t max_size) {
  std::string name(random() % (max_size + 1), '\0');
  for (char& byte : name) byte = "\0\1a\xff"[random() % 4];
  return name;
}

Commit RandomCommit(std::mt19937& random) {
  Commit commit = {.request_id = RandomName(random, 6), .entry = RandomName(random, 40)};
  std::set<std::string> keys;
  std::set<std::string> scopes;
  for (int count = random() % 6; count > 0; --count) {
    keys.insert(RandomName(random, 3));
    scopes.insert(RandomName(random, 2));
  }
  scopes.erase("");
  commit.scopes.assign(scopes.begin(), scopes.end());
  for (const std::string& key : keys) {
    commit.writes.push_back({key});
    if (random() % 3 > 0)
      commit.writes.back().value = RandomName(random, random() % 20 > 0 ? 8 : 9000);
  }
  return commit;
}

TEST_P(StoreContract, AgreesWithAModel) {
  std::mt19937 random(1);
  Model model;
  for (int step = 0; step < 300; ++step) {
    SCOPED_TRACE(step);
    std::vector<Commit> commits(random() % 4);
    for (Commit& commit : commits) commit = RandomCommit(random);
    ASSERT_EQ(TryAppend(commits).code(),
              model.Append(commits) ? absl::StatusCode::kOk : absl::StatusCode::kAlreadyExists);
    if (random() % 30 == 0) Reopen();
    ASSERT_EQ(Must(store_->Head()), model.head());
    for (int read = 0; read < 20; ++read) {
      const Revision at = read == 0 ? model.head() : random() % (model.head() + 1);
      const Revision since = random() % (model.head() + 1);
      const size_t limit = random() % 2 == 0 ? kNoLimit : random() % 5;
      const std::string key = RandomName(random, 3);
      const std::string prefix = RandomName(random, 2);
      ASSERT_EQ(Read(key, at), model.Read(key, at));
      ASSERT_EQ(Scan(prefix, key, limit, at), model.Scan(prefix, key, limit, at));
      ASSERT_EQ(Log(prefix, since, at, limit), model.Log(prefix, since, at, limit));
      ASSERT_EQ(Must(store_->LastChange(prefix, at)), model.LastChange(prefix, at));
    }
  }
}

}  // namespace
}  // namespace pegbar::storage
