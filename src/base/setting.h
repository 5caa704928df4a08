#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"

namespace weir {

// A value in a YAML file that knows where it stands, so that every complaint names file and line.
// Each folder parses its own options from one. A wrong type throws Error(kInvalid). Cheap to copy.
class Setting {
 public:
  using Environment = std::function<std::optional<std::string>(const std::string& name)>;

  Setting() = default;  // Absent.
  // With an environment, `${NAME}` in a value is replaced when the value is read; `$${` is a plain `${`.
  static Setting Parse(std::string_view yaml, const std::string& file, Environment environment = nullptr);

  // False when the key is missing or its value is null.
  explicit operator bool() const;
  bool is_map() const;
  bool is_list() const;
  bool is_scalar() const;

  const std::string& key() const;  // The key that this value stands under.
  int line() const;
  const std::string& written() const;  // A scalar with `${NAME}` left in, so that a message shows no secret.
  Setting Root() const;                // The whole file, while the caller of Parse keeps it.

  // A map. An absent or null one is empty.
  Setting operator[](std::string_view key) const;
  bool Has(std::string_view key) const;  // Also when its value is null.
  Setting Require(std::string_view key) const;
  std::vector<Setting> Entries() const;
  // Refuses any other key, naming its line and the nearest of `keys`.
  void AllowKeys(const std::vector<std::string>& keys) const;

  // A list. An absent one is empty, and any other value is a list of one.
  std::vector<Setting> Items() const;

  std::string AsString() const;
  std::vector<std::string> AsStrings() const;
  std::string AsChoice(const std::vector<std::string>& choices) const;
  bool AsBool() const;
  int64_t AsInt() const;
  double AsDouble() const;
  double AsFraction() const;  // 0.1% or 0.001
  uint64_t AsBytes() const;   // 4096, 64KB, 10MiB, 2GB
  FieldPath AsField() const;
  std::string AsPath() const;  // A relative path starts at the file's folder.
  Json AsJson() const;         // Unquoted numbers, booleans and nulls take those types.

  // Throws "FILE:LINE: feeds.orders.every: `problem`".
  [[noreturn]] void Refuse(std::string_view problem) const;

  struct Node;

 private:
  explicit Setting(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

Setting::Environment ProcessEnvironment();

// `text` as a YAML scalar that reads back as the same string, also inside [] and {}.
std::string YamlQuote(std::string_view text);

}  // namespace weir
