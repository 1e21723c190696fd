#include "views/inspector/page.h"

#include "views/common/strings.h"

namespace irscope {

Html::Html(std::string_view text)
    : source_(abridged(qstr(text.substr(0, 4000)), 900).toHtmlEscaped()) {}

Html Html::markup(QString source) {
  Html html;
  html.source_ = std::move(source);
  return html;
}

Html Html::toned(Tone tone, const Html& content) {
  return markup(qcat("<span class='tone", static_cast<int>(tone), "'>") + content.source_ +
                "</span>");
}

Html Html::code(const Html& content) {
  return markup("<span class='code'>" + content.source_ + "</span>");
}

Html Html::link(const Html& content, NodeId node, std::optional<size_t> stage) {
  const std::string target = cat("node:", indexOf(node), stage ? cat('/', *stage) : "");
  return markup(qcat("<a href='", target, "'>") + content.source_ + "</a>");
}

LinkTarget targetOf(const QUrl& link) {
  const QStringList parts = link.path().split('/');
  LinkTarget target{NodeId(parts.front().toUInt())};
  if (parts.size() > 1) target.stage = parts[1].toULongLong();
  return target;
}

void Page::title(const Html& title, const Html& subtitle) {
  append("<p class='title'>" + title.source_ + "</p>", false);
  if (!subtitle.empty()) paragraph(Html::toned(Tone::Muted, subtitle));
}

void Page::section(const Html& heading) { pendingHeading_ = heading; }

void Page::paragraph(const Html& content) { append("<p>" + content.source_ + "</p>", false); }

void Page::row(const Html& key, const Html& value) {
  append(
      "<tr><td class='key' width='36%'>" + key.source_ + "</td><td>" + value.source_ + "</td></tr>",
      true);
}

void Page::count(const Html& what, int64_t count) {
  append("<tr><td>" + what.source_ +
             qcat("</td><td align='right' class='nowrap'>", count, "</td></tr>"),
         true);
}

void Page::append(const QString& source, bool isRow) {
  if (const Html heading = std::exchange(pendingHeading_, {}); !heading.empty())
    append("<p class='heading'>" + heading.source_ + "</p>", false);
  if (std::exchange(inTable_, isRow) != isRow)
    source_ += isRow ? "<table width='100%' cellspacing='0'>" : "</table>";
  source_ += source;
}

QString Page::html() const { return inTable_ ? source_ + "</table>" : source_; }

QString Page::styleSheet() {
  QString sheet = QString(R"(
    p { margin: 2px 0; }
    a { color: %1; text-decoration: none; }
    td { padding: 1px 0; }
    .title { font-size: 17px; font-weight: 500; }
    .heading { font-weight: 500; margin-top: 12px; }
    .key { color: %2; padding-right: 6px; }
    .nowrap { white-space: nowrap; }
    .code { font-family: 'Source Code Pro'; font-size: 12px; }
  )")
                      .arg(theme().accent.name(), theme().muted.name());
  for (int tone = 0; tone <= static_cast<int>(Tone::Symbolic); ++tone)
    sheet += QString(".tone%1 { color: %2; }").arg(tone).arg(theme().of(Tone(tone)).name());
  return sheet;
}

}  // namespace irscope
