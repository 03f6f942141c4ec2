/* The functions of the API that Rust cannot define: those with variable arguments, and one that unwinds. */

#define _GNU_SOURCE
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t Term;

Term enif_make_tuple_from_array(void *env, const Term *elements, unsigned count);
Term enif_make_list_from_array(void *env, const Term *elements, unsigned count);
char *loomvm_nif_term_text(Term term, int most);
int loomvm_nif_set_option(void *env, int option, void *callback);

/* The elements were all on the caller's stack, so they fit on it once more. */
#define FROM_ARGUMENTS(name)                                                        \
    Term name(void *env, unsigned count, ...) {                                     \
        Term elements[count + 1];                                                   \
        va_list args;                                                               \
        va_start(args, count);                                                      \
        for (unsigned at = 0; at < count; at++) elements[at] = va_arg(args, Term);  \
        va_end(args);                                                               \
        return name##_from_array(env, elements, count);                             \
    }

FROM_ARGUMENTS(enif_make_tuple)
FROM_ARGUMENTS(enif_make_list)

int enif_set_option(void *env, int option, ...) {
    enum { ON_HALT = 2, ON_UNLOAD_THREAD = 3 };
    va_list args;
    va_start(args, option);
    void *callback = option == ON_HALT || option == ON_UNLOAD_THREAD ? va_arg(args, void *) : NULL;
    va_end(args);
    return loomvm_nif_set_option(env, option, callback);
}

void enif_thread_exit(void *result) { pthread_exit(result); }

/* A width or a precision. */
static int read_number(const char **format, va_list *args) {
    if (**format == '*') return ++*format, va_arg(*args, int);
    int number = 0;
    for (; **format >= '0' && **format <= '9'; ++*format) number = number * 10 + (**format - '0');
    return number;
}

/* Gives the bits of an integer argument, or zero for `L`. Erlang adds `b` with a number of bits, `bp` and `be`. */
static int read_length(const char **format) {
    static const struct { char text[4]; int bits; } lengths[] = {
        {"hh", 8}, {"h", 16}, {"ll", 64}, {"l", 64}, {"z", 64}, {"j", 64}, {"t", 64}, {"L", 0},
        {"bp", 64}, {"be", 64}, {"b8", 8}, {"b16", 16}, {"b32", 32}, {"b64", 64},
    };
    for (size_t at = 0; at < sizeof lengths / sizeof *lengths; at++) {
        size_t size = strlen(lengths[at].text);
        if (strncmp(*format, lengths[at].text, size) == 0) return *format += size, lengths[at].bits;
    }
    return 32;
}

/* Prints the conversion after a `%`, and moves past it. */
static int convert(FILE *file, const char **format, va_list *args, int written) {
    size_t flag_count = strspn(*format, "-+ #0'");
    const char *flags = *format;
    *format += flag_count;
    int width = read_number(format, args);
    int precision = **format == '.' ? (++*format, read_number(format, args)) : -1;
    int bits = read_length(format), unused = 64 - (bits ? bits : 64);
    char letter = **format, form[24];
    if (letter == '\0') return -1;
    ++*format;
    const char *length = strchr("diouxX", letter) ? "ll" : strchr("aAeEfFgG", letter) ? "L" : "";
    snprintf(form, sizeof form, "%%%.*s*.*%s%c", flag_count < 8 ? (int)flag_count : 8, flags, length,
             letter == 'T' ? 's' : letter);
    if (*length == 'L') return fprintf(file, form, width, precision, bits ? va_arg(*args, double) : va_arg(*args, long double));
    if (*length == 'l') {
        uint64_t high = (unused ? (uint64_t)va_arg(*args, unsigned) : va_arg(*args, uint64_t)) << unused;
        return fprintf(file, form, width, precision, strchr("di", letter) ? (uint64_t)((int64_t)high >> unused) : high >> unused);
    }
    switch (letter) {
    case '%': return fprintf(file, "%%");
    case 'c': return fprintf(file, form, width, -1, va_arg(*args, int));
    case 's': case 'p': return fprintf(file, form, width, precision, va_arg(*args, void *));
    case 'n': return memcpy(va_arg(*args, void *), &(int64_t){written}, (64 - unused) / 8), 0;
    case 'T': {
        char *text = loomvm_nif_term_text(va_arg(*args, Term), precision);
        int count = text ? fprintf(file, form, width, precision, text) : -1;
        free(text);
        return count;
    }
    default: return -1;
    }
}

int enif_vfprintf(FILE *file, const char *format, va_list given) {
    va_list args;
    va_copy(args, given);
    flockfile(file);
    int written = 0;
    while (*format != '\0' && written >= 0) {
        int plain = (int)strcspn(format, "%"), count;
        if (plain > 0) {
            count = fprintf(file, "%.*s", plain, format);
            format += plain;
        } else {
            format++;
            count = convert(file, &format, &args, written);
        }
        written = count < 0 ? -1 : written + count;
    }
    funlockfile(file);
    va_end(args);
    return written;
}

int enif_vsnprintf(char *buffer, size_t size, const char *format, va_list args) {
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    if (!file) return -1;
    int written = enif_vfprintf(file, format, args);
    fclose(file);
    if (size > 0) {
        size_t kept = length < size ? length : size - 1;
        memcpy(buffer, text, kept);
        buffer[kept] = '\0';
    }
    free(text);
    return written;
}

int enif_fprintf(FILE *file, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int written = enif_vfprintf(file, format, args);
    va_end(args);
    return written;
}

int enif_snprintf(char *buffer, size_t size, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int written = enif_vsnprintf(buffer, size, format, args);
    va_end(args);
    return written;
}
