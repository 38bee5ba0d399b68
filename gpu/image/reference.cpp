#include "image/convert_cell.h"

namespace j2kcuda {

void convert_on_host(Workspace frame) {
  if (frame.tables().conversion == 0) return;
  const Conversion& conversion = *frame.at<Conversion>(frame.tables().conversion);
  const CellConverter converter(frame, conversion);
  for (int row = 0; row < conversion.cell_rows(); ++row) {
    for (int column = 0; column < conversion.cell_columns(); ++column) converter.convert(column, row);
  }
}

}  // namespace j2kcuda
