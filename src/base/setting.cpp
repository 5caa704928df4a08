#include "base/setting.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace weir {

struct Setting::Node {
  enum class Kind { kNull, kScalar, kList, kMap };
  struct File {
    std::string name;
    Environment environment;
    std::weak_ptr<const Node> root;
  };

  Kind kind = Kind::kNull;
  std::shared_ptr<const File> file;
  std::string key;
  std::string place;  // feeds.orders.every
  int line = 0;
  std::string text;
  bool quoted = false;
  std::vector<std::shared_ptr<const Node>> children;
};

namespace {

using Node = Setting::Node;

constexpr int kMaxSettingDepth = 64;
constexpr size_t kMaxSettings = 1'000'000;  // Aliases can multiply a small file.

[[noreturn]] void RefuseNode(const Node& node, std::string_view problem) {
  Fail(ErrorCode::kInvalid, "{}:{}: {}{}", node.file->name, node.line,
       node.place.empty() ? "" : node.place + ": ", problem);
}

std::shared_ptr<Node> ChildNode(const Node& parent, std::string_view key, int line) {
  auto child = std::make_shared<Node>();
  child->file = parent.file;
  child->key = key;
  child->place = parent.place.empty() ? child->key : fmt::format("{}.{}", parent.place, key);
  child->line = line;
  return child;
}

void FillNode(Node& node, const YAML::Node& yaml, int depth, size_t& count) {
  if (depth > kMaxSettingDepth || ++count > kMaxSettings)
    RefuseNode(node, "the file is too deep or too large");
  if (yaml.IsScalar()) {
    node.kind = Node::Kind::kScalar;
    node.text = yaml.Scalar();
    node.quoted = yaml.Tag() != "?";
  } else if (yaml.IsSequence()) {
    node.kind = Node::Kind::kList;
    for (const YAML::Node& item : yaml) {
      const std::shared_ptr<Node> child =
          ChildNode(node, node.key, item.IsNull() ? node.line : item.Mark().line + 1);
      child->place = fmt::format("{}[{}]", node.place, node.children.size());
      FillNode(*child, item, depth + 1, count);
      node.children.push_back(child);
    }
  } else if (yaml.IsMap()) {
    node.kind = Node::Kind::kMap;
    std::set<std::string> seen;
    for (const auto& entry : yaml) {
      const std::string key = entry.first.IsNull() ? "null" : entry.first.Scalar();
      const std::shared_ptr<Node> child = ChildNode(node, key, entry.first.Mark().line + 1);
      if (entry.first.IsMap() || entry.first.IsSequence()) RefuseNode(*child, "a key must be plain text");
      if (!seen.insert(key).second) RefuseNode(*child, "this key appears twice; keep one");
      FillNode(*child, entry.second, depth + 1, count);
      node.children.push_back(child);
    }
  }
}

std::string ExpandVariables(const Node& node) {
  std::string out;
  std::string_view rest = node.text;
  for (size_t at = rest.find("${"); at != std::string_view::npos; at = rest.find("${")) {
    out.append(rest.substr(0, at));
    if (at > 0 && rest[at - 1] == '$') {
      out += '{';
      rest.remove_prefix(at + 2);
      continue;
    }
    const size_t end = rest.find('}', at);
    if (end == std::string_view::npos) RefuseNode(node, "a ${ is not closed; write $${ for the plain text");
    const std::string name(rest.substr(at + 2, end - at - 2));
    const std::optional<std::string> value = node.file->environment(name);
    if (!value) RefuseNode(node, fmt::format("the environment variable {} is not set", name));
    out += *value;
    rest.remove_prefix(end + 1);
  }
  return out.append(rest);
}

struct YamlProblem {
  int line = 0;
  std::string message;

