#include "views/common/theme.h"

#include <QApplication>
#include <QPalette>
#include <QPointer>
#include <QProxyStyle>
#include <QStyleHints>
#include <QWidget>

#include <array>

#include "core/compiler/ops/family.h"
#include "views/common/muffler.h"

namespace irscope {
namespace {

// The colours that carry meaning stay apart under each kind of colour blindness; a test checks it.
constexpr Theme kLight{.dark = false,
                       .window = {243, 244, 247},
                       .surface = {255, 255, 255},
                       .canvas = {250, 251, 252},
                       .border = {220, 223, 229},
                       .edge = {140, 149, 164},
                       .text = {29, 35, 48},
                       .muted = {100, 110, 128},
                       .accent = {37, 99, 235},
                       .good = {35, 132, 71},
                       .warning = {169, 100, 0},
                       .bad = {158, 0, 23},
                       .unknown = {176, 18, 103},
                       .symbolic = {115, 72, 200},
                       .keyword = {140, 60, 180},
                       .value = {24, 92, 176},
                       .number = {160, 86, 16},
                       .string = {40, 125, 60},
                       .type = {12, 122, 128}};

constexpr Theme kDark{.dark = true,
                      .window = {25, 28, 34},
                      .surface = {33, 37, 45},
                      .canvas = {28, 31, 38},
                      .border = {55, 61, 73},
                      .edge = {112, 122, 140},
                      .text = {226, 230, 237},
                      .muted = {148, 158, 175},
                      .accent = {96, 156, 255},
                      .good = {88, 204, 140},
                      .warning = {232, 176, 70},
                      .bad = {245, 110, 95},
                      .unknown = {255, 121, 200},
                      .symbolic = {180, 152, 255},
                      .keyword = {204, 150, 240},
                      .value = {128, 184, 255},
                      .number = {232, 172, 112},
                      .string = {142, 204, 140},
                      .type = {92, 200, 200}};

constexpr auto kStyleSheet = R"(
QMainWindow, QMenuBar, QStatusBar, QDialog { background: @window; }
QMenuBar::item { padding: 4px 9px; background: transparent; }
QMenuBar::item:selected { background: @hover; border-radius: 4px; }
QToolBar { background: @window; border: 0; border-bottom: 1px solid @border; padding: 2px 6px 4px; spacing: 4px; }
QToolBar::separator { background: @border; width: 1px; margin: 5px 4px; }
QStatusBar { border-top: 1px solid @border; color: @muted; }
QStatusBar::item { border: 0; }
QSplitter::handle { background: @border; }
QMainWindow::separator { background: @border; width: 1px; height: 1px; }
QMainWindow::separator:hover { background: @accent; }
QMenu { background: @surface; border: 1px solid @border; padding: 4px; }
QMenu::item { padding: 4px 18px 4px 10px; border-radius: 4px; }
QMenu::item:selected { background: @selected; color: @text; }
QMenu::item:disabled { color: @edge; }
QMenu::separator { background: @border; height: 1px; margin: 4px 6px; }
QToolButton { border: 0; border-radius: 5px; padding: 4px; background: transparent; }
QToolButton:hover, QToolButton:focus { background: @hover; }
QToolButton:checked, QToolButton:pressed { background: @selected; }
QPushButton { background: @surface; border: 1px solid @border; border-radius: 5px; padding: 4px 12px; }
QPushButton:hover, QPushButton:focus { border-color: @accent; }
QAbstractButton[primary="true"] { background: @accent; color: @surface; border: 1px solid @accent; border-radius: 5px; padding: 4px 12px; font-weight: 500; }
QAbstractButton[primary="true"]:hover, QAbstractButton[primary="true"]:focus { background: @pressed; }
QAbstractButton[primary="true"]:disabled { background: @hover; border-color: @border; color: @muted; }
QLineEdit { border: 1px solid @border; border-radius: 5px; padding: 2px 6px; background: @surface; }
QLineEdit:focus { border-color: @accent; }
QComboBox { combobox-popup: 0; }
QCheckBox::indicator { width: 11px; height: 11px; border: 1px solid @edge; border-radius: 3px; background: @surface; }
QCheckBox::indicator:checked { background: @accent; border-color: @accent; }
QTreeView, QTextBrowser, QScrollArea, #page { background: @surface; border: 0; }
QHeaderView::section { background: @surface; color: @muted; border: 0; border-bottom: 1px solid @border; padding: 3px 6px; font-size: 12px; }
#header { background: @window; border-bottom: 1px solid @border; }
#header[accented="true"] { background: @selected; }
#page[floating="true"] { border: 1px solid @edge; border-top: 0; }
QPushButton::menu-indicator { subcontrol-position: right center; right: 4px; }
#palette { background: @surface; border: 1px solid @edge; }
#entry { border: 0; background: transparent; }
#entry:hover, #entry:focus { background: @hover; }
#header QPushButton { padding: 2px 10px; }
QPushButton:disabled { color: @edge; }
#card { background: @surface; border-bottom: 1px solid @border; }
#banner { background: @alarm; border-bottom: 1px solid @border; }
QTabWidget::pane { border: 0; border-top: 1px solid @border; }
QTabBar::tab { padding: 6px 14px; color: @muted; border-bottom: 2px solid transparent; }
QTabBar::tab:hover { color: @text; }
QTabBar::tab:selected { color: @text; border-bottom-color: @accent; }
QMainWindow > QTabBar { background: @window; border-bottom: 1px solid @border; }
QMainWindow > QTabBar::tab { height: 18px; padding: 6px 9px; }
#documents::tab { height: 20px; padding: 2px 2px 2px 10px; margin: 3px 2px 1px 0; border: 1px solid transparent; border-radius: 5px; }
#documents::tab:selected { background: @surface; border-color: @border; }
#modes::tab { height: 20px; padding: 2px 12px; margin: 4px 0 2px 2px; border: 0; border-radius: 5px; color: @text; }
#modes::tab:hover { background: @hover; }
#modes::tab:selected { background: @selected; color: @accent; }
#modes::tab:disabled { color: @edge; }
#documents QToolButton { padding: 3px; }
QScrollBar { background: @surface; border: 0; }
QScrollBar:vertical { width: 11px; }
QScrollBar:horizontal { height: 11px; }
QScrollBar::handle { background: @handle; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 28px; }
QScrollBar::handle:horizontal { min-width: 28px; }
QScrollBar::handle:hover { background: @edge; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QAbstractScrollArea::corner { background: @surface; border: 0; }
QProgressBar { background: @border; border: 0; border-radius: 2px; max-height: 5px; }
QProgressBar::chunk { background: @accent; border-radius: 2px; }
QToolTip { background: @surface; color: @text; border: 1px solid @border; padding: 4px; }
)";

/// Fusion, without the icons that it loads for docks, as ours have their own, and for a menu bar
/// that is too narrow, as ours never is.
class BaseStyle : public QProxyStyle {
 public:
  BaseStyle() : QProxyStyle("Fusion") {}

