#pragma once

#include <string>

enum Weekday { kMonday, kTuesday, kWednesday, kThursday, kFriday, kSaturday, kSunday };

bool IsLeap(int year);
int DaysIn(int year, int month);
bool IsWeekend(Weekday day);
long Rabbits(int months);

class Date {
 public:
  // Throws std::out_of_range unless it is a day of the years 1 to 9999.
  Date(int year, int month, int day);
  int DayOfYear() const;
  Date Next() const;
  std::string Text() const;
  bool operator<(const Date& other) const;

 private:
  int year_, month_, day_;
};

class Duration {
 public:
  explicit Duration(long seconds) : seconds_(seconds) {}
  Duration operator*(long factor) const { return Duration(seconds_ * factor); }
  long Minutes() const;
  double Hours() const { return seconds_ / 3600.0; }

 private:
  long seconds_;
};
