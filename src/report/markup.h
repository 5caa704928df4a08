#pragma once

#include <string>
#include <string_view>

namespace weir::report {

// Text for an element or a quoted attribute of HTML or XML, whatever bytes it holds.
std::string EscapeMarkup(std::string_view text);

// One page that needs no network and runs no script. `style` adds to the rules that all such pages have.
std::string StandalonePage(std::string_view title, std::string_view style, std::string_view body);

}  // namespace weir::report
