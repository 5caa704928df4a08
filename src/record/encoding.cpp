#include "record/encoding.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "record/byte_search.h"

namespace weir::record {
namespace {

// Bytes 0x80 to 0x9F. The five that the code page leaves out stand for themselves, as in browsers.
constexpr std::u16string_view kWindows1252High =
    u"\u20AC\x81\u201A\u0192\u201E\u2026\u2020\u2021\u02C6\u2030\u0160\u2039\u0152\x8D\u017D\x8F"
    u"\x90\u2018\u2019\u201C\u201D\u2022\u2013\u2014\u02DC\u2122\u0161\u203A\u0153\x9D\u017E\u0178";

constexpr size_t kEncodingEvidenceBytes = 64 << 10;

size_t DecodeWindows1252(std::string_view bytes, std::string& out) {
  for (const unsigned char byte : bytes) {
    AppendUtf8(byte >= 0x80 && byte < 0xA0 ? kWindows1252High[byte - 0x80] : byte, out);
  }
  return bytes.size();
}

// Returns how many bytes it used; half a character waits for more unless this is the end.
size_t DecodeUtf16(std::string_view bytes, bool big_endian, bool at_end, std::string& out) {
  auto unit = [&](size_t at) -> char32_t {
    return static_cast<uint8_t>(bytes[at + !big_endian]) << 8 | static_cast<uint8_t>(bytes[at + big_endian]);
  };
  size_t at = 0;
  for (; at + 2 <= bytes.size(); at += 2) {
    const char32_t code = unit(at);
    const bool has_next = at + 4 <= bytes.size();
    if (code < 0xD800 || code > 0xDFFF) {
      AppendUtf8(code, out);
    } else if (!has_next && !at_end) {
      return at;
    } else if (code < 0xDC00 && has_next && (unit(at + 2) & 0xFC00) == 0xDC00) {
      AppendUtf8(0x10000 + ((code - 0xD800) << 10) + (unit(at + 2) - 0xDC00), out);
      at += 2;
    } else {
      out += '\xFF';
    }
  }
  if (!at_end || at == bytes.size()) return at;
  out += '\xFF';
  return bytes.size();
}

// A stray byte in UTF-8 text leaves the valid characters in the majority.
bool LooksLikeWindows1252(std::string_view text) {
  int64_t balance = 0;
  for (size_t at = 0; at < text.size();) {
    const size_t length = Utf8Length(text.substr(at));
    if (length != 1) balance += length == 0 ? 1 : -1;
    at += std::max<size_t>(length, 1);
  }
  return balance > 0;
}

class TextDecoder final : public ByteSource {
 public:
  TextDecoder(std::unique_ptr<Input> input, Encoding encoding, Layout* undecided)
      : input_(std::move(input)), encoding_(encoding), undecided_(undecided) {}

  size_t Read(char* buffer, size_t size) override {
    if (undecided_ != nullptr) {
      const std::string_view bytes = input_->Want(1).substr(0, size);
      const size_t ascii = bytes.starts_with('\0') ? 1 : AsciiPrefix(bytes);
      if (ascii > 0 || bytes.empty()) return input_->Read(buffer, bytes.empty() ? size : ascii);
      undecided_->only_ascii = false;
      if (LooksLikeWindows1252(input_->Want(kEncodingEvidenceBytes))) {
        undecided_->encoding = encoding_ = Encoding::kWindows1252;
      }
      undecided_ = nullptr;
    }
    if (encoding_ == Encoding::kUtf8) return input_->Read(buffer, size);
    if (given_ == decoded_.size()) {
      const std::string_view bytes = input_->Want(4);
      if (bytes.empty()) return input_->Read(buffer, size);
      decoded_.clear();
      given_ = 0;
      input_->Consume(encoding_ == Encoding::kWindows1252
                          ? DecodeWindows1252(bytes, decoded_)
                          : DecodeUtf16(bytes, encoding_ == Encoding::kUtf16Be, input_->ended(), decoded_));
    }
    const size_t count = decoded_.copy(buffer, size, given_);
    given_ += count;
    return count;
  }

