#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "schema/outline.h"
#include "schema/pattern.h"
#include "schema/source.h"

namespace weir::schema {

// Kinds of JSON value, as bits. Numbers are split in two, so that the kinds don't overlap.
enum JsonKinds : unsigned {
  kJsonNull = 1,
  kJsonBoolean = 2,
  kJsonInteger = 4,
  kJsonFraction = 8,
  kJsonString = 16,
  kJsonArray = 32,
  kJsonObject = 64,
  kJsonNumber = kJsonInteger | kJsonFraction,
  kJsonAny = 127,
};

struct NumberBound {
  long double value = 0;
  bool exclusive = false;

  bool operator==(const NumberBound&) const = default;
};

struct SizeLimits {
  size_t min = 0;
  size_t max = SIZE_MAX;

  bool Contains(size_t size) const { return size >= min && size <= max; }
  bool operator==(const SizeLimits&) const = default;
};

// A subschema, with the differences between drafts taken out. `$ref` is a member of `all_of`, and so
// is each anyOf, oneOf and not, in a node of its own. Conditions, dependencies and `contains` are
// spelled with those. Every cycle passes through a property or an item.
struct JsonNode {
  unsigned kinds = kJsonAny;                // None for the schema `false`.
  std::optional<std::vector<Json>> values;  // enum, const

  std::optional<NumberBound> minimum;
  std::optional<NumberBound> maximum;
  std::optional<long double> multiple_of;

  SizeLimits length;
  std::optional<Pattern> pattern;

  SizeLimits item_count;
  std::vector<const JsonNode*> prefix_items;
  const JsonNode* items = nullptr;  // Those after the prefix.
  bool unique_items = false;

  SizeLimits property_count;
  std::map<std::string, const JsonNode*> properties;
  std::vector<std::pair<Pattern, const JsonNode*>> pattern_properties;
  const JsonNode* other_properties = nullptr;
  const JsonNode* property_names = nullptr;
  std::vector<std::string> required;

  std::vector<const JsonNode*> all_of;
  std::vector<const JsonNode*> any_of;
  std::vector<const JsonNode*> one_of;
  const JsonNode* negated = nullptr;

  std::string opaque;             // A keyword that restricts values in a way that Weir does not follow.
  const Json* written = nullptr;  // For annotations. Null in a node that stands for no subschema.

  const Json& Annotation(std::string_view keyword) const;
  const JsonNode* Item(size_t index) const {
    return index < prefix_items.size() ? prefix_items[index] : items;
  }
  // The subschemas for one property. `sure` is cleared if an unusable pattern may add or take away one.
  std::vector<const JsonNode*> Property(const std::string& name, bool& sure) const;
};

// Drafts 4 to 2020-12. Immutable and cheap to copy. Its nodes live as long as any copy.
class JsonSchema {
 public:
  static JsonSchema Parse(std::string_view text, const std::vector<Reference>& references = {});

  const JsonNode& root() const { return content_->nodes.front(); }
  bool SameDocuments(const JsonSchema& other) const {
    return content_->documents == other.content_->documents;
  }

  struct Content {
    std::map<std::string, Json> documents;  // By reference; the main one is "".
    std::deque<JsonNode> nodes;
  };

 private:
  explicit JsonSchema(std::shared_ptr<const Content> content) : content_(std::move(content)) {}

  std::shared_ptr<const Content> content_;
};

enum class Validity { kInvalid, kUnknown, kValid };
Validity Validate(const JsonNode& node, const Json& value);

unsigned KindOf(const Json& value);
std::string DescribeKinds(unsigned kinds);  // "integer or null"
long double NumberOf(const Json& number);
bool SameValue(const Json& a, const Json& b);  // 1 is 1.0, and key order doesn't count.

Outline OutlineOf(const JsonSchema& schema);

}  // namespace weir::schema
