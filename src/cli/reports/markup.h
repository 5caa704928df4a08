#pragma once

#include <string>
#include <string_view>

namespace weir::cli {

// Text for an element or a quoted attribute of HTML or XML, whatever bytes it holds.
std::string EscapeMarkup(std::string_view text);

}  // namespace weir::cli
