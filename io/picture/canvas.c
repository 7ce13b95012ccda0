#include <rbfkit/canvas.h>

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIDE = 16384, KNOTS = 7 };

rbf_colour rbf_colour_mix(rbf_colour from, rbf_colour to, double share) {
  share = share > 0 ? RBF_MIN(share, 1) : 0;
  rbf_colour mixed = 0;
  for (int shift = 0; shift < 24; shift += 8) {
    double a = from >> shift & 255, b = to >> shift & 255;
    mixed |= (rbf_colour)lrint(a + share * (b - a)) << shift;
  }
  return mixed;
}

rbf_colour rbf_colour_at(rbf_colour_map map, double share) {
  static const rbf_colour knots[][KNOTS] = {
      [RBF_SEQUENTIAL] = {0x420a58, 0x433a82, 0x31688d, 0x21908c, 0x38b678, 0x90d644, 0xfbe628},
      [RBF_DIVERGING] = {0x1f4f9e, 0x5b93c8, 0xb4d2e8, 0xf5f5f2, 0xf4bfa4, 0xd96f55, 0xa31a2c},
      [RBF_LAND] = {0x3f7f56, 0x7fab66, 0xc9cf8a, 0xdcbc7e, 0xb98d63, 0xc0aca0, 0xfaf8f5},
      [RBF_SEA] = {0x14224f, 0x1d4283, 0x2868a8, 0x3f90c0, 0x6db6d2, 0xa6d8df, 0xe0f4ee}};
  if (isnan(share))
    return RBF_PAPER;
  double place = (share > 0 ? RBF_MIN(share, 1) : 0) * (KNOTS - 1);
  int knot = RBF_MIN((int)place, KNOTS - 2);
  return rbf_colour_mix(knots[map][knot], knots[map][knot + 1], place - knot);
}

rbf_colour rbf_colour_of_class(int index) {
  static const rbf_colour colours[] = {0x2673b8, 0xf08018, 0x2f9e44, 0xd03030, 0x8e62c0,
                                       0x8a5a44, 0xe070b8, 0x707070, 0xb0b020, 0x20b8c8};
  return colours[(unsigned)index % 10];
}

rbf_status rbf_canvas_create(rbf_context *context, int width, int height, rbf_canvas *canvas) {
  *canvas = (rbf_canvas){0};
  if (width < 1 || height < 1 || width > MAX_SIDE || height > MAX_SIDE)
    return RBF_FAIL(context, RBF_BAD_ARGUMENT, "a picture has 1 to %d pixels a side, not %d by %d",
                    MAX_SIDE, width, height);
  *canvas = (rbf_canvas){width, height, rbf_allocate((int64_t)width * height, 3, false)};
  if (!canvas->pixels)
    return RBF_OUT_OF_MEMORY(context);
  memset(canvas->pixels, 255, (size_t)width * height * 3);
  return RBF_OK;
}

void rbf_canvas_clear(rbf_canvas *canvas) {
  free(canvas->pixels);
  *canvas = (rbf_canvas){0};
}

static uint8_t *pixel_at(const rbf_canvas *canvas, int x, int y) {
  return canvas->pixels + 3 * ((size_t)y * canvas->width + x);
}

void rbf_canvas_pixel(rbf_canvas *canvas, int x, int y, rbf_colour colour) {
  if (x < 0 || y < 0 || x >= canvas->width || y >= canvas->height)
    return;
  uint8_t *pixel = pixel_at(canvas, x, y);
  pixel[0] = colour >> 16 & 255;
  pixel[1] = colour >> 8 & 255;
  pixel[2] = colour & 255;
}

void rbf_canvas_box(rbf_canvas *canvas, int x, int y, int width, int height, rbf_colour colour) {
  for (int row = RBF_MAX(y, 0); row < canvas->height && row < (int64_t)y + height; row++)
    for (int column = RBF_MAX(x, 0); column < canvas->width && column < (int64_t)x + width;
         column++)
      rbf_canvas_pixel(canvas, column, row, colour);
}

static int held(double position, int limit) {
  return (int)fmin(fmax(position, 0), limit);
}

/* Each pixel is tinted by how far its centre lies within the stroke, which smooths the edges. */
void rbf_canvas_line(rbf_canvas *canvas, double x0, double y0, double x1, double y1, double width,
                     rbf_colour colour) {
  double dx = x1 - x0, dy = y1 - y0, square = dx * dx + dy * dy, reach = 0.5 * width + 0.5;
  if (!isfinite(square + reach))
    return;
  int bottom = held(fmax(y0, y1) + reach + 1, canvas->height);
  for (int y = held(fmin(y0, y1) - reach, canvas->height); y < bottom; y++) {
    double enters = dy != 0 ? fmin(fmax((y + 0.5 - reach - y0) / dy, 0), 1) : 0;
    double leaves = dy != 0 ? fmin(fmax((y + 0.5 + reach - y0) / dy, 0), 1) : 1;
    int right = held(x0 + fmax(enters * dx, leaves * dx) + reach + 1, canvas->width);
    for (int x = held(x0 + fmin(enters * dx, leaves * dx) - reach, canvas->width); x < right; x++) {
      double u = x + 0.5 - x0, v = y + 0.5 - y0;
      double along = square > 0 ? fmin(fmax((u * dx + v * dy) / square, 0), 1) : 0;
      u -= along * dx, v -= along * dy;
      const uint8_t *pixel = pixel_at(canvas, x, y);
      rbf_colour under = (rbf_colour)(pixel[0] << 16 | pixel[1] << 8 | pixel[2]);
      rbf_canvas_pixel(canvas, x, y, rbf_colour_mix(under, colour, reach - sqrt(u * u + v * v)));
    }
  }
}

void rbf_canvas_dot(rbf_canvas *canvas, double x, double y, double radius, rbf_colour colour) {
  rbf_canvas_line(canvas, x, y, x, y, 2 * radius, colour);
}
