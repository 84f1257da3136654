#include "words.h"

#include <algorithm>
#include <cctype>
#include <istream>
#include <ostream>

namespace {

bool IsBlank(char c) { return c == ' ' || c == '\t'; }

std::optional<int> Number(std::string_view digits) {
  if (digits.empty() || digits.size() > 6) return std::nullopt;
  int value = 0;
  for (char c : digits) {
    if (c < '0' || c > '9') return std::nullopt;
    value = value * 10 + (c - '0');
  }
  return value;
}

}  // namespace

std::string Trim(const std::string& text) {
  size_t first = 0;
  size_t last = text.size();
  while (first < last && IsBlank(text[first])) ++first;
  while (last > first && IsBlank(text[last - 1])) --last;
  return text.substr(first, last - first);
}

std::vector<std::string> Split(const std::string& text, char separator) {
  std::vector<std::string> parts(1);
  for (char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  for (std::string& part : parts) part = Trim(part);
  return parts;
}

std::string Join(const std::vector<std::string>& parts, const std::string& glue) {
  std::string joined;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) joined += glue;
    joined += parts[i];
  }
  return joined;
}

std::string Commonest(const std::map<std::string, int>& counts) {
  std::string best;
  int most = 0;
  for (const auto& [word, count] : counts) {
    if (count > most) {
      best = word;
      most = count;
    }
  }
  return best;
}

std::optional<std::pair<int, int>> ParseRange(std::string_view text) {
  if (text.size() < 2 || text.front() != '[' || text.back() != ']') return std::nullopt;
  text = text.substr(1, text.size() - 2);
  const size_t dots = text.find("..");
  if (dots == text.npos) return std::nullopt;
  const auto low = Number(text.substr(0, dots));
  const auto high = Number(text.substr(dots + 2));
  if (!low || !high || *low > *high) return std::nullopt;
  return std::make_pair(*low, *high);
}

std::string Greet(const std::optional<std::string>& name) { return "Hello, " + name.value_or("world"); }

int CountLines(std::istream& in) {
  int lines = 0;
  for (std::string line; std::getline(in, line);) ++lines;
  return lines;
}

void Table::Add(const std::string& key, int value) { rows_.emplace_back(key, value); }

void Table::Print(std::ostream& out) const {
  for (const auto& row : rows_) out << row.first << ": " << row.second << '\n';
}
