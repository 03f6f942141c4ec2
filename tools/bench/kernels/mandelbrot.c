// Counts the iterations of the Mandelbrot set over a square grid.
// Generated from sources/mandelbrot.py. Argument: 1200

#include "kernel.h"

static i32 escape_time(f64 cr, f64 ci, i32 limit);
i64 kernel(i32 n);

static i32 escape_time(f64 cr, f64 ci, i32 limit) {
  f64 zr = 0.0;
  f64 zi = 0.0;
  i32 count = 0;
  while ((count < limit) && (((zr * zr) + (zi * zi)) <= 4.0)) {
    f64 real = ((zr * zr) - (zi * zi)) + cr;
    zi = ((2.0 * zr) * zi) + ci;
    zr = real;
    count = count + 1;
  }
  return count;
}

i64 kernel(i32 n) {
  i64 total = ((i64)0);
  for (i32 y = 0, y_end = n; y < y_end; y += 1) {
    for (i32 x = 0, x_end = n; x < x_end; x += 1) {
      total = total + ((i64)escape_time(((3.0 * ((f64)x)) / ((f64)n)) - 2.0, ((3.0 * ((f64)y)) / ((f64)n)) - 1.5, 200));
    }
  }
  return total;
}
