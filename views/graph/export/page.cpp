#include <QFileInfo>

#include <algorithm>

#include "core/compiler/ir/printer.h"
#include "core/session/findings.h"
#include "core/session/report.h"
#include "views/common/strings.h"
#include "views/graph/export/export.h"
#include "views/text/lexer.h"
#include "views/text/text_rows.h"
#include "views/text/token_colours.h"

namespace irscope {
namespace {

/// A dump may hold its weights, a megabyte to a line.
constexpr size_t kMaxLineBytes = 2000;

constexpr auto kStyle = R"(
* { box-sizing: border-box; }
body { margin: 0; height: 100vh; display: grid; grid-template: auto minmax(0, 1fr) auto / 1fr 1fr;
       font: 14px/1.45 system-ui, sans-serif; color: @text; background: @surface; }
header, #findings { grid-column: 1 / 3; padding: 10px 16px; background: @window; }
h1 { display: inline; font-size: 16px; margin-right: 12px; }
header span, #findings p { color: @muted; }
#graph, #text { overflow: auto; min-width: 0; border: solid @border; border-width: 1px 0; }
#graph { background: @canvas; border-right-width: 1px; }
#graph svg { display: block; margin: auto; }
#graph a { scroll-margin: 30vh 20vw; }
#graph a:hover rect, #graph a:target rect { stroke: @accent; stroke-width: 3; }
#text { font: 12px/1.5 "Source Code Pro", monospace; }
#text div { white-space: pre; }
#text i { scroll-margin: 30vh 0; }
#text div:has(:target) { background: @lit; }
#text a { display: inline-block; width: 8ch; padding-right: 2ch; text-align: right; color: @muted;
          text-decoration: none; user-select: none; }
#findings { max-height: 30vh; overflow: auto; }
#findings h2 { font-size: 14px; margin: 6px 0 0; }
#findings p { margin: 0 0 6px; }
#findings a { color: @accent; font-weight: normal; margin-left: 8px; }
)";

QString styleOf(const Theme& theme) {
  QString style = kStyle;
  for (const auto& [name, colour] : std::initializer_list<std::pair<const char*, QColor>>{
           {"@text", theme.text},
           {"@surface", theme.surface},
           {"@window", theme.window},
           {"@muted", theme.muted},
           {"@border", theme.border},
           {"@canvas", theme.canvas},
           {"@accent", theme.accent},
           {"@lit", theme.tint(theme.accent, 0.15)}})
    style.replace(name, colour.name());
  for (int kind = 0; kind <= static_cast<int>(TokenKind::Unknown); ++kind)
    style += qcat(".t", kind, " { color: ") + colourOf(TokenKind(kind), theme).name() +
             (isStrong(TokenKind(kind)) ? "; font-weight: 600; }\n" : "; }\n");
  return style;
}

QString markupOf(std::string_view line, const Syntax& syntax) {
  const bool isCut = line.size() > kMaxLineBytes;
  line = line.substr(0, kMaxLineBytes);
  QString markup;
  size_t written = 0;
  for (const Token& token : lexLine(line, syntax)) {
    if (token.kind == TokenKind::Plain || token.kind == TokenKind::Punctuation) continue;
    markup += escapedMarkup(qstr(line.substr(written, token.begin - written))) +
              qcat("<span class=t", static_cast<int>(token.kind), '>') +
              escapedMarkup(qstr(line.substr(token.begin, token.end - token.begin))) + "</span>";
    written = token.end;
  }
  return markup + escapedMarkup(qstr(line.substr(written))) + (isCut ? " …" : "");
}

/// The number of a line leads to its node's box.
QString textOf(const Diagram& diagram, const Progress& progress) {
  const Snapshot& snapshot = *diagram.snapshot;
  const Listing listing = snapshot.isBrief() ? print(snapshot.module()) : *snapshot.listing;
  const Syntax syntax = syntaxOf(*diagram.snapshot);
  QString text;
  for (size_t line = 0; line < listing.lineCount(); ++line) {
    progress.throwIfCancelled();
    text += "<div>";
    const GraphBox* box = nullptr;
    for (const Span& span : TextRows::spansOn({&listing, line})) {
      if (&span != listing.definitionOf(span.node)) continue;
      text += qcat("<i id=n", indexOf(span.node), "></i>");
      if (!box) box = diagram.boxOf(span.node);
    }
    text += qcat("<a", box ? cat(" href=#g", indexOf(box->node)) : "", '>',
                 listing.lineNumber(line), "</a>") +
            markupOf(listing.line(line), syntax) + "</div>\n";
  }
  return text;
}

QString findingsOf(const Diagram& diagram, const Progress& progress) {
  const Snapshot& snapshot = *diagram.snapshot;
  const Timeline& timeline = snapshot.timeline();
  QString markup;
  const size_t stage = std::min(snapshot.place.stage, timeline.lastGraphStage());
  const Report placement =
      placementOf(snapshot.place.timeline, placedStageFor(timeline, stage), progress);
  for (const Finding& finding : collectFindings(timeline, stage, &placement, progress)) {
    markup += "<h2>" + escapedMarkup(qstr(finding.headline));
    const NodeId node = finding.nodes.empty() ? NodeId::None : finding.nodes.front();
    if (const GraphBox* box = diagram.boxOf(follow(
            {snapshot.place.timeline, finding.stage, nullptr, node}, snapshot.place, progress)))
      markup += qcat("<a href=#g", indexOf(box->node), ">graph</a><a href=#n", indexOf(box->node),
                     ">text</a>");
    markup += "</h2><p>" + escapedMarkup(qstr(finding.detail)) + "</p>\n";
  }
  return markup.isEmpty() ? "<p>No findings.</p>" : markup;
}

}  // namespace

QByteArray pageOf(const Scene& scene, const Progress& progress) {
  const Snapshot& snapshot = *scene.diagram->snapshot;
  const auto& paths = snapshot.timeline().paths();
  const QString title =
      escapedMarkup(paths.empty() ? "Pasted text" : QFileInfo(qstr(paths.front())).fileName());
  const QString stage =
      escapedMarkup(qcat("stage ", snapshot.place.stage, ": ", snapshot.header().name));
  const QString head =
      "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n<title>" +
      title + "</title>\n<style>" + styleOf(scene.theme) + "</style></head>\n<body><header><h1>" +
      title + "</h1><span>" + stage +
      " · a box leads to its line, and a line's number to its box</span></header>\n<div id=graph>";
  const QString tail = "</div>\n<div id=text>\n" + textOf(*scene.diagram, progress) +
                       "</div>\n<div id=findings>\n" + findingsOf(*scene.diagram, progress) +
                       "</div>\n</body></html>\n";
  return head.toUtf8() + svgOf(scene, true) + tail.toUtf8();
}

}  // namespace irscope
