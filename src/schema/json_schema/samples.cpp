// Makes up values that a schema allows. Nothing rests on these being right or complete: a value counts
// as a counter-example only after both whole schemas have judged it.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "schema/json_schema/shape.h"

namespace weir::schema {
namespace {

constexpr size_t kMaxSampleLength = 70'000;
constexpr size_t kMaxSampleItems = 1100;

void AddNumbers(const Shape& shape, unsigned kind, const JsonNode& other, std::vector<Json>& out) {
  std::vector<long double> anchors = {0};
  for (const auto& bound : {other.minimum, other.maximum, shape.minimum, shape.maximum}) {
    if (bound) anchors.push_back(bound->value);
  }
  if (shape.minimum && shape.maximum) anchors.push_back((shape.minimum->value + shape.maximum->value) / 2);
  long double step = 1;
  for (const JsonNode* node : shape.nodes) step *= node->multiple_of.value_or(1);
  for (const long double anchor : anchors) {
    for (const long double offset :
         {0.0L, 1.0L, -1.0L, 0.5L, -0.5L, 0.25L, -0.25L, 2.0L, -2.0L, 3.0L, 97.0L}) {
      for (const long double number : {anchor + offset, (std::round(anchor / step) + offset) * step}) {
        const bool whole = std::floor(number) == number && std::fabs(number) < 9e18L;
        if (whole == (kind == kJsonInteger))
          out.push_back(whole ? Json(static_cast<int64_t>(number)) : Json(static_cast<double>(number)));
      }
    }
  }
}

std::vector<size_t> ProbingSizes(SizeLimits own, SizeLimits other, size_t limit) {
  std::vector<size_t> sizes = {own.min, own.min + 1, own.min + 2, other.max + 1, own.max};
  std::erase_if(sizes, [&](size_t size) { return size > limit || !own.Contains(size); });
  return sizes;
}

void AddStrings(const Shape& shape, const JsonNode& other, std::vector<Json>& out) {
  std::vector<std::string> stems = {"a", "A", "0", "-"};
  for (const JsonNode* node : shape.nodes) {
    if (node->pattern) std::ranges::copy(node->pattern->Examples(), std::back_inserter(stems));
  }
  for (const std::string& stem : stems) {
    out.emplace_back(stem);
    for (const size_t size : ProbingSizes(shape.length, other.length, kMaxSampleLength)) {
      std::string text = stem;
      text.resize(size, stem.empty() ? 'a' : stem.back());
      out.emplace_back(std::move(text));
    }
  }
}

class Sampler {
 public:
  // At most `count`. With `other` null, only the plainest values are tried.
  std::vector<Json> OfKind(const Shape& shape, unsigned kind, const JsonNode* other, size_t count) {
    static const JsonNode kNoLimits;
    std::vector<Json> guesses;
    if (auto all = shape.Enumerate(kind)) {
      guesses = std::move(*all);
    } else if ((kind & kJsonNumber) != 0) {
      AddNumbers(shape, kind, other != nullptr ? *other : kNoLimits, guesses);
    } else if (kind == kJsonString) {
      AddStrings(shape, other != nullptr ? *other : kNoLimits, guesses);
    } else if (depth_ < kMaxDepth && steps_++ < kMaxSteps) {
      ++depth_;
      guesses = kind == kJsonArray ? Arrays(shape, other) : Objects(shape, other);
      --depth_;
    }
    for (const JsonNode* node : shape.nodes) {
      std::ranges::copy(node->Annotation("examples").items(), std::back_inserter(guesses));
      guesses.push_back(node->Annotation("default"));
    }
    std::vector<Json> fitting;
    for (Json& guess : guesses) {
      if (fitting.size() == count) break;
      if (KindOf(guess) == kind && std::ranges::count(fitting, guess) == 0 &&
          shape.Validate(guess) == Validity::kValid) {
        fitting.push_back(std::move(guess));
      }
    }
    return fitting;
  }

