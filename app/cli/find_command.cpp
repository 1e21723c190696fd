#include "app/cli/command.h"
#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/support/error.h"

namespace irscope::cli {
namespace {

class FindCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.add("--op", op_, "Count the ops of this name, or of this kind, such as Conv");
    flags.add("--text", text_, "Count this text, exactly as it is written");
  }

  Exit run(const Request& request) override {
    if (op_.empty() == text_.empty()) fail("say what to find: either --op OP or --text TEXT");
    const TimelinePtr timeline = request.open();
    const Query query{!op_.empty(), op_ + text_};
    std::optional<JsonStream> stream;
    if (request.json) stream.emplace(Json::object(), "stages");
    std::optional<size_t> first;
    size_t last = 0;
    std::vector<int64_t> counts;
    timeline->count(
        query,
        [&](size_t stage, int64_t count) {
          counts.push_back(count);
          const auto before = timeline->stageBefore(stage);
          const int64_t was = before ? counts.at(*before) : 0;
          if (stream && count > 0) stream->add({{"index", stage}, {"count", count}});
          if (request.text && count != was)
            printChange(timeline->headers()[stage], stage, was, count);
          if (count == 0) return;
          first = first.value_or(stage);
          last = stage;
        },
        Progress::none());

    if (stream) {
      stream->finish({{"first", orNull(first)}, {"last", first ? Json(last) : Json()}});
    }
    if (!request.text) return Exit::Fine;
    if (first) {
      std::cout << cat("\nIt is first in stage ", *first, " (",
                       oneLine(timeline->headers()[*first].name), "), and last in stage ", last,
                       " (", oneLine(timeline->headers()[last].name), ").\n");
    } else {
      std::cout << cat("No stage has ", query.isOp ? "an op called '" : "the text '",
                       oneLine(query.text), "'.\n");
    }
    return Exit::Fine;
  }

 private:
  static void printChange(const StageHeader& header, size_t stage, int64_t was, int64_t count) {
    std::cout << oneLine(cat(stageLabel(header, stage), ": ", was, " → ", count)) << '\n'
              << std::flush;
  }

  std::string op_;
  std::string text_;
};

const Registration<FindCommand> kFindCommand{
    "find", "Count an op or a text in every stage, and list the passes that change the count"};

}  // namespace
}  // namespace irscope::cli
