#include "views/common/theme.h"

#include <QTest>

#include <algorithm>
#include <array>
#include <cmath>

using namespace irscope;

namespace {

using Triple = std::array<double, 3>;
using Matrix = std::array<Triple, 3>;

/// Full vision, then protanopia, deuteranopia and tritanopia after Machado, Oliveira and Fernandes
/// (2009), on linear RGB.
constexpr std::array<Matrix, 4> kVisions{{{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
                                          {{{0.152286, 1.052583, -0.204868},
                                            {0.114503, 0.786281, 0.099216},
                                            {-0.003882, -0.048116, 1.051998}}},
                                          {{{0.367322, 0.860646, -0.227968},
                                            {0.280085, 0.672501, 0.047413},
                                            {-0.011820, 0.042940, 0.968881}}},
                                          {{{1.255528, -0.076749, -0.178779},
                                            {-0.078411, 0.930809, 0.147602},
                                            {0.004733, 0.691367, 0.303900}}}}};

/// From linear RGB to XYZ, as a share of the white point's.
constexpr Matrix kToXyz{
    {{0.4339, 0.3762, 0.1899}, {0.2126, 0.7152, 0.0722}, {0.0177, 0.1095, 0.8728}}};

Triple linearOf(const QColor& colour) {
  Triple channels{colour.redF(), colour.greenF(), colour.blueF()};
  for (double& c : channels) c = c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4);
  return channels;
}

Triple times(const Matrix& matrix, const Triple& v) {
  Triple product{};
  std::ranges::transform(matrix, product.begin(), [&](const Triple& row) {
    return std::clamp(row[0] * v[0] + row[1] * v[1] + row[2] * v[2], 0.0, 1.0);
  });
  return product;
}

Triple labOf(const QColor& colour, const Matrix& vision) {
  Triple f = times(kToXyz, times(vision, linearOf(colour)));
  for (double& t : f) t = t > 0.008856 ? std::cbrt(t) : 7.787 * t + 16.0 / 116;
  return {116 * f[1] - 16, 500 * (f[0] - f[1]), 200 * (f[1] - f[2])};
}

/// CIE76; about 2 is just noticeable.
double difference(const QColor& a, const QColor& b, const Matrix& vision) {
  const Triple x = labOf(a, vision);
  const Triple y = labOf(b, vision);
  return std::hypot(x[0] - y[0], x[1] - y[1], x[2] - y[2]);
}

/// As WCAG defines it.
double contrast(const QColor& a, const QColor& b) {
  const double x = times(kToXyz, linearOf(a))[1] + 0.05;
  const double y = times(kToXyz, linearOf(b))[1] + 0.05;
  return std::max(x, y) / std::min(x, y);
}

}  // namespace

class ThemeTest : public QObject {
  Q_OBJECT

 private slots:
  void meaningsStayApartUnderColourBlindness() {
    for (const Theme& t : {lightTheme(), darkTheme()}) {
      const std::array colours{t.good, t.warning, t.bad, t.unknown, t.symbolic, t.edge};
      for (const Matrix& vision : kVisions)
        for (const QColor& a : colours)
          for (const QColor& b : colours)
            QVERIFY2(&a == &b || difference(a, b, vision) >= 20, qPrintable(a.name() + b.name()));
    }
  }

  void textMeetsTheContrastOfWcagAa() {
    for (const Theme& t : {lightTheme(), darkTheme()})
      for (const QColor& ink : {t.text, t.muted, t.accent, t.good, t.warning, t.bad, t.unknown,
                                t.symbolic, t.keyword, t.value, t.number, t.string, t.type})
        QVERIFY2(contrast(ink, t.surface) >= 4.5, qPrintable(ink.name()));
  }
};

QTEST_GUILESS_MAIN(ThemeTest)
#include "theme_test.moc"