  QIcon standardIcon(StandardPixmap icon, const QStyleOption* option,
                     const QWidget* widget) const override {
    const bool isUnseen =
        widget && (widget->inherits("QDockWidget") || widget->inherits("QMenuBar"));
    return isUnseen ? QIcon() : QProxyStyle::standardIcon(icon, option, widget);
  }
};

const Theme* current = &kLight;
ThemeChoice chosen = ThemeChoice::System;

QString styleSheetOf(const Theme& colours) {
  QString sheet = kStyleSheet;
  for (int tone = 0; tone <= static_cast<int>(Tone::Symbolic); ++tone)
    sheet += QString("QLabel[tone=\"%1\"], QAbstractButton[tone=\"%1\"] { color: %2; }\n")
                 .arg(tone)
                 .arg(colours.of(Tone(tone)).name());
  const std::initializer_list<std::pair<const char*, QColor>> variables{
      {"@window", colours.window},
      {"@surface", colours.surface},
      {"@border", colours.border},
      {"@edge", colours.edge},
      {"@text", colours.text},
      {"@muted", colours.muted},
      {"@accent", colours.accent},
      {"@hover", mix(colours.window, colours.text, 0.08)},
      {"@handle", mix(colours.surface, colours.text, 0.22)},
      {"@pressed", mix(colours.accent, colours.text, 0.25)},
      {"@selected", colours.tint(colours.accent, 0.18)},
      {"@alarm", colours.tint(colours.bad, 0.12)}};
  for (const auto& [name, colour] : variables) sheet.replace(name, colour.name());
  return sheet;
}

void announceNewColours() {
  QEvent change(QEvent::PaletteChange);
  // A widget may replace its children in answer.
  const QWidgetList all = QApplication::allWidgets();
  for (const QPointer<QWidget>& widget : QList<QPointer<QWidget>>(all.begin(), all.end()))
    if (widget) QCoreApplication::sendEvent(widget, &change);
}

/// Replacing a sheet restyles each widget once for every ancestor; this way it is twice in all.
void restyle(const QPalette& palette, const QString& sheet) {
  qApp->setStyleSheet({});
  QApplication::setPalette(palette);
  qApp->setStyleSheet(sheet);
}

void install(const Theme& colours) {
  if (std::exchange(current, &colours) == &colours && !qApp->styleSheet().isEmpty()) return;
  QPalette palette(colours.surface, colours.window);
  palette.setColor(QPalette::Base, colours.surface);
  palette.setColor(QPalette::Highlight, colours.accent);
  palette.setColor(QPalette::HighlightedText, colours.surface);
  palette.setColor(QPalette::Link, colours.accent);
  palette.setColor(QPalette::PlaceholderText, colours.muted);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
    palette.setColor(role, colours.text);
    palette.setColor(QPalette::Disabled, role, colours.edge);
  }
  if (qApp->styleSheet().isEmpty()) return restyle(palette, styleSheetOf(colours));
  {
    // Themes differ only in colour: no widget need measure itself again, and one notice will do.
    const Muffler sameSizes(QEvent::StyleChange);
    const Muffler toldBelow(QEvent::PaletteChange);
    restyle(palette, styleSheetOf(colours));
  }
  announceNewColours();
}

}  // namespace

