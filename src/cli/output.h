#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "base/json.h"

namespace weir::cli {

// One line each, with control characters made visible, so that feed text cannot drive a terminal.
void PrintLine(std::string_view line = {});  // To stdout: results.
void PrintNote(std::string_view line);       // To stderr: progress and errors.

template <typename... Args>
void Say(fmt::format_string<Args...> format, Args&&... args) {
  PrintLine(fmt::vformat(format, fmt::make_format_args(args...)));
}

void PrintJson(const Json& json);
void PrintDocument(std::string_view text);  // JSON, XML or the like, which a program reads and a person may.
void PrintVerbatim(std::string_view text);  // For bytes that have a digest, and for Weir's own text.

// Aligns columns. The first row is the heading.
void PrintTable(const std::vector<std::vector<std::string>>& rows, std::string_view indent = {});

// A finding as detect::ToJson gives it.
void PrintFinding(const Json& finding, std::string_view indent = {});
// Many of one batch are told as one story.
void PrintFindings(const Json& findings, std::string_view indent = {});

}  // namespace weir::cli
