#include "views/common/file_dialogs.h"

#include <QFileDialog>
#include <QLineEdit>
#include <QListView>

namespace irscope {
namespace {

/// While "parts" is typed, Qt's own dialog selects an entry "p" on the way, and may keep it. With
/// two selected, it closes without choosing either. A desktop's dialog has none of these widgets.
void selectOnlyWhatIsTyped(const QFileDialog& dialog) {
  const auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
  const auto* list = dialog.findChild<QListView*>("listView");
  if (name && list)
    QObject::connect(name, &QLineEdit::textEdited, list, &QListView::clearSelection);
}

QFileDialog* dialogFor(QWidget* parent, const FileQuestion& question, QFileDialog::FileMode mode) {
  auto* dialog =
      new QFileDialog(parent->window(), question.title, question.start, question.filters);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(mode);
  dialog->setOption(QFileDialog::DontResolveSymlinks, !question.followsLinks);
  selectOnlyWhatIsTyped(*dialog);
  return dialog;
}

void ask(QFileDialog* dialog, QWidget* parent,
         const std::function<void(const QString&)>& onChosen) {
  QObject::connect(dialog, &QFileDialog::fileSelected, parent, onChosen);
  dialog->open();
}

}  // namespace

void askForFile(QWidget* parent, const FileQuestion& question,
                const std::function<void(const QString&)>& onChosen) {
  ask(dialogFor(parent, question, QFileDialog::ExistingFile), parent, onChosen);
}

void askForFiles(QWidget* parent, const FileQuestion& question,
                 const std::function<void(const QStringList&)>& onChosen) {
  QFileDialog* dialog = dialogFor(parent, question, QFileDialog::ExistingFiles);
  QObject::connect(dialog, &QFileDialog::filesSelected, parent, onChosen);
  dialog->open();
}

void askForFolder(QWidget* parent, const FileQuestion& question,
                  const std::function<void(const QString&)>& onChosen) {
  ask(dialogFor(parent, question, QFileDialog::Directory), parent, onChosen);
}

void askWhereToSave(QWidget* parent, const FileQuestion& question,
                    const std::function<void(const QString&)>& onChosen) {
  askWhereAndHowToSave(parent, question,
                       [onChosen](const QString& path, const QString&) { onChosen(path); });
}

void askWhereAndHowToSave(
    QWidget* parent, const FileQuestion& question,
    const std::function<void(const QString& path, const QString& filter)>& onChosen) {
  QFileDialog* dialog = dialogFor(parent, question, QFileDialog::AnyFile);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->setDefaultSuffix(QFileInfo(question.start).suffix());
  ask(dialog, parent,
      [dialog, onChosen](const QString& path) { onChosen(path, dialog->selectedNameFilter()); });
}

}  // namespace irscope
