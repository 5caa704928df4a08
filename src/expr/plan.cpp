#include "expr/plan.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "expr/catalog.h"
#include "expr/lexer.h"

namespace weir::expr {
namespace {

constexpr int kMaxNesting = 40;

// A parsed part. A field becomes a parameter only once it is known how it is used.
struct Part {
  std::string sqlite;
  std::optional<FieldPath> field;
  bool condition = false;
  bool quoted_text = false;
  bool json = false;
};

Part Condition(std::string sqlite) { return {.sqlite = "(" + std::move(sqlite) + ")", .condition = true}; }

template <typename T>
size_t Intern(std::vector<T>& list, const T& item) {
  const size_t index = std::find(list.begin(), list.end(), item) - list.begin();
  if (index == list.size()) list.push_back(item);
  return index;
}

// Recursive descent, one method for each level of SQL's precedence.
class Planner {
 public:
  explicit Planner(std::string_view sql) : tokens_(Tokenize(sql)) {}

  Plan Run() {
    const Part whole = ParseOr();
    if (Peek().kind != Token::Kind::kEnd) Unexpected("an operator or the end");
    plan_.sqlite = Value(whole);
    plan_.condition = whole.condition;
    plan_.json = whole.json;
    plan_.bare_field = whole.field.has_value();
    return std::move(plan_);
  }

 private:
  const Token& Peek(size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }

  bool Take(std::string_view word) {
    if (Peek().word != word) return false;
    ++at_;
    return true;
  }

  void Expect(std::string_view word) {
    if (!Take(word)) Unexpected(word);
  }

  [[noreturn]] void Unexpected(std::string_view wanted) const {
    if (Peek().kind == Token::Kind::kEnd) Fail(ErrorCode::kInvalid, "it ends where {} should follow", wanted);
    const bool keyword = Peek().kind == Token::Kind::kKeyword;
    Fail(ErrorCode::kInvalid, "expected {}, not {}{}", wanted, Peek().source,
         keyword ? "; a field of that name goes in double quotes" : "");
  }

  std::string SourceSince(size_t first_token) const {
    return {tokens_[first_token].source.begin(), tokens_[at_ - 1].source.end()};
  }

  std::string Placeholder(Parameter::Kind kind, size_t index) {
    return fmt::format("?{}", Intern(plan_.parameters, Parameter{kind, index}) + 1);
  }
  std::string Render(const Part& part, Parameter::Kind kind) {
    return part.field ? Placeholder(kind, Intern(plan_.fields, *part.field)) : part.sqlite;
  }
  std::string Value(const Part& part) { return Render(part, Parameter::Kind::kValue); }
  std::string Text(const Part& part) { return Render(part, Parameter::Kind::kText); }
  std::string Truth(const Part& part) {
    return part.condition ? part.sqlite : "weir_truth(" + Value(part) + ")";
  }

  // Beside quoted text a field is text too, so that code = '1.10' does not match 1.1.
  std::string Compare(std::string_view function, const Part& left, const Part& right) {
    const auto kind =
        left.quoted_text || right.quoted_text ? Parameter::Kind::kText : Parameter::Kind::kValue;
    const std::string first = Render(left, kind);
    return fmt::format("{}({},{})", function, first, Render(right, kind));
  }
  std::string Equal(const Part& left, const Part& right) { return Compare("weir_equal", left, right); }
  std::string Order(const Part& left, std::string_view sign, const Part& right) {
    return fmt::format("{}{}0", Compare("weir_order", left, right), sign);
  }

  Part ParseOr() {
    if (++nesting_ > kMaxNesting) Fail(ErrorCode::kInvalid, "it is nested over {} deep", kMaxNesting);
    Part part = ParseChain("or", &Planner::ParseAnd);
    --nesting_;
    return part;
  }

  Part ParseAnd() { return ParseChain("and", &Planner::ParseNot); }

  Part ParseChain(std::string_view word, Part (Planner::*operand)()) {
    Part first = (this->*operand)();
    if (Peek().word != word) return first;
    std::string sqlite = Truth(first);
    while (Take(word)) sqlite += fmt::format(" {} {}", word, Truth((this->*operand)()));
    return Condition(sqlite);
  }

  Part ParseNot() {
    int negations = 0;
    while (Take("not")) ++negations;
    Part part = ParseComparison();
    if (negations == 0) return part;
    return Condition((negations % 2 == 1 ? "not " : "") + Truth(part));
  }

  Part ParseComparison() {
    Part left = ParseSum();
    while (true) {
      const bool negated = Take("not");
      std::optional<std::string> test = ParseTest(left);
      if (!test && negated) Unexpected("in, between, like, glob or regexp");
      if (!test) return left;
      left = Condition(negated ? "not (" + *test + ")" : *test);
    }
  }

