#include "machine.h"

#include <gtest/gtest.h>

TEST(Machines, Add) { EXPECT_EQ(7, Machine().Run("34+")); }

TEST(Machines, CallWords) {
  Machine machine;
  machine.Define("four", "2d+");
  EXPECT_EQ(4, machine.Call("four"));
}

TEST(Stacks, AreLastInFirstOut) {
  Stack stack;
  stack.Push(1);
  stack.Push(2);
  EXPECT_EQ(2, stack.Pop());
}

TEST(Devices, Count) {
  int open = 0;
  std::unique_ptr<Device> device = std::make_unique<Counter>(&open);
  EXPECT_EQ(1, device->Read());
}

TEST(Scores, AreRanked) { EXPECT_EQ((std::vector<int>{9, 4, 1}), Ranked({4, 9, 1})); }
