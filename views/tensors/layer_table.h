#pragma once

#include "core/runtime/comparison/comparison.h"
#include "views/common/table.h"

namespace irscope {

/// The compared tensors in order, and after them those that could not be compared.
class LayerTable : public Table {
 public:
  LayerTable();

  void setComparison(const std::shared_ptr<const Comparison>& comparison);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void fitColumns();

  bool hasLocalErrors_ = false;
};

/// Its row as one line: a narrow table leaves columns out.
QString figuresOf(const TensorComparison& tensor);

}  // namespace irscope