  std::optional<std::string> ParseTest(const Part& left) {
    const std::string word = Peek().word;
    if (Take("=") || Take("==")) return Equal(left, ParseSum());
    if (Take("<>") || Take("!=")) return "not " + Equal(left, ParseSum());
    if (Take("<") || Take("<=") || Take(">") || Take(">=")) return Order(left, word, ParseSum());
    if (Take("isnull")) return Value(left) + " is null";
    if (Take("notnull")) return Value(left) + " is not null";
    if (Take("is")) return ParseIs(left);
    if (Take("in")) return ParseIn(left);
    if (Take("between")) {
      const std::string low = Order(left, ">=", ParseSum());
      Expect("and");
      return low + " and " + Order(left, "<=", ParseSum());
    }
    if (Take("like") || Take("glob") || Take("regexp")) {
      std::string test = Text(left);
      test += fmt::format(" {} {}", word, Text(ParseSum()));
      if (word == "like" && Take("escape")) test += " escape " + Text(ParseSum());
      return test;
    }
    return std::nullopt;
  }

  std::string ParseIs(const Part& left) {
    bool negated = Take("not");
    if (Take("distinct")) {
      Expect("from");
      negated = !negated;
    }
    return (negated ? "not " : "") + Compare("weir_same", left, ParseSum());
  }

  std::string ParseIn(const Part& left) {
    Expect("(");
    std::vector<Part> choices = ParseList();
    if (choices.empty()) Fail(ErrorCode::kInvalid, "in () needs at least one value");
    // A long list of quoted values is the usual case, and SQLite looks those up in an index.
    const bool lookup = left.field && std::all_of(choices.begin(), choices.end(),
                                                  [](const Part& choice) { return choice.quoted_text; });
    std::vector<std::string> parts;
    parts.reserve(choices.size());
    for (const Part& choice : choices) parts.push_back(lookup ? choice.sqlite : Equal(left, choice));
    return lookup ? fmt::format("{} in ({})", Text(left), Join(parts, ",")) : Join(parts, " or ");
  }

  // Up to and including the closing parenthesis.
  std::vector<Part> ParseList() {
    std::vector<Part> parts;
    if (Take(")")) return parts;
    do {
      parts.push_back(ParseOr());
    } while (Take(","));
    Expect(")");
    return parts;
  }

  // A run of + and - is one call, because SQLite's parser allows little nesting.
  Part ParseSum() {
    Part first = ParseProduct();
    if (Peek().word != "+" && Peek().word != "-") return first;
    std::string terms = Value(first);
    while (Peek().word == "+" || Peek().word == "-") {
      const bool minus = tokens_[at_++].word == "-";
      const std::string term = Value(ParseProduct());
      terms += minus ? ",weir_multiply(-1," + term + ")" : "," + term;
    }
    return {.sqlite = "weir_add(" + terms + ")"};
  }

  Part ParseProduct() {
    Part left = ParseConcatenation();
    while (true) {
      const char* function = Take("*")   ? "multiply"
                             : Take("/") ? "divide"
                             : Take("%") ? "remainder"
                                         : nullptr;
      if (function == nullptr) return left;
      const std::string first = Value(left);
      left = {.sqlite = fmt::format("weir_{}({},{})", function, first, Value(ParseConcatenation()))};
    }
  }

  Part ParseConcatenation() {
    Part first = ParseSigned();
    if (Peek().word != "||") return first;
    std::string sqlite = Text(first);
    while (Take("||")) sqlite += "||" + Text(ParseSigned());
    return {.sqlite = "(" + sqlite + ")", .quoted_text = true};
  }

  Part ParseSigned() {
    bool minus = false;
    while (Peek().word == "-" || Peek().word == "+") minus ^= tokens_[at_++].word == "-";
    Part part = ParsePrimary();
    if (Take("collate")) Fail(ErrorCode::kInvalid, "collate is not supported; compare lower() of both sides");
    return minus ? Part{.sqlite = "weir_multiply(-1," + Value(part) + ")"} : part;
  }

  Part ParsePrimary() {
    const Token& token = Peek();
    if (token.kind == Token::Kind::kNumber || token.kind == Token::Kind::kString) {
      ++at_;
      const std::string source(token.source);
      if (token.kind == Token::Kind::kString) return {.sqlite = source, .quoted_text = true};
      // Read by the same code as the fields, so that 0.3 here and 0.3 there are one double.
      return {.sqlite = ParseInt(source) ? source : "weir_number('" + source + "')"};
    }
    if (token.kind == Token::Kind::kName) {
      ++at_;
      return !token.word.empty() && Take("(") ? ParseCall(token.word) : Part{.field = token.path};
    }
    if (Take("null")) return {.sqlite = "null"};
    if (Take("true")) return Condition("1");
    if (Take("false")) return Condition("0");
    if (Take("case")) return ParseCase();
    if (Take("cast")) return ParseCast();
    if (token.word == "select") Fail(ErrorCode::kInvalid, "write an expression, not a query");
    if (token.word.starts_with("current_")) {
      Fail(ErrorCode::kInvalid, "{} is not deterministic, so a replay would give other results", token.word);
    }
    if (!Take("(")) Unexpected("a field or a value");
    Part inner = ParseOr();
    Expect(")");
    return inner;
  }

