#pragma once

#include <QColor>
#include <QFont>

#include <cstdint>

namespace irscope {

enum class Family : uint8_t;

/// What a piece of text means; the theme gives it a colour.
enum class Tone : uint8_t { Normal, Muted, Accent, Good, Warning, Bad, Unknown, Symbolic };

struct Theme {
  bool dark = false;
  QColor window, surface, canvas, border, edge;
  QColor text, muted, accent, good, warning, bad;
  /// For a `?`, and for a size that follows from the inputs.
  QColor unknown, symbolic;
  QColor keyword, value, number, string, type;

  QColor of(Tone tone) const;
  QColor of(Family family) const;
  QColor partition(int index) const;
  /// A background with a hint of `colour`.
  QColor tint(const QColor& colour, double strength) const;
};

/// For the GUI thread.
const Theme& theme();
/// Whichever is in force; any thread may use these.
const Theme& lightTheme();
const Theme& darkTheme();

enum class ThemeChoice : uint8_t { System, Light, Dark };

/// All but the style sheet, under which a widget is restyled each time that it gets a new ancestor.
/// So the first window is built before `applyTheme`.
void prepareStyle();
/// Styles the application, and keeps following the system if that is the choice.
void applyTheme(ThemeChoice choice);
ThemeChoice themeChoice();

QColor mix(const QColor& from, const QColor& to, double amount);

/// Any thread may use these.
QFont uiFont(int pixels = 13, QFont::Weight weight = QFont::Normal);
QFont codeFont(int pixels = 12);

}  // namespace irscope
