#include "core/compiler/sources/onnx/model_text.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>
#include <onnx/defs/parser.h>

#include <clocale>

#include "core/compiler/sources/onnx/limits.h"
#include "core/support/error.h"

namespace irscope {
namespace {

enum class Syntax : uint8_t { None, Onnx, Protobuf, Json };

Syntax syntaxOf(std::string_view text) {
  constexpr size_t kStart = 4096;
  text = text.substr(0, kStart);
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with('#')) break;
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
  const auto mentions = [&](std::string_view word) { return text.find(word) != text.npos; };
  if (text.starts_with("ir_version:")) return Syntax::Protobuf;
  if (text.starts_with('{') && (mentions("\"ir_version\"") || mentions("\"irVersion\"")))
    return Syntax::Json;
  const std::string_view header = text.substr(0, text.find('>'));
  const bool isHeader = header.starts_with('<') && (header.find("ir_version") != text.npos ||
                                                    header.find("opset_import") != text.npos);
  return isHeader ? Syntax::Onnx : Syntax::None;
}

/// ONNX's parser recurses once for each bracket, with no limit of its own.
void requireShallow(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '#') at = std::min(text.find('\n', at), text.size());
    if (c == '"')
      for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
    if ((c == ')' || c == '}') && depth > 0) --depth;
    if ((c == '(' || c == '{') && ++depth > 2 * kMaxModelNesting)
      fail("its brackets nest over ", 2 * kMaxModelNesting, " deep");
  }
}

/// ONNX's parser may read numbers by the locale, which the window sets to the user's.
class PlainLocale {
 public:
  PlainLocale() : plain_(newlocale(LC_ALL_MASK, "C", nullptr)), previous_(uselocale(plain_)) {}
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale() {
    uselocale(previous_);
    freelocale(plain_);
  }

 private:
  locale_t plain_;
  locale_t previous_;
};

void parseOnnxSyntax(const std::string& text, onnx::ModelProto& model) {
  requireShallow(text);
  const PlainLocale locale;
  std::string problem;
  try {
    const auto status = onnx::OnnxParser::Parse(model, text.c_str());
    if (status.IsOK()) return;
    problem = status.ErrorMessage();
  } catch (const std::exception& error) {
    problem = cat("a number is malformed or out of range (", error.what(), ')');
  }
  std::ranges::replace(problem, '\n', ' ');
  fail(problem);
}

struct FirstError : google::protobuf::io::ErrorCollector {
  std::string text;

  void RecordError(int line, int /*column*/, absl::string_view message) override {
    if (text.empty()) text = cat("line ", line + 1, ": ", std::string(message));
  }
};

void parseProtobufText(const std::string& text, onnx::ModelProto& model) {
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxMessageNesting);
  if (!parser.ParseFromString(text, &model)) fail(error.text);
}

void parseJson(const std::string& text, onnx::ModelProto& model) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status = google::protobuf::util::JsonStringToMessage(text, &model, options);
  if (!status.ok()) fail(std::string(status.message()));
}

}  // namespace

bool isOnnxText(std::string_view text) { return syntaxOf(text) != Syntax::None; }

void parseModelText(const std::string& text, onnx::ModelProto& model) {
  const Syntax syntax = syntaxOf(text);
  if (syntax == Syntax::Protobuf) return parseProtobufText(text, model);
  if (syntax == Syntax::Json) return parseJson(text, model);
  parseOnnxSyntax(text, model);
}

}  // namespace irscope
