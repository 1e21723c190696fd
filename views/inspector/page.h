#pragma once

#include <QString>
#include <QUrl>

#include <functional>
#include <optional>
#include <string_view>

#include "core/compiler/ir/node.h"
#include "views/common/theme.h"

namespace irscope {

struct LinkTarget {
  NodeId node = NodeId::None;
  /// Empty for the stage on show.
  std::optional<size_t> stage;
  std::optional<size_t> rewrites;
  /// Whether it leads to what the selected node is in that stage.
  bool keepsSelection = false;
  /// Whether it leads to the node's source file instead.
  bool opensSource = false;
};

/// A piece of rich text. Strings become one only by being escaped, so a name from a file can never
/// pass for markup.
class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}

  static Html toned(Tone tone, const Html& content);
  static Html code(const Html& content);
  /// To a node of the stage on show, or of another.
  static Html link(const Html& content, NodeId node, std::optional<size_t> stage = {});
  static Html link(const Html& content, const LinkTarget& target);
  static Html lineBreak() { return markup("<br>"); }

  Html operator+(const Html& other) const { return markup(source_ + other.source_); }
  Html& operator+=(const Html& other) { return *this = *this + other; }
  bool empty() const { return source_.isEmpty(); }

 private:
  friend class Page;
  static Html markup(QString source);

  QString source_;
};

LinkTarget targetOf(const QUrl& link);

/// What the inspector shows. It holds no colours, so any thread may write one.
class Page {
 public:
  void title(const Html& title, const Html& subtitle);
  /// The heading appears only if something follows it.
  void section(const Html& heading);
  void paragraph(const Html& content);
  void row(const Html& key, const Html& value);
  void codeLine(uint32_t number, std::string_view code, bool isMarked);
  /// A row of a tally, with the number at the right.
  void count(const Html& what, int64_t count);
  void amount(const Html& what, const Html& amount);
  /// Calls `write` with each index, up to a limit, and says how many more there are.
  void list(size_t count, const std::function<void(size_t)>& write);

  /// Marks the place for a part that takes longer to write.
  void gap();

  QString html() const { return html(Page()); }
  QString html(const Page& inGap) const;
  /// For the current theme.
  static QString styleSheet();

 private:
  void append(const QString& source, bool isRow);

  QString source_;
  Html pendingHeading_;
  bool inTable_ = false;
  qsizetype gap_ = 0;
};

}  // namespace irscope
