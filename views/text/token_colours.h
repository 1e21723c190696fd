#pragma once

#include "views/common/snapshot.h"
#include "views/common/theme.h"
#include "views/text/lexer.h"

namespace irscope {

/// A log may go from one format to another, and a model ends as LLVM IR and assembly.
inline Syntax syntaxOf(const Snapshot& snapshot) {
  return {snapshot.module().info().format, snapshot.header().level == Level::Assembly};
}

inline QColor colourOf(TokenKind kind, const Theme& theme) {
  switch (kind) {
    case TokenKind::Punctuation:
      return theme.muted;
    case TokenKind::Comment:
      return mix(theme.edge, theme.muted, 0.5);
    case TokenKind::Keyword:
    case TokenKind::Symbol:
      return theme.keyword;
    case TokenKind::Value:
      return theme.value;
    case TokenKind::Number:
      return theme.number;
    case TokenKind::String:
      return theme.string;
    case TokenKind::Type:
      return theme.type;
    case TokenKind::Unknown:
      return theme.unknown;
    case TokenKind::Plain:
    case TokenKind::Op:
      break;
  }
  return theme.text;
}

inline bool isStrong(TokenKind kind) { return kind == TokenKind::Op || kind == TokenKind::Unknown; }

}  // namespace irscope
