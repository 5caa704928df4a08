#pragma once

#include <iconv.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "record/input.h"
#include "record/layout.h"

namespace weir::record {

bool IsKnownEncoding(const std::string& name);

// Turns text from one known encoding into another.
class Converter {
 public:
  Converter(const Encoding& from, const Encoding& to);
  ~Converter();
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;

  // Moves what it can from `text` to `out`. False if it stops at something that is no character in one of
  // the encodings. Half a character at the end stays in `text`.
  bool Convert(std::string_view& text, std::string& out);
  void Finish(std::string& out);  // Some encodings hold a character back, or end with a shift.

 private:
  iconv_t state_;
};

// Takes a byte-order mark off the input, notes it and the encoding in `layout`, and gives UTF-8. The
// mark outranks `declared`, and without either the text is UTF-8.
std::unique_ptr<Input> DecodeText(std::unique_ptr<Input> input, const std::optional<Encoding>& declared,
                                  Layout& layout);
// What is not a character in `encoding` comes out as a byte that is not UTF-8.
std::unique_ptr<Input> Decode(std::unique_ptr<Input> input, const Encoding& encoding);

// "is not utf-8 text", and what to set.
std::string NotInEncoding(const Encoding& encoding);

void AppendUtf8(char32_t code, std::string& out);
// Where the first byte that is not UTF-8 stands, or npos.
size_t FindInvalidUtf8(std::string_view text);

}  // namespace weir::record
