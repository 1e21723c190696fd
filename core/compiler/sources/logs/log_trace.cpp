#include "core/compiler/sources/logs/log_trace.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/compiler/ir/lookup.h"
#include "core/compiler/syntax/scanning.h"
#include "core/compiler/syntax/structure.h"
#include "core/support/text.h"

namespace irscope::dumps {
namespace {

using Effect = HistoryStep::Effect;

constexpr size_t kMostParsed = 3;

std::string_view functionNameOf(const Module& module, const Node& node) {
  const Node* function = enclosingFunction(module, node.id);
  return function ? std::string_view(function->name) : "";
}

/// The lines of two files may have the same numbers.
bool holds(const Section& piece, const Module& module, const Node& node) {
  const uint32_t line = node.location.line;
  const auto spans = [&](const Section& section) {
    return line >= section.text.firstLine && line < section.endLine;
  };
  return spans(piece) && std::ranges::none_of(piece.children, spans) &&
         (piece.op != "func" || piece.symbol.empty() ||
          functionNameOf(module, node) == piece.symbol);
}

bool isInExecutable(const Section* piece) {
  while (piece && piece->op != "executable") piece = piece->holder;
  return piece != nullptr;
}

std::string kernelOf(const Section& piece, const Module& module, const Node& op) {
  const Node* function = enclosingFunction(module, op.id);
  if (function && (isInExecutable(&piece) || function->op == kPrimFunc ||
                   function->attributes.has("Primitive") ||
                   (module.info().format == Format::Hlo &&
                    startsWithAny(function->name, {"fused", "wrapped"}))))
    return function->name;
  const bool callsKernel = contains(op.op, "dispatch") || contains(op.op, "call_tir") ||
                           op.op == "fusion" ||
                           (module.info().format == Format::Fx && op.location.trail);
  return callsKernel ? op.callee : std::string();
}

}  // namespace

/// The ops of some pieces, by their lines.
class OpLines {
 public:
  explicit OpLines(const Module& module) : module_(module) {
    for (const Node* node : module.allNodes())
      if (node->isOp()) ops_.push_back(node);
    std::ranges::stable_sort(ops_, {}, lineOf);
  }

  const Node* find(const Section& piece, uint32_t line, uint32_t nth) const {
    for (const Node* op : std::ranges::equal_range(ops_, piece.headLine + line, {}, lineOf))
      if (holds(piece, module_, *op) && nth-- == 0) return op;
    return nullptr;
  }

  uint32_t nthOf(const Section& piece, const Node& node) const {
    const auto line = std::ranges::equal_range(ops_, node.location.line, {}, lineOf);
    return std::count_if(line.begin(), std::ranges::find(line, &node),
                         [&](const Node* op) { return holds(piece, module_, *op); });
  }

 private:
  static uint32_t lineOf(const Node* node) { return node->location.line; }

  const Module& module_;
  std::vector<const Node*> ops_;
};

struct LogTrace::Parsed {
  Parsed(Pieces its, ModulePtr read)
      : pieces(std::move(its)), module(std::move(read)), lines(*module) {}

  /// Groups the ops by piece, the first one's first. `now` stand in for `pieces`, one by one.
  static std::vector<Holding> mark(const Pieces& pieces, const Pieces& now, const Module& module,
                                   const OpLines& lines, std::span<const NodeId> ops) {
    std::vector<Holding> holdings;
    std::map<const Section*, std::shared_ptr<std::vector<Mark>>> marks;
    for (const NodeId id : ops) {
      const Node& op = module.node(id);
      const auto piece = std::ranges::find_if(
          pieces, [&](const Section* each) { return holds(*each, module, op); });
      if (piece == pieces.end()) continue;
      const Section* current = now[piece - pieces.begin()];
      auto& own = marks[current];
      if (!own) holdings.push_back({current, own = std::make_shared<std::vector<Mark>>()});
      own->push_back({op.location.line - (*piece)->headLine,
                      lines.nthOf(**piece, op),
                      {op.name, op.op, std::string(functionNameOf(module, op)),
                       kernelOf(*current, module, op), 0, op.isDynamic()}});
    }
    return holdings;
  }

  Pieces pieces;
  ModulePtr module;
  OpLines lines;
};

/// From the pieces that one stage has and the other has not, to those of the other.
class LogTrace::Step {
 public:
  Step(LogTrace& trace, const Pieces& from, const Pieces& to, bool isForward,
       const Progress& progress)
      : trace_(trace),
        log_(trace.log_),
        from_(from),
        to_(to),
        isForward_(isForward),
        progress_(progress) {}

  Move take(const State& state) {
    Move move{.state = {.lastFunction = state.lastFunction}};
    std::vector<Holding> changed;
    for (const Holding& holding : state.holdings) {
      if (std::ranges::count(from_, holding.piece) == 0) {
        move.state.holdings.push_back(holding);
      } else if (const Section* same = reprintOf(*holding.piece)) {
        move.state.holdings.push_back({same, holding.marks});
      } else if (const Section* twin = twinOf(*holding.piece)) {
        move.state.holdings.push_back(movedTo(*twin, holding));
        move.effect = Effect::Moved;
      } else {
        changed.push_back(holding);
      }
    }
    if (!changed.empty()) follow(changed, changed[0].piece == state.holdings[0].piece, move);
    return move;
  }

