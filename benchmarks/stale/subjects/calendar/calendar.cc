#include "calendar.h"

#include <cstdio>
#include <stdexcept>
#include <tuple>

static const int kLengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

bool IsLeap(int year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

int DaysIn(int year, int month) {
  if (month < 1 || month > 12) return 0;
  return kLengths[month - 1] + (month == 2 && IsLeap(year));
}

bool IsWeekend(Weekday day) { return day == kSaturday || day == kSunday; }

long Rabbits(int months) {
  long young = 1, grown = 0;
  for (int month = 0; month < months && month < 60; ++month) {
    const long born = grown;
    grown += young;
    young = born;
  }
  return grown;
}

Date::Date(int year, int month, int day) : year_(year), month_(month), day_(day) {
  if (year < 1 || year > 9999 || day < 1 || day > DaysIn(year, month)) throw std::out_of_range("date");
}

int Date::DayOfYear() const {
  int days = day_;
  for (int month = 1; month < month_; ++month) days += DaysIn(year_, month);
  return days;
}

Date Date::Next() const {
  if (day_ < DaysIn(year_, month_)) return Date(year_, month_, day_ + 1);
  if (month_ < 12) return Date(year_, month_ + 1, 1);
  return Date(year_ + 1, 1, 1);
}

std::string Date::Text() const {
  char text[40];
  std::snprintf(text, sizeof text, "%04d-%02d-%02d", year_, month_, day_);
  return text;
}

bool Date::operator<(const Date& other) const {
  if (year_ != other.year_) return year_ < other.year_;
  if (month_ != other.month_) return month_ < other.month_;
  return day_ < other.day_;
}

long Duration::Minutes() const { return seconds_ / 60; }
