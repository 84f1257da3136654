// What generated calls use to take their arguments and to show their results.
// It includes little, since the standard headers would take most of a driver's compile time.

#include <exception>
#include <new>
#include <type_traits>
#include <utility>

extern "C" {
long casewright_next();
void* casewright_object(int is_taken);
void* casewright_array(unsigned long size);
void casewright_keep(const void* object);
void casewright_enter(const char* prefix, const char* suffix, long index);
void casewright_leave();
void casewright_word(const char* word);
void casewright_integer(long value, int is_unsigned);
void casewright_real(double value);
void casewright_text(const char* bytes, unsigned long size);
}

namespace casewright {

template <class T> T& some();

template <class T> T number() {
  const long bits = casewright_next();
  if constexpr (__is_floating_point(T)) return static_cast<T>(__builtin_bit_cast(double, bits));
  else return static_cast<T>(bits);
}

// An array of just the right size, or null. Text has one more element, which ends it.
template <class T> struct Buffer {
  long length = casewright_next();
  T* data = nullptr;
  template <class Make> explicit Buffer(Make element, long extra = 0) {
    if (length < 0) return;
    data = static_cast<T*>(casewright_array((length + extra) * sizeof(T)));
    for (long i = 0; i < length; i++) new (data + i) T(element());
    if (extra) new (data + length) T();
  }
  T& operator[](long index) const { return data[index]; }
  T* begin() const { return data; }
  T* end() const { return data + (length < 0 ? 0 : length); }
};

template <class Character> Buffer<Character> text() { return Buffer<Character>(number<Character>, 1); }

template <class T> T string() {
  const Buffer<char> characters = text<char>();
  return T(characters.data, characters.length);
}

template <class T, class... All> T one_of(All... all) {
  const T choices[] = {all...};
  return choices[casewright_next()];
}

template <class T, class Make> T list(Make element) {
  T all;
  for (long left = casewright_next(); left > 0; left--) all.insert(all.end(), element());
  return all;
}

template <class T> T& object(bool is_taken) {
  void* const made = casewright_object(is_taken);
  if (!made) __builtin_trap();
  return *static_cast<T*>(made);
}

// Names a part of what is being shown, while it lives.
struct Part {
  Part(const char* prefix, const char* suffix, long index = 0) { casewright_enter(prefix, suffix, index); }
  ~Part() { casewright_leave(); }
};

// Specialised for each class of the project, to show what its public members say.
template <class T> struct Members {
  template <class U> static void show(const U&, int) {}
};

// Specialised for each enum, whose numbers may differ between the revisions.
template <class T> struct Enumerators {
  static const char* name(T) { return nullptr; }
};

#define CASEWRIGHT_TRAIT(name, ...)                          \
  template <class T, class = void> constexpr bool name = false; \
  template <class T> constexpr bool name<T, decltype((void)(__VA_ARGS__))> = true;
CASEWRIGHT_TRAIT(is_complete, sizeof(T))
CASEWRIGHT_TRAIT(is_string, static_cast<const char*>(some<const T>().data()), T::npos)
CASEWRIGHT_TRAIT(is_range, some<const T>().begin() != some<const T>().end())
CASEWRIGHT_TRAIT(is_indexed, some<const T>()[0], some<const T>().begin() + 1)
CASEWRIGHT_TRAIT(is_unordered, sizeof(typename T::hasher))
CASEWRIGHT_TRAIT(is_pair, some<T>().first, some<T>().second, sizeof(typename T::first_type))
CASEWRIGHT_TRAIT(is_tuple, tuple_cat(some<const T>()))
CASEWRIGHT_TRAIT(is_variant, some<const T>().valueless_by_exception())
CASEWRIGHT_TRAIT(is_optional, some<const T>().has_value(), *some<const T>())
CASEWRIGHT_TRAIT(is_owner, some<const T>().get(), sizeof(typename T::element_type))
CASEWRIGHT_TRAIT(is_quantity, some<const T>().count(), sizeof(typename T::period))

// How many more objects one result may show, lest a cyclic structure never end.
inline int objects_left;

template <class T> void show(const T& value, int depth);

template <class T, std::size_t... index> void show_parts(const T& value, std::index_sequence<index...>, int depth) {
  using std::get;
  ((Part("std::get<%ld>(", ")", index), casewright::show(get<index>(value), depth)), ...);
}

// The order of a hash table is no part of its value, so only a lone element is shown.
template <class T> void show_unordered(const T& value, int depth) {
  Part part("(*", ".begin())");
  if (value.size() == 1) casewright::show(*value.begin(), depth + 1);
}

template <class T> void show_elements(const T* elements, long count, int depth) {
  for (long index = 0; index < count && index < 256; index++) {
    Part part("", "[%ld]", index);
    casewright::show(elements[index], depth + 1);
  }
}

template <class T> void show(const T& value, int depth) {
  if constexpr (__is_same(T, bool)) {
    casewright_word(value ? "true" : "false");
  } else if constexpr (__is_integral(T)) {
    casewright_integer(static_cast<long>(value), __is_unsigned(T));
  } else if constexpr (__is_floating_point(T)) {
    casewright_real(static_cast<double>(value));
  } else if constexpr (__is_enum(T)) {
    if (const char* name = Enumerators<T>::name(value)) return casewright_word(name);
    Part part("static_cast<long>(", ")");
    casewright_integer(static_cast<long>(value), 0);
  } else if constexpr (__is_same(T, const char*) || __is_same(T, char*)) {
    if (value) casewright_text(value, __builtin_strlen(value));
    else casewright_word("nullptr");
  } else if constexpr (__is_same(T, const wchar_t*) || __is_same(T, wchar_t*)) {
    if (value) casewright::show_elements(value, __builtin_wcslen(value) + 1, depth);
    else casewright_word("nullptr");
  } else if constexpr (__is_bounded_array(T)) {
    if constexpr (__is_same(__remove_extent(T), char)) {
      unsigned long length = 0;
      while (length < sizeof value && value[length]) length++;
      casewright_text(value, length);
    } else {
      casewright::show_elements(value, sizeof value / sizeof *value, depth);
    }
  } else if constexpr (__is_pointer(T)) {
    casewright_word(value ? "non-null" : "nullptr");
    using Target = __remove_cv(__remove_pointer(T));
    if constexpr (__is_object(Target) && is_complete<Target>) {
      Part part("(*", ")");
      if (value) casewright::show(*const_cast<const Target*>(value), depth);
    }
  } else if constexpr (is_string<T>) {
    casewright_text(value.data(), value.size());
  } else if constexpr (is_owner<T>) {
    Part part("", ".get()");
    casewright::show(value.get(), depth);
  } else if constexpr (is_quantity<T>) {
    Part part("", ".count()");
    casewright::show(value.count(), depth);
  } else if constexpr (is_optional<T>) {
    { Part part("", ".has_value()"); casewright::show(value.has_value(), depth); }
    Part part("(*", ")");
    if (value.has_value()) casewright::show(*value, depth);
  } else if constexpr (is_pair<T>) {
    { Part part("", ".first"); casewright::show(value.first, depth); }
    Part part("", ".second");
    casewright::show(value.second, depth);
  } else if constexpr (is_tuple<T> && !is_range<T>) {
    casewright::show_parts(value, std::make_index_sequence<std::tuple_size<T>::value>(), depth);
  } else if constexpr (is_variant<T>) {
    { Part part("", ".index()"); casewright::show(value.index(), depth); }
    Part part("std::get<%ld>(", ")", value.index());
    visit([depth](const auto& held) { casewright::show(held, depth); }, value);
  } else if (depth < 40 && objects_left-- > 0) {
    if constexpr (is_range<T>) {
      long count = 0;
      for (auto at = value.begin(); at != value.end() && count < 4096; ++at) count++;
      { Part part("", ".size()"); casewright_integer(count, 1); }
      if constexpr (is_unordered<T>) {
        casewright::show_unordered(value, depth);
      } else {
        auto at = value.begin();
        for (long index = 0; index < count; ++at, index++) {
          Part part(is_indexed<T> ? "" : "(*std::next(", is_indexed<T> ? "[%ld]" : ".begin(), %ld))", index);
          casewright::show(*at, depth + 1);
        }
      }
    }
    Members<T>::show(value, depth + 1);
  }
}

// `(call, Shown{...})` shows the call's result, and does nothing if it has none.
struct Shown {
  const char* name;
  int depth = 0;
};

template <class T> void operator,(const T& value, Shown shown) {
  Part part("", shown.name);
  if (shown.depth == 0) objects_left = 64;
  casewright::show(value, shown.depth);
}

// Shows what a callback is given.
template <class T> void hear(const T& value) {
  Part part("", "callback");
  casewright::show(value, 39);
}

extern void (*const operations[])();

}  // namespace casewright

extern "C" void casewright_perform(int operation) {
#if __cpp_exceptions
  try {
    casewright::operations[operation]();
  } catch (const std::exception& error) {
    (error.what(), casewright::Shown{"thrown"});
  } catch (...) {
    (static_cast<const char*>("an exception"), casewright::Shown{"thrown"});
  }
#else
  casewright::operations[operation]();
#endif
}
