#include "app/welcome_page.h"

#include <QAction>
#include <QPushButton>

#include "views/common/widgets.h"

namespace irscope {

QWidget* makeWelcomePage(QAction* open, QAction* paste) {
  auto* page = new QWidget;
  page->setObjectName("page");
  auto* column = new QVBoxLayout(page);
  column->setSpacing(10);
  const auto addLine = [column](const QString& text, Tone tone, const QFont& font) {
    QLabel* label = plainLabel(text, tone);
    label->setFont(font);
    label->setAlignment(Qt::AlignCenter);
    column->addWidget(label);
    return label;
  };

  column->addStretch(4);
  addLine({}, Tone::Normal, uiFont())->setPixmap(iconOf(Glyph::Logo).pixmap(72));
  addLine("Drop a model or a compiler's log here", Tone::Normal, uiFont(22, QFont::Medium));
  addLine(
      "Step through its passes, see where a ? is born and what keeps layers off the "
      "accelerator,\nthen run it to find the first wrong layer.",
      Tone::Muted, uiFont(14));
  column->addSpacing(10);

  auto* buttons = new QHBoxLayout;
  buttons->addStretch(1);
  buttons->addWidget(pushButton("Open files…", true, [open] { open->trigger(); }));
  buttons->addWidget(pushButton("Paste IR", false, [paste] { paste->trigger(); }));
  buttons->addStretch(1);
  column->addLayout(buttons);

  column->addSpacing(10);
  addLine("ONNX  ·  Relay  ·  Relax and TIR  ·  MLIR  ·  LLVM  ·  HLO", Tone::Muted, uiFont(12));
  column->addStretch(5);
  return page;
}

}  // namespace irscope
