#include "ring.h"

#include <gtest/gtest.h>

class Ring : public testing::Test {
 protected:
  void SetUp() override { ring_ = ring_new(4); }
  void TearDown() override { ring_free(ring_); }
  ring* ring_;
};

TEST_F(Ring, Fills) {
  EXPECT_EQ(0, ring_put(ring_, 7));
  EXPECT_EQ(1u, ring_count(ring_));
}

TEST_F(Ring, Drains) {
  uint8_t byte = 0;
  ring_put(ring_, 7);
  EXPECT_EQ(0, ring_get(ring_, &byte));
  EXPECT_EQ(7, byte);
}

TEST(Average, OfTwo) {
  average a;
  average_init(&a);
  average_add(&a, 10);
  average_add(&a, 20);
  EXPECT_EQ(15, average_value(&a));
}

TEST(Bytes, Checksum) { EXPECT_EQ(0x0403, checksum("\1\2", 2)); }

TEST(Bytes, ParseHex) {
  const char* end;
  EXPECT_EQ(0x1f, parse_hex("1f,", &end));
  EXPECT_EQ(',', *end);
}

static int Add(int a, int b) { return a + b; }

TEST(Bytes, Fold) {
  const int values[] = {1, 2, 3};
  EXPECT_EQ(6, fold(values, 3, Add));
}
