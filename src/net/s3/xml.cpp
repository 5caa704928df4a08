#include "net/s3/xml.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

namespace weir::net {
namespace {

// Servers write only ASCII characters as references.
std::optional<char> XmlReference(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>({"amp", "lt", "gt", "quot", "apos"});
  if (const auto* known = std::ranges::find(kNames, name); known != kNames.end())
    return std::string_view("&<>\"'")[known - kNames.begin()];
  if (!name.starts_with('#')) return std::nullopt;
  const bool hex = name.starts_with("#x");
  name.remove_prefix(hex ? 2 : 1);
  int8_t code = 0;
  const auto parsed = std::from_chars(name.begin(), name.end(), code, hex ? 16 : 10);
  if (parsed.ptr != name.end() || code <= 0) return std::nullopt;
  return static_cast<char>(code);
}

}  // namespace

std::vector<std::string_view> XmlElements(std::string_view xml, std::string_view name) {
  const std::string opening = fmt::format("<{}>", name);
  const std::string closing = fmt::format("</{}>", name);
  std::vector<std::string_view> contents;
  for (size_t at = xml.find(opening); at != std::string_view::npos; at = xml.find(opening)) {
    xml.remove_prefix(at + opening.size());
    const size_t end = xml.find(closing);
    if (end == std::string_view::npos) break;
    contents.push_back(xml.substr(0, end));
    xml.remove_prefix(end);
  }
  return contents;
}

std::string XmlText(std::string_view xml, std::string_view name) {
  constexpr size_t kLongestReference = 10;
  const std::vector<std::string_view> found = XmlElements(xml, name);
  std::string text;
  for (std::string_view rest = found.empty() ? "" : found.front(); !rest.empty();) {
    const size_t end = rest[0] == '&' ? rest.substr(0, kLongestReference).find(';') : std::string_view::npos;
    const auto meant = end == std::string_view::npos ? std::nullopt : XmlReference(rest.substr(1, end - 1));
    text += meant.value_or(rest[0]);
    rest.remove_prefix(meant ? end + 1 : 1);
  }
  return text;
}

}  // namespace weir::net
