#include "repair/draft/conditions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "expr/expression.h"
#include "repair/proof/identities.h"

namespace weir::repair {
namespace {

constexpr size_t kMostProducers = 30;
constexpr size_t kMostFieldsTried = 200;
constexpr size_t kFewestOfAProducer = 3;

// The roundest size strictly between these.
std::string SizeBetween(double below, double above) {
  const double middle = std::sqrt(below) * std::sqrt(above);
  for (int place = static_cast<int>(std::lround(std::log10(middle)));; --place) {
    const double round = std::max(std::round(middle / std::pow(10.0, place)), 1.0) * std::pow(10.0, place);
    if ((round > below && round < above) || place < std::log10(middle) - 12) return PlainDecimal(round);
  }
}

const Json& ValueIn(const Json& record, const FieldPath& path) {
  static const Json kNone;
  const std::vector<const Json*> values = ValuesAt(record, path);
  return values.empty() ? kNone : *values.front();
}

std::string SqlValue(const Json& value) {
  return value.is_number() || value.is_bool() ? value.text() : expr::SqlText(value.text());
}

class ConditionSearch {
 public:
  ConditionSearch(const HeldChange& change, const std::vector<SampledNumber>& numbers, const Mixture& mixture)
      : change_(change), numbers_(numbers), mixture_(mixture) {}

  // A field whose value, or presence, goes with the change.
  std::string ByProducer(const FieldPath& path) const {
    std::map<std::string, double> odds;  // By the value as SQL; empty for none.
    std::array<double, 2> by_presence{};
    for (const SampledNumber& one : numbers_) {
      const Json& value = ValueIn(change_.samples[one.record], path);
      if (odds.size() <= kMostProducers) odds[value.is_null() ? "" : SqlValue(value)] += one.odds;
      by_presence[value.is_null() ? 0 : 1] += one.odds;
    }
    const std::string name = expr::SqlName(path);
    if (Explains({by_presence[0], by_presence[1]}))
      return name + (by_presence[0] > 0 ? " is null" : " is not null");
    std::vector<double> groups;
    std::vector<std::string> changed;
    for (const auto& [value, sum] : odds) {
      groups.push_back(sum);
      if (sum > 0 && !value.empty()) changed.push_back(value);
    }
    if (odds.size() > kMostProducers || odds.size() * kFewestOfAProducer > numbers_.size() ||
        !Explains(groups))
      return "";
    const std::string test = changed.size() == 1 ? name + " = " + changed[0]
                                                 : fmt::format("{} in ({})", name, Join(changed, ", "));
    return odds.contains("") && odds[""] > 0 ? fmt::format("{} or {} is null", test, name) : test;
  }

  // The first number from which on all have changed, if that is how it went.
  std::optional<size_t> Start() const {
    std::vector<double> gains(numbers_.size() + 1);
    for (size_t i = numbers_.size(); i-- > 0;) gains[i] = gains[i + 1] + numbers_[i].odds;
    const auto best = std::ranges::max_element(gains);
    const auto rivals =
        std::ranges::count_if(gains, [&](double gain) { return gain > *best - kClearMargin; });
    if (rivals > 1 || best == gains.begin() || *best < mixture_.evidence) return std::nullopt;
    return best - gains.begin();
  }

  // A counter or a clock that has passed some point since that start.
  std::string Since(size_t start, const FieldPath& path) const {
    const auto before = [](const Json& a, const Json& b) {
      return NumberIn(a) && NumberIn(b) ? *NumberIn(a) < *NumberIn(b) : a.text() < b.text();
    };
    std::array<const Json*, 2> edges{};  // The last before the start, and the first from it on.
    for (size_t i = 0; i < numbers_.size(); ++i) {
      const Json& value = ValueIn(change_.samples[numbers_[i].record], path);
      const Json*& edge = edges[i < start ? 0 : 1];
      if (value.text().empty()) return "";
      if (edge == nullptr || (i < start ? before(*edge, value) : before(value, *edge))) edge = &value;
    }
    if (edges[1] == nullptr || !before(*edges[0], *edges[1]) || !Rises(path)) return "";
    return fmt::format("{} >= {}", expr::SqlName(path),
                       IsJsonNumber(edges[1]->text()) ? edges[1]->text() : SqlValue(*edges[1]));
  }

 private:
  // Whether each group is plainly on one side, and they say more than the numbers do alone.
  bool Explains(const std::vector<double>& groups) const {
    double gain = 0;
    for (const double sum : groups) gain += std::max(sum, 0.0);
    return gain > mixture_.evidence && std::ranges::any_of(groups, [](double sum) { return sum < 0; }) &&
           std::ranges::all_of(groups, [](double sum) { return std::fabs(sum) >= kClearMargin; });
  }

  bool Rises(const FieldPath& path) const {
    const std::vector<profile::Sample>& latest = HistoryOf(change_.request.grounds.memory, path).all.sample;
    size_t falls = 0;
    for (size_t i = 1; i < latest.size(); ++i) falls += latest[i].number < latest[i - 1].number ? 1 : 0;
    return falls * 10 < latest.size();
  }

