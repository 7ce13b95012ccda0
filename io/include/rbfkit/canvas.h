/* A small picture to draw previews on. Pixel (0, 0) is the top left one, and covers [0, 1) on each
 * axis. Whatever falls outside the picture, or has a coordinate that is not finite, is left out. */
#ifndef RBFKIT_CANVAS_H
#define RBFKIT_CANVAS_H

#include <rbfkit/context.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t rbf_colour; /* 0xRRGGBB */

enum { RBF_PAPER = 0xffffff, RBF_INK = 0x202020, RBF_FAINT = 0xdddddd };

typedef enum { RBF_SEQUENTIAL, RBF_DIVERGING, RBF_LAND, RBF_SEA } rbf_colour_map;

/* `share` runs from 0 to 1, and is held there. NaN gives RBF_PAPER. */
rbf_colour rbf_colour_at(rbf_colour_map map, double share);
/* Ten colours that are easy to tell apart, repeated. */
rbf_colour rbf_colour_of_class(int index);
/* From `from` at share 0 to `to` at share 1. */
rbf_colour rbf_colour_mix(rbf_colour from, rbf_colour to, double share);

typedef struct {
  int width, height;
  uint8_t *pixels; /* [height][width][3] */
} rbf_canvas;

/* A blank picture of up to 16,384 pixels a side. */
rbf_status rbf_canvas_create(rbf_context *context, int width, int height, rbf_canvas *canvas);
void rbf_canvas_clear(rbf_canvas *canvas);
/* Writes a PNG file, whole or not at all. */
rbf_status rbf_canvas_save(rbf_context *context, const rbf_canvas *canvas, const char *path);

/* Shapes, in pixels. A box is filled, and (x, y) is its top left pixel. */
void rbf_canvas_pixel(rbf_canvas *canvas, int x, int y, rbf_colour colour);
void rbf_canvas_box(rbf_canvas *canvas, int x, int y, int width, int height, rbf_colour colour);
void rbf_canvas_line(rbf_canvas *canvas, double x0, double y0, double x1, double y1, double width,
                     rbf_colour colour);
void rbf_canvas_dot(rbf_canvas *canvas, double x, double y, double radius, rbf_colour colour);

enum { RBF_GLYPH_WIDTH = 7, RBF_LINE_HEIGHT = 15 };

/* Where the given position lies in a text. RBF_UPWARD is centred and reads from the bottom. */
typedef enum { RBF_LEFT, RBF_CENTRE, RBF_RIGHT, RBF_UPWARD } rbf_anchor;

/* One line, with y at its middle. Characters beyond ASCII appear as '?'. */
void rbf_canvas_text(rbf_canvas *canvas, double x, double y, rbf_anchor anchor, rbf_colour colour,
                     const char *text);

/* A rectangle of pixels that shows x from x_min to x_max, and y upwards from y_min to y_max. */
typedef struct {
  int left, top, width, height;
  double x_min, x_max, y_min, y_max;
} rbf_plot;

/* The room that axes and a colour bar need around a plot, in pixels. */
enum { RBF_MARGIN_LEFT = 88, RBF_MARGIN_TOP = 30, RBF_MARGIN_BOTTOM = 46, RBF_MARGIN_BAR = 112 };

/* From the plot's coordinates to pixels. */
double rbf_plot_x(const rbf_plot *plot, double x);
double rbf_plot_y(const rbf_plot *plot, double y);

/* A frame with round ticks. Any of the texts may be NULL. */
void rbf_canvas_axes(rbf_canvas *canvas, const rbf_plot *plot, const char *title,
                     const char *x_label, const char *y_label);

/* A scale of colours from `low` to `high`, to the right of the plot. */
void rbf_canvas_colour_bar(rbf_canvas *canvas, const rbf_plot *plot, rbf_colour_map map, double low,
                           double high, const char *label);

#ifdef __cplusplus
}
#endif
#endif
