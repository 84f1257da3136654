#include "words.h"

#include <gtest/gtest.h>

#include <sstream>

TEST(Words, Trims) { EXPECT_EQ("a b", Trim("  a b ")); }

TEST(Words, Splits) {
  const std::vector<std::string> parts = Split("a,b,c");
  ASSERT_EQ(3u, parts.size());
  EXPECT_EQ("b", parts[1]);
}

TEST(Words, Joins) { EXPECT_EQ("a-b", Join({"a", "b"}, "-")); }

TEST(Words, FindsTheCommonest) { EXPECT_EQ("b", Commonest({{"a", 1}, {"b", 3}})); }

TEST(Words, Greets) { EXPECT_EQ("Hello, Ann", Greet("Ann")); }

struct Range {
  const char* text;
  bool is_valid;
};

class Ranges : public testing::TestWithParam<Range> {};

TEST_P(Ranges, Parse) { EXPECT_EQ(GetParam().is_valid, ParseRange(GetParam().text).has_value()); }

INSTANTIATE_TEST_SUITE_P(All, Ranges, testing::Values(Range{"[17..42]", true}, Range{"[9..1]", false}, Range{"x", false}));

TEST(Streams, CountLines) {
  std::istringstream in("one\ntwo\n");
  EXPECT_EQ(2, CountLines(in));
}

TEST(Streams, PrintATable) {
  Table table;
  table.Add("a", 1);
  std::ostringstream out;
  table.Print(out);
  EXPECT_EQ("a: 1\n", out.str());
}