  const HeldChange& change_;
  const std::vector<SampledNumber>& numbers_;
  const Mixture& mixture_;
};

// Sizes, and where they overlap also the last digits.
std::vector<std::string> ByValue(const HeldChange& change, const NumberModel& model,
                                 const Conversion& conversion, const std::vector<SampledNumber>& numbers,
                                 const Mixture& mixture) {
  const std::string name = change.sql();
  const auto changed = [&](const SampledNumber& one) { return mixture.ChanceOfChange(one.odds) > 0.5; };
  const auto first = std::ranges::find_if(numbers, changed);
  if (first == numbers.end()) return {};
  if (conversion.factor < 0) return {name + (first->number.value < 0 ? " < 0" : " > 0")};
  // Sizes are turned over for a factor below one, so that the changed ones are always the larger.
  const bool up = conversion.factor > 1;
  const auto size_of = [&](const SampledNumber& one) {
    return std::pow(std::fabs(one.number.value), up ? 1 : -1);
  };
  const auto fits = [&](const SampledNumber& one) {
    return model.step() == 0 || IsMultiple(one.number.value, model.step() * (up ? conversion.factor : 1));
  };
  const auto threshold = [&](const auto& counts) {
    double least_changed = INFINITY;
    double most_unchanged = 0;
    for (const SampledNumber& one : numbers)
      least_changed = counts(one) && changed(one) ? std::min(least_changed, size_of(one)) : least_changed;
    for (const SampledNumber& one : numbers) {
      if (counts(one) && !changed(one) && size_of(one) < least_changed)
        most_unchanged = std::max(most_unchanged, size_of(one));
    }
    if (std::isinf(least_changed)) return std::string();
    most_unchanged = most_unchanged == 0 ? least_changed / 2 : most_unchanged;
    return up ? fmt::format("abs({}) > {}", name, SizeBetween(most_unchanged, least_changed))
              : fmt::format("abs({}) < {}", name, SizeBetween(1 / least_changed, 1 / most_unchanged));
  };
  std::vector<std::string> conditions = {threshold([](const SampledNumber&) { return true; })};
  if (model.step() == 0) return conditions;
  const std::string by_size = threshold(fits);
  const std::string steps =
      fmt::format("{} / {}", name, PlainDecimal(model.step() * (up ? conversion.factor : 1)));
  if (up && !by_size.empty()) conditions.push_back(fmt::format("{0} and {1} = round({1})", by_size, steps));
  if (!up)
    conditions.push_back(fmt::format("{0} <> round({0}){1}", steps, by_size.empty() ? "" : " or " + by_size));
  return conditions;
}

}  // namespace

std::vector<std::string> ConditionsFor(const HeldChange& change, const NumberModel& model,
                                       const Conversion& conversion,
                                       const std::vector<SampledNumber>& numbers, const Mixture& mixture) {
  const ConditionSearch search(change, numbers, mixture);
  const std::optional<size_t> start = search.Start();
  std::vector<std::string> conditions;
  std::vector<std::string> by_time;
  size_t tried = 0;
  for (const auto& [path, field] : ProfileOf(change.samples, change.request.from_csv).fields) {
    if (path.repeats() || path.Overlaps(change.at) || OverlapsAny(change.request.sensitive, path) ||
        field.scalars() == 0)
      continue;
    if (++tried > kMostFieldsTried) break;
    conditions.push_back(search.ByProducer(path));
    const bool sorts = field.numbers() == field.scalars() ||
                       (field.times.size() == 1 && field.times[0].pattern.starts_with("%Y"));
    if (start && sorts) by_time.push_back(search.Since(*start, path));
  }
  // A change from some point on outlasts the values that happened to come with it.
  conditions.insert(conditions.begin(), by_time.begin(), by_time.end());
  std::erase(conditions, "");
  conditions.resize(std::min<size_t>(conditions.size(), 2));
  const Grounds& grounds = change.request.grounds;
  const double unit = model.unit();
  if (const auto identity = model.step() == 0
                                ? std::nullopt
                                : FindIdentity(grounds.memory.fields, *change.finding.field, unit,
                                               SoundFields(grounds.memory, grounds.findings)))
    conditions.push_back(
        fmt::format("abs({} - ({})) > {}", change.sql(), identity->Sql(), PlainDecimal(unit * 0.51)));
  if (change.sensitive()) return conditions;
  for (std::string& condition : ByValue(change, model, conversion, numbers, mixture))
    conditions.push_back(std::move(condition));
  return conditions;
}

std::string BeyondHistory(const HeldChange& change, const Conversion& conversion) {
  const std::vector<profile::Magnitude>& sizes = change.history().all.magnitudes;
  const double low = sizes.front().low * std::max(conversion.factor, 1.0);
  const double high = sizes.back().high * std::min(conversion.factor, 1.0);
  if (conversion.factor < 0 || low < 2 * high) return "";
  return fmt::format("abs({}) {} {}", change.sql(), conversion.factor > 1 ? ">" : "<",
                     SizeBetween(high * 1.2, low / 1.2));
}

}  // namespace weir::repair
