#ifndef WORDS_H_
#define WORDS_H_

#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

std::string Trim(const std::string& text);
std::vector<std::string> Split(const std::string& text, char separator = ',');
std::string Join(const std::vector<std::string>& parts, const std::string& glue);
std::string Commonest(const std::map<std::string, int>& counts);
std::optional<std::pair<int, int>> ParseRange(std::string_view text);
std::string Greet(const std::optional<std::string>& name);
int CountLines(std::istream& in);

class Table {
 public:
  void Add(const std::string& key, int value);
  void Print(std::ostream& out) const;

 private:
  std::vector<std::pair<std::string, int>> rows_;
};

#endif  // WORDS_H_
