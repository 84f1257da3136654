#include "machine.h"

void Machine::Step(char instruction) {
  ++steps_;
  switch (instruction) {
    case '+': {
      const uint8_t right = stack_.Pop();
      const uint8_t left = stack_.Pop();
      stack_.Push(Combine(left, right));
      break;
    }
    case 'd': {
      const uint8_t top = stack_.Pop();
      stack_.Push(top);
      stack_.Push(top);
      break;
    }
    case 's': {
      const uint8_t upper = stack_.Pop();
      const uint8_t lower = stack_.Pop();
      stack_.Push(upper);
      stack_.Push(lower);
      break;
    }
    default:
      if (instruction >= '0' && instruction <= '9') stack_.Push(instruction - '0');
  }
}

int Machine::Run(const std::string& program) {
  for (char instruction : program) Step(instruction);
  return stack_.Pop();
}

void Machine::Define(const std::string& name, const std::string& program) { words_[name] = program; }

int Machine::Call(const std::string& name) {
  const auto found = words_.find(name);
  return found == words_.end() ? -1 : Run(found->second);
}

static bool Higher(int a, int b) { return a > b; }

std::vector<int> Ranked(std::vector<int> scores) {
  std::stable_sort(scores.begin(), scores.end(), Higher);
  return scores;
}
