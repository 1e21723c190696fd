#include "core/runtime/diagnosis/report.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <numeric>

#include "core/runtime/comparison/difference.h"
#include "core/runtime/picture/colours.h"
#include "core/runtime/picture/error_axis.h"
#include "core/support/text.h"

namespace irscope {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>irscope comparison</title>
<style>
:root { color-scheme: light dark; --page: #fff; --text: #1f2328; --muted: #656d76; --line: #d8dee4;
  --good: #1a7f37; --bad: #cf222e; --off: #9a6700; --accent: #0969da; --mark: #fff8c5 }
@media (prefers-color-scheme: dark) { :root { --page: #16191d; --text: #e6edf3; --muted: #8d96a0;
  --line: #30363d; --good: #3fb950; --bad: #f85149; --off: #d29922; --accent: #58a6ff; --mark: #3b2f0b } }
body { font: 14px/1.5 system-ui, sans-serif; background: var(--page); color: var(--text);
  max-width: 1100px; margin: 32px auto; padding: 0 20px; overflow-wrap: anywhere }
h1 { font-size: 19px; font-weight: 600 } h2 { font-size: 15px; margin: 32px 0 8px }
p { margin: 6px 0 } .good { color: var(--good) } .bad { color: var(--bad) } .muted { color: var(--muted) }
.off { color: var(--off); fill: var(--off) }
table { border-collapse: collapse; width: 100%; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: 3px 10px 3px 0; border-bottom: 1px solid var(--line) }
th { color: var(--muted); font-weight: 500; position: sticky; top: 0; background: var(--page) }
th, .word, .number { white-space: nowrap } .number { text-align: right } tr:target { background: var(--mark) }
.maps { display: flex; gap: 16px } figure { flex: 1; margin: 0; max-width: 356px }
figure img { display: block; width: 100%; image-rendering: pixelated; outline: 1px solid var(--line) }
figure .bar { height: 8px; margin-top: 6px } .ends { display: flex; justify-content: space-between }
svg text { fill: var(--muted); font-size: 11px } svg line { stroke: var(--line) }
svg polyline { fill: none; stroke: var(--accent); stroke-width: 1.5 }
circle { fill: var(--accent) } circle.bad { fill: var(--bad) } circle.local { fill: none; stroke: var(--muted) }
</style></head><body>
)";

/// Names come from strangers' files.
std::string element(std::string_view tag, std::string_view style, std::string_view text) {
  return cat('<', tag, style.empty() ? "" : cat(" class=\"", style, '"'), '>', asMarkup(text), "</",
             tag, '>');
}

std::string chartOf(const std::vector<TensorComparison>& tensors) {
  constexpr double kLeft = 44;
  constexpr double kWidth = 1040;
  constexpr double kTop = 10;
  constexpr double kHeight = 190;
  const ErrorAxis axis = ErrorAxis::spanning(tensors);
  const auto yOf = [&](double error) { return kTop + kHeight * (1 - axis.positionOf(error)); };
  const auto gridLine = [&](double error, const std::string& label) {
    return cat("<line x1=\"", kLeft, "\" x2=\"", kLeft + kWidth, "\" y1=\"", yOf(error), "\" y2=\"",
               yOf(error), "\"/><text text-anchor=\"end\" x=\"", kLeft - 6, "\" y=\"",
               yOf(error) + 4, "\">", label, "</text>");
  };
  std::string grid = gridLine(0, "0");
  for (const int power : axis.ticks(7)) grid += gridLine(std::pow(10, power), cat("1e", power));

  std::string points;
  std::string dots;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const TensorComparison& tensor = tensors[i];
    const double x = kLeft + kWidth * (i + 0.5) / tensors.size();
    const auto dot = [&](double error, std::string_view style) {
      return cat("<circle class=\"", style, "\" cx=\"", x, "\" cy=\"", yOf(error), "\" r=\"3\"/>");
    };
    points += cat(x, ',', yOf(tensor.severity()), ' ');
    dots += cat("<a href=\"#t", i, "\">", element("title", "", tensor.label()),
                tensor.local ? dot(tensor.local->severity(), "local") : "",
                dot(tensor.severity(), tensor.ok      ? ""
                                       : tensor.fault ? "bad"
                                                      : "off"),
                "</a>\n");
  }
  return cat(
      "<h2>Error against depth</h2>",
      element("p", "muted",
              "Relative error of each tensor, in order of execution. Rings mark local error."),
      "<svg viewBox=\"0 0 1100 210\" role=\"img\" aria-label=\"Error against depth\">", grid,
      "<polyline points=\"", points, "\"/>\n", dots, "</svg>\n");
}

std::string imageTag(const Image& image, const std::string& attributes) {
  return cat("<img alt=\"\" ", attributes, " src=\"data:image/png;base64,",
             absl::Base64Escape(encodePng(image)), "\">");
}

std::string figureOf(const PlaneComparison::Part& part) {
  constexpr int64_t kLargestSide = 356;
  const auto& [title, plane, scale] = part;
  Image bar{64, 1};
  for (int64_t x = 0; x < bar.width; ++x)
    bar.pixels.push_back(scale.colourAt((x + 0.5) / bar.width));
  const double aspect = std::clamp(static_cast<double>(plane.width) / plane.height, 0.75, 4.0);
  return cat("<figure>", element("figcaption", "", title),
             imageTag(imageOf(plane, scale, kLargestSide, kLargestSide),
                      cat("style=\"aspect-ratio:", aspect, '"')),
             imageTag(bar, "class=\"bar\""), "<div class=\"ends muted\">",
             element("span", "", cat(scale.low)), element("span", "", cat(scale.high)),
             "</div></figure>\n");
}

std::string headings(std::initializer_list<std::string_view> titles, std::string_view style) {
  return join(titles, "", [&](std::string_view title) { return element("th", style, title); });
}

std::string measureHeadings() {
  return headings({"Max abs", "Max rel", "Relative", "Cosine", "SQNR dB", "NaN", "Inf"}, "number");
}

std::string measureCells(const ErrorMeasures& error) {
  const std::vector<std::string> texts{errorText(error.maxAbs),        errorText(error.maxRelative),
                                       errorText(error.relativeError), fixed(error.cosine, 6),
                                       decibelText(error.sqnr()),      cat(error.nans),
                                       cat(error.infinities)};
  return join(texts, "", [](const std::string& text) { return element("td", "number", text); });
}

std::string worstChannels(const TensorPair& tensors) {
  constexpr size_t kShown = 8;
  const std::vector<ErrorMeasures> channels = measureChannels(tensors.a, tensors.b, 1);
  if (channels.size() < 2) return {};
  std::vector<size_t> order(channels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return channels[i].severity(); });
  order.resize(std::min(order.size(), kShown));
  std::string html = cat("<h2>Its worst channels</h2><table><tr>", headings({"Channel"}, ""),
                         measureHeadings(), "</tr>\n");
  for (const size_t i : order)
    html += cat("<tr><td>", i, "</td>", measureCells(channels[i]), "</tr>\n");
  return html + "</table>\n";
}

std::string picturesOf(const Diagnosis& diagnosis, const Progress& progress) {
  const Comparison& comparison = diagnosis.comparison;
  const std::vector<size_t> ranking = rankByError(comparison);
  if (!comparison.firstDivergence && ranking.empty()) return {};
  const TensorComparison& tensor =
      comparison.tensors[comparison.firstDivergence ? *comparison.firstDivergence : ranking[0]];
  const TensorPair tensors =
      captureTensor(narrowed(diagnosis.request, comparison), tensor.name, tensor.place, progress);
  const Slicing slicing = slicingAtWorst(tensors.a, tensors.b, tensor.worstChannel);
  std::vector<std::string> index;
  index.reserve(slicing.index.size());
  for (size_t axis = 0; axis < slicing.index.size(); ++axis) {
    index.push_back(slicing.shows(axis) ? ":" : cat(slicing.index[axis]));
  }
  return cat(
      element("h2", "", comparison.firstDivergence ? "The first divergence" : "The largest error"),
      element("p", "muted",
              cat(tensor.name, " [", join(index, ", "), "] of ", toString(tensor.shape),
                  ". NaN is magenta, and infinity cyan.")),
      "<div class=\"maps\">",
      join(comparePlanes(tensors.a, tensors.b, slicing).parts, "", figureOf), "</div>\n",
      worstChannels(tensors));
}

std::string tableOf(const std::vector<TensorComparison>& tensors) {
  std::string html =
      cat("<h2>All tensors</h2><table><tr>", headings({"", "Tensor", "Op", "Shape"}, ""),
          measureHeadings(), headings({"Local"}, "number"), headings({"Note"}, ""), "</tr>\n");
  for (size_t i = 0; i < tensors.size(); ++i) {
    const TensorComparison& tensor = tensors[i];
    html += cat("<tr id=\"t", i, "\">",
                tensor.fault ? element("td", "bad", "✕")
                : tensor.ok  ? element("td", "good", "✓")
                             : element("td", "off", "≈"),
                element("td", "", tensor.label()), element("td", "word muted", tensor.op),
                element("td", "word muted", toString(tensor.shape)), measureCells(tensor),
                element("td", "number", tensor.local ? errorText(tensor.local->severity()) : ""),
                element("td", "muted", remarksOn(tensor)), "</tr>\n");
  }
  return html + "</table>\n";
}

std::string listOf(std::string_view title, std::span<const std::string> names) {
  if (names.empty()) return {};
  return cat(element("h2", "", title), element("p", "muted", join(names, ", ")), '\n');
}

}  // namespace

