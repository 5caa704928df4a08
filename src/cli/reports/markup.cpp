#include "cli/reports/markup.h"

#include "base/text.h"

namespace weir::cli {

std::string EscapeMarkup(std::string_view text) {
  // XML cannot hold control characters, U+FFFE or U+FFFF, not even as references.
  const std::string printable =
      ReplaceAll(ReplaceAll(Printable(text), "\xEF\xBF\xBE", "\\ufffe"), "\xEF\xBF\xBF", "\\uffff");
  std::string escaped;
  for (const char c : printable) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped += "&#" + std::to_string(c) + ";";
    }
  }
  return escaped;
}

}  // namespace weir::cli
