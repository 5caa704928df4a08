#include "expr/catalog.h"

#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace weir::expr {
namespace {

constexpr std::array<std::pair<Takes, std::string_view>, 5> kFunctions = {{
    {Takes::kValues,
     "coalesce ifnull iif nullif min max printf format char typeof json_array json_object json_quote"},
    {Takes::kNumbers, "abs round sign ceil ceiling floor trunc mod pow power sqrt exp ln log log2 log10"},
    {Takes::kText,
     "length lower upper trim ltrim rtrim replace instr unicode hex json json_valid json_type json_extract "
     "json_array_length ungarble"},
    {Takes::kTextFirst, "substr substring"},
    {Takes::kTimes, "date time datetime julianday unixepoch strftime"},
}};

}  // namespace

Takes LookUpFunction(std::string_view name) {
  std::vector<std::string> known = {"type_of", "sum", "total", "avg", "count"};
  for (const auto& [takes, names] : kFunctions) {
    for (std::string& candidate : Split(names, ' ')) {
      if (candidate == name) return takes;
      known.push_back(std::move(candidate));
    }
  }
  if (name.starts_with("random") || name == "now") {
    Fail(ErrorCode::kInvalid, "{}() is not deterministic, so a replay would give other results", name);
  }
  const std::string nearest = Nearest(name, known);
  Fail(ErrorCode::kInvalid, "there is no function {}(){}", name,
       nearest.empty() ? "" : "; did you mean " + nearest + "()?");
}

std::optional<Fold> LookUpFold(std::string_view name) {
  if (name == "sum") return Fold::kSum;
  if (name == "total") return Fold::kTotal;
  if (name == "avg") return Fold::kAverage;
  if (name == "count") return Fold::kCount;
  if (name == "min") return Fold::kMin;
  if (name == "max") return Fold::kMax;
  return std::nullopt;
}

bool DependsOnMachine(std::string_view argument) {
  // SQLite reads text only up to a NUL. From 3.42 on, a lone 'subsec' means the present too.
  const std::string word = ToLower(argument.substr(0, argument.find('\0')));
  return word == "now" || word == "localtime" || word == "utc" || word == "subsec" || word == "subsecond";
}

}  // namespace weir::expr