 private:
  static bool isNamedIn(const Pieces& pieces, const Section* piece) {
    return std::ranges::any_of(pieces,
                               [&](const Section* other) { return other->isNamesakeOf(*piece); });
  }

  const Section* reprintOf(const Section& piece) const {
    for (const Section* other : to_)
      if (other->isNamesakeOf(piece) && other->children.empty() && piece.children.empty() &&
          log_.keyOf(*other) == log_.keyOf(piece))
        return other;
    return nullptr;
  }

  /// A function that is gone may have been renamed, or merged with one just like it.
  const Section* twinOf(const Section& piece) const {
    if (piece.op != "func" || isNamedIn(to_, &piece)) return nullptr;
    const auto lengthOf = [](const Section& section) { return section.endLine - section.headLine; };
    const auto likeness = [&](const Section* other) {
      return std::pair(other->symbol.starts_with(piece.symbol + '_') ||
                           piece.symbol.starts_with(other->symbol + '_'),
                       !isNamedIn(from_, other));
    };
    const Section* best = nullptr;
    for (const Section* other : to_)
      if (other->op == "func" && lengthOf(*other) == lengthOf(piece) &&
          (!best || likeness(other) > likeness(best)) &&
          log_.censusOf(*other, progress_)->bodyFingerprint ==
              log_.censusOf(piece, progress_)->bodyFingerprint)
        best = other;
    // Going back, an older function cannot have been split off a new one.
    return best && (isForward_ || likeness(best).second) ? best : nullptr;
  }

  static Holding movedTo(const Section& twin, const Holding& holding) {
    std::vector<Mark> marks = *holding.marks;
    for (Mark& mark : marks) {
      if (mark.op.kernel == mark.op.function) mark.op.kernel = twin.symbol;
      mark.op.function = twin.symbol;
    }
    return {&twin, std::make_shared<const std::vector<Mark>>(std::move(marks))};
  }

  /// An op stays in its function, unless that is gone or another is new.
  std::pair<Pieces, Pieces> contextOf(const std::vector<Holding>& changed) const {
    using Name = std::pair<std::string_view, std::string_view>;
    const auto nameOf = [](const Section* piece) { return Name(piece->op, piece->symbol); };
    std::map<Name, const Section*> inFrom;
    std::map<Name, const Section*> inTo;
    for (const Section* piece : from_) inFrom[nameOf(piece)] = piece;
    for (const Section* piece : to_) inTo[nameOf(piece)] = piece;
    const bool isGone = std::ranges::any_of(
        changed, [&](const Holding& holding) { return !inTo.contains(nameOf(holding.piece)); });
    const auto matters = [&](const Section* piece, bool isOfTo) {
      const Name name = nameOf(piece);
      if (std::ranges::any_of(changed,
                              [&](const Holding& its) { return its.piece->isNamesakeOf(*piece); }))
        return true;
      if (!piece->children.empty()) return false;
      if (!inFrom.contains(name) || !inTo.contains(name)) return isOfTo || isGone;
      return isGone && log_.keyOf(*inFrom[name]) != log_.keyOf(*inTo[name]);
    };
    std::pair<Pieces, Pieces> context;
    for (const Section* piece : from_)
      if (matters(piece, false)) context.first.push_back(piece);
    for (const Section* piece : to_)
      if (matters(piece, true)) context.second.push_back(piece);
    return context;
  }

  void follow(const std::vector<Holding>& changed, bool hasFirst, Move& move) {
    const auto [before, after] = contextOf(changed);
    const auto from = trace_.parse(before, progress_);
    std::vector<NodeId> ops;
    for (const Holding& holding : changed) {
      const Section& parsed =
          *from->pieces[std::ranges::find(before, holding.piece) - before.begin()];
      for (const Mark& mark : *holding.marks)
        if (const Node* op = from->lines.find(parsed, mark.line, mark.nth)) ops.push_back(op->id);
    }
    Heirs heirs{.isTouched = true};
    std::vector<Holding> found;
    if (!after.empty() && !ops.empty()) {
      const auto to = trace_.parse(after, progress_);
      heirs = heirsOf(*from->module, *to->module, isForward_, ops, trace_.sought_);
      found = Parsed::mark(to->pieces, after, *to->module, to->lines, heirs.nodes);
    }
    std::vector<Holding>& holdings = move.state.holdings;
    holdings.insert(hasFirst ? holdings.begin() : holdings.end(), found.begin(), found.end());
    if (!heirs.isTouched) return;
    move.knownBy = heirs.knownBy;
    const std::string& function = changed[0].marks->front().op.function;
    if (holdings.empty()) {
      const bool isBroken = heirs.hasNewOps || heirs.knownBy == KnownBy::Record;
      move.effect = isForward_      ? (isBroken ? Effect::Lost : Effect::Removed)
                    : after.empty() ? Effect::Seen
                                    : Effect::Created;
      if (move.effect == Effect::Lost) move.state.lastFunction = function;
    } else if (hasFirst && !heirs.keepsFirst) {
      move.effect = Effect::Replaced;
    } else if (hasFirst && holdings[0].marks->front().op.function != function) {
      move.effect = Effect::Moved;
    } else if (!move.effect) {
      move.effect = Effect::Changed;
    }
  }