  bool is_unclosed() const {
    return message == YAML::ErrorMsg::END_OF_MAP_FLOW || message == YAML::ErrorMsg::END_OF_SEQ_FLOW;
  }
};

// yaml-cpp notices an unclosed bracket only further down. Up to the line that opens it, the file is sound.
YamlProblem TraceBack(YamlProblem noticed, std::vector<std::string> lines) {
  constexpr int kLinesToLookBack = 200;
  if (!noticed.is_unclosed() && noticed.message != YAML::ErrorMsg::BLOCK_ENTRY) return noticed;
  YamlProblem problem{std::min<int>(noticed.line, std::ssize(lines)), noticed.message};
  for (; problem.line > std::max(noticed.line - kLinesToLookBack, 0); --problem.line) {
    lines.resize(problem.line - 1);
    try {
      YAML::Load(Join(lines, "\n"));
      return problem;
    } catch (const YAML::Exception& earlier) {
      problem.message = earlier.msg;
    }
  }
  return noticed;
}

[[noreturn]] void RefuseYaml(const YAML::Exception& error, std::string_view yaml, const std::string& file) {
  const std::vector<std::string> lines = Split(yaml, '\n');
  YamlProblem problem = TraceBack({error.mark.line + 1, error.msg}, lines);
  const auto at = static_cast<size_t>(problem.line - 1);
  const std::string_view line = at < lines.size() ? std::string_view(lines[at]) : "";
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  if (problem.is_unclosed()) {
    problem.message = fmt::format("a {} on this line is not closed",
                                  problem.message == YAML::ErrorMsg::END_OF_MAP_FLOW ? '{' : '[');
  }
  if (has("\t")) {
    problem.message += ". YAML indents with spaces, not tabs";
  } else if (has("*") || has("[]") || has("${") || has("{}")) {
    problem.message += ". Put quotes around a value that holds *, [] or {}";
  }
  Fail(ErrorCode::kInvalid, "{}:{}: not valid YAML: {}", file, problem.line, problem.message);
}

}  // namespace

Setting Setting::Root() const { return node_ ? Setting(node_->file->root.lock()) : Setting(); }

Setting Setting::Parse(std::string_view yaml, const std::string& file, Environment environment) {
  auto root = std::make_shared<Node>();
  root->file = std::make_shared<Node::File>(Node::File{file, std::move(environment), root});
  root->line = 1;
  try {
    size_t count = 0;
    FillNode(*root, YAML::Load(std::string(yaml)), 0, count);
  } catch (const YAML::Exception& error) {
    RefuseYaml(error, yaml, file);
  }
  return Setting(root);
}

Setting::operator bool() const { return node_ && node_->kind != Node::Kind::kNull; }
bool Setting::is_map() const { return node_ && node_->kind == Node::Kind::kMap; }
bool Setting::is_list() const { return node_ && node_->kind == Node::Kind::kList; }
bool Setting::is_scalar() const { return node_ && node_->kind == Node::Kind::kScalar; }
int Setting::line() const { return node_ ? node_->line : 0; }

const std::string& Setting::key() const {
  static const std::string none;
  return node_ ? node_->key : none;
}

void Setting::Refuse(std::string_view problem) const {
  if (!node_) Fail(ErrorCode::kInvalid, "{}", problem);
  RefuseNode(*node_, problem);
}

std::vector<Setting> Setting::Entries() const {
  if (*this && !is_map()) Refuse("expected keys and values, as in {key: value}");
  std::vector<Setting> entries;
  if (node_) {
    for (const auto& child : node_->children) entries.push_back(Setting(child));
  }
  return entries;
}

Setting Setting::operator[](std::string_view key) const {
  for (const Setting& entry : Entries()) {
    if (entry.key() == key) return entry;
  }
  return node_ ? Setting(ChildNode(*node_, key, node_->line)) : Setting();
}

bool Setting::Has(std::string_view key) const {
  return is_map() && std::any_of(node_->children.begin(), node_->children.end(),
                                 [&](const auto& child) { return child->key == key; });
}

Setting Setting::Require(std::string_view key) const {
  Setting value = (*this)[key];
  if (!value) Refuse(fmt::format("'{}' is missing", key));
  return value;
}

void Setting::AllowKeys(const std::vector<std::string>& keys) const {
  for (const Setting& entry : Entries()) {
    if (std::find(keys.begin(), keys.end(), entry.key()) != keys.end()) continue;
    if (keys.empty()) entry.Refuse(fmt::format("unknown key '{}'; nothing goes here", entry.key()));
    const std::string hint = DidYouMean(entry.key(), keys);
    entry.Refuse(fmt::format("unknown key '{}'{} The keys here are {}", entry.key(),
                             hint.empty() ? "." : hint, ListInWords(keys)));
  }
}

