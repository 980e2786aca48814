#include "core/text.h"

#include "core/host.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { NUMERAL_ROOM = 32, USUAL_DIGITS = 6, EVERY_DIGIT = 17 };

// Rounding decimals correctly takes big-number arithmetic, which a JS host has already.
#ifdef __wasm__
double WG_IMPORT(read_number)(const char *numeral);
void WG_IMPORT(write_number)(char *numeral, double value, int digits);
#else
#include <stdio.h>
#include <stdlib.h>
static double wg_host_read_number(const char *numeral) { return strtod(numeral, NULL); }
static void wg_host_write_number(char *numeral, double value, int digits) {
  for (int tried = digits < 15 ? digits : 15; tried <= digits; tried++)
    if (snprintf(numeral, NUMERAL_ROOM, "%.*g", tried, value) && wg_host_read_number(numeral) == value)
      return;
}
#endif

double wg_read_number(const char *numeral) { return wg_host_read_number(numeral); }

static const char *real(char *numeral, double value, int digits) {
  if (isnan(value)) return "nan";
  if (isinf(value)) return value < 0 ? "-inf" : "inf";
  numeral[0] = '-';
  wg_host_write_number(numeral + 1, fabs(value), digits);
  return numeral + !signbit(value);
}

static const char *whole(char *numeral, long long value) {
  char *at = numeral + NUMERAL_ROOM;
  unsigned long long rest = value < 0 ? -(unsigned long long)value : (unsigned long long)value;
  *at = '\0';
  do *--at = (char)('0' + rest % 10);
  while (rest /= 10);
  if (value < 0) *--at = '-';
  return at;
}

static bool skip(const char **format, const char *conversion) {
  bool found = !strncmp(*format, conversion, strlen(conversion));
  if (found) *format += strlen(conversion);
  return found;
}

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): the caller started the list
int wg_format_list(char *text, size_t room, const char *format, va_list values) {
  size_t length = 0;
  while (*format) {
    char numeral[NUMERAL_ROOM + 1] = {0};
    const char *part = numeral;
    unsigned most = -1;
    if (*format != '%')
      numeral[0] = *format++;
    else if (skip(&format, "%s"))
      part = va_arg(values, const char *);
    else if (skip(&format, "%.*s"))
      most = va_arg(values, int), part = va_arg(values, const char *);
    else if (skip(&format, "%c"))
      numeral[0] = (char)va_arg(values, int);
    else if (skip(&format, "%d"))
      part = whole(numeral, va_arg(values, int));
    else if (skip(&format, "%lld"))
      part = whole(numeral, va_arg(values, long long));
    else if (skip(&format, "%zu"))
      part = whole(numeral, (long long)va_arg(values, size_t));
    else if (skip(&format, "%g"))
      part = real(numeral, va_arg(values, double), USUAL_DIGITS);
    else if (skip(&format, "%.17g"))
      part = real(numeral, va_arg(values, double), EVERY_DIGIT);
    else
      __builtin_trap(); // a format is never a user's text
    for (; most && *part; most--, part++)
      if (++length < room) text[length - 1] = *part;
  }
  if (room) text[length < room ? length : room - 1] = '\0';
  return (int)length;
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

int wg_format(char *text, size_t room, const char *format, ...) {
  va_list values;
  va_start(values, format);
  int length = wg_format_list(text, room, format, values);
  va_end(values);
  return length;
}