  Part ParseCase() {
    std::optional<Part> subject;
    if (Peek().word != "when") subject = ParseOr();
    Part whole{.sqlite = "case", .condition = true};
    const auto add_result = [&](std::string_view keyword) {
      const Part result = ParseOr();
      whole.condition &= result.condition;
      whole.sqlite += fmt::format(" {} {}", keyword, Value(result));
    };
    Expect("when");
    do {
      const Part test = ParseOr();
      whole.sqlite += " when " + (subject ? Equal(*subject, test) : Truth(test));
      Expect("then");
      add_result("then");
    } while (Take("when"));
    if (Take("else")) add_result("else");
    Expect("end");
    whole.sqlite += " end";
    return whole;
  }

  Part ParseCast() {
    Expect("(");
    const Part inner = ParseOr();
    Expect("as");
    Part cast;
    if (Take("text") || Take("varchar") || Take("string")) {
      cast = {.sqlite = "cast(" + Text(inner) + " as text)", .quoted_text = true};
    } else if (Take("integer") || Take("int") || Take("bigint")) {
      cast.sqlite = "cast(weir_number(" + Value(inner) + ") as integer)";
    } else if (Take("real") || Take("numeric") || Take("double") || Take("float") || Take("decimal")) {
      cast.sqlite = "weir_number(" + Value(inner) + ")";
    } else {
      Unexpected("text, integer or real");
    }
    Expect(")");
    return cast;
  }

  Part ParseCall(const std::string& name) {
    if (name == "type_of") {
      const std::vector<Part> arguments = ParseList();
      if (arguments.size() != 1 || !arguments[0].field)
        Fail(ErrorCode::kInvalid, "type_of() takes one field");
      return {.sqlite = Render(arguments[0], Parameter::Kind::kType)};
    }
    if (const std::optional<Fold> fold = LookUpFold(name); fold && !HasSeveralArguments()) {
      return ParseFold(*fold);
    }
    const Takes takes = LookUpFunction(name);
    std::vector<std::string> arguments;
    for (const Part& part : ParseList()) {
      arguments.push_back(name == "iif" && arguments.empty() ? Truth(part)
                                                             : Argument(part, takes, arguments.empty()));
    }
    if (takes == Takes::kTimes && arguments.size() < (name == "strftime" ? 2U : 1U)) {
      Fail(ErrorCode::kInvalid, "{}() without a time reads the clock, which is not deterministic", name);
    }
    return {.sqlite = fmt::format("{}({})", name, Join(arguments, ",")),
            .json = name == "json" || name == "json_array" || name == "json_object"};
  }

  std::string Argument(const Part& part, Takes takes, bool first) {
    if (takes == Takes::kNumbers) return "weir_number(" + Value(part) + ")";
    if (takes == Takes::kText || (takes == Takes::kTextFirst && first)) return Text(part);
    if (takes != Takes::kTimes) return Value(part);
    if (part.quoted_text && DependsOnMachine(part.sqlite.substr(1, part.sqlite.size() - 2))) {
      Fail(ErrorCode::kInvalid, "{} is not deterministic, so a replay would give other results", part.sqlite);
    }
    return "weir_fixed_time(" + Value(part) + ")";
  }

  // min(a, b) is a plain function and min(a) an aggregate.
  bool HasSeveralArguments() const {
    int depth = 0;
    for (size_t i = at_; i < tokens_.size() && depth >= 0; ++i) {
      const std::string& word = tokens_[i].word;
      if (word == "," && depth == 0) return true;
      depth += (word == "(" ? 1 : 0) - (word == ")" ? 1 : 0);
    }
    return false;
  }

  // The source of the next expression, which is planned by itself later.
  std::string SkipExpression() {
    Plan outer = plan_;
    const size_t first = at_;
    ParseOr();
    plan_ = std::move(outer);
    return SourceSince(first);
  }

  Part ParseFold(Fold fold) {
    if (Take("distinct")) {
      if (fold != Fold::kCount) Fail(ErrorCode::kInvalid, "distinct works only in count()");
      fold = Fold::kCountDistinct;
    }
    std::string argument = fold == Fold::kCount && Take("*") ? "1" : SkipExpression();
    Expect(")");
    if (Take("filter")) {
      Expect("(");
      Expect("where");
      argument = fmt::format("case when {} then {} end", SkipExpression(), argument);
      Expect(")");
    }
    plan_.folds.push_back({fold, argument});
    return {.sqlite = Placeholder(Parameter::Kind::kFold, plan_.folds.size() - 1)};
  }

  std::vector<Token> tokens_;
  size_t at_ = 0;
  int nesting_ = 0;
  Plan plan_;
};

}  // namespace

Plan MakePlan(std::string_view sql) { return Planner(sql).Run(); }

}  // namespace weir::expr
