/* Lettering, from a small font of strokes. */
#include <rbfkit/canvas.h>

#include <math.h>

/* From ' ' to '~'. A word is a stroke through points of two hexadecimal digits: x from 0 to 4, and
 * y upwards, with the baseline at 2 and capitals reaching 10. */
// clang-format off
static const char *const glyphs[] = {
    "", "2a25 2222", "1a18 3a38", "1912 3932 0747 0444", "49190807163645443303 2a21",
    "0a1a18080a 0349 3444423234", "4207091a2a39380503122245", "2a28", "3a181331", "1a383311",
    "2924 0845 0548", "2824 0646", "232211", "1636", "2322", "024a", "1a3a4943321203091a",
    "082a22 0242", "091a3a4947030242", "091a3a49473626 364543321203", "323a050444",
    "4a0a07374643321203", "3a2a0803123243463707", "0a4a4912", "1607091a3a4947361605031232434536",
    "122244493a1a09061545", "2827 2322", "2827 232211", "490643", "0747 0444", "094603",
    "091a3a49482625 2222", "421203091a3a4945252747", "02072a4742 0545",
    "020a3a494736 063645433202", "493a1a0903123243", "020a2a48442202", "4a0a0242 0636",
    "4a0a02 0636", "493a1a090312424626", "0a02 4a42 0646", "1a3a 2a22 1232", "2a4a43321203",
    "0a02 4a1606 1642", "0a0242", "020a264a42", "020a424a", "1a3a4943321203091a",
    "020a3a49473606", "1a3a4943321203091a 2441", "020a3a49473606 2642",
    "493a1a090716364543321203", "0a4a 2a22", "0a031232434a", "0a224a", "0a0226424a", "0a42 4a02",
    "0a264a 2622", "0a4a0242", "3a1a1131", "0a42", "1a3a3111", "072a47", "0141", "1a29",
    "18384742 451504031242", "0a023243473808", "481807031242", "4a421203071848",
    "054547381807031242", "4a3a2922 0848", "421203071848413010", "0a02 08384742",
    "182822 1232 2a2a", "1838312010 3a3a", "0a02 481505 1542", "1a2a233242", "0208384742 2822",
    "0208384742", "183847433212030718", "00083847433202", "40481807031242", "1812 162848",
    "48180706153544433202", "1a132242 0838", "0803124248", "082248", "0812263248", "0842 4802",
    "0822 48221000", "08480242", "4a3a29271625223141", "2a20", "0a1a29273625221101", "06173546",
};
// clang-format on

static bool continues_character(char byte) {
  return (byte & 0xc0) == 0x80;
}

static void draw_glyph(rbf_canvas *canvas, double x, double y, bool upward, rbf_colour colour,
                       const char *strokes) {
  double last_x = NAN, last_y = NAN;
  while (*strokes) {
    if (*strokes == ' ') {
      last_x = NAN;
      strokes++;
    }
    double along = strokes[0] - '0' + 1, up = (strokes[1] == 'a' ? 10 : strokes[1] - '0') - 6;
    double next_x = x + (upward ? -up : along), next_y = y - (upward ? along : up);
    rbf_canvas_line(canvas, last_x, last_y, next_x, next_y, 1, colour);
    last_x = next_x, last_y = next_y;
    strokes += 2;
  }
}

void rbf_canvas_text(rbf_canvas *canvas, double x, double y, rbf_anchor anchor, rbf_colour colour,
                     const char *text) {
  double length = 0;
  for (const char *at = text; at && *at; at++)
    length += continues_character(*at) ? 0 : RBF_GLYPH_WIDTH;
  bool upward = anchor == RBF_UPWARD;
  double offset = anchor == RBF_LEFT ? 0 : anchor == RBF_RIGHT ? -length : -floor(length / 2);
  /* Strokes on pixel centres stay crisp. */
  x = floor(x) + 0.5, y = floor(y) + 0.5;
  for (; text && *text; text++) {
    if (continues_character(*text))
      continue;
    int code = *text >= ' ' && *text <= '~' ? *text : '?';
    draw_glyph(canvas, upward ? x : x + offset, upward ? y - offset : y, upward, colour,
               glyphs[code - ' ']);
    offset += RBF_GLYPH_WIDTH;
  }
}