  LogTrace& trace_;
  DumpLog& log_;
  const Pieces& from_;
  const Pieces& to_;
  bool isForward_;
  const Progress& progress_;
};

LogTrace::LogTrace(DumpLog& log, size_t stage, const Module& module, NodeId op)
    : log_(log),
      sought_(soughtBy(module, module.node(op))),
      moves_(log.dumps().size()),
      earliest_(stage) {
  const Pieces pieces = piecesOf(log.dumps(), stage);
  moves_[stage] = Move{{Parsed::mark(pieces, pieces, module, OpLines(module), {&op, 1})}};
}

std::shared_ptr<const LogTrace::Parsed> LogTrace::parse(const Pieces& pieces,
                                                        const Progress& progress) {
  const auto isAlike = [&](const Section* a, const Section* b) {
    return a == b ||
           (a->children.empty() && b->children.empty() && log_.keyOf(*a) == log_.keyOf(*b));
  };
  const auto known = std::ranges::find_if(parsed_, [&](const auto& parsed) {
    return std::ranges::equal(parsed->pieces, pieces, isAlike);
  });
  if (known != parsed_.end())
    parsed_.splice(parsed_.begin(), parsed_, known);
  else
    parsed_.push_front(std::make_shared<const Parsed>(pieces, log_.read(pieces, progress)));
  if (parsed_.size() > kMostParsed) parsed_.pop_back();
  return parsed_.front();
}

void LogTrace::goBack(const Progress& progress) {
  const Dump& dump = log_.dumps()[earliest_];
  Move& here = moves_[earliest_].value();
  Move back{.effect = Effect::Seen};
  if (dump.facts.previous)
    back = Step(*this, dump.entered, log_.leftBy(earliest_), false, progress).take(here.state);
  here.effect = back.effect;
  here.knownBy = back.knownBy;
  hasBeginning_ = back.state.holdings.empty();
  if (!hasBeginning_) moves_[earliest_ = dump.facts.previous.value()] = Move{std::move(back.state)};
}

void LogTrace::reach(size_t stage, const Progress& progress) {
  // One step at a time, so that another thread need not wait for the end.
  for (std::vector<size_t> waiting{stage}; !waiting.empty();) {
    progress.throwIfCancelled();
    const std::scoped_lock lock(mutex_);
    const size_t next = waiting.back();
    const Dump& dump = log_.dumps()[next];
    const std::optional<size_t> previous = dump.facts.previous;
    if (moves_[next]) {
      waiting.pop_back();
    } else if (next < earliest_ && !hasBeginning_) {
      goBack(progress);
    } else if (!previous || dump.isAside) {
      moves_[next].emplace();
    } else if (const std::optional<Move>& before = moves_[*previous]) {
      Move move =
          before->state.holdings.empty()
              ? Move{before->state}
              : Step(*this, log_.leftBy(next), dump.entered, true, progress).take(before->state);
      // What TVM filters out of one half of a module is in the other.
      const bool isElsewhere = dump.entry.name.ends_with(".Filter") && move.state.holdings.empty();
      moves_[next] = isElsewhere ? Move() : std::move(move);
    } else {
      waiting.push_back(*previous);
    }
  }
}

NodeId LogTrace::knownNodeIn(size_t stage, const Module& module) {
  const std::scoped_lock lock(mutex_);
  const std::optional<Move>& move = moves_[stage];
  if (!move) return NodeId::None;
  const Node* node = nullptr;
  if (!move->state.holdings.empty()) {
    const auto& [piece, marks] = move->state.holdings.front();
    node = OpLines(module).find(*piece, marks->front().line, marks->front().nth);
  } else if (!move->state.lastFunction.empty()) {
    node = module.function(move->state.lastFunction);
  }
  return node ? node->id : NodeId::None;
}

NodeId LogTrace::nodeIn(size_t stage, const Module& module, const Progress& progress) {
  reach(stage, progress);
  return knownNodeIn(stage, module);
}

std::optional<HistoryStep> LogTrace::stepAt(size_t stage, const Progress& progress) {
  reach(stage, progress);
  const std::scoped_lock lock(mutex_);
  if (stage == earliest_ && !hasBeginning_) goBack(progress);
  const Move& move = moves_[stage].value();
  if (!move.effect) return std::nullopt;
  HistoryStep step{stage, *move.effect, move.knownBy};
  for (const auto& [piece, marks] : move.state.holdings) {
    for (const Mark& mark : *marks) {
      TracedOp& op = step.ops.emplace_back(mark.op);
      op.line = piece->headLine + mark.line;
      // An op with no result is called after its line.
      if (op.name.starts_with("line ")) op.name = cat("line ", op.line);
    }
  }
  return step;
}

}  // namespace irscope::dumps
