#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "record/input.h"
#include "record/layout.h"

namespace weir::record {

// Takes a byte-order mark off the input, notes it and the encoding in `layout`, and gives UTF-8. The
// mark outranks `declared`. What is not a character in UTF-16 comes out as a byte that is not UTF-8.
std::unique_ptr<Input> DecodeText(std::unique_ptr<Input> input, std::optional<Encoding> declared,
                                  Layout& layout);

// Passes ASCII through. The first bytes beyond it decide between UTF-8 and Windows-1252, and
// `layout`, which must outlive the result, says so from then on.
std::unique_ptr<Input> DecodeUtf8OrWindows1252(std::unique_ptr<Input> input, Layout& layout);

// Throws Error(kInvalid) for a character that the encoding lacks.
void AppendEncoded(std::string_view utf8, Encoding encoding, std::string& out);

void AppendUtf8(char32_t code, std::string& out);
// Where the first byte that is not UTF-8 stands, or npos.
size_t FindInvalidUtf8(std::string_view text);

}  // namespace weir::record