std::vector<Setting> Setting::Items() const {
  std::vector<Setting> items;
  if (is_list()) {
    for (const auto& child : node_->children) items.push_back(Setting(child));
  } else if (*this) {
    items.push_back(*this);
  }
  return items;
}

std::string Setting::AsString() const {
  if (!is_scalar()) Refuse(*this ? "expected a single value, not a list or keys" : "a value is missing");
  return node_->file->environment ? ExpandVariables(*node_) : node_->text;
}

std::vector<std::string> Setting::AsStrings() const {
  std::vector<std::string> strings;
  for (const Setting& item : Items()) strings.push_back(item.AsString());
  return strings;
}

// Complaints quote the text as written, because a variable's value may be a secret.
std::string Setting::AsChoice(const std::vector<std::string>& choices) const {
  std::string text = AsString();
  if (std::find(choices.begin(), choices.end(), text) == choices.end()) {
    Refuse(
        fmt::format("'{}' is not one of {}{}", node_->text, Join(choices, ", "), DidYouMean(text, choices)));
  }
  return text;
}

bool Setting::AsBool() const {
  const std::string text = ToLower(AsString());
  if (text == "true" || text == "yes" || text == "on") return true;
  if (text == "false" || text == "no" || text == "off") return false;
  Refuse(fmt::format("expected true or false, found '{}'", node_->text));
}

int64_t Setting::AsInt() const {
  if (const auto number = ParseInt(AsString())) return *number;
  Refuse(fmt::format("expected a whole number, found '{}'", node_->text));
}

double Setting::AsDouble() const {
  if (const auto number = ParseDouble(AsString())) return *number;
  Refuse(fmt::format("expected a number, found '{}'", node_->text));
}

double Setting::AsFraction() const {
  const std::string text = AsString();
  const bool percent = text.ends_with('%');
  const double fraction =
      ParseDouble(Trim(text.substr(0, text.size() - (percent ? 1 : 0)))).value_or(-1) / (percent ? 100 : 1);
  if (fraction < 0 || fraction > 1)
    Refuse(fmt::format("expected a share from 0% to 100%, found '{}'", node_->text));
  return fraction;
}

uint64_t Setting::AsBytes() const {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"", 1},      {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  const std::string text = ToLower(AsString());
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = ParseDouble(text.substr(0, digits));
  for (const auto& [name, bytes] : kUnits) {
    if (number && *number * bytes < 0x1p62 && name == Trim(std::string_view(text).substr(digits))) {
      return static_cast<uint64_t>(*number * bytes);
    }
  }
  Refuse(fmt::format("expected a size such as 64MB or 2GiB, found '{}'", node_->text));
}

const std::string& Setting::written() const { return node_->text; }

FieldPath Setting::AsField() const {
  const std::string text = AsString();
  try {
    return FieldPath::Parse(text);
  } catch (const Error& error) {
    Refuse(error.what());
  }
}

std::string Setting::AsPath() const {
  const std::string path = AsString();
  if (path.empty()) Refuse("a path is missing");
  return JoinPath(DirectoryName(node_->file->name), path);
}

Json Setting::AsJson() const {
  if (!*this) return nullptr;
  if (is_scalar()) {
    std::string text = AsString();
    if (node_->quoted) return text;
    if (ToLower(text) == "true" || ToLower(text) == "false") return AsBool();
    return IsJsonNumber(text) ? Json::Number(std::move(text)) : Json(std::move(text));
  }
  Json json = is_map() ? Json::Object() : Json::Array();
  for (const auto& child : node_->children) {
    if (is_map()) {
      json.members().push_back({child->key, Setting(child).AsJson()});
    } else {
      json.Push(Setting(child).AsJson());
    }
  }
  return json;
}

Setting::Environment ProcessEnvironment() {
  return [](const std::string& name) -> std::optional<std::string> {
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) return {};
    return value;
  };
}

std::string YamlQuote(std::string_view text) {
  static const std::set<std::string> kWords = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"};
  const auto letter = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_'; };
  const auto inner = [&](unsigned char c) {
    return letter(c) || std::isdigit(c) != 0 || c == '.' || c == '-' || c == '/';
  };
  const bool plain = !text.empty() && letter(text[0]) && std::all_of(text.begin(), text.end(), inner);
  return plain && !kWords.contains(ToLower(text)) ? std::string(text) : EscapeControls(Json(text).Dump());
}

}  // namespace weir
