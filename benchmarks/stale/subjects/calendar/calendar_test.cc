#include "calendar.h"

#include <gtest/gtest.h>

TEST(Dates, CountDays) { EXPECT_EQ(62, Date(2024, 3, 2).DayOfYear()); }

TEST(Dates, Advance) {
  EXPECT_EQ("2023-05-02", Date(2023, 5, 1).Next().Text());
  EXPECT_EQ("2023-06-01", Date(2023, 5, 31).Next().Text());
}

TEST(Dates, Compare) { EXPECT_TRUE(Date(2020, 1, 5) < Date(2021, 1, 4)); }

TEST(Weeks, End) {
  EXPECT_TRUE(IsWeekend(kSaturday));
  EXPECT_FALSE(IsWeekend(kMonday));
}

TEST(Months, Breed) { EXPECT_EQ(55, Rabbits(10)); }

TEST(Durations, Scale) { EXPECT_DOUBLE_EQ(2.0, (Duration(3600) * 2).Hours()); }

TEST(Durations, Convert) { EXPECT_EQ(2, Duration(120).Minutes()); }
