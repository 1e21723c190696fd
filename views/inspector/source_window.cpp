#include "views/inspector/source_window.h"

#include <QDialog>
#include <QPlainTextEdit>
#include <QTextBlock>

#include "views/common/strings.h"
#include "views/common/widgets.h"

namespace irscope {

void showSource(QWidget* parent, const SourceLine& source, const CodeExcerpt& code) {
  auto* dialog = new QDialog(parent);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(qcat(source.file, ':', source.line));
  auto* text = new QPlainTextEdit;
  text->setAccessibleName("Source file");
  text->setReadOnly(true);
  text->setLineWrapMode(QPlainTextEdit::NoWrap);
  text->setFont(codeFont());
  QStringList lines;
  for (uint32_t number = code.firstLine; const std::string& line : code.lines)
    lines << qcat(number++).rightJustified(5) + "  " + qstr(oneLine(line));
  text->setPlainText(lines.join('\n'));
  stackIn(dialog)->addWidget(text);
  dialog->resize(900, 560);
  dialog->show();

  QTextEdit::ExtraSelection mark{QTextCursor(
      text->document()->findBlockByNumber(static_cast<int>(source.line - code.firstLine)))};
  mark.format.setBackground(theme().tint(theme().accent, 0.15));
  mark.format.setProperty(QTextFormat::FullWidthSelection, true);
  text->setExtraSelections({mark});
  text->setTextCursor(mark.cursor);
  text->centerCursor();
}

}  // namespace irscope
