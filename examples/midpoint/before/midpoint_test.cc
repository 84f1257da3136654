#include "midpoint.h"

#include <gtest/gtest.h>

TEST(MidpointTest, LiesBetweenTheEnds) { EXPECT_EQ(Midpoint(2, 6), 4); }
