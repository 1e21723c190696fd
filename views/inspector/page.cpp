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
  return link(content, LinkTarget{node, stage});
}

Html Html::link(const Html& content, const LinkTarget& target) {
  const auto part = [](std::optional<size_t> number) { return number ? cat(*number) : ""; };
  return markup(qcat("<a href='",
                     target.opensSource      ? "source:"
                     : target.keepsSelection ? "stage:"
                                             : "node:",
                     indexOf(target.node), '/', part(target.stage), '/', part(target.rewrites),
                     "'>") +
                content.source_ + "</a>");
}

LinkTarget targetOf(const QUrl& link) {
  const QStringList parts = link.path().split('/');
  const auto part = [&](qsizetype index) {
    const QString text = parts.value(index);
    return text.isEmpty() ? std::nullopt : std::optional<size_t>(text.toULongLong());
  };
  return {NodeId(parts.front().toUInt()), part(1), part(2), link.scheme() == "stage",
          link.scheme() == "source"};
}

void Page::title(const Html& title, const Html& subtitle) {
  append("<p class='title'>" + title.source_ + "</p>", false);
  if (!subtitle.empty()) paragraph(Html::toned(Tone::Muted, subtitle));
}

void Page::section(const Html& heading) { pendingHeading_ = heading; }

void Page::paragraph(const Html& content) { append("<p>" + content.source_ + "</p>", false); }

void Page::row(const Html& key, const Html& value) {
  append("<tr><td class='key'>" + key.source_ + "</td><td width='100%'>" + value.source_ +
             "</td></tr>",
         true);
}

void Page::codeLine(uint32_t number, std::string_view code, bool isMarked) {
  append(qcat("<tr", isMarked ? " class='marked'" : "", "><td class='number'>", number,
              "</td><td width='100%' class='source'>") +
             Html(code).source_ + "</td></tr>",
         true);
}

void Page::count(const Html& what, int64_t count) { amount(what, cat(count)); }

void Page::amount(const Html& what, const Html& amount) {
  append("<tr><td>" + what.source_ + "</td><td align='right' class='nowrap'>" + amount.source_ +
             "</td></tr>",
         true);
}

void Page::list(size_t count, const std::function<void(size_t)>& write) {
  constexpr size_t kMaxListed = 40;
  for (size_t index = 0; index < std::min(count, kMaxListed); ++index) write(index);
  if (count > kMaxListed)
    paragraph(Html::toned(Tone::Muted, cat("and ", count - kMaxListed, " more")));
}

void Page::append(const QString& source, bool isRow) {
  if (const Html heading = std::exchange(pendingHeading_, {}); !heading.empty())
    append("<p class='heading'>" + heading.source_ + "</p>", false);
  if (std::exchange(inTable_, isRow) != isRow)
    source_ += isRow ? "<table width='100%' cellspacing='0'>" : "</table>";
  source_ += source;
}

void Page::gap() {
  section({});
  append({}, false);
  gap_ = source_.size();
}

QString Page::html(const Page& inGap) const {
  const auto closed = [](const Page& page) {
    return page.inTable_ ? page.source_ + "</table>" : page.source_;
  };
  return closed(*this).insert(gap_, closed(inGap));
}

QString Page::styleSheet() {
  QString sheet = QString(R"(
    p { margin: 2px 0; }
    a { color: %1; text-decoration: none; }
    td { padding: 1px 0; }
    .title { font-size: 17px; font-weight: 500; }
    .heading { font-weight: 500; margin-top: 12px; }
    .key { color: %2; padding-right: 10px; white-space: nowrap; }
    .nowrap { white-space: nowrap; }
    .code { font-family: 'Source Code Pro'; font-size: 12px; }
    .source { font-family: 'Source Code Pro'; font-size: 11px; white-space: pre-wrap; }
    .number { font-family: 'Source Code Pro'; font-size: 11px; color: %2; padding-right: 6px; white-space: nowrap; }
    .marked { background-color: %3; }
  )")
                      .arg(theme().accent.name(), theme().muted.name(),
                           theme().tint(theme().accent, 0.15).name());
  for (int tone = 0; tone <= static_cast<int>(Tone::Symbolic); ++tone)
    sheet += QString(".tone%1 { color: %2; }").arg(tone).arg(theme().of(Tone(tone)).name());
  return sheet;
}

}  // namespace irscope
