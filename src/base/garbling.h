#pragma once

#include <optional>
#include <string>
#include <string_view>

// Text that was UTF-8, was read as Windows-1252 or Latin-1, and was written as UTF-8 again: KÃ¶ln for Köln.
namespace weir {

// Whether the text has such a sequence, or the character that stands for a lost one.
bool IsGarbled(std::string_view text);
// The text before it was garbled. Nothing unless all of it can be read so.
std::optional<std::string> Ungarble(std::string_view text);

}  // namespace weir
