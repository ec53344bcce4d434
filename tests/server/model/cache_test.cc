#include "server/model/cache.h"

#include "tests/support/status.h"

namespace pegbar::model {
namespace {

TEST(Cache, DropsTheLeastRecentlyUsedToStayInBudget) {
  Cache cache(35'000);
  for (int i = 0; i < 3; ++i) cache.Insert(DigestOf(i), std::make_shared<int>(i), 10'000);
  ASSERT_NE(cache.Find<int>(DigestOf(0)), nullptr);
  cache.Insert(DigestOf(3), std::make_shared<int>(3), 10'000);
  EXPECT_EQ(cache.Find<int>(DigestOf(1)), nullptr);
  for (const int kept : {0, 2, 3}) EXPECT_EQ(*cache.Find<int>(DigestOf(kept)), kept);
  EXPECT_LE(cache.used_bytes(), 35'000);
}

TEST(Cache, SharesAPartOnlyWhileItIsHeld) {
  Cache cache(1'000);
  int made = 0;
  const auto make = [&]() -> absl::StatusOr<int> { return ++made; };
  auto held = testing::Must(cache.ShareOrMake<int>(DigestOf("part"), make));
  EXPECT_EQ(*testing::Must(cache.ShareOrMake<int>(DigestOf("part"), make)), 1);
  held.reset();
  EXPECT_EQ(*testing::Must(cache.ShareOrMake<int>(DigestOf("part"), make)), 2);
}

}  // namespace
}  // namespace pegbar::model
