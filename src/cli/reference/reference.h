#pragma once

#include <string>
#include <string_view>

// Texts that are made from the table of commands.
namespace weir::cli {

std::string ManualPage();                         // weir(1), in roff.
std::string Completions(std::string_view shell);  // Throws Error(kInvalid) for an unknown shell.

}  // namespace weir::cli
