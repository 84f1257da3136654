#pragma once

#include <string>
#include <vector>

namespace geo {

struct Point {
  int x;
  int y;
};

inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline bool operator==(Point a, Point b) { return a.x == b.x && a.y == b.y; }

template <typename T>
T Clamp(T value, T low, T high) {
  return value < low ? low : value > high ? high : value;
}

long Cross(Point a, Point b);
int Distance(Point a, Point b);
Point Snap(Point point, int grid = 10);

class Shape {
 public:
  virtual ~Shape() = default;
  virtual long Area() const = 0;
  virtual std::string Describe() const;
};

class Rectangle : public Shape {
 public:
  Rectangle(int width, int height) : width_(width), height_(height) {}
  long Area() const override { return static_cast<long>(width_) * height_; }
  void Scale(int factor);

 protected:
  int width_;
  int height_;
};

class Square : public Rectangle {
 public:
  explicit Square(int side) : Rectangle(side, side) {}
};

class Polygon : public Shape {
 public:
  explicit Polygon(const std::vector<Point>& corners) : corners_(corners) {}
  long Area() const override;
  int Perimeter() const;

 private:
  std::vector<Point> corners_;
};

long TotalArea(const std::vector<const Shape*>& shapes);

}  // namespace geo
