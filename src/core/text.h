// Formatting, and numbers to and from text. The C library's would add a twentieth to the download.
#pragma once

#include <stdarg.h>
#include <stddef.h>

// As snprintf, for the conversions %s, %.*s, %c, %d, %lld, %zu, %g and %.17g. The last gives no more digits
// than it takes to read the same number back.
__attribute__((format(printf, 3, 4))) int wg_format(char *text, size_t room, const char *format, ...);
int wg_format_list(char *text, size_t room, const char *format, va_list values);

// The nearest double to a decimal numeral.
double wg_read_number(const char *numeral);
