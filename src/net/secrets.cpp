#include "net/secrets.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"

namespace weir::net {
namespace {

constexpr size_t kShortestSecret = 6;

bool SuggestsSecret(const std::string& name) {
  const auto words = {"password", "passwd", "secret", "token", "key", "credential", "auth", "dsn"};
  return std::any_of(words.begin(), words.end(),
                     [&](const char* word) { return name.find(word) != std::string::npos; });
}

void CollectPasswords(std::string_view text, std::vector<std::string>& secrets) {
  for (size_t at = text.find("://"); at != std::string_view::npos; at = text.find("://", at + 1)) {
    const std::string_view rest = text.substr(at + 3);
    const std::string_view authority = rest.substr(0, rest.find_first_of("/ "));
    const size_t colon = authority.find(':');
    const size_t end = authority.rfind('@');
    if (end != std::string_view::npos && colon < end)
      secrets.emplace_back(authority.substr(colon + 1, end - colon - 1));
  }
  constexpr std::string_view kPair = "password=";
  const std::string lower = ToLower(text);
  for (size_t at = lower.find(kPair); at != std::string::npos; at = lower.find(kPair, at + 1)) {
    std::string_view rest = text.substr(at + kPair.size());
    const bool quoted = rest.starts_with('\'') || rest.starts_with('"');
    if (quoted) rest.remove_prefix(1);
    secrets.emplace_back(rest.substr(0, rest.find_first_of(quoted ? "'\"" : " &;'\"")));
  }
}

}  // namespace

std::string HideSecrets(std::string text, const ProcessOptions& command) {
  const std::string arguments = Join(command.arguments, " ");
  std::vector<std::string> secrets;
  CollectPasswords(arguments, secrets);
  for (const auto& [name, value] : command.environment) {
    CollectPasswords(value, secrets);
    if (value.size() >= kShortestSecret) secrets.push_back(value);
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view pair = *entry;
    const std::string name = ToLower(pair.substr(0, pair.find('=')));
    const std::string_view value = pair.substr(pair.find('=') + 1);
    CollectPasswords(value, secrets);
    const bool is_folder = name == "pwd" || name == "oldpwd" || name == "home";
    const bool used = !is_folder && arguments.find(value) != std::string::npos;
    if (value.size() >= kShortestSecret && (used || SuggestsSecret(name))) secrets.emplace_back(value);
  }
  // The longest first, so that no part of one is left standing around a shorter one.
  std::sort(secrets.begin(), secrets.end(), [](const auto& a, const auto& b) { return a.size() > b.size(); });
  for (const std::string& secret : secrets) {
    if (!secret.empty()) text = ReplaceAll(text, secret, "[hidden]");
  }
  return text;
}

}  // namespace weir::net