std::string htmlReport(const Diagnosis& diagnosis, const Progress& progress) {
  const Comparison& comparison = diagnosis.comparison;
  std::string html = cat(kHead, element("h1",
                                        comparison.matches()                      ? "good"
                                        : comparison.verdict == Verdict::Mismatch ? "bad"
                                                                                  : "off",
                                        verdictOf(diagnosis)));
  for (const std::string& sentence : findingsOf(diagnosis)) html += element("p", "", sentence);
  html += element(
      "p", "muted",
      cat("A is ", describe(diagnosis.request.a), ". B is ", describeReference(diagnosis), '.',
          comparison.generatedInputs.empty() ? ""
                                             : cat(" The seed is ", diagnosis.request.seed, '.')));
  html += element("p", "muted", join(caveatsOf(diagnosis), " "));
  if (!comparison.unchecked.empty()) {
    html += element("p", "muted", "Not checked: " + join(comparison.unchecked, " "));
  }
  const std::span<const std::string> unpaired = comparison.unpaired;
  return cat(html, chartOf(comparison.tensors), picturesOf(diagnosis, progress),
             tableOf(comparison.tensors),
             listOf("Only in A", unpaired.first(comparison.unpairedOfA)),
             listOf("Only in B", unpaired.subspan(comparison.unpairedOfA)),
             listOf("Fused away", comparison.fusedAway), "</body></html>\n");
}

}  // namespace irscope
