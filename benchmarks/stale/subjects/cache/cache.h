#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <list>
#include <optional>
#include <utility>

class Clock {
 public:
  virtual ~Clock() = default;
  virtual long Now() const = 0;
};

struct Statistics {
  void Hit() { ++hits; }
  void Miss() { ++misses; }
  int hits = 0;
  int misses = 0;
};

template <typename Key, typename Value>
class Cache {
 public:
  explicit Cache(std::size_t capacity) : capacity_(capacity) {}

  void Put(const Key& key, const Value& value) {
    Erase(key);
    entries_.emplace_front(key, value);
    if (entries_.size() > capacity_) entries_.pop_back();
  }

  std::optional<Value> Get(const Key& key) {
    for (auto at = entries_.begin(); at != entries_.end(); ++at) {
      if (at->first == key) {
        statistics_.Hit();
        entries_.splice(entries_.begin(), entries_, at);
        return at->second;
      }
    }
    statistics_.Miss();
    return std::nullopt;
  }

  std::size_t size() const { return entries_.size(); }
  const Statistics& statistics() const { return statistics_; }

 private:
  void Erase(const Key& key) {
    entries_.remove_if([&](const auto& entry) { return entry.first == key; });
  }

  std::size_t capacity_;
  std::list<std::pair<Key, Value>> entries_;
  Statistics statistics_;
};

class Lease {
 public:
  Lease(const Clock& clock, long length) : clock_(clock), ends_(clock.Now() + length) {}
  bool Expired() const { return clock_.Now() >= ends_; }

 private:
  const Clock& clock_;
  long ends_;
};

template <typename Iterator>
Iterator Largest(Iterator first, Iterator last) {
  Iterator best = first;
  for (; first != last; ++first) {
    if (*best < *first) best = first;
  }
  return best;
}

template <typename T, std::size_t N>
T Median(std::array<T, N> values) {
  std::sort(values.begin(), values.end());
  return values[N / 2];
}
