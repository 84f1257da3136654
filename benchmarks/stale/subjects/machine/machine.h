#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

class Device {
 public:
  virtual ~Device() = default;
  virtual int Read() { return 0; }
};

class Counter : public Device {
 public:
  explicit Counter(int* open) : open_(open) { ++*open_; }
  ~Counter() { --*open_; }
  int Read() override { return ++count_; }

 private:
  int* open_;
  int count_ = 0;
};

struct Wrapping {
  static uint8_t Sum(uint8_t a, uint8_t b) { return static_cast<uint8_t>(a + b); }
};

struct Saturating {
  static uint8_t Sum(uint8_t a, uint8_t b) { return a + b > 255 ? 255 : a + b; }
};

template <class Policy>
struct Arithmetic {
  uint8_t Combine(uint8_t a, uint8_t b) const { return Policy::Sum(a, b); }
};

class Stack {
 public:
  void Push(uint8_t value) { values_.push_back(value); }
  uint8_t Pop() {
    if (values_.empty()) return 0;
    const uint8_t top = values_.back();
    values_.pop_back();
    return top;
  }
  size_t Depth() const { return values_.size(); }

 private:
  std::vector<uint8_t> values_;
};

class Machine : public Arithmetic<Wrapping> {
 public:
  // A digit pushes itself; + adds, d duplicates, s swaps. Returns the top.
  int Run(const std::string& program);
  void Define(const std::string& name, const std::string& program);
  int Call(const std::string& name);
  int steps() const { return steps_; }

 private:
  void Step(char instruction);

  Stack stack_;
  std::map<std::string, std::string> words_;
  int steps_ = 0;
};

std::vector<int> Ranked(std::vector<int> scores);
