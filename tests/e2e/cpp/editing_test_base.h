#ifndef PEGBAR_TESTS_E2E_CPP_EDITING_TEST_BASE_H_
#define PEGBAR_TESTS_E2E_CPP_EDITING_TEST_BASE_H_

#include <set>
#include <string>

#include "tests/e2e/cpp/server_test_base.h"

namespace pegbar::client {

// Starts with the Animation "a", which has the slot "ball" and the layer "base".
class EditingTestBase : public ServerTestBase {
 protected:
  void SetUp() override {
    ServerTestBase::SetUp();
    Commit(Edits().CreateAnimation("a", 30).CreateSlot("a", "ball").CreateLayer("a", "base"));
  }

  v1::CommitResponse Commit(const Edits& edits, const CommitOptions& options = {}) {
    for (const v1::Edit& edit : edits.list()) kinds_used_.insert(edit.kind_case());
    return Must(client().Commit(edits, options));
  }

  float MoodAt(double frame, const v1::ReadOptions& read = {}) const {
    const v1::PoseQuery query = PoseOf("a", v1::POSE_FORMAT_PROPERTY_VALUES);
    return Must(client().Evaluate(query, frame, read)).values()(0, 0);
  }

  static v1::ChannelAddress Mood() { return ChannelAt("a", "base", R"(["mood"])"); }

  std::set<int> kinds_used_;
};

inline auto LayerNamed(const std::string& name) {
  return testing::Property(&v1::Layer::name, name);
}

}  // namespace pegbar::client

#endif  // PEGBAR_TESTS_E2E_CPP_EDITING_TEST_BASE_H_
