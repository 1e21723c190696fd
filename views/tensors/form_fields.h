#pragma once

#include <QStringList>

#include "core/runtime/inputs/image_input.h"
#include "views/common/file_dialogs.h"

class QComboBox;
class QFormLayout;
class QLayout;
class QLineEdit;

// Rows of the dialogs that ask how to feed a model.

namespace irscope {

void addHeading(QFormLayout& form, const QString& title);
QLineEdit* addField(QFormLayout& form, const QString& name, const std::string& text,
                    const QString& hint = {});
QComboBox* addChoice(QFormLayout& form, const QString& name, const QStringList& items, int current);

/// The field, with buttons that fill it: one for a file, and one for a folder if that has a title.
QLayout* pathRow(QLineEdit* field, const FileQuestion& file, const QString& folderTitle);
/// Throws an `Error` that names the field.
double positiveNumberIn(const QLineEdit& field);

class ImageFields {
 public:
  void addTo(QFormLayout& form, const ImageOptions& images);
  /// Throws an `Error` that names the field.
  ImageOptions read() const;

 private:
  QComboBox* fit_ = nullptr;
  QComboBox* order_ = nullptr;
  QLineEdit* divisor_ = nullptr;
  QLineEdit* mean_ = nullptr;
  QLineEdit* deviation_ = nullptr;
};

}  // namespace irscope
