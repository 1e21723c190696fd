#pragma once

#include "views/tensors/tensor_page.h"

class QTableView;

namespace irscope {

class PlaneModel;

/// One plane as numbers, each on a hint of its colour.
class NumberTable : public TensorPage {
 public:
  NumberTable();

  void present(const TensorScene& scene, Job& job) override;

 private:
  void copySelection();

  QTableView* table_;
  PlaneModel* model_;
};

}  // namespace irscope
