#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/json.h"

// Turns a struct into a JSON object and back, from one list of its members:
//
//   void Members(auto& member) { member("sha256", sha256); }
//
// A std::optional that has no value is left out. Any other type needs ToJson(value) and
// FromJson(json, value) in its own namespace. Reading never fails: what is missing keeps its default.
namespace weir {

template <typename T>
Json MembersToJson(const T& value);
template <typename T>
void MembersFromJson(const Json& json, T& value);

struct JsonMemberWriter {
  template <typename T>
  void operator()(std::string_view key, const T& value) {
    object.Set(key, MembersToJson(value));
  }
  template <typename T>
  void operator()(std::string_view key, const std::optional<T>& value) {
    if (value) (*this)(key, *value);
  }

  Json object = Json::Object();
};

struct JsonMemberReader {
  template <typename T>
  void operator()(std::string_view key, T& value) {
    if (const Json* member = object.Find(key)) MembersFromJson(*member, value);
  }
  template <typename T>
  void operator()(std::string_view key, std::optional<T>& value) {
    if (object.Find(key) != nullptr) (*this)(key, value.emplace());
  }

  const Json& object;
};

template <typename T>
Json MembersToJson(const T& value) {
  if constexpr (requires(JsonMemberWriter writer, T copy) { copy.Members(writer); }) {
    JsonMemberWriter writer;
    T(value).Members(writer);
    return std::move(writer.object);
  } else if constexpr (std::same_as<T, Sequence>) {
    return value.value;
  } else if constexpr (std::integral<T> || std::same_as<T, std::string> || std::same_as<T, Json>) {
    return value;
  } else if constexpr (requires { typename T::mapped_type; }) {
    Json object = Json::Object();
    for (const auto& [key, item] : value) object.Set(key, MembersToJson(item));
    return object;
  } else if constexpr (requires { typename T::value_type; }) {
    Json array = Json::Array();
    for (const auto& item : value) array.Push(MembersToJson(item));
    return array;
  } else {
    return ToJson(value);
  }
}

template <typename T>
void MembersFromJson(const Json& json, T& value) {
  if constexpr (requires(JsonMemberReader reader) { value.Members(reader); }) {
    JsonMemberReader reader{json};
    value.Members(reader);
  } else if constexpr (std::same_as<T, Sequence>) {
    value = {json.IntOr(0)};
  } else if constexpr (std::same_as<T, bool>) {
    value = json.BoolOr(false);
  } else if constexpr (std::integral<T>) {
    value = static_cast<T>(json.IntOr(0));
  } else if constexpr (std::same_as<T, std::string>) {
    value = json.text();
  } else if constexpr (std::same_as<T, Json>) {
    value = json;
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const Json::Member& member : json.members()) MembersFromJson(member.value, value[member.key]);
  } else if constexpr (requires { typename T::value_type; }) {
    for (const Json& item : json.items()) MembersFromJson(item, value.emplace_back());
  } else {
    FromJson(json, value);
  }
}

}  // namespace weir
