#include "geometry.h"

#include <algorithm>
#include <cstdlib>

namespace geo {

long Cross(Point a, Point b) { return static_cast<long>(a.x) * b.y - static_cast<long>(a.y) * b.x; }

int Distance(Point a, Point b) {
  const Point step = a - b;
  const int across = std::abs(step.x);
  const int up = std::abs(step.y);
  return across + up;
}

Point Snap(Point point, int grid) {
  const int size = Clamp(grid, 1, 1000);
  return {point.x / size * size, point.y / size * size};
}

std::string Shape::Describe() const { return "area " + std::to_string(Area()); }

void Rectangle::Scale(int factor) {
  if (factor <= 0) return;
  width_ *= factor;
  height_ *= factor;
}

long Polygon::Area() const {
  long twice = 0;
  for (size_t i = 0; i < corners_.size(); ++i) {
    twice += Cross(corners_[i], corners_[(i + 1) % corners_.size()]);
  }
  return std::labs(twice) / 2;
}

int Polygon::Perimeter() const {
  int length = 0;
  for (size_t i = 0; i < corners_.size(); ++i) {
    length += Distance(corners_[i], corners_[(i + 1) % corners_.size()]);
  }
  return length;
}

long TotalArea(const std::vector<const Shape*>& shapes) {
  long total = 0;
  for (const Shape* shape : shapes) total += shape->Area();
  return total;
}

}  // namespace geo
