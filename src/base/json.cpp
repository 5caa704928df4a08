#include "base/json.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace weir {
namespace {

const Json& NullJson() {
  static const Json null;
  return null;
}

[[noreturn]] void WrongJsonType(const Json& json, std::string_view wanted) {
  Fail(ErrorCode::kInvalid, "expected {}, found {}", wanted, Shorten(json.Dump(), 60));
}

void AppendPretty(const Json& json, size_t indent, std::string& out) {
  const size_t count = json.items().size() + json.members().size();
  if (count == 0) return json.AppendTo(out);
  out += json.is_array() ? "[\n" : "{\n";
  for (size_t i = 0; i < count; ++i) {
    out.append(indent + 2, ' ');
    if (json.is_object()) {
      AppendJsonString(json.members()[i].key, out);
      out += ": ";
    }
    AppendPretty(json.is_array() ? json.items()[i] : json.members()[i].value, indent + 2, out);
    out += i + 1 < count ? ",\n" : "\n";
  }
  out.append(indent, ' ');
  out += json.is_array() ? ']' : '}';
}

void AppendJsonEscape(unsigned char byte, std::string& out) {
  constexpr std::string_view kBytes = "\"\\\n\r\t";
  constexpr std::string_view kLetters = "\"\\nrt";
  if (const size_t at = kBytes.find(static_cast<char>(byte)); at != std::string_view::npos) {
    out += '\\';
    out += kLetters[at];
  } else {
    out += byte < 0x20 ? fmt::format("\\u{:04x}", byte) : "\xEF\xBF\xBD";
  }
}

}  // namespace

Json::Json() = default;
Json::Json(std::nullptr_t) {}
Json::Json(std::string text) : type_(Type::kString), text_(std::move(text)) {}
Json::Json(std::string_view text) : type_(Type::kString), text_(text) {}
Json::Json(const char* text) : type_(Type::kString), text_(text) {}
Json::Json(double number) {
  if (std::isfinite(number)) Assign(Type::kNumber, fmt::format("{}", number));
}
Json::Json(std::vector<Json> items) : type_(Type::kArray), items_(std::move(items)) {}
Json::Json(const std::vector<std::string>& items) : type_(Type::kArray), items_(items.begin(), items.end()) {}
Json::Json(const Json&) = default;
Json::Json(Json&&) noexcept = default;
Json::~Json() = default;

// Both assignments first take the value out, since it may be a part of this one.
Json& Json::operator=(const Json& other) {
  if (this != &other) *this = Json(other);
  return *this;
}

Json& Json::operator=(Json&& other) noexcept {
  Json taken(std::move(other));
  type_ = taken.type_;
  text_.swap(taken.text_);
  items_.swap(taken.items_);
  members_.swap(taken.members_);
  return *this;
}

void Json::Assign(Type type, std::string text) {
  type_ = type;
  text_ = std::move(text);
}

Json Json::Number(std::string digits) {
  Json json;
  json.Assign(Type::kNumber, std::move(digits));
  return json;
}

Json Json::Array(std::initializer_list<Json> items) { return std::vector<Json>(items); }

Json Json::Object(std::initializer_list<Member> members) {
  Json json = Object();
  json.members_ = members;
  return json;
}

Json Json::Object() {
  Json json;
  json.type_ = Type::kObject;
  return json;
}

std::string Json::Dump() const {
  std::string out;
  AppendTo(out);
  return out;
}

std::string Json::Pretty() const {
  std::string out;
  AppendPretty(*this, 0, out);
  return out;
}

void Json::AppendTo(std::string& out) const {
  switch (type_) {
    case Type::kNull:
      out += "null";
      break;
    case Type::kBool:
    case Type::kNumber:
      out += text_;
      break;
    case Type::kString:
      AppendJsonString(text_, out);
      break;
    case Type::kArray:
      out += '[';
      for (const Json& item : items_) {
        if (&item != items_.data()) out += ',';
        item.AppendTo(out);
      }
      out += ']';
      break;
    case Type::kObject:
      out += '{';
      for (const Member& member : members_) {
        if (&member != members_.data()) out += ',';
        AppendJsonString(member.key, out);
        out += ':';
        member.value.AppendTo(out);
      }
      out += '}';
      break;
  }
}

