/* Finds the true box that each detection overlaps most, with a compiled model. */
#include <stdio.h>

#include "halcast_box_iou.h"

int main(void) {
  const float found[3][4] = {{0, 0, 2, 2}, {4, 4, 1, 1}, {1, 0, 1, 2}};
  const float truth[2][4] = {{0, 0, 2, 2}, {4, 4, 2, 2}};
  float iou[3][2];

  const box_iou_inputs inputs = {.in_found = {found[0], {3, 4}}, .in_truth = {truth[0], {2, 4}}};
  box_iou_outputs outputs = {.out_iou = {.data = iou[0], .capacity = 6}};
  if (box_iou_run(&inputs, &outputs, 1) != box_iou_OK) {
    fprintf(stderr, "%s\n", box_iou_error());
    return 1;
  }
  for (int at = 0; at < 3; ++at) {
    const int best = iou[at][1] > iou[at][0];
    printf("%d -> %d (%g)\n", at, best, iou[at][best]);
  }
  return 0;
}
