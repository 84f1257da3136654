#include "geometry.h"

#include <gtest/gtest.h>

namespace geo {
namespace {

TEST(Points, Distance) { EXPECT_EQ(7, Distance({1, 1}, {4, 5})); }

TEST(Points, Snap) { EXPECT_TRUE((Snap({3, 4}) == Point{0, 0})); }

class Squares : public testing::TestWithParam<int> {};

TEST_P(Squares, Grow) {
  Square square(GetParam());
  square.Scale(2);
  EXPECT_GE(square.Area(), GetParam() * GetParam());
}

TEST_P(Squares, Describe) {
  const Square square(GetParam());
  const Shape& shape = square;
  EXPECT_NE(std::string::npos, shape.Describe().find("area"));
}

INSTANTIATE_TEST_SUITE_P(Small, Squares, testing::Values(1, 2, 5));

class Polygons : public testing::Test {
 protected:
  const Polygon box_{{{0, 0}, {4, 0}, {4, 3}, {0, 3}}};
};

TEST_F(Polygons, Enclose) { EXPECT_EQ(12, box_.Area()); }

TEST_F(Polygons, Perimeter) { EXPECT_EQ(14, box_.Perimeter()); }

TEST(Shapes, Total) {
  const Rectangle first(2, 3), second(1, 4);
  EXPECT_EQ(10, TotalArea({&first, &second}));
}

}  // namespace
}  // namespace geo