  std::vector<Json> Of(const JsonNodes& nodes, size_t count) {
    std::vector<Json> found;
    for (const Shape& shape : ShapesOf(nodes)) {
      for (const unsigned kind : EachKind(shape.kinds)) {
        if (found.size() < count)
          std::ranges::move(OfKind(shape, kind, nullptr, count - found.size()), std::back_inserter(found));
      }
    }
    return found;
  }

  // With the required properties, and enough others to come to `size`. `choice` varies their values.
  Json Object(const Shape& shape, Json object, size_t size, size_t choice = 0) {
    const auto add = [&](const std::string& name) {
      if (object.Find(name) != nullptr) return;
      if (auto values = Of(shape.Property(name), choice + 1); !values.empty())
        object.Set(name, std::move(values.back()));
    };
    for (const std::string& name : shape.required) add(name);
    size = std::min(std::max(size, shape.property_count.min), kMaxSampleItems);
    for (const std::string& name : shape.DeclaredProperties()) {
      if (object.members().size() < size) add(name);
    }
    for (size_t i = 0; i < size && object.members().size() < size; ++i) add(fmt::format("other{}", i));
    return object;
  }

  Json Array(const Shape& shape, size_t size, bool distinct) {
    Json array = Json::Array();
    std::vector<Json> values;
    for (size_t i = 0; i < std::min(size, kMaxSampleItems); ++i) {
      if (i <= shape.PrefixSize()) values = Of(shape.Item(i), distinct ? size : 1);
      if (values.empty()) break;
      array.Push(values[i % values.size()]);
    }
    return array;
  }

 private:
  static constexpr int kMaxDepth = 12;
  static constexpr int kMaxSteps = 400;

  std::vector<Json> Arrays(const Shape& shape, const JsonNode* other) {
    std::vector<Json> arrays = {Array(shape, shape.item_count.min, shape.unique_items)};
    if (other == nullptr) return arrays;
    for (const size_t size : ProbingSizes(shape.item_count, other->item_count, kMaxSampleItems)) {
      for (const bool distinct : {false, true}) arrays.push_back(Array(shape, size, distinct));
    }
    return arrays;
  }

  std::vector<Json> Objects(const Shape& shape, const JsonNode* other) {
    std::vector<Json> objects = {Object(shape, Json::Object(), 0)};
    if (other == nullptr) return objects;
    std::vector<size_t> sizes = ProbingSizes(shape.property_count, other->property_count, kMaxSampleItems);
    sizes.push_back(shape.DeclaredProperties().size());
    for (const size_t size : sizes) {
      for (const size_t choice : {0, 1}) objects.push_back(Object(shape, Json::Object(), size, choice));
    }
    return objects;
  }

  int depth_ = 0;
  int steps_ = 0;
};

}  // namespace

std::vector<Json> Samples(const Shape& shape, unsigned kind, const JsonNode& other) {
  return Sampler().OfKind(shape, kind, &other, SIZE_MAX);
}

std::optional<Json> ObjectWith(const Shape& shape, const std::string& name, const Json& inner) {
  for (const size_t size : {size_t{0}, shape.DeclaredProperties().size() + 1}) {
    Json object =
        Sampler().Object(shape, Json::Object({{name, inner}}), std::min(size, shape.property_count.max));
    if (shape.Validate(object) == Validity::kValid) return object;
  }
  return std::nullopt;
}

std::optional<Json> ArrayWith(const Shape& shape, size_t index, const Json& inner) {
  Json array = Sampler().Array(shape, std::max(index + 1, shape.item_count.min), shape.unique_items);
  if (array.items().size() == index) array.Push(inner);
  if (array.items().size() <= index) return std::nullopt;
  if (shape.unique_items) std::ranges::replace(array.items(), inner, Json(array.items()[index]));
  array.items()[index] = inner;
  if (shape.Validate(array) != Validity::kValid) return std::nullopt;
  return array;
}

}  // namespace weir::schema