QColor Theme::of(Tone tone) const {
  const std::array colours{text, muted, accent, good, warning, bad, unknown, symbolic};
  return colours.at(static_cast<size_t>(tone));
}

QColor Theme::of(Family family) const {
  const auto adapted = [this](QRgb rgb) { return dark ? mix(rgb, Qt::white, 0.25) : QColor(rgb); };
  switch (family) {
    case Family::Convolution:
      return adapted(0x2f6bd8);
    case Family::Matrix:
      return adapted(0x6650d0);
    case Family::Activation:
      return adapted(0xdd7420);
    case Family::Normalization:
      return adapted(0x139a86);
    case Family::Pooling:
      return adapted(0x4a9a38);
    case Family::Elementwise:
      return adapted(0xb08e0c);
    case Family::Reduction:
      return adapted(0x1590bd);
    case Family::Movement:
      return adapted(0x96705a);
    case Family::Quantization:
      return adapted(0xa04fbd);
    case Family::Control:
      return adapted(0xbf5048);
    case Family::Memory:
      return adapted(0x4f8496);
    case Family::Shape:
    case Family::Other:
      break;
  }
  return adapted(0x76819a);
}

QColor Theme::partition(int index) const {
  constexpr std::array<QRgb, 4> kHues{0x12b886, 0x22a6e0, 0x8cc428, 0x7a86f0};
  return kHues.at(static_cast<size_t>(index) % kHues.size());
}

QColor Theme::tint(const QColor& colour, double strength) const {
  return mix(surface, colour, dark ? strength * 1.25 : strength);
}

const Theme& theme() { return *current; }
const Theme& lightTheme() { return kLight; }
const Theme& darkTheme() { return kDark; }
ThemeChoice themeChoice() { return chosen; }

void prepareStyle() {
  // Each of these restyles every widget, so only the first time.
  if (qApp->property("isStyled").toBool()) return;
  qApp->setProperty("isStyled", true);
  QApplication::setStyle(new BaseStyle);
  QApplication::setFont(uiFont());
}

void applyTheme(ThemeChoice choice) {
  static QMetaObject::Connection following;
  QObject::disconnect(following);
  chosen = choice;
  prepareStyle();
  if (choice != ThemeChoice::System) return install(choice == ThemeChoice::Dark ? kDark : kLight);

  const auto follow = [](Qt::ColorScheme scheme) {
    install(scheme == Qt::ColorScheme::Dark ? kDark : kLight);
  };
  const QStyleHints* hints = QGuiApplication::styleHints();
  following = QObject::connect(hints, &QStyleHints::colorSchemeChanged, qApp, follow);
  follow(hints->colorScheme());
}

QColor mix(const QColor& from, const QColor& to, double amount) {
  const auto between = [amount](int a, int b) { return qRound(a + (b - a) * amount); };
  return {between(from.red(), to.red()), between(from.green(), to.green()),
          between(from.blue(), to.blue())};
}

QFont uiFont(int pixels, QFont::Weight weight) {
  QFont font(QStringList{"Ubuntu", "DejaVu Sans"});
  font.setPixelSize(pixels);
  font.setWeight(weight);
  // Hinted widths would not scale with the graph's zoom.
  font.setHintingPreference(QFont::PreferVerticalHinting);
  font.setStyleStrategy(QFont::NoSubpixelAntialias);
  return font;
}

QFont codeFont(int pixels) {
  QFont font = uiFont(pixels);
  font.setFamilies({"Source Code Pro", "DejaVu Sans Mono"});
  font.setStyleHint(QFont::Monospace, QFont::NoSubpixelAntialias);
  return font;
}

}  // namespace irscope
