#include "cache.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

template <typename T>
class Caches : public testing::Test {
 protected:
  Cache<int, T> cache_{2};
};

using Values = testing::Types<int, std::string>;
TYPED_TEST_SUITE(Caches, Values);

TYPED_TEST(Caches, Store) {
  this->cache_.Put(1, TypeParam());
  EXPECT_EQ(1u, this->cache_.size());
}

TYPED_TEST(Caches, Find) {
  this->cache_.Put(1, TypeParam());
  EXPECT_TRUE(this->cache_.Get(1).has_value());
  EXPECT_FALSE(this->cache_.Get(2).has_value());
}

namespace {

class FakeClock : public Clock {
 public:
  long Now() const override { return now_; }
  void Advance(long time) { now_ += time; }

 private:
  long now_ = 0;
};

}  // namespace

TEST(Leases, Expire) {
  FakeClock clock;
  const Lease lease(clock, 10);
  EXPECT_FALSE(lease.Expired());
  clock.Advance(25);
  EXPECT_TRUE(lease.Expired());
}

TEST(Algorithms, FindTheLargest) {
  const std::vector<int> values = {3, 9, 4};
  EXPECT_EQ(1, Largest(values.begin(), values.end()) - values.begin());
}

TEST(Algorithms, FindTheMedian) { EXPECT_EQ(5, Median(std::array<int, 3>{9, 5, 1})); }
