/* Subtracts from each column of a table its mean, in place. */
#include <halcast/halcast.h>
#include <stdio.h>

int main(void) {
  float table[2][3] = {{1, 10, 100}, {3, 30, 300}};
  float means[3];
  const int64_t shape[] = {2, 3};
  const int64_t row_axis = 0;
  const halcast_view x = {table, HALCAST_FLOAT32, 2, shape, NULL};
  const halcast_view mean = {means, HALCAST_FLOAT32, 1, &shape[1], NULL};

  if (halcast_reduce(NULL, HALCAST_MEAN, &x, &row_axis, 1, &mean) != HALCAST_OK ||
      halcast_subtract(NULL, &x, &mean, &x) != HALCAST_OK) {
    fprintf(stderr, "%s\n", halcast_last_error());
    return 1;
  }
  for (int row = 0; row < 2; ++row) {
    printf("%g %g %g\n", table[row][0], table[row][1], table[row][2]);
  }
  return 0;
}
