#include "schema/json_schema/limits.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace weir::schema {
namespace {

std::string DescribeBound(const std::optional<NumberBound>& bound, bool lower) {
  if (!bound) return {};
  const std::string_view plain = lower ? "minimum" : "maximum";
  const std::string_view exclusive = lower ? "exclusiveMinimum" : "exclusiveMaximum";
  return fmt::format("{} {:.15g}", bound->exclusive ? exclusive : plain, static_cast<double>(bound->value));
}

void AddUnmetSizes(SizeLimits writer, SizeLimits reader, std::string_view noun,
                   std::vector<UnmetLimit>& unmet) {
  const auto limit = [&](std::string_view end, size_t size) {
    return size == (end == "min" ? 0 : SIZE_MAX) ? "" : fmt::format("{}{} {}", end, noun, size);
  };
  if (writer.min < reader.min) unmet.push_back({limit("min", reader.min), limit("min", writer.min)});
  if (writer.max > reader.max) unmet.push_back({limit("max", reader.max), limit("max", writer.max)});
}

void AddUnmetNumbers(const Shape& writer, unsigned kind, const JsonNode& reader,
                     std::vector<UnmetLimit>& unmet) {
  const auto keeps = [](NumberBound own, const std::optional<NumberBound>& bound, int sign) {
    return !bound || sign * own.value > sign * bound->value ||
           (own.value == bound->value && (own.exclusive || !bound->exclusive));
  };
  const auto [low, high] = writer.Range(kind);
  if (!keeps(low, reader.minimum, 1))
    unmet.push_back({DescribeBound(reader.minimum, true), DescribeBound(writer.minimum, true)});
  if (!keeps(high, reader.maximum, -1))
    unmet.push_back({DescribeBound(reader.maximum, false), DescribeBound(writer.maximum, false)});

  if (!reader.multiple_of || (kind == kJsonInteger && std::fmod(1.0L, *reader.multiple_of) == 0)) return;
  const auto describe = [](long double step) {
    return fmt::format("multipleOf {}", static_cast<double>(step));
  };
  std::string own;
  for (const JsonNode* node : writer.nodes) {
    if (!node->multiple_of) continue;
    if (std::fmod(*node->multiple_of, *reader.multiple_of) == 0) return;
    own = describe(*node->multiple_of);
  }
  unmet.push_back({describe(*reader.multiple_of), own});
}

void AddUnmetPattern(const Shape& writer, const Pattern& pattern, std::vector<UnmetLimit>& unmet) {
  std::string own;
  for (const JsonNode* node : writer.nodes) {
    if (!node->pattern) continue;
    if (node->pattern->text() == pattern.text()) return;
    own = "pattern " + node->pattern->text();
  }
  unmet.push_back({"pattern " + pattern.text(), own});
}

}  // namespace

std::vector<UnmetLimit> UnmetLimits(const Shape& writer, unsigned kind, const JsonNode& reader) {
  std::vector<UnmetLimit> unmet;
  if ((kind & kJsonNumber) != 0) AddUnmetNumbers(writer, kind, reader, unmet);
  if (kind == kJsonString) AddUnmetSizes(writer.length, reader.length, "Length", unmet);
  if (kind == kJsonString && reader.pattern) AddUnmetPattern(writer, *reader.pattern, unmet);
  if (kind == kJsonObject) AddUnmetSizes(writer.property_count, reader.property_count, "Properties", unmet);
  if (kind == kJsonArray) AddUnmetSizes(writer.item_count, reader.item_count, "Items", unmet);
  if (kind == kJsonArray && reader.unique_items && !writer.unique_items && writer.item_count.max > 1) {
    unmet.push_back({"uniqueItems", ""});
  }
  return unmet;
}

}  // namespace weir::schema
