#include "service/replies/replies.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace weir::service {
namespace {

constexpr std::string_view kRepliesText =
#include "replies.inc"
    ;
constexpr std::string_view kSharedSchemaPrefix = "#/components/schemas/";

// ["a", "b"] for "a" | "b", and ["string", "null"] for string | null. Null unless all are that plain.
Json ListOfPlain(const std::vector<Json>& choices, std::string_view key, size_t keys) {
  Json list = Json::Array();
  for (const Json& choice : choices) {
    if (choice.members().size() != keys || choice[key].is_null()) return nullptr;
    list.Push(choice[key].is_array() ? choice[key].At(0) : choice[key]);
  }
  return list;
}

class ReplyParser {
 public:
  explicit ReplyParser(std::string_view text) : text_(text), rest_(text) {}

  ReplySchemas Parse() {
    ReplySchemas schemas;
    for (SkipSpace(); !rest_.empty(); SkipSpace()) {
      const std::string description = Description();
      Take("export ");
      Expect("type ");
      const std::string name = Name();
      Expect("=");
      Json schema = Described(description);
      Expect(";");
      if (name == "Replies") {
        schemas.operations = schema["properties"];
      } else if (name != "Integer") {
        shared_.Set(name, std::move(schema));
      }
    }
    schemas.shared = std::move(shared_);
    return schemas;
  }

 private:
  Json Described(const std::string& description) {
    Json schema = Union();
    if (!description.empty()) schema.Set("description", description);
    return schema;
  }

  Json Union() {
    std::vector<Json> choices(1, Intersection());
    while (Take("|")) choices.push_back(Intersection());
    if (choices.size() == 1) return choices[0];
    if (const Json words = ListOfPlain(choices, "enum", 2); !words.is_null())
      return Json::Object({{"type", "string"}, {"enum", words}});
    if (const Json types = ListOfPlain(choices, "type", 1); !types.is_null())
      return Json::Object({{"type", types}});
    return Json::Object({{"anyOf", choices}});
  }

  // The parts are merged, so that each object's schema lists all its keys.
  Json Intersection() {
    Json part = List();
    if (!Take("&")) return part;
    Json merged = EmptyObject();
    for (const Json& side : {part, Intersection()}) {
      const std::string& reference = side["$ref"].text();
      const Json& object = reference.empty() ? side : shared_[reference.substr(kSharedSchemaPrefix.size())];
      if (object["properties"].is_null()) Refuse("& joins only objects");
      for (const auto& [key, schema] : object["properties"].members())
        AddKey(merged, key, schema, std::ranges::count(object["required"].items(), Json(key)) > 0);
    }
    return merged;
  }

  Json List() {
    Json schema = Single();
    while (Take("[]")) schema = Json::Object({{"type", "array"}, {"items", schema}});
    return schema;
  }

  Json Single() {
    if (Take("{")) return Members();
    if (Take("(")) return Before(")");
    if (Take("Record<string,"))
      return Json::Object({{"type", "object"}, {"additionalProperties", Before(">")}});
    if (Take("\"")) return Json::Object({{"type", "string"}, {"enum", Json::Array({Until("\"")})}});
    const std::string name = Name();
    if (name == "unknown") return Json::Object();
    for (const char* plain : {"string", "number", "Integer", "boolean", "null"}) {
      if (name == plain) return Json::Object({{"type", ToLower(name)}});
    }
    if (shared_.Find(name) == nullptr) Refuse(name + " is not defined above");
    return Json::Object({{"$ref", std::string(kSharedSchemaPrefix) + name}});
  }

  Json Members() {
    Json object = EmptyObject();
    while (!Take("}")) {
      const std::string description = Description();
      const std::string key = Take("\"") ? Until("\"") : Name();
      const bool required = !Take("?");
      Expect(":");
      AddKey(object, key, Described(description), required);
      Take(";");
    }
    return object;
  }

  static Json EmptyObject() {
    return Json::Object({{"type", "object"}, {"properties", Json::Object()}, {"required", Json::Array()}});
  }

  void AddKey(Json& object, const std::string& key, const Json& schema, bool required) const {
    if (const Json* known = object["properties"].Find(key)) {
      if (*known != schema) Refuse(key + " has two types");
      return;
    }
    object.Find("properties")->Set(key, schema);
    if (required) object.Find("required")->Push(key);
  }

  Json Before(std::string_view closing) {
    Json schema = Union();
    Expect(closing);
    return schema;
  }

  std::string Description() { return Take("/**") ? std::string(Trim(Until("*/"))) : ""; }

  std::string Name() {
    SkipSpace();
    const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    std::string name(rest_.begin(), std::ranges::find_if_not(rest_, in_name));
    if (name.empty()) Refuse("expected a name");
    rest_.remove_prefix(name.size());
    return name;
  }

  std::string Until(std::string_view end) {
    const size_t length = rest_.find(end);
    if (length == std::string_view::npos) Refuse(fmt::format("expected {}", end));
    std::string text(rest_.substr(0, length));
    rest_.remove_prefix(length + end.size());
    return text;
  }

  void SkipSpace() {
    while (true) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
      if (!rest_.starts_with("//")) return;
      Until("\n");
    }
  }

  bool Take(std::string_view token) {
    SkipSpace();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void Expect(std::string_view token) {
    if (!Take(token)) Refuse(fmt::format("expected {}", token));
  }

  [[noreturn]] void Refuse(const std::string& problem) const {
    Fail(ErrorCode::kInvalid, "replies.ts:{}: {}", 1 + std::count(text_.begin(), rest_.begin(), '\n'),
         problem);
  }

  std::string_view text_;
  std::string_view rest_;
  Json shared_ = Json::Object();
};

}  // namespace

ReplySchemas ParseReplies(std::string_view text) { return ReplyParser(text).Parse(); }

const ReplySchemas& Replies() {
  static const ReplySchemas schemas = ParseReplies(kRepliesText);
  return schemas;
}

}  // namespace weir::service
