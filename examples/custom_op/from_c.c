/* Calls the op on a transposed matrix and a column of caps, and checks it against libm. */
#include <math.h>
#include <stdio.h>

#include "halcast_soft_cap.h"

enum { kRows = 5, kColumns = 203 };

int main(void) {
  static double x[kColumns][kRows];
  static double y[kRows][kColumns];
  double caps[kRows] = {0.5, 1, 2, 30, 50};
  for (int column = 0; column < kColumns; ++column) {
    for (int row = 0; row < kRows; ++row) x[column][row] = 0.37 * (column - 100) + row;
  }

  const int64_t shape[] = {kRows, kColumns};
  const int64_t transposed[] = {1, kRows};
  const int64_t one_column[] = {kRows, 1};
  const halcast_view x_view = {x, HALCAST_FLOAT64, 2, shape, transposed};
  const halcast_view caps_view = {caps, HALCAST_FLOAT64, 2, one_column, NULL};
  const halcast_view y_view = {y, HALCAST_FLOAT64, 2, shape, NULL};
  if (halcast_soft_cap(NULL, &x_view, &caps_view, &y_view) != HALCAST_OK) {
    puts(halcast_last_error());
    return 1;
  }

  for (int row = 0; row < kRows; ++row) {
    for (int column = 0; column < kColumns; ++column) {
      const double wanted = caps[row] * tanh(x[column][row] / caps[row]);
      if (fabs(y[row][column] - wanted) <= 2e-15 * fabs(wanted)) continue;
      printf("row %d, column %d is %.17g, not %.17g\n", row, column, y[row][column], wanted);
      return 1;
    }
  }
  return 0;
}