 private:
  std::unique_ptr<Input> input_;
  Encoding encoding_;
  Layout* undecided_;
  std::string decoded_;
  size_t given_ = 0;
};

// Without a mark, UTF-16 shows in ASCII characters that alternate with zeros.
Encoding GuessUnmarked(std::string_view start) {
  if (start.size() < 8) return Encoding::kUtf8;
  auto alternates = [&](size_t zero) {
    for (size_t at = 0; at < 8; at += 2) {
      const char other = start[at + 1 - zero];
      if (start[at + zero] != '\0' || (static_cast<uint8_t>(other) < ' ' && !IsJsonSpace(other)))
        return false;
    }
    return true;
  };
  if (alternates(1)) return Encoding::kUtf16Le;
  return alternates(0) ? Encoding::kUtf16Be : Encoding::kUtf8;
}

char32_t TakeCharacter(std::string_view& utf8) {
  const size_t length = Utf8Length(utf8);
  char32_t code = length == 0 ? 0xFFFD : static_cast<uint8_t>(utf8[0]);
  if (length > 1) code &= 0xFF >> (length + 1);
  for (size_t at = 1; at < length; ++at) code = code << 6 | (utf8[at] & 0x3F);
  utf8.remove_prefix(std::max<size_t>(length, 1));
  return code;
}

char ToWindows1252(char32_t code) {
  if (code < 0x80 || (code >= 0xA0 && code <= 0xFF)) return static_cast<char>(code);
  const size_t at =
      code > 0xFFFF ? std::u16string_view::npos : kWindows1252High.find(static_cast<char16_t>(code));
  if (at == std::u16string_view::npos) {
    Fail(ErrorCode::kInvalid,
         "the character U+{:04X} cannot be written in Windows-1252, the batch's encoding; give the sink a "
         "`format`, which writes UTF-8",
         static_cast<uint32_t>(code));
  }
  return static_cast<char>(0x80 + at);
}

}  // namespace

std::unique_ptr<Input> DecodeText(std::unique_ptr<Input> input, std::optional<Encoding> declared,
                                  Layout& layout) {
  const std::string_view start = input->Want(8);
  layout.byte_order_mark = true;
  if (start.starts_with("\xEF\xBB\xBF")) {
    layout.encoding = Encoding::kUtf8;
    input->Consume(3);
  } else if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    layout.encoding = start[0] == '\xFF' ? Encoding::kUtf16Le : Encoding::kUtf16Be;
    input->Consume(2);
  } else {
    layout.byte_order_mark = false;
    layout.encoding = declared.value_or(GuessUnmarked(start));
  }
  if (layout.encoding == Encoding::kUtf8) return input;
  return std::make_unique<Input>(std::make_unique<TextDecoder>(std::move(input), layout.encoding, nullptr));
}

std::unique_ptr<Input> DecodeUtf8OrWindows1252(std::unique_ptr<Input> input, Layout& layout) {
  layout.only_ascii = true;
  return std::make_unique<Input>(std::make_unique<TextDecoder>(std::move(input), Encoding::kUtf8, &layout));
}

void AppendEncoded(std::string_view utf8, Encoding encoding, std::string& out) {
  if (encoding == Encoding::kUtf8) {
    out += utf8;
    return;
  }
  auto append_unit = [&](char32_t unit) {
    out += static_cast<char>(encoding == Encoding::kUtf16Be ? unit >> 8 : unit);
    out += static_cast<char>(encoding == Encoding::kUtf16Be ? unit : unit >> 8);
  };
  while (!utf8.empty()) {
    const char32_t code = TakeCharacter(utf8);
    if (encoding == Encoding::kWindows1252) {
      out += ToWindows1252(code);
    } else if (code < 0x10000) {
      append_unit(code);
    } else {
      append_unit(0xD800 + ((code - 0x10000) >> 10));
      append_unit(0xDC00 + (code & 0x3FF));
    }
  }
}

void AppendUtf8(char32_t code, std::string& out) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  int following = 1 + (code >= 0x800) + (code >= 0x10000);
  out += static_cast<char>((0xFF80 >> following) | (code >> (6 * following)));
  while (following-- > 0) out += static_cast<char>(0x80 | ((code >> (6 * following)) & 0x3F));
}

size_t FindInvalidUtf8(std::string_view text) {
  for (size_t at = AsciiPrefix(text); at < text.size(); at += AsciiPrefix(text.substr(at))) {
    const size_t length = Utf8Length(text.substr(at));
    if (length == 0) return at;
    at += length;
  }
  return std::string_view::npos;
}

}  // namespace weir::record