bool Json::AsBool() const {
  if (!is_bool()) WrongJsonType(*this, "true or false");
  return text_ == "true";
}

int64_t Json::AsInt() const {
  const std::optional<int64_t> number = is_number() ? ParseInt(text_) : std::nullopt;
  if (number) return *number;
  const std::optional<double> real = is_number() ? ParseDouble(text_) : std::nullopt;
  if (!real || *real != std::floor(*real) || std::abs(*real) > 0x1p53) WrongJsonType(*this, "a whole number");
  return static_cast<int64_t>(*real);
}

double Json::AsDouble() const {
  const std::optional<double> number = is_number() ? ParseDouble(text_) : std::nullopt;
  if (!number) WrongJsonType(*this, "a number");
  return *number;
}

const std::string& Json::AsString() const {
  if (!is_string()) WrongJsonType(*this, "a string");
  return text_;
}

std::vector<std::string> Json::AsStrings() const {
  if (!is_array() && !is_null()) WrongJsonType(*this, "a list of strings");
  std::vector<std::string> strings;
  strings.reserve(items_.size());
  for (const Json& item : items_) strings.push_back(item.AsString());
  return strings;
}

const Json& Json::operator[](std::string_view key) const {
  const Json* found = Find(key);
  return found != nullptr ? *found : NullJson();
}

const Json& Json::At(size_t index) const { return index < items_.size() ? items_[index] : NullJson(); }

const Json* Json::Find(std::string_view key) const {
  for (const Member& member : members_) {
    if (member.key == key) return &member.value;
  }
  return nullptr;
}

Json* Json::Find(std::string_view key) {
  return const_cast<Json*>(static_cast<const Json*>(this)->Find(key));
}

Json& Json::Set(std::string_view key, Json value) {
  if (is_null()) type_ = Type::kObject;
  if (!is_object()) WrongJsonType(*this, "an object");
  if (Json* found = Find(key)) return *found = std::move(value);
  members_.push_back({std::string(key), std::move(value)});
  return members_.back().value;
}

Json& Json::Push(Json value) {
  if (is_null()) type_ = Type::kArray;
  if (!is_array()) WrongJsonType(*this, "an array");
  return items_.emplace_back(std::move(value));
}

bool Json::Erase(std::string_view key) {
  return std::erase_if(members_, [&](const Member& member) { return member.key == key; }) > 0;
}

bool Json::HasNul() const {
  const auto in_member = [](const Member& member) {
    return member.key.find('\0') != std::string::npos || member.value.HasNul();
  };
  return text_.find('\0') != std::string::npos || std::ranges::any_of(items_, &Json::HasNul) ||
         std::ranges::any_of(members_, in_member);
}

bool Json::operator==(const Json& other) const {
  return type_ == other.type_ && text_ == other.text_ && items_ == other.items_ &&
         std::equal(members_.begin(), members_.end(), other.members_.begin(), other.members_.end(),
                    [](const Member& a, const Member& b) { return a.key == b.key && a.value == b.value; });
}

std::string_view Name(Json::Type type) {
  constexpr std::string_view kNames[] = {"null", "boolean", "number", "string", "array", "object"};
  return kNames[static_cast<size_t>(type)];
}

bool IsJsonNumber(std::string_view text) {
  size_t at = 0;
  const auto take = [&](char one, char other) {
    if (at == text.size() || (text[at] != one && text[at] != other)) return false;
    ++at;
    return true;
  };
  const auto digits = [&] {
    const size_t start = at;
    while (at < text.size() && text[at] >= '0' && text[at] <= '9') ++at;
    return at > start;
  };
  take('-', '-');
  if (!take('0', '0') && !digits()) return false;
  if (take('.', '.') && !digits()) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (!digits()) return false;
  }
  return at == text.size();
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  size_t plain_from = 0;
  for (size_t at = 0; at < text.size();) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const size_t length = byte < 0x80 ? 1 : Utf8Length(text.substr(at));
    if (length > 0 && byte >= 0x20 && byte != '"' && byte != '\\') {
      at += length;
      continue;
    }
    out.append(text, plain_from, at - plain_from);
    AppendJsonEscape(byte, out);
    plain_from = ++at;
  }
  out.append(text, plain_from);
  out += '"';
}

}  // namespace weir
